//! Changes to a whole filter: CLEAR, BF.MERGE and CF.COMPACT.

use std::collections::HashSet;

use ironbloom::{Allowance, Error, Filter, redisbloom};
use ironbloom_host::{Arg, Call, Context, WriteKey};

use super::Outcome;
use crate::family::Family;
use crate::limits::Budget;
use crate::refusal::{self, quoted};
use crate::replicate;
use crate::settings::Settings;
use crate::value::{Contents, Value, types};

pub fn clear(call: &mut Call, family: Family) -> Outcome {
    let (ctx, name) = (call.ctx, &call.args[0]);
    let mut key = call.keys.write(name);
    let value = key.get_mut(types(family))?.ok_or(refusal::NOT_FOUND)?;
    match &mut value.contents {
        Contents::Native(filter) => {
            let cleared = filter.clear();
            cleared.map_err(|error| refusal::because(ctx, "ERR could not clear", error))?;
        }
        Contents::RedisBloom(filter) => filter.clear(),
        Contents::Loading(_) => return Err(refusal::HALF_LOADED.into()),
    }
    value.stamp = None;
    pass_on(ctx, name, key, family, true)?;
    call.keys.announce(name, call.name);
    call.reply.ok();
    Ok(())
}

/// Replicates a command that RedisBloom does not have: for its layout, as the result.
fn pass_on(ctx: &Context, name: &Arg, key: WriteKey, family: Family, is_empty: bool) -> Outcome {
    match key.get(types(family))? {
        Some(
            value @ Value {
                contents: Contents::RedisBloom(_),
                ..
            },
        ) => {
            replicate::replacement(ctx, name, value, is_empty, key.expires_at());
        }
        _ => ctx.replicate_verbatim(),
    }
    Ok(())
}

pub fn compact(call: &mut Call) -> Outcome {
    let (ctx, name) = (call.ctx, &call.args[0]);
    let mut key = call.keys.write(name);
    let value = key
        .get_mut(types(Family::Cuckoo))?
        .ok_or("Cuckoo filter was not found")?;
    let changed = match &mut value.contents {
        Contents::Native(Filter::Cuckoo(filter)) => {
            let compacted = filter.compact();
            compacted.map_err(|error| refusal::because(ctx, "ERR could not compact", error))?
        }
        Contents::RedisBloom(redisbloom::Filter::Cuckoo(filter)) => filter.compact(),
        _ => return Err(refusal::HALF_LOADED.into()),
    };
    ctx.replicate_verbatim();
    if changed {
        value.stamp = None;
        drop(key);
        call.keys.announce(name, call.name);
    }
    call.reply.ok();
    Ok(())
}

pub fn merge(call: &mut Call) -> Outcome {
    let (ctx, name, union) = (call.ctx, &call.args[0], union_of_keys(call)?);
    let mut key = call.keys.write(name);
    union.store(&mut key);
    pass_on(ctx, name, key, Family::Bloom, false)?;
    call.keys.announce(name, call.name);
    call.reply.ok();
    Ok(())
}

fn union_of_keys(call: &Call) -> Outcome<Value> {
    let (destination, sources) = (call.args[0].bytes(), &call.args[1..]);
    let may_create = (Settings::current().auto_create || call.ctx.flags().is_replayed())
        && sources.iter().all(|source| source.bytes() != destination);
    // A key that is named twice counts once. The destination is first, so it keeps its parameters.
    let mut seen = HashSet::new();
    let names = call.args.iter().filter(|name| seen.insert(name.bytes()));
    let keys: Vec<_> = names
        .map(|name| (name.bytes(), call.keys.read(name)))
        .collect();
    let mut values = Vec::new();
    for (name, key) in &keys {
        match key.get(types(Family::Bloom))? {
            Some(value) => values.push(value.layout().and(Ok(value))?),
            None if *name == destination && may_create => {}
            None => return Err(format!("{}: {}", refusal::NOT_FOUND, quoted(name)).into()),
        }
    }
    let union = union(&values, &mut Budget::new(Some(call.ctx), 0));
    Ok(union.map_err(|error| refusal::because(call.ctx, "ERR cannot merge", error))?)
}

fn union(values: &[&Value], budget: &mut dyn Allowance) -> ironbloom::Result<Value> {
    let (mut native, mut others) = (Vec::new(), Vec::new());
    for value in values {
        match &value.contents {
            Contents::Native(filter) => native.push(filter),
            Contents::RedisBloom(redisbloom::Filter::Bloom(filter)) => others.push(filter),
            _ => unreachable!("the values are whole Bloom filters"),
        }
    }
    if others.is_empty() {
        Filter::union(&native, budget).map(Value::from)
    } else if native.is_empty() {
        let union = redisbloom::Bloom::union(&others, budget)?;
        Ok(redisbloom::Filter::Bloom(union).into())
    } else {
        Err(Error::Unlike("their layout; create them with the same one"))
    }
}
