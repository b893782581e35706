//! Scenarios whose baseline is ironbloom itself: doing nothing, or at an error of 0.01.

use super::parts::{BLOOM, CUCKOO, CUCKOO_WITH_ERROR, MILLION, both, starting, with_error};
use crate::filled;
use crate::scenario::Work::{Add, Hit, Miss};
use crate::scenario::{DO_NOTHING, Scenario, Side, Start};

const WITHIN_A_QUARTER: Option<f64> = Some(1.0 / 1.25);
const WITHIN_A_HALF: Option<f64> = Some(1.0 / 1.5);

const GROWN_CUCKOO: Side = starting("CF.RESERVE {key} 1024 ERROR {error}", CUCKOO);

const fn near_floor(name: &'static str, items: u64, batch: u64) -> Scenario {
    Scenario {
        name,
        about: "checks of a reserved Bloom filter, against `BF.MEXISTS` on a missing key",
        items,
        batch,
        baseline: Side {
            check: DO_NOTHING,
            ..BLOOM
        },
        subject: Side {
            start: Start::Filled(filled::bloom),
            ..BLOOM
        },
        works: &[(Hit, WITHIN_A_QUARTER), (Miss, WITHIN_A_QUARTER)],
        ..both(BLOOM)
    }
}

const fn rate(name: &'static str, error: &'static str, side: Side) -> Scenario {
    Scenario {
        name,
        about: "the filter and the error in the name, against the same filter at 0.01",
        baseline: side,
        subject: with_error(error, side),
        works: &[
            (Add, WITHIN_A_HALF),
            (Hit, WITHIN_A_HALF),
            (Miss, WITHIN_A_HALF),
        ],
        ..both(side)
    }
}

pub const SCENARIOS: &[Scenario] = &[
    near_floor("near-floor-1m-by-100", MILLION, 100),
    near_floor("near-floor-1m-by-1k", MILLION, 1000),
    near_floor("near-floor-30m-by-100", 30 * MILLION, 100),
    near_floor("near-floor-30m-by-1k", 30 * MILLION, 1000),
    rate("rate-bloom-grown-1e-4", "1e-4", BLOOM),
    rate("rate-bloom-grown-1e-6", "1e-6", BLOOM),
    rate("rate-cuckoo-reserved-1e-4", "1e-4", CUCKOO_WITH_ERROR),
    rate("rate-cuckoo-reserved-1e-6", "1e-6", CUCKOO_WITH_ERROR),
    rate("rate-cuckoo-grown-1e-4", "1e-4", GROWN_CUCKOO),
    rate("rate-cuckoo-grown-1e-6", "1e-6", GROWN_CUCKOO),
];
