//! Faults that users reported of other filter modules, each with the right outcome.

use ironbloom_testkit::Family::{Bloom, Cuckoo};
use ironbloom_testkit::{Family, Reply, Server, items};

#[test]
fn repeats_of_an_item_barely_move_the_size() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CF.RESERVE d 1000 EXPANSION 2").ok();
    let before = client.run("CF.INFO d").field("Size").int();
    client.run_each("CF.ADD d", &["same"; 64]);
    assert!(client.run("CF.INFO d").field("Size").int() < before + 512);
    assert_eq!(client.run("CF.COUNT d same"), Reply::Int(64));
}

#[test]
fn a_default_cuckoo_filter_keeps_growing_at_one_percent_or_less() {
    let server = Server::start();
    let mut client = server.client();
    let members = items("k", 1..40_001);
    assert!(
        client
            .run_each("CF.ADD g", &members)
            .iter()
            .all(Reply::flag)
    );
    client.assert_holds(Cuckoo, "g", &members);
    assert!(client.error_rate(Cuckoo, "g", &items("stranger", 0..100_000)) <= 0.01);
}

#[test]
fn a_cuckoo_filters_error_rate_is_the_users() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CF.RESERVE e 1000 ERROR 0.0001").ok();
    client.add(Cuckoo, "e", &items("k", 0..10_000));
    assert!(client.error_rate(Cuckoo, "e", &items("stranger", 0..300_000)) <= 0.0001);
}

#[test]
fn a_mistyped_option_is_an_error_that_names_it() {
    let server = Server::start();
    let mut client = server.client();
    client
        .run("BF.RESERVE t 0.01 100 NOSCALING")
        .fails_with("NOSCALING");
    client
        .run("CF.RESERVE t 100 BUCKET_SIZE 4")
        .fails_with("BUCKET_SIZE");
    for family in Family::BOTH {
        client
            .run(format!("{family}.INSERT t CAPASITY 1000 ITEMS a"))
            .fails_with("unknown argument");
    }
    assert_eq!(client.run("EXISTS t").int(), 0);
}

#[test]
fn a_filter_loaded_by_chunks_is_whole_on_a_replica_and_after_an_aof_restart() {
    for family in Family::BOTH {
        let mut primary = Server::setup().aof(false).start();
        let replica = primary.replica();
        let mut client = primary.client();
        let members = items("k", 0..500);
        client.add(family, "source", &members);
        let chunks = client.scandump(family, "source");
        client.load_chunks(family, "copy", &chunks);
        primary.wait_for(&replica);
        replica.client().assert_holds(family, "copy", &members);
        drop(replica);
        primary.crash_and_recover();
        primary.client().assert_holds(family, "copy", &members);
    }
}

#[test]
fn a_reserve_that_overruns_maxmemory_is_refused_with_both_sizes() {
    let server = Server::setup().config("maxmemory 20mb").start();
    let mut client = server.client();
    for family in Family::BOTH {
        let reserve = family.reserve("big", 100_000_000, 0.01);
        let insert = format!("{family}.INSERT big CAPACITY 100000000 ITEMS a");
        for command in [
            reserve,
            insert,
            format!("{family}.INSERT big CAPACITY 100000000 LAYOUT redisbloom ITEMS a"),
        ] {
            let reply = client.run(&command);
            let numbers = reply
                .fails_with("memory")
                .split(|letter: char| !letter.is_ascii_digit());
            let sizes: Vec<u64> = numbers.filter_map(|digits| digits.parse().ok()).collect();
            assert!(
                matches!(
                    sizes[..],
                    [100_000_000..=300_000_000, 15_000_000..=20_971_520]
                ),
                "{command}: {reply:?}"
            );
            assert_eq!(client.run("EXISTS big").int(), 0);
            client.run("SET other v").ok();
        }
    }
}

/// These reserve up to 4.5 GB, but touch little of it.
#[test]
fn a_filter_for_two_billion_items_can_be_reserved() {
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        client.run(family.reserve("big", 2_000_000_000, 0.01)).ok();
        let members = items("k", 0..1000);
        client.add(family, "big", &members);
        client.assert_holds(family, "big", &members);
        assert_eq!(client.found(family, "big", &items("stranger", 0..1000)), 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_delete_from_a_huge_filter_does_not_sweep_it() {
    let server = Server::start();
    let file = |name| format!("/proc/{}/{name}", server.pid());
    let kib_visited_by = |work: &mut dyn FnMut()| -> u64 {
        std::fs::write(file("clear_refs"), "1").unwrap();
        work();
        let sums = std::fs::read_to_string(file("smaps_rollup")).unwrap();
        let (_, rest) = sums.split_once("Referenced:").unwrap();
        rest.split_whitespace().next().unwrap().parse().unwrap()
    };
    let mut client = server.client();
    client.run("CF.RESERVE s 134217728").ok();
    let upkeep = kib_visited_by(&mut || {
        client.run_each("CF.ADD s", &["same"; 5]);
        assert!(client.run("CF.DEL s same").flag());
    });
    assert_eq!(client.run("CF.COUNT s same"), Reply::Int(4));

    let sweep = kib_visited_by(&mut || drop(client.digest()));
    assert!(
        upkeep < sweep / 10,
        "{upkeep} KiB were visited, against {sweep} by a sweep"
    );
}

#[test]
fn a_replica_gets_only_the_items_of_a_batch_that_were_accepted() {
    let primary = Server::start();
    let replica = primary.replica();
    let mut client = primary.client();
    client.run("BF.RESERVE n 0.001 2 NONSCALING").ok();
    let full = Reply::error("ERR non scaling filter is full");
    let expected = vec![
        Reply::Int(1),
        Reply::Int(1),
        full.clone(),
        full,
        Reply::Int(0),
    ];
    assert_eq!(client.run("BF.MADD n p q r s p"), Reply::Array(expected));
    client.run("BF.ADD n t").fails_with("full");

    client.run("CF.RESERVE c 4 EXPANSION 0").ok();
    assert_eq!(
        client.run("CF.INSERT c ITEMS p q r s t u"),
        Reply::ints([1, 1, 1, 1, -1, -1])
    );
    client.run("CF.ADD c v").fails_with("full");

    primary.assert_same_as(&replica);
    assert_eq!(
        replica.client().run("BF.MEXISTS n p q r s"),
        Reply::ints([1, 1, 0, 0])
    );
}

#[test]
fn growth_from_ten_items_keeps_the_promise() {
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        client.run(family.reserve("r", 10, 0.01)).ok();
        client.add(family, "r", &items("k", 0..100_000));
        assert!(client.error_rate(family, "r", &items("stranger", 0..100_000)) <= 0.01);
    }
}

#[test]
fn a_setting_changed_on_the_primary_alone_loses_nothing_on_the_replica() {
    // Load arguments reach the same defaults on servers that have no module settings.
    let primary = Server::setup()
        .load_arguments("INITIAL_SIZE 100000")
        .start();
    let replica = primary.replica();
    let mut client = primary.client();
    if primary.program().has("module settings", 7, 0) {
        client
            .run(format!(
                "CONFIG SET {} 100000",
                primary.program().setting("cf-initial-size")
            ))
            .ok();
    }
    let members = items("k", 0..50_000);
    client.add(Cuckoo, "c", &members);
    client.add(Bloom, "b", &members);
    primary.assert_same_as(&replica);
    replica.client().assert_holds(Cuckoo, "c", &members);
    replica.client().assert_holds(Bloom, "b", &members);
}

#[test]
fn a_filter_that_may_not_grow_takes_its_whole_capacity() {
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        client
            .run(format!("{} EXPANSION 0", family.reserve("f", 65_536, 0.01)))
            .ok();
        let members = items("k", 0..65_536);
        client.add(family, "f", &members);
        client.assert_holds(family, "f", &members);
    }
}

#[test]
fn a_key_is_only_a_key() {
    let server = Server::start();
    for family in Family::BOTH {
        let mut client = server.client();
        client.run("FLUSHALL").ok();
        client.run(family.reserve("plain", 100, 0.01)).ok();
        let plain = client.run(format!("{family}.INFO plain"));
        for key in [
            "nonscaling",
            "expansion",
            "bucketsize",
            "maxiterations",
            "error",
            "seed",
            "window",
            "layout",
            "items",
        ] {
            client.run(family.reserve(key, 100, 0.01)).ok();
            assert_eq!(client.run(format!("{family}.INFO {key}")), plain);
            client.add(family, key, &items("k", 0..1000));
        }
    }
}

#[test]
fn copy_makes_a_filter_that_outlives_its_source() {
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        client.add(family, "a", &["shared"]);
        assert_eq!(client.run("COPY a b"), Reply::Int(1));
        client.add(family, "a", &["later"]);
        client.run("DEL a");
        assert_eq!(
            client.run(format!("{family}.MEXISTS b shared later")),
            Reply::ints([1, 0])
        );
    }
}
