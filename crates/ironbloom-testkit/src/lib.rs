//! Real servers on private loopback ports, for tests, the demo and the benchmark.
//!
//! ```no_run
//! use ironbloom_testkit::Server;
//!
//! let primary = Server::start();
//! let replica = primary.replica();
//! assert_eq!(primary.client().run("BF.MADD seen a b").flags(), [true, true]);
//! primary.assert_same_as(&replica);
//! ```
//!
//! Anything unexpected panics, and a server that is dropped during a panic prints its log.
//!
//! | Variable | Names | Default |
//! |---|---|---|
//! | `IRONBLOOM_SERVER` | the server program | `redis-server` |
//! | `IRONBLOOM_SO` | the module | `ironbloom.so` in the root of the checkout |
//! | `IRONBLOOM_WORDS` | the folder of word lists | `/usr/share/dict` |
//! | `REDISBLOOM_SO` | RedisBloom's module | none |

mod client;
mod filters;
mod items;
pub mod manual;
mod program;
mod replication;
mod reply;
mod server;
mod setup;

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

pub use client::{Client, Protocol};
pub use filters::{Chunk, Family};
pub use items::{WordLists, items};
pub use program::Program;
pub use reply::Reply;
pub use server::Server;
pub use setup::{Module, Setup};

/// Turns a hang into a failure. It is generous because tests share the machine.
const PATIENCE: Duration = Duration::from_mins(2);

/// The root of the checkout.
pub fn checkout() -> &'static Path {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    root.expect("this crate is in crates/")
}

/// Polls until `condition` holds, and panics with `what` if it never does.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}
