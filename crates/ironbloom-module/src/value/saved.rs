//! Values in the server's hands: RDB, `DUMP`, AOF, `COPY`, digests and freeing.
//!
//! ironbloom's own types are saved as their LOADCHUNK pairs (an unsigned cursor and a string) and
//! a final 0. RedisBloom's types are saved as RedisBloom saves them.

use std::ffi::CStr;
use std::fmt::Display;

use ironbloom::{Error, Plan, redisbloom};
use ironbloom_host::{
    AofWriter, Arg, Digest, Encoding, Flags, RdbReader, RdbWriter, Setup, Truncated,
};

use super::{ChunkRefusal, Contents, Load, Value};
use crate::family::Family;
use crate::limits::Budget;
use crate::{refusal, replicate, settings};

/// About the size of a filter's allocations, for the server to judge the cost of freeing it.
const BLOCK_BYTES: u64 = 4096;

pub fn register_types(setup: &Setup) -> Result<(), String> {
    setup.data_type::<Own<false>>(&super::OWN_BLOOM)?;
    setup.data_type::<Own<true>>(&super::OWN_CUCKOO)?;
    setup.data_type::<RedisBloom<false>>(&super::REDISBLOOM_BLOOM)?;
    setup.data_type::<RedisBloom<true>>(&super::REDISBLOOM_CUCKOO)
}

const fn family(is_cuckoo: bool) -> Family {
    if is_cuckoo {
        Family::Cuckoo
    } else {
        Family::Bloom
    }
}

/// A replica would only log a `COPY` or `RESTORE` that failed, and go on without the filter.
fn unless_fatal(error: Error) -> Error {
    refusal::unless_fatal(error, Flags::of_server())
}

struct Own<const CUCKOO: bool>;

impl<const CUCKOO: bool> Encoding for Own<CUCKOO> {
    type Value = Value;
    const NAME: &'static CStr = family(CUCKOO).pick(c"ibloom-BF", c"ibloom-CF");
    const VERSION: u16 = 1;

    fn load(rdb: &mut RdbReader, version: u16) -> Result<Value, impl Display> {
        if version != Self::VERSION {
            return Err(Error::Version(version.into()).into());
        }
        load_chunks(family(CUCKOO), rdb)
    }
}

fn load_chunks(family: Family, rdb: &mut RdbReader) -> Result<Value, Box<dyn std::error::Error>> {
    let budget = &mut Budget::new(None, 0);
    let header = (rdb.unsigned()? == 1).then(|| rdb.bytes()).transpose()?;
    // No save has a plan, whose few bytes could fill the machine while no limit applies.
    let header = header.filter(|header| !Plan::is_plan(header));
    let header = header.ok_or(Error::Damaged("the header is missing"))?;
    let mut value = Load::begin(family, &header, budget)?;
    while let cursor @ 1.. = rdb.unsigned()? {
        let Contents::Loading(load) = &mut value.contents else {
            return Err(Error::Damaged("a chunk follows the last one").into());
        };
        match load.push(cursor, &rdb.bytes()?, budget) {
            Ok(whole) => value = whole.unwrap_or(value),
            Err(ChunkRefusal::Native(error)) => return Err(unless_fatal(error).into()),
            Err(ChunkRefusal::RedisBloom(error)) => return Err(error.into()),
        }
    }
    match value.contents {
        // It would be saved in RedisBloom's encoding under this type's name, and never load again.
        Contents::RedisBloom(_) => Err(Error::Damaged("the layout is not this type's").into()),
        _ => Ok(value),
    }
}

struct RedisBloom<const CUCKOO: bool>;

impl<const CUCKOO: bool> Encoding for RedisBloom<CUCKOO> {
    type Value = Value;
    const NAME: &'static CStr = family(CUCKOO).pick(c"MBbloom--", c"MBbloomCF");
    const VERSION: u16 = redisbloom::ENCODING_VERSION as u16;

    fn load(rdb: &mut RdbReader, version: u16) -> Result<Value, impl Display> {
        settings::note_redisbloom_data();
        let (kind, budget) = (family(CUCKOO).redisbloom_kind(), &mut Budget::new(None, 0));
        let loaded = redisbloom::Filter::load(kind, version.into(), &mut Fields(rdb), budget);
        loaded.map(Value::from).map_err(unless_fatal)
    }
}

/// Lets the library read and write the server's streams.
struct Fields<T>(T);

fn damaged(_: Truncated) -> Error {
    Error::Damaged("a field is missing")
}

impl redisbloom::RdbReader for Fields<&mut RdbReader> {
    fn unsigned(&mut self) -> ironbloom::Result<u64> {
        self.0.unsigned().map_err(damaged)
    }

    fn double(&mut self) -> ironbloom::Result<f64> {
        self.0.double().map_err(damaged)
    }

    fn bytes(&mut self) -> ironbloom::Result<impl AsRef<[u8]>> {
        self.0.bytes().map_err(damaged)
    }
}

impl redisbloom::RdbWriter for Fields<&mut RdbWriter> {
    fn unsigned(&mut self, value: u64) {
        self.0.unsigned(value);
    }

    fn double(&mut self, value: f64) {
        self.0.double(value);
    }

    fn bytes(&mut self, value: &[u8]) {
        self.0.bytes(value);
    }
}

impl ironbloom_host::Value for Value {
    fn save(&self, rdb: &mut RdbWriter) {
        if let Contents::RedisBloom(filter) = &self.contents {
            return filter.save(&mut Fields(rdb));
        }
        self.each_chunk(|cursor, data| {
            rdb.unsigned(cursor);
            rdb.bytes(data);
        });
        rdb.unsigned(0);
    }

    fn rewrite(&self, key: &Arg, aof: &mut AofWriter) {
        self.each_chunk(|cursor, data| {
            let (command, words) = replicate::loadchunk(key, self.family(), cursor, data);
            aof.emit(command, words);
        });
    }

    fn digest(&self, digest: &mut Digest) {
        match &self.contents {
            Contents::Native(filter) => filter.digest(|bytes| digest.add(bytes)),
            Contents::RedisBloom(filter) => filter.digest(|bytes| digest.add(bytes)),
            Contents::Loading(load) => load.each_chunk(|cursor, data| {
                digest.add(&cursor.to_le_bytes());
                digest.add(data);
            }),
        }
    }

    fn memory_usage(&self) -> usize {
        self.bytes() as usize
    }

    fn free_effort(&self) -> usize {
        self.bytes().div_ceil(BLOCK_BYTES) as usize
    }

    fn duplicate(&self) -> Result<Self, impl Display> {
        replicate::expect_copy(self);
        self.try_clone(&mut Budget::new(None, 0))
            .map_err(unless_fatal)
    }
}
