//! A load generator that measures what a server spends on each item.
//!
//! The client is kept cheap, so that it hides as little as possible: requests are encoded before
//! the clock starts, and replies are only scanned for line ends and ones.

mod call;
mod connection;
mod pass;
pub mod table;

pub use call::{Call, Packing, arguments, blob, pipeline, script};
pub use connection::{Connection, key};
pub use pass::{Pass, settled_memory};
