//! The filters and defaults that scenarios are built from.

use ironbloom_bench::{arguments, pipeline};
use ironbloom_testkit::{Module, Protocol};

use crate::items::address;
use crate::scenario::Work::{self, Add, Delete, Hit, Miss};
use crate::scenario::{Scenario, Side, Start};

pub const MILLION: u64 = 1_000_000;

/// Where the server's own work is nearly all there is, the sides tie, and noise picks the winner.
pub const NO_SLOWER: Option<f64> = Some(0.95);
pub const NO_SLOWER_WITH_DELETES: &[(Work, Option<f64>)] = &[
    (Add, NO_SLOWER),
    (Hit, NO_SLOWER),
    (Miss, NO_SLOWER),
    (Delete, NO_SLOWER),
];

pub const BLOOM: Side = Side {
    module: Module::Ironbloom,
    load_arguments: "ERROR_RATE {error}",
    error: "0.01",
    simd: None,
    start: Start::Nothing,
    add: arguments("BF.MADD {key}"),
    check: arguments("BF.MEXISTS {key}"),
    delete: pipeline("CF.DEL {key}"),
};
pub const CUCKOO: Side = Side {
    add: arguments("CF.INSERT {key} ITEMS"),
    check: arguments("CF.MEXISTS {key}"),
    ..BLOOM
};
pub const RESERVED_BLOOM: Side = starting("BF.RESERVE {key} {error} {items}", BLOOM);
pub const RESERVED_CUCKOO: Side = starting("CF.RESERVE {key} {items}", CUCKOO);
/// RedisBloom has no such option.
pub const CUCKOO_WITH_ERROR: Side = starting("CF.RESERVE {key} {items} ERROR {error}", CUCKOO);

pub const fn starting(command: &'static str, side: Side) -> Side {
    Side {
        start: Start::Command(command),
        ..side
    }
}

pub const fn with_error(error: &'static str, side: Side) -> Side {
    Side { error, ..side }
}

pub const fn in_redisbloom_layout(side: Side) -> Side {
    Side {
        load_arguments: "ERROR_RATE {error} LAYOUT redisbloom",
        ..side
    }
}

/// The same commands on RedisBloom and on ironbloom, which must be no slower.
pub const fn both(side: Side) -> Scenario {
    Scenario {
        name: "",
        about: "",
        items: 10 * MILLION,
        filters: 1,
        // Enough to pass over a filter far larger than any cache, and to measure an error of 1e-4.
        checks: 3 * MILLION,
        batch: 1000,
        protocol: Protocol::Resp2,
        item: address,
        baseline: Side {
            module: Module::RedisBloom,
            ..side
        },
        subject: side,
        works: &[(Add, NO_SLOWER), (Hit, NO_SLOWER), (Miss, NO_SLOWER)],
        memory: None,
    }
}
