//! Limits that the server's own out-of-memory check does not keep.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::{fs, iter};

use ironbloom_testkit::{Client, Family, Program, Server, items};

use crate::memory::{KINDS, MEGABYTE, assert_gives_both_sizes, reserve};

/// Runs a command 1 to `ARGV[1]` times, with the count for `#`. Gives the first error, if any.
const REPEAT: &str = "for count = 1, tonumber(ARGV[1]) do
        local words = {}
        for at = 2, #ARGV do words[at - 1] = string.gsub(ARGV[at], '#', count) end
        local reply = redis.pcall(unpack(words))
        if type(reply) == 'table' and reply.err then return reply.err end
    end
    return ''";

fn repeat(client: &mut Client, times: &str, command: &str) -> String {
    let arguments: Vec<_> = iter::once(times).chain(command.split(' ')).collect();
    client.eval(REPEAT, &[], &arguments).text().to_owned()
}

/// Leaves 4 MB under `maxmemory`, and gives that setting.
fn leave_little(client: &mut Client, policy: &str) -> i64 {
    let limit = client.used_memory() + 4 * MEGABYTE;
    client
        .run(format!("CONFIG SET maxmemory-policy {policy}"))
        .ok();
    client.run(format!("CONFIG SET maxmemory {limit}")).ok();
    limit
}

#[test]
fn a_volatile_policy_makes_room_only_if_some_key_expires() {
    for kind in KINDS {
        let server = Server::start();
        let (mut client, mut other) = (server.client(), server.client());
        other.run("SELECT 9").ok();
        other.run("SETRANGE large 60000000 x").int();
        leave_little(&mut client, "volatile-lru");
        assert_gives_both_sizes(reserve(&mut client, "k", kind, 1).fails_with("memory"));
        assert!(other.run("EXPIRE large 1000").flag());
        reserve(&mut client, "k", kind, 1).ok();
    }
}

#[test]
fn growth_stops_under_maxmemory_if_a_volatile_policy_has_nothing_to_evict() {
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        client.run("SETRANGE large 30000000 x").int();
        client.run(family.reserve("k", 100, 1e-12)).ok();
        leave_little(&mut client, "volatile-ttl");
        assert_gives_both_sizes(&repeat(
            &mut client,
            "1500000",
            &format!("{family}.ADD k #"),
        ));
        client.run("SET plain value").ok();
    }
}

#[test]
fn a_script_of_small_reserves_stops_under_maxmemory() {
    for (times, command) in [
        ("100", "BF.RESERVE k# 0.01 100000"),
        ("100", "CF.RESERVE k# 100000 LAYOUT redisbloom"),
        ("100000", "BF.ADD k# item"),
    ] {
        let server = Server::start();
        let mut client = server.client();
        let limit = leave_little(&mut client, "noeviction");
        assert_gives_both_sizes(&repeat(&mut client, times, command));
        let left = limit - client.used_memory();
        assert!((0..MEGABYTE).contains(&left), "{command} left {left}");
    }
}

#[test]
fn a_script_that_grows_many_small_filters_stops_under_maxmemory() {
    let server = Server::start();
    let mut client = server.client();
    let reserve = "BF.RESERVE k# 0.01 1 EXPANSION 32768 LAYOUT redisbloom";
    assert_eq!(repeat(&mut client, "200", reserve), "");
    assert_eq!(repeat(&mut client, "200", "BF.ADD k# first"), "");
    let limit = leave_little(&mut client, "noeviction");
    assert_gives_both_sizes(&repeat(&mut client, "200", "BF.ADD k# second"));
    assert!(client.used_memory() < limit);
}

#[test]
fn a_transaction_of_small_reserves_stops_under_maxmemory() {
    let server = Server::start();
    let mut client = server.client();
    let limit = leave_little(&mut client, "noeviction");
    client.run("MULTI").ok();
    for key in items("k", 0..100) {
        client.run(format!("BF.RESERVE {key} 0.01 100000"));
    }
    assert_gives_both_sizes(client.run("EXEC").array()[99].fails_with("memory"));
    assert!(client.used_memory() < limit);
}

#[test]
fn a_cache_of_small_filters_evicts_for_them_but_bounds_one_script() {
    for policy in ["allkeys-lru", "volatile-lru"] {
        let server = Server::start();
        let mut client = server.client();
        let limit = leave_little(&mut client, policy);
        for key in items("cached", 0..100) {
            client.run(format!("BF.RESERVE {key} 0.01 100000")).ok();
            client.run(format!("EXPIRE {key} 1000")).int();
        }
        assert!(client.info_int("stats", "evicted_keys") > 0);
        assert_gives_both_sizes(&repeat(&mut client, "200", "BF.RESERVE k# 0.01 100000"));
        assert!(client.info_int("memory", "used_memory_peak") < limit * 3 / 2 + MEGABYTE / 2);
    }
}

/// The server under test, in a mount namespace where Linux seems to have 100 MiB to spare.
fn on_a_busy_machine() -> Option<Program> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let [figures, script, program] = ["meminfo", "busy.sh", "busy"].map(|it| folder.join(it));
    fs::write(&figures, "MemAvailable: 81920 kB\nSwapFree: 20480 kB\n").unwrap();
    let mount = "mount --bind \"$0\" /proc/meminfo && exec \"$@\"";
    let server = Program::under_test().path();
    let text =
        format!("#!/bin/sh\nexec unshare -Urm sh -c '{mount}' {figures:?} {server:?} \"$@\"\n");
    fs::write(&script, text).unwrap();
    // A file that this process wrote could not be run while another test's child has it open.
    assert!(
        Command::new("install")
            .args([&script, &program])
            .status()
            .unwrap()
            .success()
    );
    let tried = Command::new(&program).arg("--version").output().unwrap();
    tried.status.success().then(|| Program::at(program))
}

#[test]
fn what_other_processes_hold_is_not_granted_with_or_without_maxmemory() {
    let Some(program) = on_a_busy_machine() else {
        // The test harness would swallow `eprintln!`.
        let note = b"NOT RUN: the test of a busy machine, because `unshare -Urm` fails here.\n";
        return io::stderr().write_all(note).unwrap();
    };
    for maxmemory in ["0", "1gb"] {
        let setup = Server::setup().program(program.clone());
        let server = setup.config(format!("maxmemory {maxmemory}")).start();
        let mut client = server.client();
        let refused = client.run("BF.RESERVE k 0.01 100000000");
        refused.fails_with(&format!("only {} are available", 100 * MEGABYTE));
        client.run("BF.RESERVE k 0.01 60000000").ok();
    }
}
