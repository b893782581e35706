//! The streams that a value is saved to and loaded from: RDB, AOF and the debugging digest.

use std::ffi::CStr;
use std::ops::Deref;
use std::{fmt, slice};

use crate::Word;
use crate::argument::Strings;
use crate::ffi::{self, api};

/// Writes the fields of a value to an RDB file or a `DUMP`.
pub struct RdbWriter(pub(crate) *mut ffi::Io);

impl RdbWriter {
    /// An unsigned integer.
    pub fn unsigned(&mut self, value: u64) {
        // SAFETY: the stream is alive during the callback that lends `self`.
        unsafe { (api().SaveUnsigned)(self.0, value) }
    }

    /// A double.
    pub fn double(&mut self, value: f64) {
        // SAFETY: the stream is alive.
        unsafe { (api().SaveDouble)(self.0, value) }
    }

    /// A string. The server allocates as much again to compress it, so keep it short.
    pub fn bytes(&mut self, value: &[u8]) {
        // SAFETY: the stream is alive.
        unsafe { (api().SaveStringBuffer)(self.0, value.as_ptr().cast(), value.len()) }
    }
}

/// The saved value ends early, or its next field is of another type.
#[derive(Debug, Clone, Copy)]
pub struct Truncated;

impl fmt::Display for Truncated {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the data is cut short or damaged")
    }
}

impl std::error::Error for Truncated {}

/// Reads the fields that an [`RdbWriter`] wrote.
pub struct RdbReader(pub(crate) *mut ffi::Io);

impl RdbReader {
    fn checked<T>(&self, value: T) -> Result<T, Truncated> {
        // SAFETY: the stream is alive during the callback that lends `self`.
        let failed = api()
            .IsIOError
            .is_some_and(|ask| unsafe { ask(self.0) } != 0);
        if failed { Err(Truncated) } else { Ok(value) }
    }

    /// An unsigned integer.
    pub fn unsigned(&mut self) -> Result<u64, Truncated> {
        // SAFETY: the stream is alive.
        self.checked(unsafe { (api().LoadUnsigned)(self.0) })
    }

    /// A double.
    pub fn double(&mut self) -> Result<f64, Truncated> {
        // SAFETY: the stream is alive.
        self.checked(unsafe { (api().LoadDouble)(self.0) })
    }

    /// A string.
    pub fn bytes(&mut self) -> Result<Buffer, Truncated> {
        let mut len = 0;
        // SAFETY: the stream is alive.
        let start = unsafe { (api().LoadStringBuffer)(self.0, &mut len) }.cast::<u8>();
        if start.is_null() {
            return Err(Truncated);
        }
        self.checked(Buffer { start, len })
    }
}

/// A string that the server loaded.
pub struct Buffer {
    start: *mut u8,
    len: usize,
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the buffer owns `len` initialised bytes.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the server allocated it, and left it to the module to free.
        unsafe { (api().Free)(self.start.cast()) }
    }
}

/// Writes commands to a rewritten AOF or a slot migration.
pub struct AofWriter(pub(crate) *mut ffi::Io);

impl AofWriter {
    /// Writes one command.
    pub fn emit<'a>(&mut self, command: &CStr, words: impl IntoIterator<Item = Word<'a>>) {
        // The key of a rewrite may live on the server's stack, where it cannot be shared.
        let copies = words.into_iter().map(|word| match word {
            Word::Arg(arg) => Word::Bytes(arg.bytes()),
            other => other,
        });
        Strings::with(copies, |Strings { all, .. }| {
            // SAFETY: the stream is alive, and the format `v` takes an array and its length.
            unsafe {
                let format = c"v".as_ptr();
                (api().EmitAOF)(self.0, command.as_ptr(), format, all.as_ptr(), all.len());
            }
        });
    }
}

/// Collects a value's contents for `DEBUG DIGEST`.
pub struct Digest(pub(crate) *mut ffi::Digest);

impl Digest {
    /// Adds bytes. Their order matters.
    pub fn add(&mut self, bytes: &[u8]) {
        // SAFETY: the digest is alive during the callback that lends `self`.
        unsafe { (api().DigestAddStringBuffer)(self.0, bytes.as_ptr().cast(), bytes.len()) }
    }
}
