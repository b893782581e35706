//! The module's section of `INFO`.

use std::ffi::{CStr, c_int};
use std::fmt::Display;

use crate::ffi::{self, api};
use crate::reply::one_line;
use crate::{Module, guard};

/// Collects the section's fields.
pub struct Info(*mut ffi::InfoCtx);

impl Info {
    /// Adds a field. The server puts the module's name and an underscore before `name`.
    pub fn field(&mut self, name: &CStr, value: impl Display) {
        if let Some(add) = api().InfoAddFieldCString {
            // SAFETY: the context is alive during the callback that lends `self`.
            unsafe { add(self.0, name.as_ptr(), one_line(&value.to_string()).as_ptr()) };
        }
    }
}

pub(crate) unsafe extern "C" fn report<M: Module>(raw: *mut ffi::InfoCtx, _crashed: c_int) {
    // SAFETY: the context is alive. The section without a name takes the module's.
    let wanted = api()
        .InfoAddSection
        .map(|open| unsafe { open(raw, c"".as_ptr()) });
    if wanted == Some(ffi::OK) {
        guard::recover(|| M::info(&mut Info(raw)));
    }
}
