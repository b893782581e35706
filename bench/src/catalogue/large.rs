//! Scenarios with targets of their own, nearly all on millions of items.

use ironbloom_bench::{blob, pipeline, script};

use super::parts::{
    BLOOM, CUCKOO, CUCKOO_WITH_ERROR, MILLION, NO_SLOWER, NO_SLOWER_WITH_DELETES, RESERVED_BLOOM,
    RESERVED_CUCKOO, both, in_redisbloom_layout, starting, with_error,
};
use crate::filled;
use crate::scenario::MemoryTarget::{Baseline, BitsPerItem};
use crate::scenario::Work::{Add, Delete, Hit, Miss};
use crate::scenario::{Scenario, Side, Start};

const ADD_SCRIPT: &str = "local last for _, item in ipairs(KEYS) do last = redis.call('BF.ADD', ARGV[1], item) end return last";

const BULK_BLOOM: Scenario = Scenario {
    name: "bulk-bloom",
    about: "`BF.BULKADD` and `BF.BULKEXISTS` against RedisBloom's `BF.MADD` and `BF.MEXISTS`",
    items: 30 * MILLION,
    subject: Side {
        add: blob("BF.BULKADD {key} WIDTH 26"),
        check: blob("BF.BULKEXISTS {key} WIDTH 26"),
        ..RESERVED_BLOOM
    },
    works: &[(Add, Some(12.0)), (Hit, Some(10.0)), (Miss, Some(10.0))],
    ..both(RESERVED_BLOOM)
};

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "floor",
        about: "`BF.MEXISTS` on a missing key: what the server spends to parse and reply, with no filter",
        items: 0,
        checks: 10 * MILLION,
        works: &[(Miss, None)],
        ..both(BLOOM)
    },
    Scenario {
        name: "floor-single",
        about: "the same for `BF.EXISTS`, pipelined by 64",
        items: 0,
        batch: 64,
        works: &[(Miss, None)],
        ..both(Side {
            check: pipeline("BF.EXISTS {key}"),
            ..BLOOM
        })
    },
    Scenario {
        name: "bloom-grown",
        about: "a Bloom filter that nobody reserved",
        works: &[(Add, Some(7.0)), (Hit, Some(6.0)), (Miss, Some(8.0))],
        memory: Some(BitsPerItem(21.0)),
        ..both(BLOOM)
    },
    Scenario {
        name: "bloom-30m",
        about: "a reserved Bloom filter, larger than the CPU's cache",
        items: 30 * MILLION,
        works: &[(Add, Some(5.0)), (Hit, Some(4.0)), (Miss, Some(4.0))],
        memory: Some(Baseline),
        ..both(RESERVED_BLOOM)
    },
    Scenario {
        name: "bloom-1m",
        about: "a reserved Bloom filter that fits the CPU's cache",
        items: MILLION,
        works: &[(Add, Some(2.0)), (Hit, Some(1.6)), (Miss, Some(1.6))],
        memory: Some(Baseline),
        ..both(RESERVED_BLOOM)
    },
    Scenario {
        name: "bloom-nonscaling",
        about: "a `NONSCALING` Bloom filter, in which RedisBloom is smallest, as it saves no error for growth",
        items: 30 * MILLION,
        ..both(starting(
            "BF.RESERVE {key} {error} {items} NONSCALING",
            BLOOM,
        ))
    },
    Scenario {
        name: "cuckoo-10m",
        about: "a reserved cuckoo filter; deletes are pipelined `CF.DEL`",
        works: &[
            (Add, Some(2.0)),
            (Hit, Some(2.0)),
            (Miss, Some(3.0)),
            (Delete, NO_SLOWER),
        ],
        memory: Some(BitsPerItem(21.0)),
        ..both(RESERVED_CUCKOO)
    },
    Scenario {
        name: "cuckoo-default",
        about: "a cuckoo filter that nobody reserved, about as full as RedisBloom lets it get",
        items: 30_000,
        ..both(CUCKOO)
    },
    Scenario {
        name: "cuckoo-grown",
        about: "a cuckoo filter that nobody reserved; RedisBloom gets `EXPANSION 2`, without which it stops growing",
        subject: CUCKOO,
        ..both(starting("CF.RESERVE {key} 1024 EXPANSION 2", CUCKOO))
    },
    Scenario {
        name: "cuckoo-1e-4",
        about: "a cuckoo filter reserved with `ERROR 1e-4`; RedisBloom has no such option",
        subject: with_error("1e-4", CUCKOO_WITH_ERROR),
        ..both(RESERVED_CUCKOO)
    },
    Scenario {
        name: "cuckoo-1e-6",
        about: "a cuckoo filter reserved with `ERROR 1e-6`; RedisBloom has no such option",
        subject: with_error("1e-6", CUCKOO_WITH_ERROR),
        ..both(RESERVED_CUCKOO)
    },
    Scenario {
        name: "layout-30m",
        about: "a reserved Bloom filter in the `redisbloom` layout",
        items: 30 * MILLION,
        subject: in_redisbloom_layout(RESERVED_BLOOM),
        works: &[(Add, Some(2.3)), (Hit, Some(2.3)), (Miss, Some(2.3))],
        ..both(RESERVED_BLOOM)
    },
    Scenario {
        name: "layout-grown",
        about: "a Bloom filter that nobody reserved, in the `redisbloom` layout",
        subject: in_redisbloom_layout(BLOOM),
        works: &[(Add, Some(2.0)), (Hit, Some(2.0)), (Miss, Some(2.0))],
        ..both(BLOOM)
    },
    Scenario {
        name: "layout-cuckoo",
        about: "a reserved cuckoo filter in the `redisbloom` layout",
        subject: in_redisbloom_layout(RESERVED_CUCKOO),
        works: NO_SLOWER_WITH_DELETES,
        ..both(RESERVED_CUCKOO)
    },
    BULK_BLOOM,
    Scenario {
        name: "bulk-bloom-10k",
        about: "the same in calls of 10,000 items, which share a round trip and spare the server a copy",
        batch: 10_000,
        ..BULK_BLOOM
    },
    Scenario {
        name: "bulk-cuckoo",
        about: "the `CF.BULK*` calls against RedisBloom's `CF.INSERT`, `CF.MEXISTS` and pipelined `CF.DEL`",
        subject: Side {
            add: blob("CF.BULKADD {key} WIDTH 26"),
            check: blob("CF.BULKEXISTS {key} WIDTH 26"),
            delete: blob("CF.BULKDEL {key} WIDTH 26"),
            ..RESERVED_CUCKOO
        },
        works: NO_SLOWER_WITH_DELETES,
        ..both(RESERVED_CUCKOO)
    },
    Scenario {
        name: "window",
        about: "a window in steady use, with all its generations full, against ironbloom's plain filter",
        baseline: Side {
            start: Start::Filled(filled::bloom),
            ..BLOOM
        },
        subject: Side {
            start: Start::Filled(filled::window),
            ..BLOOM
        },
        works: &[(Hit, Some(0.5)), (Miss, Some(0.5))],
        memory: Some(BitsPerItem(18.0)),
        ..both(BLOOM)
    },
    Scenario {
        name: "single-grown",
        about: "`BF.EXISTS`, pipelined by 64, on a Bloom filter that nobody reserved",
        batch: 64,
        works: &[(Hit, Some(1.7)), (Miss, Some(1.7))],
        ..both(Side {
            start: Start::Filled(filled::grown),
            check: pipeline("BF.EXISTS {key}"),
            ..BLOOM
        })
    },
    Scenario {
        name: "lua-grown",
        about: "a Lua script that calls `BF.ADD` for each item, on a filter that nobody reserved",
        works: &[(Add, Some(2.0))],
        ..both(Side {
            add: script(ADD_SCRIPT),
            ..BLOOM
        })
    },
    Scenario {
        name: "huge-bloom",
        about: "a reserved Bloom filter, several times the size of the CPU's cache",
        items: 100 * MILLION,
        ..both(RESERVED_BLOOM)
    },
    Scenario {
        name: "huge-cuckoo",
        about: "a reserved cuckoo filter, several times the size of the CPU's cache",
        items: 100 * MILLION,
        works: NO_SLOWER_WITH_DELETES,
        ..both(RESERVED_CUCKOO)
    },
];
