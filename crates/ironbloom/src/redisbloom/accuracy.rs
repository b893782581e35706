//! The error rate of a filter as it stands, in time that does not depend on its size.

use super::body::Array;
use super::sub_filter::SubFilter;
use super::{Bloom, Cuckoo, Layer};

/// The chance that at least one of several independent tests passes.
fn any_of(rates: impl Iterator<Item = f64>) -> f64 {
    rates.fold(0.0, |sum, rate| sum + (1.0 - sum) * rate.min(1.0))
}

impl Bloom {
    /// The share of strangers that it now takes for members.
    pub fn error_now(&self) -> f64 {
        any_of(
            self.newest_first()
                .map(|(layer, array)| layer_rate(layer, array)),
        )
    }
}

fn layer_rate(layer: &Layer, array: &Array) -> f64 {
    (array.filled as f64 / layer.positions.divisor as f64).powi(layer.hashes as i32)
}

impl Cuckoo {
    /// The share of strangers that it now takes for members.
    pub fn error_now(&self) -> f64 {
        /// Slots read in all, to learn how many entries are copies. The rate is then within 2%.
        const SAMPLE: usize = 8192;
        let sample = SAMPLE.div_ceil(self.sub_filters.len());
        let rate = |(sub_filter, array)| sub_filter_rate(sub_filter, array, sample);
        any_of(self.newest_first().map(rate))
    }
}

/// A stranger is one of 255 fingerprints in one of the buckets. An entry answers for two of those
/// cases, or for one if its buckets coincide, and shares them with its copies.
fn sub_filter_rate(sub_filter: SubFilter, array: &Array, sample: usize) -> f64 {
    // Hashing has shuffled the buckets, so the first ones are a fair sample.
    let slots = sample
        .next_multiple_of(sub_filter.bucket_size)
        .min(array.bytes.len());
    let (mut entries, mut cases) = (0.0, 0.0);
    for entry in (0..slots).filter_map(|slot| sub_filter.entry_at(&array.bytes, slot)) {
        let [first, second] = sub_filter.starts(entry);
        entries += 1.0;
        cases +=
            if first == second { 1.0 } else { 2.0 } / sub_filter.count(&array.bytes, entry) as f64;
    }
    let cases_per_entry = if entries > 0.0 { cases / entries } else { 2.0 };
    array.filled as f64 * cases_per_entry / (255.0 * sub_filter.buckets as f64)
}
