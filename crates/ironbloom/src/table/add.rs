//! Adding an item: whether it takes a slot, and which.

use super::Table;
use super::segment::MAX_COPIES;
use super::shape::MAX_LEVEL;
use super::slot::{self, Prefix};
use crate::{Allowance, Error, ItemHash, Result};

/// What an add does about the copies that a table holds already.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// An item that seems present is left out, and answers false.
    OnlyNew,
    /// Every copy is stored, unless it would take room and `limit` copies do so already.
    Copies { limit: Option<u64> },
}

impl Table {
    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        hash: ItemHash,
        rule: Rule,
        allowance: &mut dyn Allowance,
    ) -> Result<bool> {
        let is_full = !self.has_room_for(1, rule);
        let segment = self.directory.get_mut(hash.high);
        let is_stashed = segment.has_stashed(hash);
        let buckets = &mut segment.buckets;
        let place = buckets.place_of(hash);
        buckets.prefetch_extensions(place);
        let pair = buckets.pair(place);
        let (matches, vacancy) = (buckets.confirmed(place, pair.candidates()), pair.vacancy());
        match rule {
            Rule::OnlyNew if is_stashed || matches != 0 => return Ok(false),
            // Many copies in slots would fill the item's two buckets and crowd out other items.
            Rule::Copies { .. } if is_stashed || matches.count_ones() >= 2 => {
                return self.add_repeat(hash, is_stashed, allowance).map(|()| true);
            }
            _ if is_full => return Err(Error::Full),
            _ => {}
        }
        // Read first: a load that overlaps the count of used slots would wait for its store.
        let share = buckets.size.share();
        match buckets.is_below_load_limit() && buckets.put_at(place, vacancy) {
            true => self.count_new_slots(1, share),
            false => self.add_crowded(hash, allowance)?,
        }
        Ok(true)
    }

    #[inline(always)]
    pub(super) fn has_room_for(&self, slots: u64, rule: Rule) -> bool {
        !matches!(rule, Rule::Copies { limit: Some(limit) } if self.distinct() + slots > limit)
    }

    /// Refuses what might put a copy outside the slots, if the table could then not be loaded.
    pub(super) fn check_copies(&self) -> Result<()> {
        (self.directory.totals().copies() < MAX_COPIES).ok_or(Error::GrowthLimit)
    }

    fn add_repeat(
        &mut self,
        hash: ItemHash,
        is_stashed: bool,
        allowance: &mut dyn Allowance,
    ) -> Result<()> {
        self.check_copies()?;
        self.change_spill(hash, |spill| match is_stashed {
            true => spill.stash.add(Prefix::whole(hash), allowance),
            false => spill.repeats.add(Prefix::whole(hash), allowance),
        })
    }

    /// Counts new entries, given the sum of their buckets' [shares](super::Size::share).
    #[inline(always)]
    pub(super) fn count_new_slots(&mut self, count: i64, shares: u64) {
        self.directory.count_slots(count);
        self.weight.0 += u128::from(shares) * slot::weight(MAX_LEVEL + self.shape().tail_bits());
    }
}
