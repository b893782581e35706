//! One side of a scenario, on a server of its own.

use std::ops::Range;

use ironbloom_bench::{Connection, Pass, key, settled_memory};
use ironbloom_testkit::Server;

use crate::scenario::{Scenario, Side, Start, Work};

/// A prime above any item count. Stepping by it visits every item once, far from the one before.
const STRIDE: u64 = 2_654_435_761;

/// One side's figures from one run.
#[derive(Clone, Default)]
pub struct Run {
    /// One for each of the scenario's works.
    pub passes: Vec<Pass>,
    /// How much `used_memory` rose by the time the filters were full.
    pub bytes: i64,
}

pub struct Contender {
    scenario: Scenario,
    side: Side,
    server: Server,
    empty_memory: i64,
    holds_items: bool,
    pub run: Run,
}

impl Contender {
    pub fn start(scenario: Scenario, side: Side) -> Self {
        let mut setup = Server::setup()
            .module(side.module)
            .load_arguments(&side.load_arguments.replace("{error}", side.error));
        if let Some(simd) = side.simd {
            setup = setup.env("IRONBLOOM_SIMD", simd.name());
        }
        let server = setup.start();
        if let Some(simd) = side.simd {
            assert_eq!(server.client().info("bf")["bf_simd"], simd.name());
        }
        // The server allocates statistics and buffers when it first meets a command, and those
        // should not count as the filter's memory.
        let trial = Scenario {
            items: scenario.batch.max(100),
            filters: 1,
            ..scenario
        };
        prepare(&server, &trial, side);
        for call in [side.add, side.check] {
            Pass::run(&server, call, scenario.batch, scenario.batch, scenario.item);
        }
        server.connect(scenario.protocol).run("FLUSHALL SYNC").ok();
        settled_memory(&server);

        let empty_memory = settled_memory(&server);
        prepare(&server, &scenario, side);
        Self {
            scenario,
            side,
            server,
            empty_memory,
            holds_items: matches!(side.start, Start::Filled(_)),
            run: Run::default(),
        }
    }

    pub fn connect(&self) -> Connection {
        Connection::open(&self.server, self.scenario.protocol)
    }

    /// Does one slice of a work.
    pub fn perform(
        &self,
        connection: &mut Connection,
        work: Work,
        positions: Range<u64>,
        first_stranger: u64,
    ) -> Pass {
        let scenario = &self.scenario;
        let items = scenario.items.max(1);
        let filter = |position| position / items % scenario.filters;
        let item = |position, item: &mut Vec<u8>| {
            let number = match work {
                Work::Add => position,
                Work::Hit | Work::Delete => filter(position) * items + position * STRIDE % items,
                Work::Miss => first_stranger + position,
            };
            (scenario.item)(number, item);
        };
        connection.pass(
            self.side.call(work),
            scenario.batch,
            positions,
            filter,
            item,
        )
    }

    /// Takes the sum of a work's slices, once its connection is closed.
    pub fn finish(&mut self, work: Work, pass: Pass) {
        self.holds_items |= work == Work::Add;
        if self.holds_items && matches!(work, Work::Hit | Work::Delete) {
            assert_eq!(
                pass.ones, pass.items,
                "{} lost items in {}",
                self.side.module, self.scenario.name
            );
        }
        if self.run.passes.is_empty() {
            self.run.bytes = settled_memory(&self.server) - self.empty_memory;
        }
        self.run.passes.push(pass);
    }
}

fn prepare(server: &Server, scenario: &Scenario, side: Side) {
    let mut client = server.client();
    match side.start {
        Start::Nothing => {}
        Start::Command(command) => {
            let command = command.replace("{items}", &scenario.items.to_string());
            let command = command.replace("{error}", side.error);
            for filter in 0..scenario.filters {
                client.run(command.replace("{key}", &key(filter))).ok();
            }
        }
        Start::Filled(fill) => fill(&mut client, scenario),
    }
}
