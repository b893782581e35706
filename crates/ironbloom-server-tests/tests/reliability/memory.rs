//! What cannot fit is refused, and what is deleted is given back, for every kind of filter.

use ironbloom_testkit::Family::{Bloom, Cuckoo};
use ironbloom_testkit::{Client, Family, Program, Reply, Server, items, wait_until};

use crate::menagerie::{self, SPECIMENS};

pub const MEGABYTE: i64 = 1 << 20;

/// Reserves that start at 4 to 6 MB. `#` stands for the capacity.
pub const KINDS: [(Family, &str, u64); 5] = [
    (Bloom, "0.01 #", 4_000_000),
    (Bloom, "0.01 # WINDOW 86400", 12_000_000),
    (Bloom, "0.01 # LAYOUT redisbloom", 4_000_000),
    (Cuckoo, "#", 2_000_000),
    (Cuckoo, "# LAYOUT redisbloom", 4_000_000),
];

pub fn reserve(
    client: &mut Client,
    key: &str,
    (family, options, capacity): (Family, &str, u64),
    factor: u64,
) -> Reply {
    let options = options.replace('#', &(capacity * factor).to_string());
    client.run(format!("{family}.RESERVE {key} {options}"))
}

#[track_caller]
pub fn assert_gives_both_sizes(text: &str) {
    let number_after = |words| {
        let rest = text
            .rsplit_once(words)
            .unwrap_or_else(|| panic!("{text}"))
            .1;
        rest.split(' ').next().unwrap().parse::<u64>().unwrap()
    };
    assert!(number_after("needs ") > number_after("but only "), "{text}");
}

#[test]
fn whatever_would_pass_maxmemory_is_refused_with_both_sizes() {
    for kind @ (family, options, _) in KINDS {
        let server = Server::start();
        let mut client = server.client();
        reserve(&mut client, "k", kind, 1).ok();
        client.add(family, "k", &items("k", 0..100));
        let header = client.run(format!("{family}.SCANDUMP k 0"));
        let (payload, before) = (client.run("DUMP k"), client.digest());
        let limit = client.used_memory() + 2 * MEGABYTE;
        client.run(format!("CONFIG SET maxmemory {limit}")).ok();

        let mut refusals = vec![
            reserve(&mut client, "other", kind, 1),
            client.run_with(
                format!("{family}.LOADCHUNK other 1"),
                [header.array()[1].bytes()],
            ),
        ];
        if family == Bloom && !options.contains("WINDOW") {
            refusals.push(client.run("BF.MERGE k k"));
        }
        for refusal in refusals {
            assert_gives_both_sizes(refusal.fails_with("memory"));
        }
        assert!(client.run("COPY k other").is_error());
        assert_gives_both_sizes(server.log().split_once("could not copy").unwrap().1);
        assert!(
            client
                .run_with("RESTORE other 0", [payload.bytes()])
                .is_error()
        );
        assert_gives_both_sizes(server.log().split_once("could not load").unwrap().1);
        assert_eq!(client.digest(), before, "{family} {options}");
    }
}

#[test]
fn one_step_of_growth_that_cannot_fit_is_refused_with_both_sizes() {
    let server = Server::setup().config("maxmemory 20mb").start();
    let mut client = server.client();
    for (family, options) in [(Bloom, "0.01 2000"), (Cuckoo, "2048")] {
        client
            .run(format!(
                "{family}.RESERVE {family} {options} EXPANSION 32768 LAYOUT redisbloom"
            ))
            .ok();
        let all = items("k", 0..3000);
        let replies = client.run_each(format!("{family}.ADD {family}"), &all);
        let (refused, accepted): (Vec<_>, Vec<_>) =
            replies.iter().zip(&all).partition(|it| it.0.is_error());
        assert_gives_both_sizes(refused[0].0.fails_with("memory"));
        let accepted: Vec<_> = accepted.into_iter().map(|it| it.1).collect();
        client.assert_holds(family, &family.to_string(), &accepted);
    }
}

#[test]
fn a_full_evicting_cache_refuses_only_a_filter_of_more_than_half_its_size() {
    let server = Server::setup()
        .config("maxmemory 56mb")
        .config("maxmemory-policy volatile-lru")
        .start();
    let mut client = server.client();
    for kind in KINDS {
        let evicted = client.info_int("stats", "evicted_keys");
        for key in items("cached", 0..85) {
            client.run(format!("SETRANGE {key} 700000 x")).int();
            client.run(format!("EXPIRE {key} 1000")).int();
        }
        assert!(client.info_int("stats", "evicted_keys") > evicted);
        assert_gives_both_sizes(reserve(&mut client, "k", kind, 8).fails_with("memory"));
        reserve(&mut client, "k", kind, 1).ok();
        client.add(kind.0, "k", &["a"]);
        client.run("DEL k");
    }
}

#[test]
fn without_maxmemory_a_typo_of_a_few_zeros_is_refused() {
    let server = Server::start();
    let mut client = server.client();
    for typo in [
        "BF.RESERVE k 1e-12 50000000000",
        "BF.RESERVE k 1e-12 50000000000 WINDOW 60",
        "BF.INSERT k CAPACITY 50000000000 ERROR 1e-12 ITEMS a",
        "BF.RESERVE k 1e-300 1000000000 LAYOUT redisbloom",
        "CF.RESERVE k 50000000000 ERROR 1e-12",
    ] {
        assert_gives_both_sizes(client.run(typo).fails_with("memory"));
    }
    assert_eq!(client.run("DBSIZE").int(), 0);
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_replica_that_cannot_allocate_a_copy_stops_rather_than_go_on_without_it() {
    let primary = Server::start();
    let replica = primary.replica();
    let mut client = primary.client();
    // Native, because a `redisbloom` copy travels as chunks, and the server's own buffer may fail first.
    client.run("BF.RESERVE k 0.01 100000000").ok();
    assert_eq!(client.run("BF.ADD k item").int(), 1);
    primary.wait_for(&replica);
    let status = std::fs::read_to_string(format!("/proc/{}/statm", replica.pid())).unwrap();
    let pages: i64 = status.split(' ').next().unwrap().parse().unwrap();
    // There is room for one more such filter, and a copy that replaces another needs two.
    let limit = format!("--as={}", pages * 4096 + 200 * MEGABYTE);
    let mut prlimit = std::process::Command::new("prlimit");
    prlimit.args(["--core=0", &limit, &format!("--pid={}", replica.pid())]);
    assert!(prlimit.status().unwrap().success());
    for copy in ["COPY k other", "COPY k other REPLACE"] {
        assert_eq!(client.run(copy).int(), 1);
    }
    // Before Redis 7 a module has no allocation that may fail, and the server stops itself.
    let reason = match Program::under_test().at_least(7, 0) {
        true => "stopping, because a replicated write",
        false => "aborting for OUT OF MEMORY",
    };
    wait_until("the replica has stopped", || replica.log().contains(reason));
}

#[test]
fn used_memory_returns_to_its_start_after_every_kind_of_delete() {
    let server = Server::setup().config("hz 100").start();
    let mut client = server.client();
    let empty = client.used_memory();
    menagerie::create(&mut client);
    let mut keys: Vec<_> = SPECIMENS.iter().map(|it| it.1.to_owned()).collect();
    for (family, key) in [(Bloom, "b-many-chunks"), (Cuckoo, "c-redisbloom")] {
        let chunks = client.scandump(family, key);
        keys.push(format!("half-{key}"));
        client.load_chunks(family, &format!("half-{key}"), &chunks[..2]);
    }
    let filters = client.info_int("bf", "bf_memory_bytes");
    let mut other = server.client();
    other.run("SELECT 1").ok();
    for delete in [
        "DEL #",
        "UNLINK #",
        "PEXPIRE # 1",
        "SET # plain",
        "RENAME # last",
        "FLUSHDB SYNC",
        "FLUSHDB ASYNC",
    ] {
        let start = client.used_memory();
        for key in &keys {
            assert_eq!(client.run(format!("COPY {key} {key} DB 1")).int(), 1);
        }
        assert!(client.used_memory() > start + 4 * MEGABYTE);
        for key in &keys {
            assert!(!other.run(delete.replace('#', key)).is_error(), "{delete}");
        }
        other.run("DEL last");
        // The server keeps buffers and statistics of its own, so only the module's count is exact.
        wait_until(&format!("{delete} has freed the filters"), || {
            client.info_int("bf", "bf_memory_bytes") == filters
                && client.used_memory() < start + MEGABYTE / 4
        });
        other.run("FLUSHDB").ok();
    }
    assert!(client.used_memory() > empty + 4 * MEGABYTE);
    client
        .run("CONFIG SET maxmemory-policy allkeys-random")
        .ok();
    client.run("CONFIG SET maxmemory 1").ok();
    wait_until("all are evicted", || {
        // Since the start, each command that was used has also got its statistics.
        client.info_int("bf", "bf_memory_bytes") == 0 && client.used_memory() < empty + MEGABYTE
    });
}

#[test]
fn active_defragmentation_leaves_filters_whole() {
    let server = Server::setup().config("hz 100").start();
    let mut client = server.client();
    menagerie::create(&mut client);
    let keys = items("small", 0..4000);
    for key in &keys {
        client.send(["BF.ADD", key, "a"]);
    }
    keys.iter().for_each(|_| assert!(client.receive().flag()));
    client.run_with("DEL", keys.iter().step_by(2));
    let before = client.digest();
    for setting in ["ignore-bytes 1", "threshold-lower 0", "cycle-min 25"] {
        client
            .run(format!("CONFIG SET active-defrag-{setting}"))
            .ok();
    }
    let enabled = client.run("CONFIG SET activedefrag yes");
    if enabled.is_error() {
        // As in Debian's build, which has the system's allocator.
        enabled.fails_with("jemalloc");
        return;
    }
    wait_until("every key was visited", || {
        let [hits, misses] = ["hits", "misses"]
            .map(|it| client.info_int("stats", &format!("active_defrag_key_{it}")));
        hits > 0 && hits + misses > 4000
    });
    assert_eq!(client.digest(), before);
    menagerie::add_more(&mut client);
    menagerie::assert_intact(&mut client);
}
