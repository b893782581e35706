//! The resident memory of a growing filter, after each batch of a load and once it has settled.

use std::ops::Range;
use std::time::Duration;
use std::{fs, thread};

use ironbloom_bench::Connection;
use ironbloom_bench::table::{cell, figure, heading, median, row};
use ironbloom_testkit::{Module, Protocol, Server};

use super::{ADD, Study};
use crate::chart;
use crate::goals::{Goals, Target};
use crate::items::address;
use crate::pair::Pair;
use crate::plan::{Plan, batches};
use crate::scenario::DO_NOTHING;

pub const STUDY: Study = Study {
    name: "resident",
    run,
};

const ITEMS: u64 = 10_000_000;
/// Up to here both filters are under 1 MiB, which the server's buffers and caches rival.
const EARLY_ITEMS: u64 = 200_000;
/// Twice the time over which jemalloc gives freed pages back.
const SETTLING_MS: u64 = 20_000;
const MOST_OF_USED_MEMORY: f64 = 1.2;
const MIB: f64 = 1024.0 * 1024.0;

/// One module's MiB above the empty server's.
struct Run {
    /// The most that was resident in each batch.
    samples: Vec<f64>,
    settled: f64,
    used: f64,
}

/// Both modules' resident MiB at the same count of items.
struct Moment {
    items: u64,
    theirs: f64,
    ours: f64,
}

fn run(plan: &Plan, goals: &mut Goals) {
    if !cfg!(target_os = "linux") {
        return println!("\n`resident` was not measured: it reads Linux's /proc.");
    }
    let items = plan.shrunk(ITEMS);
    let runs: Vec<_> = plan
        .runs_of(STUDY.name)
        .map(|_| {
            // One after the other at full speed: pauses would let the allocator give pages back.
            let loads = Pair::of_modules(|module| Load::run(module, items));
            thread::sleep(Duration::from_millis(plan.shrunk(SETTLING_MS)));
            loads.map(Load::settled)
        })
        .collect();
    print_moments(&runs, items, plan.shrunk(EARLY_ITEMS), goals);
    print_settled(&runs, plan.shrunk(SETTLING_MS), goals);
    let curves = Pair::gather(&runs).map(|runs| {
        let point = |(index, numbers): (usize, Range<u64>)| {
            Some((
                numbers.end,
                median(runs.iter().map(|run| run.samples[index]))?,
            ))
        };
        batches(items).enumerate().filter_map(point).collect()
    });
    chart::memory::draw(plan, items, &curves);
}

struct Load {
    server: Server,
    /// Stays open, so that its buffers are in every figure and cancel out.
    _connection: Connection,
    empty_resident: f64,
    empty_used: f64,
    samples: Vec<f64>,
}

impl Load {
    fn run(module: Module, items: u64) -> Self {
        let server = Server::setup().module(module).start();
        let mut connection = Connection::open(&server, Protocol::Resp2);
        // The empty server has met the commands, and has buffers for a batch.
        for call in [ADD, DO_NOTHING] {
            connection.round_trip(call, 0..1000, address);
        }
        server.client().run("FLUSHALL SYNC").ok();
        let empty_used = used(&server);
        let [empty_resident, mut record] = resident_and_record(&server);
        let samples = batches(items).map(|numbers| {
            connection.round_trip(ADD, numbers, address);
            // A new record shows a peak that came and went within the batch.
            let [now, new_record] = resident_and_record(&server);
            let most = if new_record > record { new_record } else { now };
            record = new_record;
            most - empty_resident
        });
        Self {
            samples: samples.collect(),
            server,
            _connection: connection,
            empty_resident,
            empty_used,
        }
    }

    fn settled(&self) -> Run {
        Run {
            samples: self.samples.clone(),
            settled: resident_and_record(&self.server)[0] - self.empty_resident,
            used: used(&self.server) - self.empty_used,
        }
    }
}

fn used(server: &Server) -> f64 {
    server.client().used_memory() as f64 / MIB
}

/// From the kernel, because the server renews `used_memory_rss` only ten times a second.
fn resident_and_record(server: &Server) -> [f64; 2] {
    let status = fs::read_to_string(format!("/proc/{}/status", server.pid()));
    let status = status.expect("the server's status");
    ["VmRSS:", "VmHWM:"].map(|name| {
        let mut words = status.split_whitespace().skip_while(|&word| word != name);
        let kib: Option<f64> = words.nth(1).and_then(|word| word.parse().ok());
        kib.expect("a size in kB") / 1024.0
    })
}

fn print_moments(runs: &[Pair<Run>], items: u64, early_items: u64, goals: &mut Goals) {
    let (early, late): (Vec<_>, Vec<_>) = runs
        .iter()
        .filter_map(|run| Some(run.theirs.as_ref()?.samples.iter().zip(&run.ours.samples)))
        .flat_map(|samples| batches(items).zip(samples))
        .map(|(numbers, (&theirs, &ours))| Moment {
            items: numbers.end,
            theirs,
            ours,
        })
        .partition(|moment| moment.items <= early_items);
    let ratio = |moment: &Moment| moment.ours / moment.theirs;
    let excess = |moment: &Moment| moment.ours - moment.theirs;
    let Some(worst) = late.iter().max_by(|a, b| ratio(a).total_cmp(&ratio(b))) else {
        return;
    };
    let last_above = late.iter().filter(|moment| excess(moment) > 0.0);
    let last_above = last_above.max_by_key(|moment| moment.items);
    let [worst_early, worst_late] = [&early, &late].map(|moments| {
        moments
            .iter()
            .max_by(|a, b| excess(a).total_cmp(&excess(b)))
    });

    heading(
        &format!("`resident`: MiB above the empty server's while a filter grows to {items} items"),
        &[
            "Moment, of all runs",
            "Items",
            "RedisBloom",
            "ironbloom",
            "Times RedisBloom's",
            "Target",
        ],
    );
    let what = "worst moment, times RedisBloom's";
    let verdict = goals.judge(STUDY.name, what, Some(ratio(worst)), Target::AtMost(1.0));
    for (name, moment, verdict) in [
        ("worst ratio", Some(worst), Some(verdict)),
        ("worst difference", worst_late, None),
        ("last above RedisBloom", last_above, None),
        ("end of the load", late.last(), None),
        ("worst difference of the early samples", worst_early, None),
    ] {
        let Some(moment) = moment else { continue };
        row(&[
            name.to_owned(),
            moment.items.to_string(),
            format!("{:.2}", moment.theirs),
            format!("{:.2}", moment.ours),
            figure((moment.items > early_items).then(|| ratio(moment)), 2),
            cell(verdict),
        ]);
    }
    println!(
        "\nThere is a sample for every 1,000 items. Those up to {early_items} items are early: the \
         server's buffers rival the filter there, so they give a difference and get no verdict."
    );
}

fn print_settled(runs: &[Pair<Run>], milliseconds: u64, goals: &mut Goals) {
    let seconds = milliseconds as f64 / 1e3;
    heading(
        &format!("`resident`: MiB above the empty server's, {seconds} seconds after the load"),
        &[
            "Module",
            "Peak during the load",
            "Resident",
            "`used_memory`",
            "Times `used_memory`",
            "Target",
        ],
    );
    for (module, runs) in Pair::gather(runs).by_module() {
        let median_of = |pick: fn(&Run) -> f64| median(runs.iter().copied().map(pick));
        let ratio = median_of(|run| run.settled / run.used);
        row(&[
            module.to_string(),
            figure(
                median_of(|run| run.samples.iter().copied().fold(0.0, f64::max)),
                2,
            ),
            figure(median_of(|run| run.settled), 2),
            figure(median_of(|run| run.used), 2),
            figure(ratio, 2),
            cell((module == Module::Ironbloom).then(|| {
                let what = "settled, times `used_memory`";
                goals.judge(STUDY.name, what, ratio, Target::AtMost(MOST_OF_USED_MEMORY))
            })),
        ]);
    }
}
