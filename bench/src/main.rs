//! Measures ironbloom and RedisBloom side by side on the same server program.

mod catalogue;
mod chart;
mod contender;
mod filled;
mod goals;
mod items;
mod measure;
mod pair;
mod plan;
mod report;
mod scenario;
mod study;

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::{fs, process};

use clap::Parser;
use ironbloom_testkit::{Module, Program};

use crate::goals::Goals;
use crate::plan::Plan;
use crate::study::STUDIES;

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
    /// Draws SVG charts of what was measured into this folder
    #[arg(long, value_name = "DIR")]
    charts: Option<PathBuf>,
}

fn known_prefix(prefix: &str) -> Result<String, String> {
    let scenarios = catalogue::all().map(|scenario| scenario.name);
    let names: Vec<_> = scenarios
        .chain(STUDIES.iter().map(|study| study.name))
        .collect();
    if names.iter().any(|name| name.starts_with(prefix)) {
        Ok(prefix.to_owned())
    } else {
        Err(format!("the scenarios are {}", names.join(", ")))
    }
}

fn main() {
    let options = Options::parse();
    let plan = Plan {
        runs: options.runs.get(),
        shrink: options.shrink.get(),
        charts: options.charts,
    };
    if let Some(folder) = &plan.charts
        && let Err(error) = fs::create_dir_all(folder)
    {
        eprintln!("cannot make the folder {}: {error}", folder.display());
        process::exit(1);
    }
    println!(
        "{}; the median of {} runs.",
        Program::under_test(),
        plan.runs
    );
    if plan.shrink > 1 {
        println!(
            "Item counts are divided by {}, so the targets do not apply.",
            plan.shrink
        );
    }
    if Module::RedisBloom.find().is_none() {
        println!("REDISBLOOM_SO does not name a file, so ironbloom is measured alone.");
    }

    let prefixes = options.scenarios;
    let is_picked =
        |name: &str| prefixes.is_empty() || prefixes.iter().any(|prefix| name.starts_with(prefix));
    let mut goals = Goals::default();
    let outcomes: Vec<_> = catalogue::all()
        .filter(|scenario| is_picked(scenario.name))
        .map(|scenario| measure::measure(scenario.sized(&plan), &plan))
        .collect();
    if !outcomes.is_empty() {
        report::print(&outcomes, &mut goals);
        chart::cpu::draw(&plan, &outcomes);
    }
    for study in STUDIES.iter().filter(|study| is_picked(study.name)) {
        (study.run)(&plan, &mut goals);
    }
    goals.print_ranking();
}
