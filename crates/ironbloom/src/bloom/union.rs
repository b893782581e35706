//! The union of Bloom filters, where it keeps their promise.

use super::Parts;
use crate::blocked::Blocked;
use crate::table::{Shape, Size, Table};
use crate::{Allowance, Bloom, Error, MAX_CAPACITY, Result};

/// The share of the promise that a union must leave free, so that it can still grow. With less,
/// the slots of later items would have to be much wider.
const LEAST_ROOM: f64 = 0.05;

impl Bloom {
    /// A filter that holds the items of all the given ones, with the first one's parameters.
    ///
    /// They must have been created alike, except that small growing filters may differ in capacity.
    /// A union is as full as one filter that was given all the items, so it is refused if it would
    /// break the error rate, or leave no room to keep it while growing.
    ///
    /// ```
    /// use ironbloom::{Bloom, Insert, Lookup, Unlimited};
    ///
    /// let (mut monday, mut tuesday) = (Bloom::new(1000, 0.01)?, Bloom::new(1000, 0.01)?);
    /// monday.insert("ada")?;
    /// tuesday.insert("grace")?;
    /// let week = Bloom::union(&[&monday, &tuesday], &mut Unlimited)?;
    /// assert!(week.contains("ada") && week.contains("grace"));
    /// # Ok::<(), ironbloom::Error>(())
    /// ```
    pub fn union(filters: &[&Self], allowance: &mut dyn Allowance) -> Result<Self> {
        let (first, others) = filters
            .split_first()
            .ok_or(Error::Parameter("a union needs at least one filter"))?;
        others
            .iter()
            .try_for_each(|other| first.check_alike(other))?;
        let settings = first.settings;

        let (mut blocked, mut error, mut items) = (None, 0.0, 0);
        if let Some(first) = first.parts.blocked() {
            allowance.claim(Blocked::planned_bytes(first.geometry))?;
            let others: Vec<_> = others.iter().flat_map(|it| it.parts.blocked()).collect();
            let (union, union_error) = Blocked::union(first, &others)?;
            (error, items) = (union_error, union.len);
            blocked = Some(union);
        }
        let too_full = |error: f64, items: u64| {
            // Bits that are nearly all set no longer tell how far the filters overlap.
            let items = match error > 0.1 {
                true => filters
                    .iter()
                    .map(|it| it.len())
                    .fold(0, u64::saturating_add),
                false => items,
            };
            Error::UnionTooFull {
                error: error.min(1.0),
                promised: settings.error,
                capacity: suggested_capacity(items.max(settings.capacity)),
            }
        };
        if !settings.options.grows && error > settings.error {
            return Err(too_full(error, items));
        }

        // A filter with no table yet will get one of the usual width, which must fit as well.
        let tables: Vec<_> = filters.iter().flat_map(|it| it.parts.table()).collect();
        let usual_table = settings.shape.worst_error(Size::SMALLEST.level());
        let is_done = tables.is_empty() && error + usual_table <= settings.error;
        let mut table = None;
        if settings.options.grows && !is_done {
            let union = Table::union(&tables, settings.shape);
            error += union.error();
            let room = settings.error - error;
            if room < settings.error * LEAST_ROOM {
                return Err(too_full(error, items + union.items()));
            }
            table = Some(union.build(settings.shape, room, allowance)?);
        }
        Ok(Self {
            settings,
            parts: Parts::new(blocked, table),
        })
    }

    fn check_alike(&self, other: &Self) -> Result<()> {
        let (mine, theirs) = (self.plan(), other.plan());
        let split_size = |shape: Shape| shape.max_bucket_bits;
        let (my, their) = (mine.settings, theirs.settings);
        let difference = if my.options.seed != their.options.seed {
            "their seed; create them with the same one"
        } else if my.error != their.error {
            "their error rate; create them with the same one"
        } else if my.options.grows != their.options.grows {
            "whether they may grow; create them alike"
        } else if mine.geometry != theirs.geometry
            || split_size(my.shape) != split_size(their.shape)
        {
            "their capacity; create each with the capacity of the whole union"
        } else {
            return Ok(());
        };
        Err(Error::Unlike(difference))
    }
}

/// A round number with room to spare, since `items` is an estimate.
fn suggested_capacity(items: u64) -> u64 {
    let generous = items.saturating_add(items / 10 + 1).max(1000);
    let unit = 10_u64.pow(generous.ilog10() - 1);
    generous
        .div_ceil(unit)
        .saturating_mul(unit)
        .min(MAX_CAPACITY)
}
