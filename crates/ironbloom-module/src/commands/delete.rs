//! Deleting from a cuckoo filter: CF.DEL and CF.BULKDEL.

use ironbloom::{Filter, Remove, redisbloom};
use ironbloom_host::{Call, Word};

use super::{Digits, Outcome, check_bulk_write};
use crate::family::{Family, Layout};
use crate::value::{Contents, types};
use crate::{parse, refusal, totals};

/// Evaluates `$action` with `$filter` as the value's `Remove`, whatever its layout.
macro_rules! remove {
    ($value:expr, $filter:ident => $action:expr) => {
        match &mut $value.contents {
            Contents::Native(Filter::Cuckoo($filter)) => $action,
            Contents::RedisBloom(redisbloom::Filter::Cuckoo($filter)) => $action,
            _ => return Err(refusal::HALF_LOADED.into()),
        }
    };
}

pub fn one(call: &mut Call) -> Outcome {
    let (name, item) = (&call.args[0], &call.args[1]);
    let mut key = call.keys.write(name);
    let value = key.get_mut(types(Family::Cuckoo))?.ok_or("Not found")?;
    let removed = remove!(value, filter => filter.remove(item));
    drop(key);
    call.ctx.replicate_verbatim();
    announce(call, removed.into());
    call.reply.flag(removed);
    Ok(())
}

pub fn bulk(call: &mut Call) -> Outcome {
    let (name, items) = (&call.args[0], parse::bulk(call.args)?.items);
    let mut key = call.keys.write(name);
    let value = key
        .get_mut(types(Family::Cuckoo))?
        .ok_or(refusal::NOT_FOUND)?;
    let (layout, mut digits) = (value.layout()?, Digits::for_items(items)?);
    check_bulk_write(layout, items)?;
    remove!(value, filter => filter.remove_each(items, |removed| digits.push(removed)));
    drop(key);
    match layout {
        Layout::Native => call.ctx.replicate_verbatim(),
        Layout::RedisBloom => {
            for item in items {
                call.ctx
                    .replicate(c"CF.DEL", [Word::Arg(name), Word::Bytes(item)]);
            }
        }
    }
    announce(call, memchr::memchr_iter(b'1', &digits.0).count());
    call.reply.bytes(digits.0);
    Ok(())
}

fn announce(call: &mut Call, removed: usize) {
    if removed > 0 {
        totals::DELETES.add(removed);
        call.keys.announce(&call.args[0], c"cf.del");
    }
}
