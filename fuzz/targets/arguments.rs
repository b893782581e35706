//! The arguments of reserves, inserts and bulk calls, from clients and from RedisBloom's stream.
#![no_main]

use ironbloom_fuzz::family::Family;
use ironbloom_fuzz::parse::{self, lax};
use ironbloom_fuzz::{Word, seeds};
use ironbloom_host::Failure;

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| run(input));

const PARSERS: u8 = 10;

fn write_seeds() {
    let lines = [
        "k 0.01 100 EXPANSION 2 SEED 7 WINDOW 1.5",
        "k 1e-9 1073741824 NONSCALING LAYOUT redisbloom",
        "k 64 BUCKETSIZE 4 MAXITERATIONS 9 EXPANSION 0 ERROR 0.1",
        "k CAPACITY 9 ERROR 0.5 NOCREATE SEED RANDOM LAYOUT native ITEMS a",
        "k NONSCALING EXPANSION 32768 ITEMS a b",
        "k NOCREATE WIDTH 2 aabb",
        "k LINES a",
        "k PREFIXED ",
    ];
    let for_each_parser =
        |line: &'static str| (0..PARSERS).map(|it| [&[it], line.as_bytes()].concat());
    seeds::write("arguments", lines.into_iter().flat_map(for_each_parser));
}

fn run(input: &[u8]) {
    let [parser, line @ ..] = input else { return };
    let args: Vec<_> = line.split(|&byte| byte == b' ').map(Word).collect();
    let family = [Family::Bloom, Family::Cuckoo][usize::from(parser % 2)];
    let spec = match parser % PARSERS / 2 {
        0 => parse::reserve(family, &args).map(Some),
        1 => parse::insert(family, &args).map(|insert| insert.spec),
        2 => parse::bulk(&args).map(|_| None),
        3 => lax::insert(family, &args).map(|_| None),
        _ => {
            std::hint::black_box(lax::reserve(family, &args));
            return;
        }
    };
    match spec {
        Ok(Some(spec)) => {
            let capacities = 1..=spec.layout().max_capacity();
            assert!(spec.capacity.is_none_or(|it| capacities.contains(&it)));
            assert!(spec.error.is_none_or(|it| it > 0.0 && it <= 0.25));
            assert!(spec.expansion.is_none_or(|it| it <= 32768));
        }
        // A client's bytes must not break the line that an error reply is.
        Err(Failure::Text(text)) => assert!(text.bytes().all(|it| matches!(it, b' '..=b'~'))),
        Ok(None) | Err(Failure::Arity) => {}
    }
}
