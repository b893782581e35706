//! Measures ironbloom and RedisBloom side by side on the same server program.

mod catalogue;
mod filled;
mod goals;
mod measure;
mod plan;
mod report;
mod scenario;
mod study;

use std::num::NonZeroU64;

use clap::Parser;
use ironbloom_testkit::{Module, Program};

use crate::catalogue::SCENARIOS;
use crate::goals::Goals;
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::study::STUDIES;

/// Enough to pass over a filter far larger than any cache, and to measure an error of 1e-4.
const CHECKS: u64 = 3_000_000;

/// Small batches get fewer checks, since each round trip costs as much as hundreds of items.
const MOST_ROUND_TRIPS: u64 = 20_000;

/// Measures ironbloom and RedisBloom (from REDISBLOOM_SO) side by side, and prints Markdown tables.
#[derive(Parser)]
struct Options {
    /// Scenarios to run, each by the start of its name [default: all]
    #[arg(value_parser = known_prefix)]
    scenarios: Vec<String>,
    /// Runs to take the median of
    #[arg(long, default_value = "5")]
    runs: NonZeroU64,
    /// Divides all item counts, for a quick trial to which the targets do not apply
    #[arg(long, default_value = "1")]
    shrink: NonZeroU64,
}

fn known_prefix(prefix: &str) -> Result<String, String> {
    let names: Vec<_> = SCENARIOS
        .iter()
        .map(|scenario| scenario.name)
        .chain(STUDIES.iter().map(|study| study.name))
        .collect();
    if names.iter().any(|name| name.starts_with(prefix)) {
        Ok(prefix.to_owned())
    } else {
        Err(format!("the scenarios are {}", names.join(", ")))
    }
}

fn main() {
    let Options {
        scenarios,
        runs,
        shrink,
    } = Options::parse();
    let shrunk = |count: u64| count.div_ceil(shrink.get());
    let checks = shrunk(CHECKS);
    println!(
        "{}; the median of {runs} runs, each with up to {checks} checks of each kind.",
        Program::under_test()
    );
    if shrink.get() > 1 {
        println!("Item counts are divided by {shrink}, so the targets do not apply.");
    }
    if Module::RedisBloom.find().is_none() {
        println!("REDISBLOOM_SO does not name a file, so ironbloom is measured alone.");
    }

    let is_picked = |name: &str| {
        scenarios.is_empty() || scenarios.iter().any(|prefix| name.starts_with(prefix))
    };
    let outcomes: Vec<_> = SCENARIOS
        .iter()
        .filter(|scenario| is_picked(scenario.name))
        .map(|scenario| Scenario {
            items: shrunk(scenario.items),
            ..*scenario
        })
        .map(|scenario| {
            let checks = checks.min(MOST_ROUND_TRIPS * scenario.batch);
            measure::measure(scenario, runs.get(), checks)
        })
        .collect();
    if !outcomes.is_empty() {
        report::print(&outcomes);
    }
    let plan = Plan {
        runs: runs.get(),
        shrink: shrink.get(),
    };
    let mut goals = Goals::default();
    for study in STUDIES.iter().filter(|study| is_picked(study.name)) {
        (study.run)(&plan, &mut goals);
    }
    goals.print_ranking();
}
