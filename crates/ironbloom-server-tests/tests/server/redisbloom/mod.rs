//! Replacing RedisBloom: its recorded replies and files, and its live module beside ours.

mod corrections;
mod differential;
mod files;
mod recordings;
mod swap;
mod transcripts;
mod workload;

use ironbloom_testkit::{Client, Family, Module, Server, Setup};

const LAYOUTS: [&str; 2] = ["redisbloom", "native"];

/// ironbloom, making new filters in `layout`.
fn ours(layout: &str) -> Setup {
    Server::setup().load_arguments(&format!("LAYOUT {layout}"))
}

fn theirs() -> Setup {
    Server::setup().module(Module::RedisBloom)
}

/// Changes a setting of either module, under the name that this server gives it.
fn configure(server: &Server, name: &str, value: impl std::fmt::Display) {
    let name = server.program().setting(name);
    server
        .client()
        .run(format!("CONFIG SET {name} {value}"))
        .ok();
}

/// The family of a filter in RedisBloom's layout.
fn family_of(client: &mut Client, key: &str) -> Family {
    match client.call(["TYPE", key]).text() {
        "MBbloom--" => Family::Bloom,
        "MBbloomCF" => Family::Cuckoo,
        other => panic!("{key} is a {other}"),
    }
}

/// Asserts that both servers would save the same bytes. RedisBloom's digest ignores its filters.
#[track_caller]
fn assert_same_filters(first: &Server, second: &Server) {
    let [first, second] = [first, second].map(|server| {
        let mut client = server.client();
        let keys = client.run("KEYS *");
        let mut keys: Vec<_> = keys
            .array()
            .iter()
            .map(|key| key.text().to_owned())
            .collect();
        keys.sort();
        (client.run_each("DUMP", &keys), keys)
    });
    assert!(!first.1.is_empty());
    assert_eq!(first.1, second.1);
    for ((key, first), second) in first.1.iter().zip(first.0).zip(second.0) {
        assert!(first == second, "{key} differs");
    }
}
