//! Filters in `MULTI`, under `WATCH` and in scripts.

use ironbloom_testkit::{Family, Reply, Server};

#[test]
fn a_transaction_runs_filter_commands_and_reaches_the_replica_and_the_aof() {
    let mut primary = Server::setup().aof(false).start();
    let replica = primary.replica();
    let mut client = primary.client();
    client.run("MULTI").ok();
    for command in [
        "BF.MADD b x y",
        "CF.ADD c x",
        "BF.RESERVE b 0.01 100",
        "CF.DEL c x",
        "BF.EXISTS b y",
    ] {
        assert_eq!(client.run(command), Reply::status("QUEUED"));
    }
    let one = Reply::Int(1);
    let expected = [
        Reply::ints([1, 1]),
        one.clone(),
        Reply::error("ERR item exists"),
        one.clone(),
        one,
    ];
    assert_eq!(client.run("EXEC").array(), expected);
    primary.assert_same_as(&replica);
    drop(replica);
    primary.crash_and_recover();
}

#[test]
fn a_wrong_number_of_arguments_aborts_a_transaction() {
    let server = Server::start();
    let mut client = server.client();
    client.run("MULTI").ok();
    let queued = client.run("BF.ADD k");
    if server.program().has("the arity of module commands", 7, 0) {
        assert_eq!(
            queued,
            Reply::error("ERR wrong number of arguments for 'bf.add' command")
        );
        client.run("EXEC").fails_with("EXECABORT");
    } else {
        client.run("EXEC").array()[0].fails_with("wrong number of arguments");
    }
}

#[test]
fn only_a_real_change_breaks_a_watch() {
    let server = Server::start();
    let (mut watcher, mut writer) = (server.client(), server.client());
    for (command, breaks) in [
        ("BF.RESERVE b 0.01 100", true),
        ("BF.RESERVE b 0.01 100", false),
        ("BF.ADD b x", true),
        ("BF.ADD b x", false),
        ("BF.BULKADD b LINES y", true),
        ("BF.EXISTS b x", false),
        ("BF.SCANDUMP b 0", false),
        ("BF.CLEAR b", true),
        ("CF.ADD c x", true),
        ("CF.ADDNX c x", false),
        ("CF.DEL c absent", false),
        ("CF.DEL c x", true),
    ] {
        watcher.run("WATCH b c").ok();
        writer.run(command);
        watcher.run("MULTI").ok();
        assert_eq!(watcher.run("EXEC") == Reply::Null, breaks, "{command}");
    }
}

#[test]
fn scripts_get_integers_unless_they_ask_for_resp3() {
    let server = Server::start();
    let mut client = server.client();
    let has_booleans = server.program().has("RESP3 module replies", 7, 0);
    for family in Family::BOTH {
        let script = format!("return type(redis.call('{family}.ADD', KEYS[1], 'a'))");
        let key = family.to_string();
        assert_eq!(client.eval(&script, &[&key], &[]).text(), "number");
        let in_resp3 = client.eval(&format!("redis.setresp(3) {script}"), &[&key], &[]);
        assert_eq!(
            in_resp3.text(),
            if has_booleans { "boolean" } else { "number" }
        );
    }
}

#[test]
fn a_script_that_draws_a_random_seed_replicates_exactly() {
    let primary = Server::start();
    let replica = primary.replica();
    let script = "return redis.call('BF.INSERT', KEYS[1], 'SEED', 'RANDOM', 'ITEMS', 'a', 'b')";
    assert_eq!(
        primary.client().eval(script, &["k"], &[]),
        Reply::ints([1, 1])
    );
    primary.assert_same_as(&replica);
}

#[test]
fn writes_keep_the_time_to_live() {
    let server = Server::start();
    let mut client = server.client();
    for command in [
        "BF.ADD b a",
        "BF.ADD other z",
        "CF.ADD c a",
        "EXPIRE b 100000",
        "EXPIRE c 100000",
    ] {
        assert!(client.run(command).flag());
    }
    for command in [
        "BF.ADD b x",
        "BF.MERGE b other",
        "BF.CLEAR b",
        "CF.ADD c x",
        "CF.DEL c x",
        "CF.COMPACT c",
        "CF.CLEAR c",
    ] {
        assert!(!client.run(command).is_error());
        assert!(
            client.run("TTL b").int() > 0 && client.run("TTL c").int() > 0,
            "{command}"
        );
    }
}
