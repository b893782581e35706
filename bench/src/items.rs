//! Kinds of items. Each function appends the item that has a given number.

use std::fmt::NumBuffer;
use std::sync::LazyLock;

use ironbloom_testkit::WordLists;

/// An English word, or after those a Polish one. Past the last, they come again with a number.
pub fn word(number: u64, item: &mut Vec<u8>) {
    static LISTS: LazyLock<WordLists> = LazyLock::new(WordLists::read);
    static WORDS: LazyLock<Vec<&str>> =
        LazyLock::new(|| [LISTS.english(), LISTS.only_polish()].concat());
    let (round, index) = (number as usize / WORDS.len(), number as usize % WORDS.len());
    item.extend_from_slice(WORDS[index].as_bytes());
    if round > 0 {
        item.extend_from_slice(round.format_into(&mut NumBuffer::new()).as_bytes());
    }
}

/// A 500-byte item, which differs from the others only near its end.
pub fn long(number: u64, item: &mut Vec<u8>) {
    item.extend_from_slice(&[b'x'; 474]);
    address(number, item);
}

/// A 4-byte item, for numbers below 2^32.
pub fn integer(number: u64, item: &mut Vec<u8>) {
    item.extend_from_slice(&(number as u32).to_le_bytes());
}

/// A URL of 45 to 500 bytes, whose length the CPU cannot predict.
pub fn url(number: u64, item: &mut Vec<u8>) {
    item.extend_from_slice(b"https://example.com");
    let padding = (number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % 456;
    item.extend(b"/path".iter().cycle().take(padding as usize));
    address(number, item);
}

/// A 26-byte item such as `user0000012345@example.com`.
pub fn address(number: u64, item: &mut Vec<u8>) {
    let digits_end = item.len() + "user0000000000".len();
    item.extend_from_slice(b"user0000000000@example.com");
    let mut buffer = NumBuffer::new();
    let digits = number.format_into(&mut buffer).as_bytes();
    item[digits_end - digits.len()..digits_end].copy_from_slice(digits);
}
