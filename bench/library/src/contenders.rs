//! The filters under test, behind one interface.

use std::hash::{BuildHasher, Hasher};
use std::hint::black_box;
use std::time::{Duration, UNIX_EPOCH};

use foldhash::fast::FixedState;
use ironbloom::{Insert, Lookup, Unlimited, Window};
use xxhash_rust::xxh3::xxh3_128;

/// Both calls return how many items answered true.
pub trait Contender {
    fn add(&mut self, items: &[&[u8]]) -> u64;
    fn check(&self, items: &[&[u8]]) -> u64;
}

fn count(answers: impl Iterator<Item = bool>) -> u64 {
    answers.map(u64::from).sum()
}

fn check_batch(filter: &impl Lookup, items: &[&[u8]]) -> u64 {
    let mut present = 0;
    filter.contains_each(items, |answer| present += u64::from(answer));
    present
}

pub struct Batched<F>(pub F);

impl<F: Insert> Contender for Batched<F> {
    fn add(&mut self, items: &[&[u8]]) -> u64 {
        self.0.insert_all(items).expect("the filter grows")
    }

    fn check(&self, items: &[&[u8]]) -> u64 {
        check_batch(&self.0, items)
    }
}

pub struct OneByOne<F>(pub F);

impl<F: Insert> Contender for OneByOne<F> {
    fn add(&mut self, items: &[&[u8]]) -> u64 {
        count(
            items
                .iter()
                .map(|item| self.0.insert(item).expect("the filter grows")),
        )
    }

    fn check(&self, items: &[&[u8]]) -> u64 {
        count(items.iter().map(|item| self.0.contains(item)))
    }
}

/// A window whose clock runs so that the items fill all five of its generations evenly.
pub struct Sliding {
    window: Window,
    added: u64,
}

impl Sliding {
    pub fn new(items: u64, error: f64) -> Self {
        let capacity = items / 5 * 4;
        let window = Window::new(capacity, error, Duration::from_millis(capacity), UNIX_EPOCH);
        Self {
            window: window.expect("the parameters are valid"),
            added: 0,
        }
    }
}

impl Contender for Sliding {
    fn add(&mut self, items: &[&[u8]]) -> u64 {
        let now = UNIX_EPOCH + Duration::from_millis(self.added);
        self.added += items.len() as u64;
        let writer = self.window.at_mut(now, &mut Unlimited);
        let added = writer.and_then(|mut writer| writer.insert_all(items));
        added.expect("the window grows")
    }

    fn check(&self, items: &[&[u8]]) -> u64 {
        check_batch(&self.window.at(UNIX_EPOCH), items)
    }
}

/// fastbloom with foldhash, the hasher that its own benchmarks use. It has no batch call.
pub struct Fastbloom(fastbloom::BloomFilter<FixedState>);

impl Fastbloom {
    pub fn new(bytes: u64, items: u64) -> Self {
        let builder = fastbloom::BloomFilter::with_num_bits(bytes as usize * 8);
        let builder = builder.hasher(FixedState::default());
        let mut filter = builder.expected_items(items as usize);
        // The other filters touch their pages when they are made, which is not timed.
        black_box(&mut filter).clear();
        Self(filter)
    }

    /// Hashing the slice with `Hash` would feed in its length too, for one more multiplication.
    #[inline(always)]
    fn hash(item: &[u8]) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write(item);
        hasher.finish()
    }
}

impl Contender for Fastbloom {
    fn add(&mut self, items: &[&[u8]]) -> u64 {
        let hashes = items.iter().map(|item| Self::hash(item));
        count(hashes.map(|hash| !self.0.insert_hash(hash)))
    }

    fn check(&self, items: &[&[u8]]) -> u64 {
        let hashes = items.iter().map(|item| Self::hash(item));
        count(hashes.map(|hash| self.0.contains_hash(hash)))
    }
}

/// Parquet's split-block filter, with ironbloom's hash. It has no batch call.
pub struct SplitBlock(sbbf_rs_safe::Filter);

impl SplitBlock {
    pub fn new(bytes: u64) -> Self {
        Self(sbbf_rs_safe::Filter::new(8, bytes as usize))
    }
}

impl Contender for SplitBlock {
    fn add(&mut self, items: &[&[u8]]) -> u64 {
        count(
            items
                .iter()
                .map(|item| !self.0.insert_hash(xxh3_128(item) as u64)),
        )
    }

    fn check(&self, items: &[&[u8]]) -> u64 {
        count(
            items
                .iter()
                .map(|item| self.0.contains_hash(xxh3_128(item) as u64)),
        )
    }
}
