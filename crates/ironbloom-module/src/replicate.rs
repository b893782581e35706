//! The commands that carry a decision to replicas and the AOF, where the client's own would not.
//!
//! For a filter of the `redisbloom` layout they are all commands that RedisBloom has.

use std::ffi::CStr;

use ironbloom::Plan;
use ironbloom_host::{Arg, Context, Word};

use crate::family::Family;
use crate::value::{Contents, Value};

/// What an add to a native filter settled before it took its items.
///
/// It travels inside the add. As a second command it would make a transaction of the two, and some
/// servers drop a transaction from their AOF if the default user may not run it.
#[derive(Clone, Copy)]
pub enum Decision {
    Create(Plan),
    /// A window moved on to this time, in Unix milliseconds.
    Rotate(i64),
}

impl Decision {
    /// For an add that took no item.
    pub fn send_alone(self, ctx: &Context, key: &Arg) {
        match self {
            Self::Create(plan) => chunk(ctx, key, plan.kind().into(), 1, &plan.to_bytes()),
            Self::Rotate(time) => {
                ctx.replicate(c"BF.ROTATE", [Word::Arg(key), Word::Integer(time)])
            }
        }
    }
}

/// An add command: the key, the decision if there is one, and the other words.
pub fn add<'a>(
    ctx: &Context,
    command: &CStr,
    key: &'a Arg,
    decision: Option<Decision>,
    rest: impl Iterator<Item = Word<'a>>,
) {
    let plan_bytes;
    let decision = match decision {
        None => None,
        Some(Decision::Rotate(time)) => Some([Word::Bytes(b"TIME"), Word::Integer(time)]),
        Some(Decision::Create(plan)) => {
            plan_bytes = plan.to_bytes();
            Some([Word::Bytes(b"PLAN"), Word::Bytes(&plan_bytes)])
        }
    };
    let mut words = vec![Word::Arg(key)];
    words.extend(decision.into_iter().flatten());
    rest.for_each(|word| words.push(word));
    ctx.replicate(command, words);
}

/// A new, empty filter with its layout, geometry and seed, so that no setting of a replica matters.
pub fn creation(ctx: &Context, key: &Arg, value: &Value) {
    let header = match &value.contents {
        Contents::Native(filter) => filter.plan().to_bytes(),
        Contents::RedisBloom(filter) => filter.header(),
        Contents::Loading(_) => unreachable!("only LOADCHUNK begins a load"),
    };
    chunk(ctx, key, value.family(), 1, &header);
}

/// A whole filter in place of whatever the key held.
pub fn replacement(ctx: &Context, key: &Arg, value: &Value, is_empty: bool, expiry: Option<i64>) {
    // Operators rename DEL to keep it from clients.
    if !ctx.try_replicate(c"DEL", [Word::Arg(key)]) {
        ctx.replicate(c"UNLINK", [Word::Arg(key)]);
    }
    if is_empty {
        creation(ctx, key, value);
    } else {
        value.each_chunk(|cursor, data| chunk(ctx, key, value.family(), cursor, data));
    }
    if let Some(expiry) = expiry {
        ctx.replicate(c"PEXPIREAT", [Word::Arg(key), Word::Integer(expiry)]);
    }
}

fn chunk(ctx: &Context, key: &Arg, family: Family, cursor: u64, data: &[u8]) {
    let (command, words) = loadchunk(key, family, cursor, data);
    ctx.replicate(command, words);
}

/// The name and arguments of a LOADCHUNK.
pub fn loadchunk<'a>(
    key: &'a Arg,
    family: Family,
    cursor: u64,
    data: &'a [u8],
) -> (&'static CStr, [Word<'a>; 3]) {
    let words = [
        Word::Arg(key),
        Word::Integer(cursor.cast_signed()),
        Word::Bytes(data),
    ];
    (family.pick(c"BF.LOADCHUNK", c"CF.LOADCHUNK"), words)
}
