//! Austin Appleby's public-domain MurmurHash2, in 64 and 32 bits.

pub(super) const MULTIPLIER_64: u64 = 0xc6a4_a793_5bd1_e995;
pub(super) const MULTIPLIER_32: u32 = 0x5bd1_e995;

/// MurmurHash64A.
#[inline(always)]
pub(super) fn hash64(item: &[u8], seed: u64) -> u64 {
    let scramble = |word: u64| word ^ (word >> 47);
    let multiply = |word: u64| word.wrapping_mul(MULTIPLIER_64);
    let (words, rest) = item.as_chunks::<8>();
    let mut hash = seed ^ multiply(item.len() as u64);
    for &word in words {
        hash = multiply(hash ^ multiply(scramble(multiply(u64::from_le_bytes(word)))));
    }
    if !rest.is_empty() {
        // One load that overlaps the last whole word is faster than a loop over bytes.
        let tail = match item.last_chunk::<8>() {
            Some(&last) => u64::from_le_bytes(last) >> (64 - 8 * rest.len()),
            None => little_endian(rest),
        };
        hash = multiply(hash ^ tail);
    }
    scramble(multiply(scramble(hash)))
}

/// MurmurHash2, which only filters begun before RedisBloom 1.1.1 use.
pub(super) fn hash32(item: &[u8], seed: u32) -> u32 {
    let multiply = |word: u32| word.wrapping_mul(MULTIPLIER_32);
    let (words, rest) = item.as_chunks::<4>();
    let mut hash = seed ^ item.len() as u32;
    for &word in words {
        let word = multiply(u32::from_le_bytes(word));
        hash = multiply(hash) ^ multiply(word ^ (word >> 24));
    }
    if !rest.is_empty() {
        hash = multiply(hash ^ little_endian(rest) as u32);
    }
    hash = multiply(hash ^ (hash >> 13));
    hash ^ (hash >> 15)
}

/// Reads up to eight bytes as a number.
#[inline(always)]
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    let append = |number, &byte| number << 8 | u64::from(byte);
    bytes.iter().rev().fold(0, append)
}
