//! Keeps panics from unwinding into the server.

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use crate::log;

/// Sends panic messages to the server's log. A module has its own copy of the standard library,
/// so this affects no other module.
pub(crate) fn log_panics() {
    panic::set_hook(Box::new(|panic| log::warning(panic)));
}

/// Runs work that may fail without harm. None means that it panicked.
#[inline(always)]
pub(crate) fn recover<R>(work: impl FnOnce() -> R) -> Option<R> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Runs work that must not be left half done, such as a save.
pub(crate) fn or_abort<R>(work: impl FnOnce() -> R) -> R {
    recover(work).unwrap_or_else(|| abort("a module failed in a callback that it must finish"))
}

/// Ends the process, because going on would let replicas or saved data differ unnoticed.
pub fn abort(reason: impl Display) -> ! {
    log::warning(format_args!("stopping, because {reason}"));
    std::process::abort()
}
