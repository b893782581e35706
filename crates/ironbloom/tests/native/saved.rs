//! The codec: round trips, dumps under writes, damage, and the saved sample of each version.

use std::assert_matches;
use std::io::{self, Cursor};
use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ironbloom::format::{self, Loader, SparseFile};
use ironbloom::{Cuckoo, Error, Filter, Insert, Lookup, Plan, Remove, Unlimited};

use crate::{digest, fixed_size, items, strangers};

const HOUR: Duration = Duration::from_secs(3600);

fn now() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_800_000_000)
}

fn add(filter: &mut Filter, numbers: Range<u64>) {
    let added = match filter {
        Filter::Bloom(bloom) => bloom.insert_all(items(numbers)),
        Filter::Cuckoo(cuckoo) => cuckoo.insert_all(items(numbers)),
        Filter::Window(window) => {
            let mut writer = window.at_mut(UNIX_EPOCH, &mut Unlimited).unwrap();
            writer.insert_all(items(numbers))
        }
    };
    added.unwrap();
}

fn contains(filter: &Filter, item: [u8; 8]) -> bool {
    match filter {
        Filter::Bloom(bloom) => bloom.contains(item),
        Filter::Cuckoo(cuckoo) => cuckoo.contains(item),
        Filter::Window(window) => window.at(UNIX_EPOCH).contains(item),
    }
}

/// One filter of each build, holding the items `0..count`.
fn samples(count: u64) -> Vec<(&'static str, Filter)> {
    let capacity = count.max(200);
    let plans = [
        ("reserved", Plan::bloom_with(capacity, 1e-4, fixed_size())),
        ("grown", Plan::bloom(100, 0.01)),
        ("overflowed", Plan::bloom(capacity * 2 / 3, 0.01)),
        ("cuckoo", Plan::cuckoo(1000, 1e-6)),
        ("window", Plan::window(capacity, 0.01, HOUR, now() - HOUR)),
    ];
    let build = |plan: Result<Plan, Error>| plan.unwrap().build(&mut Unlimited).unwrap();
    let mut samples = Vec::from(plans.map(|(name, plan)| (name, build(plan))));
    for (_, filter) in &mut samples {
        add(filter, 0..count / 2);
        match filter {
            Filter::Window(window) => drop(window.advance(now(), &mut Unlimited).unwrap()),
            Filter::Cuckoo(cuckoo) => {
                cuckoo.insert_all(["repeated"; 6]).unwrap();
                cuckoo.remove("repeated");
            }
            Filter::Bloom(_) => {}
        }
        add(filter, count / 2..count);
    }
    samples
}

fn saved(filter: &Filter) -> Vec<u8> {
    let mut file = Vec::new();
    format::write(filter, &mut file).unwrap();
    file
}

#[test]
fn a_loaded_filter_is_identical_and_stays_so_under_the_same_adds() {
    for count in [0, 1, 3000, 700_000] {
        for (name, mut filter) in samples(count) {
            assert!(filter.chunks().all(|chunk| chunk.len() < 1 << 20));
            let mut loaded = format::read(saved(&filter).as_slice()).unwrap();
            let mut cloned = filter.try_clone(&mut Unlimited).unwrap();
            assert_eq!(loaded.stats().error_now, filter.stats().error_now);
            if filter.stats().options.grows {
                for copy in [&mut filter, &mut loaded, &mut cloned] {
                    add(copy, count..2 * count);
                }
            }
            assert!(digest(&loaded) == digest(&filter), "{name} {count}");
            assert!(digest(&cloned) == digest(&filter), "{name} {count}");
        }
    }
}

#[test]
fn a_plan_builds_the_same_filter_elsewhere() {
    for (_, filter) in samples(1000) {
        let bytes = filter.plan().to_bytes();
        assert!(Plan::is_plan(&bytes) && format::is_native(&bytes));
        assert_eq!(Plan::from_bytes(&bytes), Ok(filter.plan()));
    }
}

#[test]
fn a_dump_under_growth_holds_every_item_present_when_it_began() {
    for (name, mut filter) in samples(700_000).into_iter().skip(1) {
        let mut loader = Loader::new(&filter.dump_header(u32::MAX)).unwrap();
        let (mut cursor, mut next_item) = (1, 700_000);
        while let Some((next, chunk)) = filter.dump_chunk(cursor, u32::MAX).unwrap() {
            assert!(loader.take_filter().is_none());
            assert!((2..10_u64.pow(14)).contains(&next));
            loader.push(&chunk, &mut Unlimited).unwrap();
            add(&mut filter, next_item..next_item + 150_000);
            (cursor, next_item) = (next, next_item + 150_000);
        }
        let copy = loader.take_filter().unwrap();
        assert!(items(0..700_000).all(|it| contains(&copy, it)), "{name}");
    }
}

#[test]
fn chunks_and_cursors_of_another_dump_or_out_of_order_are_refused_and_the_load_goes_on() {
    let (_, filter) = samples(700_000).remove(1);
    let (cursor, first) = filter.dump_chunk(1, 5).unwrap().unwrap();
    let (_, second) = filter.dump_chunk(cursor, 5).unwrap().unwrap();
    let (_, foreign) = filter.dump_chunk(1, 6).unwrap().unwrap();
    for (cursor, stamp) in [(cursor, 6), (cursor + 1, 5), (0, 5), (u64::MAX, 5)] {
        let refusal = filter.dump_chunk(cursor, stamp);
        assert_matches!(refusal, Err(Error::Sequence(_)));
    }

    let mut loader = Loader::new(&filter.dump_header(5)).unwrap();
    for wrong in [&second, &foreign, &filter.dump_header(5)] {
        let refusal = loader.push(wrong, &mut Unlimited);
        assert_matches!(refusal, Err(Error::Sequence(_)));
    }
    assert!(loader.push(&first, &mut 1000_u64).is_err());
    loader.push(&first, &mut Unlimited).unwrap();

    // A half-loaded filter is saved and loaded, as over a restart.
    let mut loader = loader.try_clone(&mut Unlimited).unwrap();
    let mut cursor = cursor;
    while let Some((next, chunk)) = filter.dump_chunk(cursor, 5).unwrap() {
        loader.push(&chunk, &mut Unlimited).unwrap();
        cursor = next;
    }
    assert!(digest(&loader.take_filter().unwrap()) == digest(&filter));
}

#[test]
fn any_changed_missing_or_extra_byte_is_an_error() {
    for (name, filter) in samples(150) {
        let file = saved(&filter);
        for index in 0..file.len() {
            let mut changed = file.clone();
            changed[index] ^= 1 << (index % 8);
            for damaged in [&changed, &file[..index]] {
                assert!(format::read(damaged).is_err(), "{name} at {index}");
                assert!(SparseFile::open(Cursor::new(damaged)).is_err());
            }
        }
        assert!(format::read([&file[..], b"\n"].concat().as_slice()).is_err());
    }
    let refusal = format::read(&b"some other file"[..]).unwrap_err();
    assert_eq!(refusal.to_string(), "not an ironbloom filter");
}

/// Reads the chunks after `edit` has changed one of them, behind a good checksum.
fn read_edited(
    chunks: &[Vec<u8>],
    chunk: usize,
    edit: impl FnOnce(&mut [u8]),
) -> io::Result<Filter> {
    let mut chunks = chunks.to_vec();
    let (content, checksum) = chunks[chunk].split_last_chunk_mut().unwrap();
    edit(content);
    *checksum = crc32fast::hash(content).to_le_bytes();
    format::read(chunks.concat().as_slice())
}

#[test]
fn damage_behind_a_good_checksum_is_refused_or_gives_a_filter_that_works() {
    let mut tiny = Filter::from(Cuckoo::with_slot_bits(9).unwrap());
    add(&mut tiny, 0..400);
    for (_, filter) in samples(60).into_iter().chain([("tiny", tiny)]) {
        let chunks: Vec<Vec<u8>> = filter.chunks().collect();
        for (number, chunk) in chunks.iter().enumerate() {
            for (index, flip) in (0..chunk.len() - 4).flat_map(|it| [(it, 1), (it, 0x84)]) {
                let damage = |content: &mut [u8]| content[index] ^= flip;
                let Ok(mut loaded) = read_edited(&chunks, number, damage) else {
                    continue;
                };
                if loaded.stats().options.grows {
                    add(&mut loaded, 1000..1100);
                    if let Filter::Cuckoo(cuckoo) = &mut loaded {
                        cuckoo.compact().unwrap();
                    }
                    assert!(items(1000..1100).all(|item| contains(&loaded, item)));
                }
            }
        }
    }
}

/// Loads the filter with one number changed, which begins `from_end` bytes before a chunk's checksum.
fn with_number(filter: Cuckoo, chunk: usize, from_end: usize, number: u64) -> Cuckoo {
    let chunks: Vec<Vec<u8>> = Filter::from(filter).chunks().collect();
    let loaded = read_edited(&chunks, chunk, |content| {
        let start = content.len() - from_end;
        content[start..start + 8].copy_from_slice(&number.to_le_bytes());
    });
    match loaded.unwrap() {
        Filter::Cuckoo(loaded) => loaded,
        other => panic!("{other:?}"),
    }
}

fn assert_reloads(filter: Cuckoo) {
    let filter = Filter::from(filter);
    let copy = format::read(saved(&filter).as_slice()).unwrap();
    assert_eq!(digest(&copy), digest(&filter));
}

#[test]
fn a_delete_at_the_largest_count_of_deletes_leaves_a_filter_that_reloads() {
    let mut filter = Cuckoo::new(10, 0.01).unwrap();
    filter.insert("ada").unwrap();
    let mut filter = with_number(filter, 0, 16, (1 << 59) - 1);
    assert_eq!(filter.deleted(), (1 << 59) - 1);
    assert!(filter.remove("ada"));
    assert_reloads(filter);
}

#[test]
fn copies_past_the_limit_are_refused_and_the_filter_reloads() {
    let mut filter = Cuckoo::new(10, 0.01).unwrap();
    filter.insert_all(["ada"; 3]).unwrap();
    // Two copies have slots, so this leaves room for one.
    let mut filter = with_number(filter, 1, 8, (1 << 39) - 3);
    assert_eq!(filter.insert("ada"), Ok(true));
    assert_eq!(filter.insert_all(["ada"; 5]), Err(Error::GrowthLimit));
    assert_eq!(filter.count("ada"), 1 << 39);
    assert_reloads(filter);
}

#[test]
fn a_sparse_file_answers_as_the_filter_does() {
    for count in [0, 3000, 700_000] {
        for (name, filter) in samples(count) {
            let mut sparse = SparseFile::open(Cursor::new(saved(&filter))).unwrap();
            for item in items(0..count).step_by(97).chain(strangers(5000)) {
                let answer = sparse.contains(item, now()).unwrap();
                assert_eq!(answer, contains(&filter, item), "{name}");
            }
        }
    }
}

const SAMPLE_ITEMS: u64 = 9000;

fn sample_path(version: u32, name: &str) -> String {
    let root = env!("CARGO_MANIFEST_DIR");
    format!("{root}/tests/native/data/v{version}-{name}.ibf")
}

#[test]
fn the_saved_samples_of_every_version_open_whole() {
    for version in 1..=format::VERSION {
        for (name, fresh) in samples(SAMPLE_ITEMS) {
            let file = std::fs::read(sample_path(version, name)).unwrap();
            let filter = format::read(file.as_slice()).unwrap();
            assert_eq!(filter.kind(), fresh.kind());
            assert!(
                items(0..SAMPLE_ITEMS).all(|it| contains(&filter, it)),
                "{name}"
            );
            let accepted = strangers(20_000).filter(|&item| contains(&filter, item));
            assert!(accepted.count() <= 200, "{name}");
            if let Filter::Cuckoo(cuckoo) = &filter {
                assert_eq!((cuckoo.count("repeated"), cuckoo.deleted()), (5, 1));
            }
        }
    }
}

/// Replicas and AOF replay repeat the adds, so a change here makes them differ across versions.
#[test]
fn the_same_adds_still_give_the_contents_of_every_sample() {
    for version in 1..=format::VERSION {
        for (name, fresh) in samples(SAMPLE_ITEMS) {
            let file = std::fs::read(sample_path(version, name)).unwrap();
            let sample = format::read(file.as_slice()).unwrap();
            assert!(digest(&sample) == digest(&fresh), "{name} {version}");
        }
    }
}

#[test]
#[ignore = "run once for a new format version, and commit the files"]
fn write_the_samples_of_this_version() {
    for (name, filter) in samples(SAMPLE_ITEMS) {
        let file = std::fs::File::create_new(sample_path(format::VERSION, name)).unwrap();
        format::write(&filter, file).unwrap();
    }
}
