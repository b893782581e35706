//! A sliding window: Bloom filters for consecutive periods, of which the oldest is dropped.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::batch::{Block, Changed, Items};
use crate::plan::{Design, Settings, WINDOW_BLOCKED_SHARE};
use crate::{
    Allowance, Bloom, Error, Insert, ItemHash, Layer, Lookup, Options, Plan, Result, Stats, stats,
};

/// The periods that make up a window's length. More would forget items more punctually, but every
/// check would read more filters, each with a smaller share of the error.
const PERIODS: u64 = 4;

/// The period that is under way needs a generation too.
pub(crate) const GENERATIONS: usize = PERIODS as usize + 1;

const LENGTH_MILLIS: std::ops::RangeInclusive<u128> = 4..=100 * 366 * 24 * 3600 * 1000;

/// A Bloom filter that forgets: an item stays for at least the window's length after its last add,
/// and for at most a quarter longer.
///
/// The caller supplies the time. If it steps back, items only stay longer.
///
/// ```
/// use std::time::{Duration, SystemTime};
/// use ironbloom::{Insert, Lookup, Unlimited, Window};
///
/// let (hour, now) = (Duration::from_secs(3600), SystemTime::now());
/// let mut recent = Window::new(10_000, 0.01, hour, now)?;
/// recent.at_mut(now, &mut Unlimited)?.insert("ada")?;
/// assert!(recent.at(now + hour).contains("ada"));
/// assert!(!recent.at(now + hour + hour / 4).contains("ada"));
/// # Ok::<(), ironbloom::Error>(())
/// ```
pub struct Window {
    pub(crate) settings: Settings,
    pub(crate) clock: Clock,
    /// Newest first, and never empty. A period with no write has no generation.
    pub(crate) generations: Vec<Generation>,
}

pub(crate) struct Generation {
    pub period: u64,
    pub filter: Bloom,
}

/// A window's length, and the latest period that a write has seen.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Clock {
    pub length_millis: u64,
    pub period: u64,
}

impl Clock {
    pub(crate) fn new(length: Duration, now: SystemTime) -> Result<Self> {
        let length_millis = length.as_nanos().div_ceil(1_000_000);
        if !LENGTH_MILLIS.contains(&length_millis) {
            return Err(Error::Parameter(
                "a window must be between 4 milliseconds and 100 years long",
            ));
        }
        let clock = Self {
            length_millis: length_millis as u64,
            period: 0,
        };
        Ok(clock.at(now))
    }

    /// The clock at `now`, or as it is if that is earlier.
    pub(crate) fn at(self, now: SystemTime) -> Self {
        let millis = now
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_millis();
        let period = millis * u128::from(PERIODS) / u128::from(self.length_millis);
        Self {
            period: self.period.max(period.try_into().unwrap_or(u64::MAX)),
            ..self
        }
    }

    /// Whether the items of `period` must still be remembered.
    pub(crate) fn keeps(self, period: u64) -> bool {
        self.period - period <= PERIODS
    }
}

/// The capacity and error rate of each generation.
pub(crate) fn generation_share(capacity: u64, error: f64) -> (u64, f64) {
    (capacity.div_ceil(PERIODS), error / GENERATIONS as f64)
}

pub(crate) fn generation_plan(window: &Plan) -> Plan {
    let mut plan = *window;
    let settings = &mut plan.settings;
    (settings.capacity, settings.error) = generation_share(settings.capacity, settings.error);
    plan.design = Design::Bloom;
    plan
}

impl Window {
    /// A window for `capacity` items in each stretch of `length`. It grows to hold a burst, and
    /// accepts at most the share `error` of items that were not added in its time.
    pub fn new(capacity: u64, error: f64, length: Duration, now: SystemTime) -> Result<Self> {
        Self::with_options(capacity, error, length, now, Options::default())
    }

    /// [`new`](Self::new) with options.
    pub fn with_options(
        capacity: u64,
        error: f64,
        length: Duration,
        now: SystemTime,
        options: Options,
    ) -> Result<Self> {
        let plan = Plan::window_with(capacity, error, length, now, options)?;
        Self::from_plan(&plan, Clock::new(length, now)?)
    }

    pub(crate) fn from_plan(plan: &Plan, clock: Clock) -> Result<Self> {
        Ok(Self {
            settings: plan.settings,
            clock,
            generations: vec![Generation {
                period: clock.period,
                filter: Bloom::from_plan(&generation_plan(plan))?,
            }],
        })
    }

    pub(crate) fn plan(&self) -> Plan {
        Plan {
            settings: self.settings,
            geometry: self.generations[0].filter.plan().geometry,
            design: Design::Window(self.clock),
        }
    }

    /// The least time for which an item is remembered.
    pub fn length(&self) -> Duration {
        Duration::from_millis(self.clock.length_millis)
    }

    /// The items in all generations, expired or not. An item counts once in each that holds it, so
    /// every add that changes the window raises this.
    pub fn len(&self) -> u64 {
        self.at(UNIX_EPOCH).len()
    }

    /// Whether [`len`](Self::len) is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The window as it reads at `now`. Reading never changes it.
    pub fn at(&self, now: SystemTime) -> WindowView<'_> {
        let clock = self.clock.at(now);
        let is_live = |generation: &Generation| clock.keeps(generation.period);
        WindowView {
            window: self,
            live: &self.generations[..self.generations.partition_point(is_live)],
        }
    }

    /// The window for adding at `now`, after an [`advance`](Self::advance).
    pub fn at_mut(
        &mut self,
        now: SystemTime,
        allowance: &mut dyn Allowance,
    ) -> Result<WindowViewMut<'_>> {
        self.advance(now, allowance)?;
        Ok(self.at_last_write())
    }

    /// The window for adding in the period of its last write, as a replica does.
    pub fn at_last_write(&mut self) -> WindowViewMut<'_> {
        WindowViewMut(self)
    }

    /// If `now` is in a later period than the last write, starts a generation for it and frees the
    /// expired ones. Says whether it did.
    pub fn advance(&mut self, now: SystemTime, allowance: &mut dyn Allowance) -> Result<bool> {
        let clock = self.clock.at(now);
        if clock == self.clock {
            return Ok(false);
        }
        let live = self.at(now).live.len();
        // Reusing an expired generation needs no memory, so a steady window is never refused.
        let expired = self.generations.drain(live..).next();
        let filter = match expired {
            Some(mut expired) => {
                expired.filter.clear();
                expired.filter
            }
            None => {
                let plan = generation_plan(&self.plan());
                allowance.claim(plan.bytes())?;
                Bloom::from_plan(&plan)?
            }
        };
        let period = clock.period;
        self.generations.insert(0, Generation { period, filter });
        self.clock = clock;
        Ok(true)
    }

    pub(crate) fn heap_bytes(&self) -> u64 {
        let bytes = |it: &Generation| size_of::<Generation>() as u64 + it.filter.parts.heap_bytes();
        self.generations.iter().map(bytes).sum()
    }

    /// Forgets all items.
    pub fn clear(&mut self) {
        self.generations.truncate(1);
        self.generations[0].filter.clear();
    }

    /// An independent copy, or an error if there is no memory for one.
    pub fn try_clone(&self) -> Result<Self> {
        let copies = self.generations.iter().map(|generation| {
            Ok(Generation {
                period: generation.period,
                filter: generation.filter.try_clone()?,
            })
        });
        Ok(Self {
            generations: copies.collect::<Result<_>>()?,
            ..*self
        })
    }
}

/// A [`Window`] as it reads at one time.
#[derive(Clone, Copy)]
pub struct WindowView<'a> {
    window: &'a Window,
    live: &'a [Generation],
}

impl WindowView<'_> {
    fn filters(&self) -> impl DoubleEndedIterator<Item = &Bloom> {
        self.live.iter().map(|generation| &generation.filter)
    }

    /// The items in the generations that have not expired. An item counts once in each.
    pub fn len(&self) -> u64 {
        self.filters().map(Bloom::len).sum()
    }

    /// Whether [`len`](Self::len) is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The window's parameters and state. Its bytes include expired generations, which the next
    /// write frees.
    pub fn stats(&self) -> Stats {
        let mut stats = self.window.settings.stats(
            self.len(),
            self.filters().map(Bloom::room).sum(),
            self.window.heap_bytes(),
            stats::either(self.filters().map(Bloom::error_now)),
        );
        // Five generations rightly hold more than the capacity, which is that of four.
        if self.filters().all(|it| it.len() <= it.settings.capacity) {
            stats.capacity_now = stats.capacity;
        }
        stats
    }

    /// The layers of the generations that have not expired, oldest first.
    pub fn layers(&self) -> Vec<Layer> {
        let layers = |filter: &Bloom| filter.layers_given(WINDOW_BLOCKED_SHARE);
        self.filters().rev().flat_map(layers).collect()
    }
}

impl Lookup for WindowView<'_> {
    type Hash = ItemHash;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> ItemHash {
        ItemHash::new(item, self.window.settings.options.seed)
    }

    #[inline(always)]
    fn prefetch(&self, hash: ItemHash) {
        for generation in self.live {
            generation.filter.prefetch(hash);
        }
    }

    #[inline(always)]
    fn contains_hash(&self, hash: ItemHash) -> bool {
        for generation in self.live {
            if generation.filter.contains_hash(hash) {
                return true;
            }
        }
        false
    }

    fn contains_block(&self, block: &Block<ItemHash>, items: Items) -> Items {
        self.filters().fold(Items::default(), |found, filter| {
            found | filter.contains_block(block, items - found)
        })
    }
}

/// A [`Window`] that takes adds at one time. An add answers false if the item seemed present, and
/// renews it either way.
pub struct WindowViewMut<'a>(&'a mut Window);

impl WindowViewMut<'_> {
    #[inline(always)]
    fn view(&self, first: usize) -> WindowView<'_> {
        WindowView {
            window: self.0,
            live: &self.0.generations[first..],
        }
    }
}

impl Lookup for WindowViewMut<'_> {
    type Hash = ItemHash;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> ItemHash {
        self.view(0).hash(item)
    }

    #[inline(always)]
    fn prefetch(&self, hash: ItemHash) {
        self.view(0).prefetch(hash);
    }

    #[inline(always)]
    fn contains_hash(&self, hash: ItemHash) -> bool {
        self.view(0).contains_hash(hash)
    }

    fn contains_block(&self, block: &Block<ItemHash>, items: Items) -> Items {
        self.view(0).contains_block(block, items)
    }
}

impl Insert for WindowViewMut<'_> {
    #[inline(always)]
    fn insert_hash(&mut self, hash: ItemHash, allowance: &mut dyn Allowance) -> Result<bool> {
        let new_in_period = self.0.generations[0].filter.insert_hash(hash, allowance)?;
        Ok(new_in_period && !self.view(1).contains_hash(hash))
    }

    fn insert_block(
        &mut self,
        block: &Block<ItemHash>,
        items: Items,
        allowance: &mut dyn Allowance,
    ) -> Changed {
        let newest = &mut self.0.generations[0].filter;
        let changed = newest.insert_block(block, items, allowance);
        let new_in_period = changed.answered_true;
        Changed {
            answered_true: new_in_period - self.view(1).contains_block(block, new_in_period),
            ..changed
        }
    }
}
