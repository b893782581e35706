//! Reply types in both protocols, and the errors for bad arguments and wrong keys.

use ironbloom_testkit::{Family, Protocol, Reply, Server, items};

#[test]
fn flags_are_integers_in_resp2_and_booleans_in_resp3() {
    let server = Server::start();
    for protocol in Protocol::BOTH {
        let booleans =
            protocol == Protocol::Resp3 && server.program().has("RESP3 module replies", 7, 0);
        let flag = |value| {
            if booleans {
                Reply::Bool(value)
            } else {
                Reply::Int(value.into())
            }
        };
        let (yes, no) = (flag(true), flag(false));
        let yes_no = Reply::Array(vec![yes.clone(), no.clone()]);
        let mut client = server.connect(protocol);
        client.run("FLUSHALL").ok();
        for (command, expected) in [
            ("BF.EXISTS b a", &no),
            ("BF.ADD b a", &yes),
            ("BF.ADD b a", &no),
            ("BF.MADD b b a", &yes_no),
            ("BF.INSERT b ITEMS c a", &yes_no),
            ("BF.EXISTS b a", &yes),
            ("BF.MEXISTS b a z", &yes_no),
            ("BF.CARD b", &Reply::Int(3)),
            ("CF.ADD c a", &yes),
            ("CF.ADDNX c a", &no),
            ("CF.INSERT c ITEMS a", &Reply::Array(vec![yes.clone()])),
            ("CF.INSERTNX c ITEMS b a", &Reply::ints([1, 0])),
            ("CF.COUNT c a", &Reply::Int(2)),
            ("CF.EXISTS c a", &yes),
            ("CF.MEXISTS c a z", &yes_no),
            ("CF.DEL c b", &yes),
            ("CF.DEL c b", &no),
        ] {
            assert_eq!(client.run(command), *expected, "{command} in {protocol:?}");
        }
    }
}

#[test]
fn info_keeps_the_fields_and_order_that_clients_parse() {
    let server = Server::start();
    server
        .client()
        .run("BF.RESERVE k-BF 0.01 1000 NONSCALING")
        .ok();
    server
        .client()
        .run("CF.RESERVE k-CF 1000 BUCKETSIZE 4 MAXITERATIONS 33 EXPANSION 2")
        .ok();
    let bloom = "Capacity,Size,Number of filters,Number of items inserted,Expansion rate";
    let cuckoo = "Size,Number of buckets,Number of filters,Number of items inserted,\
                  Number of items deleted,Bucket size,Expansion rate,Max iterations";
    for protocol in Protocol::BOTH {
        let maps =
            protocol == Protocol::Resp3 && server.program().has("RESP3 module replies", 7, 0);
        let mut client = server.connect(protocol);
        for (family, fields) in Family::BOTH.into_iter().zip([bloom, cuckoo]) {
            let info = client.run(format!("{family}.INFO k-{family}"));
            assert_eq!(matches!(info, Reply::Map(_)), maps);
            assert_eq!(
                info.pairs()
                    .iter()
                    .map(|pair| pair.0)
                    .collect::<Vec<_>>()
                    .join(","),
                fields
            );
        }
        assert_eq!(
            *client.run("BF.INFO k-BF").field("Expansion rate"),
            Reply::Null
        );
        let info = client.run("CF.INFO k-CF");
        assert_eq!(
            ["Bucket size", "Max iterations", "Expansion rate"].map(|name| info.field(name).int()),
            [4, 33, 2]
        );
        let one_field = if maps {
            Reply::Map(vec![(Reply::status("Capacity"), Reply::Int(1000))])
        } else {
            Reply::ints([1000])
        };
        assert_eq!(client.run("BF.INFO k-BF capacity"), one_field);
    }
}

#[test]
fn capacity_and_the_number_of_filters_change_only_once_the_capacity_is_passed() {
    let server = Server::start();
    let mut client = server.client();
    for capacity in [100, 5000] {
        client.run("DEL k");
        client.run(format!("BF.RESERVE k 1e-9 {capacity}")).ok();
        client.add(Family::Bloom, "k", &items("k", 0..capacity as usize));
        let info = client.run("BF.INFO k");
        assert_eq!(
            (
                info.field("Capacity").int(),
                info.field("Number of filters").int()
            ),
            (capacity, 1)
        );
        client.run("BF.ADD k one-more");
        assert!(client.run("BF.INFO k").field("Capacity").int() > capacity);
    }
}

#[test]
fn keys_and_items_are_any_bytes() {
    let server = Server::start();
    let mut client = server.client();
    let odd_items: [&[u8]; 5] = [b"", b"\0", b"\0\0", b"\xff\r\n", &[7; 100_000]];
    for (family, key) in [
        (Family::Bloom, b"".as_slice()),
        (Family::Cuckoo, b"\xfe\0 "),
    ] {
        for item in odd_items {
            assert!(
                !client
                    .run_with(format!("{family}.EXISTS"), [key, item])
                    .flag()
            );
            assert!(client.run_with(format!("{family}.ADD"), [key, item]).flag());
            assert!(
                client
                    .run_with(format!("{family}.EXISTS"), [key, item])
                    .flag()
            );
        }
    }
}

#[test]
fn a_key_of_another_type_never_reads_as_an_absent_item() {
    let server = Server::start();
    let mut client = server.client();
    client.run("SET string v").ok();
    client.run("BF.ADD not-CF a");
    client.run("CF.ADD not-BF a");
    let shared = [
        "ADD @ a",
        "INSERT @ ITEMS a",
        "EXISTS @ a",
        "MEXISTS @ a",
        "INFO @",
        "DEBUG @",
        "SCANDUMP @ 0",
        "STATS @",
        "CLEAR @",
        "BULKADD @ LINES a",
        "BULKEXISTS @ LINES a",
    ];
    let bloom = [
        "RESERVE @ 0.01 100",
        "MADD @ a",
        "CARD @",
        "MERGE @ not-CF",
        "MERGE not-CF @",
    ];
    let cuckoo = [
        "RESERVE @ 100",
        "COUNT @ a",
        "DEL @ a",
        "COMPACT @",
        "BULKDEL @ LINES a",
    ];
    for (family, own) in Family::BOTH.into_iter().zip([bloom, cuckoo]) {
        for key in ["string".to_owned(), format!("not-{family}")] {
            for command in shared.iter().chain(&own) {
                client
                    .run(format!("{family}.{}", command.replace('@', &key)))
                    .fails_with("WRONGTYPE");
            }
        }
    }
}

#[test]
fn bad_arguments_get_an_error_that_names_the_cause_and_create_nothing() {
    let server = Server::start();
    let mut client = server.client();
    for (command, cause) in [
        ("BF.RESERVE k nan 100", "error rate"),
        ("BF.RESERVE k 1 100", "error rate"),
        ("BF.RESERVE k 1e-13 100", "1e-12"),
        ("BF.INSERT k ERROR 1e-13 ITEMS a", "1e-12"),
        ("CF.RESERVE k 100 ERROR 1e-13", "1e-12"),
        ("CF.RESERVE k 100 ERROR 0", "rate"),
        ("BF.RESERVE k 0.01 0", "capacity"),
        ("BF.RESERVE k 0.01 9223372036854775807", "capacity"),
        ("CF.RESERVE k 9223372036854775807", "capacity"),
        ("BF.RESERVE k 0.01 100 EXPANSION", "expansion"),
        ("BF.RESERVE k 0.01 100 SEED banana", "seed"),
        ("BF.RESERVE k 0.01 100 LAYOUT banana", "layout"),
        ("BF.RESERVE k 0.01 100 SEED 1 LAYOUT redisbloom", "seed"),
        ("BF.RESERVE k 0.01 100 WINDOW 0", "window"),
        ("BF.RESERVE k 0.01 100 WINDOW -5", "window"),
        ("BF.RESERVE k 0.01 100 WINDOW 9223372036854775807", "window"),
        ("BF.RESERVE k 0.01 100 WINDOW 60 NONSCALING", "window"),
        (
            "BF.RESERVE k 0.01 100 WINDOW 60 LAYOUT redisbloom",
            "window",
        ),
        ("CF.RESERVE k 100 WINDOW 60", "window"),
        ("BF.INSERT k NOCREATE ITEMS a", "not found"),
        ("CF.INSERT k NOCREATE ITEMS a", "not found"),
        ("BF.INSERT k CAPACITY 10 ITEMS", "wrong number of arguments"),
        ("BF.RESERVE k 0.01 100 EXPANSION 2 WINDWO 60", "'WINDWO'"),
        ("CF.RESERVE k 100 NONSCALING", "'NONSCALING'"),
        ("BF.INSERT k PLAN nonsense ITEMS a", "bad PLAN"),
        ("BF.LOADCHUNK k 1 nonsense", "bad data"),
        ("CF.LOADCHUNK k 1 nonsense", "header"),
    ] {
        let reply = client.run(command);
        assert!(reply.is_error(), "{command}: {reply:?}");
        reply.fails_with(cause);
    }
    assert_eq!(client.run("DBSIZE").int(), 0);
}

#[test]
fn an_option_needs_its_value_wherever_it_stands() {
    let server = Server::start();
    let mut client = server.client();
    for command in ["BF.RESERVE k 0.01 100", "CF.RESERVE k 100", "BF.INSERT k"] {
        for before in ["", "7", "SEED 7", "LAYOUT redisbloom 7"] {
            for option in [
                "ERROR",
                "EXPANSION",
                "BUCKETSIZE",
                "LAYOUT",
                "SEED",
                "WINDOW",
            ] {
                assert!(
                    client
                        .run(format!("{command} {before} {option}"))
                        .is_error()
                );
            }
        }
    }
    assert_eq!(client.run("DBSIZE").int(), 0);
}

#[test]
fn a_seed_decides_which_strangers_pass() {
    let server = Server::start();
    let mut client = server.client();
    let (members, strangers) = (items("k", 0..5000), items("stranger", 0..20_000));
    for family in Family::BOTH {
        let answers = ["7", "7", "8", "RANDOM", "RANDOM"].map(|seed| {
            client.run("DEL k");
            client
                .run(format!("{} SEED {seed}", family.reserve("k", 100, 0.1)))
                .ok();
            client.add(family, "k", &members);
            client.run_with(format!("{family}.MEXISTS k"), &strangers)
        });
        assert!(answers[0] == answers[1] && answers[1] != answers[2] && answers[3] != answers[4]);
    }
}
