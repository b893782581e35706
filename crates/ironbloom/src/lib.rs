//! Bloom, cuckoo and sliding-window filters that keep their error rate at any size.
//!
//! A filter says of an item "certainly absent" or "may be present", in a few bits for each item.
//! None of these forgets an item that it should hold, and each accepts at most the share of other
//! items that you ask for, however far it grows.
//!
//! | Filter | Use it when |
//! |---|---|
//! | [`Bloom`] | Items are only added. It is the smallest and the fastest. |
//! | [`Cuckoo`] | Items are also deleted. |
//! | [`Window`] | Items should expire: "seen in the last hour". |
//!
//! The traits [`Lookup`], [`Insert`] and [`Remove`] have the calls on items. [`Plan`] tells what a
//! filter will take before it is allocated, and [`mod@format`] saves and loads filters.
//!
//! ```
//! use ironbloom::{Bloom, Insert, Lookup};
//!
//! let mut known = Bloom::new(1_000_000, 0.01)?;
//! known.insert("ada@example.org")?;
//! assert!(known.contains("ada@example.org"));
//!
//! // A batch overlaps its items' cache misses, which is several times faster on a large filter.
//! known.insert_all(["grace@example.org", "edsger@example.org"])?;
//! let mut answers = Vec::new();
//! known.contains_each(["grace@example.org", "nobody"], |present| answers.push(present));
//! assert_eq!(answers, [true, false]);
//! # Ok::<(), ironbloom::Error>(())
//! ```
#![warn(missing_docs)]

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("ironbloom needs a 64-bit little-endian CPU");

mod allowance;
mod batch;
mod blocked;
mod bloom;
pub mod classic;
mod cuckoo;
mod error;
mod filter;
pub mod format;
mod hash;
mod only_new;
mod operations;
mod plan;
pub mod redisbloom;
mod simd;
mod stats;
mod storage;
mod table;
mod window;

pub use allowance::{Allowance, Unlimited};
pub use bloom::Bloom;
pub use cuckoo::Cuckoo;
pub use error::{Error, Result};
pub use filter::Filter;
pub use hash::ItemHash;
pub use only_new::OnlyNew;
pub use operations::{Insert, Lookup, Remove};
pub use plan::{Kind, Labels, Options, Plan};
pub use simd::Simd;
pub use stats::{Layer, Stats};
pub use window::{Window, WindowView, WindowViewMut};

/// The lowest error rate that a filter can promise.
pub const MIN_ERROR: f64 = 1e-12;

/// The largest capacity that a filter can be reserved for.
pub const MAX_CAPACITY: u64 = 50_000_000_000;
