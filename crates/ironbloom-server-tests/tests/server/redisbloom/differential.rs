//! ironbloom beside a live RedisBloom: as its twin, as its replica and as its primary.

use ironbloom_testkit::Family::{Bloom, Cuckoo};
use ironbloom_testkit::{Protocol, Server, items};

use super::workload::Workload;
use super::{assert_same_filters, configure, family_of, ours, theirs};

/// One of RedisBloom's batches can pass this limit, and ours cannot.
fn lift_the_sub_filter_limit(servers: &[Server]) {
    for server in servers {
        configure(server, "cf-max-expansions", 65536);
    }
}

#[track_caller]
fn assert_follows(primary: &Server, replica: &Server) {
    primary.wait_for(replica);
    assert_same_filters(primary, replica);
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn random_commands_get_the_same_replies_and_leave_the_same_dumps() {
    let servers = [ours("redisbloom").start(), theirs().start()];
    lift_the_sub_filter_limit(&servers);
    for (seed, protocol) in (0..6).zip(Protocol::BOTH.into_iter().cycle()) {
        let [mut ours, mut theirs] = servers.each_ref().map(|server| server.connect(protocol));
        for (step, command) in (1..=4000).zip(Workload::new(seed)) {
            assert_eq!(
                ours.run(&command),
                theirs.run(&command),
                "seed {seed}: {command}"
            );
            if step % 250 > 0 {
                continue;
            }
            assert_same_filters(&servers[0], &servers[1]);
            for key in theirs.run("KEYS *").array() {
                let (key, family) = (key.text(), family_of(&mut ours, key.text()));
                let expected = theirs.scandump(family, key);
                // RedisBloom dumps nothing of a cuckoo filter without items.
                assert!(
                    expected.is_empty() || ours.scandump(family, key) == expected,
                    "{key}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn a_filter_of_several_chunks_is_cut_alike_and_loads_on_the_other_side() {
    let servers = [ours("redisbloom").start(), theirs().start()];
    let members = items("member", 0..20_000);
    for (family, arguments) in [(Bloom, "0.01 13000000"), (Cuckoo, "18000000 BUCKETSIZE 5")] {
        let [ours, theirs] = servers.each_ref().map(|server| {
            let mut client = server.client();
            client
                .run(format!("{family}.RESERVE {family} {arguments}"))
                .ok();
            client.add(family, &family.to_string(), &members);
            client.scandump(family, &family.to_string())
        });
        assert!(ours.len() == 3 && ours == theirs);
        for server in &servers {
            let copy = format!("{family}-copy");
            server.client().load_chunks(family, &copy, &ours);
            server.client().assert_holds(family, &copy, &members);
        }
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn we_follow_redisbloom_whatever_it_accepted() {
    let (primary, replica) = (theirs().start(), ours("native").start());
    configure(&primary, "cf-max-expansions", 65536);
    configure(&replica, "cf-max-expansions", 1);
    let (mut client, mut workload) = (primary.client(), Workload::with_lax_spellings(7));
    let defaults = [
        ("bf-error-rate", "0.003"),
        ("bf-initial-size", "37"),
        ("bf-expansion-factor", "0"),
        ("cf-initial-size", "200"),
        ("cf-bucket-size", "3"),
        ("cf-max-iterations", "5"),
        ("cf-expansion-factor", "2"),
        ("bf-expansion-factor", "5"),
    ];
    workload
        .by_ref()
        .take(1000)
        .for_each(|command| drop(client.run(command)));
    replica.follow(&primary);
    for (name, value) in defaults {
        configure(&primary, name, value);
        configure(&replica, name, value);
        for _ in 0..10 {
            workload
                .by_ref()
                .take(150)
                .for_each(|command| drop(client.run(command)));
            assert_follows(&primary, &replica);
            client.run("DEL nonscaling hexadecimal expansion maxiterations");
        }
        primary.wait_for(&replica);
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn redisbloom_follows_us_whatever_its_own_defaults() {
    let primary = ours("redisbloom").start();
    let replica = theirs()
        .load_arguments("INITIAL_SIZE 7 ERROR_RATE 0.2")
        .start();
    configure(&replica, "bf-expansion-factor", 0);
    configure(&replica, "cf-bucket-size", 4);
    let (mut client, mut workload) = (primary.client(), Workload::new(8));
    workload
        .by_ref()
        .take(1000)
        .for_each(|command| drop(client.run(command)));
    replica.follow(&primary);
    for _ in 0..30 {
        workload
            .by_ref()
            .take(200)
            .for_each(|command| drop(client.run(command)));
        assert_follows(&primary, &replica);
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn redisbloom_replays_our_additions_from_the_stream_and_from_the_aof() {
    let mut primary = ours("redisbloom").aof(false).start();
    let replica = theirs().start();
    replica.follow(&primary);
    let mut client = primary.client();
    let lines = items("line", 0..3000).join("\n");
    let mut run = |command: &str, blob: &[&str]| {
        let reply = client.run_with(command, blob);
        assert!(!reply.is_error(), "{command}: {reply:?}");
        assert_follows(&primary, &replica);
    };
    run("BF.BULKADD grown LINES", &[&lines]);
    run("CF.BULKADD cuckoo LINES", &[&lines]);
    run("CF.BULKDEL cuckoo LINES", &[&lines[..9000]]);
    for command in [
        "CF.COMPACT cuckoo",
        "BF.INSERT left CAPACITY 500 LAYOUT redisbloom ITEMS a b",
        "BF.INSERT right CAPACITY 500 ITEMS b c",
        "EXPIRE left 100000",
        "BF.MERGE left right",
        "BF.MERGE both left right",
        "EXPIRE cuckoo 100000",
        "CF.CLEAR cuckoo",
        "CF.ADD cuckoo again",
        "BF.CLEAR grown",
        "BF.RESERVE full 0.001 2 NONSCALING",
        "BF.MADD full a b c d a",
        "BF.RESERVE nonscaling 0.01 10",
        "BF.RESERVE expansion 0.01 10",
        "CF.RESERVE bucketsize 100",
        "CF.ADD maxiterations a",
    ] {
        run(command, &[]);
    }
    let chunks = client.scandump(Cuckoo, "cuckoo");
    client.load_chunks(Cuckoo, "loaded", &chunks);
    assert_follows(&primary, &replica);
    assert!(!replica.log().contains("== CRITICAL =="));
    for key in ["left", "cuckoo"] {
        assert!(
            replica.client().run(format!("TTL {key}")).int() > 0,
            "{key}"
        );
    }

    replica.promote();
    primary.kill();
    primary.try_start_again_as(theirs().aof(false)).unwrap();
    assert_same_filters(&primary, &replica);
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn a_cuckoo_filter_whose_chunks_redisbloom_never_sent_us_is_not_taken_for_empty() {
    let (primary, replica) = (theirs().start(), ours("redisbloom").start());
    replica.follow(&primary);
    let mut client = primary.client();
    client.add(Cuckoo, "source", &["a"]);
    let chunks = client.scandump(Cuckoo, "source");
    client.load_chunks(Cuckoo, "copy", &chunks);
    primary.wait_for(&replica);
    replica.client().run("CF.EXISTS copy a").fails_with("load");

    // A full sync brings what the stream left out.
    replica.promote();
    replica.follow(&primary);
    assert_follows(&primary, &replica);
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn redisbloom_has_every_item_that_we_accepted_up_to_the_sub_filter_limit() {
    let (primary, replica) = (ours("redisbloom").start(), theirs().start());
    replica.follow(&primary);
    let mut client = primary.client();
    client.run("CF.RESERVE single 8").ok();
    client.run("CF.RESERVE batched 8").ok();
    let replies = client.run_each("CF.ADD single", &items("item", 0..400));
    assert_eq!(
        replies[399].fails_with("expansions"),
        "Maximum expansions reached"
    );
    client.run_with("CF.INSERT batched ITEMS", items("item", 0..400));
    client.run_with("CF.BULKADD batched LINES", ["a\nb"]);
    assert_follows(&primary, &replica);
}
