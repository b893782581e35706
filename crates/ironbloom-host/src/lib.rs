//! A safe binding of the module API of Redis and Valkey. It knows nothing of filters.
//!
//! A module implements [`Module`] and names its type in [`export_module!`]. Every API that is newer
//! than Redis 5.0 is found by its symbol and is optional, so one binary loads on every server.
#![allow(unsafe_code)]
#![warn(missing_docs)]

mod allocator;
mod argument;
mod command;
mod context;
mod data_type;
mod events;
mod ffi;
mod guard;
mod info;
mod io;
mod keyspace;
pub mod log;
mod memory;
mod module;
mod reply;
mod server_info;
mod setting;
mod syntax;

pub use allocator::{ServerAllocator, allocated_bytes, release_pages};
pub use argument::{Arg, Word};
pub use command::{Call, Command, Failure, KeySpec, KeyUse};
pub use context::{Context, Flags};
pub use data_type::{DataType, Encoding, Value};
pub use events::watch_copies;
pub use guard::abort;
pub use info::Info;
pub use io::{AofWriter, Buffer, Digest, RdbReader, RdbWriter, Truncated};
pub use keyspace::{Keyspace, ReadKey, WriteKey, WrongType};
pub use memory::{Eviction, Memory};
pub use module::{Module, Setup, on_load};
pub use reply::Reply;
pub use server_info::redis_version;
pub use setting::Setting;
pub use syntax::Syntax;
