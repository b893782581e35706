//! Uses a filter that a decoder accepted. However odd it is, it must keep new items and load again.

use std::hint::black_box;
use std::time::{Duration, UNIX_EPOCH};

use ironbloom::{Filter, Insert, Remove, redisbloom};

use crate::family::Family;
use crate::value::{Contents, Figures, Load, Value};

/// The memory that one step may claim. It is small, so that a run takes microseconds.
pub const ALLOWANCE: u64 = 16 << 10;

/// An input's first byte picks one, which is faster than doing them all.
pub const ACTIONS: u8 = 5;

/// Sends chunks as LOADCHUNK does. After a refused one the load goes on.
pub fn load(
    family: Family,
    mut chunks: impl Iterator<Item = (u64, Vec<u8>)>,
    allowance: u64,
) -> Option<Value> {
    let mut value = Load::begin(family, &chunks.next()?.1, &mut { allowance }).ok()?;
    for (cursor, chunk) in chunks {
        match &mut value.contents {
            Contents::Loading(load) => {
                if let Ok(Some(whole)) = load.push(cursor, &chunk, &mut { allowance }) {
                    value = whole;
                }
            }
            Contents::RedisBloom(filter) => _ = filter.overwrite(cursor, &chunk),
            Contents::Native(_) => break,
        }
    }
    Some(value)
}

pub fn exercise(mut value: Value, action: u8) {
    if value.bytes() > ALLOWANCE {
        return;
    }
    let items = [0, 1, 2, 3, 4, 4, 4]
        .map(|number| [(action / ACTIONS).wrapping_mul(5).wrapping_add(number)]);
    match (action % ACTIONS, &mut value.contents) {
        (0, _) => return describe(&value),
        (1, contents) => add(contents, &items),
        (2, Contents::Native(Filter::Cuckoo(filter))) => add_and_delete(filter, &items),
        (2, Contents::RedisBloom(redisbloom::Filter::Cuckoo(filter))) if is_quick(filter) => {
            add_and_delete(filter, &items);
        }
        (3, Contents::Native(Filter::Cuckoo(filter))) => _ = filter.compact(),
        (3, Contents::RedisBloom(redisbloom::Filter::Cuckoo(filter))) => _ = filter.compact(),
        (3, Contents::Native(filter)) => {
            if let Ok(union) = Filter::union(&[filter, filter], &mut { ALLOWANCE }) {
                *filter = union;
            }
        }
        (3, Contents::RedisBloom(redisbloom::Filter::Bloom(filter))) => {
            if let Ok(union) = redisbloom::Bloom::union(&[filter, filter], &mut { ALLOWANCE }) {
                *filter = union;
            }
        }
        (4, Contents::Native(filter)) => filter.clear().expect("memory for a small filter"),
        (4, Contents::RedisBloom(filter)) => filter.clear(),
        _ => {}
    }
    assert_reloads(&value);
}

fn describe(value: &Value) {
    if let Ok(figures) = Figures::of(value) {
        black_box((figures.error_now(), figures.layers()));
    }
}

/// A reserve may ask for 65,535 moves an add, which is slow and no fault of a decoder.
fn is_quick(filter: &redisbloom::Cuckoo) -> bool {
    filter.max_iterations() <= 32
}

fn add(contents: &mut Contents, items: &[[u8; 1]]) {
    match contents {
        Contents::Native(Filter::Bloom(filter)) => _ = add_each(filter, items),
        Contents::Native(Filter::Cuckoo(filter)) => _ = add_each(filter, items),
        Contents::Native(Filter::Window(window)) => {
            let now = UNIX_EPOCH + Duration::from_millis(100 * u64::from(items[0][0]));
            if let Ok(mut view) = window.at_mut(now, &mut { ALLOWANCE }) {
                add_each(&mut view, items);
            }
        }
        Contents::RedisBloom(redisbloom::Filter::Bloom(filter)) => _ = add_each(filter, items),
        Contents::RedisBloom(redisbloom::Filter::Cuckoo(filter)) if is_quick(filter) => {
            add_each(filter, items);
        }
        _ => {}
    }
}

/// Gives the items that were accepted.
fn add_each(filter: &mut impl Insert, items: &[[u8; 1]]) -> Vec<[u8; 1]> {
    let mut allowance = ALLOWANCE;
    let mut accepted = items.to_vec();
    accepted.retain(|item| filter.insert_within(item, &mut allowance).is_ok());
    assert!(
        accepted.iter().all(|item| filter.contains(item)),
        "an item was lost"
    );
    accepted
}

fn add_and_delete(filter: &mut impl Remove, items: &[[u8; 1]]) {
    for item in add_each(filter, items) {
        assert!(
            filter.count(item) > 0 && filter.remove(item),
            "a copy was lost"
        );
    }
    // Those that the seeds hold, or else strangers.
    for item in items {
        filter.remove(item);
    }
}

/// A server that accepted a value must be able to start from its own save.
fn assert_reloads(value: &Value) {
    let mut chunks = Vec::new();
    value.each_chunk(|cursor, chunk| chunks.push((cursor, chunk.to_vec())));
    let copy = load(value.family(), chunks.into_iter(), u64::MAX).expect("its own header");
    assert!(
        digest(value) == digest(&copy),
        "it reloads as another filter"
    );
}

fn digest(value: &Value) -> Vec<u8> {
    let mut digest = Vec::new();
    match &value.contents {
        Contents::Native(filter) => filter.digest(|bytes| digest.extend_from_slice(bytes)),
        _ => value.each_chunk(|_, bytes| digest.extend_from_slice(bytes)),
    }
    digest
}
