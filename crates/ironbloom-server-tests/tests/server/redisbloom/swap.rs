//! The swap and the roll-back of `docs/migration.md`, while a client keeps writing.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;

use ironbloom_testkit::{Client, Family, Program, Reply, Server, Setup, items, wait_until};

use super::{assert_same_filters, ours, theirs};

/// Items go to one lasting filter of each family, and to filters that adds create along the way.
fn keys(family: Family, number: usize) -> [String; 2] {
    [
        format!("{family}-lasting"),
        format!("{family}-{}", number / 100),
    ]
}

fn reserve(client: &mut Client) {
    client.run("BF.RESERVE BF-lasting 0.01 50").ok();
    client.run("CF.RESERVE CF-lasting 64 EXPANSION 2").ok();
}

/// Writes until `stop`, and goes on to the next server whenever its own has become a replica.
fn write(servers: &mpsc::Receiver<Client>, acknowledged: &AtomicUsize, stop: &AtomicBool) {
    let mut client = servers.recv().unwrap();
    for number in (0..500_000).take_while(|_| !stop.load(SeqCst)) {
        for family in Family::BOTH {
            for key in keys(family, number) {
                let add = format!("{family}.ADD {key} item{number}");
                while let Reply::Error(text) = client.run(&add) {
                    assert!(
                        text.starts_with("READONLY") || text.starts_with("UNBLOCKED"),
                        "{text}"
                    );
                    client = servers.recv().unwrap();
                }
            }
        }
        acknowledged.store(number + 1, SeqCst);
    }
}

fn assert_nothing_lost(server: &Server, acknowledged: usize) {
    let mut client = server.client();
    for family in Family::BOTH {
        for start in (0..acknowledged).step_by(100) {
            for key in keys(family, start) {
                client.assert_holds(
                    family,
                    &key,
                    &items("item", start..acknowledged.min(start + 100)),
                );
            }
        }
    }
}

fn fail_over(primary: &Server, replica: &Server) {
    primary
        .client()
        .run(format!("FAILOVER TO 127.0.0.1 {}", replica.port()))
        .ok();
    wait_until("the roles have changed", || {
        primary.client().info("replication")["master_failover_state"] == "no-failover"
    });
    assert_eq!(replica.client().info("replication")["role"], "master");
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn a_swap_by_failover_and_a_roll_back_lose_no_acknowledged_item() {
    let (old, new) = (theirs().start(), ours("redisbloom").start());
    let fresh = theirs().start();
    reserve(&mut old.client());
    let (acknowledged, stop) = (AtomicUsize::new(0), AtomicBool::new(false));
    let let_writes_pass = || {
        let goal = acknowledged.load(SeqCst) + 300;
        wait_until("more writes have passed", || {
            acknowledged.load(SeqCst) >= goal
        });
    };
    thread::scope(|scope| {
        let (redirect, servers) = mpsc::channel();
        let (acknowledged, stop) = (&acknowledged, &stop);
        scope.spawn(move || write(&servers, acknowledged, stop));
        redirect.send(old.client()).unwrap();
        let_writes_pass();
        new.follow(&old);
        let_writes_pass();
        fail_over(&old, &new);
        redirect.send(new.client()).unwrap();
        let_writes_pass();
        assert_nothing_lost(&new, acknowledged.load(SeqCst));

        // One RedisBloom has followed all along, and this one starts from a full sync.
        fresh.follow(&new);
        let_writes_pass();
        fail_over(&new, &old);
        redirect.send(old.client()).unwrap();
        let_writes_pass();
        stop.store(true, SeqCst);
    });
    for replica in [&new, &fresh] {
        old.wait_for(replica);
        assert_same_filters(&old, replica);
    }
    assert_nothing_lost(&old, acknowledged.into_inner());
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn a_swap_by_restart_and_a_roll_back_keep_the_configuration_the_users_and_every_item() {
    for preamble in [None, Some(true), Some(false)] {
        let as_before = |setup: Setup| {
            let setting = Program::under_test().setting("bf-initial-size");
            let setup = setup.config(format!("{setting} 30")).config("aclfile users.acl").file(
                "users.acl",
                "user default on nopass ~* &* +@all\nuser app on nopass ~* +@bloom +@cms -@topk +@tdigest\n",
            );
            preamble.into_iter().fold(setup, Setup::aof)
        };
        let arguments = "ERROR_RATE 0.001 CF_MAX_EXPANSIONS 64";
        let old = as_before(theirs().load_arguments(arguments));
        let new =
            as_before(Server::setup().load_arguments(&format!("{arguments} LAYOUT redisbloom")));
        let mut server = old.clone().start();
        reserve(&mut server.client());
        for (round, next) in [new.clone(), old.clone(), new, old].into_iter().enumerate() {
            let mut client = server.client();
            for family in Family::BOTH {
                for key in keys(family, 100 * round) {
                    client.add(family, &key, &items("item", 100 * round..100 * (round + 1)));
                }
            }
            if round == 2 && preamble.is_some() {
                client.rewrite_aof();
            }
            server.shut_down();
            server.try_start_again_as(next).unwrap();
            assert_nothing_lost(&server, 100 * (round + 1));
            let mut app = server.client();
            app.run("AUTH app any").ok();
            assert!(app.run("BF.EXISTS BF-lasting item0").flag());
            app.run("CF.ADD CF-lasting a").fails_with("NOPERM");
        }
    }
}
