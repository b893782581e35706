//! A filter that is arriving in chunks, and cannot be asked about items until all have come.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Bloom, ChunkError, Cuckoo, Filter, Kind};
use crate::{Allowance, Result};

/// Builds a filter from its dump. Chunks may come in any order, split or repeated.
///
/// To save a load that is under way, keep its [`header`](Self::header) and
/// [`chunks`](Self::chunks); a new loader that is given them is just as far.
pub struct Loader {
    filter: Filter,
    /// The start and end of each stretch of the body that has arrived. No two touch.
    arrived: BTreeMap<u64, u64>,
    arrived_bytes: u64,
}

impl Loader {
    /// Checks the header, and claims the whole filter without touching its memory.
    pub fn new(kind: Kind, header: &[u8], allowance: &mut dyn Allowance) -> Result<Self> {
        Ok(Self {
            filter: match kind {
                Kind::Bloom => Filter::Bloom(Bloom::from_header(header, allowance)?),
                Kind::Cuckoo => Filter::Cuckoo(Cuckoo::from_header(header, allowance)?),
            },
            arrived: BTreeMap::new(),
            arrived_bytes: 0,
        })
    }

    /// Takes a chunk, with the cursor that SCANDUMP returned beside it.
    pub fn push(&mut self, cursor: u64, chunk: &[u8]) -> Result<(), ChunkError> {
        let range = self.filter.body_mut().write(cursor, chunk)?;
        if !range.is_empty() {
            self.record(range);
        }
        Ok(())
    }

    /// Counts every chunk as arrived if the header has no items, since they can only be zeroes.
    /// A long chain, which no empty filter has, still waits for them.
    pub fn skip_body_if_empty(&mut self) {
        if self.filter.items() == 0 && self.filter.body().is_allocated() {
            self.record(0..self.expected_bytes());
        }
    }

    fn record(&mut self, mut range: Range<u64>) {
        while let Some((&start, &end)) = self.arrived.range(..=range.end).next_back()
            && end >= range.start
        {
            self.arrived.remove(&start);
            self.arrived_bytes -= end - start;
            range = range.start.min(start)..range.end.max(end);
        }
        self.arrived.insert(range.start, range.end);
        self.arrived_bytes += range.end - range.start;
    }

    /// Which filter is arriving.
    pub fn kind(&self) -> Kind {
        self.filter.kind()
    }

    /// How many bytes the chunks add up to.
    pub fn expected_bytes(&self) -> u64 {
        self.filter.body().len()
    }

    /// How many of them have arrived.
    pub fn arrived_bytes(&self) -> u64 {
        self.arrived_bytes
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> u64 {
        self.filter.bytes() + (self.arrived.len() * size_of::<Range<u64>>()) as u64
    }

    /// Whether every byte has arrived.
    pub fn is_complete(&self) -> bool {
        self.arrived_bytes == self.expected_bytes()
    }

    /// The filter if it is complete, and otherwise the loader again.
    pub fn finish(mut self) -> Result<Filter, Box<Self>> {
        if !self.is_complete() {
            return Err(Box::new(self));
        }
        // Whoever loaded the filter holds its header, and may read the chunks back.
        self.filter.body_mut().begin_dump();
        Ok(self.filter)
    }

    /// The header that the load began with.
    pub fn header(&self) -> Vec<u8> {
        self.filter.header()
    }

    /// What has arrived, as cursors and chunks for [`push`](Self::push).
    pub fn chunks(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let stretches = self.arrived.iter();
        stretches.flat_map(|(&start, &end)| self.filter.body().chunks(start..end))
    }

    /// Makes a copy, within `allowance`.
    pub fn try_clone(&self, allowance: &mut dyn Allowance) -> Result<Self> {
        Ok(Self {
            filter: self.filter.try_clone(allowance)?,
            arrived: self.arrived.clone(),
            arrived_bytes: self.arrived_bytes,
        })
    }
}
