//! Finds the segment for a route, by extendible hashing, and keeps the sums over all segments.

use super::segment::{Segment, Totals};
use super::shape::Shape;
use crate::{Result, storage};

/// How many index entries a directory may have for each segment. Ordinary items need two or four.
/// The cap keeps a few items chosen to collide, or a few bytes of saved data, from inflating it.
const MAX_ENTRIES_PER_SEGMENT: u64 = 64;

pub(super) enum Directory {
    /// Most filters are small, and this spares them three allocations and the sums.
    One(Segment),
    Many(Box<Many>),
}

pub(super) struct Many {
    shape: Shape,
    /// The number of leading route bits that pick an entry of `index`.
    depth: u8,
    may_have_stash: bool,
    totals: Totals,
    index: Vec<u32>,
    segments: Vec<Segment>,
}

/// Whether `segments` segments may have a directory of this depth.
pub(crate) fn allows_depth(depth: u8, segments: usize) -> bool {
    1 << depth <= MAX_ENTRIES_PER_SEGMENT * segments as u64
}

impl Directory {
    /// Takes segments that cover all routes, in order.
    pub(super) fn new(mut segments: Vec<Segment>) -> Self {
        if segments.len() == 1 {
            return Self::One(segments.remove(0));
        }
        let depths = || segments.iter().map(|segment| segment.buckets.size.depth);
        let depth = depths().max().unwrap_or(0);
        let mut index = Vec::with_capacity(1 << depth);
        for (number, own_depth) in (0..).zip(depths()) {
            index.extend(std::iter::repeat_n(number, 1 << (depth - own_depth)));
        }
        let mut totals = Totals::default();
        for segment in &segments {
            totals += segment.totals();
        }
        Self::Many(Box::new(Many {
            totals,
            shape: segments[0].buckets.shape,
            depth,
            may_have_stash: segments.iter().any(Segment::has_stash),
            index,
            segments,
        }))
    }

    #[inline(always)]
    pub(super) fn router(&self) -> Router<'_> {
        match self {
            Self::One(segment) => Router {
                shape: segment.buckets.shape,
                depth: 0,
                index: &[0],
                segments: std::slice::from_ref(segment),
            },
            Self::Many(many) => Router {
                shape: many.shape,
                depth: many.depth,
                index: &many.index,
                segments: &many.segments,
            },
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, position: u64) -> &Segment {
        self.router().get(position)
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, position: u64) -> &mut Segment {
        let number = self.router().number(position);
        &mut self.segments_mut()[number]
    }

    #[inline(always)]
    pub(super) fn segments_mut(&mut self) -> &mut [Segment] {
        match self {
            Self::One(segment) => std::slice::from_mut(segment),
            Self::Many(many) => &mut many.segments,
        }
    }

    /// False if no segment has stashed items, which is so unless items were chosen to collide.
    pub(super) fn may_have_stash(&self) -> bool {
        match self {
            Self::One(segment) => segment.has_stash(),
            Self::Many(many) => many.may_have_stash,
        }
    }

    #[inline(always)]
    pub(super) fn totals(&self) -> Totals {
        match self {
            Self::One(segment) => segment.totals(),
            Self::Many(many) => many.totals,
        }
    }

    /// Counts slots that were filled or emptied other than by [`change`](Self::change).
    #[inline(always)]
    pub(super) fn count_slots(&mut self, change: i64) {
        if let Self::Many(many) = self {
            many.totals.occupied = many.totals.occupied.wrapping_add_signed(change);
        }
    }

    /// Makes any change to the segment at `position`.
    pub(super) fn change<R>(&mut self, position: u64, change: impl FnOnce(&mut Segment) -> R) -> R {
        let segment = self.get_mut(position);
        let before = segment.totals();
        let result = change(segment);
        let (after, has_stash) = (segment.totals(), segment.has_stash());
        if let Self::Many(many) = self {
            many.totals -= before;
            many.totals += after;
            many.may_have_stash |= has_stash;
        }
        result
    }

    pub(super) fn len(&self) -> usize {
        self.router().segments.len()
    }

    pub(super) fn bytes(&self) -> u64 {
        match self {
            Self::One(_) => 0,
            Self::Many(many) => bytes_for(many.index.len(), many.segments.capacity()),
        }
    }

    /// Replaces the segment at `position` by the two that it was split into, and returns it. After an
    /// error nothing has changed.
    pub(super) fn split(&mut self, position: u64, [low, high]: [Segment; 2]) -> Result<Segment> {
        let Self::Many(many) = self else {
            let Self::One(old) = std::mem::replace(self, Self::new(vec![low, high])) else {
                unreachable!("there was one segment");
            };
            return Ok(old);
        };
        storage::reserve_one(&mut many.segments)?;
        let depth = low.buckets.size.depth;
        if depth > many.depth {
            let mut doubled = storage::with_capacity(2 * many.index.len())?;
            doubled.extend(many.index.iter().flat_map(|&number| [number; 2]));
            (many.index, many.depth) = (doubled, depth);
        }
        let entry = entry(many.shape.route(position), many.depth);
        let number = many.index[entry] as usize;
        let entries = 1 << (many.depth - depth);
        let first_of_high = ((entry / entries) | 1) * entries;
        many.index[first_of_high..][..entries].fill(many.segments.len() as u32);
        many.totals += low.totals();
        many.totals += high.totals();
        many.segments.push(high);
        let old = std::mem::replace(&mut many.segments[number], low);
        many.totals -= old.totals();
        Ok(old)
    }
}

/// What a directory with this many index entries and segments takes.
pub(super) fn bytes_for(entries: usize, segments: usize) -> u64 {
    (size_of::<Many>() + entries * size_of::<u32>() + segments * size_of::<Segment>()) as u64
}

#[inline(always)]
fn entry(route: u32, depth: u8) -> usize {
    (u64::from(route) >> (32 - depth)) as usize
}

/// A directory to read. A loop keeps it in registers, where it would reload one behind a pointer.
#[derive(Clone, Copy)]
pub(super) struct Router<'a> {
    pub shape: Shape,
    depth: u8,
    index: &'a [u32],
    pub segments: &'a [Segment],
}

impl<'a> Router<'a> {
    #[inline(always)]
    pub(super) fn number(self, position: u64) -> usize {
        self.index[entry(self.shape.route(position), self.depth)] as usize
    }

    #[inline(always)]
    pub(super) fn get(self, position: u64) -> &'a Segment {
        &self.segments[self.number(position)]
    }

    pub(super) fn at(self, route: u32) -> &'a Segment {
        &self.segments[self.index[entry(route, self.depth)] as usize]
    }
}
