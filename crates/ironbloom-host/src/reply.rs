//! Writing a command's reply. A RESP3 type falls back to its RESP2 form on a server before 7.0.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_long};

use crate::ffi::{self, Api, api};

/// The reply to the running command.
pub struct Reply {
    raw: *mut ffi::Ctx,
    api: &'static Api,
    /// Values that the client still expects, so that a failure can leave the protocol whole.
    owed: Cell<usize>,
}

impl Reply {
    /// `raw` must outlive the result.
    pub(crate) unsafe fn new(raw: *mut ffi::Ctx) -> Self {
        let (api, owed) = (api(), Cell::new(1));
        Self { raw, api, owed }
    }

    /// Counts a value as written, and gives the context to write it to.
    #[inline(always)]
    fn next(&self) -> *mut ffi::Ctx {
        self.owed.set(self.owed.get().wrapping_sub(1));
        self.raw
    }

    /// Answers with the error in place of every value that is still owed.
    pub(crate) fn fail(&self, text: &str) {
        for _ in 0..self.owed.get().cast_signed() {
            self.error(text);
        }
    }

    /// An integer.
    #[inline(always)]
    pub fn integer(&self, value: i64) {
        // SAFETY: the context is alive.
        unsafe { (self.api.ReplyWithLongLong)(self.next(), value) };
    }

    /// An unsigned integer, capped at the largest that the protocol has.
    pub fn count(&self, value: u64) {
        self.integer(value.try_into().unwrap_or(i64::MAX));
    }

    /// A boolean in RESP3, and 1 or 0 in RESP2.
    #[inline(always)]
    pub fn flag(&self, value: bool) {
        match self.api.ReplyWithBool {
            // SAFETY: the context is alive.
            Some(reply) => _ = unsafe { reply(self.next(), value.into()) },
            None => self.integer(value.into()),
        }
    }

    /// A double in RESP3, and a bulk string in RESP2.
    pub fn real(&self, value: f64) {
        // SAFETY: the context is alive.
        unsafe { (self.api.ReplyWithDouble)(self.next(), value) };
    }

    /// A bulk string.
    pub fn bytes(&self, value: impl AsRef<[u8]>) {
        let value = value.as_ref();
        // SAFETY: the context is alive, and the server copies the bytes.
        unsafe {
            (self.api.ReplyWithStringBuffer)(self.next(), value.as_ptr().cast(), value.len())
        };
    }

    /// A simple string.
    pub fn status(&self, text: &'static CStr) {
        // SAFETY: the context is alive.
        unsafe { (self.api.ReplyWithSimpleString)(self.next(), text.as_ptr()) };
    }

    /// The simple string `OK`.
    pub fn ok(&self) {
        self.status(c"OK");
    }

    /// A null.
    pub fn null(&self) {
        // SAFETY: the context is alive.
        unsafe { (self.api.ReplyWithNull)(self.next()) };
    }

    /// An error, which may be an element of an array. `text` includes any `ERR ` prefix.
    #[cold]
    pub fn error(&self, text: &str) {
        let line = one_line(text);
        // SAFETY: the context is alive.
        unsafe { (self.api.ReplyWithError)(self.next(), line.as_ptr()) };
    }

    /// Opens an array. The next `len` values are its elements.
    #[inline]
    pub fn array(&self, len: usize) {
        // SAFETY: the context is alive.
        unsafe { (self.api.ReplyWithArray)(self.next(), len as c_long) };
        self.owed.set(self.owed.get().wrapping_add(len));
    }

    /// Opens a map, which is a flat array in RESP2. The next values are its names and values.
    pub fn map(&self, pairs: usize) {
        let Some(reply) = self.api.ReplyWithMap else {
            return self.array(2 * pairs);
        };
        // SAFETY: the context is alive.
        unsafe { reply(self.next(), pairs as c_long) };
        self.owed.set(self.owed.get().wrapping_add(2 * pairs));
    }
}

/// Text as a C string that cannot end a line of the protocol or the log.
pub(crate) fn one_line(text: &str) -> CString {
    CString::new(text.replace(char::is_control, " ")).unwrap_or_default()
}
