//! The time to save, load, replicate, dump and restore a grown filter.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use ironbloom_bench::table::{figure, heading, median, row};
use ironbloom_bench::{Pass, arguments, key};
use ironbloom_testkit::{Client, Module, Server, wait_until};

use super::{ADD, Study};
use crate::goals::{Goals, Target};
use crate::items::address;
use crate::pair::Pair;
use crate::plan::Plan;

pub const STUDY: Study = Study {
    name: "persist",
    run,
};

const ITEMS: u64 = 10_000_000;
const TIMES_BETTER: f64 = 2.0;

/// Gives its milliseconds. A step that loads takes what an earlier one wrote.
type Step = fn(&mut Holder) -> f64;

const STEPS: &[(&str, Step)] = &[
    ("`SAVE`", Holder::save),
    ("load of the RDB file", Holder::load),
    ("full sync", Holder::full_sync),
    ("`DUMP`", Holder::dump),
    ("`RESTORE`", Holder::restore),
    ("`BF.SCANDUMP` loop", Holder::scandump),
    ("`BF.LOADCHUNK` loop", Holder::restore),
];

fn run(plan: &Plan, goals: &mut Goals) {
    let items = plan.shrunk(ITEMS);
    let mut holders = Pair::of_modules(|module| Holder::fill(module, items));
    let mut times: Vec<_> = STEPS.iter().map(|_| Vec::new()).collect();
    for _ in plan.runs_of(STUDY.name) {
        for ((_, step), times) in STEPS.iter().zip(&mut times) {
            times.push(Pair {
                theirs: holders.theirs.as_mut().map(step),
                ours: step(&mut holders.ours),
            });
        }
    }

    heading(
        &format!("`persist`: ms by the client's clock, for a filter grown to {items} items"),
        &["Work", "RedisBloom", "ironbloom", "Times better", "Target"],
    );
    for ((name, _), runs) in STEPS.iter().zip(times) {
        let ratio = median(runs.iter().filter_map(|run| Some(run.theirs? / run.ours)));
        let what = format!("{name}, times better");
        row(&[
            (*name).to_owned(),
            figure(median(runs.iter().filter_map(|run| run.theirs)), 1),
            figure(median(runs.iter().map(|run| run.ours)), 1),
            figure(ratio, 2),
            goals.judge(STUDY.name, &what, ratio, Target::AtLeast(TIMES_BETTER)),
        ]);
    }
    println!();
    for (module, holder) in holders.by_module() {
        let file = fs::metadata(holder.server.folder().join("dump.rdb"));
        let bytes = file.expect("a saved file").len();
        println!("{module}'s RDB file has {:.1} MB.", bytes as f64 / 1e6);
    }
}

/// A server with the filter. Replies are read bare, since a parser would cost as much as a dump.
struct Holder {
    module: Module,
    items: u64,
    server: Server,
    stream: BufReader<TcpStream>,
    /// The requests that bring back what was last dumped.
    restoring: Vec<Vec<u8>>,
}

impl Holder {
    fn fill(module: Module, items: u64) -> Self {
        let server = Server::setup().module(module).start();
        Pass::run(&server, ADD, 1000, items, address);
        Self {
            module,
            items,
            stream: BufReader::new(server.socket()),
            server,
            restoring: Vec::new(),
        }
    }

    fn save(&mut self) -> f64 {
        timed(|| assert_eq!(self.ask(&Client::encode(["SAVE"])), "+OK")).0
    }

    fn load(&mut self) -> f64 {
        self.restoring = vec![Client::encode(["DEBUG", "RELOAD", "NOSAVE"])];
        self.restore()
    }

    fn full_sync(&mut self) -> f64 {
        let replica = Server::setup().module(self.module).start();
        let (time, ()) = timed(|| replica.follow(&self.server));
        self.assert_held_by(&replica);
        let mut client = self.server.client();
        wait_until("the primary's child is gone", || {
            client.info_int("persistence", "rdb_bgsave_in_progress") == 0
        });
        time
    }

    fn dump(&mut self) -> f64 {
        let key = key(0);
        let (time, payload) = timed(|| {
            let head = self.ask(&Client::encode(["DUMP", &key]));
            self.bytes_after(&head)
        });
        self.restoring = vec![Client::encode([b"RESTORE", key.as_bytes(), b"0", &payload])];
        time
    }

    fn scandump(&mut self) -> f64 {
        let key = key(0);
        let (time, chunks) = timed(|| {
            let (mut chunks, mut iterator) = (Vec::new(), "0".to_owned());
            loop {
                let request = Client::encode(["BF.SCANDUMP", &key, &iterator]);
                assert_eq!(self.ask(&request), "*2");
                iterator = self.line().split_off(1);
                let head = self.line();
                let data = self.bytes_after(&head);
                if iterator == "0" {
                    return chunks;
                }
                chunks.push((iterator.clone(), data));
            }
        });
        let request = |(iterator, data): &(String, Vec<u8>)| {
            Client::encode([b"BF.LOADCHUNK", key.as_bytes(), iterator.as_bytes(), data])
        };
        self.restoring = chunks.iter().map(request).collect();
        time
    }

    /// Empties the server, and times the requests that bring the filter back.
    fn restore(&mut self) -> f64 {
        self.server.client().run("FLUSHALL SYNC").ok();
        let requests = std::mem::take(&mut self.restoring);
        let (time, ()) = timed(|| {
            for request in &requests {
                assert_eq!(self.ask(request), "+OK");
            }
        });
        self.assert_held_by(&self.server);
        time
    }

    fn assert_held_by(&self, server: &Server) {
        let (check, step) = (arguments("BF.MEXISTS {key}"), self.items / 1000);
        let sample = Pass::run(server, check, 1000, 1000, |position, item| {
            address(position * step, item);
        });
        assert_eq!(sample.ones, sample.items, "{} lost items", self.module);
    }

    /// Sends a request, and gives the first line of its reply.
    fn ask(&mut self, request: &[u8]) -> String {
        let sent = self.stream.get_mut().write_all(request);
        sent.expect("the server takes a request");
        self.line()
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.stream.read_line(&mut line).expect("a reply");
        line.trim_end().to_owned()
    }

    /// The string whose first line is `head`.
    fn bytes_after(&mut self, head: &str) -> Vec<u8> {
        let length = head.strip_prefix('$').and_then(|text| text.parse().ok());
        let mut bytes = vec![0; length.unwrap_or_else(|| panic!("{head} is not a string"))];
        self.stream.read_exact(&mut bytes).expect("a whole reply");
        self.line();
        bytes
    }
}

/// The milliseconds that `work` takes, and its result.
fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed().as_secs_f64() * 1e3, result)
}
