//! A Bloom filter: a blocked filter for the stated capacity, then a table for all that follows.

mod items;
mod parts;
mod union;

pub(crate) use self::parts::Parts;
use crate::blocked::{Blocked, LINE_BYTES};
use crate::plan::{BLOCKED_SHARE, Design, Settings};
use crate::table::Table;
use crate::{Layer, Options, Plan, Result, Stats, stats};

/// A set that answers "certainly absent" or "may be present", and keeps its error rate as it grows.
///
/// ```
/// use ironbloom::{Bloom, Insert, Lookup};
///
/// let mut seen = Bloom::new(1000, 0.001)?;
/// assert!(seen.insert("ada@example.org")?);
/// assert!(!seen.insert("ada@example.org")?);
/// assert!(!seen.contains("grace@example.org"));
///
/// // Far past the capacity, no item is lost and the error rate still holds.
/// let users = || (0..100_000).map(|id| format!("user:{id}"));
/// seen.insert_all(users())?;
/// seen.contains_each(users(), |present| assert!(present));
/// assert!(seen.stats().error_now < 0.001);
/// # Ok::<(), ironbloom::Error>(())
/// ```
pub struct Bloom {
    pub(crate) settings: Settings,
    pub(crate) parts: Parts,
}

impl Bloom {
    /// A filter that accepts at most the share `error` of items that were never added. It takes any
    /// number of items, and is smallest and fastest while it holds at most `capacity`.
    pub fn new(capacity: u64, error: f64) -> Result<Self> {
        Self::with_options(capacity, error, Options::default())
    }

    /// [`new`](Self::new) with options.
    pub fn with_options(capacity: u64, error: f64, options: Options) -> Result<Self> {
        Self::from_plan(&Plan::bloom_with(capacity, error, options)?)
    }

    pub(crate) fn from_plan(plan: &Plan) -> Result<Self> {
        Ok(Self {
            settings: plan.settings,
            parts: Parts::new(plan.geometry.map(Blocked::new).transpose()?, None),
        })
    }

    pub(crate) fn plan(&self) -> Plan {
        Plan {
            settings: self.settings,
            geometry: self.parts.blocked().map(|blocked| blocked.geometry),
            design: Design::Bloom,
        }
    }

    /// The number of adds that answered true. After a union it is an estimate.
    pub fn len(&self) -> u64 {
        self.blocked_len() + self.parts.table().map_or(0, Table::len)
    }

    /// Whether nothing was added.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn blocked_len(&self) -> u64 {
        self.parts.blocked().map_or(0, |blocked| blocked.len)
    }

    /// Forgets all items, and gives back the memory that growth took.
    pub fn clear(&mut self) {
        self.parts.set_table(None);
        if let (Some(blocked), _) = self.parts.get_mut() {
            blocked.clear();
        }
    }

    /// An independent copy, or an error if there is no memory for one.
    pub fn try_clone(&self) -> Result<Self> {
        let blocked = self.parts.blocked().map(Blocked::try_clone).transpose()?;
        let table = self.parts.table().map(Table::try_clone).transpose()?;
        Ok(Self {
            settings: self.settings,
            parts: Parts::new(blocked, table),
        })
    }

    /// The filter's parameters and state.
    pub fn stats(&self) -> Stats {
        self.settings.stats(
            self.len(),
            self.room(),
            self.parts.heap_bytes(),
            self.error_now(),
        )
    }

    pub(crate) fn room(&self) -> u64 {
        self.blocked_len() + self.parts.table().map_or(0, Table::capacity)
    }

    pub(crate) fn error_now(&self) -> f64 {
        let blocked = self.parts.blocked().map(Blocked::error);
        stats::either(
            blocked
                .into_iter()
                .chain(self.parts.table().map(Table::error)),
        )
    }

    /// The parts that the filter consists of, oldest first. There is always one.
    pub fn layers(&self) -> Vec<Layer> {
        let grows = self.settings.options.grows;
        self.layers_given(if grows { BLOCKED_SHARE } else { 1.0 })
    }

    /// `share` is the part of the error that the blocked filter was sized for.
    pub(crate) fn layers_given(&self, share: f64) -> Vec<Layer> {
        let Settings {
            capacity, error, ..
        } = self.settings;
        let table_layer = |capacity, error| Layer {
            bytes: self.parts.table().map_or(0, Table::bytes),
            hashes: 2,
            capacity,
            items: self.len() - self.blocked_len(),
            error,
        };
        let capacity_now = self.settings.capacity_now(self.len(), self.room());
        let Some(blocked) = self.parts.blocked() else {
            return vec![table_layer(capacity_now, error)];
        };
        let mut layers = vec![Layer {
            bytes: blocked.geometry.lines * LINE_BYTES as u64,
            hashes: u32::from(blocked.geometry.probes * blocked.geometry.lanes),
            capacity,
            items: blocked.len,
            error: error * share,
        }];
        if self.parts.table().is_some() {
            layers.push(table_layer(capacity_now - capacity, error * (1.0 - share)));
        }
        layers
    }
}
