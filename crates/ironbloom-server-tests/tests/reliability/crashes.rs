//! `SIGKILL` during writes, a background save and an AOF rewrite.

use std::fs;
use std::process::Command;
use std::time::Instant;

use ironbloom_testkit::Server;

use crate::ledger::{Ledger, ROTATING_PERIOD};

/// What the server is busy with besides writes, and the field of `INFO` that confirms it.
const MOMENTS: [Option<(&str, &str)>; 3] = [
    None,
    Some(("BGSAVE", "rdb_bgsave_in_progress")),
    Some(("BGREWRITEAOF", "aof_rewrite_in_progress")),
];

const KILLS_OF_ONE_SERVER: usize = 2 * MOMENTS.len();

/// Kills the server and then its children, which would finish their files otherwise.
fn kill_all(server: &mut Server) {
    let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", server.pid()));
    server.kill();
    for child in children.unwrap_or_default().split_whitespace() {
        Command::new("sh")
            .args(["-c", "kill -KILL $0", child])
            .output()
            .unwrap();
    }
}

#[test]
fn every_acknowledged_add_survives_a_kill_with_appendfsync_always() {
    let servers = crate::rounds(2 * KILLS_OF_ONE_SERVER).div_ceil(KILLS_OF_ONE_SERVER);
    let (mut kept, mut rotated, mut beside_child) = (0, 0, [0; MOMENTS.len()]);
    for seed in 0..servers {
        let setup = Server::setup().aof(seed % 2 == 0).config("hz 100");
        let mut server = setup.config("appendfsync always").start();
        let mut ledger = Ledger::create(&mut server.client(), seed);
        for kill in 0..KILLS_OF_ONE_SERVER {
            let (mut writer, mut control) = (server.client(), server.client());
            ledger.write_during(
                move |words: &[&str]| writer.try_call(words),
                |more_writes| {
                    more_writes();
                    // The window moves on before this kill, and the next ones check its older items.
                    let start = Instant::now();
                    while kill == 1 + seed % 4 && start.elapsed() < ROTATING_PERIOD * 5 / 4 {
                        more_writes();
                    }
                    // Later kills then find a rewritten file, with writes from meanwhile after it.
                    if kill == MOMENTS.len() {
                        control.rewrite_aof();
                    }
                    if let Some((command, field)) = MOMENTS[kill % MOMENTS.len()] {
                        control.run("CONFIG SET rdb-key-save-delay 200000").ok();
                        assert!(!control.run(command).is_error());
                        more_writes();
                        beside_child[kill % MOMENTS.len()] +=
                            control.info_int("persistence", field);
                    }
                    kill_all(&mut server);
                },
            );
            server.start_again();
            ledger.assert_kept(&mut server.client());
            rotated += ledger.due_across_rotation();
        }
        kept += ledger.assert_kept(&mut server.client());
        server.client().rewrite_aof();
        server.crash_and_recover();
    }
    let [_, saves, rewrites] = beside_child;
    assert!(saves > 0, "every save had ended before its kill");
    assert!(rewrites > 0, "every rewrite had ended before its kill");
    assert!(rotated > 0, "no window was checked across a rotation");
    let kills = servers * KILLS_OF_ONE_SERVER;
    println!(
        "{kills} kills, {saves} during a save and {rewrites} during a rewrite; {kept} items kept"
    );
}

#[test]
fn a_kill_during_a_save_leaves_the_last_rdb_whole() {
    let mut server = Server::start();
    let mut client = server.client();
    crate::menagerie::create(&mut client);
    client.run("SAVE").ok();
    let saved = client.digest();
    crate::menagerie::add_more(&mut client);
    client.run("CONFIG SET rdb-key-save-delay 1000000").ok();
    assert!(!client.run("BGSAVE").is_error());
    kill_all(&mut server);
    server.start_again();
    assert_eq!(server.client().digest(), saved);
}
