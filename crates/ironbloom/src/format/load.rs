//! Turns chunks back into a filter.

use super::chunk::{self, Role, ensure};
use super::dump::Pieces;
use super::header::Header;
use super::piece::{self, Loaded, Piece, Position, Stage};
use crate::blocked::Blocked;
use crate::bloom::Parts;
use crate::plan::Design;
use crate::table::{self, Shape, Table};
use crate::window::{self, Generation};
use crate::{Allowance, Bloom, Cuckoo, Error, Filter, Kind, Plan, Result, Unlimited, Window};

/// A filter of which some chunks have arrived. It answers no questions until all have.
///
/// Memory is allocated as chunks bring the pieces, never on a header's word.
pub struct Loader {
    header: Header,
    stamp: u32,
    pieces: Vec<(Position, Loaded)>,
    next: Position,
    table: TableSoFar,
    bytes: u64,
}

/// What must hold across the segments of the table that is being read.
#[derive(Clone, Copy, Default)]
struct TableSoFar {
    shape: Option<Shape>,
    segments: usize,
    depth: u8,
}

impl Loader {
    /// Starts from a dump's header.
    pub fn new(header: &[u8]) -> Result<Self> {
        let (header, stamp) = Header::from_chunk(header)?;
        Ok(Self {
            header,
            stamp,
            pieces: Vec::new(),
            next: Position::first_of(0, &header),
            table: TableSoFar::default(),
            bytes: 0,
        })
    }

    /// The kind of filter that is being loaded.
    pub fn kind(&self) -> Kind {
        self.header.plan.kind()
    }

    /// The memory that the filter held when its dump began, as the header has it.
    pub fn expected_bytes(&self) -> u64 {
        self.header.bytes
    }

    /// About the memory that the chunks so far take.
    pub fn bytes(&self) -> u64 {
        size_of::<Self>() as u64 + self.bytes
    }

    /// Whether every chunk has arrived.
    pub fn is_complete(&self) -> bool {
        self.next.is_end(&self.header)
    }

    /// Takes the next chunk. One that is refused changes nothing, so the load can go on.
    pub fn push(&mut self, chunk: &[u8], allowance: &mut dyn Allowance) -> Result<()> {
        let (label, payload) = chunk::open(chunk, Role::Body)?;
        if label.stamp != self.stamp {
            return Err(Error::Sequence("the chunk belongs to another dump"));
        }
        if piece::read_position(&mut chunk::Reader(payload.0))? != self.next {
            return Err(Error::Sequence(
                "the chunk is out of order; load each chunk once, in the order of the dump",
            ));
        }
        let (pieces, next) = piece::read_all((label, payload), &self.header, allowance)?;
        let mut table = self.table;
        for (position, piece) in &pieces {
            table.check(*position, piece.as_piece())?;
        }
        self.bytes += pieces.iter().map(|it| it.1.as_piece().bytes()).sum::<u64>();
        self.pieces.extend(pieces);
        (self.next, self.table) = (next, table);
        Ok(())
    }

    /// The header and the chunks so far. A loader that is given them can go on where this one is.
    pub fn chunks(&self) -> impl Iterator<Item = Vec<u8>> {
        self.all_chunks(self.header, self.stamp)
    }

    /// An independent copy, if `allowance` grants the memory.
    pub fn try_clone(&self, allowance: &mut dyn Allowance) -> Result<Self> {
        allowance.claim(self.bytes())?;
        let mut copy = Self::new(&self.header.to_chunk(self.stamp))?;
        for chunk in self.chunks().skip(1) {
            copy.push(&chunk, &mut Unlimited)?;
        }
        Ok(copy)
    }

    /// The filter, if every chunk has arrived. The loader is then back at its start.
    pub fn take_filter(&mut self) -> Option<Filter> {
        if !self.is_complete() {
            return None;
        }
        (self.next, self.bytes) = (Position::first_of(0, &self.header), 0);
        let mut pieces = std::mem::take(&mut self.pieces).into_iter().peekable();
        let mut part = |number: u8, plan: &Plan| {
            let own = std::iter::from_fn(|| pieces.next_if(|(at, _)| at.part == number));
            assemble(plan, own.map(|(_, piece)| piece))
        };
        let plan = &self.header.plan;
        Some(match plan.design {
            Design::Bloom => Filter::Bloom(bloom(plan, part(0, plan))),
            Design::Cuckoo => Filter::Cuckoo(Cuckoo {
                settings: plan.settings,
                table: part(0, plan).1?,
                deleted: self.header.deleted,
            }),
            Design::Window(clock) => {
                let each = &window::generation_plan(plan);
                let generation = |(number, period)| Generation {
                    period,
                    filter: bloom(each, part(number, each)),
                };
                Filter::Window(Window {
                    settings: plan.settings,
                    clock,
                    generations: (0..)
                        .zip(self.header.periods(clock))
                        .map(generation)
                        .collect(),
                })
            }
        })
    }
}

impl Pieces for Loader {
    fn piece(&self, position: Position) -> Option<Piece<'_>> {
        let found = self.pieces.binary_search_by_key(&position, |piece| piece.0);
        Some(self.pieces[found.ok()?].1.as_piece())
    }
}

impl TableSoFar {
    fn check(&mut self, position: Position, piece: Piece<'_>) -> Result<()> {
        match (position.stage, piece) {
            (_, Piece::Tally(tally)) => {
                *self = Self {
                    shape: tally.shape,
                    ..Self::default()
                };
            }
            (Stage::Segment(start), Piece::Segment(segment)) => {
                let size = segment.buckets.size;
                self.segments += 1;
                self.depth = self.depth.max(size.depth);
                let is_last = u64::from(start) + size.routes() == 1 << 32;
                ensure(
                    self.shape == Some(segment.buckets.shape)
                        && (!is_last || table::allows_depth(self.depth, self.segments)),
                    "a table's segments do not fit together",
                )?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// Joins the pieces of one part.
fn assemble(plan: &Plan, pieces: impl Iterator<Item = Loaded>) -> (Option<Blocked>, Option<Table>) {
    let (mut pages, mut segments) = (Vec::new(), Vec::new());
    let (mut len, mut ghosts, mut total_weight) = (0, 0, 0);
    for piece in pieces {
        match piece {
            Loaded::Page(page) => pages.push(page),
            Loaded::Tally(tally) => (len, ghosts) = (tally.blocked_len, tally.ghosts),
            Loaded::Segment(segment, weight) => {
                segments.push(segment);
                total_weight += weight;
            }
        }
    }
    pages.shrink_to_fit();
    segments.shrink_to_fit();
    let blocked = plan.geometry.map(|geometry| Blocked {
        geometry,
        pages: pages.into(),
        len,
    });
    let has_table = !segments.is_empty();
    let table = has_table.then(|| Table::from_segments(segments, total_weight, ghosts));
    (blocked, table)
}

fn bloom(plan: &Plan, (blocked, table): (Option<Blocked>, Option<Table>)) -> Bloom {
    Bloom {
        settings: plan.settings,
        parts: Parts::new(blocked, table),
    }
}
