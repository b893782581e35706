//! Reading the server's own `INFO`.

use std::ffi::CStr;
use std::ptr;

use crate::ffi::{self, api};

/// One section, as it was when it was read.
pub(crate) struct Section(*mut ffi::ServerInfo);

impl Section {
    /// None on Redis 5. Call it only from a callback of the server, and not from that of `INFO`.
    pub fn read(name: &CStr) -> Option<Self> {
        let get = api().GetServerInfo?;
        // SAFETY: the call needs no context.
        Some(Self(unsafe { get(ptr::null_mut(), name.as_ptr()) }))
    }

    pub fn text(&self, field: &CStr) -> Option<&str> {
        // SAFETY: the data is alive, and owns the text until it is freed.
        unsafe {
            let text = api().ServerInfoGetFieldC?(self.0, field.as_ptr());
            (!text.is_null())
                .then(|| CStr::from_ptr(text))?
                .to_str()
                .ok()
        }
    }

    pub fn number(&self, field: &CStr) -> Option<u64> {
        self.text(field)?.parse().ok()
    }
}

impl Drop for Section {
    fn drop(&mut self) {
        if let Some(free) = api().FreeServerInfo {
            // SAFETY: the data was made without a context, and is freed once.
            unsafe { free(ptr::null_mut(), self.0) }
        }
    }
}

/// The major and minor version of Redis, from 6.0 on. Every Valkey gives 7.2.
pub fn redis_version() -> Option<(u32, u32)> {
    let server = Section::read(c"server")?;
    let mut numbers = server
        .text(c"redis_version")?
        .split('.')
        .flat_map(str::parse);
    numbers.next().zip(numbers.next())
}

pub(crate) fn is_valkey() -> bool {
    Section::read(c"server").is_some_and(|server| server.text(c"valkey_version").is_some())
}
