//! Filters come back exactly from RDB, AOF, `DUMP` and `COPY`.

use ironbloom_testkit::{Family, Reply, Server, items};

use crate::menagerie::{self, SPECIMENS};

/// Asserts that `reload` brings back every filter, and that each goes on as it would have.
fn assert_survives(mut server: Server, reload: impl FnOnce(&mut Server)) {
    menagerie::create(&mut server.client());
    server.client().run("EXPIRE b-grown 100000");
    let before = server.client().digest();
    let twin = server.replica();
    twin.promote();

    reload(&mut server);
    let mut client = server.client();
    assert_eq!(client.digest(), before);
    menagerie::assert_intact(&mut client);
    assert!(client.run("TTL b-grown").int() > 0);

    for &(family, key, ..) in SPECIMENS.iter().filter(|specimen| specimen.1 != "b-window") {
        let digests = [&server, &twin].map(|server| {
            let mut client = server.client();
            client.add(family, key, &items("more", 0..900));
            client.run(format!("DEBUG DIGEST-VALUE {key}"))
        });
        assert_eq!(
            digests[0], digests[1],
            "{key} grew differently after the reload"
        );
    }
}

#[test]
fn filters_survive_a_restart_from_an_rdb() {
    assert_survives(Server::start(), Server::restart);
}

#[test]
fn filters_survive_a_crash_by_replaying_the_aof() {
    assert_survives(
        Server::setup().aof(false).start(),
        Server::crash_and_recover,
    );
}

#[test]
fn filters_survive_an_aof_rewrite_with_and_without_a_preamble() {
    for preamble in [true, false] {
        assert_survives(Server::setup().aof(preamble).start(), |server| {
            server.client().rewrite_aof();
            server.crash_and_recover();
        });
    }
}

#[test]
fn writes_after_an_aof_rewrite_are_replayed_on_top_of_it() {
    let mut server = Server::setup().aof(false).start();
    let mut client = server.client();
    menagerie::create(&mut client);
    client.rewrite_aof();
    menagerie::add_more(&mut client);
    server.crash_and_recover();
}

#[test]
fn an_aof_replays_alike_under_other_defaults_and_a_lower_memory_limit() {
    let mut server = Server::setup()
        .aof(false)
        .load_arguments("INITIAL_SIZE 5000 ERROR_RATE 0.001")
        .start();
    menagerie::create(&mut server.client());
    let before = server.client().digest();
    server.kill();
    let changed = Server::setup()
        .aof(false)
        .load_arguments("LAYOUT redisbloom")
        .config("maxmemory 2mb");
    server.try_start_again_as(changed).unwrap();
    assert_eq!(server.client().digest(), before);
}

#[test]
fn dump_and_restore_give_an_equal_filter() {
    let server = Server::start();
    let mut client = server.client();
    menagerie::create(&mut client);
    for &(_, key, ..) in SPECIMENS {
        let payload = client.run(format!("DUMP {key}"));
        client
            .call([
                b"RESTORE",
                b"restored".as_slice(),
                b"0",
                payload.bytes(),
                b"REPLACE",
            ])
            .ok();
        menagerie::assert_equal(&mut client, key, "restored");
    }
}

#[test]
fn copy_gives_an_equal_and_independent_filter() {
    let primary = Server::start();
    let replica = primary.replica();
    let mut client = primary.client();
    menagerie::create(&mut client);
    for &(family, key, ..) in SPECIMENS {
        assert_eq!(client.run(format!("COPY {key} copy-{key}")), Reply::Int(1));
        menagerie::assert_equal(&mut client, key, &format!("copy-{key}"));
        let original = client.run(format!("DEBUG DIGEST-VALUE {key}"));
        client.add(family, &format!("copy-{key}"), &items("more", 0..100));
        assert_eq!(client.run(format!("DEBUG DIGEST-VALUE {key}")), original);
    }
    primary.assert_same_as(&replica);
}

#[test]
fn the_digest_sees_a_single_item() {
    let server = Server::start();
    let mut client = server.client();
    for family in Family::BOTH {
        for layout in ["native", "redisbloom"] {
            let digests = ["a", "b"].map(|item| {
                client.run("FLUSHALL").ok();
                client
                    .run(format!("{family}.INSERT k LAYOUT {layout} ITEMS {item}"))
                    .flags();
                client.digest()
            });
            assert_ne!(digests[0], digests[1], "{family} {layout}");
        }
    }
}

#[test]
fn a_damaged_rdb_is_refused_rather_than_read_as_another_filter() {
    // Without the server's own checksum, only the filter's can notice.
    let setup = Server::setup()
        .config("rdbchecksum no")
        .config("rdbcompression no");
    for family in Family::BOTH {
        let mut server = setup.clone().start();
        server.client().add(family, "k", &items("k", 0..20_000));
        server.shut_down();
        let mut rdb = std::fs::read(server.folder().join("dump.rdb")).unwrap();
        let middle = rdb.len() / 2;
        rdb[middle] ^= 1;
        let log = setup.clone().file("dump.rdb", rdb).try_start().unwrap_err();
        assert!(log.contains("checksum"), "{log}");
    }
}

#[test]
fn an_rdb_without_filters_loads_without_the_module() {
    let mut server = Server::start();
    server.client().run("SET plain value").ok();
    server.shut_down();
    server
        .try_start_again_as(Server::setup().module(None))
        .unwrap();
    assert_eq!(server.client().run("GET plain"), Reply::bulk("value"));
}

/// Redis 7.2 and Valkey drop a transaction from their AOF if the default user may not run it.
#[test]
fn an_add_that_creates_or_rotates_is_replayed_whatever_the_default_user_may_do() {
    let setup = Server::setup().aof(false);
    let setup = setup.config("user default on nopass ~* +@all -@write");
    let mut server = setup.config("user app on >secret ~* +@all").start();
    let mut client = server.client();
    client.run("AUTH app secret").ok();
    client.run("BF.RESERVE window 0.01 100 WINDOW 2").ok();
    client.run("BF.RESERVE full 1e-6 1 NONSCALING").ok();
    std::thread::sleep(std::time::Duration::from_millis(510));
    for add in [
        "BF.ADD window a",
        "BF.ADD one a",
        "BF.MADD many a b",
        "BF.INSERT options ERROR 0.001 SEED RANDOM ITEMS a",
        "BF.BULKADD bulk WIDTH 1 abc",
        "BF.INSERT theirs LAYOUT redisbloom CAPACITY 777 ERROR 0.0003 EXPANSION 3 ITEMS a",
        "BF.INSERT theirs-fixed LAYOUT redisbloom NONSCALING ITEMS a",
        "CF.INSERT theirs-cuckoo LAYOUT redisbloom CAPACITY 5000 ITEMS a",
        "CF.ADDNX new a",
        "CF.INSERT copies ITEMS a a",
    ] {
        assert!(!client.run(add).is_error(), "{add}");
    }
    client
        .run("BF.BULKADD full WIDTH 1 aba")
        .fails_with("stopped after 1");
    let before = client.digest();
    server.crash_and_recover();
    assert_eq!(server.client().digest(), before);
}
