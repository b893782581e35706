//! `BF.MERGE` makes a union that keeps the promise, or says why not and changes nothing.

use ironbloom_testkit::Family::Bloom;
use ironbloom_testkit::{Client, Server, items};

/// Makes a filter whose items are named after its key.
fn make(client: &mut Client, key: &str, reserve: &str, count: usize) -> Vec<String> {
    if !reserve.is_empty() {
        client.run(format!("BF.RESERVE {key} {reserve}")).ok();
    }
    let members = items(key, 0..count);
    client.add(Bloom, key, &members);
    members
}

#[test]
fn filters_that_were_made_alike_merge_within_the_promise() {
    let mut primary = Server::setup().aof(false).start();
    let replica = primary.replica();
    let mut client = primary.client();
    let strangers = items("stranger", 0..100_000);
    let kinds = [
        "",
        "0.01 40000",
        "0.01 40000 NONSCALING",
        "0.01 40000 SEED 5",
        "0.01 40000 LAYOUT redisbloom",
    ];
    for (number, reserve) in kinds.into_iter().enumerate() {
        let [a, b, c, new] = ["a", "b", "c", "new"].map(|name| format!("{name}{number}-"));
        let mut members = make(&mut client, &a, reserve, 12_000);
        members.extend(make(&mut client, &b, reserve, 9000));
        let sources = client.run(format!("DEBUG DIGEST-VALUE {a} {b}"));
        client.run(format!("BF.MERGE {new} {a} {b}")).ok();
        client.assert_holds(Bloom, &new, &members);

        members.extend(make(&mut client, &c, reserve, 50));
        client.run(format!("BF.MERGE {c} {a} {b}")).ok();
        assert_eq!(client.run(format!("DEBUG DIGEST-VALUE {a} {b}")), sources);
        let count = client.run(format!("BF.CARD {c}")).int();
        assert!((20_000..22_000).contains(&count), "{reserve}: {count}");

        let later = items("later", 0..15_000);
        client.add(Bloom, &c, &later);
        members.extend(later);
        client.assert_holds(Bloom, &c, &members);
        assert!(
            client.error_rate(Bloom, &c, &strangers) <= 0.01,
            "{reserve}"
        );
    }
    primary.assert_same_as(&replica);
    drop(replica);
    primary.crash_and_recover();
}

#[test]
fn a_filter_can_be_merged_with_itself_and_with_one_source_again_and_again() {
    let server = Server::start();
    let mut client = server.client();
    for reserve in ["", "0.01 20000"] {
        client.run("FLUSHALL").ok();
        let members = [
            make(&mut client, "a", reserve, 5000),
            make(&mut client, "b", reserve, 5000),
        ]
        .concat();
        for _ in 0..10 {
            client.run("BF.MERGE a a b b").ok();
        }
        client.assert_holds(Bloom, "a", &members);
        assert!(client.run("BF.CARD a").int() < 11_000);
    }
}

#[test]
fn a_union_that_would_break_the_promise_says_what_to_reserve_and_that_works() {
    let server = Server::start();
    let mut client = server.client();
    for layout in ["native", "redisbloom"] {
        let attempt = |client: &mut Client, capacity: &str| {
            client.run("FLUSHALL").ok();
            for key in ["a", "b"] {
                make(
                    client,
                    key,
                    &format!("0.01 {capacity} LAYOUT {layout}"),
                    10_000,
                );
            }
            let before = client.digest();
            let reply = client.run("BF.MERGE a b");
            assert_eq!(client.digest() == before, reply.is_error());
            reply
        };
        let refusal = attempt(&mut client, "10000");
        let advised = refusal.fails_with("reserve").rsplit(' ').next().unwrap();
        attempt(&mut client, advised).ok();
    }
}

#[test]
fn filters_that_differ_are_refused_with_the_difference() {
    let server = Server::start();
    let mut client = server.client();
    for (first, second, cause) in [
        ("0.01 1000", "0.01 5000", "capacity"),
        ("0.01 1000", "0.001 1000", "error rate"),
        ("0.01 1000", "0.01 1000 SEED RANDOM", "seed"),
        ("0.01 1000", "0.01 1000 LAYOUT redisbloom", "layout"),
        ("0.01 1000", "0.01 1000 WINDOW 3600", "window"),
        (
            "0.01 10 LAYOUT redisbloom",
            "0.01 10 LAYOUT redisbloom",
            "reserve",
        ),
    ] {
        client.run("FLUSHALL").ok();
        make(&mut client, "a", first, 100);
        make(&mut client, "b", second, 100);
        let before = client.digest();
        client.run("BF.MERGE a b").fails_with(cause);
        client.run("BF.MERGE new a b").fails_with(cause);
        client.run("BF.MERGE a missing").fails_with("not found");
        assert_eq!(client.digest(), before);
    }
}
