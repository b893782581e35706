//! Some thousands of items in one buffer.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

use super::BYTE_ORDER_MARK;

/// Each item is followed by `\n`, so a run of them is printed or sent as it lies.
#[derive(Clone, Default)]
pub struct Batch {
    pub(super) bytes: Vec<u8>,
    /// Where the `\n` after each item is.
    pub(super) ends: Vec<u32>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn push(&mut self, item: &[u8]) {
        self.bytes.extend_from_slice(item);
        self.ends.push(self.bytes.len() as u32);
        self.bytes.push(b'\n');
    }

    #[inline]
    pub fn items(&self) -> impl Iterator<Item = &[u8]> {
        self.items_in(0..self.len())
    }

    #[inline]
    pub fn items_in(&self, run: Range<usize>) -> impl Iterator<Item = &[u8]> {
        let (bytes, mut start) = (self.bytes.as_slice(), self.start_of(run.start));
        self.ends[run].iter().map(move |&end| {
            let item = &bytes[start..end as usize];
            start = end as usize + 1;
            item
        })
    }

    /// The items whose answer is `wanted`, each on a line.
    pub fn lines_where(&self, answers: &[bool], wanted: bool) -> Vec<u8> {
        let (mut lines, mut first) = (Vec::with_capacity(self.bytes.len()), 0);
        for run in answers.chunk_by(bool::eq) {
            if run[0] == wanted {
                lines.extend_from_slice(self.lines(first..first + run.len()));
            }
            first += run.len();
        }
        lines
    }

    /// A run as a `LINES` blob, unless the server would split an item or refuse the blob.
    pub fn plain_lines(&self, run: Range<usize>) -> Option<&[u8]> {
        let lines = self.lines(run.clone());
        let is_plain = memchr_iter(b'\n', lines).count() == run.len()
            && memchr(b'\r', lines).is_none()
            && !matches!(lines, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
            && !lines.starts_with(BYTE_ORDER_MARK);
        is_plain.then_some(lines)
    }

    fn lines(&self, run: Range<usize>) -> &[u8] {
        &self.bytes[self.start_of(run.start)..self.start_of(run.end)]
    }

    fn start_of(&self, index: usize) -> usize {
        let before = self.ends[..index].last();
        before.map_or(0, |&end| end as usize + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_items_that_read_back_the_same_travel_as_lines() {
        for odd in ["ends\r", "two\nlines", "\u{feff}marked"] {
            let mut batch = Batch::default();
            for item in ["a", "b", odd, "c"] {
                batch.push(item.as_bytes());
            }
            assert_eq!(batch.plain_lines(0..2), Some(&b"a\nb\n"[..]));
            assert_eq!(batch.plain_lines(2..4), None, "{odd:?}");
        }
    }
}
