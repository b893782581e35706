//! The commands that carry a decision to replicas and the AOF, where the client's own would not.
//!
//! For a filter of the `redisbloom` layout they are all commands that RedisBloom has.

use std::ffi::CStr;

use ironbloom::Plan;
use ironbloom_host::{Arg, Context, Flags, Keyspace, Word, watch_copies};

use crate::aof_risk;
use crate::family::Family;
use crate::spec::Spec;
use crate::value::{Contents, Value, types};

/// What an add settled before it took its items.
///
/// It travels inside the add. As a second command it would make a transaction of the two, and some
/// servers drop a transaction from their AOF if the default user may not run it.
pub enum Decision {
    Create(Box<Plan>),
    /// The options that created a filter of the `redisbloom` layout, which has no room for a plan.
    CreateWith(String),
    /// A window moved on to this time, in Unix milliseconds.
    Rotate(i64),
}

impl Decision {
    /// How the creation of `value` by an add can travel inside that add, if it should.
    pub fn creating(ctx: &Context, value: &Value, spec: &Spec) -> Option<Self> {
        match &value.contents {
            Contents::Native(filter) => Some(Self::Create(Box::new(filter.plan()))),
            // A header leaves less to a replica's settings than options do, but takes a second command.
            _ if ctx.default_user_may(&["BF.LOADCHUNK", "key", "1", ""]) => None,
            _ => Some(Self::CreateWith(spec.insert_options(value.family()))),
        }
    }

    /// For an add that took no item.
    pub fn send_alone(self, ctx: &Context, key: &Arg, value: &Value) {
        match self {
            Self::Create(_) | Self::CreateWith(_) => creation(ctx, key, value),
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
    let mut words = Vec::with_capacity(8 + rest.size_hint().1.unwrap_or(0));
    words.push(Word::Arg(key));
    match &decision {
        None => {}
        Some(Decision::Create(plan)) => {
            plan_bytes = plan.to_bytes();
            words.extend([Word::Bytes(b"PLAN"), Word::Bytes(&plan_bytes)]);
        }
        Some(Decision::CreateWith(options)) => {
            words.extend(options.split(' ').map(|word| Word::Bytes(word.as_bytes())));
        }
        Some(Decision::Rotate(time)) => words.extend([Word::Bytes(b"TIME"), Word::Integer(*time)]),
    }
    rest.for_each(|word| words.push(word));
    ctx.replicate(command, words);
}

/// A new, empty filter with its layout, geometry and seed, so that no setting of a replica matters.
pub fn creation(ctx: &Context, key: &Arg, value: &Value) {
    match &value.contents {
        Contents::Native(filter) => plan(ctx, key, &filter.plan()),
        Contents::RedisBloom(filter) => chunk(ctx, key, value.family(), 1, &filter.header()),
        Contents::Loading(_) => unreachable!("only LOADCHUNK begins a load"),
    }
}

pub fn plan(ctx: &Context, key: &Arg, plan: &Plan) {
    chunk(ctx, key, plan.kind().into(), 1, &plan.to_bytes());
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

/// Sees to it that [`copy`] follows the `COPY` of `value` that is under way, if it has to.
pub fn expect_copy(value: &Value) {
    if matches!(value.contents, Contents::RedisBloom(_)) && !Flags::of_server().is_replayed() {
        watch_copies();
    }
}

/// The result of a `COPY`, which RedisBloom cannot replay. The server sends the command too, and it
/// then changes nothing: the key exists, or is replaced by its equal, or RedisBloom refuses.
pub fn copy(ctx: &Context, mut keys: Keyspace, name: &Arg) {
    // The two make a transaction, which must not cost this server its own copy.
    if Flags::of_server().is_replayed() || aof_risk::is_present() {
        return;
    }
    let key = keys.write(name);
    for family in [Family::Bloom, Family::Cuckoo] {
        if let Ok(Some(value)) = key.get(types(family))
            && matches!(value.contents, Contents::RedisBloom(_))
        {
            // A count of 0 proves nothing: a dump's chunks can hold items newer than its header.
            replacement(ctx, name, value, false, key.expires_at());
        }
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
