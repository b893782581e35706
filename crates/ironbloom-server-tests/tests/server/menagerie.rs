//! A filter of every kind and in every state, for tests that must hold for all of them.

use ironbloom_testkit::Family::{Bloom, Cuckoo};
use ironbloom_testkit::{Client, Family, items};

/// A filter's family, its key, what reserves it if anything does, and how many items it gets.
pub type Specimen = (Family, &'static str, Option<&'static str>, usize);

pub const SPECIMENS: &[Specimen] = &[
    (Bloom, "b-tiny", None, 3),
    (Bloom, "b-grown", None, 30_000),
    (Bloom, "b-empty", Some("0.01 1000"), 0),
    (Bloom, "b-many-chunks", Some("0.001 1500000"), 5000),
    (Bloom, "b-overflowed", Some("0.01 1000 EXPANSION 4"), 10_000),
    (Bloom, "b-fixed", Some("0.001 2000 NONSCALING"), 1000),
    (Bloom, "b-tight", Some("1e-12 500 SEED RANDOM"), 5000),
    (Bloom, "b-window", Some("0.01 4000 WINDOW 86400"), 3000),
    (
        Bloom,
        "b-redisbloom",
        Some("0.01 500 LAYOUT redisbloom"),
        3000,
    ),
    (Cuckoo, "c-grown", None, 30_000),
    (Cuckoo, "c-empty", Some("1000"), 0),
    (Cuckoo, "c-many-chunks", Some("1000000"), 5000),
    (
        Cuckoo,
        "c-fixed",
        Some("2000 EXPANSION 0 BUCKETSIZE 4"),
        1000,
    ),
    (Cuckoo, "c-tight", Some("500 ERROR 1e-9 SEED RANDOM"), 5000),
    (
        Cuckoo,
        "c-redisbloom",
        Some("1000 EXPANSION 2 LAYOUT redisbloom"),
        3000,
    ),
];

/// Creates every specimen. Cuckoo filters that get items also see repeats and deletes.
pub fn create(client: &mut Client) {
    for &(family, key, reserve, count) in SPECIMENS {
        if let Some(arguments) = reserve {
            client
                .run(format!("{family}.RESERVE {key} {arguments}"))
                .ok();
        }
        client.add(family, key, &items(key, 0..count));
        if family == Cuckoo && count > 0 {
            let passing = items("passing", 0..200);
            client.add(family, key, &passing);
            client.add(family, key, &["repeated"; 5]);
            assert!(
                client
                    .run_each(format!("CF.DEL {key}"), &passing)
                    .iter()
                    .all(|reply| reply.flag())
            );
        }
    }
}

/// Adds the same further items to every specimen.
pub fn add_more(client: &mut Client) {
    for &(family, key, ..) in SPECIMENS {
        client.add(family, key, &items("more", 0..900));
    }
}

/// Asserts that every specimen holds what [`create`] gave it.
#[track_caller]
pub fn assert_intact(client: &mut Client) {
    for &(family, key, _, count) in SPECIMENS {
        assert_eq!(
            client.run(format!("EXISTS {key}")).int(),
            1,
            "{key} is gone"
        );
        client.assert_holds(family, key, &items(key, 0..count));
        if family == Cuckoo && count > 0 {
            assert!(
                client.run(format!("CF.COUNT {key} repeated")).int() >= 5,
                "{key}"
            );
        }
    }
}

/// Asserts that two keys hold equal filters, and that there is something to compare.
#[track_caller]
pub fn assert_equal(client: &mut Client, key: &str, other: &str) {
    let digests = client.run(format!("DEBUG DIGEST-VALUE {key} {other}"));
    assert_ne!(
        digests.array()[0].text(),
        "0".repeat(40),
        "{key} is missing"
    );
    assert_eq!(
        digests.array()[0],
        digests.array()[1],
        "{key} and {other} differ"
    );
}
