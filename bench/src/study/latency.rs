//! The time of each batch of adds while a filter grows, beside a command that does nothing.

use std::time::Duration;

use ironbloom_bench::Connection;
use ironbloom_bench::table::{cell, figure, heading, median, row, sorted};
use ironbloom_testkit::{Client, Module, Protocol, Server};

use super::{ADD, DO_NOTHING, Study};
use crate::goals::{Goals, Target};
use crate::plan::{Pair, Plan, batches};
use crate::scenario::address;

pub const STUDY: Study = Study {
    name: "latency",
    run,
};

const ITEMS: u64 = 100_000_000;
const LIMIT_MS: f64 = 1.0;
const JUDGED_SHARE: f64 = 0.9999;
const COMMANDS: [&str; 2] = ["BF.MADD", "BF.MEXISTS"];

/// Milliseconds for each batch of a run, in the order sent.
#[derive(Default)]
struct Times {
    in_server: Vec<f64>,
    round_trip: Vec<f64>,
}

/// The times of each of [`COMMANDS`].
type Run = [Times; 2];

fn run(plan: &Plan, goals: &mut Goals) {
    let items = plan.shrunk(ITEMS);
    let runs: Vec<_> = plan
        .runs_of(STUDY.name)
        .map(|_| Pair::of_modules(|module| grow(module, items)))
        .collect();
    print(&Pair::gather(&runs), items, goals);
}

fn grow(module: Module, items: u64) -> Run {
    let server = Server::setup().module(module).start();
    let mut connection = Connection::open(&server, Protocol::Resp2);
    let mut observer = server.client();
    let (mut run, mut before) = (Run::default(), [Duration::ZERO; 2]);
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    for numbers in batches(items) {
        let round_trips =
            [ADD, DO_NOTHING].map(|call| connection.round_trip(call, numbers.clone(), address));
        let totals = total_times(&mut observer);
        for (index, times) in run.iter_mut().enumerate() {
            times.round_trip.push(milliseconds(round_trips[index]));
            times
                .in_server
                .push(milliseconds(totals[index] - before[index]));
        }
        before = totals;
    }
    run
}

/// The sums of the durations that `SLOWLOG` would give, without its copying of arguments.
fn total_times(observer: &mut Client) -> [Duration; 2] {
    let statistics = observer.info("commandstats");
    COMMANDS.map(|command| {
        let wanted = format!("cmdstat_{command}");
        let microseconds = statistics
            .iter()
            .filter(|(name, _)| name.eq_ignore_ascii_case(&wanted))
            .flat_map(|(_, fields)| fields.split(','))
            .find_map(|field| field.strip_prefix("usec=")?.parse().ok());
        Duration::from_micros(microseconds.expect("the command's statistics"))
    })
}

/// The median over the runs of the time that `share` of a run's batches kept to.
fn percentile(sorted_runs: &[Vec<f64>], share: f64) -> Option<f64> {
    let of_run = |times: &Vec<f64>| times[(times.len() as f64 * share).ceil() as usize - 1];
    median(sorted_runs.iter().map(of_run))
}

fn print(sides: &Pair<Vec<&Run>>, items: u64, goals: &mut Goals) {
    heading(
        &format!("`latency`: ms for a batch of 1,000 while a filter grows to {items} items"),
        &[
            "Module",
            "Command",
            "Time",
            "Median",
            "99%",
            "99.99%",
            "Maximum",
            "Target at 99.99%",
            "Batches over 1 ms",
            "Each run's slowest, at million items",
        ],
    );
    for (module, runs) in sides.by_module() {
        let mut print_row = |command: usize, clock: &str, pick: fn(&Times) -> &[f64]| {
            let runs = || runs.iter().map(|run| pick(&run[command]));
            let in_order: Vec<_> = runs().map(|run| sorted(run.iter().copied())).collect();
            let slow = |run: &[f64]| run.iter().filter(|&&time| time > LIMIT_MS).count() as f64;
            let slowest = runs()
                .filter_map(|run| (0..run.len()).max_by(|&a, &b| run[a].total_cmp(&run[b])))
                .map(|batch| format!("{:.3}", batch as f64 / 1e3));
            let judged = percentile(&in_order, JUDGED_SHARE);
            row(&[
                module.to_string(),
                ["`BF.MADD`", "control"][command].to_owned(),
                clock.to_owned(),
                figure(percentile(&in_order, 0.5), 3),
                figure(percentile(&in_order, 0.99), 3),
                figure(judged, 3),
                figure(percentile(&in_order, 1.0), 3),
                cell((module == Module::Ironbloom && command == 0).then(|| {
                    let what = format!("{clock}, ms at 99.99%");
                    goals.judge(STUDY.name, &what, judged, Target::AtMost(LIMIT_MS))
                })),
                figure(median(runs().map(slow)), 0),
                slowest.collect::<Vec<_>>().join(", "),
            ]);
        };
        for command in 0..COMMANDS.len() {
            print_row(command, "in the server", |times| &times.in_server);
            print_row(command, "round trip", |times| &times.round_trip);
        }
    }
    println!(
        "\nThe time in the server is by its own clock, without network and parsing. The control is \
         `BF.MEXISTS` on a missing key, sent after each add: its stalls are the machine's."
    );
}
