//! The time of each batch of adds while a filter grows, beside a command that does nothing.

use std::time::Duration;

use ironbloom_bench::Connection;
use ironbloom_bench::table::{cell, figure, heading, median, row, sorted};
use ironbloom_testkit::{Client, Module, Protocol, Server};

use super::{ADD, Study};
use crate::chart;
use crate::goals::{Goals, Target};
use crate::items::address;
use crate::pair::Pair;
use crate::plan::{Plan, batches};
use crate::scenario::DO_NOTHING;

pub const STUDY: Study = Study {
    name: "latency",
    run,
};

const ITEMS: u64 = 100_000_000;
const LIMIT_MS: f64 = 1.0;
const JUDGED_SHARE: f64 = 0.9999;
const COMMANDS: [&str; 2] = ["BF.MADD", "BF.MEXISTS"];
const CLOCKS: [&str; 2] = ["in the server", "round trip"];
/// The add's and the control's places in [`COMMANDS`].
const ADDING: usize = 0;
const CONTROL: usize = 1;

/// By command and by clock, the milliseconds of each batch in the order sent.
type Run = [[Vec<f64>; 2]; 2];

fn run(plan: &Plan, goals: &mut Goals) {
    let items = plan.shrunk(ITEMS);
    let runs: Vec<_> = plan
        .runs_of(STUDY.name)
        .map(|_| Pair::of_modules(|module| grow(module, items)))
        .collect();
    let sides = Pair::gather(&runs);
    print(&sides, items, goals);
    draw(&sides, items, plan);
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
        for (command, [in_server, round_trip]) in run.iter_mut().enumerate() {
            in_server.push(milliseconds(totals[command] - before[command]));
            round_trip.push(milliseconds(round_trips[command]));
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

/// For a share of a run's batches, gives the time that they kept to: the median over the runs.
fn percentiles(runs: &[&Run], command: usize, clock: usize) -> impl Fn(f64) -> f64 + use<> {
    let in_order = |run: &&Run| sorted(run[command][clock].iter().copied());
    let runs: Vec<_> = runs.iter().map(in_order).collect();
    move |share| {
        let of_run = |times: &Vec<f64>| times[(times.len() as f64 * share).ceil() as usize - 1];
        median(runs.iter().map(of_run)).expect("a run")
    }
}

fn draw(sides: &Pair<Vec<&Run>>, items: u64, plan: &Plan) {
    let panels = [0, 1].map(|clock| chart::latency::Panel {
        clock: CLOCKS[clock],
        adds: sides.map(|runs| percentiles(runs, ADDING, clock)),
        control: percentiles(&sides.ours, CONTROL, clock),
    });
    chart::latency::draw(plan, items, LIMIT_MS, &panels);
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
        for (command, clock) in [(ADDING, 0), (ADDING, 1), (CONTROL, 0), (CONTROL, 1)] {
            let percentile = percentiles(runs, command, clock);
            let runs = || runs.iter().map(|run| run[command][clock].as_slice());
            let slow = |run: &[f64]| run.iter().filter(|&&time| time > LIMIT_MS).count() as f64;
            let slowest = runs()
                .filter_map(|run| (0..run.len()).max_by(|&a, &b| run[a].total_cmp(&run[b])))
                .map(|batch| format!("{:.3}", batch as f64 / 1e3));
            let judged = percentile(JUDGED_SHARE);
            row(&[
                module.to_string(),
                ["`BF.MADD`", "control"][command].to_owned(),
                CLOCKS[clock].to_owned(),
                format!("{:.3}", percentile(0.5)),
                format!("{:.3}", percentile(0.99)),
                format!("{judged:.3}"),
                format!("{:.3}", percentile(1.0)),
                cell((module == Module::Ironbloom && command == ADDING).then(|| {
                    let what = format!("{}, ms at 99.99%", CLOCKS[clock]);
                    goals.judge(STUDY.name, &what, Some(judged), Target::AtMost(LIMIT_MS))
                })),
                figure(median(runs().map(slow)), 0),
                slowest.collect::<Vec<_>>().join(", "),
            ]);
        }
    }
    println!(
        "\nThe time in the server is by its own clock, without network and parsing. The control is \
         `BF.MEXISTS` on a missing key, sent after each add: its stalls are the machine's. \
         It is shorter than an add, so it meets fewer of them."
    );
}
