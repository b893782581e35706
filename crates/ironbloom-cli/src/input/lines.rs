//! Splits text into an item for each line.

use std::io::Read;
use std::ops::Range;

use anyhow::{Result, ensure};
use memchr::{memchr, memchr_iter};

use super::{Batch, Emit, LONGEST_LINE, READ_BYTES};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Emits a batch after each read, so that a line from a slow pipe is answered at once.
pub fn read(mut text: impl Read, emit: &mut Emit<'_>) -> Result<()> {
    let (mut bytes, mut filled, mut lines) = (Vec::new(), 0, 0_u64);
    let mut spans = Vec::new();
    loop {
        // What is in the buffer so far is the start of a line.
        bytes.resize(filled + READ_BYTES, 0);
        let count = text.read(&mut bytes[filled..])?;
        let fresh = &bytes[filled..filled + count];
        let first_length = filled + memchr(b'\n', fresh).unwrap_or(count);
        let is_first_whole = count == 0 || first_length < filled + count;
        if lines == 0 && (is_first_whole || first_length > LONGEST_LINE) {
            check_first_line(&bytes[..first_length], count == 0 || !is_first_whole)?;
        }
        ensure!(
            first_length <= LONGEST_LINE,
            "line {} is longer than the limit of {} MiB",
            lines + 1,
            LONGEST_LINE >> 20
        );
        if count == 0 {
            push_item(&bytes, 0..filled, &mut spans);
            return emit(Batch { bytes, spans });
        }
        let mut start = 0;
        for end in memchr_iter(b'\n', fresh) {
            push_item(&bytes, start..filled + end, &mut spans);
            (start, lines) = (filled + end + 1, lines + 1);
        }
        filled += count;
        if start > 0 {
            let mut rest = Vec::with_capacity(filled - start + READ_BYTES);
            rest.extend_from_slice(&bytes[start..filled]);
            let next_spans = Vec::with_capacity(spans.capacity());
            emit(Batch { bytes, spans })?;
            (bytes, spans, filled) = (rest, next_spans, filled - start);
        }
    }
}

#[inline(always)]
fn push_item(bytes: &[u8], line: Range<usize>, spans: &mut Vec<Range<u32>>) {
    let (mut start, mut end) = (line.start, line.end);
    // Files that were joined with `cat` have a mark at the start of each.
    if bytes[line].starts_with(BYTE_ORDER_MARK) {
        start += BYTE_ORDER_MARK.len();
    }
    while end > start && bytes[end - 1] == b'\r' {
        end -= 1;
    }
    if end > start {
        spans.push(start as u32..end as u32);
    }
}

/// A file whose lines end in carriage returns alone would be taken for one long item.
fn check_first_line(line: &[u8], is_only_line: bool) -> Result<()> {
    ensure!(
        !is_only_line || !line.trim_ascii_end().contains(&b'\r'),
        "its lines end in a carriage return alone; convert it with tr '\\r' '\\n'"
    );
    Ok(())
}
