//! Runs a scenario on fresh servers, with the two sides taking turns.

use ironbloom_bench::{Pass, key, settled_memory};
use ironbloom_testkit::Server;

use crate::scenario::{Scenario, Side, Start, Work};

/// A prime above any item count. Stepping by it visits every item once, far from the one before.
const STRIDE: u64 = 2_654_435_761;

/// One side's figures from one run.
#[derive(Default)]
pub struct Run {
    /// One for each of the scenario's works.
    pub passes: Vec<Pass>,
    /// How much `used_memory` rose by the time the filter was full.
    pub bytes: i64,
}

/// All runs of a scenario.
pub struct Outcome {
    pub scenario: Scenario,
    /// Empty if the baseline's module is not at hand.
    pub baseline: Vec<Run>,
    pub subject: Vec<Run>,
}

/// Each check or delete pass has up to `checks` items.
pub fn measure(scenario: Scenario, runs: u64, checks: u64) -> Outcome {
    let mut outcome = Outcome {
        scenario,
        baseline: Vec::new(),
        subject: Vec::new(),
    };
    for run in 0..runs {
        eprintln!("{}: run {} of {runs}", scenario.name, run + 1);
        let mut contenders = vec![(
            Contender::start(&scenario, scenario.subject),
            &mut outcome.subject,
        )];
        if scenario.baseline.module.find().is_some() {
            contenders.push((
                Contender::start(&scenario, scenario.baseline),
                &mut outcome.baseline,
            ));
        }
        if run % 2 == 1 {
            contenders.reverse();
        }
        // Each run has strangers of its own, so that the runs add up to a better measure of the error.
        let first_stranger = scenario.items + run * checks;
        for &(work, _) in scenario.works {
            for (contender, _) in &mut contenders {
                contender.perform(&scenario, work, checks, first_stranger);
            }
        }
        for (contender, results) in contenders {
            results.push(contender.run);
        }
    }
    outcome
}

struct Contender {
    side: Side,
    server: Server,
    empty_memory: i64,
    run: Run,
}

impl Contender {
    fn start(scenario: &Scenario, side: Side) -> Self {
        let server = Server::setup()
            .module(side.module)
            .load_arguments(side.load_arguments)
            .start();
        // The server allocates statistics and buffers when it first meets a command, and those
        // should not count as the filter's memory.
        prepare(
            &server,
            &Scenario {
                items: scenario.batch.max(100),
                ..*scenario
            },
            side.start,
        );
        for call in [side.add, side.check] {
            Pass::run(&server, call, scenario.batch, scenario.batch, scenario.item);
        }
        server.client().run("FLUSHALL SYNC").ok();
        settled_memory(&server);

        let empty_memory = settled_memory(&server);
        prepare(&server, scenario, side.start);
        Self {
            side,
            server,
            empty_memory,
            run: Run::default(),
        }
    }

    fn perform(&mut self, scenario: &Scenario, work: Work, checks: u64, first_stranger: u64) {
        let members = scenario.items;
        let count = match work {
            Work::Add => members,
            Work::Hit | Work::Miss => checks,
            Work::Delete => checks.min(members),
        };
        let pass = Pass::run(
            &self.server,
            self.side.call(work),
            scenario.batch,
            count,
            |position, item| {
                let number = match work {
                    Work::Add => position,
                    Work::Hit | Work::Delete => position * STRIDE % members,
                    Work::Miss => first_stranger + position,
                };
                (scenario.item)(number, item);
            },
        );
        if matches!(work, Work::Hit | Work::Delete) {
            assert_eq!(
                pass.ones, pass.items,
                "{} lost items in {}",
                self.side.module, scenario.name
            );
        }
        if self.run.passes.is_empty() {
            self.run.bytes = settled_memory(&self.server) - self.empty_memory;
        }
        self.run.passes.push(pass);
    }
}

fn prepare(server: &Server, scenario: &Scenario, start: Start) {
    let mut client = server.client();
    match start {
        Start::Nothing => {}
        Start::Command(command) => client
            .run(
                command
                    .replace("{items}", &scenario.items.to_string())
                    .replace("{key}", &key(0)),
            )
            .ok(),
        Start::Filled(fill) => fill(&mut client, scenario),
    }
}
