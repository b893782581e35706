//! Measurements other than the cost of an item. Each prints its own tables.

mod latency;
mod many;
mod persist;
mod resident;

use ironbloom_bench::Call;

use crate::goals::Goals;
use crate::plan::Plan;
use crate::scenario::arguments;

const ADD: Call = arguments("BF.MADD {key}");
/// Costs the server the parsing and the replies of [`ADD`], and touches no filter.
const DO_NOTHING: Call = arguments("BF.MEXISTS missing");

pub struct Study {
    /// Picks it on the command line.
    pub name: &'static str,
    pub run: fn(&Plan, &mut Goals),
}

pub const STUDIES: &[Study] = &[latency::STUDY, many::STUDY, resident::STUDY, persist::STUDY];
