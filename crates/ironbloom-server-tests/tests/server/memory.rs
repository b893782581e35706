//! Filters count in the server's memory, respect its limit, and give their memory back.

use ironbloom_testkit::{Client, Family, Reply, Server, items, wait_until};

const MEGABYTE: i64 = 1 << 20;

fn size(client: &mut Client, family: Family, key: &str) -> i64 {
    client
        .run(format!("{family}.INFO {key}"))
        .field("Size")
        .int()
}

fn assert_size_is_the_memory_held(error: f64) {
    let mut wrong = Vec::new();
    for family in Family::BOTH {
        for (capacity, count) in [(5_000_000, 1000), (100, 400_000)] {
            let server = Server::setup().config("lazyfree-lazy-user-del no").start();
            let mut client = server.client();
            let reserve = family.reserve("k", capacity, error);
            client.run(&reserve).ok();
            client.add(family, "k", &items("k", 0..count));
            let size = size(&mut client, family, "k");
            let usage = client.run("MEMORY USAGE k").int();
            assert!(
                (size..size + 512).contains(&usage),
                "{reserve}: {size} and {usage}"
            );

            // A command's first call allocates its statistics.
            client.run("DEL missing");
            client.used_memory();
            let before = client.used_memory();
            client.run("DEL k");
            let freed = before - client.used_memory();
            if (freed - size).abs() > size / 10 {
                wrong.push(format!("{reserve}: Size is {size}, but {freed} were freed"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn size_and_memory_usage_agree_with_used_memory() {
    assert_size_is_the_memory_held(0.01);
}

#[test]
fn size_and_memory_usage_agree_with_used_memory_at_a_tight_error_rate() {
    assert_size_is_the_memory_held(0.0001);
}

#[test]
fn unlink_frees_a_large_filter_in_the_background_and_a_small_one_at_once() {
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        client.add(family, "small", &["a"]);
        client.run("UNLINK small");
        let empty = client.used_memory();
        client.run(family.reserve("large", 50_000_000, 0.01)).ok();
        assert!(client.used_memory() > empty + 50 * MEGABYTE);
        client.run("UNLINK large");
        wait_until("the filter is freed", || {
            client.info_int("memory", "lazyfreed_objects") > 0
        });
        assert_eq!(client.info_int("memory", "lazyfreed_objects"), 1);
        assert!(client.used_memory() < empty + MEGABYTE);
    }
}

#[test]
fn growth_stops_at_maxmemory_with_nothing_lost_and_goes_on_when_there_is_room() {
    for family in Family::BOTH {
        let primary = Server::start();
        let replica = primary.replica();
        let mut client = primary.client();
        client.run(family.reserve("k", 100, 1e-12)).ok();
        let limit = client.used_memory() + 3 * MEGABYTE;
        client.run(format!("CONFIG SET maxmemory {limit}")).ok();

        let mut accepted = Vec::new();
        let refusal = (0..2000).find_map(|number| {
            let batch = items(&format!("{number}-"), 0..1000);
            let reply = client.run_with(format!("{family}.INSERT k ITEMS"), &batch);
            if reply.is_error() {
                return Some(reply);
            }
            let is_accepted = |index: &usize| matches!(reply.array()[*index], Reply::Int(0 | 1));
            let before = accepted.len();
            accepted.extend(
                (0..batch.len())
                    .filter(is_accepted)
                    .map(|index| batch[index].clone()),
            );
            (accepted.len() - before < batch.len()).then_some(reply)
        });
        assert!(refusal.is_some() && !accepted.is_empty());
        assert!(size(&mut client, family, "k") < limit);

        client.run("CONFIG SET maxmemory 0").ok();
        let later = items("later", 0..50_000);
        client.add(family, "k", &later);
        client.assert_holds(family, "k", &accepted);
        client.assert_holds(family, "k", &later);
        primary.assert_same_as(&replica);
    }
}

#[test]
fn a_load_a_copy_or_a_merge_that_cannot_fit_is_refused() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.RESERVE large 0.01 10000000").ok();
    let header = client.run("BF.SCANDUMP large 0");
    let limit = client.used_memory() + 5 * MEGABYTE;
    client.run(format!("CONFIG SET maxmemory {limit}")).ok();

    client
        .run_with("BF.LOADCHUNK other 1", [header.array()[1].bytes()])
        .fails_with("memory");
    client.run("BF.MERGE other large").fails_with("memory");
    assert!(client.run("COPY large other").is_error());
    assert_eq!(client.run("EXISTS other").int(), 0);
    client.run("SET plain value").ok();
}

#[test]
fn checks_and_deletes_work_on_a_server_that_is_out_of_memory() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.ADD b a");
    client.run("CF.ADD c a");
    client.run("CONFIG SET maxmemory 1").ok();
    client.run("BF.ADD b x").fails_with("OOM");
    for command in ["BF.EXISTS b a", "CF.EXISTS c a", "CF.DEL c a"] {
        assert!(client.run(command).flag(), "{command}");
    }
}
