//! Measures the `ironbloom` command as a user runs it: whole processes, on files in the page cache.

mod process;
mod scenarios;

use std::num::NonZeroU64;
use std::path::PathBuf;

use clap::Parser;
use ironbloom_bench::table::heading;
use tempfile::TempDir;

use crate::scenarios::Bench;

/// Measures the ironbloom command beside awk and redis-cli, and prints a Markdown table.
#[derive(Parser)]
struct Options {
    /// Scenarios to run; cli is the default, and means all but cli-100m
    #[arg(value_parser = ["cli", "cli-file", "cli-dedup", "cli-load", "cli-100m"], default_value = "cli")]
    scenarios: Vec<String>,
    /// The ironbloom program
    #[arg(long)]
    program: PathBuf,
    /// Runs to take the median of
    #[arg(long, default_value = "5")]
    runs: NonZeroU64,
    /// Divides all item counts, for a quick trial to which the targets do not apply
    #[arg(long, default_value = "1")]
    shrink: NonZeroU64,
}

fn main() {
    let options = Options::parse();
    let bench = Bench {
        program: options.program,
        folder: TempDir::with_prefix("ironbloom-bench-").expect("a temporary folder"),
        runs: options.runs.get(),
        shrink: options.shrink.get(),
    };
    heading(
        &format!("The command line: the median of {} runs", bench.runs),
        &[
            "Scenario",
            "Work",
            "Lines",
            "Seconds",
            "CPU seconds",
            "Million lines/s",
            "Peak MiB",
            "Result",
        ],
    );
    let is_picked = |name: &str| options.scenarios.iter().any(|picked| picked == name);
    if is_picked("cli") || is_picked("cli-file") {
        bench.file("cli-file", 30_000_000);
    }
    if is_picked("cli") || is_picked("cli-dedup") {
        bench.dedup();
    }
    if is_picked("cli") || is_picked("cli-load") {
        bench.server("cli-load", 30_000_000);
    }
    if is_picked("cli-100m") {
        bench.file("cli-100m", 100_000_000);
        bench.server("cli-100m", 100_000_000);
    }
}
