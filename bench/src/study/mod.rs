//! Measurements other than the cost of an item. Each prints its own tables.

mod latency;
mod many;
mod persist;
mod resident;

use ironbloom_bench::{Call, arguments};

use crate::goals::Goals;
use crate::plan::Plan;

const ADD: Call = arguments("BF.MADD {key}");

pub struct Study {
    /// Picks it on the command line.
    pub name: &'static str,
    pub run: fn(&Plan, &mut Goals),
}

pub const STUDIES: &[Study] = &[latency::STUDY, many::STUDY, resident::STUDY, persist::STUDY];
