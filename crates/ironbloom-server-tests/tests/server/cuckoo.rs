//! The cuckoo filter as a multiset: adds, repeats, deletes, growth and compaction.

use ironbloom_testkit::Family::Cuckoo;
use ironbloom_testkit::{Client, Reply, Server, items};
use xxhash_rust::xxh3::xxh3_128;

use crate::menagerie;

fn info(client: &mut Client, key: &str, field: &str) -> i64 {
    client.run(format!("CF.INFO {key}")).field(field).int()
}

#[track_caller]
fn delete(client: &mut Client, key: &str, items: &[impl AsRef<[u8]>]) {
    let replies = client.run_each(format!("CF.DEL {key}"), items);
    assert!(
        replies.iter().all(Reply::flag),
        "an item that was added could not be deleted"
    );
}

/// Runs seeded random commands on the key `k`, and compares the answers with a true multiset.
fn assert_acts_as_a_multiset(primary: &Server, replica: &Server, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut client = primary.client();
    let names = items("item", 0..3000);
    let mut held: Vec<&str> = Vec::new();

    for round in 0..60 {
        let is_filling = round % 30 < 18;
        // A narrow choice of names makes for many copies of each.
        let choice = &names[..random.choice([10, 300, 3000]).unwrap()];
        let added: Vec<_> = (0..random.usize(1..if is_filling { 400 } else { 50 }))
            .map(|_| choice[random.usize(..choice.len())].as_str())
            .collect();
        match random.u8(..3) {
            0 => assert_eq!(client.add(Cuckoo, "k", &added), added.len()),
            1 => assert!(client.run_each("CF.ADD k", &added).iter().all(Reply::flag)),
            _ => assert!(
                !client
                    .run_with("CF.BULKADD k LINES", [added.join("\n")])
                    .flags()
                    .contains(&false)
            ),
        }
        held.extend(added);

        random.shuffle(&mut held);
        let deleted = held.split_off(
            held.len()
                .saturating_sub(random.usize(1..if is_filling { 100 } else { 500 })),
        );
        if random.bool() {
            delete(&mut client, "k", &deleted);
        } else {
            assert!(
                !client
                    .run_with("CF.BULKDEL k LINES", [deleted.join("\n")])
                    .flags()
                    .contains(&false)
            );
        }
        match random.u8(..12) {
            0 => client.run("CF.COMPACT k").ok(),
            1 => client.run("DEBUG RELOAD").ok(),
            _ => {}
        }

        held.sort_unstable();
        let (distinct, copies): (Vec<_>, Vec<_>) = held
            .chunk_by(|a, b| a == b)
            .map(|run| (run[0], run.len()))
            .unzip();
        client.assert_holds(Cuckoo, "k", &distinct);
        for (count, copies) in client.run_each("CF.COUNT k", &distinct).iter().zip(copies) {
            assert!(
                count.int() >= copies as i64,
                "seed {seed}, round {round}: an undercount"
            );
        }
        assert_eq!(
            info(&mut client, "k", "Number of items inserted"),
            held.len() as i64,
            "seed {seed}, round {round}"
        );
        primary.assert_same_as(replica);
    }
    replica.client().assert_holds(Cuckoo, "k", &held);
    delete(&mut client, "k", &held);
    // Growth copies some fingerprints, and the spare copies stay until a compaction.
    client.run("CF.COMPACT k").ok();
    assert_eq!(
        client.found(Cuckoo, "k", &names),
        0,
        "seed {seed}: an emptied filter holds nothing"
    );
    primary.assert_same_as(replica);
}

#[test]
fn a_filter_with_tiny_slots_acts_as_a_multiset_and_so_does_its_replica() {
    let primary = Server::start();
    let replica = primary.replica();
    for slot_bits in [8, 9, 11, 16, 19] {
        let mut client = primary.client();
        client.run("DEL k");
        let filter = ironbloom::Cuckoo::with_slot_bits(slot_bits).unwrap();
        client.load_filter("k", filter);
        assert_acts_as_a_multiset(&primary, &replica, slot_bits.into());
    }
}

#[test]
fn the_error_rate_holds_through_growth_and_churn_and_deletes_lose_no_other_item() {
    let server = Server::start();
    let mut client = server.client();
    let strangers = items("stranger", 0..100_000);
    client.run("CF.RESERVE k 100 ERROR 0.002").ok();
    let mut held = Vec::new();
    for round in 0..6 {
        let added = items(&format!("round{round}-"), 0..5000 << round);
        client.add(Cuckoo, "k", &added);
        held.extend(added);
        let oldest: Vec<_> = held.drain(..held.len() / 3).collect();
        delete(&mut client, "k", &oldest);
        client.assert_holds(Cuckoo, "k", &held);
        assert!(client.error_rate(Cuckoo, "k", &strangers) <= 0.002);
    }
}

#[test]
fn a_million_copies_of_one_item_cost_what_three_do_and_block_nothing() {
    let server = Server::start();
    let mut client = server.client();
    client.add(Cuckoo, "k", &["same"; 3]);
    let size_of_three = info(&mut client, "k", "Size");
    client.add(Cuckoo, "k", &vec!["same"; 999_997]);
    assert_eq!(info(&mut client, "k", "Size"), size_of_three);
    assert_eq!(client.run("CF.COUNT k same"), Reply::Int(1_000_000));

    let others = items("other", 0..20_000);
    assert_eq!(client.add(Cuckoo, "k", &others), others.len());
    client.run("DEBUG RELOAD").ok();
    assert!(client.run("CF.COUNT k same").int() >= 1_000_000);
    let deleted = client.run_with("CF.BULKDEL k WIDTH 4", ["same".repeat(1_000_000)]);
    assert!(!deleted.flags().contains(&false));
    client.assert_holds(Cuckoo, "k", &others);
}

#[test]
fn items_chosen_to_collide_cost_memory_in_proportion_and_harm_no_others() {
    // The default seed is public, so anybody can find items whose hashes begin alike.
    let colliding: Vec<_> = (0_u64..)
        .map(u64::to_le_bytes)
        .filter(|item| xxh3_128(item) >> (128 - 13) == 0)
        .take(3000)
        .collect();
    let primary = Server::start();
    let replica = primary.replica();
    let mut client = primary.client();
    let (earlier, later) = (items("earlier", 0..2000), items("later", 0..2000));
    client.add(Cuckoo, "k", &earlier);
    assert_eq!(client.add(Cuckoo, "k", &colliding), colliding.len());
    assert_eq!(client.add(Cuckoo, "k", &later), later.len());
    assert!(info(&mut client, "k", "Size") < 100 * colliding.len() as i64);
    client.assert_holds(Cuckoo, "k", &colliding);

    delete(&mut client, "k", &colliding);
    client.assert_holds(Cuckoo, "k", &earlier);
    client.assert_holds(Cuckoo, "k", &later);
    primary.assert_same_as(&replica);
}

#[test]
fn a_filter_that_may_not_grow_refuses_only_past_its_capacity_and_has_room_after_a_delete() {
    let server = Server::start();
    let mut client = server.client();
    for capacity in [4, 5, 100, 1000, 12_345] {
        client.run("DEL k");
        client
            .run(format!("CF.RESERVE k {capacity} EXPANSION 0"))
            .ok();
        let members = items("k", 0..capacity);
        assert_eq!(client.add(Cuckoo, "k", &members), capacity);
        assert_eq!(client.run("CF.ADD k extra"), Reply::error("Filter is full"));
        assert_eq!(client.run("CF.INSERT k ITEMS extra"), Reply::ints([-1]));
        delete(&mut client, "k", &members[..1]);
        assert!(client.run("CF.ADD k extra").flag());
        client.assert_holds(Cuckoo, "k", &members[1..]);
    }
}

#[test]
fn compact_gives_memory_back_after_mass_deletion() {
    let primary = Server::start();
    let replica = primary.replica();
    let mut client = primary.client();
    let members = items("k", 0..200_000);
    client.add(Cuckoo, "k", &members);
    let full = info(&mut client, "k", "Size");
    let (kept, deleted) = members.split_at(10_000);
    delete(&mut client, "k", deleted);
    assert_eq!(info(&mut client, "k", "Number of items deleted"), 190_000);

    client.run("CF.COMPACT k").ok();
    assert!(info(&mut client, "k", "Size") < full / 5);
    assert_eq!(info(&mut client, "k", "Number of items deleted"), 0);
    client.assert_holds(Cuckoo, "k", kept);
    assert!(client.error_rate(Cuckoo, "k", deleted) <= 0.01);
    primary.assert_same_as(&replica);
}

#[test]
fn a_filter_emptied_by_deletes_dumps_and_restores() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CF.ADD k a");
    delete(&mut client, "k", &["a"]);
    let chunks = client.scandump(Cuckoo, "k");
    client.load_chunks(Cuckoo, "copy", &chunks);
    menagerie::assert_equal(&mut client, "k", "copy");
    assert_eq!(client.run("CF.EXISTS copy a"), Reply::Int(0));
}
