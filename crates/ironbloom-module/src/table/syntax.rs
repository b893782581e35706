//! The commands' arguments, for `COMMAND DOCS` and the hints of redis-cli.

use ironbloom_host::Syntax as S;

const THE_KEY: S = S::key(c"key", 0);
const AN_ITEM: S = S::string(c"item");
const ITERATOR: S = S::integer(c"iterator");
const CAPACITY: S = S::integer(c"capacity");
const RATE: S = S::real(c"error_rate");

const NOCREATE: S = S::keyword(c"NOCREATE").optional();
const NONSCALING: S = S::keyword(c"NONSCALING").optional();
const EXPANSION: S = S::integer(c"expansion").after(c"EXPANSION").optional();
const ERROR: S = RATE.after(c"ERROR").optional();
const WINDOW: S = S::real(c"seconds").after(c"WINDOW").optional();

const SEEDS: &[S] = &[S::integer(c"number"), S::keyword(c"RANDOM")];
const SEED: S = S::one_of(c"seed", SEEDS).after(c"SEED").optional();

const LAYOUTS: &[S] = &[S::keyword(c"NATIVE"), S::keyword(c"REDISBLOOM")];
const LAYOUT: S = S::one_of(c"layout", LAYOUTS).after(c"LAYOUT").optional();

const PACKINGS: &[S] = &[
    S::keyword(c"LINES"),
    S::integer(c"bytes").after(c"WIDTH"),
    S::keyword(c"PREFIXED"),
];
const PACKING: S = S::one_of(c"packing", PACKINGS);

const FIELDS: &[S] = &[
    S::keyword(c"CAPACITY"),
    S::keyword(c"SIZE"),
    S::keyword(c"FILTERS"),
    S::keyword(c"ITEMS"),
    S::keyword(c"EXPANSION"),
];

pub const KEY: &[S] = &[THE_KEY];
pub const ITEM: &[S] = &[THE_KEY, AN_ITEM];
pub const ITEMS: &[S] = &[THE_KEY, AN_ITEM.repeated()];
pub const BULK: &[S] = &[THE_KEY, PACKING, S::string(c"blob")];
pub const BULK_ADD: &[S] = &[THE_KEY, NOCREATE, PACKING, S::string(c"blob")];
pub const SCANDUMP: &[S] = &[THE_KEY, ITERATOR];
pub const LOADCHUNK: &[S] = &[THE_KEY, ITERATOR, S::string(c"data")];
pub const MERGE: &[S] = &[S::key(c"destination", 0), S::key(c"source", 1).repeated()];
pub const ROTATE: &[S] = &[THE_KEY, S::integer(c"unix-time-milliseconds")];
pub const BF_INFO: &[S] = &[THE_KEY, S::one_of(c"field", FIELDS).optional()];

pub const BF_RESERVE: &[S] = &[
    THE_KEY, RATE, CAPACITY, EXPANSION, NONSCALING, SEED, LAYOUT, WINDOW,
];

pub const BF_INSERT: &[S] = &[
    THE_KEY,
    CAPACITY.after(c"CAPACITY").optional(),
    ERROR,
    EXPANSION,
    NOCREATE,
    NONSCALING,
    SEED,
    LAYOUT,
    WINDOW,
    AN_ITEM.after(c"ITEMS").repeated(),
];

pub const CF_RESERVE: &[S] = &[
    THE_KEY,
    CAPACITY,
    S::integer(c"bucketsize").after(c"BUCKETSIZE").optional(),
    S::integer(c"maxiterations")
        .after(c"MAXITERATIONS")
        .optional(),
    EXPANSION,
    ERROR,
    SEED,
    LAYOUT,
];

pub const CF_INSERT: &[S] = &[
    THE_KEY,
    CAPACITY.after(c"CAPACITY").optional(),
    NOCREATE,
    ERROR,
    SEED,
    LAYOUT,
    AN_ITEM.after(c"ITEMS").repeated(),
];
