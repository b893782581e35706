//! Copying a filter in pieces: SCANDUMP and LOADCHUNK.

use std::borrow::Cow;
use std::num::NonZeroU32;

use ironbloom::redisbloom::{self, ChunkError};
use ironbloom::{Error, format};
use ironbloom_host::{Call, Context, Failure};

use super::Outcome;
use super::readers::Reader;
use crate::family::Family;
use crate::limits::Budget;
use crate::value::{ChunkRefusal, Contents, Load, Value, types};
use crate::{refusal, settings, spec};

const INVALID_POSITION: &str = "Invalid position";
const BROKEN_DUMP: &str = "ERR the filter was changed or replaced in a way that this dump would miss; start the dump again from 0";
const BAD_DATA: &str = "ERR received bad data";
const BAD_CUCKOO_CHUNK: &str = "Couldn't load chunk!";

pub fn scan(call: &mut Call, family: Family) -> Outcome {
    let (reply, cursor) = (call.reply, call.args[1].integer());
    if family == Family::Cuckoo && cursor.is_none_or(i64::is_negative) {
        return Err(INVALID_POSITION.into());
    }
    call.keys.annotate(&call.args[0], types(family), |value| {
        let value = value.ok_or(refusal::NOT_FOUND)?;
        // A negative cursor becomes one beyond any filter.
        let cursor = cursor
            .ok_or("Second argument must be numeric")?
            .cast_unsigned();
        let reader = |cursor| Reader::new(call.ctx.client_id(), call.args[0].bytes(), cursor);
        let given = reader(cursor).take_ticket();
        value.layout()?;
        if given.is_some() && given != ticket(value, cursor) {
            return Err(BROKEN_DUMP.into());
        }
        let chunk = next_chunk(value, cursor)?;
        let next = chunk.as_ref().map_or(0, |(next, _)| *next);
        reply.array(2);
        reply.count(next);
        match (chunk, family) {
            (Some((_, data)), _) => reply.bytes(data),
            (None, Family::Bloom) => reply.bytes(""),
            (None, Family::Cuckoo) => reply.null(),
        }
        if let Some(ticket) = ticket(value, next) {
            reader(next).give(ticket);
        }
        Ok(())
    })?
}

/// What stays the same for as long as a dump can go on from `cursor`.
fn ticket(value: &Value, cursor: u64) -> Option<u32> {
    match &value.contents {
        Contents::RedisBloom(filter) => filter.ticket(cursor),
        _ => value.stamp.map(NonZeroU32::get).filter(|_| cursor != 0),
    }
}

/// The data at `cursor` and the cursor after it, or None at the end.
fn next_chunk(value: &mut Value, cursor: u64) -> Outcome<Option<(u64, Cow<'_, [u8]>)>> {
    let chunk = match (&mut value.contents, value.stamp) {
        (Contents::Loading(_), _) => return Err(refusal::HALF_LOADED.into()),
        (Contents::RedisBloom(filter), _) => {
            // RedisBloom lets a client start at the first chunk.
            if cursor == 1 && !filter.was_dumped() {
                _ = filter.dump(0);
            }
            filter.dump(cursor)
        }
        (Contents::Native(filter), stamp) if cursor == 0 => {
            let fresh = NonZeroU32::new(spec::random()? as u32).unwrap_or(NonZeroU32::MIN);
            let stamp = value.stamp.insert(stamp.unwrap_or(fresh));
            Ok(Some((1, filter.dump_header(stamp.get()).into())))
        }
        (Contents::Native(filter), Some(stamp)) => {
            let chunk = filter.dump_chunk(cursor, stamp.get());
            chunk.map(|chunk| chunk.map(|(next, data)| (next, data.into())))
        }
        (Contents::Native(_), None) => Err(Error::Sequence(
            "no dump of this filter as it is now has begun; start the dump again from 0",
        )),
    };
    chunk.map_err(|error| format!("ERR {error}").into())
}

pub fn load(call: &mut Call, family: Family) -> Outcome {
    let (ctx, name, data) = (call.ctx, &call.args[0], call.args[2].bytes());
    let cursor = match (family, call.args[1].integer()) {
        (Family::Bloom, None) => return Err("ERR Second argument must be numeric".into()),
        (Family::Cuckoo, None | Some(0)) => return Err(INVALID_POSITION.into()),
        (_, Some(cursor)) => cursor,
    };
    let mut key = call.keys.write(name);
    let replacement = match (key.get_mut(types(family))?, cursor) {
        (None, 1) => Some(begin(ctx, family, data)?),
        (None, _) => return Err(refusal::NOT_FOUND.into()),
        (Some(_), 1) if family == Family::Cuckoo => return Err(refusal::EXISTS.into()),
        (Some(_), ..=0) => return Err(family.pick(BAD_DATA, BAD_CUCKOO_CHUNK).into()),
        (Some(_), _) if family == Family::Cuckoo && data.is_empty() => {
            return Err(BAD_CUCKOO_CHUNK.into());
        }
        (Some(value), _) => take_chunk(ctx, value, cursor.cast_unsigned(), data)?,
    };
    if let Some(value) = replacement {
        value.store(&mut key);
    }
    drop(key);
    ctx.replicate_verbatim();
    call.keys.announce(name, call.name);
    call.reply.ok();
    Ok(())
}

fn begin(ctx: &Context, family: Family, header: &[u8]) -> Outcome<Value> {
    let is_native = format::is_native(header);
    if family == Family::Cuckoo && !is_native && header.len() != redisbloom::Cuckoo::HEADER_LENGTH {
        return Err("Invalid header".into());
    }
    let words = family.pick(BAD_DATA, "Couldn't create filter!");
    match Load::begin(family, header, &mut Budget::new(Some(ctx), 0)) {
        Ok(value) => {
            if !is_native {
                settings::note_redisbloom_data();
            }
            Ok(value)
        }
        Err(error) if refusal::is_memory(error) => Err(refusal::of_creation(ctx, error)),
        Err(error) if is_native => {
            Err(refusal::because(ctx, words.trim_end_matches('!'), error).into())
        }
        Err(_) => Err(words.into()),
    }
}

/// Gives the whole filter if the chunk completes it.
fn take_chunk(
    ctx: &Context,
    value: &mut Value,
    cursor: u64,
    data: &[u8],
) -> Outcome<Option<Value>> {
    let (family, budget) = (value.family(), &mut Budget::new(Some(ctx), value.bytes()));
    let taken = match &mut value.contents {
        Contents::Loading(load) => load.push(cursor, data, budget),
        Contents::Native(_) if format::is_native(data) => {
            return Err(format!("{BAD_DATA}: the key holds a whole filter already").into());
        }
        Contents::Native(_) => return Err(family.pick(BAD_DATA, BAD_CUCKOO_CHUNK).into()),
        // An empty filter is whole from its header on, and may have taken adds before its chunks came.
        Contents::RedisBloom(filter)
            if filter.would_lose_items(cursor, data) && !ctx.flags().is_replayed() =>
        {
            return Err(
                format!("{BAD_DATA}: the chunk would erase items of a whole filter").into(),
            );
        }
        Contents::RedisBloom(filter) => {
            let overwritten = filter.overwrite(cursor, data);
            overwritten.map(|()| None).map_err(ChunkRefusal::RedisBloom)
        }
    };
    taken.map_err(|refusal| chunk_failure(ctx, family, refusal))
}

fn chunk_failure(ctx: &Context, family: Family, refusal: ChunkRefusal) -> Failure {
    match refusal {
        ChunkRefusal::Native(error) | ChunkRefusal::RedisBloom(ChunkError::Memory(error))
            if refusal::is_memory(error) =>
        {
            refusal::because(ctx, "ERR Insufficient memory", error).into()
        }
        ChunkRefusal::Native(error) => {
            let words = family.pick(BAD_DATA, BAD_CUCKOO_CHUNK);
            refusal::because(ctx, words.trim_end_matches('!'), error).into()
        }
        ChunkRefusal::RedisBloom(_) if family == Family::Cuckoo => BAD_CUCKOO_CHUNK.into(),
        ChunkRefusal::RedisBloom(ChunkError::Cursor | ChunkError::Memory(_)) => BAD_DATA.into(),
        ChunkRefusal::RedisBloom(ChunkError::Outside) => {
            "ERR invalid offset - no link found".into()
        }
        ChunkRefusal::RedisBloom(ChunkError::TooLong) => {
            "ERR invalid chunk - Too big for current filter".into()
        }
    }
}
