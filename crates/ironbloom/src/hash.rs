//! From an item's bytes to the bits that every native filter draws on.

use xxhash_rust::xxh3::xxh3_128_with_seed;

/// An item's 128-bit XXH3 hash. It suits any native filter with the same seed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ItemHash {
    pub(crate) high: u64,
    pub(crate) low: u64,
}

impl ItemHash {
    /// Hashes an item.
    #[inline(always)]
    pub fn new(item: &[u8], seed: u64) -> Self {
        Self::from_bits(xxh3_128_with_seed(item, seed))
    }

    /// Takes a hash made elsewhere. The error promise holds only if all 128 bits look random.
    #[inline(always)]
    pub fn from_bits(bits: u128) -> Self {
        Self {
            high: (bits >> 64) as u64,
            low: bits as u64,
        }
    }

    /// The `round`th further pair of words, for a probe that needs bits of its own. Deriving all
    /// probes linearly from two words would put a floor under the error of small filters.
    #[inline(always)]
    pub(crate) fn expand(self, round: u64) -> Self {
        Self {
            high: mix(self.high, round),
            low: mix(self.low, round),
        }
    }
}

/// Output number `round` of the wyrand generator, started at `word`.
#[inline(always)]
pub(crate) fn mix(word: u64, round: u64) -> u64 {
    let state = word.wrapping_add(round.wrapping_mul(0xa076_1d64_78bd_642f));
    let product = u128::from(state) * u128::from(state ^ 0xe703_7ed1_a0b4_28db);
    (product >> 64) as u64 ^ product as u64
}
