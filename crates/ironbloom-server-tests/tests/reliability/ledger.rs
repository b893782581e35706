//! Seeded writes to every kind of filter, and a record of the items that must not be lost.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, SystemTime};

use ironbloom_testkit::Family::{Bloom, Cuckoo};
use ironbloom_testkit::{Client, Family, Reply, items, wait_until};

/// The hash tag that puts all the filters into one slot of a cluster.
pub const TAG: &str = "{f}";

const FILTERS: [(Family, &str, Option<&str>); 9] = [
    (Bloom, "{f}reserved", Some("0.001 300 SEED RANDOM")),
    (Bloom, "{f}grown", None),
    (Bloom, "{f}window", Some("0.001 300 WINDOW 86400")),
    (Bloom, "{f}bloom-rb", Some("0.001 50 LAYOUT redisbloom")),
    (Cuckoo, "{f}cuckoo", None),
    (Cuckoo, "{f}tight", Some("100 ERROR 1e-6")),
    (
        Cuckoo,
        "{f}cuckoo-rb",
        Some("256 EXPANSION 2 LAYOUT redisbloom"),
    ),
    (Bloom, ROTATING, Some("0.001 300 WINDOW 4")),
    (Bloom, BRIEF, Some("0.01 100 WINDOW 0.02")),
];

/// It moves on during a test, and must keep each item for as long as it is long.
const ROTATING: &str = "{f}rotating";
const ROTATING_LENGTH: Duration = Duration::from_secs(4);
pub const ROTATING_PERIOD: Duration = Duration::from_secs(1);

/// It moves on every few writes and forgets at once, so only digests can check it.
const BRIEF: &str = "{f}brief";

/// Changes to whole filters, which lose no recorded item.
const CHORES: [&str; 7] = [
    "CF.COMPACT {f}cuckoo",
    "CF.COMPACT {f}cuckoo-rb",
    "BF.MERGE {f}grown {f}grown",
    "COPY {f}bloom-rb {f}copy REPLACE",
    "COPY {f}window {f}copy REPLACE",
    "BF.CLEAR {f}copy",
    "BF.CLEAR {f}brief",
];

/// Runs a command. None means that the server is gone, or did not acknowledge it.
pub trait Link: FnMut(&[&str]) -> Option<Reply> {}
impl<F: FnMut(&[&str]) -> Option<Reply>> Link for F {}

pub struct Ledger {
    random: fastrand::Rng,
    writes: usize,
    acknowledged: [Vec<String>; FILTERS.len()],
    /// When each acknowledged item of [`ROTATING`] was sent, and when its answer came.
    times: Vec<(SystemTime, SystemTime)>,
}

impl Ledger {
    pub fn create(client: &mut Client, seed: usize) -> Self {
        for (family, key, reserve) in FILTERS {
            match reserve {
                Some(options) => client.run(format!("{family}.RESERVE {key} {options}")).ok(),
                None => _ = client.add(family, key, &["first"]),
            }
        }
        client.run("BF.ADD {f}copy first").flag();
        Self {
            random: fastrand::Rng::with_seed(seed as u64),
            writes: 0,
            acknowledged: Default::default(),
            times: Vec::new(),
        }
    }

    /// Writes until `link` fails. `disturb` runs meanwhile, and must make that happen in the end.
    /// It gets a function that waits for some more writes.
    pub fn write_during(
        &mut self,
        mut link: impl Link + Send,
        disturb: impl FnOnce(&mut dyn FnMut()),
    ) {
        let (done, mut random) = (AtomicUsize::new(0), self.random.fork());
        thread::scope(|scope| {
            let writer = scope.spawn(|| {
                while self.write(&mut link).is_some() {
                    done.fetch_add(1, Relaxed);
                }
            });
            disturb(&mut || {
                let wanted = done.load(Relaxed) + random.usize(5..40);
                wait_until("more is written", || {
                    done.load(Relaxed) >= wanted || writer.is_finished()
                });
                assert!(!writer.is_finished(), "the writes ended early");
            });
        });
    }

    fn write(&mut self, link: &mut impl Link) -> Option<()> {
        self.writes += 1;
        let which = self.random.usize(..FILTERS.len());
        let (family, key, _) = FILTERS[which];
        let mut batch = items(&format!("{}-", self.writes), 0..self.random.usize(1..40));
        let mut run = |command: &str, arguments: &[String]| {
            let words = command
                .split(' ')
                .chain(arguments.iter().map(String::as_str));
            let reply = link(&words.collect::<Vec<_>>())?;
            assert!(!reply.is_error(), "{command}: {reply:?}");
            Some(reply)
        };
        let (blob, sent) = ([batch.join("\n")], SystemTime::now());
        match self.random.u8(..10) {
            0 => return run(CHORES[self.random.usize(..CHORES.len())], &[]).map(drop),
            1..=2 => {
                batch.truncate(1);
                run(&format!("{family}.ADD {key}"), &batch)?.flag();
            }
            3..=5 => _ = run(&format!("{family}.INSERT {key} NOCREATE ITEMS"), &batch)?.flags(),
            choice => {
                run(&format!("{family}.BULKADD {key} NOCREATE LINES"), &blob)?.flags();
                if family == Cuckoo && choice > 7 {
                    let deleted = run(&format!("CF.BULKDEL {key} LINES"), &blob)?.flags();
                    assert!(!deleted.contains(&false), "{key} lost items");
                    return Some(());
                }
            }
        }
        if key == ROTATING {
            let times = (sent, SystemTime::now());
            self.times.extend(batch.iter().map(|_| times));
        }
        if key != BRIEF {
            self.acknowledged[which].extend(batch);
        }
        Some(())
    }

    /// Asserts that no acknowledged item is lost, and says how many there are.
    #[track_caller]
    pub fn assert_kept(&self, client: &mut Client) -> usize {
        let mut kept = 0;
        for ((family, key, _), items) in FILTERS.iter().zip(&self.acknowledged) {
            let command = format!("{family}.BULKEXISTS {key} LINES");
            let answers = client.run_with(command, [items.join("\n")]).flags();
            let expired = if *key == ROTATING { self.expired() } else { 0 };
            let due = items.len() - expired;
            assert!(answers[expired..] == vec![true; due], "{key} lost items");
            kept += due;
        }
        kept
    }

    /// How many of the rotating window's items it may have forgotten by now.
    fn expired(&self) -> usize {
        let oldest = SystemTime::now() - ROTATING_LENGTH;
        self.times.partition_point(|&(sent, _)| sent <= oldest)
    }

    /// How many items that the rotating window must still hold were followed by a rotation.
    pub fn due_across_rotation(&self) -> usize {
        let due = &self.times[self.expired()..];
        let before_last = |&(last, _): &_| {
            due.partition_point(|&(_, answered)| answered + ROTATING_PERIOD < last)
        };
        due.last().map_or(0, before_last)
    }
}

/// A link on which a write counts once `WAIT` has confirmed one replica.
pub fn replicated(mut client: Client) -> impl Link {
    move |words: &[&str]| {
        let reply = client.try_call(words)?;
        (client.try_call(["WAIT", "1", "60000"])?.int() >= 1).then_some(reply)
    }
}
