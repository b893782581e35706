//! Servers that replay the transactions in their AOF with the default user's permissions.

use std::thread;
use std::time::Duration;

use ironbloom_testkit::{Client, Program, Server, wait_until};

const CURE: &str = "user default off ~* &* +@all";

fn server_has_fault() -> bool {
    let program = Program::under_test();
    program.at_least(7, 0) && (program.is_valkey() || !program.at_least(8, 8))
}

fn start(default_user: &str) -> Server {
    let setup = Server::setup().aof(false).config(default_user);
    setup.config("user app on nopass ~* +@all").start()
}

fn app(server: &Server) -> Client {
    let mut client = server.client();
    client.run("AUTH app any").ok();
    client
}

/// Whether the module has warned, and says so in `INFO`, after at least two of its checks.
fn is_warned(server: &Server, expected: bool) -> bool {
    let at_risk = || app(server).info_int("bf", "bf_aof_at_risk") == 1;
    wait_until("the module has checked", || at_risk() == expected);
    thread::sleep(Duration::from_millis(1200));
    assert_eq!(server.log().matches(CURE).count(), usize::from(at_risk()));
    at_risk()
}

#[test]
fn the_module_warns_once_just_where_the_server_would_drop_an_add_to_an_expired_key() {
    for (default_user, loses) in [("user default off", server_has_fault()), (CURE, false)] {
        let mut server = start(default_user);
        let mut client = app(&server);
        client.run("DEBUG SET-ACTIVE-EXPIRE 0").ok();
        for (add, key) in [("SADD", "set"), ("BF.ADD", "filter")] {
            client.run(format!("{add} {key} old")).int();
            client.run(format!("PEXPIRE {key} 50")).int();
        }
        assert_eq!(is_warned(&server, loses), loses, "{default_user}");
        assert!(client.run("SADD set new").flag() && client.run("BF.ADD filter new").flag());
        client
            .run("BF.RESERVE source 0.01 100 LAYOUT redisbloom")
            .ok();
        assert!(client.run("COPY source copy").flag());

        server.kill();
        server.start_again();
        let mut client = app(&server);
        assert_eq!(client.run("SISMEMBER set new").flag(), !loses);
        assert_eq!(client.run("BF.EXISTS filter new").flag(), !loses);
        assert!(client.run("EXISTS copy").flag());
    }
}

#[test]
fn the_warning_follows_changes_to_a_running_server() {
    let server = Server::setup()
        .config("user app on nopass ~* +@all")
        .start();
    let mut client = app(&server);
    client.run("ACL SETUSER default reset").ok();
    assert!(!is_warned(&server, false));
    client.run("CONFIG SET appendonly yes").ok();
    assert_eq!(is_warned(&server, server_has_fault()), server_has_fault());
    client.run("ACL SETUSER default ~* +@all").ok();
    wait_until("the risk is gone", || {
        client.info_int("bf", "bf_aof_at_risk") == 0
    });
}
