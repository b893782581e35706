//! The error promise, measured through a server. It is the same on all, so CI runs this on one.

use ironbloom_testkit::Family::{Bloom, Cuckoo};
use ironbloom_testkit::{Client, Family, Server, WordLists, items};

/// Distinct strangers of 8 bytes each, end to end.
fn strangers(count: usize) -> Vec<u8> {
    (0..count as u64).flat_map(u64::to_be_bytes).collect()
}

fn accepted(client: &mut Client, family: Family, strangers: &[u8]) -> usize {
    let answers = client.run_with(format!("{family}.BULKEXISTS k WIDTH 8"), [strangers]);
    assert_eq!(answers.bytes().len(), strangers.len() / 8);
    answers
        .bytes()
        .iter()
        .filter(|&&digit| digit == b'1')
        .count()
}

/// Adds `count` items, checks that they are all there, and returns how many strangers pass.
fn fill_and_probe(
    client: &mut Client,
    family: Family,
    reserve: &str,
    count: usize,
    salt: usize,
    strangers: &[u8],
) -> usize {
    client.run("DEL k");
    client.run(reserve).ok();
    let members = items(&format!("member-{salt}-"), 0..count).join("\n");
    client
        .run_with(format!("{family}.BULKADD k LINES"), [&members])
        .flags();
    let found = client.run_with(format!("{family}.BULKEXISTS k LINES"), [&members]);
    assert_eq!(found.flags(), vec![true; count], "{reserve}");
    accepted(client, family, strangers)
}

fn assert_promise_holds(family: Family, options: &str, growth: usize, capacities: &[usize]) {
    let server = Server::start();
    let mut client = server.client();
    for error in [0.2, 0.01, 1e-3, 1e-4, 1e-6] {
        let probes = ((200.0 / error) as usize).clamp(200_000, 4_000_000);
        for &capacity in capacities {
            // The promise is about the mean, and one tiny filter can be far from that.
            let filters = if capacity * growth < 2000 { 40 } else { 1 };
            let strangers = strangers(probes / filters);
            let reserve = format!("{} {options}", family.reserve("k", capacity, error));
            let wrong: usize = (0..filters)
                .map(|salt| {
                    fill_and_probe(
                        &mut client,
                        family,
                        &reserve,
                        capacity * growth,
                        salt,
                        &strangers,
                    )
                })
                .sum();
            let promised = error * probes as f64;
            let sampling_error = 3.0 * promised.sqrt();
            assert!(
                wrong as f64 <= promised + sampling_error,
                "{reserve}, grown {growth}-fold: {wrong} of {probes}"
            );
        }
    }
}

#[test]
fn a_full_bloom_filter_keeps_its_error_rate() {
    assert_promise_holds(Bloom, "", 1, &[1, 2, 10, 100, 101, 1000, 100_000]);
    assert_promise_holds(Bloom, "NONSCALING", 1, &[1, 10, 100, 1000, 100_000]);
}

#[test]
fn a_bloom_filter_grown_a_thousandfold_keeps_its_error_rate() {
    assert_promise_holds(Bloom, "", 1000, &[1, 10, 100, 101, 1000]);
}

#[test]
fn a_cuckoo_filter_keeps_its_error_rate_when_full_and_when_grown_a_thousandfold() {
    assert_promise_holds(Cuckoo, "EXPANSION 0", 1, &[4, 100, 100_000]);
    assert_promise_holds(Cuckoo, "", 1000, &[4, 1100]);
}

#[test]
fn a_window_keeps_its_error_rate_through_a_burst() {
    assert_promise_holds(Bloom, "WINDOW 86400", 20, &[10, 10_000]);
}

#[test]
fn from_one_in_a_billion_down_no_probe_of_millions_passes() {
    let server = Server::start();
    let mut client = server.client();
    let strangers = strangers(3_000_000);
    for family in Family::BOTH {
        for error in [1e-9, 1e-12] {
            for (capacity, count) in [(10, 10), (1000, 1000), (200, 200_000)] {
                let reserve = family.reserve("k", capacity, error);
                assert_eq!(
                    fill_and_probe(&mut client, family, &reserve, count, 0, &strangers),
                    0,
                    "{reserve}"
                );
            }
        }
    }
}

#[test]
fn real_words_in_a_filter_that_nobody_reserved_keep_the_promise_after_a_restart_and_on_a_replica() {
    let lists = WordLists::read();
    let (english, polish) = (lists.english(), lists.only_polish());
    assert!(english.len() > 600_000 && polish.len() > 4_000_000);
    let error_rate = |server: &Server| {
        let mut client = server.client();
        client.assert_holds(Bloom, "words", &english);
        client.error_rate(Bloom, "words", &polish)
    };

    let mut primary = Server::start();
    let replica = primary.replica();
    primary.client().add(Bloom, "words", &english);
    let measured = error_rate(&primary);
    assert!(measured <= 0.01, "{measured}");
    primary.assert_same_as(&replica);
    assert_eq!(error_rate(&replica), measured);
    drop(replica);
    primary.restart();
    assert_eq!(error_rate(&primary), measured);
}

#[test]
fn error_now_is_within_sampling_error_of_the_measured_rate() {
    let server = Server::start();
    let mut client = server.client();
    let probes = 2_000_000;
    let strangers = strangers(probes);
    for (family, reserve, count) in [
        (Bloom, "BF.RESERVE k 0.01 100", 300_000),
        (Bloom, "BF.RESERVE k 0.01 200000", 120_000),
        (Bloom, "BF.RESERVE k 0.01 200000", 600_000),
        (Bloom, "BF.RESERVE k 0.1 200000 NONSCALING", 200_000),
        (Bloom, "BF.RESERVE k 0.05 400000 WINDOW 86400", 100_000),
        (Bloom, "BF.RESERVE k 0.01 200000 LAYOUT redisbloom", 500_000),
        (Cuckoo, "CF.RESERVE k 1000", 300_000),
        (Cuckoo, "CF.RESERVE k 200000", 200_000),
        (Cuckoo, "CF.RESERVE k 20000 LAYOUT redisbloom", 100_000),
    ] {
        let wrong = fill_and_probe(&mut client, family, reserve, count, 0, &strangers) as f64;
        let expected = client
            .run(format!("{family}.STATS k"))
            .field("error_now")
            .float()
            * probes as f64;
        // The probes are a sample, and so are the members, whose bits the estimate does not read.
        let tolerance = 4.0 * expected.sqrt() + 0.03 * expected;
        assert!(
            (wrong - expected).abs() <= tolerance,
            "{reserve}: {wrong} accepted, {expected} expected"
        );
    }
}
