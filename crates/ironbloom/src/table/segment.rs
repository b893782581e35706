//! The unit of a table that grows, and is saved, on its own.

use std::ops::{AddAssign, SubAssign};

use super::buckets::Buckets;
use super::slot::Prefix;
use super::spill::Spill;
use crate::{Error, ItemHash, Result, storage};

/// The most copies that saved data may give a segment. No sum over a table can then overflow.
/// A table keeps its own sum to this, so that every segment loads again, however it is merged.
pub(super) const MAX_COPIES: u64 = 1 << 39;

pub(crate) struct Segment {
    pub buckets: Buckets,
    /// Never present and empty.
    pub spill: Option<Box<Spill>>,
}

impl Segment {
    pub(super) fn new(buckets: Buckets, spill: Spill) -> Self {
        let spill = (!spill.is_empty()).then(|| Box::new(spill));
        Self { buckets, spill }
    }

    /// Checks saved data for the segment whose first route is `start`. Returns it with its weight.
    pub(crate) fn restore(
        buckets: Buckets,
        start: u32,
        stash: impl Iterator<Item = (Prefix, u64)>,
        repeats: impl Iterator<Item = (Prefix, u64)>,
    ) -> Result<(Self, u128)> {
        let (shape, size) = (buckets.shape, buckets.size);
        let weight = buckets
            .checked_weight()
            .ok_or(Error::Damaged("a table slot is malformed"))?;
        let mut room = MAX_COPIES;
        let mut checked = |(item, copies): (Prefix, u64)| {
            let offset = shape.route(item.high()).wrapping_sub(start);
            let belongs = item.is_whole() && u64::from(offset) < size.routes();
            if !belongs || !(1..=room).contains(&copies) {
                return Err(Error::Damaged("an item outside the slots is malformed"));
            }
            room -= copies;
            Ok(())
        };
        let mut spill = Spill::default();
        for item in stash {
            checked(item)?;
            spill.stash.set(item.0, item.1);
        }
        for item in repeats {
            checked(item)?;
            spill.repeats.set(item.0, item.1);
        }
        Ok((Self::new(buckets, spill), weight))
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            buckets: self.buckets.try_clone()?,
            spill: self.spill.clone(),
        })
    }

    #[inline(always)]
    pub(crate) fn contains(&self, hash: ItemHash) -> bool {
        (self.buckets.matches(self.buckets.place_of(hash)) != 0) | self.has_stashed(hash)
    }

    pub(super) fn has_stash(&self) -> bool {
        self.spill.as_ref().is_some_and(|it| it.stash.len() > 0)
    }

    #[inline(always)]
    pub(super) fn has_stashed(&self, hash: ItemHash) -> bool {
        self.spill.as_ref().is_some_and(|it| it.has_stashed(hash))
    }

    /// The entry in `slot` of `bucket`, given the segment's first route.
    pub(super) fn prefix(&self, start: u32, bucket: usize, slot: u64) -> Prefix {
        let size = self.buckets.size;
        let left = bucket.min(self.buckets.other_bucket(bucket, slot)) as u64;
        let implied = (left << size.depth) | (u64::from(start) >> (32 - size.depth));
        Prefix::join(slot, implied, size.level())
    }

    #[inline(always)]
    pub(crate) fn totals(&self) -> Totals {
        let mut totals = Totals {
            occupied: self.buckets.used.into(),
            repeated: 0,
            slots: self.buckets.size.slots(),
            bytes: storage::held(self.buckets.bytes.len() as u64),
        };
        if let Some(spill) = &self.spill {
            totals.occupied += spill.stash.len();
            totals.repeated = spill.repeats.copies() + spill.stash.copies() - spill.stash.len();
            totals.bytes += spill.bytes();
        }
        totals
    }
}

/// Sums over segments, kept up to date so that a table's figures take constant time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Totals {
    /// Used slots, and distinct stashed items.
    pub occupied: u64,
    /// Copies that take no room of their own.
    pub repeated: u64,
    pub slots: u64,
    pub bytes: u64,
}

impl Totals {
    /// All copies, ghosts included.
    #[inline(always)]
    pub(super) fn copies(self) -> u64 {
        self.occupied + self.repeated
    }

    fn combine(&mut self, other: Self, operation: fn(u64, u64) -> u64) {
        self.occupied = operation(self.occupied, other.occupied);
        self.repeated = operation(self.repeated, other.repeated);
        self.slots = operation(self.slots, other.slots);
        self.bytes = operation(self.bytes, other.bytes);
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.combine(other, |total, part| total + part);
    }
}

impl SubAssign for Totals {
    fn sub_assign(&mut self, other: Self) {
        self.combine(other, |total, part| total - part);
    }
}
