//! Seeded nonsense through a real server, and what fuzzing has found.

use std::fs;

use fastrand::Rng;
use ironbloom::Plan;
use ironbloom_testkit::Family::{Bloom, Cuckoo};
use ironbloom_testkit::{Client, Reply, Server, items};

use crate::ledger::Ledger;

/// The type and the module's id at the start of a `DUMP` payload, which are the server's to check.
const PAYLOAD_HEAD: usize = 10;
/// The RDB version and the checksum at its end.
const PAYLOAD_TAIL: usize = 10;

fn unchecked_server() -> Server {
    let server = Server::setup()
        .config("rdbcompression no")
        .config("maxmemory 64mb")
        .start();
    server
        .client()
        .run("DEBUG SET-SKIP-CHECKSUM-VALIDATION 1")
        .ok();
    server
}

#[track_caller]
fn assert_unharmed(server: &Server) {
    let mut client = server.client();
    let before = client.digest();
    client.run("DEBUG RELOAD").ok();
    assert_eq!(client.digest(), before);
    assert!(!server.log().contains("panicked"));
}

#[test]
fn a_damaged_payload_is_refused_or_gives_a_filter_that_works() {
    let server = unchecked_server();
    let (mut client, mut random) = (server.client(), Rng::with_seed(1));
    Ledger::create(&mut client, 0);
    let mut restored = 0;
    for key in client.run("KEYS *").array().iter().map(Reply::text) {
        let family = if client.run(format!("BF.CARD {key}")).is_error() {
            Cuckoo
        } else {
            Bloom
        };
        client.add(family, key, &items("k", 0..300));
        let whole = client.run(format!("DUMP {key}")).bytes().to_vec();
        let (body, tail) = whole.split_at(whole.len() - PAYLOAD_TAIL);
        for _ in 0..150 {
            let mut body = body.to_vec();
            let reach = if random.bool() { body.len() } else { 80 };
            let place = random.usize(PAYLOAD_HEAD..reach);
            match random.u8(..4) {
                0 => body.truncate(place),
                _ => body[place] ^= 1 << random.u8(..8),
            }
            body.extend(tail);
            if !client
                .call([b"RESTORE", &b"damaged"[..], b"0", &body, b"REPLACE"])
                .is_error()
            {
                restored += 1;
                if !client.run(format!("{family}.ADD damaged a")).is_error() {
                    client.assert_holds(family, "damaged", &["a"]);
                }
            }
        }
    }
    // RedisBloom's payloads have no checksum of their own.
    assert!(restored > 0);
    assert_unharmed(&server);
}

#[test]
fn commands_with_any_words_leave_the_server_and_its_replica_alike() {
    const WORDS: &str = "0 1 2 3 -1 100 255 256 32768 65535 0.01 0.5 1e-12 1e-320 1e300 inf \
        9223372036854775807 -9223372036854775808 1099511627776 a b c d \r\n RANDOM native redisbloom";
    const OPTIONS: &str = "CAPACITY ERROR EXPANSION BUCKETSIZE MAXITERATIONS SEED LAYOUT WINDOW WIDTH ITEMS LINES PREFIXED NOCREATE NONSCALING";
    let primary = unchecked_server();
    let replica = primary.replica();
    let (mut client, mut random) = (primary.client(), Rng::with_seed(2));
    let listed = client.run("COMMAND");
    let names = listed
        .array()
        .iter()
        .map(|entry| entry.array()[0].text().to_lowercase());
    let mut names: Vec<_> = names.filter(|name| name.get(1..3) == Some("f.")).collect();
    names.sort();
    let [words, options] = [WORDS, OPTIONS].map(|it| it.split(' ').collect::<Vec<_>>());
    let mut accepted = 0;
    for _ in 0..20 {
        client.run("DEL a b");
        for _ in 0..1000 {
            let mut command = vec![
                names[random.usize(..names.len())].as_str(),
                ["a", "b", "c", "d"][random.usize(..4)],
            ];
            for _ in 0..random.usize(..4) {
                if random.u8(..3) == 0 {
                    command.push(options[random.usize(..options.len())]);
                }
                command.push(words[random.usize(..words.len())]);
            }
            client.send(command);
        }
        accepted += (0..1000).filter(|_| !client.receive().is_error()).count();
        primary.assert_same_as(&replica);
    }
    assert!(accepted > 1000, "{accepted}");
    assert_unharmed(&primary);
}

fn resident_bytes(server: &Server) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let peak = status
        .split_once("VmHWM:")
        .unwrap()
        .1
        .split_whitespace()
        .next();
    peak.unwrap().parse::<u64>().unwrap() << 10
}

/// The payload of a native cuckoo filter whose only chunk is `chunk`.
fn payload_of(client: &mut Client, chunk: &[u8]) -> Vec<u8> {
    const UNSIGNED: u8 = 2;
    const STRING: u8 = 5;
    const LENGTH_IN_14_BITS: u8 = 0x40;
    client.run("CF.ADD model a");
    let model = client.run("DUMP model");
    let (head, rest) = model.bytes().split_at(PAYLOAD_HEAD);
    let start = [UNSIGNED, 1, STRING, LENGTH_IN_14_BITS, chunk.len() as u8];
    [
        head,
        &start,
        chunk,
        &[UNSIGNED, 0, 0],
        &rest[rest.len() - PAYLOAD_TAIL..],
    ]
    .concat()
}

#[test]
#[cfg(target_os = "linux")]
fn a_few_bytes_of_header_touch_little_memory() {
    let server = unchecked_server();
    let mut client = server.client();
    client.run("CONFIG SET maxmemory 0").ok();
    let before = resident_bytes(&server);

    // Only a replication stream has plans, so one in saved data is not to be built.
    let plan = Plan::cuckoo(200_000_000, 0.01).unwrap().to_bytes();
    let payload = payload_of(&mut client, &plan);
    assert!(client.run_with("RESTORE planned 0", [payload]).is_error());
    assert!(server.log().contains("the header is missing"));

    // 65,535 sub-filters of 8 KiB, a size that the allocator zeroes by writing to it.
    for items in [1, 0] {
        let figures = [items, 4096, 0, 65535].map(u64::to_le_bytes).concat();
        let header = [figures, [2, 20, 1].map(u16::to_le_bytes).concat()].concat();
        client.run_with("CF.LOADCHUNK chain 1", [header]).ok();
        client.run("CF.EXISTS chain a").fails_with("loading");
        client.run("DEL chain");
    }
    let touched = resident_bytes(&server) - before;
    assert!(touched < 64 << 20, "{touched}");
}
