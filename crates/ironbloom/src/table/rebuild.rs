//! Building a table of a fitting size from the entries of others, for compaction and unions.
//!
//! The work goes one new segment at a time, so that it needs little memory besides the result.

use super::Table;
use super::buckets::Buckets;
use super::segment::{MAX_COPIES, Segment};
use super::shape::{self, Shape, Size};
use super::slot::{self, Prefix};
use super::spill::Spill;
use crate::{Allowance, Error, Result, storage};

/// What the union of some tables would be, before it is built.
pub(crate) struct Union<'a> {
    sources: Sources<'a>,
    entries: u64,
    weight: u128,
}

struct Sources<'a> {
    tables: &'a [&'a Table],
    /// Whether to drop an entry that another covers. Only a table without deletes may.
    as_set: bool,
}

impl Table {
    /// Rebuilds the table if that gives back a tenth of its memory, or all that it holds is ghosts.
    ///
    /// The ghosts of one entry come to share a pair of buckets as the table shrinks, and cannot be
    /// told from real entries. So a table that has many shrinks to about an eighth and no further.
    pub(crate) fn compact(&mut self) -> Result<bool> {
        let shape = self.shape();
        if self.len() == 0 {
            let changes =
                self.directory.totals().occupied > 0 || self.slots() > Size::SMALLEST.slots();
            *self = Self::new(shape, Size::SMALLEST)?;
            return Ok(changes);
        }
        let sources = Sources {
            tables: &[&*self],
            as_set: false,
        };
        let most_slots = self.slots() - self.slots() / 10;
        let Some(mut table) = sources.build(shape, self.directory.totals().occupied, most_slots)?
        else {
            return Ok(false);
        };
        table.ghosts = table.directory.totals().copies() - self.len();
        *self = table;
        Ok(true)
    }

    /// Measures the union of tables without deletes, which must split at the same size.
    pub(crate) fn union<'a>(tables: &'a [&'a Table], shape: Shape) -> Union<'a> {
        let sources = Sources {
            tables,
            as_set: true,
        };
        let size = shape.size_for(
            tables
                .iter()
                .map(|table| table.directory.totals().occupied)
                .sum(),
        );
        let (mut entries, mut weight) = (0, 0);
        for start in starts(size) {
            let gathered = sources.entries(start, size);
            entries += gathered.len() as u64;
            let weights = gathered.iter().map(|entry| slot::weight(entry.len()));
            weight += weights.sum::<u128>();
        }
        Union {
            sources,
            entries,
            weight,
        }
    }
}

impl Union<'_> {
    pub(crate) fn error(&self) -> f64 {
        slot::error_of(self.weight)
    }

    /// Builds the union, with slots so wide that all later growth adds at most `room` to its error.
    pub(crate) fn build(
        &self,
        narrowest: Shape,
        room: f64,
        allowance: &mut dyn Allowance,
    ) -> Result<Table> {
        let size = narrowest.size_for(self.entries);
        let needed = Shape::for_error_from(room, size.level());
        let shape = Shape {
            width: narrowest.width.max(needed.width),
            ..narrowest
        };
        allowance.claim(Table::planned_bytes(shape, size))?;
        let mut table = self
            .sources
            .build(shape, self.entries, (8 * size.slots()) << size.depth)?
            .ok_or(Error::Parameter(
                "the filters hold items chosen to collide; add the items to one filter instead",
            ))?;
        table.ghosts = table
            .directory
            .totals()
            .occupied
            .saturating_sub(self.items());
        Ok(table)
    }

    /// An estimate of the distinct items, since entries do not say which of them are ghosts.
    pub(crate) fn items(&self) -> u64 {
        let tables = || self.sources.tables.iter();
        let sum: u64 = tables().map(|table| table.len()).sum();
        let largest = tables().map(|table| table.len()).max().unwrap_or(0);
        let ghosts: u64 = tables().map(|table| table.ghosts).sum();
        self.entries.saturating_sub(ghosts).clamp(largest, sum)
    }
}

/// The first route of each segment of a table whose segments all have one depth.
fn starts(size: Size) -> impl Iterator<Item = u32> {
    (0..1 << size.depth).map(move |number: u64| (number * size.routes()) as u32)
}

impl Sources<'_> {
    /// Builds the smallest table that takes the `entries`, if one of at most `most_slots` does.
    fn build(&self, shape: Shape, entries: u64, most_slots: u64) -> Result<Option<Table>> {
        let copies = self.tables.iter().map(|it| it.directory.totals().copies());
        if copies.fold(0, u64::saturating_add) > MAX_COPIES {
            return Ok(None);
        }
        let first = shape.size_for(entries);
        let sizes = std::iter::successors(Some(first), |size| size.next(shape));
        // `fill` picks the width of each segment's buckets, so one try for each level is enough.
        let levels = sizes.filter(|size| *size == first || size.is_narrowest());
        'sizes: for size in levels.take_while(|size| size.slots() << size.depth <= most_slots) {
            let mut segments = storage::with_capacity(1 << size.depth)?;
            let mut weight = 0;
            for start in starts(size) {
                let entries = self.entries(start, size);
                let Some(buckets) = fill(shape, size, &entries)? else {
                    continue 'sizes;
                };
                let kept = |entry: &Prefix| entry.len().min(buckets.known_bits());
                weight += entries.iter().map(kept).map(slot::weight).sum::<u128>();
                segments.push(Segment::new(buckets, self.spill(start, size)));
            }
            let table = Table::from_segments(segments, weight, 0);
            return Ok((table.slots() <= most_slots).then_some(table));
        }
        Ok(None)
    }

    fn segments(&self, start: u32, size: Size) -> impl Iterator<Item = (u32, &Segment)> {
        let tables = self.tables.iter();
        tables.flat_map(move |table| table.segments(start, size.routes()))
    }

    /// The entries of the new segment at `start`, each known at least up to the segment's level.
    fn entries(&self, start: u32, size: Size) -> Vec<Prefix> {
        let mut entries = Vec::new();
        for (old_start, old) in self.segments(start, size) {
            for bucket in 0..old.buckets.size.buckets() {
                for slot in old.buckets.entries(bucket) {
                    let entry = old.prefix(old_start, bucket, slot);
                    clip(entry, start, size, &mut entries);
                }
            }
        }
        if self.as_set {
            entries.sort_unstable_by_key(|entry| (*entry.covered().start(), entry.len()));
            entries.dedup_by(|entry, kept| kept.covered().contains(entry));
        }
        entries
    }

    fn spill(&self, start: u32, size: Size) -> Spill {
        let mut spill = Spill::default();
        for (_, old) in self.segments(start, size) {
            if let Some(old_spill) = &old.spill {
                spill.adopt(old_spill, |item| is_routed_to(item, start, size));
            }
        }
        spill
    }
}

/// Whether an entry that is known up to the segment's level belongs to the segment at `start`.
fn is_routed_to(entry: Prefix, start: u32, size: Size) -> bool {
    let route = ((entry.high() << size.bucket_bits) >> 32) as u32;
    u64::from(route.wrapping_sub(start)) < size.routes()
}

/// Collects the parts of `entry` that fall in the segment at `start`. An entry too short for the
/// segment's level stands for all its extensions.
fn clip(entry: Prefix, start: u32, size: Size, entries: &mut Vec<Prefix>) {
    match entry.len().checked_sub(size.bucket_bits.into()) {
        None => {
            clip(entry.extended(false), start, size, entries);
            clip(entry.extended(true), start, size, entries);
        }
        Some(route_bits) if route_bits < size.depth.into() => {
            let next_bit = (start << route_bits) >> 31 == 1;
            clip(entry.extended(next_bit), start, size, entries);
        }
        Some(_) if is_routed_to(entry, start, size) => entries.push(entry),
        Some(_) => {}
    }
}

/// The smallest buckets at the level of `size` that take all the entries.
fn fill(shape: Shape, size: Size, entries: &[Prefix]) -> Result<Option<Buckets>> {
    let narrowest = Size {
        bucket_slots: Size::SMALLEST.bucket_slots,
        ..size
    };
    let roomy = |size: &Size| entries.len() as u64 <= shape::load_limit(size.slots());
    for size in narrowest.and_wider().filter(roomy) {
        let mut buckets = Buckets::new(shape, size)?;
        let stored = entries.iter().all(|entry| {
            let bucket = (entry.high() >> (64 - size.bucket_bits)) as usize;
            buckets.put(buckets.place(entry.slot(size.level(), shape.width), bucket))
        });
        if stored {
            return Ok(Some(buckets));
        }
    }
    Ok(None)
}
