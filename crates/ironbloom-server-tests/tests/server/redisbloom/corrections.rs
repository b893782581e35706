//! The right behaviour, in both layouts, where RedisBloom's is wrong.

use ironbloom_testkit::Family::{Bloom, Cuckoo};
use ironbloom_testkit::{Client, Family, Program, Reply, Server, items};

use super::{LAYOUTS, configure, ours};

fn in_both_layouts(test: impl Fn(&Server, &mut Client)) {
    for layout in LAYOUTS {
        println!("layout {layout}");
        let server = ours(layout).start();
        test(&server, &mut server.client());
    }
}

#[test]
fn only_whole_keywords_are_options() {
    in_both_layouts(|_, client| {
        for command in [
            "BF.INSERT k CHEESE 7 EGG 3 IGLOO x",
            "BF.INSERT k NOPE ITEMS x",
            "BF.INSERT k item1 item2",
            "BF.INSERT k CAP 10 ITEMS x",
            "CF.INSERT k NONSCALING ITEMS x",
            "CF.INSERTNX k id1 id2",
        ] {
            client.run(command).fails_with("Unknown argument received");
        }
        assert_eq!(client.run("DBSIZE").int(), 0);
    });
}

#[test]
fn a_reserve_refuses_a_word_that_it_does_not_know() {
    in_both_layouts(|_, client| {
        client
            .run("BF.RESERVE k 0.01 100 NONSCALLING")
            .fails_with("NONSCALLING");
        client
            .run("CF.RESERVE k 100 BUCKET_SIZE 4")
            .fails_with("BUCKET_SIZE");
        assert_eq!(client.run("DBSIZE").int(), 0);
    });
}

#[test]
fn a_key_named_like_a_keyword_is_only_a_key_also_on_a_replica() {
    in_both_layouts(|server, client| {
        let replica = server.replica();
        for (family, arguments) in [(Bloom, "0.01 100"), (Cuckoo, "1000")] {
            let mut info_of = |key| {
                client.run(format!("DEL {key}"));
                client
                    .run(format!("{family}.RESERVE {key} {arguments}"))
                    .ok();
                client.run(format!("{family}.INFO {key}"))
            };
            let plain = info_of("plain");
            for key in ["nonscaling", "expansion", "bucketsize", "maxiterations"] {
                assert_eq!(info_of(key), plain, "{key}");
            }
            server.assert_same_as(&replica);
        }
    });
}

#[test]
fn a_key_of_another_type_is_an_error_and_not_an_absent_item() {
    in_both_layouts(|_, client| {
        client.run("SET text v").ok();
        client.add(Bloom, "bloom", &["a"]);
        client.add(Cuckoo, "cuckoo", &["a"]);
        for (other, commands) in [
            ("cuckoo", &["BF.EXISTS {} a", "BF.MEXISTS {} a b"][..]),
            (
                "bloom",
                &[
                    "CF.EXISTS {} a",
                    "CF.MEXISTS {} a b",
                    "CF.COUNT {} a",
                    "CF.DEL {} a",
                    "CF.COMPACT {}",
                ],
            ),
        ] {
            for command in commands {
                client
                    .run(command.replace("{}", other))
                    .fails_with("WRONGTYPE");
                client
                    .run(command.replace("{}", "text"))
                    .fails_with("WRONGTYPE");
            }
        }
    });
}

#[test]
fn a_batch_that_fills_a_filter_answers_for_every_item() {
    in_both_layouts(|_, client| {
        let (full, int) = (Reply::error("ERR non scaling filter is full"), Reply::Int);
        client.run("BF.RESERVE k 0.001 2 NONSCALING").ok();
        assert_eq!(
            client.run("BF.MADD k a b c d a").array(),
            [int(1), int(1), full.clone(), full.clone(), int(0)]
        );
        assert_eq!(client.run("BF.INSERT k ITEMS c a").array(), [full, int(0)]);
    });
}

#[test]
fn an_option_overrides_a_default_and_no_other_default_limits_it() {
    if !Program::under_test().has("module settings", 7, 0) {
        return assert!(
            Server::start()
                .client()
                .run("CONFIG SET bf.cf-initial-size 8")
                .is_error()
        );
    }
    in_both_layouts(|server, client| {
        configure(server, "bf-expansion-factor", 0);
        configure(server, "cf-initial-size", 8);
        let replica = server.replica();
        client.run("BF.RESERVE a 0.01 10 EXPANSION 2").ok();
        client.run("BF.INSERT b EXPANSION 2 ITEMS x").flags();
        for key in ["a", "b"] {
            assert_eq!(
                client.run(format!("BF.INFO {key} EXPANSION")),
                Reply::ints([2])
            );
        }
        client.run("CF.RESERVE c 100000 BUCKETSIZE 8").ok();
        assert_eq!(client.run("CF.INFO c").field("Bucket size").int(), 8);
        server.assert_same_as(&replica);
    });
}

#[test]
fn the_primarys_defaults_and_limits_decide_on_its_replica() {
    for layout in LAYOUTS {
        let arguments = format!("LAYOUT {layout} INITIAL_SIZE 5000 CF_MAX_EXPANSIONS 99");
        let primary = Server::setup().load_arguments(&arguments).start();
        let replica = primary.replica();
        for family in Family::BOTH {
            primary
                .client()
                .add(family, &family.to_string(), &items("item", 0..40_000));
        }
        primary.assert_same_as(&replica);
    }
}

#[test]
fn no_batch_passes_the_sub_filter_limit_and_raising_it_lets_adds_go_on() {
    let server = Server::setup()
        .load_arguments("LAYOUT redisbloom CF_MAX_EXPANSIONS 2")
        .start();
    let (replica, mut client) = (server.replica(), server.client());
    client.run("CF.RESERVE k 1000").ok();
    assert_eq!(
        client.run("CF.INSERT k ITEMS x x x x x x x x x y"),
        Reply::ints([1, 1, 1, 1, 1, 1, 1, 1, -1, 1])
    );
    assert_eq!(
        client.run("CF.ADD k x"),
        Reply::error("Maximum expansions reached")
    );
    assert_eq!(client.run("CF.INFO k").field("Number of filters").int(), 2);
    if server.program().has("module settings", 7, 0) {
        configure(&server, "cf-max-expansions", 3);
        assert!(client.run("CF.ADD k x").flag());
    }
    server.assert_same_as(&replica);
}

#[test]
fn an_item_in_a_tiny_cuckoo_filter_counts_once() {
    in_both_layouts(|_, client| {
        client.run("CF.RESERVE k 4").ok();
        client.add(Cuckoo, "k", &["a"]);
        assert_eq!(client.run("CF.COUNT k a").int(), 1);
    });
}

#[test]
fn an_empty_cuckoo_filter_is_dumped_and_every_chunk_reaches_the_replica() {
    in_both_layouts(|server, client| {
        let replica = server.replica();
        client.run("CF.RESERVE k 100").ok();
        for (copy, members) in [
            ("empty", items("item", 0..0)),
            ("grown", items("item", 0..500)),
        ] {
            client.add(Cuckoo, "k", &members);
            let chunks = client.scandump(Cuckoo, "k");
            client.load_chunks(Cuckoo, copy, &chunks);
            server.assert_same_as(&replica);
            assert_eq!(
                replica
                    .client()
                    .run(format!("CF.INFO {copy}"))
                    .field("Number of items inserted")
                    .int(),
                members.len() as i64
            );
            replica.client().assert_holds(Cuckoo, copy, &members);
        }
    });
}

#[test]
fn a_chunk_past_the_end_is_refused() {
    in_both_layouts(|_, client| {
        client.run("CF.RESERVE k 8").ok();
        client.add(Cuckoo, "k", &["a"]);
        assert!(client.run("CF.LOADCHUNK k 17 zzzzzzzz").is_error());
        client.assert_holds(Cuckoo, "k", &["a"]);
    });
}

#[test]
fn a_half_loaded_filter_never_passes_for_whole() {
    let members = items("item", 0..3000);
    for family in Family::BOTH {
        let mut server = ours("redisbloom").aof(false).start();
        let mut client = server.client();
        client.add(family, "source", &members);
        let mut chunks = client.scandump(family, "source");
        let withheld = chunks.remove(2);
        chunks[1..].reverse();
        client.load_chunks(family, "k", &chunks);
        client.run("DEBUG RELOAD").ok();
        client.rewrite_aof();
        server.restart();
        let replica = server.replica();
        server
            .client()
            .run(format!("{family}.ADD k new"))
            .fails_with("load");
        for server in [&server, &replica] {
            server
                .client()
                .run(format!("{family}.EXISTS k item1"))
                .fails_with("load");
        }
        server.client().load_chunks(family, "k", &[withheld]);
        server.assert_same_as(&replica);
        replica.client().assert_holds(family, "k", &members);
        assert_eq!(super::family_of(&mut replica.client(), "k"), family);
    }
}

#[test]
fn compaction_is_a_write() {
    in_both_layouts(|server, client| {
        client.add(Cuckoo, "k", &["a"]);
        server
            .replica()
            .client()
            .run("CF.COMPACT k")
            .fails_with("READONLY");
    });
}

#[test]
fn copy_makes_a_filter_of_its_own() {
    in_both_layouts(|_, client| {
        for family in Family::BOTH {
            client.run("FLUSHALL").ok();
            client.add(family, "k", &["a"]);
            assert_eq!(client.run("COPY k copy").int(), 1);
            client.add(family, "k", &["b"]);
            assert_eq!(
                client.run(format!("{family}.MEXISTS copy a b")).flags(),
                [true, false]
            );
        }
    });
}

#[test]
fn neither_a_reserve_nor_a_header_nor_growth_passes_maxmemory() {
    in_both_layouts(|server, client| {
        client.run("CF.RESERVE large 40000000").ok();
        let header = client.run("CF.SCANDUMP large 0").array()[1]
            .bytes()
            .to_vec();
        // Valkey's DEL would free it only some time later.
        client.run("FLUSHALL SYNC").ok();
        client.run("CONFIG SET maxmemory 20mb").ok();
        client
            .run("BF.RESERVE k 0.001 100000000")
            .fails_with("memory");
        client.run("CF.RESERVE k 200000000").fails_with("memory");
        client.run_with("CF.LOADCHUNK k 1", [header]);
        client
            .run("BF.RESERVE steep 0.01 1000 EXPANSION 32768")
            .ok();
        client.run_each("BF.ADD steep", &items("item", 0..1100));
        assert!(client.used_memory() < 20 << 20, "{}", server.log());
        client.run("SET other v").ok();
    });
}

#[test]
fn the_native_layout_has_none_of_the_limits_that_follow_from_redisblooms_bits() {
    let server = ours("native").start();
    let mut client = server.client();
    client.run("CF.RESERVE repeats 1000 EXPANSION 2").ok();
    client.add(Cuckoo, "repeats", &["x"; 200]);
    assert!(client.run("MEMORY USAGE repeats").int() < 10_000);

    client.run("BF.RESERVE linear 0.01 1 EXPANSION 1").ok();
    client.add(Bloom, "linear", &items("item", 0..5000));
    assert!(client.error_rate(Bloom, "linear", &items("stranger", 0..100_000)) <= 0.01);
}

#[test]
fn the_end_of_a_bloom_filters_growth_is_an_error_that_loses_nothing() {
    let server = ours("redisbloom").start();
    let mut client = server.client();
    client.run("BF.RESERVE k 0.01 1 EXPANSION 1").ok();
    let replies = client.run_each("BF.ADD k", &items("item", 0..5000));
    let refusal = replies.iter().find(|reply| reply.is_error());
    refusal.unwrap().fails_with("problem inserting into filter");
    assert_eq!(client.run("BF.INFO k FILTERS"), Reply::ints([1067]));
    client.assert_holds(Bloom, "k", &items("item", 0..1067));
}
