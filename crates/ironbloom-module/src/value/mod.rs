//! What a key holds: a filter of either layout, or one that is still loading.

mod figures;
mod load;
mod saved;

use std::num::NonZeroU32;

use ironbloom::{Allowance, Filter, redisbloom};
use ironbloom_host::{DataType, Failure, WriteKey};

pub use self::figures::Figures;
pub use self::load::{ChunkRefusal, Load};
pub use self::saved::register_types;
use crate::family::{Family, Layout};
use crate::refusal;
use crate::totals::{Counted, Group};

/// There may be millions, so rare and large variants are boxed.
pub struct Value {
    pub contents: Contents,
    /// Names this incarnation of a native filter to the dumps that are under way. A change that
    /// they could not follow resets it, which fails them.
    pub stamp: Option<NonZeroU32>,
    _counted: Counted,
}

pub enum Contents {
    Native(Filter),
    RedisBloom(redisbloom::Filter),
    Loading(Box<Load>),
}

static OWN_BLOOM: DataType<Value> = DataType::unregistered();
static OWN_CUCKOO: DataType<Value> = DataType::unregistered();
static REDISBLOOM_BLOOM: DataType<Value> = DataType::unregistered();
static REDISBLOOM_CUCKOO: DataType<Value> = DataType::unregistered();

/// The server's types for a family: ironbloom's own, and RedisBloom's.
#[inline(always)]
pub fn types(family: Family) -> &'static [&'static DataType<Value>; 2] {
    static BLOOM: [&DataType<Value>; 2] = [&OWN_BLOOM, &REDISBLOOM_BLOOM];
    static CUCKOO: [&DataType<Value>; 2] = [&OWN_CUCKOO, &REDISBLOOM_CUCKOO];
    family.pick(&BLOOM, &CUCKOO)
}

impl Value {
    fn new(contents: Contents, group: Group) -> Self {
        Self {
            contents,
            stamp: None,
            _counted: Counted::new(group),
        }
    }

    pub fn family(&self) -> Family {
        match &self.contents {
            Contents::Native(filter) => filter.kind().into(),
            Contents::RedisBloom(filter) => filter.kind().into(),
            Contents::Loading(load) => load.family(),
        }
    }

    /// The layout of a filter that is ready for use.
    #[inline]
    pub fn layout(&self) -> Result<Layout, Failure> {
        match self.contents {
            Contents::Native(_) => Ok(Layout::Native),
            Contents::RedisBloom(_) => Ok(Layout::RedisBloom),
            Contents::Loading(_) => Err(refusal::HALF_LOADED.into()),
        }
    }

    /// RedisBloom's types cannot say "half loaded", so such a filter is of our own until it is whole.
    fn data_type(&self) -> &'static DataType<Value> {
        let is_redisbloom = matches!(self.contents, Contents::RedisBloom(_));
        types(self.family())[usize::from(is_redisbloom)]
    }

    /// Puts the value in a key, in place of any other. The key keeps its expiry.
    pub fn store(self, key: &mut WriteKey) {
        let data_type = self.data_type();
        match key.get_mut(&[data_type]) {
            Ok(Some(old)) => *old = self,
            _ => key.set(data_type, self),
        }
    }

    /// The memory that the value holds.
    #[inline]
    pub fn bytes(&self) -> u64 {
        let apart = match &self.contents {
            Contents::Native(filter) => filter.bytes() - size_of_val(filter) as u64,
            Contents::RedisBloom(filter) => filter.bytes() - size_of_val(filter) as u64,
            Contents::Loading(load) => load.bytes(),
        };
        size_of::<Self>() as u64 + apart
    }

    /// Gives `take` the cursor and data of each LOADCHUNK that rebuilds the value as it is.
    pub fn each_chunk(&self, take: impl FnMut(u64, &[u8])) {
        match &self.contents {
            Contents::Native(filter) => numbered(filter.chunks(), take),
            Contents::RedisBloom(filter) => headed(&filter.header(), filter.chunks(), take),
            Contents::Loading(load) => load.each_chunk(take),
        }
    }

    fn try_clone(&self, budget: &mut dyn Allowance) -> ironbloom::Result<Self> {
        match &self.contents {
            Contents::Native(filter) => filter.try_clone(budget).map(Self::from),
            Contents::RedisBloom(filter) => filter.try_clone(budget).map(Self::from),
            Contents::Loading(load) => load.try_clone(budget).map(Self::from),
        }
    }
}

/// Native chunks say where they belong, so their cursors need only tell the header from the rest.
fn numbered(chunks: impl Iterator<Item = Vec<u8>>, mut take: impl FnMut(u64, &[u8])) {
    (1..)
        .zip(chunks)
        .for_each(|(cursor, data)| take(cursor, &data));
}

/// RedisBloom's chunks come with their cursors, and its header has cursor 1.
fn headed<'a>(
    header: &[u8],
    chunks: impl Iterator<Item = (u64, &'a [u8])>,
    mut take: impl FnMut(u64, &[u8]),
) {
    take(1, header);
    chunks.for_each(|(cursor, data)| take(cursor, data));
}

impl From<Filter> for Value {
    fn from(filter: Filter) -> Self {
        Self::new(Contents::Native(filter), Group::Native)
    }
}

impl From<redisbloom::Filter> for Value {
    fn from(filter: redisbloom::Filter) -> Self {
        Self::new(Contents::RedisBloom(filter), Group::RedisBloom)
    }
}

impl From<Load> for Value {
    fn from(load: Load) -> Self {
        Self::new(Contents::Loading(Box::new(load)), Group::Loading)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_fits_the_allocators_size_class_of_128_bytes() {
        assert!(size_of::<Value>() <= 128);
    }
}
