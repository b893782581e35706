//! The options that describe a new filter.

use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use ironbloom::{Kind, Options, Plan, Unlimited};

use super::{Description, Local, shards};
use crate::output;
use crate::units::{self, parse_count, parse_duration, parse_rate};

pub const DEFAULT_ERROR: f64 = 0.01;

/// With no capacity given, a filter starts at its smallest and grows.
const DEFAULT_CAPACITY: u64 = 100;

/// Rates are printed to three digits, and may be typed back so.
const ROUNDING: f64 = 1.005;

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "A new filter")]
pub struct Spec {
    /// The items to expect, such as 100M. A filter grows past it, but is smallest within it
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub capacity: Option<u64>,
    /// The share of other items that may seem present [default: 1%, and 1e-9 for dedup]
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    pub error: Option<f64>,
    /// Make a cuckoo filter, from which items can be removed
    #[arg(long, conflicts_with = "window")]
    pub cuckoo: bool,
    /// Forget an item this long after its last add, such as 90, 15m or 7d
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub window: Option<Duration>,
    /// Spread the filter over this many keys of a cluster
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=shards::MOST.into()))]
    pub shards: Option<u32>,
    /// The hash seed: a number, or "random" if others may choose the items [default: 0]
    #[arg(long, value_name = "N|random", value_parser = parse_seed)]
    pub seed: Option<u64>,
    /// The error rate of a new filter when `error` is not given, if it is not [`DEFAULT_ERROR`].
    #[arg(skip)]
    pub usual_error: Option<f64>,
}

fn parse_seed(text: &str) -> Result<u64, &'static str> {
    match text.eq_ignore_ascii_case("random") {
        true => Ok(super::random() >> 1),
        false => text.parse().map_err(|_| "expected a number, or \"random\""),
    }
}

impl Spec {
    pub fn kind(&self) -> Kind {
        match (self.cuckoo, self.window) {
            (true, _) => Kind::Cuckoo,
            (false, Some(_)) => Kind::Window,
            (false, None) => Kind::Bloom,
        }
    }

    pub fn asked_error(&self) -> Option<f64> {
        self.error.or(self.usual_error)
    }

    /// The capacity of each key or file.
    pub fn part_capacity(&self) -> u64 {
        let shards = self.shards.unwrap_or(1).into();
        (self.capacity).map_or(DEFAULT_CAPACITY, |all| all.div_ceil(shards))
    }

    pub fn plan(&self) -> ironbloom::Result<Plan> {
        let capacity = self.part_capacity();
        let error = self.asked_error().unwrap_or(DEFAULT_ERROR);
        let options = Options {
            seed: self.seed.unwrap_or_default(),
            ..Options::default()
        };
        match self.window {
            Some(length) => Plan::window_with(capacity, error, length, SystemTime::now(), options),
            None if self.cuckoo => Plan::cuckoo_with(capacity, error, options),
            None => Plan::bloom_with(capacity, error, options),
        }
    }

    pub fn build(&self) -> Result<Local> {
        ensure!(self.shards.is_none(), "--shards needs a server's key");
        Ok(Local::Native(self.plan()?.build(&mut Unlimited)?))
    }

    /// Refuses an existing filter that would not do what the options ask.
    pub fn check(&self, found: &Description) -> Result<()> {
        const EXISTS: &str = "the filter exists, and";
        ensure!(
            !self.cuckoo || found.kind == Kind::Cuckoo,
            "{EXISTS} is not a cuckoo filter"
        );
        ensure!(
            self.window.is_none() || self.window == found.window,
            "{EXISTS} does not have that window"
        );
        ensure!(
            self.shards.is_none() || self.shards == found.shards,
            "{EXISTS} does not have that number of shards"
        );
        if let Some((asked, promised)) = self.error.zip(found.error_promised) {
            let (rate, is_kept) = (units::rate(promised), promised <= asked * ROUNDING);
            ensure!(is_kept, "{EXISTS} has an error rate of {rate}");
        }
        if let (None, Some(usual), Some(promised)) =
            (self.error, self.usual_error, found.error_promised)
            && promised > usual * ROUNDING
        {
            let rate = units::rate(promised);
            output::note(format_args!(
                "this filter drops up to {rate} of new lines; --error {rate} silences this note"
            ));
        }
        Ok(())
    }
}
