//! Which lines and bits of a blocked filter are an item's.

use super::kernel::{self, Pattern};
use super::page::{PAGE_LINES, Page};
use crate::ItemHash;

/// The size of a blocked filter and how items use it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub lines: u64,
    /// The lines that one item sets bits in.
    pub probes: u8,
    /// The bits that it sets in each, one for each lane.
    pub lanes: u8,
}

/// Where one probe of an item looks, and for what.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub page: usize,
    pub line: usize,
    /// What the [pattern](Geometry::pattern) is made from.
    pub word: u64,
}

impl Geometry {
    pub(crate) fn is_valid(self) -> bool {
        (1..=1 << 34).contains(&self.lines)
            && (1..=16).contains(&self.probes)
            && (1..=kernel::LANES as u8).contains(&self.lanes)
    }

    pub(crate) fn pages(self) -> usize {
        self.lines.div_ceil(PAGE_LINES as u64) as usize
    }

    pub(crate) fn lines_in_page(self, page: usize) -> usize {
        PAGE_LINES.min(self.lines as usize - page * PAGE_LINES)
    }

    /// Probe number `index` of an item. The first, which settles most checks, uses the hash itself.
    #[inline(always)]
    pub(crate) fn probe(self, hash: ItemHash, index: u8) -> Probe {
        let words = match index {
            0 => hash,
            _ => hash.expand(index.into()),
        };
        let line = ((u128::from(words.high) * u128::from(self.lines)) >> 64) as usize;
        Probe {
            page: line / PAGE_LINES,
            line: line % PAGE_LINES,
            word: words.low,
        }
    }

    #[inline(always)]
    pub(crate) fn pattern(self, word: u64) -> Pattern {
        Pattern::new(word, self.lanes)
    }

    /// Sets an item's bits, and says whether any was clear.
    #[inline(always)]
    pub(super) fn insert(self, pages: &mut [Page], hash: ItemHash) -> bool {
        let mut new = self.set(pages, hash, 0);
        for index in 1..self.probes {
            new |= self.set(pages, hash, index);
        }
        new
    }

    #[inline(always)]
    fn set(self, pages: &mut [Page], hash: ItemHash, index: u8) -> bool {
        let probe = self.probe(hash, index);
        let line = &mut pages[probe.page].0[probe.line];
        self.pattern(probe.word).set_in(line)
    }
}
