//! Prints outcomes as Markdown tables.

use ironbloom_bench::table::{cell, figure, heading, median, row};
use ironbloom_bench::{Packing, Pass};

use crate::goals::{Goals, Target};
use crate::measure::Outcome;
use crate::pair::Pair;
use crate::scenario::{MemoryTarget, Work};

pub fn print(outcomes: &[Outcome], goals: &mut Goals) {
    print_scenarios(outcomes);
    print_speed(outcomes, goals);
    print_memory_and_error(outcomes, goals);
}

fn print_scenarios(outcomes: &[Outcome]) {
    heading(
        "Scenarios",
        &["Scenario", "Items", "Filters", "Batch", "Baseline", "What"],
    );
    for Outcome { scenario, .. } in outcomes {
        row(&[
            scenario.name.to_owned(),
            scenario.items.to_string(),
            scenario.filters.to_string(),
            scenario.batch.to_string(),
            scenario.baseline.module.to_string(),
            scenario.about.to_owned(),
        ]);
    }
}

fn print_speed(outcomes: &[Outcome], goals: &mut Goals) {
    heading(
        "Speed: server CPU in ns an item, and millions of items a second at the client",
        &[
            "Scenario",
            "Work",
            "Baseline, ns",
            "ironbloom, ns",
            "Times better",
            "Range",
            "Target",
            "Baseline, M/s",
            "ironbloom, M/s",
        ],
    );
    for outcome in outcomes {
        let name = outcome.scenario.name;
        for (index, &(work, target)) in outcome.scenario.works.iter().enumerate() {
            let cpu = outcome.median(|run| run.passes[index].cpu_per_item());
            let throughput = outcome.median(|run| run.passes[index].throughput());
            let ratios = outcome.ratios(index);
            let ratio = median(ratios.iter().copied());
            let range = ratios.first().zip(ratios.last());
            let work = format!("{work:?}").to_lowercase();
            let what = format!("{work}, times better");
            row(&[
                name.to_owned(),
                work,
                figure(cpu.theirs, 1),
                format!("{:.1}", cpu.ours),
                figure(ratio, 2),
                cell(range.map(|(low, high)| format!("{low:.2}–{high:.2}"))),
                cell(target.map(|least| goals.judge(name, &what, ratio, Target::AtLeast(least)))),
                figure(throughput.theirs, 2),
                format!("{:.2}", throughput.ours),
            ]);
        }
    }
}

fn print_memory_and_error(outcomes: &[Outcome], goals: &mut Goals) {
    heading(
        "Memory in bits an item by `used_memory`, and the measured error",
        &[
            "Scenario",
            "Baseline, bits",
            "ironbloom, bits",
            "Target",
            "Baseline, error",
            "ironbloom, error",
        ],
    );
    // Lua's garbage counts in `used_memory`, and would pass for the filter.
    let shows_a_filter = |outcome: &&Outcome| {
        outcome.scenario.items > 0
            && !matches!(outcome.scenario.subject.add.packing, Packing::Script)
    };
    for outcome in outcomes.iter().filter(shows_a_filter) {
        let scenario = &outcome.scenario;
        let bits = outcome.median(|run| run.bytes as f64 * 8.0 / scenario.members() as f64);
        let limit = scenario.memory.and_then(|target| match target {
            MemoryTarget::BitsPerItem(limit) => Some(limit),
            MemoryTarget::Baseline => bits.theirs,
        });
        let judge = |limit| {
            goals.judge(
                scenario.name,
                "bits an item",
                Some(bits.ours),
                Target::AtMost(limit),
            )
        };
        let misses = scenario
            .works
            .iter()
            .position(|&(work, _)| work == Work::Miss);
        let errors = Pair::gather(&outcome.runs)
            .map(|runs| misses.and_then(|index| error(runs.iter().map(|run| run.passes[index]))));
        row(&[
            scenario.name.to_owned(),
            figure(bits.theirs, 2),
            format!("{:.2}", bits.ours),
            cell(limit.map(judge)),
            cell(errors.theirs.flatten()),
            cell(errors.ours),
        ]);
    }
}

/// The share of strangers accepted over all runs, with the counts where they are too few to trust it.
fn error(misses: impl Iterator<Item = Pass>) -> Option<String> {
    let (accepted, strangers) = misses
        .map(|pass| (pass.ones, pass.items))
        .reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
    let rate = format!("{:.1e}", accepted as f64 / strangers as f64);
    Some(if accepted < 100 {
        format!("{rate} ({accepted} of {strangers})")
    } else {
        rate
    })
}
