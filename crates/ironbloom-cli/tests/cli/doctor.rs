//! Scanning a server.

use ironbloom_testkit::{Family, Server, items, wait_until};
use serde_json::Value;

use crate::shell::{Ran, Shell, url};

/// The id and count of each finding of a run that found a problem.
pub fn findings(ran: &Ran) -> Vec<String> {
    let report: Value = serde_json::from_str(&ran.exits(1)).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .map(|it| format!("{} {}", it["id"].as_str().unwrap(), it["count"]))
        .collect()
}

#[test]
fn a_healthy_server_has_no_problem() {
    let server = Server::start();
    server.client().run("DEBUG POPULATE 3000").ok();
    server
        .client()
        .add(Family::Bloom, "f", &items("a", 0..1000));
    let report = Shell::new().run(format!("doctor {}", url(&server))).ok();
    for words in [
        "with ironbloom",
        "3,001 keys, of which 1 filter",
        "no problem",
    ] {
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn filters_at_risk_are_found_in_every_database() {
    let server = Server::setup()
        .config("maxmemory 1gb\nmaxmemory-policy volatile-lru")
        .start();
    let mut client = server.client();
    client.run("BF.RESERVE expiring 0.01 100").ok();
    assert_eq!(client.run("EXPIRE expiring 1000").int(), 1);
    let header = &client.scandump(Family::Bloom, "expiring")[..1];
    client.load_chunks(Family::Bloom, "half", header);
    client.run("SELECT 7").ok();
    client.run("CF.RESERVE grown 1024 LAYOUT redisbloom").ok();
    client.add(Family::Cuckoo, "grown", &items("a", 0..10_000));
    let ran = Shell::new().run(format!("doctor {} --json", url(&server)));
    let expected = [
        "unreadable 1",
        "past_promise 1",
        "evictable 1",
        "native_layout 1",
    ];
    assert_eq!(findings(&ran), expected);
    assert!(ran.exits(1).contains("/7#grown"));
}

#[test]
fn a_default_user_that_would_cost_adds_at_a_restart_is_found() {
    let setup = Server::setup().aof(false);
    let server = setup
        .config("user default on nopass ~* +@all -bf.add")
        .start();
    let program = server.program();
    let doctor = || Shell::new().run(format!("doctor {} --json", url(&server)));
    if program.at_least(7, 0) && (program.is_valkey() || !program.at_least(8, 8)) {
        wait_until("the module has checked", || {
            server.log().contains("adds can be lost")
        });
        assert_eq!(findings(&doctor()), ["aof_at_risk 1"]);
    } else {
        doctor().ok();
    }
}
