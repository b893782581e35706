//! A filter in a file: its chunks, end to end.
//!
//! Bad data is an [`io::Error`] of kind `InvalidData` that wraps an [`Error`].

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::SystemTime;

use super::chunk::{self, CUT_SHORT, PREAMBLE_BYTES, Reader, Role, ensure};
use super::header::Header;
use super::load::Loader;
use super::piece::{self, Loaded, Piece, Position, Stage};
use crate::plan::Design;
use crate::{Error, Filter, ItemHash, Kind, Unlimited};

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Allocation(_) | Error::OverAllowance { .. } => io::ErrorKind::OutOfMemory,
            _ => io::ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}

/// Writes a filter.
pub fn write(filter: &Filter, mut file: impl Write) -> io::Result<()> {
    filter.chunks().try_for_each(|chunk| file.write_all(&chunk))
}

/// Reads a filter, which must be all that `file` holds.
pub fn read(mut file: impl Read) -> io::Result<Filter> {
    let mut buffer = Vec::new();
    let mut loader = Loader::new(read_chunk(&mut file, &mut buffer, Role::Header)?)?;
    let filter = loop {
        loader.push(
            read_chunk(&mut file, &mut buffer, Role::Body)?,
            &mut Unlimited,
        )?;
        if let Some(filter) = loader.take_filter() {
            break filter;
        }
    };
    ensure(file.read(&mut [0])? == 0, "bytes follow its end")?;
    Ok(filter)
}

/// Reads the next chunk. The buffer grows only as bytes arrive, whatever length the chunk claims.
pub(super) fn read_chunk<'a>(
    file: &mut impl Read,
    buffer: &'a mut Vec<u8>,
    role: Role,
) -> io::Result<&'a [u8]> {
    buffer.clear();
    file.take(PREAMBLE_BYTES as u64).read_to_end(buffer)?;
    let rest = match role {
        Role::Body => body_length(buffer)?,
        _ => chunk::length(buffer)?,
    } - PREAMBLE_BYTES as u64;
    file.take(rest).read_to_end(buffer)?;
    Ok(buffer)
}

/// After a good header, a chunk that cannot be told for one is damage, not a foreign file.
fn body_length(preamble: &[u8]) -> Result<u64, Error> {
    chunk::length(preamble).map_err(|_| match preamble.len() < PREAMBLE_BYTES {
        true => CUT_SHORT,
        false => Error::Damaged("a chunk does not begin where the last one ends"),
    })
}

/// Checks items against a saved filter, and reads only the chunks that they need.
///
/// For many items, [`read`] and a batch call are much faster.
pub struct SparseFile<R> {
    file: R,
    header: Header,
    /// The offset of each chunk, by the position of its first piece.
    offsets: BTreeMap<Position, u64>,
    pieces: BTreeMap<Position, Loaded>,
}

impl<R: Read + Seek> SparseFile<R> {
    /// Reads the header, the first bytes of each chunk, and the last chunk.
    pub fn open(mut file: R) -> io::Result<Self> {
        let mut buffer = Vec::new();
        let (header, _) = Header::from_chunk(read_chunk(&mut file, &mut buffer, Role::Header)?)?;
        let (mut offset, end) = (file.stream_position()?, file.seek(SeekFrom::End(0))?);
        let mut offsets = BTreeMap::new();
        while offset < end {
            buffer.clear();
            file.seek(SeekFrom::Start(offset))?;
            let start = PREAMBLE_BYTES as u64 + 4;
            file.by_ref().take(start).read_to_end(&mut buffer)?;
            let length = body_length(&buffer)?;
            let position = piece::read_position(&mut Reader(&buffer[PREAMBLE_BYTES..]))?;
            let in_order = offsets
                .last_key_value()
                .is_none_or(|(last, _)| *last < position);
            ensure(in_order, "its chunks are out of order")?;
            offsets.insert(position, offset);
            offset = offset.saturating_add(length);
        }
        let last = *offsets.last_key_value().ok_or(CUT_SHORT)?.1;
        let mut sparse = Self {
            file,
            header,
            offsets,
            pieces: BTreeMap::new(),
        };
        match sparse.load_chunk(last)?.is_end(&header) {
            true => Ok(sparse),
            false => Err(CUT_SHORT.into()),
        }
    }

    /// The kind of filter in the file.
    pub fn kind(&self) -> Kind {
        self.header.plan.kind()
    }

    /// False if the item is certainly absent. Only a window looks at `now`.
    pub fn contains(&mut self, item: impl AsRef<[u8]>, now: SystemTime) -> io::Result<bool> {
        let header = self.header;
        let hash = ItemHash::new(item.as_ref(), header.plan.settings.options.seed);
        let live_parts = match header.plan.design {
            Design::Window(clock) => {
                let is_live = |period: &u64| clock.at(now).keeps(*period);
                header.periods(clock).filter(is_live).count() as u8
            }
            Design::Bloom | Design::Cuckoo => 1,
        };
        for part in 0..live_parts {
            if self.blocked_contains(part, hash)? || self.table_contains(part, hash)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn blocked_contains(&mut self, part: u8, hash: ItemHash) -> io::Result<bool> {
        let Some(geometry) = self.header.plan.geometry else {
            return Ok(false);
        };
        for probe in (0..geometry.probes).map(|index| geometry.probe(hash, index)) {
            match self.piece_over(part, Stage::Page(probe.page as u32))? {
                Piece::Page(page) if geometry.pattern(probe.word).is_in(&page.0[probe.line]) => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn table_contains(&mut self, part: u8, hash: ItemHash) -> io::Result<bool> {
        let route = self.header.plan.settings.shape.route(hash.high);
        // In a part with no table, the tally is the last piece.
        Ok(match self.piece_over(part, Stage::Segment(route))? {
            Piece::Segment(segment) => segment.contains(hash),
            _ => false,
        })
    }

    /// The piece that starts at the position or runs over it.
    fn piece_over(&mut self, part: u8, stage: Stage) -> io::Result<Piece<'_>> {
        const MISSING: Error = Error::Damaged("a chunk is missing");
        let position = Position { part, stage };
        let (first, &offset) = self.offsets.range(..=position).next_back().ok_or(MISSING)?;
        if !self.pieces.contains_key(first) {
            self.load_chunk(offset)?;
        }
        let (start, piece) = self.pieces.range(..=position).next_back().ok_or(MISSING)?;
        match start.after(piece.as_piece(), &self.header) > position {
            true => Ok(piece.as_piece()),
            false => Err(MISSING.into()),
        }
    }

    /// Returns the position after the chunk.
    fn load_chunk(&mut self, offset: u64) -> io::Result<Position> {
        let mut buffer = Vec::new();
        self.file.seek(SeekFrom::Start(offset))?;
        let opened = chunk::open(
            read_chunk(&mut self.file, &mut buffer, Role::Body)?,
            Role::Body,
        )?;
        let (pieces, next) = piece::read_all(opened, &self.header, &mut Unlimited)?;
        self.pieces.extend(pieces);
        Ok(next)
    }
}
