//! How often, how large and on which modules things are measured.

use std::ops::Range;
use std::path::PathBuf;

use ironbloom_testkit::Module;

pub struct Plan {
    pub runs: u64,
    pub shrink: u64,
    /// The folder for charts, if they are wanted.
    pub charts: Option<PathBuf>,
}

impl Plan {
    pub fn shrunk(&self, count: u64) -> u64 {
        count.div_ceil(self.shrink)
    }

    /// The runs' numbers, each announced as it starts.
    pub fn runs_of(&self, name: &str) -> impl Iterator<Item = u64> {
        (0..self.runs).inspect(move |run| eprintln!("{name}: run {} of {}", run + 1, self.runs))
    }
}

/// Something of ironbloom's, and the same of the baseline's if its module is at hand.
pub struct Pair<T> {
    pub theirs: Option<T>,
    pub ours: T,
}

impl<T> Pair<T> {
    /// One for RedisBloom and one for ironbloom.
    pub fn of_modules(mut make: impl FnMut(Module) -> T) -> Self {
        Self {
            theirs: Module::RedisBloom.find().map(|_| make(Module::RedisBloom)),
            ours: make(Module::Ironbloom),
        }
    }

    pub fn map<'a, U>(&'a self, mut change: impl FnMut(&'a T) -> U) -> Pair<U> {
        Pair {
            theirs: self.theirs.as_ref().map(&mut change),
            ours: change(&self.ours),
        }
    }

    /// Each side's values from a list of pairs.
    pub fn gather(pairs: &[Self]) -> Pair<Vec<&T>> {
        Pair {
            theirs: pairs.iter().map(|pair| pair.theirs.as_ref()).collect(),
            ours: pairs.iter().map(|pair| &pair.ours).collect(),
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.theirs.iter_mut().chain([&mut self.ours])
    }

    pub fn by_module(&self) -> impl Iterator<Item = (Module, &T)> {
        let theirs = self.theirs.iter().map(|value| (Module::RedisBloom, value));
        theirs.chain([(Module::Ironbloom, &self.ours)])
    }
}

/// The numbers below `items`, in batches of 1,000.
pub fn batches(items: u64) -> impl Iterator<Item = Range<u64>> {
    let firsts = (0..items).step_by(1000);
    firsts.map(move |first| first..items.min(first + 1000))
}
