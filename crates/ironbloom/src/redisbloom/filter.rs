//! What both of RedisBloom's filters can do: be measured, copied and dumped.

use std::borrow::Cow;

use super::body::{Body, ChunkError};
use super::{Bloom, Cuckoo};
use crate::{Allowance, Result};

/// Which of the two filters some saved data holds. The data itself does not say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A [`Bloom`] filter.
    Bloom,
    /// A [`Cuckoo`] filter.
    Cuckoo,
}

/// Either of RedisBloom's filters.
pub enum Filter {
    /// The filter of the BF commands.
    Bloom(Bloom),
    /// The filter of the CF commands.
    Cuckoo(Cuckoo),
}

/// Evaluates an expression that reads the same for both filters.
macro_rules! either {
    ($filter:expr, $inner:ident => $action:expr) => {
        match $filter {
            Filter::Bloom($inner) => $action,
            Filter::Cuckoo($inner) => $action,
        }
    };
}

impl Filter {
    /// Which filter this is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Bloom(_) => Kind::Bloom,
            Self::Cuckoo(_) => Kind::Cuckoo,
        }
    }

    /// How many items it holds.
    pub fn items(&self) -> u64 {
        either!(self, filter => filter.len())
    }

    /// How many items it has room for before it next allocates.
    pub fn capacity(&self) -> u64 {
        either!(self, filter => filter.capacity())
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> u64 {
        let figures = match self {
            Self::Bloom(bloom) => size_of_val(&*bloom.layers),
            Self::Cuckoo(cuckoo) => size_of_val(&*cuckoo.sub_filters),
        };
        (size_of::<Self>() + figures) as u64 + self.body().heap_bytes()
    }

    /// The error rate that RedisBloom states for such a filter.
    pub fn error_promised(&self) -> f64 {
        either!(self, filter => filter.error_promised())
    }

    /// The share of strangers that it now takes for members.
    pub fn error_now(&self) -> f64 {
        either!(self, filter => filter.error_now())
    }

    /// Makes a copy, within `allowance`.
    pub fn try_clone(&self, allowance: &mut dyn Allowance) -> Result<Self> {
        match self {
            Self::Bloom(bloom) => bloom.try_clone(allowance).map(Self::Bloom),
            Self::Cuckoo(cuckoo) => cuckoo.try_clone(allowance).map(Self::Cuckoo),
        }
    }

    /// Forgets every item, and goes back to its first size.
    pub fn clear(&mut self) {
        either!(self, filter => filter.clear());
    }

    /// Gives `feed` everything that replicas must agree on.
    pub fn digest(&self, mut feed: impl FnMut(&[u8])) {
        feed(&self.header());
        self.chunks().for_each(|(_, chunk)| feed(chunk));
    }

    /// The data of the LOADCHUNK, with cursor 1, that creates this filter.
    pub fn header(&self) -> Vec<u8> {
        either!(self, filter => filter.header())
    }

    /// The cursor and data of each LOADCHUNK after the [header](Self::header).
    pub fn chunks(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.body().chunks(0..self.body().len())
    }

    /// Answers SCANDUMP: the header for cursor 0, then a chunk, each with the next cursor, and
    /// `None` at the end.
    ///
    /// The filter may change between the calls. The dump then holds every item that was present
    /// throughout, or a call fails with [`Error::Sequence`](crate::Error::Sequence): after a
    /// clear or a compaction, on another filter than the one it began on, and when a cuckoo entry
    /// has moved into the part already dumped. Adds never fail the dump of a Bloom filter.
    pub fn dump(&mut self, cursor: u64) -> Result<Option<(u64, Cow<'_, [u8]>)>> {
        let Some(offset) = cursor.checked_sub(1) else {
            self.body_mut().begin_dump();
            return Ok(Some((1, self.header().into())));
        };
        let chunk = self.body_mut().continue_dump(offset)?;
        Ok(chunk.map(|(next, bytes)| (next, bytes.into())))
    }

    /// Whether a [`dump`](Self::dump) of this filter has ever begun.
    pub fn was_dumped(&self) -> bool {
        self.body().cursors.any_given()
    }

    /// A number that stays the same for as long as a dump can go on from `cursor`. Keep the ticket of
    /// each cursor that you hand out: if it differs later, the cursor is good only for a newer dump.
    pub fn ticket(&self, cursor: u64) -> Option<u32> {
        self.body().cursors.ticket(cursor.checked_sub(1)?)
    }

    /// Whether [`overwrite`](Self::overwrite) would clear a bit or change a slot that is in use.
    pub fn would_lose_items(&self, cursor: u64, chunk: &[u8]) -> bool {
        let start = cursor.checked_sub(chunk.len() as u64 + 1);
        let Some((index, place)) = start.and_then(|start| self.body().locate(start)) else {
            return false;
        };
        let Some(old) = self.body().arrays[index].bytes[place..].get(..chunk.len()) else {
            return false;
        };
        old.iter().zip(chunk).any(|(&old, &new)| match self {
            Self::Bloom(_) => old & !new != 0,
            Self::Cuckoo(_) => old != 0 && old != new,
        })
    }

    /// Overwrites part of a whole filter, as a LOADCHUNK that is sent again does.
    pub fn overwrite(&mut self, cursor: u64, chunk: &[u8]) -> Result<(), ChunkError> {
        self.body_mut().write(cursor, chunk).map(drop)
    }

    pub(super) fn body(&self) -> &Body {
        either!(self, filter => &filter.body)
    }

    pub(super) fn body_mut(&mut self) -> &mut Body {
        either!(self, filter => &mut filter.body)
    }
}
