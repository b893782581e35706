//! A native filter of any kind, as it is saved and loaded.

use std::fmt;
use std::time::UNIX_EPOCH;

use crate::{Allowance, Bloom, Cuckoo, Error, Kind, Plan, Result, Stats, Window};

/// A native filter of any kind. [`format`](crate::format) saves and loads these.
#[derive(Debug)]
pub enum Filter {
    /// A Bloom filter.
    Bloom(Bloom),
    /// A cuckoo filter.
    Cuckoo(Cuckoo),
    /// A sliding window.
    Window(Window),
}

impl Filter {
    /// The kind of filter.
    pub fn kind(&self) -> Kind {
        self.plan().kind()
    }

    /// The plan of an empty filter like this one.
    pub fn plan(&self) -> Plan {
        match self {
            Self::Bloom(bloom) => bloom.plan(),
            Self::Cuckoo(cuckoo) => cuckoo.plan(),
            Self::Window(window) => window.plan(),
        }
    }

    /// The filter's parameters and state; for a window, as of its last write.
    pub fn stats(&self) -> Stats {
        match self {
            Self::Bloom(bloom) => bloom.stats(),
            Self::Cuckoo(cuckoo) => cuckoo.stats(),
            Self::Window(window) => window.at(UNIX_EPOCH).stats(),
        }
    }

    /// The `bytes` of [`stats`](Self::stats), without the cost of working out the error rate.
    pub fn bytes(&self) -> u64 {
        let heap_bytes = match self {
            Self::Bloom(bloom) => bloom.parts.heap_bytes(),
            Self::Cuckoo(cuckoo) => cuckoo.table.bytes(),
            Self::Window(window) => window.heap_bytes(),
        };
        size_of::<Self>() as u64 + heap_bytes
    }

    /// Forgets all items and keeps the parameters.
    pub fn clear(&mut self) -> Result<()> {
        match self {
            Self::Bloom(bloom) => bloom.clear(),
            Self::Cuckoo(cuckoo) => cuckoo.clear()?,
            Self::Window(window) => window.clear(),
        }
        Ok(())
    }

    /// An independent copy, if `allowance` grants the memory.
    pub fn try_clone(&self, allowance: &mut dyn Allowance) -> Result<Self> {
        allowance.claim(self.bytes())?;
        Ok(match self {
            Self::Bloom(bloom) => Self::Bloom(bloom.try_clone()?),
            Self::Cuckoo(cuckoo) => Self::Cuckoo(cuckoo.try_clone()?),
            Self::Window(window) => Self::Window(window.try_clone()?),
        })
    }

    /// [`Bloom::union`]. Other kinds have no union.
    pub fn union(filters: &[&Self], allowance: &mut dyn Allowance) -> Result<Self> {
        let blooms = filters.iter().map(|filter| match filter {
            Self::Bloom(bloom) => Ok(bloom),
            Self::Cuckoo(_) => Err(Error::Parameter("cuckoo filters cannot be merged")),
            Self::Window(_) => Err(Error::Parameter("sliding windows cannot be merged")),
        });
        Bloom::union(&blooms.collect::<Result<Vec<_>>>()?, allowance).map(Self::Bloom)
    }
}

impl From<Bloom> for Filter {
    fn from(bloom: Bloom) -> Self {
        Self::Bloom(bloom)
    }
}

impl From<Cuckoo> for Filter {
    fn from(cuckoo: Cuckoo) -> Self {
        Self::Cuckoo(cuckoo)
    }
}

impl From<Window> for Filter {
    fn from(window: Window) -> Self {
        Self::Window(window)
    }
}

// Filters print their figures, not their megabytes of bits.

impl fmt::Debug for Bloom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stats().fmt(formatter)
    }
}

impl fmt::Debug for Cuckoo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stats().fmt(formatter)
    }
}

impl fmt::Debug for Window {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.at(UNIX_EPOCH).stats().fmt(formatter)
    }
}
