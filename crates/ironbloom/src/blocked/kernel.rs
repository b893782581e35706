//! Setting and testing an item's bits in one cache line.
//!
//! A line is eight little-endian 64-bit lanes. The loops have no branches and a fixed length, so
//! the compiler turns each into a few vector instructions.

use bytemuck::{Pod, Zeroable};

pub(crate) const LINE_BYTES: usize = 64;
pub(crate) const LANES: usize = 8;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [u64; LANES]);

/// The lanes that a probe uses, as bits: `count` adjacent ones from `start`, wrapping round.
#[inline(always)]
pub(super) const fn lane_set(count: u8, start: u32) -> u8 {
    (u8::MAX >> (LANES as u8 - count)).rotate_left(start)
}

/// How to make the patterns of one number of lanes.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Recipe {
    /// By first lane: 1 for a lane that is used, else 0.
    used: [[u64; LANES]; LANES],
    /// These never vary, but as constants they would make each lane's code different, and the
    /// compiler would not combine the lanes into vectors.
    shifts: [u64; LANES],
}

static RECIPES: [Recipe; LANES] = {
    let unused = Recipe {
        used: [[0; LANES]; LANES],
        shifts: [0, 6, 12, 18, 24, 30, 36, 42],
    };
    let mut recipes = [unused; LANES];
    let mut cell = 0;
    while cell < LANES * LANES * LANES {
        let (count, start, lane) = (cell / 64 + 1, cell / 8 % 8, cell % 8);
        let used = lane_set(count as u8, start as u32) >> lane & 1;
        recipes[count - 1].used[start][lane] = used as u64;
        cell += 1;
    }
    recipes
};

/// One bit in each of some adjacent lanes.
#[derive(Clone, Copy)]
pub(crate) struct Pattern([u64; LANES]);

impl Pattern {
    /// The top 3 bits of `word` pick the first lane, and bits 6i to 6i + 5 the bit of lane i.
    #[inline(always)]
    pub(super) fn new(word: u64, lane_count: u8) -> Self {
        let recipe = &RECIPES[usize::from(lane_count - 1) % LANES];
        let mut masks = recipe.used[(word >> 61) as usize];
        for (mask, shift) in masks.iter_mut().zip(recipe.shifts) {
            *mask <<= (word >> (shift & 63)) & 63;
        }
        Self(masks)
    }

    #[inline(always)]
    pub(crate) fn is_in(self, line: &Line) -> bool {
        let mut missing = 0;
        for (mask, lane) in self.0.into_iter().zip(line.0) {
            missing |= mask & !lane;
        }
        missing == 0
    }

    /// Sets the bits, and says whether any was clear.
    #[inline(always)]
    pub(super) fn set_in(self, line: &mut Line) -> bool {
        let was_in = self.is_in(line);
        for (mask, lane) in self.0.into_iter().zip(&mut line.0) {
            *lane |= mask;
        }
        !was_in
    }
}
