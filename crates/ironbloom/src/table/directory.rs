//! Finds the segment for a route, by extendible hashing.

use super::segment::Segment;
use super::shape::Shape;

/// How many index entries a directory may have for each segment. Ordinary items need two or four.
/// The cap keeps a few items chosen to collide, or a few bytes of saved data, from inflating it.
const MAX_ENTRIES_PER_SEGMENT: u64 = 64;

pub(super) enum Directory {
    /// Most filters are small, and this spares them three allocations.
    One(Segment),
    Many(Box<Many>),
}

pub(super) struct Many {
    shape: Shape,
    /// The number of leading route bits that pick an entry of `index`.
    depth: u8,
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
        Self::Many(Box::new(Many {
            shape: segments[0].buckets.shape,
            depth,
            index,
            segments,
        }))
    }

    #[inline(always)]
    pub(super) fn get(&self, position: u64) -> &Segment {
        match self {
            Self::One(segment) => segment,
            Self::Many(many) => &many.segments[many.number(many.shape.route(position))],
        }
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, position: u64) -> &mut Segment {
        match self {
            Self::One(segment) => segment,
            Self::Many(many) => {
                let number = many.number(many.shape.route(position));
                &mut many.segments[number]
            }
        }
    }

    pub(super) fn at(&self, route: u32) -> &Segment {
        match self {
            Self::One(segment) => segment,
            Self::Many(many) => &many.segments[many.number(route)],
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Many(many) => many.segments.len(),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        match self {
            Self::One(_) => 0,
            Self::Many(many) => bytes_for(many.index.len(), many.segments.capacity()),
        }
    }

    /// Replaces the segment at `position` by the two that it was split into.
    pub(super) fn split(&mut self, position: u64, [low, high]: [Segment; 2]) {
        let Self::Many(many) = self else {
            *self = Self::new(vec![low, high]);
            return;
        };
        let depth = low.buckets.size.depth;
        if depth > many.depth {
            many.index = many.index.iter().flat_map(|&number| [number; 2]).collect();
            many.depth = depth;
        }
        let route = many.shape.route(position);
        let number = many.number(route);
        let entries = 1 << (many.depth - depth);
        let first_of_high = ((many.entry(route) / entries) | 1) * entries;
        many.index[first_of_high..][..entries].fill(many.segments.len() as u32);
        many.segments[number] = low;
        many.segments.push(high);
    }
}

/// What a directory with this many index entries and segments takes.
pub(super) fn bytes_for(entries: usize, segments: usize) -> u64 {
    (size_of::<Many>() + entries * size_of::<u32>() + segments * size_of::<Segment>()) as u64
}

impl Many {
    #[inline(always)]
    fn entry(&self, route: u32) -> usize {
        (route >> (32 - self.depth)) as usize
    }

    #[inline(always)]
    fn number(&self, route: u32) -> usize {
        self.index[self.entry(route)] as usize
    }
}
