//! Failover and resharding of a cluster, under writes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use ironbloom_testkit::Family::Bloom;
use ironbloom_testkit::{Client, Reply, Server, items, wait_until};

use crate::ledger::{self, Ledger, Link, TAG};
use crate::menagerie;

/// A primary and its replica.
type Shard = [Server; 2];

fn id(node: &Server) -> String {
    node.client().run("CLUSTER MYID").text().to_owned()
}

fn is_up(node: &Server) -> bool {
    let info = node.client().run("CLUSTER INFO");
    matches!(&info, Reply::Bulk(_)) && info.text().contains("cluster_state:ok")
}

fn follows(replica: &Server, primary: &Server) -> bool {
    let state = replica.client().info("replication");
    state.get("master_port") == Some(&primary.port().to_string())
        && state["master_link_status"] == "up"
}

/// The first shard has every slot but 0, which is the last one's: a node with none becomes a replica.
fn cluster<const SHARDS: usize>() -> [Shard; SHARDS] {
    let setup = Server::setup()
        .config("hz 100")
        .config("repl-diskless-sync no")
        .config("cluster-allow-replica-migration no")
        // Only the test decides on a failover, however busy the machine is.
        .config("cluster-node-timeout 120000");
    let shards = [(); SHARDS].map(|()| [(); 2].map(|()| setup.clone().start_node()));
    shards[0][0]
        .client()
        .run_with("CLUSTER ADDSLOTS", items("", 1..16384))
        .ok();
    shards[SHARDS - 1][0]
        .client()
        .run("CLUSTER ADDSLOTS 0")
        .ok();
    let nodes = shards.as_flattened();
    for (number, node) in nodes.iter().enumerate() {
        node.client()
            .run(format!("CLUSTER SET-CONFIG-EPOCH {}", number + 1))
            .ok();
        for other in &nodes[..number] {
            node.client()
                .run(format!("CLUSTER MEET 127.0.0.1 {}", other.port()))
                .ok();
        }
    }
    for [primary, replica] in &shards {
        let follow = format!("CLUSTER REPLICATE {}", id(primary));
        wait_until("the nodes have met", || {
            !replica.client().run(&follow).is_error()
        });
    }
    let ids: Vec<_> = nodes.iter().map(id).collect();
    wait_until("the cluster is up", || {
        let knows_all = |node: &Server| {
            let known = node.client().run("CLUSTER NODES");
            ids.iter().all(|id| known.text().contains(id))
        };
        nodes.iter().all(|node| is_up(node) && knows_all(node))
            && shards
                .iter()
                .all(|[primary, replica]| follows(replica, primary))
    });
    shards
}

#[test]
fn what_wait_acknowledged_survives_a_cluster_failover() {
    let [mut shard] = cluster();
    let mut ledger = Ledger::create(&mut shard[0].client(), 2);
    let failovers = crate::rounds(10).div_ceil(5);
    for _ in 0..failovers {
        ledger.write_during(ledger::replicated(shard[0].client()), |more_writes| {
            more_writes();
            shard[0].kill();
        });
        shard.reverse();
        shard[0].client().run("CLUSTER FAILOVER TAKEOVER").ok();
        shard[1].start_again();
        wait_until("the old primary follows", || {
            is_up(&shard[0]) && follows(&shard[1], &shard[0])
        });
        ledger.assert_kept(&mut shard[0].client());
        shard[0].assert_same_as(&shard[1]);
    }
    let kept = ledger.assert_kept(&mut shard[0].client());
    println!("{failovers} cluster failovers; {kept} items kept");
}

/// A link that follows redirections between two primaries, as a cluster client does.
fn redirected(mut clients: [Client; 2], stop: &AtomicBool) -> impl Link {
    move |words: &[&str]| {
        while !stop.load(Relaxed) {
            let mut reply = clients[0].call(words);
            if matches!(&reply, Reply::Error(text) if text.starts_with("ASK")) {
                clients[1].run("ASKING").ok();
                reply = clients[1].call(words);
            }
            match &reply {
                Reply::Error(text) if text.starts_with("MOVED") => clients.reverse(),
                Reply::Error(text) if text.starts_with("TRYAGAIN") => {
                    // Its keys stay apart until the move ends, so the command is left out.
                    thread::sleep(Duration::from_millis(1));
                    return Some(Reply::Null);
                }
                _ => return Some(reply),
            }
        }
        None
    }
}

/// Sets a flag when it is dropped, so that a failed test stops its writer too.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Moves the filters' slot there and back under writes.
fn assert_resharding_loses_nothing(move_slot: impl Fn(i64, [&Server; 2], &mut dyn FnMut())) {
    let mut shards = cluster::<2>();
    let mut ledger = Ledger::create(&mut shards[0][0].client(), 3);
    let slot = shards[0][0]
        .client()
        .run(format!("CLUSTER KEYSLOT {TAG}"))
        .int();
    for _ in 0..2 {
        let (primaries, stop) = ([&shards[0][0], &shards[1][0]], AtomicBool::new(false));
        let link = redirected(primaries.map(Server::client), &stop);
        ledger.write_during(link, |more_writes| {
            let _stop = Stop(&stop);
            more_writes();
            move_slot(slot, primaries, more_writes);
            more_writes();
        });
        shards.reverse();
        ledger.assert_kept(&mut shards[0][0].client());
        wait_until("the filters have left", || {
            shards[1][0].client().info_int("bf", "bf_memory_bytes") == 0
        });
        for [primary, replica] in &shards {
            primary.assert_same_as(replica);
        }
    }
}

#[test]
fn a_slot_moves_key_by_key_with_migrate() {
    assert_resharding_loses_nothing(|slot, [from, to], more_writes| {
        let set = |node: &Server, state: &str, other: &Server| {
            node.client()
                .run(format!("CLUSTER SETSLOT {slot} {state} {}", id(other)))
                .ok();
        };
        set(to, "IMPORTING", from);
        set(from, "MIGRATING", to);
        let mut client = from.client();
        while let [key] = client
            .run(format!("CLUSTER GETKEYSINSLOT {slot} 1"))
            .array()
        {
            client
                .run(format!(
                    "MIGRATE 127.0.0.1 {} {} 0 60000",
                    to.port(),
                    key.text()
                ))
                .ok();
            more_writes();
        }
        set(to, "NODE", to);
        set(from, "NODE", to);
    });
}

#[test]
fn a_slot_moves_at_once_with_atomic_slot_migration() {
    let server = Server::setup().start_node();
    let is_valkey = server.program().is_valkey();
    let (major, minor) = if is_valkey { (9, 0) } else { (8, 4) };
    if !server.program().has("atomic slot migration", major, minor) {
        server
            .client()
            .run("CLUSTER MIGRATION STATUS ALL")
            .fails_with("unknown subcommand");
        return;
    }
    assert_resharding_loses_nothing(|slot, [from, to], _| {
        // Slowly, so that writes must follow the snapshot.
        from.client().run("CONFIG SET rdb-key-save-delay 5000").ok();
        let begun = match is_valkey {
            true => from.client().run(format!(
                "CLUSTER MIGRATESLOTS SLOTSRANGE {slot} {slot} NODE {}",
                id(to)
            )),
            false => to
                .client()
                .run(format!("CLUSTER MIGRATION IMPORT {slot} {slot}")),
        };
        assert!(!begun.is_error(), "{begun:?}");
        wait_until("the slot has moved", || {
            let serves = |node: &Server| !node.client().run(format!("EXISTS {TAG}")).is_error();
            serves(to) && !serves(from)
        });
    });
}

#[test]
fn a_filter_too_large_for_migrate_stays_and_moves_in_chunks_or_with_a_higher_limit() {
    let [from, to] = [(); 2].map(|()| {
        Server::setup()
            .config("rdbcompression no")
            .config("proto-max-bulk-len 1mb")
            .start()
    });
    let mut client = from.client();
    client.run("BF.RESERVE k 0.01 2000000").ok();
    client.add(Bloom, "k", &items("k", 0..1000));
    let before = client.digest();
    let migrate = format!("MIGRATE 127.0.0.1 {} k 0 60000", to.port());
    assert!(client.run(&migrate).is_error());
    assert_eq!(client.digest(), before);

    to.client()
        .load_chunks(Bloom, "copy", &client.scandump(Bloom, "k"));
    to.client().run("CONFIG SET proto-max-bulk-len 16mb").ok();
    client.run(&migrate).ok();
    menagerie::assert_equal(&mut to.client(), "k", "copy");
}
