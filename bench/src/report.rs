//! Prints outcomes as Markdown tables.

use ironbloom_bench::Pass;
use ironbloom_bench::table::{cell, figure, heading, median, row, sorted, verdict};

use crate::measure::{Outcome, Run};
use crate::scenario::{MemoryTarget, Work};

pub fn print(outcomes: &[Outcome]) {
    print_scenarios(outcomes);
    print_speed(outcomes);
    print_memory_and_error(outcomes);
}

fn print_scenarios(outcomes: &[Outcome]) {
    heading(
        "Scenarios",
        &["Scenario", "Items", "Batch", "Baseline", "What"],
    );
    for Outcome { scenario, .. } in outcomes {
        row(&[
            scenario.name.to_owned(),
            scenario.items.to_string(),
            scenario.batch.to_string(),
            scenario.baseline.module.to_string(),
            scenario.about.to_owned(),
        ]);
    }
}

fn print_speed(outcomes: &[Outcome]) {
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
    for Outcome {
        scenario,
        baseline,
        subject,
    } in outcomes
    {
        for (index, &(work, target)) in scenario.works.iter().enumerate() {
            let cpu = |run: &Run| run.passes[index].cpu_per_item();
            let throughput = |run: &Run| run.passes[index].throughput();
            // Ratios are taken within a run, whose two sides saw the same state of the machine.
            let ratios = sorted(
                baseline
                    .iter()
                    .zip(subject)
                    .map(|(theirs, ours)| cpu(theirs) / cpu(ours)),
            );
            let ratio = median(ratios.iter().copied());
            let range = ratios.first().zip(ratios.last());
            row(&[
                scenario.name.to_owned(),
                format!("{work:?}").to_lowercase(),
                figure(median(baseline.iter().map(cpu)), 1),
                figure(median(subject.iter().map(cpu)), 1),
                figure(ratio, 2),
                cell(range.map(|(low, high)| format!("{low:.2}–{high:.2}"))),
                cell(target.map(|target| {
                    verdict(&target.to_string(), ratio.map(|ratio| ratio >= target))
                })),
                figure(median(baseline.iter().map(throughput)), 1),
                figure(median(subject.iter().map(throughput)), 1),
            ]);
        }
    }
}

fn print_memory_and_error(outcomes: &[Outcome]) {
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
    for Outcome {
        scenario,
        baseline,
        subject,
    } in outcomes.iter().filter(|outcome| outcome.scenario.items > 0)
    {
        let bits = |runs: &[Run]| {
            median(
                runs.iter()
                    .map(|run| run.bytes as f64 * 8.0 / scenario.items as f64),
            )
        };
        let within = |limit: Option<f64>| Some(bits(subject)? <= limit?);
        let misses = scenario
            .works
            .iter()
            .position(|&(work, _)| work == Work::Miss);
        let error = |runs: &[Run]| {
            cell(misses.and_then(|index| error(runs.iter().map(|run| run.passes[index]))))
        };
        row(&[
            scenario.name.to_owned(),
            figure(bits(baseline), 2),
            figure(bits(subject), 2),
            cell(scenario.memory.map(|target| match target {
                MemoryTarget::BitsPerItem(limit) => {
                    verdict(&limit.to_string(), within(Some(limit)))
                }
                MemoryTarget::Baseline => verdict("the baseline's", within(bits(baseline))),
            })),
            error(baseline),
            error(subject),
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
