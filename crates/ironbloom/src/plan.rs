//! Every decision about a new filter, made once so that each copy of it comes out the same.

use std::time::{Duration, SystemTime};

use crate::blocked::{Blocked, Geometry};
use crate::table::{Shape, Size, Table};
use crate::window::{self, Clock};
use crate::{Allowance, Bloom, Cuckoo, Error, Filter, MAX_CAPACITY, MIN_ERROR, Result, Window};

/// A growing Bloom filter up to this capacity is a table from the start. Nobody chose such a size,
/// so it will probably be passed, and a table alone grows in less memory than one behind a filter.
const SMALL_BLOOM: u64 = 100;

/// A growing cuckoo filter up to this capacity starts at the smallest size and grows as needed.
const SMALL_CUCKOO: u64 = 1024;

/// The part of a growing Bloom filter's error that the blocked filter gets. The rest is for the
/// table that takes the items past the capacity.
pub(crate) const BLOCKED_SHARE: f64 = 0.8;

/// A check of a window reads five filters, so each gets a larger share and spends it on fewer cache
/// lines: one at an error of 0.01. The items of a burst pay for that with two more bits.
pub(crate) const WINDOW_BLOCKED_SHARE: f64 = 0.95;

/// The kinds of native filter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A [`Bloom`] filter.
    Bloom,
    /// A [`Cuckoo`] filter.
    Cuckoo,
    /// A [`Window`].
    Window,
}

/// The choices about a filter that have a default.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    /// The hash seed, 0 by default. Only filters with equal seeds have a union. Pick a secret,
    /// random one if somebody might choose items to be false positives.
    pub seed: u64,
    /// Whether the filter takes items past its capacity. It does by default.
    pub grows: bool,
    /// Values that are kept with the filter and have no effect on it.
    pub labels: Labels,
}

/// RedisBloom's tuning options, which a native filter does not need but reports as they were given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Labels {
    /// `EXPANSION`.
    pub expansion: u16,
    /// `BUCKETSIZE`.
    pub bucket_size: u8,
    /// `MAXITERATIONS`.
    pub max_iterations: u16,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            grows: true,
            labels: Labels::default(),
        }
    }
}

impl Default for Labels {
    fn default() -> Self {
        Self {
            expansion: 2,
            bucket_size: 2,
            max_iterations: 20,
        }
    }
}

/// What the user asked for, and the shape of table that it takes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Settings {
    pub capacity: u64,
    pub error: f64,
    pub options: Options,
    pub shape: Shape,
}

impl Settings {
    /// The size at which a cuckoo filter's table starts.
    pub(crate) fn cuckoo_size(&self) -> Size {
        match self.options.grows && self.capacity <= SMALL_CUCKOO {
            true => Size::SMALLEST,
            false => self.shape.size_for(self.capacity),
        }
    }
}

/// A filter that is sized but not yet allocated.
///
/// ```
/// use ironbloom::{Plan, Unlimited};
///
/// let plan = Plan::bloom(1_000_000, 0.01)?;
/// assert!(plan.bytes() < 1_400_000);
/// assert!(plan.build(&mut 1000_u64).is_err());
/// assert_eq!(plan.build(&mut Unlimited)?.stats().capacity, 1_000_000);
/// # Ok::<(), ironbloom::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Plan {
    pub(crate) settings: Settings,
    /// The blocked part of a Bloom filter, or of each generation of a window.
    pub(crate) geometry: Option<Geometry>,
    pub(crate) design: Design,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Design {
    Bloom,
    Cuckoo,
    Window(Clock),
}

impl Plan {
    /// A Bloom filter that grows. It is smallest and fastest while it holds at most `capacity`.
    pub fn bloom(capacity: u64, error: f64) -> Result<Self> {
        Self::bloom_with(capacity, error, Options::default())
    }

    /// [`bloom`](Self::bloom) with options.
    pub fn bloom_with(capacity: u64, error: f64, options: Options) -> Result<Self> {
        check(capacity, error)?;
        let (geometry, shape) =
            bloom_parts(capacity, error, options.grows.then_some(BLOCKED_SHARE));
        Ok(Self {
            settings: Settings {
                capacity,
                error,
                options,
                shape,
            },
            geometry,
            design: Design::Bloom,
        })
    }

    /// A cuckoo filter that grows, with room set aside for `capacity` items.
    pub fn cuckoo(capacity: u64, error: f64) -> Result<Self> {
        Self::cuckoo_with(capacity, error, Options::default())
    }

    /// [`cuckoo`](Self::cuckoo) with options.
    pub fn cuckoo_with(capacity: u64, error: f64, options: Options) -> Result<Self> {
        check(capacity, error)?;
        Ok(Self {
            settings: Settings {
                capacity,
                error,
                options,
                shape: Shape::for_error(error),
            },
            geometry: None,
            design: Design::Cuckoo,
        })
    }

    /// A sliding window of the given length, for `capacity` items in that time, that starts `now`.
    pub fn window(capacity: u64, error: f64, length: Duration, now: SystemTime) -> Result<Self> {
        Self::window_with(capacity, error, length, now, Options::default())
    }

    /// [`window`](Self::window) with options. A window must grow, to hold a burst.
    pub fn window_with(
        capacity: u64,
        error: f64,
        length: Duration,
        now: SystemTime,
        options: Options,
    ) -> Result<Self> {
        check(capacity, error)?;
        if !options.grows {
            return Err(Error::Parameter(
                "a window must be able to grow, or a burst of items would be refused",
            ));
        }
        let (each_capacity, each_error) = window::generation_share(capacity, error);
        let (geometry, shape) = bloom_parts(each_capacity, each_error, Some(WINDOW_BLOCKED_SHARE));
        Ok(Self {
            settings: Settings {
                capacity,
                error,
                options,
                shape,
            },
            geometry,
            design: Design::Window(Clock::new(length, now)?),
        })
    }

    /// The kind of filter that this plan builds.
    pub fn kind(&self) -> Kind {
        match self.design {
            Design::Bloom => Kind::Bloom,
            Design::Cuckoo => Kind::Cuckoo,
            Design::Window(_) => Kind::Window,
        }
    }

    /// The memory that the filter takes when it holds its capacity.
    pub fn bytes(&self) -> u64 {
        let part_bytes = |settings: Settings| match self.geometry {
            Some(geometry) => Blocked::planned_bytes(geometry),
            None => {
                let size = settings.shape.size_for(settings.capacity);
                Table::planned_bytes(settings.shape, size)
            }
        };
        let parts = match self.design {
            Design::Bloom | Design::Cuckoo => part_bytes(self.settings),
            Design::Window(_) => {
                let generation = part_bytes(window::generation_plan(self).settings);
                window::GENERATIONS as u64 * (generation + size_of::<Bloom>() as u64)
            }
        };
        size_of::<Filter>() as u64 + parts
    }

    /// Allocates the filter, if `allowance` grants its [`bytes`](Self::bytes).
    pub fn build(&self, allowance: &mut dyn Allowance) -> Result<Filter> {
        allowance.claim(self.bytes())?;
        Ok(match self.design {
            Design::Bloom => Filter::Bloom(Bloom::from_plan(self)?),
            Design::Cuckoo => Filter::Cuckoo(Cuckoo::from_settings(self.settings)?),
            Design::Window(clock) => Filter::Window(Window::from_plan(self, clock)?),
        })
    }
}

pub(crate) fn check(capacity: u64, error: f64) -> Result<()> {
    if !(MIN_ERROR..1.0).contains(&error) {
        return Err(Error::ErrorRate(error));
    }
    if !(1..=MAX_CAPACITY).contains(&capacity) {
        return Err(Error::Capacity(capacity));
    }
    Ok(())
}

/// Divides a Bloom filter's error between its blocked part and its table. One that may not grow has
/// no `share`, since its blocked part gets all.
fn bloom_parts(capacity: u64, error: f64, share: Option<f64>) -> (Option<Geometry>, Shape) {
    let Some(share) = share else {
        let geometry = Geometry::sized(capacity, error, error);
        return (Some(geometry), Shape::for_error(error));
    };
    if capacity <= SMALL_BLOOM {
        return (None, Shape::for_error(error));
    }
    let blocked_error = error * share;
    let probes_as_for = blocked_error * share / BLOCKED_SHARE;
    let geometry = Geometry::sized(capacity, blocked_error, probes_as_for);
    (Some(geometry), Shape::for_error(error - blocked_error))
}
