use std::fmt::Debug;

use super::*;
use crate::family::Family::{Bloom, Cuckoo};

impl Token for &str {
    fn integer(&self) -> Option<i64> {
        self.parse().ok()
    }

    fn real(&self) -> Option<f64> {
        self.parse().ok()
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn error(result: Result<impl Debug, Failure>) -> String {
    match result.unwrap_err() {
        Failure::Arity => "arity".into(),
        Failure::Text(text) => text.into(),
    }
}

#[test]
fn a_reserve_takes_old_and_new_options_in_any_order_and_case() {
    let line = "k 0.5 10 window 1.5 Expansion 4 SEED random LAYOUT Native";
    let expected = Spec {
        error: Some(0.25),
        capacity: Some(10),
        expansion: Some(4),
        window: Some(Duration::from_millis(1500)),
        seed: Some(Seed::Random),
        layout: Some(Layout::Native),
        ..Spec::default()
    };
    assert_eq!(reserve(Bloom, &words(line)), Ok(expected));

    let line = "k 64 error 1e-4 BUCKETSIZE 4 BUCKETSIZE 8 SEED 18446744073709551615";
    let expected = Spec {
        capacity: Some(64),
        error: Some(1e-4),
        bucket_size: Some(4),
        seed: Some(Seed::Fixed(u64::MAX)),
        ..Spec::default()
    };
    assert_eq!(reserve(Cuckoo, &words(line)), Ok(expected));
}

#[test]
fn a_key_is_only_a_key() {
    assert!(
        !reserve(Bloom, &words("nonscaling 0.01 100"))
            .unwrap()
            .nonscaling
    );
    assert_eq!(
        reserve(Cuckoo, &words("expansion 1000")).unwrap().expansion,
        None
    );
    assert_eq!(insert(Bloom, &words("items ITEMS a")).unwrap().items, ["a"]);
}

#[test]
fn a_bad_reserve_is_refused_for_its_first_fault() {
    for (family, line, expected) in [
        (Bloom, "k x x", "ERR bad error rate"),
        (Bloom, "k 0.1 x", "ERR bad capacity"),
        (Bloom, "k 0.1 9 a b c d", "arity"),
        (Bloom, "k 0.1 9 NOSCALING", "ERR unknown option 'NOSCALING'"),
        (Bloom, "k 0.1 9 ERROR 0.1", "ERR unknown option 'ERROR'"),
        (Bloom, "k 0.1 9 EXPANSION", "ERR no expansion"),
        (
            Bloom,
            "k 0.1 9 NONSCALING EXPANSION -1",
            "Nonscaling filters cannot expand",
        ),
        (Bloom, "k 0.1 9 SEED", "arity"),
        (
            Bloom,
            "k 0.1 9 WINDOW inf",
            "ERR WINDOW must be a positive number of seconds, not 'inf'",
        ),
        (
            Bloom,
            "k 0.1 9 LAYOUT a\nb",
            "ERR LAYOUT must be native or redisbloom, not 'a\\nb'",
        ),
        (Cuckoo, "k 99 EXPANSION", "arity"),
        (Cuckoo, "k 99 4 BUCKETSIZE", "ERR unknown option '4'"),
        (Cuckoo, "k 99 WINDOW 5", "ERR unknown option 'WINDOW'"),
        (
            Cuckoo,
            "k 1 EXPANSION x BUCKETSIZE x",
            "Couldn't parse BUCKETSIZE",
        ),
        (
            Cuckoo,
            "k 99 ERROR 1",
            "ERR ERROR must be a rate between 0 and 1, not '1'",
        ),
    ] {
        assert_eq!(error(reserve(family, &words(line))), expected, "{line}");
    }
}

#[test]
fn only_the_native_layout_takes_a_capacity_above_two_to_the_thirty() {
    assert!(reserve(Bloom, &words("k 0.1 2000000000")).is_ok());
    assert!(reserve(Cuckoo, &words("k 2000000000")).is_ok());
    assert!(insert(Bloom, &words("k CAPACITY 2000000000 ITEMS a")).is_ok());
    assert_eq!(
        error(reserve(Bloom, &words("k 0.1 2000000000 LAYOUT redisbloom"))),
        "ERR capacity must be in the range [1, 1073741824]"
    );
    assert_eq!(
        error(insert(
            Cuckoo,
            &words("k CAPACITY 2000000000 LAYOUT redisbloom ITEMS a")
        )),
        "Capacity must be in the range [cf-bucket-size * 2, 1073741824]"
    );
}

#[test]
fn every_word_after_items_is_an_item() {
    let args = words("k CAPACITY 5 CAPACITY 9 ITEMS ITEMS NOCREATE");
    let request = insert(Bloom, &args).unwrap();
    assert_eq!(request.spec.unwrap().capacity, Some(9));
    assert_eq!(request.items, ["ITEMS", "NOCREATE"]);
    assert_eq!(
        insert(Cuckoo, &words("k nocreate ITEMS a")).unwrap().spec,
        None
    );
}

#[test]
fn an_insert_takes_whole_keywords_only() {
    for (family, line, expected) in [
        (Bloom, "k item1 item2", "Unknown argument received"),
        (Bloom, "k CAP 10 ITEMS a", "Unknown argument received"),
        (Cuckoo, "k NONSCALING ITEMS a", "Unknown argument received"),
        (Bloom, "k CAPACITY 0 ERROR 5 ITEMS a", "Bad capacity"),
        (Bloom, "k NOCREATE ITEMS", "arity"),
        (Cuckoo, "k NOCREATE CAPACITY", "arity"),
    ] {
        assert_eq!(error(insert(family, &words(line))), expected, "{line}");
    }
}

#[test]
fn a_redisbloom_primary_is_read_as_it_read_its_client() {
    let args = words("k CHEESE 7 EGG 3 err 0.1 NOPE IGLOO x");
    let request = lax::insert(Bloom, &args).unwrap();
    let expected = Spec {
        capacity: Some(7),
        expansion: Some(3),
        error: Some(0.1),
        nonscaling: true,
        ..Spec::default()
    };
    assert_eq!((request.spec, request.items), (Some(expected), &["x"][..]));
    assert_eq!(
        lax::insert(Cuckoo, &words("k NONSCALING id1 id2"))
            .unwrap()
            .spec,
        None
    );

    assert!(lax::reserve(Bloom, &words("nonscaling 0.01 100 WINDOW 5")).nonscaling);
    assert_eq!(
        lax::reserve(Bloom, &words("k 0.01 100 WINDOW 5")).window,
        None
    );
    assert_eq!(
        lax::reserve(Cuckoo, &words("expansion 1000")).expansion,
        Some(1000)
    );
}

fn unpack<'a>(args: &'a [&'a str]) -> Vec<&'a str> {
    let items = bulk(args).unwrap().items;
    let unpacked: Vec<_> = items.map(|item| str::from_utf8(item).unwrap()).collect();
    assert_eq!(unpacked.len(), items.len());
    unpacked
}

#[test]
fn a_blob_is_split_as_its_packing_says() {
    assert_eq!(
        unpack(&["k", "LINES", "a\n\n\rb\nc"]),
        ["a", "", "\rb", "c"]
    );
    assert_eq!(unpack(&["k", "lines", "a\n"]), ["a"]);
    assert_eq!(unpack(&["k", "LINES", "\n"]), [""]);
    assert_eq!(
        unpack(&["k", "NOCREATE", "WIDTH", "2", "aabb"]),
        ["aa", "bb"]
    );
    assert_eq!(
        unpack(&["k", "PREFIXED", "\x02\0\0\0ab\0\0\0\0"]),
        ["ab", ""]
    );
    assert!(unpack(&["k", "LINES", ""]).is_empty());
}

#[test]
fn lines_of_any_length_are_split_wherever_they_end() {
    for first in 0..200 {
        let lines = [first, 63, 0, 64, 130, 1].map(|length| "x".repeat(length));
        for count in 2..=lines.len() {
            let blob = lines[..count].join("\n") + "\n";
            assert_eq!(unpack(&["k", "LINES", &blob]), lines[..count]);
        }
        assert_eq!(unpack(&["k", "LINES", &lines.join("\n")]), lines);
    }
}

#[test]
fn a_malformed_blob_is_refused_whole() {
    for (line, expected) in [
        (
            "k WIDTH 2 abc",
            "ERR the blob has 3 bytes, which is not a multiple of the width 2",
        ),
        (
            "k WIDTH 0 abc",
            "ERR WIDTH must be a positive number of bytes, not '0'",
        ),
        (
            "k PREFIXED \x01\0\0\0a\x02\0\0\0b",
            "ERR the blob ends inside the item that starts at byte 5",
        ),
        (
            "k PREFIXED \0\0",
            "ERR the blob ends inside the item that starts at byte 0",
        ),
        (
            "k CSV a",
            "ERR expected LINES, WIDTH or PREFIXED, not 'CSV'",
        ),
        ("k WIDTH abc", "arity"),
        ("k LINES a b", "arity"),
        ("k NOCREATE a", "arity"),
    ] {
        assert_eq!(error(bulk(&words(line))), expected, "{line}");
    }
}
