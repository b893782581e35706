//! The pieces that a body consists of, their order, and their bytes.
//!
//! A filter has one *part*, or one for each generation of a window. A part is the pages of its
//! blocked filter, a tally, and the segments of its table in the order of their routes.

use super::chunk::{CUT_SHORT, Label, Reader, Writer, ensure};
use super::header::Header;
use crate::blocked::{LINE_BYTES, Page};
use crate::table::{Buckets, Counts, Prefix, Segment, Shape, Size};
use crate::{Allowance, Error, Kind, Result};

/// Where a piece stands in the body. Growth only divides segments, so a position stays valid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub part: u8,
    pub stage: Stage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Page(u32),
    Tally,
    /// With the segment's first route.
    Segment(u32),
}

const INDEX_BITS: u32 = Size::MAX_DEPTH as u32;

impl Position {
    /// How many bits [`to_bits`](Self::to_bits) uses.
    pub(super) const BITS: u32 = INDEX_BITS + 5;

    pub(super) fn first_of(part: u8, header: &Header) -> Self {
        let stage = match header.plan.geometry {
            Some(_) => Stage::Page(0),
            None => Stage::Tally,
        };
        Self { part, stage }
    }

    pub(super) fn is_end(self, header: &Header) -> bool {
        self == Self::first_of(header.parts(), header)
    }

    /// The position after `piece`, which stands at this one.
    pub(super) fn after(self, piece: Piece<'_>, header: &Header) -> Self {
        let pages = header.plan.geometry.map_or(0, |geometry| geometry.pages());
        let stage = match (self.stage, piece) {
            (Stage::Page(page), _) if page as usize + 1 < pages => Some(Stage::Page(page + 1)),
            (Stage::Page(_), _) => Some(Stage::Tally),
            (Stage::Segment(start), Piece::Segment(segment)) => {
                let next = u64::from(start) + segment.buckets.size.routes();
                next.try_into().ok().map(Stage::Segment)
            }
            (_, Piece::Tally(tally)) => tally.shape.map(|_| Stage::Segment(0)),
            _ => None,
        };
        match stage {
            Some(stage) => Self { stage, ..self },
            None => Self::first_of(self.part + 1, header),
        }
    }

    pub(super) fn to_bits(self) -> u32 {
        let (stage, index) = match self.stage {
            Stage::Page(page) => (0, page),
            Stage::Tally => (1, 0),
            Stage::Segment(start) => (2, start >> (32 - INDEX_BITS)),
        };
        (u32::from(self.part) << (INDEX_BITS + 2)) | (stage << INDEX_BITS) | index
    }

    pub(super) fn from_bits(bits: u32) -> Option<Self> {
        let index = bits & ((1 << INDEX_BITS) - 1);
        let stage = match (bits >> INDEX_BITS & 3, index) {
            (0, _) => Stage::Page(index),
            (1, 0) => Stage::Tally,
            (2, _) => Stage::Segment(index << (32 - INDEX_BITS)),
            _ => return None,
        };
        let part = (bits >> (INDEX_BITS + 2)) as u8;
        Some(Self { part, stage })
    }
}

/// A part's counts. They come after the pages and before the segments, so that a dump taken under
/// writes can overstate how many items its copy holds, but never understate it.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub blocked_len: u64,
    /// Absent if the part has no table.
    pub shape: Option<Shape>,
    pub ghosts: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Page(&'a Page),
    Tally(Tally),
    Segment(&'a Segment),
}

impl Piece<'_> {
    /// The memory that it holds.
    pub(super) fn bytes(self) -> u64 {
        match self {
            Self::Page(page) => page.as_bytes().len() as u64,
            Self::Tally(_) => 0,
            Self::Segment(segment) => segment.totals().bytes,
        }
    }

    pub(super) fn write(self, writer: &mut Writer) {
        match self {
            Self::Page(page) => {
                writer.put(page.as_bytes());
            }
            Self::Tally(tally) => {
                writer.count(tally.blocked_len).count(tally.ghosts);
                writer.put([tally.shape.map_or(0, |shape| shape.width)]);
            }
            Self::Segment(segment) => {
                let size = segment.buckets.size;
                let width = segment.buckets.shape.width;
                writer.put([width, size.bucket_bits, size.bucket_slots, size.depth]);
                segment.buckets.pack(writer.buffer());
                let spill = segment.spill.as_deref();
                write_counts(spill.map(|spill| &spill.stash), writer);
                write_counts(spill.map(|spill| &spill.repeats), writer);
            }
        }
    }
}

fn write_counts(counts: Option<&Counts>, writer: &mut Writer) {
    writer.count(counts.map_or(0, Counts::len));
    for (item, copies) in counts.into_iter().flat_map(Counts::iter) {
        writer.put(item.0.to_le_bytes()).put(copies.to_le_bytes());
    }
}

fn read_counts<'a>(
    reader: &mut Reader<'a>,
) -> Result<impl Iterator<Item = (Prefix, u64)> + use<'a>> {
    let bytes = usize::try_from(reader.count()? * 24).map_err(|_| CUT_SHORT)?;
    let mut items = Reader(reader.bytes(bytes)?);
    Ok(std::iter::from_fn(move || {
        let item = Prefix(u128::from_le_bytes(items.array().ok()?));
        Some((item, items.u64().ok()?))
    }))
}

/// A piece that was read.
pub(super) enum Loaded {
    Page(Page),
    Tally(Tally),
    /// With the weight of its entries.
    Segment(Segment, u128),
}

impl Loaded {
    /// Reads the piece at `position`. It allocates only after it has seen all the piece's bytes.
    fn read(
        (version, reader): (u32, &mut Reader<'_>),
        position: Position,
        header: &Header,
        allowance: &mut dyn Allowance,
    ) -> Result<Self> {
        let plan = &header.plan;
        let shape_with = |width| Shape {
            width,
            ..plan.settings.shape
        };
        match position.stage {
            Stage::Page(page) => {
                let geometry = plan.geometry.filter(|it| (page as usize) < it.pages());
                let geometry = geometry.ok_or(Error::Damaged("a page is out of range"))?;
                let bytes = reader.bytes(geometry.lines_in_page(page as usize) * LINE_BYTES)?;
                allowance.claim(bytes.len() as u64)?;
                Page::from_bytes(bytes).map(Self::Page)
            }
            Stage::Tally => {
                let tally = Tally {
                    blocked_len: reader.count()?,
                    ghosts: reader.count()?,
                    shape: Some(shape_with(reader.u8()?)).filter(|shape| shape.width != 0),
                };
                let fits_plan = match plan.kind() {
                    Kind::Cuckoo => tally.shape == Some(plan.settings.shape),
                    _ => plan.settings.options.grows || tally.shape.is_none(),
                };
                ensure(
                    fits_plan && tally.shape.is_none_or(Shape::is_valid),
                    "a table's dimensions are impossible",
                )?;
                Ok(Self::Tally(tally))
            }
            Stage::Segment(start) => {
                let [width, bucket_bits, bucket_slots, depth] = reader.array()?;
                let shape = shape_with(width);
                let size = Size {
                    bucket_bits,
                    bucket_slots,
                    depth,
                };
                ensure(
                    shape.is_valid()
                        && size.is_valid(shape)
                        && u64::from(start) % size.routes() == 0,
                    "a segment's dimensions are impossible",
                )?;
                let slot_bytes = match version {
                    1 => Some(size.bytes(shape) as usize),
                    _ => Buckets::packed_len(shape, size, reader.0),
                };
                let slots = reader.bytes(slot_bytes.ok_or(Error::Damaged(
                    "a segment's bucket lengths are cut short or impossible",
                ))?)?;
                let before_counts = reader.0.len();
                let (stash, repeats) = (read_counts(reader)?, read_counts(reader)?);
                // An item outside the slots takes twice as much in memory as it does here.
                let spill_bytes = 2 * (before_counts - reader.0.len() - 16) as u64;
                allowance.claim(size.bytes(shape) + spill_bytes)?;
                let buckets = match version {
                    1 => Buckets::from_bytes(shape, size, slots),
                    _ => Buckets::unpack(shape, size, slots),
                };
                let (segment, weight) = Segment::restore(buckets?, start, stash, repeats)?;
                Ok(Self::Segment(segment, weight))
            }
        }
    }

    pub(super) fn as_piece(&self) -> Piece<'_> {
        match self {
            Self::Page(page) => Piece::Page(page),
            Self::Tally(tally) => Piece::Tally(*tally),
            Self::Segment(segment, _) => Piece::Segment(segment),
        }
    }
}

/// Reads all the pieces of a body chunk's payload, and returns them with the position after them.
pub(super) fn read_all(
    (label, mut reader): (Label, Reader<'_>),
    header: &Header,
    allowance: &mut dyn Allowance,
) -> Result<(Vec<(Position, Loaded)>, Position)> {
    let mut position = read_position(&mut reader)?;
    let mut pieces = Vec::new();
    while pieces.is_empty() || !reader.0.is_empty() {
        ensure(position.part < header.parts(), "bytes follow its end")?;
        let piece = Loaded::read((label.version, &mut reader), position, header, allowance)?;
        let next = position.after(piece.as_piece(), header);
        pieces.push((position, piece));
        position = next;
    }
    Ok((pieces, position))
}

/// Reads the position of the first piece, with which a body chunk's payload starts.
pub(super) fn read_position(reader: &mut Reader<'_>) -> Result<Position> {
    Position::from_bits(reader.u32()?).ok_or(Error::Damaged("a chunk's position is impossible"))
}
