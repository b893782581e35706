//! Times the library in process, beside other Rust filters, and prints a Markdown table.
//!
//! Arguments pick the rows whose group or name contains one of them.

mod contenders;

use std::fmt::NumBuffer;
use std::ops::Range;
use std::process;

use ironbloom::{Bloom, Cuckoo, Plan, Simd};
use rustix::time::{ClockId, clock_gettime};

use crate::contenders::{Batched, Contender, Fastbloom, OneByOne, Sliding, SplitBlock};

const BATCH: u64 = 1000;
const CHECKS: u64 = 3_000_000;
const RUNS: usize = 5;

/// The items in one row's turn. Refilling the cache after the others' turns is a small part of it.
const TURN: u64 = 1_000_000;

// The columns.
const ADD: usize = 0;
const HIT: usize = 1;
const MISS: usize = 2;
const ERROR: usize = 3;

/// A prime above any item count. Stepping by it visits every item once, far from the one before.
const STRIDE: u64 = 2_654_435_761;

/// A row's name, and how to make its filter for a number of items.
type Row = (&'static str, fn(u64) -> Box<dyn Contender>);

fn bloom(capacity: u64, error: f64) -> Bloom {
    Bloom::new(capacity, error).expect("the parameters are valid")
}

fn cuckoo(capacity: u64, error: f64) -> Cuckoo {
    Cuckoo::new(capacity, error).expect("the parameters are valid")
}

fn equal_memory(items: u64) -> u64 {
    let plan = Plan::bloom(items, 0.01);
    plan.expect("the parameters are valid").bytes()
}

const PEERS: &[Row] = &[
    ("ironbloom, single calls", |n| {
        Box::new(OneByOne(bloom(n, 0.01)))
    }),
    ("ironbloom, batches", |n| Box::new(Batched(bloom(n, 0.01)))),
    ("fastbloom", |n| {
        Box::new(Fastbloom::new(equal_memory(n), n))
    }),
    ("sbbf-rs-safe", |n| {
        Box::new(SplitBlock::new(equal_memory(n)))
    }),
];

const KINDS: &[Row] = &[
    ("reserved, 0.01", |n| Box::new(Batched(bloom(n, 0.01)))),
    ("reserved, 1e-6", |n| Box::new(Batched(bloom(n, 1e-6)))),
    ("grown, 0.01", |_| Box::new(Batched(bloom(100, 0.01)))),
    ("grown, 1e-4", |_| Box::new(Batched(bloom(100, 1e-4)))),
    ("grown, 1e-6", |_| Box::new(Batched(bloom(100, 1e-6)))),
    ("cuckoo, 0.01", |n| Box::new(Batched(cuckoo(n, 0.01)))),
    ("cuckoo, 1e-4", |n| Box::new(Batched(cuckoo(n, 1e-4)))),
    ("cuckoo, 1e-6", |n| Box::new(Batched(cuckoo(n, 1e-6)))),
    ("window, 0.01", |n| Box::new(Sliding::new(n, 0.01))),
];

/// A group's name, its number of items, the bytes of each, and its rows.
const GROUPS: [(&str, u64, usize, &[Row]); 5] = [
    ("in cache", 100_000, 26, PEERS),
    ("in cache", 100_000, 4, PEERS),
    ("in cache", 100_000, 500, PEERS),
    ("large", 100_000_000, 26, PEERS),
    ("kinds", 10_000_000, 26, KINDS),
];

/// Ends an item with an address that holds its number or, if it is too short for one, with the bare number.
fn put_number(number: u64, item: &mut [u8]) {
    if let Some(address) = item.last_chunk_mut() {
        *address = *b"user0000000000@example.com";
        // The leading 1 pads the number to a fixed width.
        let number = 1_000_000_000 + number;
        address[4..14].copy_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes());
    } else {
        *item.last_chunk_mut().expect("4 bytes or more") = (number as u32).to_le_bytes();
    }
}

/// Makes the numbered items a batch at a time. Returns the CPU nanoseconds that `work` took, and how
/// many it answered true.
fn pass(
    positions: Range<u64>,
    length: usize,
    number: impl Fn(u64) -> u64,
    mut work: impl FnMut(&[&[u8]]) -> u64,
) -> (i64, u64) {
    let cpu_nanos = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec * 1_000_000_000 + time.tv_nsec
    };
    let mut items = vec![b'x'; BATCH as usize * length];
    let (mut nanos, mut ones) = (0, 0);
    for first in positions.step_by(BATCH as usize) {
        for (item, position) in items.chunks_mut(length).zip(first..) {
            put_number(number(position), item);
        }
        // As in most programs, the compiler does not know their length.
        let slices: Vec<_> = items.chunks(length).collect();
        // Reading this clock is a system call, so its own cost is measured and taken off.
        let (before, start) = (cpu_nanos(), cpu_nanos());
        ones += work(&slices);
        nanos += cpu_nanos() - start - (start - before);
    }
    (nanos, ones)
}

/// For each row, the nanoseconds for an add, a hit and a miss, and the error rate. The rows take
/// turns, so that all meet the same state of the machine.
fn run(rows: &[&Row], items: u64, length: usize) -> Vec<[f64; 4]> {
    let mut filters: Vec<_> = rows.iter().map(|(_, make)| make(items)).collect();
    let mut figures = vec![[0.0; 4]; rows.len()];
    for (work, count) in [(ADD, items), (HIT, CHECKS), (MISS, CHECKS)] {
        for first in (0..count).step_by(TURN as usize) {
            let turn = first..count.min(first + TURN);
            for (filter, figures) in filters.iter_mut().zip(&mut figures) {
                let (nanos, ones) = match work {
                    ADD => pass(turn.clone(), length, |it| it, |batch| filter.add(batch)),
                    HIT => pass(
                        turn.clone(),
                        length,
                        |it| it * STRIDE % items,
                        |it| filter.check(it),
                    ),
                    _ => pass(
                        turn.clone(),
                        length,
                        |it| items + it,
                        |batch| filter.check(batch),
                    ),
                };
                assert!(work != HIT || ones == turn.end - first, "items were lost");
                figures[work] += nanos as f64 / count as f64;
                if work == MISS {
                    figures[ERROR] += ones as f64 / count as f64;
                }
            }
        }
    }
    figures
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let is_named =
        |group: &str, row: &Row, word: &str| group.contains(word) || row.0.contains(word);
    for word in &wanted {
        let mut groups = GROUPS.iter();
        if !groups.any(|(group, .., rows)| rows.iter().any(|row| is_named(group, row, word))) {
            eprintln!("no group or row has {word:?} in its name: try cache, large or kinds");
            process::exit(2);
        }
    }
    let simd = Simd::active().name();
    println!("CPU ns for each item on the {simd} path; the median of {RUNS} runs.\n");
    println!("| Group | Items | Bytes | Filter | Add | Hit | Miss | Error |");
    println!("|---|---|---|---|---|---|---|---|");
    for (group, items, length, rows) in GROUPS {
        let is_wanted =
            |row: &&Row| wanted.is_empty() || wanted.iter().any(|it| is_named(group, row, it));
        let rows: Vec<&Row> = rows.iter().filter(is_wanted).collect();
        let rounds: [_; RUNS] = std::array::from_fn(|_| run(&rows, items, length));
        for (index, (name, _)) in rows.iter().enumerate() {
            let [add, hit, miss, error] = std::array::from_fn(|figure| {
                let mut figures = rounds.each_ref().map(|round| round[index][figure]);
                figures.sort_by(f64::total_cmp);
                figures[RUNS / 2]
            });
            println!(
                "| {group} | {items} | {length} | {name} | {add:.1} | {hit:.1} | {miss:.1} | {error:.1e} |"
            );
        }
    }
}
