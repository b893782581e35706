//! RedisBloom's two layouts, bit for bit: equal calls give the bytes that RedisBloom 8.8 gives.
//!
//! Use them for filters that RedisBloom made or must be able to read. They keep its accuracy too:
//! a small Bloom filter misses the rate it was asked for, and a cuckoo filter gets worse with each
//! sub-filter. [`Filter::error_now`] shows by how much.
//!
//! ```
//! use ironbloom::redisbloom::{Bloom, Filter, Kind, Loader};
//! use ironbloom::{Insert, Lookup, Unlimited};
//!
//! let mut bloom = Bloom::new(100, 0.01, 2, true, &mut Unlimited)?;
//! bloom.insert("alice")?;
//!
//! // The pairs are the arguments of BF.LOADCHUNK.
//! let filter = Filter::Bloom(bloom);
//! let mut loader = Loader::new(Kind::Bloom, &filter.header(), &mut Unlimited)?;
//! for (cursor, chunk) in filter.chunks() {
//!     loader.push(cursor, chunk)?;
//! }
//! let Ok(Filter::Bloom(copy)) = loader.finish() else { panic!("every chunk was pushed") };
//! assert!(copy.contains("alice"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accuracy;
mod bloom;
mod body;
mod compaction;
mod cuckoo;
mod dump;
mod filter;
mod header;
mod layer;
mod limited;
mod loader;
mod murmur;
mod rdb;
mod sieve;
mod sub_filter;
mod union;

pub use bloom::Bloom;
pub use body::ChunkError;
pub use cuckoo::Cuckoo;
pub use filter::{Filter, Kind};
pub use layer::Layer;
pub use limited::Limited;
pub use loader::Loader;
pub use rdb::{ENCODING_VERSION, RdbReader, RdbWriter};

/// The largest capacity that RedisBloom reserves.
pub const MAX_CAPACITY: u64 = 1 << 30;

/// The largest factor by which RedisBloom lets a filter grow in one step.
pub const MAX_EXPANSION: u16 = 1 << 15;
