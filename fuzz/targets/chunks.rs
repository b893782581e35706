//! LOADCHUNK in both layouts. The RDB and DUMP payload of a native filter is the same chunks.
#![no_main]

use ironbloom_fuzz::exercise::{ALLOWANCE, exercise, load};
use ironbloom_fuzz::family::Family;
use ironbloom_fuzz::value::{Contents, Value};
use ironbloom_fuzz::{allocator, records, seeds};

libfuzzer_sys::fuzz_target!(init: seeds::write_filters("chunks", encode), |input: &[u8]| run(input));

fn encode(value: &Value) -> Vec<Vec<u8>> {
    let mut dump = vec![value.family().pick(0, 1)];
    let mut creation = dump.clone();
    value.each_chunk(|cursor, chunk| records::encode(cursor, chunk, &mut dump));
    if let Contents::Native(filter) = &value.contents {
        records::encode(1, &filter.plan().to_bytes(), &mut creation);
    }
    vec![dump, creation]
}

fn run(input: &[u8]) {
    let [action, family, input @ ..] = input else {
        return;
    };
    let family = [Family::Bloom, Family::Cuckoo][usize::from(family % 2)];
    if let Some(value) = allocator::frugally(|| load(family, records::decode(input), ALLOWANCE)) {
        exercise(value, *action);
    }
}
