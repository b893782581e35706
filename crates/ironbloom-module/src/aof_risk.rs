//! Notices a configuration in which the server would drop writes when it replays its AOF.
//!
//! Some servers replay a transaction with the default user's permissions. The server makes one of
//! any write that finds its key just expired, its own `SADD` too, so a module cannot avoid them.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ironbloom_host::{Context, Flags, log, redis_version};

/// Samples of what our transactions hold. `DEL` is not among them, because operators rename it.
const WRITES: [&[&str]; 4] = [
    &["BF.ADD", "key", "item"],
    &["CF.ADD", "key", "item"],
    &["BF.LOADCHUNK", "key", "1", ""],
    &["CF.LOADCHUNK", "key", "1", ""],
];

static SERVER_HAS_FAULT: LazyLock<bool> =
    LazyLock::new(|| redis_version().is_some_and(|version| ((7, 0)..(8, 8)).contains(&version)));

static AT_RISK: AtomicBool = AtomicBool::new(false);

/// What the last [`check`] found.
pub fn is_present() -> bool {
    AT_RISK.load(Relaxed)
}

/// Warns when the risk arises. No event tells a module of a change to the ACL, so this is polled.
pub fn check(ctx: &Context) {
    let at_risk = Flags::of_server().has_aof()
        && *SERVER_HAS_FAULT
        && !WRITES.iter().all(|write| ctx.default_user_may(write));
    if !AT_RISK.swap(at_risk, Relaxed) && at_risk {
        log::warning(
            "ironbloom: adds can be lost at the next restart. The default user may not write to \
             every filter, and this server may replay the transactions in its AOF as that user, \
             such as an add that found its key just expired. Give that user permissions, even if \
             it is off: user default off ~* &* +@all",
        );
    }
}
