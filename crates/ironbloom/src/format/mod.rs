//! The one saved form of native filters: for files, RDB, AOF, `DUMP` and `SCANDUMP`.
//!
//! A filter is a header chunk and then body chunks, each with a version and a checksum.
//! `docs/formats.md` specifies the bytes.
//!
//! ```
//! use ironbloom::{Bloom, Filter, Insert, Lookup, format};
//!
//! let mut bloom = Bloom::new(1000, 0.01)?;
//! bloom.insert("ada")?;
//! let mut file = Vec::new();
//! format::write(&bloom.into(), &mut file)?;
//!
//! let Filter::Bloom(copy) = format::read(file.as_slice())? else { unreachable!() };
//! assert!(copy.contains("ada"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chunk;
mod dump;
mod file;
pub mod framed;
mod header;
mod load;
mod piece;

pub use chunk::{VERSION, is_native};
pub use file::{SparseFile, read, write};
pub use load::Loader;
