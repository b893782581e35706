//! Lines for the server's log.

use std::ffi::CStr;
use std::fmt::Display;
use std::ptr;

use crate::ffi::{self, bound};
use crate::reply::one_line;

/// Logs something that the operator should act on.
pub fn warning(message: impl Display) {
    // SAFETY: no context is passed.
    unsafe { write(ptr::null_mut(), c"warning", &message) }
}

/// `ctx` must be alive or null. Redis 5 cannot log without one, so standard error stands in.
pub(crate) unsafe fn write(ctx: *mut ffi::Ctx, level: &CStr, message: &dyn Display) {
    match bound().filter(|api| !ctx.is_null() || api.takes_null_context()) {
        Some(api) => {
            let line = one_line(&message.to_string());
            // SAFETY: the format takes one C string.
            unsafe { (api.Log)(ctx, level.as_ptr(), c"%s".as_ptr(), line.as_ptr()) }
        }
        None => eprintln!("{message}"),
    }
}
