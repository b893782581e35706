//! `SCANDUMP` and `LOADCHUNK` copy a filter whole, or fail clearly.

use ironbloom_testkit::{Chunk, Client, Family, Reply, Server, items};

use crate::menagerie::{self, SPECIMENS};

/// Enough for a filter of several chunks.
const LARGE: usize = 1_000_000;

fn reserve_large(client: &mut Client, family: Family, members: &[String]) {
    client.run(family.reserve("source", LARGE, 0.001)).ok();
    client.add(family, "source", members);
}

/// Dumps `source`, with a call of `meanwhile` after each chunk. Returns the error if there is one.
fn dump_while(
    client: &mut Client,
    family: Family,
    mut meanwhile: impl FnMut(&mut Client, usize),
) -> Result<Vec<Chunk>, Reply> {
    let mut chunks: Vec<Chunk> = Vec::new();
    loop {
        let iterator = chunks.last().map_or(0, |chunk| chunk.0);
        let reply = client.run(format!("{family}.SCANDUMP source {iterator}"));
        if reply.is_error() {
            return Err(reply);
        }
        match reply.array()[0].int() {
            0 => return Ok(chunks),
            next => chunks.push((next, reply.array()[1].bytes().to_vec())),
        }
        assert!(chunks.len() < 100, "the dump does not end");
        meanwhile(client, chunks.len());
    }
}

#[test]
fn every_filter_is_copied_exactly_to_another_server_and_its_replica() {
    let (source, target) = (Server::start(), Server::start());
    let replica = target.replica();
    let mut client = source.client();
    menagerie::create(&mut client);
    for &(family, key, ..) in SPECIMENS {
        target
            .client()
            .load_chunks(family, key, &client.scandump(family, key));
    }
    assert_eq!(target.client().digest(), client.digest());
    target.assert_same_as(&replica);
    menagerie::assert_intact(&mut replica.client());
}

#[test]
fn a_script_can_copy_a_filter_although_lua_has_only_doubles() {
    const COPY: &str = "
        local iterator = 0
        while true do
            local step = redis.call(ARGV[1] .. '.SCANDUMP', KEYS[1], iterator)
            iterator = step[1]
            if iterator == 0 then return redis.status_reply('OK') end
            redis.call(ARGV[1] .. '.LOADCHUNK', KEYS[2], iterator, step[2])
        end";
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        reserve_large(&mut client, family, &items("k", 0..1000));
        client
            .eval(COPY, &["source", "copy"], &[&family.to_string()])
            .ok();
        menagerie::assert_equal(&mut client, "source", "copy");
    }
}

#[test]
fn a_half_loaded_filter_answers_with_an_error_and_never_with_zero() {
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        let members = items("k", 0..1000);
        reserve_large(&mut client, family, &members);
        let chunks = client.scandump(family, "source");
        assert!(chunks.len() > 2);
        for chunk in chunks.chunks(1).take(chunks.len() - 1) {
            client.load_chunks(family, "copy", chunk);
            for command in [
                "EXISTS copy k1",
                "MEXISTS copy k1 k2",
                "BULKEXISTS copy LINES k1",
                "ADD copy x",
                "INSERT copy ITEMS x",
                "SCANDUMP copy 0",
            ] {
                client.run(format!("{family}.{command}")).fails_with("load");
            }
        }
        client.load_chunks(family, "copy", &chunks[chunks.len() - 1..]);
        client.assert_holds(family, "copy", &members);
    }
}

#[test]
fn a_half_loaded_filter_stays_so_through_a_save_or_a_sync_and_can_then_be_finished() {
    for (family, setup) in Family::BOTH.into_iter().flat_map(|family| {
        [
            (family, Server::setup()),
            (family, Server::setup().aof(false)),
        ]
    }) {
        let mut primary = setup.start();
        reserve_large(&mut primary.client(), family, &items("k", 0..1000));
        let chunks = primary.client().scandump(family, "source");
        primary.client().load_chunks(family, "copy", &chunks[..2]);
        primary.client().rewrite_aof();
        primary.restart();
        let replica = primary.replica();
        for server in [&primary, &replica] {
            server
                .client()
                .run(format!("{family}.EXISTS copy k1"))
                .fails_with("load");
        }
        primary.client().load_chunks(family, "copy", &chunks[2..]);
        primary.assert_same_as(&replica);
        menagerie::assert_equal(&mut replica.client(), "source", "copy");
    }
}

#[test]
fn a_damaged_repeated_or_skipped_chunk_is_refused_and_the_load_can_go_on() {
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        reserve_large(&mut client, family, &items("k", 0..1000));
        let chunks = client.scandump(family, "source");
        client.load_chunks(family, "copy", &chunks[..2]);

        let (iterator, good) = chunks[2].clone();
        let mut flipped = good.clone();
        flipped[good.len() / 2] ^= 1;
        let cut = good[..good.len() - 1].to_vec();
        for (iterator, data) in [
            (iterator, flipped),
            (iterator, cut),
            (iterator, Vec::new()),
            chunks[1].clone(),
            chunks[3].clone(),
        ] {
            assert!(
                client
                    .run_with(format!("{family}.LOADCHUNK copy {iterator}"), [data])
                    .is_error()
            );
        }
        client.load_chunks(family, "copy", &chunks[2..]);
        menagerie::assert_equal(&mut client, "source", "copy");

        let (iterator, data) = &chunks[1];
        assert!(
            client
                .run_with(format!("{family}.LOADCHUNK copy {iterator}"), [data])
                .is_error()
        );
        menagerie::assert_equal(&mut client, "source", "copy");
    }
}

#[test]
fn a_dump_of_a_growing_filter_holds_every_item_present_when_it_began() {
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        let members = items("k", 0..200_000);
        client.run(family.reserve("source", 100, 1e-9)).ok();
        client.add(family, "source", &members);
        let chunks = dump_while(&mut client, family, |client, step| {
            if step <= 3 {
                let late = items(&format!("late{step}-"), 0..80_000);
                client.add(family, "source", &late);
                if family == Family::Cuckoo {
                    client.run_each("CF.DEL source", &late[..5000]);
                }
            }
        });
        let chunks = chunks.unwrap();
        assert!(chunks.len() > 3);
        client.load_chunks(family, "copy", &chunks);
        client.assert_holds(family, "copy", &members);
    }
}

#[test]
fn a_dump_fails_if_its_filter_is_cleared_or_replaced_meanwhile() {
    for family in Family::BOTH {
        let server = Server::start();
        let mut client = server.client();
        for change in [
            format!("{family}.CLEAR source"),
            "RENAME other source".to_owned(),
            "COPY other source REPLACE".to_owned(),
        ] {
            for when in [1, 2] {
                client.run("FLUSHALL").ok();
                reserve_large(&mut client, family, &items("k", 0..1000));
                client.run(family.reserve("other", LARGE, 0.001)).ok();
                let outcome = dump_while(&mut client, family, |client, step| {
                    assert!(step != when || !client.run(&change).is_error());
                });
                outcome
                    .map(|chunks| chunks.len())
                    .unwrap_err()
                    .fails_with("again");
            }
        }
    }
}

#[test]
fn a_dump_that_begins_after_a_change_does_not_revive_one_that_the_change_broke() {
    let server = Server::start();
    let (mut slow, mut fast) = (server.client(), server.client());
    for layout in ["native", "redisbloom"] {
        fast.run(format!("BF.INSERT {layout} LAYOUT {layout} ITEMS a"));
        slow.run(format!("BF.SCANDUMP {layout} 0"));
        fast.run(format!("BF.CLEAR {layout}")).ok();
        assert_eq!(fast.scandump(Family::Bloom, layout).len(), 2);
        slow.run(format!("BF.SCANDUMP {layout} 1"))
            .fails_with("again");
        assert_eq!(slow.scandump(Family::Bloom, layout).len(), 2);
    }
}

#[test]
fn the_chunks_of_another_filter_cannot_erase_the_items_of_a_whole_one() {
    let server = Server::start();
    let mut client = server.client();
    for family in Family::BOTH {
        for layout in ["native", "redisbloom"] {
            client.run("FLUSHALL").ok();
            for key in ["source", "live"] {
                client.run(format!("{family}.INSERT {key} LAYOUT {layout} ITEMS {key}"));
            }
            for (iterator, data) in client.scandump(family, "source") {
                let load = format!("{family}.LOADCHUNK live {iterator}");
                assert!(client.run_with(load, [data]).is_error());
            }
            client.assert_holds(family, "live", &["live"]);
        }
    }
}
