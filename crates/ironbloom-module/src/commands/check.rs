//! Asking about items: EXISTS, MEXISTS, BULKEXISTS and CF.COUNT.

use std::time::SystemTime;

use ironbloom::{Filter, Lookup, Remove, redisbloom};
use ironbloom_host::{Call, Reply};

use super::{Digits, Outcome};
use crate::family::Family;
use crate::settings::Settings;
use crate::value::{Contents, Value, types};
use crate::{parse, refusal, totals};

/// Evaluates `$action` with `$filter` as the value's `Lookup`, whatever its kind.
macro_rules! lookup {
    ($value:expr, $filter:ident => $action:expr) => {
        match &$value.contents {
            Contents::Native(Filter::Bloom($filter)) => $action,
            Contents::Native(Filter::Cuckoo($filter)) => $action,
            Contents::Native(Filter::Window(window)) => {
                let $filter = window.at(SystemTime::now());
                $action
            }
            Contents::RedisBloom(redisbloom::Filter::Bloom($filter)) => $action,
            Contents::RedisBloom(redisbloom::Filter::Cuckoo($filter)) => $action,
            Contents::Loading(_) => return Err(refusal::HALF_LOADED.into()),
        }
    };
}

/// A missing key reads as an empty filter, unless only a reserve may create one.
#[inline]
pub(super) fn or_empty(value: Option<&Value>) -> Outcome<Option<&Value>> {
    match value {
        None if !Settings::current().auto_create => Err(refusal::NOT_FOUND.into()),
        _ => Ok(value),
    }
}

pub fn one(call: &mut Call, family: Family) -> Outcome {
    let (key, item) = (call.keys.read(&call.args[0]), call.args[1].bytes());
    let present = match or_empty(key.get(types(family))?)? {
        Some(value) => lookup!(value, filter => filter.contains(item)),
        None => false,
    };
    totals::CHECKS.add(1);
    call.reply.flag(present);
    Ok(())
}

pub fn many(call: &mut Call, family: Family) -> Outcome {
    let (key, items) = (call.keys.read(&call.args[0]), &call.args[1..]);
    let reply: &Reply = call.reply;
    match or_empty(key.get(types(family))?)? {
        Some(value) => lookup!(value, filter => {
            reply.array(items.len());
            filter.contains_each(items, |present| reply.flag(present));
        }),
        None => {
            reply.array(items.len());
            items.iter().for_each(|_| reply.flag(false));
        }
    }
    totals::CHECKS.add(items.len());
    Ok(())
}

pub fn bulk(call: &mut Call, family: Family) -> Outcome {
    let items = parse::bulk(call.args)?.items;
    let key = call.keys.read(&call.args[0]);
    let value = key.get(types(family))?.ok_or(refusal::NOT_FOUND)?;
    let mut digits = Digits::for_items(items)?;
    lookup!(value, filter => filter.contains_each(items, |present| digits.push(present)));
    totals::CHECKS.add(items.len());
    call.reply.bytes(digits.0);
    Ok(())
}

pub fn count(call: &mut Call) -> Outcome {
    let (key, item) = (call.keys.read(&call.args[0]), call.args[1].bytes());
    let value = or_empty(key.get(types(Family::Cuckoo))?)?;
    let copies = match value.map(|value| &value.contents) {
        None => 0,
        Some(Contents::Native(Filter::Cuckoo(filter))) => filter.count(item),
        Some(Contents::RedisBloom(redisbloom::Filter::Cuckoo(filter))) => filter.count(item),
        Some(_) => return Err(refusal::HALF_LOADED.into()),
    };
    totals::CHECKS.add(1);
    call.reply.count(copies);
    Ok(())
}
