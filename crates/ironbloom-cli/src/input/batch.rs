//! Some thousands of items in one buffer.

use std::ops::Range;

#[derive(Default)]
pub struct Batch {
    pub(super) bytes: Vec<u8>,
    pub(super) spans: Vec<Range<u32>>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    #[inline]
    pub fn items(&self) -> impl Iterator<Item = &[u8]> {
        let bytes = self.bytes.as_slice();
        let item = |span: &Range<u32>| &bytes[span.start as usize..span.end as usize];
        self.spans.iter().map(item)
    }

    /// The items whose answer is `wanted`, each on a line.
    pub fn lines_where(&self, answers: &[bool], wanted: bool) -> Vec<u8> {
        let mut lines = Vec::with_capacity(self.bytes.len() + self.len());
        for (item, &answer) in self.items().zip(answers) {
            if answer == wanted {
                lines.extend_from_slice(item);
                lines.push(b'\n');
            }
        }
        lines
    }

    pub(super) fn push(&mut self, item: &[u8]) {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(item);
        self.spans.push(start..self.bytes.len() as u32);
    }
}
