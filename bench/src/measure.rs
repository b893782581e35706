//! Runs a scenario on fresh servers, with the two sides taking turns in short slices.

use ironbloom_bench::Pass;
use ironbloom_bench::table::{median, sorted};

use crate::contender::{Contender, Run};
use crate::pair::Pair;
use crate::plan::Plan;
use crate::scenario::{Scenario, Work};

/// A turn's seconds of server CPU: so short that both sides see the same state of the machine.
const SLICE_SECONDS: f64 = 0.05;
/// A filter of up to this many items may fit the CPU's cache, from which the other side's turn
/// evicts it. Its turns grow towards a tenth of its items, so that fetching it again weighs little.
const MOST_CACHED_ITEMS: u64 = 16_000_000;
const LONGEST_SLICE_SECONDS: f64 = 0.4;

/// All runs of a scenario.
pub struct Outcome {
    pub scenario: Scenario,
    pub runs: Vec<Pair<Run>>,
}

impl Outcome {
    /// Each side's median of a figure.
    pub fn median(&self, figure: impl Fn(&Run) -> f64) -> Pair<f64> {
        let of_side = |runs: &Vec<&Run>| median(runs.iter().copied().map(&figure));
        Pair::gather(&self.runs).map(|runs| of_side(runs).expect("a run"))
    }

    /// The baseline's CPU over ironbloom's for one of the works, in each run, from low to high.
    pub fn ratios(&self, work: usize) -> Vec<f64> {
        let cpu = |run: &Run| run.passes[work].cpu_per_item();
        let ratio = |run: &Pair<Run>| Some(cpu(run.theirs.as_ref()?) / cpu(&run.ours));
        sorted(self.runs.iter().filter_map(ratio))
    }
}

pub fn measure(scenario: Scenario, plan: &Plan) -> Outcome {
    let run_once = |run: u64| {
        let start = |side| Contender::start(scenario, side);
        let mut sides = Pair {
            theirs: scenario
                .baseline
                .module
                .find()
                .map(|_| start(scenario.baseline)),
            ours: start(scenario.subject),
        };
        // Each run has strangers of its own, so that the runs add up to a better measure of the error.
        let first_stranger = scenario.members() + run * scenario.checks;
        for &(work, _) in scenario.works {
            take_turns(&scenario, &mut sides, work, first_stranger);
        }
        sides.map(|side| side.run.clone())
    };
    Outcome {
        scenario,
        runs: plan.runs_of(scenario.name).map(run_once).collect(),
    }
}

fn take_turns(scenario: &Scenario, sides: &mut Pair<Contender>, work: Work, first_stranger: u64) {
    let count = match work {
        Work::Add => scenario.members(),
        Work::Hit | Work::Miss => scenario.checks,
        Work::Delete => scenario.checks.min(scenario.members()),
    };
    let mut turns: Vec<_> = sides
        .iter_mut()
        .map(|side| (side.connect(), Pass::default(), side))
        .collect();
    let (mut done, mut slice) = (0, 10 * scenario.batch);
    while done < count {
        let (positions, mut all_sides) = (done..count.min(done + slice), Pass::default());
        for (connection, total, side) in &mut turns {
            let pass = side.perform(connection, work, positions.clone(), first_stranger);
            *total += pass;
            all_sides += pass;
        }
        (done, slice) = (positions.end, next_slice(scenario, all_sides));
    }
    for (connection, total, side) in turns {
        drop(connection);
        side.finish(work, total);
    }
}

/// The items of each side's next turn, in whole batches.
fn next_slice(scenario: &Scenario, last: Pass) -> u64 {
    let items_in = |seconds: f64| (seconds * 1e9 / last.cpu_per_item().max(1.0)) as u64;
    let may_be_cached = scenario.items <= MOST_CACHED_ITEMS;
    let wanted = if may_be_cached {
        scenario.items / 10
    } else {
        0
    };
    let items = wanted.clamp(items_in(SLICE_SECONDS), items_in(LONGEST_SLICE_SECONDS));
    items.max(1).next_multiple_of(scenario.batch)
}
