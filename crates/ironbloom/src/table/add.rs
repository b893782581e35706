//! Adding an item: whether it takes a slot, and which.

use super::buckets::Place;
use super::directory::Router;
use super::slot::{self, Prefix};
use super::{Size, Table, shape};
use crate::{Allowance, Error, ItemHash, Result};

/// What an add does about the copies that a table holds already.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// An item that seems present is left out, and answers false.
    OnlyNew,
    /// Every copy is stored, unless it would take room and `limit` copies do so already.
    Copies { limit: Option<u64> },
}

/// Where an item belongs, for as long as its segment keeps its size.
#[derive(Clone, Copy, Default)]
pub(super) struct Spot {
    pub segment: usize,
    pub size: Size,
    pub place: Place,
}

impl Router<'_> {
    #[inline(always)]
    pub(super) fn spot(self, hash: ItemHash) -> Spot {
        let segment = self.number(hash.high);
        let buckets = &self.segments[segment].buckets;
        Spot {
            segment,
            size: buckets.size,
            place: buckets.place_of(hash),
        }
    }
}

impl Table {
    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        hash: ItemHash,
        rule: Rule,
        allowance: &mut dyn Allowance,
    ) -> Result<bool> {
        self.add_at(self.directory.router().spot(hash), hash, rule, allowance)
    }

    #[inline(always)]
    pub(super) fn add_at(
        &mut self,
        Spot { segment, place, .. }: Spot,
        hash: ItemHash,
        rule: Rule,
        allowance: &mut dyn Allowance,
    ) -> Result<bool> {
        let is_full = matches!(rule, Rule::Copies { limit: Some(it) } if self.distinct() >= it);
        let segment = self.directory.numbered_mut(segment);
        let is_stashed = segment.has_stashed(hash);
        let buckets = &mut segment.buckets;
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
        let known_bits = buckets.known_bits();
        let has_room = u64::from(buckets.used) < shape::load_limit(buckets.size.slots());
        match has_room && buckets.put_at(place, vacancy) {
            true => self.count_new_slot(known_bits),
            false => self.add_crowded(hash, allowance)?,
        }
        Ok(true)
    }

    fn add_repeat(
        &mut self,
        hash: ItemHash,
        is_stashed: bool,
        allowance: &mut dyn Allowance,
    ) -> Result<()> {
        self.change_spill(hash, |spill| match is_stashed {
            true => spill.stash.add(Prefix::whole(hash), allowance),
            false => spill.repeats.add(Prefix::whole(hash), allowance),
        })
    }

    /// Counts a new entry that knows `len` bits of its item's position.
    #[inline(always)]
    pub(super) fn count_new_slot(&mut self, len: u32) {
        self.directory.count_slot(1);
        self.weight.0 += slot::weight(len);
    }
}
