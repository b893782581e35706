//! Turns a filter into chunks, all at once or one at a time while writes go on.

use super::chunk::{Role, Writer};
use super::header::Header;
use super::piece::{Piece, Position, Stage, Tally};
use crate::blocked::Blocked;
use crate::table::Table;
use crate::{Error, Filter, Result};

/// A chunk takes pieces until they hold this much memory, which keeps it below 1 MiB. Servers copy each
/// chunk whole, and serve nobody else meanwhile.
const CHUNK_BYTES: u64 = 512 * 1024;

const LARGE_PIECE_BYTES: u64 = 64 * 1024;

/// Cursor 0 asks for the header and 1 for the first body chunk. Later ones hold a position and part
/// of the stamp, and stay below 10^14, from where Lua prints a number with an exponent.
const FIRST_POSITION_CURSOR: u64 = 2;
const STAMP_MASK: u32 = (1 << 18) - 1;

/// Something whose pieces can be written.
pub(super) trait Pieces {
    fn piece(&self, position: Position) -> Option<Piece<'_>>;

    /// The chunk that starts at `position`, if a piece does, and the position after it.
    fn chunk(&self, header: &Header, stamp: u32, start: Position) -> Option<(Vec<u8>, Position)> {
        let mut writer = Writer::new(Role::Body, stamp);
        // Room for the piece that takes it past the limit too, since growing would copy it all.
        writer
            .buffer()
            .reserve_exact(header.bytes.min(CHUNK_BYTES + LARGE_PIECE_BYTES) as usize);
        writer.put(start.to_bits().to_le_bytes());
        let (mut position, mut bytes) = (start, 0);
        while let Some(piece) = self.piece(position).filter(|_| bytes < CHUNK_BYTES) {
            piece.write(&mut writer);
            bytes += piece.bytes();
            position = position.after(piece, header);
        }
        (position != start).then(|| (writer.finish(), position))
    }

    fn all_chunks(&self, header: Header, stamp: u32) -> impl Iterator<Item = Vec<u8>> {
        let mut position = Position::first_of(0, &header);
        let body = std::iter::from_fn(move || {
            let chunk;
            (chunk, position) = self.chunk(&header, stamp, position)?;
            Some(chunk)
        });
        std::iter::once(header.to_chunk(stamp)).chain(body)
    }
}

impl Pieces for Filter {
    fn piece(&self, position: Position) -> Option<Piece<'_>> {
        let (blocked, table) = self.part(position.part)?;
        Some(match position.stage {
            Stage::Page(page) => Piece::Page(blocked?.pages.get(page as usize)?),
            Stage::Tally => Piece::Tally(Tally {
                blocked_len: blocked.map_or(0, |blocked| blocked.len),
                shape: table.map(Table::shape),
                ghosts: table.map_or(0, Table::ghosts),
            }),
            Stage::Segment(start) => {
                let segment = table?.segment_at(start);
                let starts_there = u64::from(start) % segment.buckets.size.routes() == 0;
                starts_there.then_some(Piece::Segment(segment))?
            }
        })
    }
}

impl Filter {
    fn part(&self, number: u8) -> Option<(Option<&Blocked>, Option<&Table>)> {
        let bloom = match (self, number) {
            (Self::Cuckoo(cuckoo), 0) => return Some((None, Some(&cuckoo.table))),
            (Self::Bloom(bloom), 0) => bloom,
            (Self::Window(window), _) => &window.generations.get(usize::from(number))?.filter,
            _ => return None,
        };
        Some(bloom.parts.get())
    }

    /// The whole filter as chunks, header first. Equal filters give equal bytes.
    pub fn chunks(&self) -> impl Iterator<Item = Vec<u8>> {
        self.all_chunks(Header::of(self), 0)
    }

    /// Gives `feed` everything in which two copies of a filter could differ.
    pub fn digest(&self, mut feed: impl FnMut(&[u8])) {
        // How much memory a filter holds depends on its past as well as on its contents.
        let header = Header {
            bytes: 0,
            ..Header::of(self)
        };
        self.all_chunks(header, 0).for_each(|chunk| feed(&chunk));
    }

    /// Begins a dump that is taken a chunk at a time; see [`dump_chunk`](Self::dump_chunk).
    pub fn dump_header(&self, stamp: u32) -> Vec<u8> {
        Header::of(self).to_chunk(stamp)
    }

    /// The body chunk at `cursor`, which starts at 1, with the next cursor; or `None` at the end.
    ///
    /// Adds and deletes may come between calls: the dump holds every item that the filter held
    /// from [`dump_header`](Self::dump_header) to the end. Any other change (clear, union, compact,
    /// a window's advance) would mix two filters, so the caller must then switch to another
    /// `stamp`, with which the old cursors fail.
    pub fn dump_chunk(&self, cursor: u64, stamp: u32) -> Result<Option<(u64, Vec<u8>)>> {
        const STALE: Error = Error::Sequence(
            "the iterator does not belong to this filter as it is now; start the dump again from 0",
        );
        let header = Header::of(self);
        let base = FIRST_POSITION_CURSOR + (u64::from(stamp & STAMP_MASK) << Position::BITS);
        let position = match cursor.checked_sub(base) {
            _ if cursor == 1 => Position::first_of(0, &header),
            Some(bits) if bits >> Position::BITS == 0 => {
                Position::from_bits(bits as u32).ok_or(STALE)?
            }
            _ => return Err(STALE),
        };
        if position.is_end(&header) {
            return Ok(None);
        }
        let (chunk, next) = self.chunk(&header, stamp, position).ok_or(STALE)?;
        Ok(Some((base + u64::from(next.to_bits()), chunk)))
    }
}
