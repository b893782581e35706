//! The error rate of a filter as it stands, in time that does not depend on its size.

use super::body::Array;
use super::{Bloom, Cuckoo, Layer, murmur};

/// The chance that at least one of two independent tests passes.
fn either(first: f64, second: f64) -> f64 {
    first + (1.0 - first) * second.min(1.0)
}

/// Layers of at most this many bits are probed: their rate varies by half with the very bits that
/// are set. Larger ones would need too many probes, and follow the model closely.
const PROBED_BITS: u64 = 1024;

/// Runs of 64 strangers tried on a layer, and on all. They take up to 2 ms, and give the rate to 10%.
const RUNS: (u64, u64) = (1 << 14, 1 << 16);

impl Bloom {
    /// The share of strangers that it now takes for members.
    ///
    /// That is more than its fill alone explains. An item's positions are equally spaced, and a
    /// step that leads back to its start visits few bits. So a layer of m bits is wrong at a rate
    /// of about 1 / 4m or more, whatever it was sized for.
    pub fn error_now(&self) -> f64 {
        let is_small = |layer: &Layer| layer.positions.divisor <= PROBED_BITS;
        let small_layers = self.layers.iter().filter(|layer| is_small(layer)).count();
        let runs = RUNS.0.min(RUNS.1 / small_layers.max(1) as u64);
        // Sizes share the factor 64, so layers fail together on the same steps modulo 64.
        let mut by_step = [0.0; 64];
        for (layer, array) in self.newest_first() {
            let rates = if is_small(layer) {
                probed_rates(layer, array, runs)
            } else {
                [modelled_rate(layer, array); 64]
            };
            for (total, rate) in by_step.iter_mut().zip(rates) {
                *total = either(*total, rate);
            }
        }
        by_step.iter().sum::<f64>() / 64.0
    }
}

/// A small layer's rate for each step modulo 64. Every step modulo its size is tried equally often,
/// on 64 neighbouring starts at once.
fn probed_rates(layer: &Layer, array: &Array, runs: u64) -> [f64; 64] {
    let bits = layer.positions.divisor;
    let length = bits.div_ceil(8) as usize;
    let wrapped: Vec<_> = array.bytes[..length]
        .iter()
        .copied()
        .cycle()
        .take(length + 16)
        .collect();
    let rounds = runs.div_ceil(bits);
    let mut rates = [0.0; 64];
    for run in 0..rounds * bits {
        // The high bits of the step decide how often the positions wrap at 2^64.
        let offset = (run % bits).wrapping_mul(0x9e37_79b9_7f4a_7c15) / rounds;
        let high = offset + run / bits * (u64::MAX / rounds);
        let step = (high - high % bits).wrapping_add(run % bits);
        let hash = (murmur::hash64(&run.to_le_bytes(), 0), step);
        let mut hits = u64::MAX;
        for probe in 0..layer.hashes {
            let (byte, bit) = layer.place(hash, probe);
            hits &= (bytemuck::pod_read_unaligned::<u128>(&wrapped[byte..][..16]).to_le() >> bit)
                as u64;
            if hits == 0 {
                break;
            }
        }
        rates[(step % 64) as usize] += f64::from(hits.count_ones()) / (rounds * bits) as f64;
    }
    rates
}

/// The rate of a layer with m bits, of which a share f are set by n items with k positions each.
fn modelled_rate(layer: &Layer, array: &Array) -> f64 {
    let bits = layer.positions.divisor;
    let (m, n, k) = (bits as f64, layer.items as f64, layer.hashes);
    let f = (array.filled as f64 / m).min(1.0);
    let all_set = |positions: u32| f.powi(positions as i32);
    let excess = |positions| all_set(positions) - all_set(k);

    // A wrap at 2^64 shifts the positions by a number whose order is the odd part of m. A step
    // whose order divides that times 2^j never leaves a set of that many positions.
    let odd_part = bits >> bits.trailing_zeros();
    let orders = (0..11)
        .map(|j| (odd_part.saturating_mul(1 << j), j))
        .take_while(|&(order, _)| order < k.into());
    let closed: f64 = orders
        .map(|(order, j)| (order >> j.min(1)) as f64 * excess(order as u32))
        .sum();

    // Other steps come back after d positions for as long as their wraps keep time, so that the
    // number of positions is spread evenly from d upwards. This many steps do so for each d.
    const RETURNING: [f64; 8] = [1.0, 1.5, 0.67, 3.0, 0.8, 1.0, 0.86, 6.0];
    let spread = |d: u32| {
        let most = odd_part.saturating_mul(d.into()).min(k.into()) as u32;
        let gain = |positions| all_set(positions) - all_set(most);
        ((d..most).map(gain).sum::<f64>() - gain(d) / 2.0) / f64::from(k - d)
    };
    let returning: f64 = (1..k)
        .zip(RETURNING)
        .map(|(d, steps)| 2.0 * steps * spread(d))
        .sum();

    // A stranger with a member's step, in either direction, may overlap most of its positions.
    let overlaps = 2.0 * n / m * (2.0 * (0..k).map(excess).sum::<f64>() - excess(0));
    // The wraps of the two must agree too, where they matter, which they do about twice in k times.
    let agreeing = if odd_part == 1 {
        1.0
    } else {
        2.0 / f64::from(k)
    };
    all_set(k) + (closed + returning + overlaps * agreeing) / m
}

/// Slots read in all, to learn how many entries are copies. The rate is then within 2%.
const SAMPLED_SLOTS: usize = 8192;

/// How many older sub-filters are searched for copies. With more, nearly every stranger passes.
const SEARCHED_SUB_FILTERS: usize = 256;

impl Cuckoo {
    /// The share of strangers that it now takes for members.
    pub fn error_now(&self) -> f64 {
        let rates = (0..self.sub_filters.len()).map(|index| self.rate_added_by(index));
        rates.sum::<f64>().min(1.0)
    }

    /// A stranger is one of 255 fingerprints in one of the buckets. An entry answers for two such
    /// cases, or one if its buckets coincide. It shares them with its copies in the sub-filter,
    /// and adds none if an older sub-filter has a copy.
    fn rate_added_by(&self, index: usize) -> f64 {
        let (sub_filter, array) = (self.sub_filters[index], &self.body.arrays[index]);
        // Hashing has shuffled the buckets, so the first ones are a fair sample.
        let sample = SAMPLED_SLOTS
            .div_ceil(self.sub_filters.len())
            .next_multiple_of(sub_filter.bucket_size);
        let slots = 0..sample.min(array.bytes.len());
        let (mut entries, mut cases) = (0.0, 0.0);
        for entry in slots.filter_map(|slot| sub_filter.entry_at(&array.bytes, slot)) {
            entries += 1.0;
            let older = self.sub_filters[..index].iter().zip(&self.body.arrays);
            let mut older = older.rev().take(SEARCHED_SUB_FILTERS);
            if !older.any(|(older, array)| older.has(&array.bytes, entry, entry.fingerprint)) {
                let [first, second] = sub_filter.starts(entry);
                let buckets = if first == second { 1.0 } else { 2.0 };
                cases += buckets / sub_filter.count(&array.bytes, entry) as f64;
            }
        }
        let cases_per_entry = if entries > 0.0 { cases / entries } else { 2.0 };
        array.filled as f64 * cases_per_entry / (255.0 * sub_filter.buckets as f64)
    }
}
