//! Bloom, cuckoo and sliding-window filters that keep their error rate at any size.
#![warn(missing_docs)]

mod allowance;
mod batch;
mod error;
mod operations;
pub mod redisbloom;
mod simd;
mod storage;

pub use allowance::{Allowance, Unlimited};
pub use error::{Error, Result};
pub use operations::{Insert, Lookup, Remove};
pub use simd::Simd;

/// The lowest error rate that a filter can promise.
pub const MIN_ERROR: f64 = 1e-12;

/// The largest capacity that a filter can be reserved for.
pub const MAX_CAPACITY: u64 = 50_000_000_000;
