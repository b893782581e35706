//! The two sides of a comparison.

use ironbloom_testkit::Module;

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
