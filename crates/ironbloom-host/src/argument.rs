//! The server's strings: arguments that it passes in, and words of commands that go out.

use std::{ptr, slice};

use crate::ffi::{self, api};

/// A string that the server owns, such as an argument of a command.
#[repr(transparent)]
pub struct Arg(pub(crate) *mut ffi::Str);

impl Arg {
    /// `argv` must point to `argc` strings that outlive `'a`, or `argc` must be 0.
    pub(crate) unsafe fn list<'a>(argv: *mut *mut ffi::Str, argc: i32) -> &'a [Arg] {
        match usize::try_from(argc) {
            // SAFETY: `Arg` is a transparent wrapper of the pointer.
            Ok(len @ 1..) => unsafe { slice::from_raw_parts(argv.cast(), len) },
            _ => &[],
        }
    }

    /// The bytes, without a copy.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        let mut len = 0;
        // SAFETY: the string is alive and unchanged for as long as `self` is borrowed.
        unsafe {
            let start = (api().StringPtrLen)(self.0, &mut len);
            slice::from_raw_parts(start.cast(), len)
        }
    }

    /// The value as the server's own commands would read an integer.
    pub fn integer(&self) -> Option<i64> {
        let mut value = 0;
        // SAFETY: the string is alive.
        (unsafe { (api().StringToLongLong)(self.0, &mut value) } == ffi::OK).then_some(value)
    }

    /// The value as the server's own commands would read a real number. It is never NaN.
    pub fn real(&self) -> Option<f64> {
        let mut value = 0.0;
        // SAFETY: the string is alive.
        (unsafe { (api().StringToDouble)(self.0, &mut value) } == ffi::OK).then_some(value)
    }
}

impl AsRef<[u8]> for Arg {
    #[inline(always)]
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

/// A word of a command that is sent to replicas or the AOF.
#[derive(Clone, Copy)]
pub enum Word<'a> {
    /// An argument, which is shared rather than copied.
    Arg(&'a Arg),
    /// Any bytes.
    Bytes(&'a [u8]),
    /// A number in decimal.
    Integer(i64),
}

/// Makes a string that the caller must free or hand to the server.
pub(crate) fn new_string(bytes: &[u8]) -> *mut ffi::Str {
    // SAFETY: the server copies the bytes. A string needs no context.
    unsafe { (api().CreateString)(ptr::null_mut(), bytes.as_ptr().cast(), bytes.len()) }
}

/// Words as an array of the server's strings, for the `v` format.
pub(crate) struct Strings {
    pub all: Vec<*mut ffi::Str>,
    owned: Vec<*mut ffi::Str>,
}

impl Strings {
    /// Lends the array to `send`, within the lifetime of the words.
    pub fn with<'a, R>(
        words: impl IntoIterator<Item = Word<'a>>,
        send: impl FnOnce(&Strings) -> R,
    ) -> R {
        let mut owned = Vec::new();
        let all = words.into_iter().map(|word| {
            let string = match word {
                Word::Arg(arg) => return arg.0,
                Word::Bytes(bytes) => new_string(bytes),
                // SAFETY: a string needs no context.
                Word::Integer(value) => unsafe {
                    (api().CreateStringFromLongLong)(ptr::null_mut(), value)
                },
            };
            owned.push(string);
            string
        });
        let all = all.collect();
        send(&Strings { all, owned })
    }
}

impl Drop for Strings {
    fn drop(&mut self) {
        for &string in &self.owned {
            // SAFETY: made in `with`. The server holds its own reference to any that it keeps.
            unsafe { (api().FreeString)(ptr::null_mut(), string) };
        }
    }
}
