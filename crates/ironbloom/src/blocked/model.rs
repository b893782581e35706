//! The error rate of a blocked filter, and the size that reaches a given rate.

use libm::{exp, log, log1p, pow, sqrt};

use super::Geometry;
use super::kernel::{self, LANES, LINE_BYTES, Line};
use crate::classic;

const LINE_BITS: f64 = (LINE_BYTES * 8) as f64;

/// Lowest error, lines for each item, lanes for each line. Each row takes the fewest lines, which
/// is what costs time, with which the filter is no larger than RedisBloom's for the same promise.
const PROBES: [(f64, u8, u8); 21] = [
    (0.19, 1, 2),
    (0.095, 1, 3),
    (0.047, 1, 4),
    (0.022, 1, 5),
    (0.009, 1, 6),
    (0.004, 1, 7),
    (0.0021, 1, 8),
    (4.5e-4, 2, 5),
    (8.7e-5, 2, 6),
    (4.5e-5, 2, 7),
    (9.3e-6, 3, 5),
    (1.8e-6, 3, 6),
    (1.9e-7, 4, 5),
    (1.5e-7, 4, 6),
    (9.4e-9, 5, 5),
    (7.1e-10, 6, 5),
    (4.5e-10, 7, 4),
    (4e-11, 8, 4),
    (3.9e-12, 9, 4),
    (4.5e-13, 10, 4),
    (0.0, 11, 4),
];

/// The share of the promise that a large filter aims at, so that a measurement stays below it.
const AIM: f64 = 0.98;

/// How much one line's pass rate differs from another's, as a standard deviation over the mean,
/// once the total number of items is fixed. Simulation gives 0.1 to 0.3.
const LINE_SPREAD: f64 = 0.3;

/// The standard deviations of bad luck that a filter can have and still keep its promise.
const LUCK: f64 = 4.0;

impl Geometry {
    /// The geometry that errs at no more than `error` once it has counted `capacity` items.
    ///
    /// A small filter's own rate scatters around the expected one, so it gets a wider margin.
    /// A `probes_as_for` above `error` can save a probe for a little more memory.
    pub(crate) fn sized(capacity: u64, error: f64, probes_as_for: f64) -> Self {
        let error = error.min(0.25);
        let row = PROBES.iter().find(|row| probes_as_for >= row.0);
        let &(_, probes, lanes) = row.unwrap_or(&PROBES[PROBES.len() - 1]);
        let model = Model::new(probes, lanes);
        let seen = model.seen(capacity as f64, error);
        let excess = |lines: f64| {
            let margin = exp(LUCK * LINE_SPREAD * f64::from(probes) / sqrt(lines));
            model.error(lines, seen) * margin / (AIM * error)
        };

        // The classic filter's size is a lower bound, and the error falls no faster than this
        // power of the size, so each step stays at or below the answer.
        let steepest = f64::from(probes * lanes) + LUCK * LINE_SPREAD * f64::from(probes) / 2.0;
        let mut lines = (seen * classic::bits_per_item(error) / LINE_BITS).ceil();
        loop {
            let excess = excess(lines);
            if excess <= 1.0 {
                return Self {
                    lines: lines as u64,
                    probes,
                    lanes,
                };
            }
            lines = (lines * pow(excess, 1.0 / steepest).max(1.0005)).ceil();
        }
    }

    /// The expected error rate once `counted` adds have answered true.
    pub(crate) fn expected_error(self, counted: u64) -> f64 {
        let model = Model::new(self.probes, self.lanes);
        let (lines, counted) = (self.lines as f64, counted as f64);
        let roughly = model.error(lines, counted);
        model.error(lines, model.seen(counted, roughly))
    }

    /// The exact error rate of a filter that consists of `lines`.
    pub(super) fn exact_error<'a>(self, lines: impl Iterator<Item = &'a Line>) -> f64 {
        let lane_count = usize::from(self.lanes);
        let mut passes = 0.0;
        for line in lines {
            let fills = line.0.map(|lane| f64::from(lane.count_ones()) / 64.0);
            for start in 0..LANES {
                let probed = (start..start + lane_count).map(|lane| fills[lane % LANES]);
                passes += probed.product::<f64>();
            }
        }
        pow(
            passes / (self.lines as f64 * LANES as f64),
            self.probes.into(),
        )
    }

    /// How many adds answered true, judging by the bits that are set and the error they give.
    pub(super) fn estimated_count(self, set_bits: u64, error: f64) -> u64 {
        let bits = self.lines as f64 * LINE_BITS;
        let clear = (1.0 - set_bits as f64 / bits).max(0.5 / bits);
        let seen = log(clear) / log1p(-f64::from(self.lanes) / bits) / f64::from(self.probes);
        (seen / Model::new(self.probes, self.lanes).seen(1.0, error)).round() as u64
    }
}

/// A stranger passes a line unless one of its bits is clear. By inclusion and exclusion over the
/// subsets S of its bits, that has probability Σ (−1)^|S| (1 − hit(S) / L)^N, where L is the number
/// of lines, N the number of patterns set, and hit(S) the chance that one pattern in this line sets
/// a bit of S. This is exact for one line. Several probes are taken as independent, which
/// understates the mean error of filters of a few lines; the margin in `sized` covers that.
struct Model {
    probes: f64,
    bits_per_item: f64,
    /// Each value of hit(S), with the sum of the signs of the subsets that have it.
    terms: Vec<(f64, f64)>,
}

impl Model {
    fn new(probes: u8, lanes: u8) -> Self {
        let mut misses = [1.0; LANES + 1];
        for shared in 1..=LANES {
            misses[shared] = misses[shared - 1] * 63.0 / 64.0;
        }
        let mut terms: Vec<(f64, f64)> = Vec::new();
        for subset in 0..=kernel::lane_set(lanes, 0) {
            let shared = |start| (subset & kernel::lane_set(lanes, start)).count_ones() as usize;
            let miss: f64 = (0..LANES as u32).map(|start| misses[shared(start)]).sum();
            let hit = 1.0 - miss / LANES as f64;
            let sign = 1.0 - 2.0 * f64::from(subset.count_ones() % 2);
            match terms.iter_mut().find(|term| term.0 == hit) {
                Some(term) => term.1 += sign,
                None => terms.push((hit, sign)),
            }
        }
        Self {
            probes: probes.into(),
            bits_per_item: f64::from(probes * lanes),
            terms,
        }
    }

    fn error(&self, lines: f64, seen: f64) -> f64 {
        let patterns = seen * self.probes;
        let term = |&(hit, sign): &(f64, f64)| sign * exp(patterns * log1p(-hit / lines));
        let line_passes: f64 = self.terms.iter().map(term).sum();
        pow(line_passes.clamp(0.0, 1.0), self.probes)
    }

    /// An add that finds its item present is not counted, so a filter has seen more items than it
    /// counts. On the way up to `error`, the rate grew about as the 0.7k-th power of the count.
    fn seen(&self, counted: f64, error: f64) -> f64 {
        counted / (1.0 - error / (0.7 * self.bits_per_item + 1.0))
    }
}
