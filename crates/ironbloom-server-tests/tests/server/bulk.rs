//! Bulk calls: many items in one argument, and one string in reply.

use ironbloom_testkit::{Family, Protocol, Reply, Server, items};

use crate::menagerie;

fn prefixed(items: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let with_length = |item: &[u8]| [&(item.len() as u32).to_le_bytes(), item].concat();
    items
        .iter()
        .flat_map(|item| with_length(item.as_ref()))
        .collect()
}

#[test]
fn each_packing_acts_as_the_same_items_in_arguments_do_in_both_layouts() {
    let members = items("k", 10_000..15_000);
    let probes = items("k", 12_000..30_000);
    let pack = |packing: &str, items: &[String]| match packing {
        "LINES" => items.join("\n").into_bytes(),
        "WIDTH 6" => items.concat().into_bytes(),
        _ => prefixed(items),
    };
    for layout in ["native", "redisbloom"] {
        let primary = Server::setup()
            .load_arguments(&format!("LAYOUT {layout}"))
            .start();
        let replica = primary.replica();
        let mut client = primary.client();
        for family in Family::BOTH {
            for packing in ["LINES", "WIDTH 6", "PREFIXED"] {
                client.run("DEL plain bulk");
                let added = client
                    .run_with(format!("{family}.INSERT plain ITEMS"), &members)
                    .flags();
                assert_eq!(
                    client
                        .run_with(
                            format!("{family}.BULKADD bulk {packing}"),
                            [pack(packing, &members)]
                        )
                        .flags(),
                    added
                );
                let found = client
                    .run_with(format!("{family}.MEXISTS plain"), &probes)
                    .flags();
                assert_eq!(
                    client
                        .run_with(
                            format!("{family}.BULKEXISTS bulk {packing}"),
                            [pack(packing, &probes)]
                        )
                        .flags(),
                    found
                );
                if family == Family::Cuckoo {
                    let deleted: Vec<_> = client
                        .run_each("CF.DEL plain", &members[..2000])
                        .iter()
                        .map(Reply::flag)
                        .collect();
                    assert_eq!(
                        client
                            .run_with(
                                format!("CF.BULKDEL bulk {packing}"),
                                [pack(packing, &members[..2000])]
                            )
                            .flags(),
                        deleted
                    );
                }
                menagerie::assert_equal(&mut client, "plain", "bulk");
                primary.assert_same_as(&replica);
            }
        }
    }
}

#[test]
fn the_reply_is_a_string_of_digits_in_both_protocols() {
    let server = Server::start();
    for protocol in Protocol::BOTH {
        let mut client = server.connect(protocol);
        client.run("DEL k");
        assert_eq!(client.run("bf.bulkadd k width 1 aba"), Reply::bulk("110"));
        assert_eq!(
            client.run("bf.bulkexists k width 1 zab"),
            Reply::bulk("011")
        );
    }
}

#[test]
fn lines_end_at_each_newline_and_the_last_one_is_optional() {
    let server = Server::start();
    let mut client = server.client();
    client.run_with("BF.MADD k", ["a", ""]).flags();
    for (blob, answers) in [
        ("a\nb", "10"),
        ("a\nb\n", "10"),
        ("b\n\na", "011"),
        ("\n", "1"),
        ("\ra\n", "0"),
        ("", ""),
    ] {
        assert_eq!(
            client.run_with("BF.BULKEXISTS k LINES", [blob]),
            Reply::bulk(answers),
            "{blob:?}"
        );
    }
}

#[test]
fn lines_as_windows_saves_them_are_refused_with_the_cause() {
    let server = Server::start();
    let mut client = server.client();
    for (blob, cause) in [("a\r\nb\r\n", "CRLF"), ("\u{feff}a\n", "byte-order mark")] {
        client
            .run_with("BF.BULKADD k LINES", [blob])
            .fails_with(cause);
    }
    assert_eq!(client.run("EXISTS k").int(), 0);
}

#[test]
fn a_malformed_blob_is_refused_whole() {
    let good = prefixed(&["held", "new"]);
    let malformed: [(&str, &[u8]); 8] = [
        ("WIDTH 4", b"heldnew"),
        ("WIDTH 0", b"held"),
        ("WIDTH -4", b"held"),
        ("WIDTH", b"held"),
        ("COMMAS", b"held,new"),
        ("PREFIXED", &good[..good.len() - 1]),
        ("PREFIXED", &[good.as_slice(), b"\x01\0"].concat()),
        ("PREFIXED", &[good.as_slice(), b"\xff\xff\xff\xff"].concat()),
    ];
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.ADD b held");
    client.run("CF.ADD c held");
    let before = client.digest();
    for command in [
        "BF.BULKADD b",
        "BF.BULKADD missing",
        "BF.BULKEXISTS b",
        "CF.BULKADD c",
        "CF.BULKADD missing",
        "CF.BULKDEL c",
    ] {
        for (packing, blob) in malformed {
            assert!(
                client
                    .run_with(format!("{command} {packing}"), [blob])
                    .is_error(),
                "{command} {packing}"
            );
        }
    }
    assert_eq!(client.digest(), before);
}

#[test]
fn a_missing_filter_never_reads_as_missing_items() {
    let server = Server::start();
    let mut client = server.client();
    for command in [
        "BF.BULKEXISTS k",
        "CF.BULKEXISTS k",
        "CF.BULKDEL k",
        "BF.BULKADD k NOCREATE",
        "CF.BULKADD k NOCREATE",
    ] {
        client
            .run(format!("{command} LINES a"))
            .fails_with("not found");
    }
    assert_eq!(client.run("EXISTS k").int(), 0);
}

#[test]
fn a_bulk_add_that_fills_a_filter_says_so_and_the_replica_and_the_aof_agree() {
    for family in Family::BOTH {
        let mut primary = Server::setup().aof(false).start();
        let replica = primary.replica();
        let mut client = primary.client();
        client
            .run(format!("{} EXPANSION 0", family.reserve("k", 100, 1e-6)))
            .ok();
        let offered = items("k", 0..300);
        client
            .run_with(format!("{family}.BULKADD k LINES"), [offered.join("\n")])
            .fails_with("full");
        primary.assert_same_as(&replica);
        drop(replica);
        primary.crash_and_recover();
    }
}
