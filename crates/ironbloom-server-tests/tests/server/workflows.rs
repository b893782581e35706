//! What people do after reading a how-to article on RedisBloom, with only the file's name changed.

use std::process::Command;

use ironbloom_testkit::Family::Bloom;
use ironbloom_testkit::{Module, Program, Reply, Server, items};

const CHECK_SCRIPT: &str = "return redis.call('BF.EXISTS', KEYS[1], KEYS[2])";
const ADD_SCRIPT: &str = "
    local reply
    for _, item in ipairs(KEYS) do reply = redis.call('BF.ADD', ARGV[1], item) end
    return reply";

#[test]
fn the_module_is_listed_under_the_name_and_version_that_clients_probe_for() {
    let modules = Server::start().client().run("MODULE LIST");
    let module = modules
        .array()
        .iter()
        .find(|module| module.field("name").text() == "bf");
    assert_eq!(module.expect("a module named bf").field("ver").int(), 80800);
}

#[test]
fn the_module_loads_into_a_running_server() {
    let server = Server::setup().module(None);
    let server = if Program::under_test().at_least(7, 0) {
        server.config("enable-module-command yes")
    } else {
        server
    }
    .start();
    let mut client = server.client();
    client
        .run_with("MODULE LOAD", [Module::Ironbloom.path().to_str().unwrap()])
        .ok();
    assert!(client.run("BF.ADD k a").flag());
}

#[test]
fn the_bloom_walk_through_gives_the_articles_replies() {
    let server = Server::start();
    let mut client = server.client();
    client.run("bf.reserve test 0.1 1000000").ok();
    assert_eq!(
        client.run("bf.reserve test 0.1 1000000"),
        Reply::error("ERR item exists")
    );
    assert_eq!(client.run("bf.add test one"), Reply::Int(1));
    assert_eq!(client.run("bf.add test two"), Reply::Int(1));
    assert_eq!(
        client.run("bf.madd test 1 2 3 4"),
        Reply::ints([1, 1, 1, 1])
    );
    for (item, answer) in [("one", 1), ("two", 1), ("three", 0)] {
        assert_eq!(
            client.run(format!("bf.exists test {item}")),
            Reply::Int(answer)
        );
    }
    assert_eq!(
        client.run("bf.mexists test 1 2 3 5"),
        Reply::ints([1, 1, 1, 0])
    );

    let info = client.run("bf.info test");
    assert_eq!(info.field("Capacity").int(), 1_000_000);
    assert!(
        info.field("Size").int() <= 779_555,
        "larger than in the article: {info:?}"
    );
    assert_eq!(info.field("Number of filters").int(), 1);
    assert_eq!(info.field("Number of items inserted").int(), 6);
    assert_eq!(info.field("Expansion rate").int(), 2);

    let debug = client.run("bf.debug test");
    assert_eq!(debug.array().len(), 2);
    assert_eq!(debug.array()[0], Reply::bulk("size:6"));
    let layer = debug.array()[1].text();
    let names: Vec<_> = layer
        .split(' ')
        .map(|field| field.split_once(':').unwrap().0)
        .collect();
    assert_eq!(
        names,
        [
            "bytes",
            "bits",
            "hashes",
            "hashwidth",
            "capacity",
            "size",
            "ratio"
        ]
    );
    assert!(layer.contains(" capacity:1000000 size:6 "), "{layer}");

    let chunks = client.scandump(Bloom, "test");
    assert_eq!(chunks[0].0, 1);
    client.load_chunks(Bloom, "copy", &chunks);
    assert_eq!(
        client.run("bf.mexists copy one two three"),
        Reply::ints([1, 1, 0])
    );
    assert_eq!(client.run("bf.info copy"), info);
}

#[test]
fn the_cuckoo_walk_through_gives_the_articles_replies() {
    let server = Server::start();
    let mut client = server.client();
    client.run("cf.reserve test3 100000000").ok();
    for command in ["cf.add test3 1", "cf.add test3 2", "cf.exists test3 2"] {
        assert_eq!(client.run(command), Reply::Int(1), "{command}");
    }
}

#[test]
fn the_servers_own_client_talks_to_the_module() {
    let server = Server::start();
    let output = Command::new(server.program().cli())
        .args(["-h", "127.0.0.1", "-p", &server.port().to_string()])
        .args(["bf.madd", "test", "a", "b", "a"])
        .output()
        .unwrap();
    assert_eq!(output.stdout, b"1\n1\n0\n");
}

#[test]
fn an_add_creates_a_filter_for_a_hundred_items_at_one_percent() {
    let server = Server::start();
    let mut client = server.client();
    client.run("bf.add fresh a");
    assert_eq!(client.run("bf.info fresh").field("Capacity").int(), 100);
    assert_eq!(
        client.run("bf.stats fresh").field("error_promised").float(),
        0.01
    );
}

#[test]
fn the_articles_scripts_grow_a_filter_that_nobody_reserved() {
    let primary = Server::start();
    let replica = primary.replica();
    let mut client = primary.client();
    assert_eq!(
        client.eval(CHECK_SCRIPT, &["users", "ada"], &[]),
        Reply::Int(0)
    );
    assert_eq!(
        client.eval(ADD_SCRIPT, &["grace", "ada"], &["users"]),
        Reply::Int(1)
    );
    assert_eq!(
        client.eval(ADD_SCRIPT, &["edsger", "ada"], &["users"]),
        Reply::Int(0)
    );
    assert_eq!(
        client.eval(CHECK_SCRIPT, &["users", "ada"], &[]),
        Reply::Int(1)
    );
    assert_eq!(
        client.eval(CHECK_SCRIPT, &["users", "nobody"], &[]),
        Reply::Int(0)
    );

    let users = items("user", 0..100_000);
    for batch in users.chunks(1000) {
        let keys: Vec<_> = batch.iter().map(String::as_str).collect();
        client.eval(ADD_SCRIPT, &keys, &["users"]).flag();
    }
    client.assert_holds(Bloom, "users", &users);
    assert!(client.error_rate(Bloom, "users", &items("stranger", 0..100_000)) <= 0.01);
    primary.assert_same_as(&replica);
}
