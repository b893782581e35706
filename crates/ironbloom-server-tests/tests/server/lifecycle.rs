//! Clearing a filter, refusing to recreate a lost one, and rebuilding one under live writes.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use ironbloom_testkit::{Family, Reply, Server, items, wait_until};

use crate::menagerie::{self, SPECIMENS};

#[test]
fn clear_empties_every_kind_of_filter_and_keeps_its_parameters() {
    let primary = Server::start();
    let replica = primary.replica();
    let mut client = primary.client();
    menagerie::create(&mut client);
    for &(family, key, _, count) in SPECIMENS {
        let [stats, info] =
            ["STATS", "INFO"].map(|command| client.run(format!("{family}.{command} {key}")));
        client.run(format!("{family}.CLEAR {key}")).ok();
        assert_eq!(client.found(family, key, &items(key, 0..count)), 0, "{key}");

        let cleared = client.run(format!("{family}.STATS {key}"));
        assert_eq!(cleared.field("items").int(), 0);
        assert_eq!(cleared.field("error_now").float(), 0.0);
        assert!(cleared.field("bytes").int() <= stats.field("bytes").int());
        for parameter in ["layout", "error_promised"] {
            assert_eq!(cleared.field(parameter), stats.field(parameter), "{key}");
        }
        assert_eq!(
            client
                .run(format!("{family}.INFO {key}"))
                .field("Expansion rate"),
            info.field("Expansion rate")
        );
    }
    menagerie::add_more(&mut client);
    primary.assert_same_as(&replica);
    client.run("BF.CLEAR missing").fails_with("not found");
}

#[test]
fn without_auto_create_only_a_reserve_creates_and_a_lost_filter_is_an_error() {
    let primary = Server::setup().load_arguments("bf-auto-create no").start();
    let mut client = primary.client();
    let shared = [
        "ADD k a",
        "INSERT k ITEMS a",
        "INSERT k CAPACITY 1000 ITEMS a",
        "BULKADD k LINES a",
        "EXISTS k a",
        "MEXISTS k a",
    ];
    let own = [
        &["MADD k a"][..],
        &["ADDNX k a", "INSERTNX k ITEMS a", "COUNT k a"],
    ];
    for (family, own) in Family::BOTH.into_iter().zip(own) {
        let commands = || {
            shared
                .iter()
                .chain(own)
                .map(|command| format!("{family}.{command}"))
        };
        for command in commands() {
            client.run(command).fails_with("not found");
        }
        client.run(family.reserve("k", 100, 0.01)).ok();
        assert!(commands().all(|command| !client.run(command).is_error()));
        client.run("DEL k");
    }
}

#[test]
fn auto_create_can_be_turned_off_while_running_and_does_not_bind_a_replica() {
    let primary = Server::start();
    let replica = Server::setup().load_arguments("bf-auto-create no").start();
    replica.follow(&primary);
    let mut client = primary.client();
    client.run("BF.ADD b a").flag();
    client.run("CF.ADD c a").flag();
    primary.assert_same_as(&replica);

    let change = client.run(format!(
        "CONFIG SET {} no",
        primary.program().setting("bf-auto-create")
    ));
    let has_settings = primary.program().has("module settings", 7, 0);
    assert_eq!(change.is_error(), !has_settings);
    assert_eq!(client.run("BF.EXISTS missing a").is_error(), has_settings);
}

/// The application stores a row, adds it to the filter's successor if there is one, and then to
/// the filter. The operator reserves the successor, loads it from the rows, and renames it.
#[test]
fn a_filter_is_rebuilt_and_swapped_in_under_live_writes_with_no_false_negative() {
    const MOST_ROWS: usize = 1_000_000;
    for family in Family::BOTH {
        let primary = Server::start();
        let replica = primary.replica();
        let mut operator = primary.client();
        operator
            .run(format!(
                "{family}.RESERVE {{f}} {} LAYOUT redisbloom",
                if family == Family::Bloom {
                    "0.01 100"
                } else {
                    "100000"
                }
            ))
            .ok();
        let (stored, added, done) = (
            AtomicUsize::new(0),
            AtomicUsize::new(0),
            AtomicBool::new(false),
        );

        thread::scope(|scope| {
            let application = scope.spawn(|| {
                let mut client = primary.client();
                for first in (0..MOST_ROWS)
                    .step_by(10)
                    .take_while(|_| !done.load(SeqCst))
                {
                    let rows = items("row", first..first + 10);
                    stored.store(first + 10, SeqCst);
                    client.run_with(format!("{family}.INSERT {{f}}:next NOCREATE ITEMS"), &rows);
                    client.add(family, "{f}", &rows);
                    added.store(first + 10, SeqCst);
                    client.assert_holds(
                        family,
                        "{f}",
                        &[format!("row{}", first / 2), format!("row{first}")],
                    );
                }
            });
            let await_writes = || {
                let goal = added.load(SeqCst) + 200;
                wait_until("more rows are written", || {
                    added.load(SeqCst) >= goal || application.is_finished()
                });
            };
            for _ in 0..3 {
                await_writes();
                operator.run(family.reserve("{f}:next", 50_000, 1e-6)).ok();
                for rows in
                    items("row", 0..stored.load(SeqCst)).chunks(stored.load(SeqCst).div_ceil(3))
                {
                    operator.add(family, "{f}:next", rows);
                    await_writes();
                }
                operator.run("RENAME {f}:next {f}").ok();
                operator.assert_holds(family, "{f}", &items("row", 0..added.load(SeqCst)));
            }
            await_writes();
            done.store(true, SeqCst);
        });
        operator.assert_holds(family, "{f}", &items("row", 0..stored.into_inner()));
        assert_eq!(
            *operator
                .run(format!("{family}.STATS {{f}}"))
                .field("layout"),
            Reply::bulk("native")
        );
        primary.assert_same_as(&replica);
    }
}
