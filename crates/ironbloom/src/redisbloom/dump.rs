//! SCANDUMP on a filter that changes between the calls.
//!
//! RedisBloom's cursor is a byte offset, and its chunks are bare bytes, so neither can say which
//! dump it belongs to. The filter therefore remembers the cursors that it gave out, and breaks one
//! when going on from there could miss an item. A dump that overlaps in time can give a broken cursor
//! out again, so each giving has a ticket, by which a caller that knows its readers tells them apart.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::Bound::{Excluded, Included};

use super::body::{Body, MAX_CHUNK};
use crate::{Error, Result};

/// The cursors that a filter gave out, by their offset in the body. Never saved.
#[derive(Default)]
pub(super) struct Cursors {
    /// For each cursor that is still good, where the body ended when its dump began, and its ticket.
    good: BTreeMap<u64, (u64, u32)>,
    /// The longest that the body was when a dump began.
    furthest_end: u64,
}

impl Cursors {
    fn give(&mut self, offset: u64, end: u64) {
        let fresh = || (end, RandomState::new().hash_one(offset) as u32);
        let (known, _) = self.good.entry(offset).or_insert_with(fresh);
        *known = end.max(*known);
        self.furthest_end = end.max(self.furthest_end);
    }

    #[inline(always)]
    pub fn any_good(&self) -> bool {
        !self.good.is_empty()
    }

    pub fn ticket(&self, offset: u64) -> Option<u32> {
        self.good.get(&offset).map(|&(_, ticket)| ticket)
    }

    pub fn any_given(&self) -> bool {
        self.furthest_end > 0
    }

    pub fn break_all(&mut self) {
        self.good.clear();
    }

    /// An item may have moved from offset `high` down to `low`, behind the dumps in between.
    pub fn break_between(&mut self, low: u64, high: u64) {
        while let Some((&offset, _)) = self.good.range((Excluded(low), Included(high))).next() {
            self.good.remove(&offset);
        }
    }
}

impl Body {
    /// Makes cursor 1 good for somebody who holds the current header.
    pub fn begin_dump(&mut self) {
        self.cursors.give(0, self.len());
    }

    /// The chunk at `offset` and the cursor after it, or `None` at the end.
    pub fn continue_dump(&mut self, offset: u64) -> Result<Option<(u64, &[u8])>> {
        let end = match self.cursors.good.get(&offset) {
            // Arrays added since the header hold only newer items, and would not load under it.
            Some(&(end, _)) => end,
            None if self.could_have_been_given(offset) => {
                return Err(Error::Sequence(
                    "the filter was changed or replaced in a way that this dump would miss; \
                     start again at cursor 0",
                ));
            }
            None => self.len(),
        };
        let next = self.chunks(offset..end).next().map(|(cursor, _)| cursor);
        if let Some(cursor) = next {
            self.cursors.give(cursor - 1, end);
        }
        Ok(self.chunks(offset..end).next())
    }

    /// RedisBloom reads from any offset, so one that no dump leads to is no broken dump.
    fn could_have_been_given(&self, offset: u64) -> bool {
        match self.locate(offset) {
            Some((_, place)) => place % MAX_CHUNK == 0,
            None => offset <= self.cursors.furthest_end,
        }
    }
}
