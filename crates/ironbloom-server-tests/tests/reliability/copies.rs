//! `COPY` of the `redisbloom` layout, which travels as chunks because RedisBloom cannot replay it.

use ironbloom_testkit::{Client, Family, Module, Program, Server, Setup, items};

/// Copies in every way, and gives the database and name of each copy.
fn copy_in_every_way(client: &mut Client, source: &str) -> [(u8, &'static str); 6] {
    client.run("MSET replaced text queued text").ok();
    assert!(client.run(format!("COPY {source} plain")).flag());
    assert!(client.run(format!("COPY {source} replaced REPLACE")).flag());
    assert!(client.run(format!("COPY {source} elsewhere DB 3")).flag());
    client.run("MULTI").ok();
    client.run(format!("COPY {source} queued REPLACE"));
    client.run(format!("COPY {source} moved"));
    client.run("RENAME moved renamed");
    assert!(!client.run("EXEC").array().iter().any(|it| it.is_error()));
    let script = "return redis.call('COPY', KEYS[1], KEYS[2])";
    assert!(client.eval(script, &[source, "scripted"], &[]).flag());
    [
        (0, "plain"),
        (0, "replaced"),
        (3, "elsewhere"),
        (0, "queued"),
        (0, "renamed"),
        (0, "scripted"),
    ]
}

/// Gives the primary and its replica, which has been found to hold every copy.
fn assert_copies_reach(replica: Setup, family: Family) -> (Server, Server) {
    let primary = Server::setup().load_arguments("LAYOUT redisbloom");
    let (primary, replica) = (primary.aof(false).start(), replica.start());
    replica.follow(&primary);
    let (mut client, all) = (primary.client(), items("k", 0..3000));
    client.add(family, "source", &all);
    assert!(client.run("EXPIRE source 100000").flag());
    client
        .run(format!(
            "{family}.RESERVE empty {}",
            ["0.01 100", "100"][family as usize]
        ))
        .ok();
    assert!(client.run("COPY empty filled").flag());
    client.add(family, "filled", &["a"]);
    let copies = copy_in_every_way(&mut client, "source");
    primary.wait_for(&replica);
    let mut client = replica.client();
    client.assert_holds(family, "filled", &["a"]);
    for (database, key) in copies {
        client.run(format!("SELECT {database}")).ok();
        client.assert_holds(family, key, &all);
        assert!(client.run(format!("TTL {key}")).int() > 0, "{key}");
    }
    assert_eq!(client.run("EXISTS moved elsewhere").int(), 0);
    (primary, replica)
}

#[test]
fn a_copy_reaches_an_ironbloom_replica_and_the_aof() {
    for family in Family::BOTH {
        let (mut primary, replica) = assert_copies_reach(Server::setup(), family);
        primary.assert_same_as(&replica);
        drop(replica);
        primary.crash_and_recover();
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn a_copy_reaches_a_redisbloom_replica_except_on_valkey() {
    let theirs = || Server::setup().module(Module::RedisBloom);
    if Program::under_test().is_valkey() {
        let (primary, replica) = (Server::start(), theirs().start());
        replica.follow(&primary);
        copy_a_filter(&mut primary.client());
        primary.wait_for(&replica);
        assert_eq!(replica.client().run("EXISTS source copy").int(), 1);
        return;
    }
    for family in Family::BOTH {
        assert_copies_reach(theirs(), family);
    }
}

fn copy_a_filter(client: &mut Client) {
    client
        .run("BF.RESERVE source 0.01 100 LAYOUT redisbloom")
        .ok();
    assert!(client.run("COPY source copy").flag());
}

#[test]
fn a_copy_or_a_move_to_another_database_leaves_the_client_in_its_own() {
    let server = Server::start();
    let mut client = server.client();
    copy_a_filter(&mut client);
    for command in ["COPY source other DB 1", "MOVE copy 2"] {
        assert!(client.run(command).flag());
        assert!(client.run("EXISTS source").flag(), "{command}");
    }
}

#[test]
fn a_copy_keeps_items_that_its_count_leaves_out() {
    let primary = Server::start();
    let (replica, mut client) = (primary.replica(), primary.client());
    client
        .run("BF.RESERVE live 0.01 100 LAYOUT redisbloom")
        .ok();
    // The add comes between the header, which counts no item, and the chunk.
    for cursor in [0, 1] {
        let reply = client.run(format!("BF.SCANDUMP live {cursor}"));
        let (next, data) = (reply.array()[0].int(), reply.array()[1].bytes());
        client
            .run_with(format!("BF.LOADCHUNK loaded {next}"), [data])
            .ok();
        client.add(Family::Bloom, "live", &["a"]);
    }
    assert!(client.run("COPY loaded copy").flag());
    primary.assert_same_as(&replica);
    replica.client().assert_holds(Family::Bloom, "copy", &["a"]);
}
