//! Every scenario, with its targets.

use ironbloom_testkit::Module;

use crate::filled;
use crate::scenario::MemoryTarget::{Baseline, BitsPerItem};
use crate::scenario::Work::{Add, Delete, Hit, Miss};
use crate::scenario::{
    Scenario, Side, Start, address, arguments, blob, integer, pipeline, script, url,
};

const BLOOM: Side = Side {
    module: Module::Ironbloom,
    load_arguments: "",
    start: Start::Nothing,
    add: arguments("BF.MADD {key}"),
    check: arguments("BF.MEXISTS {key}"),
    delete: pipeline("CF.DEL {key}"),
};
const CUCKOO: Side = Side {
    add: arguments("CF.INSERT {key} ITEMS"),
    check: arguments("CF.MEXISTS {key}"),
    ..BLOOM
};
const RESERVED_BLOOM: Side = starting("BF.RESERVE {key} 0.01 {items}", BLOOM);
const RESERVED_CUCKOO: Side = starting("CF.RESERVE {key} {items}", CUCKOO);

const MILLION: u64 = 1_000_000;

const fn starting(command: &'static str, side: Side) -> Side {
    Side {
        start: Start::Command(command),
        ..side
    }
}

const fn in_redisbloom_layout(side: Side) -> Side {
    Side {
        load_arguments: "LAYOUT redisbloom",
        ..side
    }
}

/// The same commands on RedisBloom and on ironbloom.
const fn both(side: Side) -> Scenario {
    Scenario {
        name: "",
        about: "",
        items: 10 * MILLION,
        batch: 1000,
        item: address,
        baseline: Side {
            module: Module::RedisBloom,
            ..side
        },
        subject: side,
        works: &[(Add, None), (Hit, None), (Miss, None)],
        memory: None,
    }
}

/// A small trial of a case that nothing was tuned for, where ironbloom must be no slower.
const fn untuned(side: Side) -> Scenario {
    Scenario {
        items: MILLION / 5,
        works: &[(Add, Some(1.0)), (Hit, Some(1.0)), (Miss, Some(1.0))],
        ..both(side)
    }
}

const SINGLE_COMMANDS: Side = Side {
    add: pipeline("BF.ADD {key}"),
    check: pipeline("BF.EXISTS {key}"),
    ..BLOOM
};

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
        works: &[(Miss, None)],
        ..both(BLOOM)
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
        name: "cuckoo-10m",
        about: "a reserved cuckoo filter; deletes are pipelined `CF.DEL`",
        works: &[
            (Add, Some(2.0)),
            (Hit, Some(2.0)),
            (Miss, Some(3.0)),
            (Delete, None),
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
        subject: starting("CF.RESERVE {key} {items} ERROR 1e-4", CUCKOO),
        ..both(RESERVED_CUCKOO)
    },
    Scenario {
        name: "cuckoo-1e-6",
        about: "a cuckoo filter reserved with `ERROR 1e-6`; RedisBloom has no such option",
        subject: starting("CF.RESERVE {key} {items} ERROR 1e-6", CUCKOO),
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
        works: &[
            (Add, Some(1.0)),
            (Hit, Some(1.0)),
            (Miss, Some(1.0)),
            (Delete, Some(1.0)),
        ],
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
        works: &[(Add, None), (Hit, None), (Miss, None), (Delete, None)],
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
            ..SINGLE_COMMANDS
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
        name: "small-unpipelined",
        about: "`BF.ADD` and `BF.EXISTS`, one round trip each, on a filter that nobody reserved",
        items: 20_000,
        batch: 1,
        ..untuned(SINGLE_COMMANDS)
    },
    Scenario {
        name: "small-batch-10",
        about: "batches of 10 on a reserved Bloom filter",
        batch: 10,
        ..untuned(RESERVED_BLOOM)
    },
    Scenario {
        name: "small-integers",
        about: "4-byte items at an error of 0.1",
        item: integer,
        ..untuned(starting("BF.RESERVE {key} 0.1 {items}", BLOOM))
    },
    Scenario {
        name: "small-urls",
        about: "URLs of 45 to 500 bytes at an error of 1e-9",
        item: url,
        ..untuned(starting("BF.RESERVE {key} 1e-9 {items}", BLOOM))
    },
    Scenario {
        name: "small-overflow",
        about: "a Bloom filter reserved for a tenth of its items, at an error of 1e-6",
        ..untuned(starting("BF.RESERVE {key} 1e-6 20000", BLOOM))
    },
];
