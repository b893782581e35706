//! A filter of either layout that is arriving in chunks, from LOADCHUNK or from saved data.

use std::fmt;

use ironbloom::redisbloom::{self, ChunkError};
use ironbloom::{Allowance, Error, Plan, format};

use super::{Value, headed, numbered};
use crate::family::Family;

/// It is empty only between [`finish`](Self::finish) and its replacement by the filter.
pub struct Load(Option<Loader>);

enum Loader {
    Native(format::Loader),
    RedisBloom(redisbloom::Loader),
}

/// Why a chunk was not taken. The load can go on.
#[derive(Debug, Clone, Copy)]
pub enum ChunkRefusal {
    Native(Error),
    RedisBloom(ChunkError),
}

impl fmt::Display for ChunkRefusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Native(error) => error.fmt(formatter),
            Self::RedisBloom(error) => error.fmt(formatter),
        }
    }
}

fn check_family(family: Family, kind: ironbloom::Kind) -> ironbloom::Result<()> {
    match Family::from(kind) == family {
        true => Ok(()),
        false => Err(Error::Parameter(family.pick(
            "this is the dump of a cuckoo filter",
            "this is the dump of a Bloom filter",
        ))),
    }
}

impl Value {
    /// The empty filter of a plan that came from outside.
    pub fn planned(
        family: Family,
        plan: Plan,
        budget: &mut dyn Allowance,
    ) -> ironbloom::Result<Self> {
        check_family(family, plan.kind())?;
        plan.build(budget).map(Self::from)
    }
}

impl Load {
    /// The value that a header makes. It is a whole filter if the header describes an empty one,
    /// which is how creations are replicated.
    pub fn begin(
        family: Family,
        header: &[u8],
        budget: &mut dyn Allowance,
    ) -> ironbloom::Result<Value> {
        let loader = if Plan::is_plan(header) {
            return Value::planned(family, Plan::from_bytes(header)?, budget);
        } else if format::is_native(header) {
            let loader = format::Loader::new(header)?;
            check_family(family, loader.kind())?;
            // Nothing is allocated yet, but a load that cannot finish should not begin.
            budget.claim(loader.expected_bytes())?;
            Loader::Native(loader)
        } else {
            let mut loader = redisbloom::Loader::new(family.redisbloom_kind(), header, budget)?;
            loader.skip_body_if_empty();
            Loader::RedisBloom(loader)
        };
        let mut load = Self(Some(loader));
        Ok(load.finish().unwrap_or_else(|| load.into()))
    }

    /// Takes a chunk, and gives the filter if that was the last.
    pub fn push(
        &mut self,
        cursor: u64,
        data: &[u8],
        budget: &mut dyn Allowance,
    ) -> Result<Option<Value>, ChunkRefusal> {
        match self.0.as_mut().expect("a finished load is replaced") {
            Loader::Native(loader) => loader.push(data, budget).map_err(ChunkRefusal::Native),
            Loader::RedisBloom(loader) => {
                loader.push(cursor, data).map_err(ChunkRefusal::RedisBloom)
            }
        }?;
        Ok(self.finish())
    }

    fn finish(&mut self) -> Option<Value> {
        let is_complete = |loader: &mut Loader| match loader {
            Loader::Native(loader) => loader.is_complete(),
            Loader::RedisBloom(loader) => loader.is_complete(),
        };
        let filter = match self.0.take_if(is_complete)? {
            Loader::Native(mut loader) => loader.take_filter().map(Value::from),
            Loader::RedisBloom(loader) => loader.finish().ok().map(Value::from),
        };
        Some(filter.expect("a complete load has a filter"))
    }

    fn loader(&self) -> &Loader {
        self.0.as_ref().expect("a finished load is replaced")
    }

    pub(super) fn family(&self) -> Family {
        match self.loader() {
            Loader::Native(loader) => loader.kind().into(),
            Loader::RedisBloom(loader) => loader.kind().into(),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        match &self.0 {
            Some(Loader::Native(loader)) => loader.bytes(),
            Some(Loader::RedisBloom(loader)) => loader.bytes(),
            // The server weighs a finished load as it replaces it.
            None => 0,
        }
    }

    pub(super) fn each_chunk(&self, take: impl FnMut(u64, &[u8])) {
        match self.loader() {
            Loader::Native(loader) => numbered(loader.chunks(), take),
            Loader::RedisBloom(loader) => headed(&loader.header(), loader.chunks(), take),
        }
    }

    pub(super) fn try_clone(&self, budget: &mut dyn Allowance) -> ironbloom::Result<Self> {
        Ok(Self(Some(match self.loader() {
            Loader::Native(loader) => Loader::Native(loader.try_clone(budget)?),
            Loader::RedisBloom(loader) => Loader::RedisBloom(loader.try_clone(budget)?),
        })))
    }
}
