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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_match_those_of_redisbloom() {
        #[rustfmt::skip]
        let vectors: [(&[u8], [u64; 3], [u32; 2]); 6] = [
            (b"", [0x1ab11ea5a7b2c56e, 0xbbddcb5ab56dd547, 0x0000000000000000], [0x106e08d9, 0x456d9087]),
            (b"a", [0x4292cee227b9150a, 0x7e9b527031f50c11, 0x071717d2d36b6b11], [0xa2d0b27c, 0x2e36e8b4]),
            (b"hello", [0x5ba5b8a59803e699, 0xa7d451d588a0c2a4, 0x1e68d17c457bf117], [0x7f1ddbbd, 0xed999d2d]),
            (b"12345678", [0x700bea34339441c4, 0x94ccce0994c5c064, 0x758f67d162b2d202], [0x1430ce0e, 0x72bf120f]),
            (b"user:1234567890", [0xb49502affdd3caa8, 0xa6668cdf267b2830, 0x0ea152538038fc25], [0x40a2a3bd, 0x64607a6c]),
            (b"\x00\xff\x80\xfe\x81", [0x8b6e3a727512f387, 0x00110e0f5d5c693b, 0xcfbe9d7551bb7d85], [0x9a88fd65, 0xbc0d016b]),
        ];
        for (item, wide, narrow) in vectors {
            let seeds = [MULTIPLIER_64, wide[0], 0];
            assert_eq!(seeds.map(|seed| hash64(item, seed)), wide);
            assert_eq!(
                [0x9747_b28c, narrow[0]].map(|seed| hash32(item, seed)),
                narrow
            );
        }
    }
}
