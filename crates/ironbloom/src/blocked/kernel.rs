//! Setting and testing an item's bits in one cache line.
//!
//! A line is eight little-endian 64-bit lanes. The loops have no branches and a fixed length, so
//! the compiler turns each into a few vector instructions.

pub(crate) const LINE_BYTES: usize = 64;
pub(crate) const LANES: usize = 8;

pub(crate) type Line = [u8; LINE_BYTES];

/// The lanes that a probe uses, as bits: `count` adjacent ones from `start`, wrapping round.
#[inline(always)]
pub(super) fn lane_set(count: u8, start: u32) -> u8 {
    (u8::MAX >> (LANES as u8 - count)).rotate_left(start)
}

/// One bit in each of some adjacent lanes.
#[derive(Clone, Copy)]
pub(crate) struct Pattern([u64; LANES]);

impl Pattern {
    /// The top 3 bits of `word` pick the first lane, and bits 6i to 6i + 5 the bit of lane i.
    #[inline(always)]
    pub(super) fn new(word: u64, lane_count: u8) -> Self {
        let used = u64::from(lane_set(lane_count, (word >> 61) as u32));
        let mut masks = [0; LANES];
        for (lane, mask) in masks.iter_mut().enumerate() {
            *mask = ((used >> lane) & 1) << ((word >> (6 * lane)) & 63);
        }
        Self(masks)
    }

    #[inline(always)]
    pub(crate) fn is_in(self, line: &Line) -> bool {
        let mut missing = 0;
        for (mask, lane) in self.0.into_iter().zip(lanes(line)) {
            missing |= mask & !lane;
        }
        missing == 0
    }

    /// Sets the bits, and says whether any was clear.
    #[inline(always)]
    pub(super) fn set_in(self, line: &mut Line) -> bool {
        let was_in = self.is_in(line);
        let mut lanes = lanes(line);
        for (mask, lane) in self.0.into_iter().zip(&mut lanes) {
            *lane |= mask;
        }
        *line = bytemuck::cast(lanes);
        !was_in
    }
}

#[inline(always)]
pub(super) fn lanes(line: &Line) -> [u64; LANES] {
    bytemuck::cast(*line)
}
