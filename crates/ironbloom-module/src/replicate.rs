//! The commands that carry a decision to replicas and the AOF, where the client's own would not.
//!
//! For a filter of the `redisbloom` layout they are all commands that RedisBloom has.

use ironbloom_host::{Arg, Context, Word};

use crate::family::Family;
use crate::value::{Contents, Value};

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
    ctx.replicate(c"DEL", [Word::Arg(key)]);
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
) -> (&'static std::ffi::CStr, [Word<'a>; 3]) {
    let words = [
        Word::Arg(key),
        Word::Integer(cursor.cast_signed()),
        Word::Bytes(data),
    ];
    (family.pick(c"BF.LOADCHUNK", c"CF.LOADCHUNK"), words)
}

/// Adds to a filter that exists, with no option that a replica could judge differently.
pub fn adds<'a>(
    ctx: &Context,
    key: &'a Arg,
    family: Family,
    only_new: bool,
    items: impl Iterator<Item = Word<'a>>,
) {
    let mut items = items.peekable();
    if items.peek().is_none() {
        return;
    }
    let cuckoo_command = if only_new {
        c"CF.INSERTNX"
    } else {
        c"CF.INSERT"
    };
    let (command, keyword) = family.pick(
        (c"BF.MADD", None),
        (cuckoo_command, Some(Word::Bytes(b"ITEMS"))),
    );
    ctx.replicate(
        command,
        [Word::Arg(key)].into_iter().chain(keyword).chain(items),
    );
}

/// The time to which a window was advanced. Replicas never use their own clock for that.
pub fn rotation(ctx: &Context, key: &Arg, unix_millis: i64) {
    ctx.replicate(c"BF.ROTATE", [Word::Arg(key), Word::Integer(unix_millis)]);
}
