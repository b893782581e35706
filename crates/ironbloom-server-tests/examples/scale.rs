//! Two filters too large for CI keep their promise and reload. `make test-scale` runs this.
//!
//! It needs 6 GB of memory and 5 GB in the temporary folder.

use std::ops::Range;
use std::time::Instant;

use ironbloom_testkit::{Client, Server};

const BATCH: u64 = 100_000;
const STRANGERS: Range<u64> = 1 << 60..(1 << 60) + 20_000_000;

/// Sends the numbers as items of 8 bytes, and counts the answers that are 1.
fn ones(client: &mut Client, command: &str, numbers: Range<u64>) -> u64 {
    let mut ones = 0;
    for start in numbers.clone().step_by(BATCH as usize) {
        let batch = start..numbers.end.min(start + BATCH);
        let blob: Vec<_> = batch.map(u64::to_le_bytes).collect();
        let reply = client.run_with(format!("{command} k WIDTH 8"), [blob.as_flattened()]);
        ones += reply.bytes().iter().filter(|&&digit| digit == b'1').count() as u64;
    }
    ones
}

fn try_filter(reserve: Option<String>, count: u64, promised: f64, least_bytes: i64) {
    let mut server = Server::setup().config("rdbcompression no").start();
    let (mut client, start) = (server.client(), Instant::now());
    let report = |what: String| println!("{:5.0} s  {what}", start.elapsed().as_secs_f64());
    if let Some(reserve) = reserve {
        client.run(&reserve).ok();
        report(reserve);
    }
    ones(&mut client, "BF.BULKADD", 0..count);
    let stats = client.run("BF.STATS k");
    let (bytes, error_now) = (stats.field("bytes").int(), stats.field("error_now").float());
    report(format!(
        "{count} items in {bytes} bytes; error_now is {error_now:.3e}"
    ));
    assert!(bytes > least_bytes && error_now <= promised);
    let accepted = ones(&mut client, "BF.BULKEXISTS", STRANGERS);
    let rate = accepted as f64 / (STRANGERS.end - STRANGERS.start) as f64;
    report(format!(
        "{accepted} strangers accepted, a rate of {rate:.3e}; {promised:e} was asked"
    ));
    assert!(rate <= promised);

    server.restart();
    let mut client = server.client();
    report("saved and restarted".to_owned());
    assert_eq!(
        client.run("BF.STATS k").field("items"),
        stats.field("items")
    );
    assert_eq!(ones(&mut client, "BF.BULKEXISTS", STRANGERS), accepted);
    assert_eq!(ones(&mut client, "BF.BULKEXISTS", 0..count), count);
    report("every item is present, and as many strangers".to_owned());
}

/// `grown` or `reserved` as an argument picks one filter, and a number after it adds only so many items.
fn main() {
    let mut args = std::env::args().skip(1);
    let wanted = args.next();
    let is_wanted = |name| wanted.as_ref().is_none_or(|wanted| wanted == name);
    let count = args.next().map(|count| count.parse().expect("a number"));
    if is_wanted("grown") {
        try_filter(None, count.unwrap_or(1_000_000_000), 0.01, 0);
    }
    if is_wanted("reserved") {
        let (capacity, error) = (1_700_000_000, 1e-4);
        let reserve = format!("BF.RESERVE k {error} {capacity}");
        try_filter(Some(reserve), count.unwrap_or(capacity), error, 4 << 30);
    }
}
