//! What an operator can watch: `STATS`, `INFO bf` and keyspace events.

use ironbloom_testkit::Family::{Bloom, Cuckoo};
use ironbloom_testkit::{Protocol, Reply, Server, items};

use crate::menagerie::{self, SPECIMENS};

const TOTALS: [&str; 3] = [
    "bf_filters_native",
    "bf_filters_redisbloom",
    "bf_memory_bytes",
];

#[test]
fn stats_describe_every_kind_of_filter_in_both_protocols() {
    let server = Server::start();
    menagerie::create(&mut server.client());
    for protocol in Protocol::BOTH {
        let maps =
            protocol == Protocol::Resp3 && server.program().has("RESP3 module replies", 7, 0);
        let mut client = server.connect(protocol);
        for &(family, key, _, count) in SPECIMENS {
            let [stats, info] =
                ["STATS", "INFO"].map(|command| client.run(format!("{family}.{command} {key}")));
            assert_eq!(matches!(stats, Reply::Map(_)), maps);
            assert_eq!(
                stats.field("items"),
                info.field("Number of items inserted"),
                "{key}"
            );
            let error_now = stats.field("error_now").float();
            assert_eq!(error_now > 0.0, count > 0, "{key}");
            if key.ends_with("redisbloom") {
                assert_eq!(stats.field("layout").text(), "redisbloom");
            } else {
                assert_eq!(stats.field("layout").text(), "native");
                assert_eq!(stats.field("bytes"), info.field("Size"), "{key}");
                assert!(error_now <= stats.field("error_promised").float(), "{key}");
            }
        }
        client.run("BF.STATS missing").fails_with("not found");
    }
}

#[test]
fn stats_show_an_imported_filter_that_is_past_its_promise() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.RESERVE b 0.01 10 LAYOUT redisbloom").ok();
    client.run("CF.RESERVE c 1024 LAYOUT redisbloom").ok();
    for (family, key) in [(Bloom, "b"), (Cuckoo, "c")] {
        client.add(family, key, &items("k", 0..25_000));
        let stats = client.run(format!("{family}.STATS {key}"));
        let promised = stats.field("error_promised").float();
        assert!(client.error_rate(family, key, &items("stranger", 0..50_000)) > promised);
        assert!(stats.field("error_now").float() > promised, "{stats:?}");
    }
}

/// Asserts that `INFO bf` adds up the specimens.
#[track_caller]
fn assert_totals_match(server: &Server) {
    let mut client = server.client();
    let (mut native, mut redisbloom, mut bytes) = (0, 0, 0);
    for (family, key, ..) in SPECIMENS {
        let stats = client.run(format!("{family}.STATS {key}"));
        bytes += stats.field("bytes").int();
        match stats.field("layout").text() {
            "native" => native += 1,
            _ => redisbloom += 1,
        }
    }
    let totals = TOTALS.map(|name| client.info_int("bf", name));
    assert_eq!(totals[..2], [native, redisbloom]);
    // The total leaves out the allocator's rounding, which is small for these filters.
    assert!(
        (totals[2] - bytes).abs() < bytes / 50,
        "{totals:?}, but the filters hold {bytes}"
    );
}

#[test]
fn info_has_the_version_and_totals_that_follow_the_data() {
    let mut server = Server::start();
    assert_eq!(
        server.client().info("bf")["bf_version"],
        env!("CARGO_PKG_VERSION")
    );
    menagerie::create(&mut server.client());
    assert_totals_match(&server);
    server.restart();
    assert_totals_match(&server);

    let mut client = server.client();
    for command in [
        "COPY b-grown copy",
        "BF.MERGE copy b-tiny",
        "BF.CLEAR b-overflowed",
        "CF.COMPACT c-many-chunks",
        "DEL copy",
    ] {
        assert!(!client.run(command).is_error(), "{command}");
    }
    assert_totals_match(&server);
    client.run("FLUSHALL SYNC").ok();
    assert_eq!(TOTALS.map(|name| client.info_int("bf", name)), [0; 3]);
}

#[test]
fn info_counts_refused_adds() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.RESERVE b 1e-6 2 NONSCALING").ok();
    client.run("BF.MADD b p q r s");
    client.run("CF.RESERVE c 4 EXPANSION 0").ok();
    client.run("CF.INSERT c ITEMS p q r s t");
    assert_eq!(client.info_int("bf", "bf_adds_refused_total"), 3);
    let too_large = "BF.INSERT huge CAPACITY 50000000000 ERROR 1e-12 ITEMS p q";
    client.run(too_large).fails_with("memory");
    assert_eq!(client.info_int("bf", "bf_adds_refused_total"), 5);
}

#[test]
fn changes_and_nothing_else_emit_keyspace_events() {
    let server = Server::setup().config("notify-keyspace-events KA").start();
    let (mut listener, mut client) = (server.client(), server.client());
    listener.run("SUBSCRIBE __keyspace@0__:k");
    client.run("BF.ADD other z");
    for (command, events) in [
        ("BF.RESERVE k 0.01 100", &["bf.reserve"][..]),
        ("BF.ADD k a", &["bf.add"]),
        ("BF.ADD k a", &[]),
        ("BF.MADD k b c", &["bf.add"]),
        ("BF.BULKADD k LINES d", &["bf.add"]),
        ("BF.EXISTS k a", &[]),
        ("BF.MERGE k other", &["bf.merge"]),
        ("BF.CLEAR k", &["bf.clear"]),
        ("DEL k", &["del"]),
        ("CF.RESERVE k 100", &["cf.reserve"]),
        ("CF.ADD k a", &["cf.add"]),
        ("CF.ADDNX k a", &[]),
        ("CF.DEL k absent", &[]),
        ("CF.DEL k a", &["cf.del"]),
        ("CF.COMPACT k", &["cf.compact"]),
        ("CF.CLEAR k", &["cf.clear"]),
    ] {
        assert!(!client.run(command).is_error(), "{command}");
        client.run("PUBLISH __keyspace@0__:k end");
        let heard = std::iter::repeat_with(|| listener.receive().array()[2].text().to_owned());
        assert_eq!(
            heard.take_while(|event| event != "end").collect::<Vec<_>>(),
            events,
            "{command}"
        );
    }
}
