//! Every command, with its arity, flags, documentation and handler.

mod syntax;

use std::ffi::CStr;

use ironbloom_host::{Call, Command, Failure, KeySpec, KeyUse, Syntax};

use crate::commands::add::Mode;
use crate::commands::{add, check, delete, describe, dump, whole, window};
use crate::family::Family::{Bloom, Cuckoo};

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    // Creating and adding
    command(c"bf.reserve", -4, RESERVE, syntax::BF_RESERVE, BY_SIZE, |call| add::reserve(call, Bloom),
        c"Creates an empty Bloom filter."),
    command(c"bf.add", 3, ADD, syntax::ITEM, CONSTANT, |call| add::one(call, Mode::Bloom),
        c"Adds an item, and says whether it was new."),
    command(c"bf.madd", -3, ADD, syntax::ITEMS, BY_ITEMS, add::many,
        c"Adds items, and says whether each was new."),
    command(c"bf.insert", -4, ADD, syntax::BF_INSERT, BY_ITEMS, |call| add::insert(call, Mode::Bloom),
        c"Adds items, creating the filter with the given options."),
    command(c"bf.bulkadd", -4, ADD, syntax::BULK_ADD, BY_ITEMS, |call| add::bulk(call, Mode::Bloom),
        c"Adds the items packed in one argument."),
    command(c"cf.reserve", -3, RESERVE, syntax::CF_RESERVE, BY_SIZE, |call| add::reserve(call, Cuckoo),
        c"Creates an empty cuckoo filter."),
    command(c"cf.add", 3, ADD, syntax::ITEM, CONSTANT, |call| add::one(call, Mode::Copies),
        c"Adds one copy of an item."),
    command(c"cf.addnx", 3, ADD, syntax::ITEM, CONSTANT, |call| add::one(call, Mode::OnlyNew),
        c"Adds an item unless it seems present."),
    command(c"cf.insert", -4, ADD, syntax::CF_INSERT, BY_ITEMS, |call| add::insert(call, Mode::Copies),
        c"Adds one copy of each item."),
    command(c"cf.insertnx", -4, ADD, syntax::CF_INSERT, BY_ITEMS, |call| add::insert(call, Mode::OnlyNew),
        c"Adds each item unless it seems present."),
    command(c"cf.bulkadd", -4, ADD, syntax::BULK_ADD, BY_ITEMS, |call| add::bulk(call, Mode::Copies),
        c"Adds the items packed in one argument."),
    // Checking
    command(c"bf.exists", 3, READ, syntax::ITEM, CONSTANT, |call| check::one(call, Bloom),
        c"Says whether an item may be present."),
    command(c"bf.mexists", -3, READ, syntax::ITEMS, BY_ITEMS, |call| check::many(call, Bloom),
        c"Says whether each item may be present."),
    command(c"bf.bulkexists", -4, BULK_READ, syntax::BULK, BY_ITEMS, |call| check::bulk(call, Bloom),
        c"Checks the items packed in one argument."),
    command(c"cf.exists", 3, READ, syntax::ITEM, CONSTANT, |call| check::one(call, Cuckoo),
        c"Says whether an item may be present."),
    command(c"cf.mexists", -3, READ, syntax::ITEMS, BY_ITEMS, |call| check::many(call, Cuckoo),
        c"Says whether each item may be present."),
    command(c"cf.bulkexists", -4, BULK_READ, syntax::BULK, BY_ITEMS, |call| check::bulk(call, Cuckoo),
        c"Checks the items packed in one argument."),
    command(c"cf.count", 3, READ, syntax::ITEM, CONSTANT, check::count,
        c"Counts an item's copies, never too few."),
    // Deleting
    command(c"cf.del", 3, DELETE, syntax::ITEM, CONSTANT, delete::one,
        c"Deletes one copy of an item that was added."),
    command(c"cf.bulkdel", -4, ERASE, syntax::BULK, BY_ITEMS, delete::bulk,
        c"Deletes the items packed in one argument."),
    // Changing a whole filter
    command(c"bf.clear", 2, ERASE, syntax::KEY, BY_SIZE, |call| whole::clear(call, Bloom),
        c"Empties a filter, and keeps its parameters and TTL."),
    command(c"cf.clear", 2, ERASE, syntax::KEY, BY_SIZE, |call| whole::clear(call, Cuckoo),
        c"Empties a filter, and keeps its parameters and TTL."),
    command(c"bf.merge", -3, MERGE, syntax::MERGE, BY_SIZE, whole::merge,
        c"Makes a filter the union of itself and others."),
    command(c"cf.compact", 2, COMPACT, syntax::KEY, BY_SIZE, whole::compact,
        c"Gives back the memory that deletes have freed."),
    command(c"bf.rotate", 3, OVERWRITE, syntax::ROTATE, BY_SIZE, window::rotate,
        c"Moves a sliding window on. It is for replication."),
    // Figures
    command(c"bf.card", 2, DESCRIBE, syntax::KEY, CONSTANT, describe::card,
        c"Counts the adds that found their item new."),
    command(c"bf.info", -2, DESCRIBE, syntax::BF_INFO, CONSTANT, describe::bloom_info,
        c"Gives a filter's capacity, size and count."),
    command(c"cf.info", 2, DESCRIBE, syntax::KEY, CONSTANT, describe::cuckoo_info,
        c"Gives a filter's size, counts and options."),
    command(c"bf.stats", 2, DESCRIBE, syntax::KEY, CONSTANT, |call| describe::stats(call, Bloom),
        c"Gives a filter's layout and its error rate now."),
    command(c"cf.stats", 2, DESCRIBE, syntax::KEY, CONSTANT, |call| describe::stats(call, Cuckoo),
        c"Gives a filter's layout and its error rate now."),
    command(c"bf.debug", 2, READ, syntax::KEY, CONSTANT, describe::bloom_debug,
        c"Describes each layer of a filter."),
    command(c"cf.debug", 2, READ, syntax::KEY, CONSTANT, describe::cuckoo_debug,
        c"Describes a filter in one line."),
    // Copying in pieces
    command(c"bf.scandump", 3, READ, syntax::SCANDUMP, BY_CHUNK, |call| dump::scan(call, Bloom),
        c"Gives the next chunk of a filter's dump."),
    command(c"bf.loadchunk", 4, OVERWRITE, syntax::LOADCHUNK, BY_CHUNK, |call| dump::load(call, Bloom),
        c"Restores a chunk of a filter's dump."),
    command(c"cf.scandump", 3, READ, syntax::SCANDUMP, BY_CHUNK, |call| dump::scan(call, Cuckoo),
        c"Gives the next chunk of a filter's dump."),
    command(c"cf.loadchunk", 4, OVERWRITE, syntax::LOADCHUNK, BY_CHUNK, |call| dump::load(call, Cuckoo),
        c"Restores a chunk of a filter's dump."),
];

const CONSTANT: &CStr = c"O(1); O(layers) in the redisbloom layout";
const BY_ITEMS: &CStr = c"O(items); O(items * layers) in the redisbloom layout";
const BY_CHUNK: &CStr = c"O(size of the chunk)";
const BY_SIZE: &CStr = c"O(size of the filters)";

/// A command's flags, its ACL categories and its keys. RedisBloom's commands keep its categories,
/// so that an ACL file grants what it did.
struct Access(&'static CStr, &'static str, &'static [KeySpec]);

const READ: Access = Access(c"readonly fast", "read", &[key(KeyUse::Read)]);
const BULK_READ: Access = Access(c"readonly", "read", &[key(KeyUse::Read)]);
const DESCRIBE: Access = Access(c"readonly fast", "read fast", &[key(KeyUse::Read)]);
const RESERVE: Access = Access(c"write deny-oom", "write fast", &[key(KeyUse::Insert)]);
const ADD: Access = Access(c"write deny-oom", "write", &[key(KeyUse::Insert)]);
const OVERWRITE: Access = Access(c"write deny-oom", "write", &[key(KeyUse::Update)]);
const COMPACT: Access = Access(c"write", "write", &[key(KeyUse::Update)]);
const DELETE: Access = Access(c"write fast", "write", &[key(KeyUse::Delete)]);
const ERASE: Access = Access(c"write", "write", &[key(KeyUse::Delete)]);
const MERGE: Access = Access(c"write deny-oom", "write", &[key(KeyUse::Insert), SOURCES]);

const SOURCES: KeySpec = KeySpec {
    first: 2,
    to_end: true,
    usage: KeyUse::Read,
};

const fn key(usage: KeyUse) -> KeySpec {
    KeySpec {
        first: 1,
        to_end: false,
        usage,
    }
}

const fn command(
    name: &'static CStr,
    arity: i32,
    Access(flags, categories, keys): Access,
    syntax: &'static [Syntax],
    complexity: &'static CStr,
    handler: fn(&mut Call) -> Result<(), Failure>,
    summary: &'static CStr,
) -> Command {
    let own_category = match name.to_bytes() {
        [b'b', ..] => c"bloom",
        _ => c"cuckoo",
    };
    Command {
        name,
        arity,
        flags,
        categories,
        own_category,
        keys,
        summary,
        complexity,
        syntax,
        handler,
    }
}
