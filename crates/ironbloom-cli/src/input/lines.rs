//! Splits text into an item for each line.

use std::io::Read;

use anyhow::{Result, ensure};
use memchr::{memchr, memchr_iter, memchr2, memrchr};

use super::{BYTE_ORDER_MARK, Batch, Emit, LONGEST_LINE, READ_BYTES};

/// Emits a batch after each read, so that a line from a slow pipe is answered at once.
pub fn read(mut text: impl Read, emit: &mut Emit<'_>) -> Result<()> {
    let (mut bytes, mut filled, mut lines) = (Vec::new(), 0, 0_u64);
    let mut first_has_returns = false;
    loop {
        // What is in the buffer so far is the start of a line.
        bytes.resize(filled + READ_BYTES, 0);
        let count = text.read(&mut bytes[filled..])?;
        let fresh = &bytes[filled..filled + count];
        let first_length = filled + memchr(b'\n', fresh).unwrap_or(count);
        let is_first_whole = count == 0 || first_length < filled + count;
        if lines == 0 && (is_first_whole || first_length > LONGEST_LINE) {
            first_has_returns = bytes[..first_length].trim_ascii_end().contains(&b'\r');
        }
        // A file whose lines end in carriage returns alone would be taken for one long item.
        let is_only_line = match count {
            0 => lines + u64::from(filled > 0) == 1,
            _ => lines == 0 && !is_first_whole,
        };
        ensure!(
            !(first_has_returns && is_only_line),
            "its lines end in a carriage return alone; convert it with tr '\\r' '\\n'"
        );
        ensure!(
            first_length <= LONGEST_LINE,
            "line {} is longer than the limit of {} MiB",
            lines + 1,
            LONGEST_LINE >> 20
        );
        if count == 0 {
            bytes.truncate(filled);
            bytes.push(b'\n');
            return emit(tidy(split(bytes)));
        }
        let whole = memrchr(b'\n', fresh).map(|last| filled + last + 1);
        filled += count;
        if let Some(whole) = whole {
            let mut rest = Vec::with_capacity(filled - whole + READ_BYTES);
            rest.extend_from_slice(&bytes[whole..filled]);
            bytes.truncate(whole);
            let batch = split(bytes);
            (bytes, filled, lines) = (rest, filled - whole, lines + batch.len() as u64);
            emit(tidy(batch))?;
        }
    }
}

fn split(bytes: Vec<u8>) -> Batch {
    let mut ends = Vec::with_capacity(memchr_iter(b'\n', &bytes).count());
    ends.extend(memchr_iter(b'\n', &bytes).map(|end| end as u32));
    Batch { bytes, ends }
}

/// Drops byte-order marks, carriage returns at the ends of lines, and empty lines.
fn tidy(lines: Batch) -> Batch {
    let may_be_marked = memchr2(b'\r', BYTE_ORDER_MARK[0], &lines.bytes).is_some();
    if !may_be_marked && !lines.items().any(<[u8]>::is_empty) {
        return lines;
    }
    let mut items = Batch {
        bytes: Vec::with_capacity(lines.bytes.len()),
        ends: Vec::with_capacity(lines.len()),
    };
    for line in lines.items() {
        let mut item = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        while let [before @ .., b'\r'] = item {
            item = before;
        }
        if !item.is_empty() {
            items.push(item);
        }
    }
    items
}
