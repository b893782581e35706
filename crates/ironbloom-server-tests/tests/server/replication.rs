//! A replica stays identical to its primary, whatever its own settings are.

use ironbloom_testkit::{Family, Reply, Server, items};

use crate::menagerie;

#[test]
fn a_replica_follows_the_stream_of_writes() {
    let primary = Server::start();
    let replica = primary.replica();
    menagerie::create(&mut primary.client());
    primary.assert_same_as(&replica);
    menagerie::assert_intact(&mut replica.client());
}

#[test]
fn a_full_sync_brings_every_filter_by_disk_or_by_socket() {
    for (diskless_sync, diskless_load) in [("no", "disabled"), ("yes", "swapdb")] {
        let primary = Server::setup()
            .config(format!("repl-diskless-sync {diskless_sync}"))
            .start();
        menagerie::create(&mut primary.client());
        let replica = Server::setup()
            .config(format!("repl-diskless-load {diskless_load}"))
            .start();
        replica.follow(&primary);
        menagerie::add_more(&mut primary.client());
        primary.assert_same_as(&replica);
        menagerie::assert_intact(&mut replica.client());
    }
}

#[test]
fn a_replica_ignores_its_own_defaults_and_memory_limit() {
    let primary = Server::start();
    let replica = Server::setup()
        .load_arguments("LAYOUT redisbloom INITIAL_SIZE 7 ERROR_RATE 0.2 CF_MAX_EXPANSIONS 1")
        .config("maxmemory 2mb")
        .start();
    replica.follow(&primary);
    menagerie::create(&mut primary.client());
    primary.assert_same_as(&replica);
}

#[test]
fn a_promoted_replica_holds_everything_and_can_be_followed() {
    let mut primary = Server::start();
    let replica = primary.replica();
    menagerie::create(&mut primary.client());
    primary.wait_for(&replica);
    replica.promote();
    primary.kill();

    primary.start_again();
    primary.follow(&replica);
    menagerie::assert_intact(&mut replica.client());
    menagerie::add_more(&mut replica.client());
    replica.assert_same_as(&primary);
}

#[test]
fn an_add_that_answers_zero_is_replicated_so_that_wait_means_something() {
    let primary = Server::start();
    let _replica = primary.replica();
    let mut client = primary.client();
    client.run("CONFIG SET repl-ping-replica-period 3600").ok();
    for command in ["BF.ADD b item", "CF.ADDNX c item"] {
        assert!(client.run(command).flag());
        let offset = client.info_int("replication", "master_repl_offset");
        assert!(!client.run(command).flag());
        assert!(
            client.info_int("replication", "master_repl_offset") > offset,
            "{command}"
        );
    }
}

#[test]
fn a_replica_answers_checks_and_refuses_writes() {
    let primary = Server::start();
    let replica = primary.replica();
    for family in Family::BOTH {
        primary
            .client()
            .add(family, &family.to_string(), &items("k", 0..10));
    }
    primary.wait_for(&replica);
    let mut client = replica.client();
    assert_eq!(client.run("BF.EXISTS BF k1"), Reply::Int(1));
    assert_eq!(client.run("CF.COUNT CF k1"), Reply::Int(1));
    for write in [
        "BF.ADD BF x",
        "BF.CLEAR BF",
        "BF.MERGE BF BF",
        "CF.DEL CF k1",
        "CF.COMPACT CF",
        "CF.BULKDEL CF LINES k1",
    ] {
        client.run(write).fails_with("READONLY");
    }
}
