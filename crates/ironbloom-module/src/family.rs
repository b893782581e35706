//! The two ways in which filters differ: their family of commands, and their layout.

use ironbloom::{Kind, redisbloom};

/// Which commands a filter answers to. A sliding window is a Bloom filter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Bloom,
    Cuckoo,
}

impl Family {
    #[inline(always)]
    pub const fn pick<T: Copy>(self, bloom: T, cuckoo: T) -> T {
        match self {
            Self::Bloom => bloom,
            Self::Cuckoo => cuckoo,
        }
    }

    pub fn redisbloom_kind(self) -> redisbloom::Kind {
        self.pick(redisbloom::Kind::Bloom, redisbloom::Kind::Cuckoo)
    }
}

impl From<Kind> for Family {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Bloom | Kind::Window => Self::Bloom,
            Kind::Cuckoo => Self::Cuckoo,
        }
    }
}

impl From<redisbloom::Kind> for Family {
    fn from(kind: redisbloom::Kind) -> Self {
        match kind {
            redisbloom::Kind::Bloom => Self::Bloom,
            redisbloom::Kind::Cuckoo => Self::Cuckoo,
        }
    }
}

/// How a filter arranges its bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Native,
    RedisBloom,
}

impl Layout {
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::RedisBloom => "redisbloom",
        }
    }

    pub fn named(name: &[u8]) -> Option<Self> {
        let is_named = |layout: &Self| name.eq_ignore_ascii_case(layout.name().as_bytes());
        [Self::Native, Self::RedisBloom].into_iter().find(is_named)
    }

    pub fn max_capacity(self) -> u64 {
        match self {
            Self::Native => ironbloom::MAX_CAPACITY,
            Self::RedisBloom => redisbloom::MAX_CAPACITY,
        }
    }
}
