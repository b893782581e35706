//! The API's handles, constants and structs.

use std::ffi::{c_char, c_int, c_void};

macro_rules! handles {
    ($($name:ident),*) => {$(
        #[repr(C)]
        pub(crate) struct $name([u8; 0]);
    )*};
}
handles!(
    Ctx, Str, Key, Type, Io, Digest, Command, InfoCtx, ServerInfo, User
);

pub(crate) const OK: c_int = 0;
pub(crate) const ERR: c_int = 1;
pub(crate) const API_VERSION: c_int = 1;

pub(crate) const OPEN_READ: c_int = 1 << 0;
pub(crate) const OPEN_WRITE: c_int = 1 << 1;
pub(crate) const KEYTYPE_EMPTY: c_int = 0;
pub(crate) const NO_EXPIRE: i64 = -1;

pub(crate) const FLAG_REPLICA: c_int = 1 << 3;
pub(crate) const FLAG_AOF: c_int = 1 << 6;
pub(crate) const FLAG_MAXMEMORY: c_int = 1 << 8;
pub(crate) const FLAG_REPLICATED: c_int = 1 << 12;
pub(crate) const FLAG_LOADING: c_int = 1 << 13;
pub(crate) const FLAG_RESP3: c_int = 1 << 22;

pub(crate) const NOTIFY_GENERIC: c_int = 1 << 2;
pub(crate) const NOTIFY_MODULE: c_int = 1 << 13;

pub(crate) const OPTION_HANDLE_IO_ERRORS: c_int = 1 << 0;
pub(crate) const OPTION_NO_IMPLICIT_SIGNAL_MODIFIED: c_int = 1 << 1;
pub(crate) const OPTION_HANDLE_REPL_ASYNC_LOAD: c_int = 1 << 2;
/// Valkey 9 only.
pub(crate) const OPTION_HANDLE_ATOMIC_SLOT_MIGRATION: c_int = 1 << 5;

/// Redis 8 only.
pub(crate) const CONFIG_UNPREFIXED: u32 = 1 << 9;

pub(crate) const KEY_RO: u64 = 1 << 0;
pub(crate) const KEY_RW: u64 = 1 << 1;
pub(crate) const KEY_ACCESS: u64 = 1 << 4;
pub(crate) const KEY_UPDATE: u64 = 1 << 5;
pub(crate) const KEY_INSERT: u64 = 1 << 6;
pub(crate) const KEY_DELETE: u64 = 1 << 7;
pub(crate) const BEGIN_SEARCH_INDEX: c_int = 2;
pub(crate) const FIND_KEYS_RANGE: c_int = 2;

pub(crate) const ARG_STRING: c_int = 0;
pub(crate) const ARG_INTEGER: c_int = 1;
pub(crate) const ARG_DOUBLE: c_int = 2;
pub(crate) const ARG_KEY: c_int = 3;
pub(crate) const ARG_PURE_TOKEN: c_int = 6;
pub(crate) const ARG_ONEOF: c_int = 7;
pub(crate) const ARG_OPTIONAL: c_int = 1 << 0;
pub(crate) const ARG_MULTIPLE: c_int = 1 << 1;

pub(crate) type GetApi = unsafe extern "C" fn(*const c_char, *mut c_void) -> c_int;
pub(crate) type CommandFn = unsafe extern "C" fn(*mut Ctx, *mut *mut Str, c_int) -> c_int;
pub(crate) type InfoFn = unsafe extern "C" fn(*mut InfoCtx, c_int);
pub(crate) type EventFn = unsafe extern "C" fn(*mut Ctx, Event, u64, *mut c_void);
pub(crate) type KeyEventFn =
    unsafe extern "C" fn(*mut Ctx, c_int, *const c_char, *mut Str) -> c_int;
pub(crate) type GetConfigFn = unsafe extern "C" fn(*const c_char, *mut c_void) -> *mut Str;
pub(crate) type SetConfigFn =
    unsafe extern "C" fn(*const c_char, *mut Str, *mut c_void, *mut *mut Str) -> c_int;

#[repr(C)]
pub(crate) struct Event {
    pub id: u64,
    pub dataver: u64,
}
pub(crate) const EVENT_CRON_LOOP: u64 = 8;

/// Version 3 of the struct, which ends with `defrag`. Older servers read a prefix of it.
#[repr(C)]
pub(crate) struct TypeMethods {
    pub version: u64,
    pub rdb_load: unsafe extern "C" fn(*mut Io, c_int) -> *mut c_void,
    pub rdb_save: unsafe extern "C" fn(*mut Io, *mut c_void),
    pub aof_rewrite: unsafe extern "C" fn(*mut Io, *mut Str, *mut c_void),
    pub mem_usage: unsafe extern "C" fn(*const c_void) -> usize,
    pub digest: unsafe extern "C" fn(*mut Digest, *mut c_void),
    pub free: unsafe extern "C" fn(*mut c_void),
    pub aux_load: *const c_void,
    pub aux_save: *const c_void,
    pub aux_save_triggers: c_int,
    pub free_effort: unsafe extern "C" fn(*mut Str, *const c_void) -> usize,
    pub unlink: *const c_void,
    pub copy: unsafe extern "C" fn(*mut Str, *mut Str, *const c_void) -> *mut c_void,
    pub defrag: *const c_void,
}
pub(crate) const TYPE_METHODS_VERSION: u64 = 3;

#[repr(C)]
pub(crate) struct CommandInfoVersion {
    pub version: c_int,
    pub sizeof_historyentry: usize,
    pub sizeof_keyspec: usize,
    pub sizeof_arg: usize,
}

/// Its lists end with a zeroed element.
#[repr(C)]
pub(crate) struct CommandInfo {
    pub version: *const CommandInfoVersion,
    pub summary: *const c_char,
    pub complexity: *const c_char,
    pub since: *const c_char,
    pub history: *const c_void,
    pub tips: *const c_char,
    pub arity: c_int,
    pub key_specs: *const KeySpec,
    pub args: *const CommandArg,
}

/// The header's two unions are written as their index and range members.
#[repr(C)]
#[derive(Default)]
pub(crate) struct KeySpec {
    pub notes: *const c_char,
    pub flags: u64,
    pub begin_search_type: c_int,
    pub begin_search: BeginSearch,
    pub find_keys_type: c_int,
    pub lastkey: c_int,
    pub keystep: c_int,
    pub limit: c_int,
}

/// As large and as aligned as the union's other member, a pointer and an int.
#[repr(C)]
#[derive(Default)]
pub(crate) struct BeginSearch {
    pub pos: c_int,
    pub unused: usize,
}

#[repr(C)]
#[derive(Default)]
pub(crate) struct CommandArg {
    pub name: *const c_char,
    pub kind: c_int,
    pub key_spec_index: c_int,
    pub token: *const c_char,
    pub summary: *const c_char,
    pub since: *const c_char,
    pub flags: c_int,
    pub deprecated_since: *const c_char,
    pub subargs: *const CommandArg,
    pub display_text: *const c_char,
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use std::mem::offset_of;

    use super::*;

    /// The figures are what a C compiler prints for the published headers.
    #[test]
    fn structs_are_laid_out_as_in_the_headers() {
        assert_eq!(offset_of!(TypeMethods, free_effort), 80);
        assert_eq!(offset_of!(TypeMethods, defrag), 104);
        assert_eq!(size_of::<CommandInfoVersion>(), 32);
        assert_eq!(offset_of!(CommandInfo, key_specs), 56);
        assert_eq!(size_of::<CommandInfo>(), 72);
        assert_eq!(offset_of!(KeySpec, begin_search), 24);
        assert_eq!(offset_of!(KeySpec, lastkey), 44);
        assert_eq!(size_of::<KeySpec>(), 56);
        assert_eq!(offset_of!(CommandArg, subargs), 56);
        assert_eq!(size_of::<CommandArg>(), 72);
    }
}
