//! What the fuzz targets share. `make fuzz` runs them.

pub mod allocator;
pub mod exercise;
pub mod records;
pub mod seeds;

/// The module is a shared library that exports one symbol, so its sources are compiled in here.
#[path = "../../crates/ironbloom-module/src"]
#[allow(dead_code, unused_imports, clippy::all)]
mod module {
    pub mod aof_risk;
    pub mod family;
    pub mod limits;
    pub mod parse;
    pub mod refusal;
    pub mod replicate;
    pub mod settings;
    pub mod spec;
    pub mod totals;
    pub mod value;
}

use module::{aof_risk, limits, refusal, replicate, settings, spec, totals};
pub use module::{family, parse, value};

/// An argument, whose numbers Rust reads in the server's place.
#[derive(Debug)]
pub struct Word<'a>(pub &'a [u8]);

impl AsRef<[u8]> for Word<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

impl parse::Token for Word<'_> {
    fn integer(&self) -> Option<i64> {
        str::from_utf8(self.0).ok()?.parse().ok()
    }

    fn real(&self) -> Option<f64> {
        let real: f64 = str::from_utf8(self.0).ok()?.parse().ok()?;
        (!real.is_nan()).then_some(real)
    }
}
