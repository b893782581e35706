//! Files of both layouts, read whole or in part.
#![no_main]

use std::io::Cursor;
use std::time::UNIX_EPOCH;

use ironbloom::format::{self, SparseFile, framed};
use ironbloom::{Filter, Lookup};
use ironbloom_fuzz::value::{Contents, Value};
use ironbloom_fuzz::{allocator, records, seeds};

libfuzzer_sys::fuzz_target!(init: seeds::write_filters("file", encode), |input: &[u8]| run(input));

fn encode(value: &Value) -> Vec<Vec<u8>> {
    let (mut file, mut input) = (Vec::new(), Vec::new());
    match &value.contents {
        Contents::Native(filter) => format::write(filter, &mut file).expect("a vector"),
        Contents::RedisBloom(filter) => framed::write(filter, &mut file).expect("a vector"),
        Contents::Loading(_) => {}
    }
    let mut rest = file.as_slice();
    while let Some(length) = rest.get(16..).and_then(<[u8]>::first_chunk) {
        let chunk;
        (chunk, rest) = rest.split_at(28 + usize::from_le_bytes(*length));
        records::encode(0, chunk, &mut input);
    }
    vec![input, file]
}

fn run(input: &[u8]) {
    let [item, input @ ..] = input else { return };
    // A file as it is has bad lengths and checksums, which repaired records never have.
    let file = match format::is_native(input) {
        true => input.to_vec(),
        false => Vec::from_iter(records::decode(input).map(|(_, chunk)| chunk)).concat(),
    };
    allocator::frugally(|| {
        if framed::is_framed(&file) {
            return drop(framed::read(file.as_slice()));
        }
        let sparse = SparseFile::open(Cursor::new(&file));
        let answer = sparse.and_then(|mut sparse| sparse.contains([*item], UNIX_EPOCH));
        let expected = match format::read(file.as_slice()) {
            Ok(Filter::Bloom(filter)) => filter.contains([*item]),
            // Only a whole read can tell that all its entries are ghosts.
            Ok(Filter::Cuckoo(filter)) if filter.is_empty() => return,
            Ok(Filter::Cuckoo(filter)) => filter.contains([*item]),
            Ok(Filter::Window(window)) => window.at(UNIX_EPOCH).contains([*item]),
            Err(_) => return,
        };
        assert_eq!(answer.ok(), Some(expected), "the two readers disagree");
    });
}
