//! The memory of each filter where there are many small ones.

use std::ops::{Range, RangeInclusive};

use ironbloom_bench::table::{figure, heading, median, row};
use ironbloom_bench::{key, settled_memory};
use ironbloom_testkit::{Client, Module, Server};

use super::Study;
use crate::goals::{Goals, Target};
use crate::pair::Pair;
use crate::plan::{Plan, batches};

pub const STUDY: Study = Study { name: "many", run };

const MOST_OF_REDISBLOOM: f64 = 1.1;

struct Crowd {
    filters: u64,
    /// The filters take these sizes in turn.
    sizes: RangeInclusive<u64>,
    /// Whether each is reserved for exactly its size.
    is_reserved: bool,
}

const fn reserved(capacity: u64) -> Crowd {
    Crowd {
        filters: 2000,
        sizes: capacity..=capacity,
        is_reserved: true,
    }
}

const CROWDS: &[Crowd] = &[
    Crowd {
        filters: 1_000_000,
        sizes: 5..=95,
        is_reserved: false,
    },
    reserved(200),
    // Just past a size class of the allocator, which RedisBloom's bits still fit.
    reserved(360),
    reserved(500),
    reserved(1000),
    reserved(2000),
    reserved(5000),
];

fn run(plan: &Plan, goals: &mut Goals) {
    let runs: Vec<Vec<_>> = plan
        .runs_of(STUDY.name)
        .map(|_| {
            let measure = |crowd: &Crowd| {
                Pair::of_modules(|module| crowd.bytes_each(module, plan.shrunk(crowd.filters)))
            };
            CROWDS.iter().map(measure).collect()
        })
        .collect();
    heading(
        "`many`: bytes of `used_memory` for each Bloom filter, its key included",
        &[
            "Filters",
            "Count",
            "RedisBloom",
            "ironbloom",
            "Times RedisBloom's",
            "Target",
        ],
    );
    for (index, crowd) in CROWDS.iter().enumerate() {
        let theirs = median(runs.iter().filter_map(|run| run[index].theirs));
        let ours = median(runs.iter().map(|run| run[index].ours));
        let ratio = ours.zip(theirs).map(|(ours, theirs)| ours / theirs);
        let what = format!("{}, times RedisBloom's memory", crowd.name());
        row(&[
            crowd.name(),
            plan.shrunk(crowd.filters).to_string(),
            figure(theirs, 0),
            figure(ours, 0),
            figure(ratio, 2),
            goals.judge(STUDY.name, &what, ratio, Target::AtMost(MOST_OF_REDISBLOOM)),
        ]);
    }
}

impl Crowd {
    fn name(&self) -> String {
        let (least, most) = (self.sizes.start(), self.sizes.end());
        if self.is_reserved {
            format!("reserved for {most} and full")
        } else {
            format!("unreserved with {least} to {most} items")
        }
    }

    fn bytes_each(&self, module: Module, filters: u64) -> f64 {
        let server = Server::setup().module(module).start();
        // The server allocates statistics when it first meets a command.
        self.fill(&mut server.client(), filters..filters + 1);
        settled_memory(&server);
        let before = settled_memory(&server);
        let mut client = server.client();
        batches(filters).for_each(|filters| self.fill(&mut client, filters));
        drop(client);
        (settled_memory(&server) - before) as f64 / filters as f64
    }

    fn fill(&self, client: &mut Client, filters: Range<u64>) {
        let (least, most) = (*self.sizes.start(), *self.sizes.end());
        let size = |filter: u64| least + filter % (most - least + 1);
        for filter in filters.clone().filter(|_| self.is_reserved) {
            let reserve = format!("BF.RESERVE {} 0.01 {}", key(filter), size(filter));
            client.run(reserve).ok();
        }
        for filter in filters.clone() {
            let numbers = filter * most..filter * most + size(filter);
            let (key, items): (_, Vec<_>) = (key(filter), numbers.map(u64::to_le_bytes).collect());
            let words = [b"BF.MADD", key.as_bytes()].into_iter();
            client.send(words.chain(items.iter().map(|item| item.as_slice())));
        }
        for filter in filters {
            assert_eq!(client.receive().flags().len() as u64, size(filter));
        }
    }
}
