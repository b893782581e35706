//! RedisBloom's layouts, without a server. The server tests compare them with its own data.

mod accuracy;
mod bloom;
mod cuckoo;
mod dumps;
mod rdb;

use std::ops::Range;

use ironbloom::redisbloom::{Bloom, Cuckoo, Filter};
use ironbloom::{Insert, Lookup, Unlimited};

fn items(numbers: Range<u64>) -> impl Iterator<Item = [u8; 8]> {
    numbers.map(u64::to_le_bytes)
}

fn found(filter: &impl Lookup, numbers: Range<u64>) -> u64 {
    let mut found = 0;
    filter.contains_each(items(numbers), |hit| found += u64::from(hit));
    found
}

fn bloom(capacity: u64, error: f64, numbers: Range<u64>) -> Bloom {
    let mut filter = Bloom::new(capacity, error, 2, true, &mut Unlimited).unwrap();
    filter.insert_all(items(numbers)).unwrap();
    filter
}

fn cuckoo(capacity: u64, expansion: u16, numbers: Range<u64>) -> Cuckoo {
    let mut filter = Cuckoo::new(capacity, 2, 20, expansion, &mut Unlimited).unwrap();
    filter.insert_all(items(numbers)).unwrap();
    filter
}

fn grown_filters() -> [Filter; 2] {
    [
        Filter::Bloom(bloom(10, 0.01, 0..200)),
        Filter::Cuckoo(cuckoo(16, 2, 0..200)),
    ]
}

fn contents(filter: &Filter) -> Vec<u8> {
    let mut bytes = Vec::new();
    filter.digest(|part| bytes.extend_from_slice(part));
    bytes
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
