//! What a scenario is made of.

use ironbloom::Simd;
use ironbloom_bench::{Call, arguments};
use ironbloom_testkit::{Client, Module, Protocol};

use crate::plan::Plan;

/// A small filter is filled too soon to be timed, so as many are made as take this many items.
pub const LEAST_ADDS: u64 = 600_000;
/// Small batches get fewer items, since each round trip costs as much as hundreds of them.
pub const MOST_ROUND_TRIPS: u64 = 20_000;

/// Costs the server the parsing and the replies of a batch, and touches no filter.
pub const DO_NOTHING: Call = arguments("BF.MEXISTS missing");

/// Two ways to do the same job, to be measured side by side.
#[derive(Clone, Copy)]
pub struct Scenario {
    /// Picks it on the command line.
    pub name: &'static str,
    /// Says what is compared.
    pub about: &'static str,
    /// Items that a filter ends up holding.
    pub items: u64,
    /// Filters that get the same work in turn, each with items of its own.
    pub filters: u64,
    /// The most items in each pass of checks or deletes.
    pub checks: u64,
    /// Items in each round trip.
    pub batch: u64,
    pub protocol: Protocol,
    /// Appends the item that has a given number, which is below 10^10.
    pub item: fn(u64, &mut Vec<u8>),
    /// What ironbloom is compared with.
    pub baseline: Side,
    /// ironbloom.
    pub subject: Side,
    /// What is timed, in order, each with the least ratio of baseline to subject that is wanted.
    pub works: &'static [(Work, Option<f64>)],
    /// The most memory that is wanted.
    pub memory: Option<MemoryTarget>,
}

impl Scenario {
    /// With the counts that are really sent.
    pub fn sized(self, plan: &Plan) -> Self {
        let most = MOST_ROUND_TRIPS * self.batch;
        let items = plan.shrunk(self.items).next_multiple_of(self.batch);
        let adds = plan.shrunk(LEAST_ADDS.min(most));
        Self {
            items,
            filters: if items == 0 { 1 } else { adds.div_ceil(items) },
            checks: plan.shrunk(self.checks.min(most)),
            ..self
        }
    }

    /// The items of all its filters.
    pub fn members(&self) -> u64 {
        self.items * self.filters
    }
}

/// One of the two ways.
#[derive(Clone, Copy)]
pub struct Side {
    pub module: Module,
    pub load_arguments: &'static str,
    /// Stands for `{error}` in the load arguments and in the starting command.
    pub error: &'static str,
    /// The instruction set, if not the one that the module picks.
    pub simd: Option<Simd>,
    pub start: Start,
    pub add: Call,
    pub check: Call,
    pub delete: Call,
}

impl Side {
    pub fn call(&self, work: Work) -> Call {
        match work {
            Work::Add => self.add,
            Work::Hit | Work::Miss => self.check,
            Work::Delete => self.delete,
        }
    }
}

/// What is under the key before anything is timed.
#[derive(Clone, Copy)]
pub enum Start {
    Nothing,
    /// What this command makes, with `{key}` and `{items}` replaced by a filter's name and count.
    Command(&'static str),
    /// The one filter that this function makes and fills with the scenario's items.
    Filled(fn(&mut Client, &Scenario)),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Adds all the items.
    Add,
    /// Checks items from all over the filter.
    Hit,
    /// Checks distinct items that were never added.
    Miss,
    /// Deletes items from all over the filter.
    Delete,
}

#[derive(Clone, Copy)]
pub enum MemoryTarget {
    BitsPerItem(f64),
    Baseline,
}
