//! A sliding window: Bloom filters for consecutive periods, of which the oldest is dropped.

mod view;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use self::view::{WindowView, WindowViewMut};
use crate::plan::{Design, Settings};
use crate::{Allowance, Bloom, Error, Options, Plan, Result};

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
