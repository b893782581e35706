//! Small trials that change one thing at a time for each kind of filter. ironbloom must be no slower.

use ironbloom::Simd;
use ironbloom_bench::{Call, arguments, pipeline, script};
use ironbloom_testkit::Protocol;

use super::parts::{
    BLOOM, CUCKOO_WITH_ERROR, NO_SLOWER_WITH_DELETES, RESERVED_BLOOM, RESERVED_CUCKOO, both,
    in_redisbloom_layout, starting,
};
use crate::items::{integer, long, url, word};
use crate::scenario::{LEAST_ADDS, MOST_ROUND_TRIPS, Scenario, Side};

/// A script that runs a command for each item, and counts the ones.
macro_rules! lua_loop {
    ($command:literal) => {
        script(concat!(
            "local ones = 0 for _, item in ipairs(KEYS) do ones = ones + redis.call('",
            $command,
            "', ARGV[1], item) end return ones"
        ))
    };
}

/// A kind of filter, with its add, check and delete of one item, and the same in Lua.
struct Kind {
    plain: Scenario,
    single: [Call; 3],
    lua: [Call; 3],
    errors: &'static [&'static str],
}

const fn bloom(name: &'static str, about: &'static str, plain: Scenario) -> Kind {
    Kind {
        plain: Scenario {
            name,
            about,
            items: 200_000,
            checks: LEAST_ADDS,
            ..plain
        },
        single: [
            pipeline("BF.ADD {key}"),
            pipeline("BF.EXISTS {key}"),
            BLOOM.delete,
        ],
        lua: [lua_loop!("BF.ADD"), lua_loop!("BF.EXISTS"), BLOOM.delete],
        errors: &["0.1", "1e-4", "1e-9"],
    }
}

const fn cuckoo(name: &'static str, about: &'static str, subject: Side) -> Kind {
    let plain = Scenario {
        subject,
        works: NO_SLOWER_WITH_DELETES,
        ..both(RESERVED_CUCKOO)
    };
    Kind {
        single: [
            pipeline("CF.ADD {key}"),
            pipeline("CF.EXISTS {key}"),
            subject.delete,
        ],
        lua: [
            lua_loop!("CF.ADD"),
            lua_loop!("CF.EXISTS"),
            lua_loop!("CF.DEL"),
        ],
        ..bloom(name, about, plain)
    }
}

const KINDS: &[Kind] = &[
    bloom("bloom", "reserved Bloom", both(RESERVED_BLOOM)),
    bloom("grown", "unreserved Bloom", both(BLOOM)),
    cuckoo(
        "cuckoo",
        "reserved cuckoo (RedisBloom at its only error)",
        CUCKOO_WITH_ERROR,
    ),
    bloom(
        "layout-bloom",
        "reserved Bloom in the `redisbloom` layout",
        Scenario {
            subject: in_redisbloom_layout(RESERVED_BLOOM),
            ..both(RESERVED_BLOOM)
        },
    ),
    Kind {
        errors: &[],
        ..cuckoo(
            "layout-cuckoo",
            "reserved cuckoo in the `redisbloom` layout",
            in_redisbloom_layout(RESERVED_CUCKOO),
        )
    },
];

const OVERFLOW: Scenario = Scenario {
    name: "sweep-overflow",
    about: "a Bloom filter reserved for a tenth of its items, at an error of 1e-6",
    items: 200_000,
    checks: LEAST_ADDS,
    ..both(starting("BF.RESERVE {key} 1e-6 20000", BLOOM))
};

const ONLY_NEW: Scenario = Scenario {
    name: "sweep-insertnx",
    about: "`CF.INSERTNX` into a reserved cuckoo filter",
    items: 200_000,
    checks: LEAST_ADDS,
    ..both(Side {
        add: arguments("CF.INSERTNX {key} ITEMS"),
        ..RESERVED_CUCKOO
    })
};

pub fn scenarios() -> impl Iterator<Item = Scenario> {
    KINDS
        .iter()
        .flat_map(Kind::trials)
        .chain([OVERFLOW, ONLY_NEW])
}

impl Kind {
    fn trials(&self) -> Vec<Scenario> {
        let mut trials = Vec::new();
        let mut vary = |name: &str, about: &str, change: &dyn Fn(&mut Scenario)| {
            let mut trial = self.plain;
            trial.name = format!("sweep-{}-{name}", trial.name).leak();
            trial.about = format!("{}: {about}", trial.about).leak();
            change(&mut trial);
            trials.push(trial);
        };
        vary("words", "real words", &|trial| trial.item = word);
        vary("urls", "URLs of 45 to 500 bytes", &|trial| trial.item = url);
        vary("4-bytes", "4-byte items", &|trial| trial.item = integer);
        vary("500-bytes", "500-byte items", &|trial| trial.item = long);
        for &error in self.errors {
            let (name, about) = (format!("error-{error}"), format!("an error of {error}"));
            vary(&name, &about, &|trial| {
                (trial.baseline.error, trial.subject.error) = (error, error)
            });
        }
        vary("10-items", "many filters of 10 items", &|trial| {
            (trial.items, trial.batch) = (10, 10)
        });
        vary("1k-items", "many filters of 1,000 items", &|trial| {
            trial.items = 1000
        });
        vary(
            "single",
            "one item and one round trip a command",
            &|trial| {
                (trial.items, trial.batch) = (MOST_ROUND_TRIPS, 1);
                set_calls(trial, self.single);
            },
        );
        vary("pipelined", "single commands, pipelined by 64", &|trial| {
            trial.batch = 64;
            set_calls(trial, self.single);
        });
        vary("by-10", "batches of 10", &|trial| trial.batch = 10);
        vary("by-100", "batches of 100", &|trial| trial.batch = 100);
        vary("lua", "a Lua loop over the items", &|trial| {
            set_calls(trial, self.lua)
        });
        vary("resp3", "RESP3", &|trial| trial.protocol = Protocol::Resp3);
        for simd in Simd::available() {
            let (name, about) = (
                format!("simd-{}", simd.name()),
                format!("the {} path", simd.name()),
            );
            vary(&name, &about, &|trial| trial.subject.simd = Some(simd));
        }
        trials
    }
}

fn set_calls(trial: &mut Scenario, calls: [Call; 3]) {
    for side in [&mut trial.baseline, &mut trial.subject] {
        [side.add, side.check, side.delete] = calls;
    }
}
