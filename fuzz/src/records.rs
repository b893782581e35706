//! An input as a list of chunks, with lengths and checksums repaired so that changes reach the decoders.

use ironbloom::format;

const LENGTH_FIELD: std::ops::Range<usize> = 16..24;
const FRAME_BYTES: usize = LENGTH_FIELD.end + size_of::<u32>();

/// Reads pairs of a cursor and a chunk. Each starts with the cursor and the length, in 2 bytes each.
pub fn decode(mut input: &[u8]) -> impl Iterator<Item = (u64, Vec<u8>)> {
    std::iter::from_fn(move || {
        let &[a, b, c, d] = input.split_off(..4)?.first_chunk()?;
        let length = input.len().min(u16::from_le_bytes([c, d]).into());
        let mut chunk = input.split_off(..length)?.to_vec();
        if format::is_native(&chunk) && length >= FRAME_BYTES {
            chunk[LENGTH_FIELD].copy_from_slice(&(length - FRAME_BYTES).to_le_bytes());
            let (covered, checksum) = chunk.split_last_chunk_mut()?;
            *checksum = crc32fast::hash(covered).to_le_bytes();
        }
        // The top cursors stand for the top of 64 bits.
        let cursor = i64::from(i16::from_le_bytes([a, b])).cast_unsigned();
        Some((cursor, chunk))
    })
}

pub fn encode(cursor: u64, chunk: &[u8], input: &mut Vec<u8>) {
    input.extend((cursor as u16).to_le_bytes());
    input.extend((chunk.len() as u16).to_le_bytes());
    input.extend(chunk);
}
