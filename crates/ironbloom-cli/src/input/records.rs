//! Splits CSV into rows of bounded size.

use anyhow::{Result, ensure};
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::{BYTE_ORDER_MARK, LONGEST_LINE};

/// A parser that is fed text as it arrives.
pub struct Records {
    parser: Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// How much of `bytes` and `ends` the row under way has filled.
    filled: (usize, usize),
    line: u64,
}

/// One row.
pub struct Record<'a> {
    bytes: &'a [u8],
    ends: &'a [usize],
    /// The line that it starts on.
    pub line: u64,
}

impl Records {
    pub fn new(delimiter: u8) -> Self {
        Self {
            parser: ReaderBuilder::new().delimiter(delimiter).build(),
            bytes: vec![0; 1024],
            ends: vec![0; 64],
            filled: (0, 0),
            line: 1,
        }
    }

    /// Gives `each` the rows that end in `text`, except empty ones.
    pub fn feed(
        &mut self,
        mut text: &[u8],
        mut each: impl FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        while !text.is_empty() {
            let (bytes, fields) = self.filled;
            if self.filled == (0, 0) {
                let blanks = text.iter().take_while(|byte| b"\r\n".contains(byte));
                let (blank, row) = text.split_at(blanks.count());
                let blank_lines = blank.iter().filter(|byte| **byte == b'\n').count();
                self.line = self.parser.line() + blank_lines as u64;
                if let Some(unmarked) = row.strip_prefix(BYTE_ORDER_MARK) {
                    self.parser.set_line(self.line);
                    text = unmarked;
                    continue;
                }
            }
            let (result, read, new_bytes, new_fields) =
                (self.parser).read_record(text, &mut self.bytes[bytes..], &mut self.ends[fields..]);
            let (bytes, fields) = (bytes + new_bytes, fields + new_fields);
            (text, self.filled) = (&text[read..], (bytes, fields));
            ensure!(
                bytes + fields <= LONGEST_LINE,
                "the row at line {} is longer than the limit of {} MiB; is a quote not closed?",
                self.line,
                LONGEST_LINE >> 20
            );
            match result {
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record => {
                    self.filled = (0, 0);
                    let (bytes, ends) = (&self.bytes[..bytes], &self.ends[..fields]);
                    if !bytes.trim_ascii().is_empty() {
                        let line = self.line;
                        each(Record { bytes, ends, line })?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Gives `each` a last row that has no line end.
    pub fn finish(&mut self, each: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        self.feed(b"\n", each)?;
        ensure!(
            self.filled == (0, 0),
            "a quote in the row at line {} is never closed",
            self.line
        );
        Ok(())
    }
}

impl<'a> Record<'a> {
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    pub fn field(&self, index: usize) -> Option<&'a [u8]> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        Some(&self.bytes[start..end])
    }

    pub fn fields(&self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.width()).filter_map(|index| self.field(index))
    }
}
