//! One layer of RedisBloom's Bloom filter: its size, and where an item's bits lie.

use std::ops::Range;

use crate::{Error, Result, storage};

// RedisBloom's roundings of ln 2 and its square, which are not the nearest doubles.
#[allow(clippy::approx_constant)]
const LN_2: f64 = 0.693_147_180_559_945;
const LN_2_SQUARED: f64 = 0.480_453_013_918_201;

/// The smallest positive error rate needs this many, so a layer with more was not sized by one.
const MAX_HASHES: u32 = 1075;

/// How many bits a check reads before it can give up. One more halves the strangers that go on.
const FIRST_PROBES: u32 = 4;

/// A layer below this size stays in the CPU's cache, where prefetching only costs.
pub(super) const CACHED_BYTES: usize = 512 << 10;

/// An item's first position, and the step to each further one.
pub(super) type Hash = (u64, u64);

/// The figures of one layer, as BF.DEBUG shows them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layer {
    /// How many items it takes before the next layer is added.
    pub capacity: u64,
    /// The error rate that it was sized for.
    pub error: f64,
    /// How many bits an item sets.
    pub hashes: u32,
    /// Its size in bits, a multiple of 8.
    pub bits: u64,
    /// How many items it holds.
    pub items: u64,
    pub(super) bits_per_item: f64,
    /// If not 0, positions are taken modulo 2 to this power, and not modulo `bits`.
    pub(super) exponent: u8,
    pub(super) positions: Modulus,
}

impl Layer {
    /// Sizes an empty layer, to a multiple of 64 bits if `exact` and else to a power of two.
    pub(super) fn sized(capacity: u64, error: f64, exact: bool) -> Result<Self> {
        // This last bit shows in dumps. `f64::ln` is the C library's; the libm crate's differs.
        let bits_per_item = -error.ln() / LN_2_SQUARED;
        let needed = capacity as f64 * bits_per_item;
        if !(1.0..2_f64.powi(62)).contains(&needed) {
            return Err(Error::GrowthLimit);
        }
        let (bits, exponent, spare_items) = if exact {
            ((needed as u64).next_multiple_of(64), 0, 0)
        } else {
            let exponent = (needed as u64).ilog2() + 1;
            let spare_bits = ((1_u64 << exponent) as f64 - needed).floor();
            let spare_items = (spare_bits / bits_per_item) as u64;
            ((1 << exponent).max(64), exponent as u8, spare_items)
        };
        Self {
            capacity: capacity + spare_items,
            error,
            hashes: (LN_2 * bits_per_item).ceil() as u32,
            bits,
            items: 0,
            bits_per_item,
            exponent,
            positions: Modulus::default(),
        }
        .checked(bits / 8)
    }

    /// Checks stored figures against each other and the array's length, and derives `positions`.
    pub(super) fn checked(mut self, array_length: u64) -> Result<Self> {
        if !(self.error > 0.0 && self.error < 1.0) {
            return Err(Error::Damaged("a layer's error rate is out of range"));
        }
        if self.bits == 0 || array_length.checked_mul(8) != Some(self.bits) {
            return Err(Error::Damaged("a layer's bits and bytes disagree"));
        }
        if u32::from(self.exponent) > self.bits.ilog2() {
            return Err(Error::Damaged("a layer is smaller than its exponent says"));
        }
        if !(1..=MAX_HASHES).contains(&self.hashes)
            || f64::from(self.hashes) != (LN_2 * self.bits_per_item).ceil()
        {
            return Err(Error::Damaged("a layer has the wrong number of hashes"));
        }
        self.positions = Modulus::new(match self.exponent {
            0 => self.bits,
            exponent => 1 << exponent,
        });
        Ok(self)
    }

    /// Its size in bytes.
    pub fn bytes(&self) -> u64 {
        self.bits / 8
    }

    /// The byte, and the bit in it, of the item's position number `probe`.
    #[inline(always)]
    pub(super) fn place(&self, (first, step): Hash, probe: u32) -> (usize, u8) {
        let position = self
            .positions
            .reduce(first.wrapping_add(step.wrapping_mul(probe.into())));
        ((position / 8) as usize, (position % 8) as u8)
    }

    #[inline(always)]
    fn places(self, hash: Hash, probes: Range<u32>) -> impl Iterator<Item = (usize, u8)> {
        probes.map(move |probe| self.place(hash, probe))
    }

    #[inline(always)]
    pub(super) fn is_set(&self, bytes: &[u8], hash: Hash, probe: u32) -> bool {
        let (byte, bit) = self.place(hash, probe);
        bytes[byte] >> bit & 1 == 1
    }

    #[inline(always)]
    pub(super) fn all_set(&self, bytes: &[u8], hash: Hash, probes: Range<u32>) -> bool {
        let places = self.places(hash, probes);
        places.fold(1, |all, (byte, bit)| all & (bytes[byte] >> bit)) == 1
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, bytes: &[u8], hash: Hash, first_probe: u32) {
        for (byte, _) in self.places(hash, first_probe..self.hashes) {
            storage::prefetch(bytes, byte);
        }
    }

    /// Whether all the item's bits are set.
    ///
    /// In a full layer each bit is a coin toss, which no branch predictor can call. So the first
    /// few are read without a branch, and then nearly every stranger leaves at once.
    #[inline(always)]
    pub(super) fn holds(&self, bytes: &[u8], hash: Hash) -> bool {
        let all_set = |probes| self.all_set(bytes, hash, probes);
        if self.hashes < FIRST_PROBES {
            return all_set(0..self.hashes);
        }
        all_set(0..FIRST_PROBES) && all_set(FIRST_PROBES..self.hashes)
    }

    /// Sets the item's bits, and returns how many were clear.
    #[inline(always)]
    pub(super) fn set(&self, bytes: &mut [u8], hash: Hash) -> u64 {
        let mut were_clear = 0;
        for (byte, bit) in self.places(hash, 0..self.hashes) {
            were_clear += u64::from(!bytes[byte] >> bit & 1);
            bytes[byte] |= 1 << bit;
        }
        were_clear
    }
}

/// Exact remainders by two multiplications (Barrett's reduction).
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Modulus {
    pub divisor: u64,
    reciprocal: u64,
}

impl Modulus {
    fn new(divisor: u64) -> Self {
        Self {
            divisor,
            reciprocal: u64::MAX / divisor,
        }
    }

    #[inline(always)]
    fn reduce(self, number: u64) -> u64 {
        // The reciprocal is at most 1 below 2^64 / divisor, so the quotient is at most 1 too low.
        let quotient = ((u128::from(number) * u128::from(self.reciprocal)) >> 64) as u64;
        let rest = number - quotient * self.divisor;
        rest.min(rest.wrapping_sub(self.divisor))
    }
}

#[cfg(test)]
mod tests {
    use super::Modulus;

    #[test]
    fn remainders_are_exact_at_the_edges_of_every_size_of_divisor() {
        for divisor in (0..64).flat_map(|power| [1 << power, (1 << power) + 1, u64::MAX >> power]) {
            let last_multiple = u64::MAX - u64::MAX % divisor;
            for number in [
                0,
                divisor - 1,
                divisor,
                last_multiple - 1,
                last_multiple,
                u64::MAX,
            ] {
                assert_eq!(Modulus::new(divisor).reduce(number), number % divisor);
            }
        }
    }
}
