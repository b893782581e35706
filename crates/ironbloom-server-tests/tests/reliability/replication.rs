//! Replicas stay identical through broken links, chains and promotions.

use ironbloom::Simd;
use ironbloom_testkit::{Server, Setup, items, wait_until};

use crate::ledger::{self, Ledger};
use crate::menagerie;

/// Each number gives other settings, and as far as the CPU allows another instruction set.
fn unlike(number: usize) -> Setup {
    let settings = [
        "",
        "LAYOUT redisbloom ERROR_RATE 0.2",
        "INITIAL_SIZE 5000 cf-bucket-size 4",
    ];
    let levels = Simd::available();
    Server::setup()
        .load_arguments(settings[number % settings.len()])
        .env("IRONBLOOM_SIMD", levels[number % levels.len()].name())
        .config("hz 100")
        // A replica that was synced by socket waits up to a second for its stream.
        .config("repl-diskless-sync no")
}

fn offset(replica: &Server) -> i64 {
    replica
        .client()
        .info_int("replication", "slave_repl_offset")
}

#[test]
fn a_chain_of_unlike_replicas_stays_identical_through_partial_syncs() {
    let mut chain = [0, 1, 2].map(|number| unlike(number).start());
    for (server, level) in chain.iter().zip(Simd::available()) {
        assert_eq!(server.client().info("bf")["bf_simd"], level.name());
    }
    chain[1].follow(&chain[0]);
    chain[2].follow(&chain[1]);
    menagerie::create(&mut chain[0].client());
    let mut ledger = Ledger::create(&mut chain[0].client(), 1);
    let mut writer = chain[0].client();
    ledger.write_during(
        move |words: &[&str]| writer.try_call(words),
        |more_writes| {
            for [primary, replica] in chain.array_windows() {
                primary.wait_for(replica);
                let mut client = primary.client();
                // The backlog must hold all that is written until the replica is back.
                client.run("CONFIG SET repl-backlog-size 64mb").ok();
                more_writes();
                assert_eq!(client.run("CLIENT KILL TYPE replica").int(), 1);
                wait_until("the replica is back", || {
                    client.info_int("stats", "sync_partial_ok") == 1
                });
            }
            chain[0].client().run("CLIENT KILL TYPE normal").int();
        },
    );
    for [primary, replica] in chain.array_windows() {
        primary.assert_same_as(replica);
        assert_eq!(primary.client().info_int("stats", "sync_full"), 1);
    }
    chain[0].kill();
    ledger.assert_kept(&mut chain[2].client());
    menagerie::assert_intact(&mut chain[2].client());
}

#[test]
fn a_sync_that_is_cut_short_leaves_no_part_of_a_filter_and_is_made_good() {
    for load in ["swapdb", "on-empty-db"] {
        let primary = Server::setup().config("repl-diskless-sync yes").start();
        let replica = Server::setup()
            .config(format!("repl-diskless-load {load}"))
            .start();
        let mut client = primary.client();
        // The child sends full buffers only, so its pause after a key falls inside a filter.
        for key in items("k", 0..15) {
            client.run(format!("BF.RESERVE {key} 0.01 100000")).ok();
            client
                .run(format!("CF.RESERVE c-{key} 100000 LAYOUT redisbloom"))
                .ok();
        }
        client.run("CONFIG SET rdbcompression no").ok();
        client.run("CONFIG SET rdb-key-save-delay 300000").ok();
        let follow = format!("REPLICAOF 127.0.0.1 {}", primary.port());
        replica.client().run(follow).ok();
        wait_until("the replica is loading", || {
            replica.log().contains("Loading RDB produced by")
        });
        client.run("CONFIG SET rdb-key-save-delay 0").ok();
        assert!(client.run("CLIENT KILL TYPE replica").int() > 0);

        menagerie::create(&mut client);
        wait_until("the replica has synced again", || {
            replica.log().contains("Finished with success")
        });
        primary.assert_same_as(&replica);
        assert!(client.info_int("stats", "sync_full") >= 2);
        wait_until("no other filter is left", || {
            [
                "bf_filters_native",
                "bf_filters_redisbloom",
                "bf_filters_loading",
            ]
            .iter()
            .all(|name| replica.client().info_int("bf", name) == client.info_int("bf", name))
        });
    }
}

const FAILOVERS_OF_ONE_GROUP: usize = 5;

#[test]
fn what_wait_acknowledged_survives_promotion_under_load() {
    let groups = crate::rounds(FAILOVERS_OF_ONE_GROUP).div_ceil(FAILOVERS_OF_ONE_GROUP);
    let mut kept = 0;
    for seed in 0..groups {
        // The primary is first.
        let mut servers = [0, 1, 2].map(|number| unlike(number).start());
        let mut ledger = Ledger::create(&mut servers[0].client(), seed);
        for replica in &servers[1..] {
            replica.follow(&servers[0]);
        }
        for _ in 0..FAILOVERS_OF_ONE_GROUP {
            ledger.write_during(ledger::replicated(servers[0].client()), |more_writes| {
                more_writes();
                servers[0].kill();
            });
            let furthest = [1, 2]
                .into_iter()
                .max_by_key(|&it| offset(&servers[it]))
                .unwrap();
            servers[furthest].promote();
            servers[0].start_again();
            servers.swap(0, furthest);
            ledger.assert_kept(&mut servers[0].client());
            for replica in &servers[1..] {
                replica.follow(&servers[0]);
                servers[0].assert_same_as(replica);
            }
        }
        kept += ledger.assert_kept(&mut servers[1].client());
    }
    println!(
        "{} promotions; {kept} items kept",
        groups * FAILOVERS_OF_ONE_GROUP
    );
}
