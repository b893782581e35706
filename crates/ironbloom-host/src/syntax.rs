//! A command's arguments as `COMMAND DOCS` describes them.

use std::ffi::{CStr, c_int};
use std::ptr;

use crate::ffi;

/// One argument, or one choice among several.
#[derive(Clone, Copy)]
pub struct Syntax {
    name: &'static CStr,
    kind: c_int,
    key_spec: c_int,
    token: Option<&'static CStr>,
    flags: c_int,
    choices: &'static [Syntax],
}

impl Syntax {
    const fn new(name: &'static CStr, kind: c_int) -> Self {
        Self {
            name,
            kind,
            key_spec: -1,
            token: None,
            flags: 0,
            choices: &[],
        }
    }

    /// A key, which the command's key spec of this index covers.
    pub const fn key(name: &'static CStr, key_spec: i32) -> Self {
        let key = Self::new(name, ffi::ARG_KEY);
        Self { key_spec, ..key }
    }

    /// Any bytes.
    pub const fn string(name: &'static CStr) -> Self {
        Self::new(name, ffi::ARG_STRING)
    }

    /// An integer.
    pub const fn integer(name: &'static CStr) -> Self {
        Self::new(name, ffi::ARG_INTEGER)
    }

    /// A real number.
    pub const fn real(name: &'static CStr) -> Self {
        Self::new(name, ffi::ARG_DOUBLE)
    }

    /// A keyword that stands alone.
    pub const fn keyword(token: &'static CStr) -> Self {
        Self::new(token, ffi::ARG_PURE_TOKEN).after(token)
    }

    /// Exactly one of `choices`.
    pub const fn one_of(name: &'static CStr, choices: &'static [Syntax]) -> Self {
        let choice = Self::new(name, ffi::ARG_ONEOF);
        Self { choices, ..choice }
    }

    /// The same, introduced by a keyword.
    pub const fn after(mut self, token: &'static CStr) -> Self {
        self.token = Some(token);
        self
    }

    /// The same, but it may be left out.
    pub const fn optional(mut self) -> Self {
        self.flags |= ffi::ARG_OPTIONAL;
        self
    }

    /// The same, one or more times.
    pub const fn repeated(mut self) -> Self {
        self.flags |= ffi::ARG_MULTIPLE;
        self
    }
}

/// The C form of a list, which stays valid while `lists` holds it and its sublists.
pub(crate) fn to_c(
    list: &[Syntax],
    lists: &mut Vec<Vec<ffi::CommandArg>>,
) -> *const ffi::CommandArg {
    if list.is_empty() {
        return ptr::null();
    }
    let converted = list.iter().map(|syntax| ffi::CommandArg {
        name: syntax.name.as_ptr(),
        kind: syntax.kind,
        key_spec_index: syntax.key_spec,
        token: syntax.token.map_or(ptr::null(), CStr::as_ptr),
        flags: syntax.flags,
        subargs: to_c(syntax.choices, lists),
        ..Default::default()
    });
    let converted: Vec<_> = converted.chain([Default::default()]).collect();
    let start = converted.as_ptr();
    lists.push(converted);
    start
}
