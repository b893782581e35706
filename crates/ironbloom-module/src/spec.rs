//! What a client asked of a new filter, and the filter that this makes.

use std::time::{Duration, SystemTime};

use ironbloom::{Allowance, Error, Labels, Options, Plan, redisbloom};
use ironbloom_host::{Context, Failure};

use crate::family::{Family, Layout};
use crate::limits::Budget;
use crate::refusal;
use crate::settings::{self, Settings};
use crate::value::Value;

const CUCKOO_ERROR_RATE: f64 = 0.01;

/// The options of a reserve or an insert. One that is None takes its setting.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Spec {
    pub capacity: Option<u64>,
    pub error: Option<f64>,
    pub expansion: Option<u16>,
    pub nonscaling: bool,
    pub bucket_size: Option<u8>,
    pub max_iterations: Option<u16>,
    pub seed: Option<Seed>,
    pub layout: Option<Layout>,
    pub window: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Seed {
    Fixed(u64),
    Random,
}

/// A [`Spec`] with the settings filled in.
struct Resolved {
    capacity: u64,
    error: f64,
    grows: bool,
    labels: Labels,
}

impl Spec {
    /// The layout that a client's filter gets.
    pub fn layout(&self) -> Layout {
        self.layout.unwrap_or_else(|| Settings::current().layout)
    }

    /// The same for any sender. ironbloom replicates a creation in full, so one that is replayed
    /// with details left open was written by RedisBloom.
    pub fn layout_for(&self, ctx: &Context) -> Layout {
        match ctx.flags().is_replayed() {
            true => Layout::RedisBloom,
            false => self.layout(),
        }
    }

    /// Makes the filter.
    pub fn build(&self, family: Family, ctx: &Context) -> Result<Value, Failure> {
        let (resolved, budget) = (self.resolved(family), &mut Budget::new(Some(ctx), 0));
        if ctx.flags().is_replayed() {
            settings::note_redisbloom_data();
        }
        let built = match self.layout_for(ctx) {
            Layout::Native => {
                let plan = self.plan(family, &resolved, self.seed()?);
                plan.and_then(|plan| plan.build(budget)).map(Value::from)
            }
            Layout::RedisBloom => {
                self.check_no_native_option(family)?;
                match resolved.build_redisbloom(family, budget) {
                    // The parser has checked the ranges, so the rate is too small to be halved.
                    Err(Error::Parameter(_)) => return Err("ERR could not create filter".into()),
                    built => built.map(Value::from),
                }
            }
        };
        built.map_err(|error| refusal::of_creation(ctx, error))
    }

    /// The options of an insert from which RedisBloom would make the same filter, given equal settings.
    pub fn insert_options(&self, family: Family) -> String {
        let Resolved {
            capacity,
            error,
            grows,
            labels,
        } = self.resolved(family);
        let expansion = labels.expansion;
        match (family, grows) {
            (Family::Cuckoo, _) => format!("CAPACITY {capacity}"),
            (_, true) => format!("CAPACITY {capacity} ERROR {error:e} EXPANSION {expansion}"),
            (_, false) => {
                format!("CAPACITY {capacity} ERROR {error:e} EXPANSION {expansion} NONSCALING")
            }
        }
    }

    fn resolved(&self, family: Family) -> Resolved {
        let settings = Settings::current();
        let (capacity, error, default_expansion) = family.pick(
            (
                settings.bf_initial_size,
                settings.bf_error_rate,
                settings.bf_expansion,
            ),
            (
                settings.cf_initial_size,
                CUCKOO_ERROR_RATE,
                settings.cf_expansion,
            ),
        );
        // A window must grow, so a default of "do not grow" does not apply to it.
        let default_expansion = default_expansion.max(self.window.is_some().into());
        let expansion = self.expansion.unwrap_or(default_expansion);
        // RedisBloom reports a cuckoo filter's expansion rounded up, and clients expect that.
        let rounded = redisbloom::Cuckoo::rounded_expansion(expansion);
        Resolved {
            capacity: self.capacity.unwrap_or(capacity),
            error: self.error.unwrap_or(error),
            grows: expansion > 0 && !self.nonscaling,
            labels: Labels {
                expansion: family.pick(expansion, rounded),
                bucket_size: self.bucket_size.unwrap_or(settings.cf_bucket_size),
                max_iterations: self.max_iterations.unwrap_or(settings.cf_max_iterations),
            },
        }
    }

    fn seed(&self) -> Result<u64, Failure> {
        match self.seed {
            None => Ok(Options::default().seed),
            Some(Seed::Fixed(seed)) => Ok(seed),
            Some(Seed::Random) => random(),
        }
    }

    fn plan(&self, family: Family, resolved: &Resolved, seed: u64) -> ironbloom::Result<Plan> {
        let &Resolved {
            capacity,
            error,
            grows,
            labels,
        } = resolved;
        let options = Options {
            seed,
            grows,
            labels,
        };
        match (family, self.window) {
            (Family::Cuckoo, _) => Plan::cuckoo_with(capacity, error, options),
            (Family::Bloom, None) => Plan::bloom_with(capacity, error, options),
            (Family::Bloom, Some(length)) => {
                Plan::window_with(capacity, error, length, SystemTime::now(), options)
            }
        }
    }

    fn check_no_native_option(&self, family: Family) -> Result<(), Failure> {
        let option = match self {
            Self {
                window: Some(_), ..
            } => "WINDOW",
            Self { seed: Some(_), .. } => "SEED",
            Self { error: Some(_), .. } if family == Family::Cuckoo => "ERROR",
            _ => return Ok(()),
        };
        Err(format!("ERR the redisbloom layout has no {option}; use LAYOUT native").into())
    }
}

impl Resolved {
    fn build_redisbloom(
        &self,
        family: Family,
        budget: &mut dyn Allowance,
    ) -> ironbloom::Result<redisbloom::Filter> {
        use redisbloom::{Bloom, Cuckoo, Filter};
        let Labels {
            expansion,
            bucket_size,
            max_iterations,
        } = self.labels;
        match family {
            Family::Bloom => Bloom::new(self.capacity, self.error, expansion, self.grows, budget)
                .map(Filter::Bloom),
            Family::Cuckoo => {
                // A primary's default bucket size may be smaller than this server's.
                let capacity = self.capacity.max(2 * u64::from(bucket_size));
                Cuckoo::new(capacity, bucket_size, max_iterations, expansion, budget)
                    .map(Filter::Cuckoo)
            }
        }
    }
}

/// A number from the operating system's generator.
pub fn random() -> Result<u64, Failure> {
    getrandom::u64().map_err(|error| format!("ERR no random number is available: {error}").into())
}
