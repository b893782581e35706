//! Sliding windows remember an item for their length, and for at most a quarter longer.
//!
//! Long spans of time come from windows that the library filled by an injected clock. Tests on the
//! real clock assert only what holds however slowly they run.

use std::thread::sleep;
use std::time::{Duration, SystemTime};

use ironbloom::format::Loader;
use ironbloom::{Filter, Insert, Lookup, Unlimited, Window};
use ironbloom_testkit::Family::Bloom;
use ironbloom_testkit::{Client, Reply, Server, items, wait_until};

const SECOND: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// Puts under `k` a window of one day that got each list of items at the time beside it.
fn load_history(client: &mut Client, history: &[(SystemTime, &[String])]) {
    let mut window = Window::new(4000, 1e-9, DAY, history[0].0).unwrap();
    for &(time, items) in history {
        window
            .at_mut(time, &mut Unlimited)
            .unwrap()
            .insert_all(items)
            .unwrap();
    }
    client.load_filter("k", window);
}

#[test]
fn an_item_stays_for_the_window_and_then_goes_on_every_copy_of_the_data() {
    let now = SystemTime::now();
    let [expired, old, recent, new] =
        ["expired", "old", "recent", "new"].map(|name| items(name, 0..1000));
    let assert_right = |server: &Server| {
        let mut client = server.client();
        assert_eq!(client.found(Bloom, "k", &expired), 0);
        client.assert_holds(Bloom, "k", &old);
        client.assert_holds(Bloom, "k", &recent);
    };
    let mut primary = Server::setup().aof(false).start();
    let replica = primary.replica();
    let history = [
        (now - 30 * HOUR, &expired[..]),
        (now - 23 * HOUR, &old),
        (now - 7 * HOUR, &recent),
    ];
    load_history(&mut primary.client(), &history);

    let unread = primary.client().digest();
    assert_right(&primary);
    primary.client().run("BF.STATS k").pairs();
    assert_eq!(
        primary.client().digest(),
        unread,
        "a read changed the window"
    );

    assert_eq!(primary.client().add(Bloom, "k", &new), new.len());
    primary.assert_same_as(&replica);
    replica.promote();
    assert_right(&replica);

    for rewrite in [false, true] {
        if rewrite {
            primary.client().rewrite_aof();
        }
        primary.crash_and_recover();
        assert_right(&primary);
    }
}

#[test]
fn an_item_does_not_go_early_across_a_restart_and_a_failover() {
    let mut primary = Server::start();
    primary.client().run("BF.RESERVE k 1e-9 1000 WINDOW 3").ok();
    let before_add = SystemTime::now();
    primary.client().run("BF.ADD k item");
    primary.restart();
    let replica = primary.replica();
    replica.promote();
    primary.kill();

    let mut client = replica.client();
    wait_until("the item has gone", || {
        client.run("BF.ADD k traffic");
        !client.run("BF.EXISTS k item").flag()
    });
    assert!(before_add.elapsed().unwrap() >= 3 * SECOND);
}

#[test]
fn a_late_aof_replay_rebuilds_the_same_window_and_revives_nothing() {
    let mut primary = Server::setup().aof(false).start();
    let replica = primary.replica();
    let mut client = primary.client();
    client
        .run("BF.INSERT k ERROR 1e-9 CAPACITY 1000 WINDOW 1 ITEMS first")
        .flags();
    for round in 0..8 {
        client.add(Bloom, "k", &items(&format!("round{round}-"), 0..200));
        client.run("BF.BULKADD k LINES recurring").flags();
        sleep(SECOND / 5);
    }
    primary.assert_same_as(&replica);
    let before = client.digest();
    replica.promote();
    primary.kill();

    sleep(SECOND + SECOND / 4);
    primary.start_again();
    assert_eq!(primary.client().digest(), before);
    for server in [&primary, &replica] {
        assert_eq!(
            server.client().run("BF.MEXISTS k first recurring round7-0"),
            Reply::ints([0, 0, 0])
        );
    }
}

#[test]
fn an_add_renews_an_item_although_it_answers_zero() {
    let primary = Server::start();
    let replica = primary.replica();
    let mut client = primary.client();
    load_history(
        &mut client,
        &[(SystemTime::now() - 23 * HOUR, &items("old", 0..2))],
    );
    assert!(!client.run("BF.ADD k old0").flag());
    primary.assert_same_as(&replica);

    let chunks = client.scandump(Bloom, "k");
    let mut loader = Loader::new(&chunks[0].1).unwrap();
    for (_, chunk) in &chunks[1..] {
        loader.push(chunk, &mut Unlimited).unwrap();
    }
    let Some(Filter::Window(window)) = loader.take_filter() else {
        panic!("not a window")
    };
    let later = window.at(SystemTime::now() + 20 * HOUR);
    assert!(later.contains("old0") && !later.contains("old1"));
}

#[test]
fn a_clock_that_stepped_back_loses_nothing() {
    let mut primary = Server::start();
    let replica = primary.replica();
    let mut client = primary.client();
    let (before_step, after_step) = (items("before", 0..1000), items("after", 0..1000));
    load_history(&mut client, &[(SystemTime::now() + 10 * DAY, &before_step)]);
    client.add(Bloom, "k", &after_step);
    primary.assert_same_as(&replica);
    drop(replica);
    primary.restart();
    primary.client().assert_holds(Bloom, "k", &before_step);
    primary.client().assert_holds(Bloom, "k", &after_step);
}

#[test]
fn a_burst_is_held_whole_and_its_memory_is_given_back_when_it_expires() {
    let server = Server::start();
    let mut client = server.client();
    let burst = items("burst", 0..100_000);
    client.run("BF.RESERVE live 0.01 1000 WINDOW 86400").ok();
    client.add(Bloom, "live", &burst);
    client.assert_holds(Bloom, "live", &burst);

    load_history(&mut client, &[(SystemTime::now() - 2 * DAY, &burst)]);
    let during = client.run("BF.STATS k").field("bytes").int();
    client.run("BF.ADD k calm");
    assert!(client.run("BF.STATS k").field("bytes").int() < during / 10);
}

#[test]
fn a_dump_fails_if_its_window_rotates_meanwhile() {
    let server = Server::start();
    let mut client = server.client();
    load_history(
        &mut client,
        &[(SystemTime::now() - 12 * HOUR, &items("old", 0..100))],
    );
    let iterator = client.run("BF.SCANDUMP k 0").array()[0].int();
    client.run("BF.ADD k new");
    client
        .run(format!("BF.SCANDUMP k {iterator}"))
        .fails_with("again");
}
