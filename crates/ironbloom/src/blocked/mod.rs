//! A Bloom filter of fixed size that keeps an item's bits in one or a few cache lines.

mod geometry;
mod kernel;
mod model;
mod page;
#[cfg(test)]
mod tests;

pub(crate) use geometry::Geometry;
pub(crate) use kernel::{LINE_BYTES, Line, Pattern};
pub(crate) use page::{PAGE_LINES, Page};

use smallvec::SmallVec;

use crate::batch::{Block, Items};
use crate::{ItemHash, Result, Simd, storage};

pub(crate) struct Blocked {
    pub geometry: Geometry,
    /// A small filter's one page needs no list.
    pub pages: SmallVec<Page, 1>,
    /// The adds that answered true.
    pub len: u64,
}

impl Blocked {
    pub(crate) fn new(geometry: Geometry) -> Result<Self> {
        Self::from_pages(geometry, 0, |page| {
            Page::zeroed(geometry.lines_in_page(page))
        })
    }

    /// What [`new`](Self::new) allocates.
    pub(crate) fn planned_bytes(geometry: Geometry) -> u64 {
        let last_page = geometry.lines_in_page(geometry.pages() - 1) * LINE_BYTES;
        let full_pages = (geometry.pages() - 1) * PAGE_LINES * LINE_BYTES;
        let headers = usize::from(full_pages > 0) * geometry.pages() * size_of::<Page>();
        (full_pages + headers) as u64 + storage::held(last_page as u64)
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        Self::from_pages(self.geometry, self.len, |page| {
            Page::from_bytes(self.pages[page].as_bytes())
        })
    }

    fn from_pages(
        geometry: Geometry,
        len: u64,
        make_page: impl Fn(usize) -> Result<Page>,
    ) -> Result<Self> {
        let mut pages = storage::with_capacity(geometry.pages())?;
        for page in 0..geometry.pages() {
            pages.push(make_page(page)?);
        }
        Ok(Self {
            geometry,
            pages: pages.into(),
            len,
        })
    }

    /// The line that a probe reads, and the word for its pattern.
    #[inline(always)]
    fn locate(&self, hash: ItemHash, index: u8) -> (&Line, u64) {
        let probe = self.geometry.probe(hash, index);
        (&self.pages[probe.page].0[probe.line], probe.word)
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, hash: ItemHash) {
        storage::prefetch(&self.locate(hash, 0).0.0, 0);
        for index in 1..self.geometry.probes {
            storage::prefetch(&self.locate(hash, index).0.0, 0);
        }
    }

    #[inline(always)]
    pub(crate) fn contains(&self, hash: ItemHash) -> bool {
        let mut present = self.passes(hash, 0);
        for index in 1..self.geometry.probes {
            if !present {
                break;
            }
            present = self.passes(hash, index);
        }
        present
    }

    #[inline(always)]
    fn passes(&self, hash: ItemHash, index: u8) -> bool {
        let (line, word) = self.locate(hash, index);
        self.geometry.pattern(word).is_in(line)
    }

    /// Whether an item passes the first probe.
    #[inline(always)]
    pub(crate) fn passes_first(&self, hash: ItemHash) -> bool {
        let ((line, word), lanes) = (self.locate(hash, 0), self.geometry.lanes);
        Simd::active().run(
            #[inline(always)]
            move || Pattern::new(word, lanes).is_in(line),
        )
    }

    /// Those of the items that seem present. A line is fetched only for those that passed the last.
    pub(crate) fn find(&self, simd: Simd, block: &Block<ItemHash>, items: Items) -> Items {
        simd.run(
            #[inline(always)]
            || {
                let mut left = self.passing(block, items, 0);
                for index in 1..self.geometry.probes {
                    left = self.passing(block, left, index);
                }
                left
            },
        )
    }

    #[inline(always)]
    fn passing(&self, block: &Block<ItemHash>, items: Items, index: u8) -> Items {
        let (geometry, pages) = (self.geometry, &*self.pages);
        items.sift(
            #[inline(always)]
            |item| {
                let probe = geometry.probe(block[item], index);
                let line = &pages[probe.page].0[probe.line];
                storage::prefetch(&line.0, 0);
                (line, probe.word)
            },
            #[inline(always)]
            |(line, word)| geometry.pattern(word).is_in(line),
        )
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, hash: ItemHash) -> bool {
        let new = self.geometry.insert(&mut self.pages, hash);
        self.len += u64::from(new);
        new
    }

    /// [`insert`](Self::insert) for a filter of one probe.
    #[inline(always)]
    pub(crate) fn insert_first(&mut self, hash: ItemHash) -> bool {
        let (probe, lanes) = (self.geometry.probe(hash, 0), self.geometry.lanes);
        let line = &mut self.pages[probe.page].0[probe.line];
        let new = Simd::active().run(
            #[inline(always)]
            move || Pattern::new(probe.word, lanes).set_in(line),
        );
        self.len += u64::from(new);
        new
    }

    #[inline(always)]
    pub(crate) fn insert_block(&mut self, block: &Block<ItemHash>, items: Items) -> Items {
        for item in items {
            self.prefetch(block[item]);
        }
        // In locals, these need not be read again after each store.
        let (geometry, pages) = (self.geometry, &mut *self.pages);
        let new = items.that(
            #[inline(always)]
            |item| geometry.insert(pages, block[item]),
        );
        self.len += new.len() as u64;
        new
    }

    pub(crate) fn clear(&mut self) {
        for page in &mut self.pages {
            page.0.fill(Line::default());
        }
        self.len = 0;
    }

    /// The error rate now, in bounded time. A filter of one page is measured, because its own rate
    /// scatters around the model's. A larger one is within a percent or so of the model.
    pub(crate) fn error(&self) -> f64 {
        match self.pages.len() {
            1 => self.geometry.exact_error(self.lines()),
            _ => self.geometry.expected_error(self.len),
        }
    }

    /// The union of filters of one geometry, and its exact error rate.
    pub(crate) fn union(first: &Self, others: &[&Self]) -> Result<(Self, f64)> {
        let mut union = first.try_clone()?;
        let (mut most, mut sum) = (first.len, first.len);
        for other in others {
            for (page, other_page) in union.pages.iter_mut().zip(&other.pages) {
                let bytes = bytemuck::cast_slice_mut::<_, u8>(&mut page.0).iter_mut();
                for (byte, other_byte) in bytes.zip(other_page.as_bytes()) {
                    *byte |= other_byte;
                }
            }
            most = most.max(other.len);
            sum = sum.saturating_add(other.len);
        }
        let error = union.geometry.exact_error(union.lines());
        let lanes = union.lines().flat_map(|line| line.0);
        let set_bits = lanes.map(|lane| u64::from(lane.count_ones())).sum();
        let estimate = union.geometry.estimated_count(set_bits, error);
        union.len = estimate.clamp(most, sum);
        Ok((union, error))
    }

    fn lines(&self) -> impl Iterator<Item = &Line> {
        self.pages.iter().flat_map(|page| &page.0)
    }
}
