//! A cuckoo filter: the growing table, with copies counted so that they can be deleted.

use crate::batch::{Block, Changed, Items};
use crate::plan::{Design, Settings};
use crate::table::{Rule, Shape, Size, Table};
use crate::{
    Allowance, Error, Insert, ItemHash, Lookup, Options, Plan, Remove, Result, Simd, Stats,
};

/// A multiset that answers "certainly absent" or "may be present", and can delete. It keeps its
/// error rate through any growth and any mix of adds and deletes.
///
/// ```
/// use ironbloom::{Cuckoo, Insert, Lookup, Remove};
///
/// let mut sessions = Cuckoo::new(1000, 0.001)?;
/// sessions.insert("ada")?;
/// sessions.insert("ada")?;
/// assert_eq!(sessions.count("ada"), 2);
/// assert!(sessions.remove("ada") && sessions.remove("ada"));
/// assert!(!sessions.contains("ada"));
/// # Ok::<(), ironbloom::Error>(())
/// ```
pub struct Cuckoo {
    pub(crate) settings: Settings,
    pub(crate) table: Table,
    pub(crate) deleted: u64,
}

impl Cuckoo {
    /// A filter that accepts at most the share `error` of items that it does not hold. It takes any
    /// number of items, and sets memory aside for `capacity`.
    pub fn new(capacity: u64, error: f64) -> Result<Self> {
        Self::with_options(capacity, error, Options::default())
    }

    /// [`new`](Self::new) with options.
    pub fn with_options(capacity: u64, error: f64, options: Options) -> Result<Self> {
        Self::from_settings(Plan::cuckoo_with(capacity, error, options)?.settings)
    }

    /// For tests: tiny slots and segments make collisions, splits and spent tails common. Such a
    /// filter keeps no error rate.
    #[doc(hidden)]
    pub fn with_slot_bits(bits: u8) -> Result<Self> {
        let mut settings = Plan::cuckoo(1, 0.5)?.settings;
        settings.shape = Shape {
            width: bits,
            max_bucket_bits: 3,
        };
        match settings.shape.is_valid() {
            true => Self::from_settings(settings),
            false => Err(Error::Parameter("a slot has 8 to 64 bits")),
        }
    }

    pub(crate) fn from_settings(settings: Settings) -> Result<Self> {
        Ok(Self {
            settings,
            table: Table::new(settings.shape, settings.cuckoo_size())?,
            deleted: 0,
        })
    }

    pub(crate) fn plan(&self) -> Plan {
        Plan {
            settings: self.settings,
            geometry: None,
            design: Design::Cuckoo,
        }
    }

    #[inline(always)]
    fn rule(&self) -> Rule {
        let limit = (!self.settings.options.grows).then_some(self.settings.capacity);
        Rule::Copies { limit }
    }

    /// The copies of items that the filter holds.
    pub fn len(&self) -> u64 {
        self.table.len()
    }

    /// Whether the filter holds nothing.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The copies deleted since the last [`compact`](Self::compact).
    pub fn deleted(&self) -> u64 {
        self.deleted
    }

    /// The number of buckets that the filter's slots would make at the labelled bucket size.
    pub fn buckets(&self) -> u64 {
        self.table.slots() / u64::from(self.settings.options.labels.bucket_size.max(1))
    }

    /// Gives back the memory that deletes have freed, reserved memory included, and says whether
    /// anything changed. If there is enough to give back, it reads the whole filter, and needs room
    /// for the smaller one meanwhile.
    pub fn compact(&mut self) -> Result<bool> {
        let rebuilt = self.table.compact()?;
        Ok(std::mem::take(&mut self.deleted) > 0 || rebuilt)
    }

    /// Forgets all items. The filter goes back to the size that it started at, if it has grown.
    pub fn clear(&mut self) -> Result<()> {
        let (shape, first) = (self.settings.shape, self.settings.cuckoo_size());
        // The old table goes first, and a compacted filter stays small, so that clearing never needs
        // more memory than it frees. Without its reserved room the filter is still right.
        let was_compacted = self.table.slots() < first.slots() << first.depth;
        self.table = Table::new(shape, Size::SMALLEST)?;
        if !was_compacted && let Ok(reserved) = Table::new(shape, first) {
            self.table = reserved;
        }
        self.deleted = 0;
        Ok(())
    }

    /// An independent copy, or an error if there is no memory for one.
    pub fn try_clone(&self) -> Result<Self> {
        let table = self.table.try_clone()?;
        Ok(Self { table, ..*self })
    }

    /// The filter's parameters and state.
    pub fn stats(&self) -> Stats {
        let table = &self.table;
        self.settings
            .stats(table.len(), table.capacity(), table.bytes(), table.error())
    }
}

impl Lookup for Cuckoo {
    type Hash = ItemHash;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> ItemHash {
        ItemHash::new(item, self.settings.options.seed)
    }

    #[inline(always)]
    fn prefetch(&self, hash: ItemHash) {
        self.table.prefetch(hash);
    }

    #[inline(always)]
    fn contains_hash(&self, hash: ItemHash) -> bool {
        // An emptied table can still have ghosts.
        self.table.contains(hash) & (self.table.len() > 0)
    }

    fn contains_block(&self, block: &Block<ItemHash>, items: Items) -> Items {
        match self.is_empty() {
            true => Items::default(),
            false => self.table.find(Simd::active(), block, items),
        }
    }
}

impl Insert for Cuckoo {
    #[inline(always)]
    fn insert_hash(&mut self, hash: ItemHash, allowance: &mut dyn Allowance) -> Result<bool> {
        self.table.add(hash, self.rule(), allowance)
    }

    fn insert_block(
        &mut self,
        block: &Block<ItemHash>,
        items: Items,
        allowance: &mut dyn Allowance,
    ) -> Changed {
        self.table.add_block(block, items, self.rule(), allowance)
    }
}

impl Remove for Cuckoo {
    #[inline(always)]
    fn remove_hash(&mut self, hash: ItemHash) -> bool {
        let removed = self.table.remove(hash);
        self.deleted += u64::from(removed);
        removed
    }

    fn count_hash(&self, hash: ItemHash) -> u64 {
        self.table.count(hash).min(self.len())
    }
}
