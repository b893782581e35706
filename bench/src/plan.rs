//! How often and at what size things are measured.

use std::ops::Range;
use std::path::PathBuf;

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

/// The numbers below `items`, in batches of 1,000.
pub fn batches(items: u64) -> impl Iterator<Item = Range<u64>> {
    let firsts = (0..items).step_by(1000);
    firsts.map(move |first| first..items.min(first + 1000))
}
