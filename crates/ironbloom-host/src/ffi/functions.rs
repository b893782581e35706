//! The API's functions, looked up by name when the module loads.
#![allow(non_snake_case)]

use std::ffi::{c_char, c_int, c_long, c_void};
use std::sync::OnceLock;

use super::types::*;

macro_rules! functions {
    (
        required { $(fn $name:ident $parameters:tt $(-> $result:ty)?;)* }
        optional { $(fn $newer:ident $newer_parameters:tt $(-> $newer_result:ty)?;)* }
    ) => {
        pub(crate) struct Api {
            $(pub $name: unsafe extern "C" fn $parameters $(-> $result)?,)*
            $(pub $newer: Option<unsafe extern "C" fn $newer_parameters $(-> $newer_result)?>,)*
        }

        impl Api {
            unsafe fn find(get_api: GetApi) -> Option<Self> {
                // SAFETY: each field's type is the signature that the header gives its name.
                unsafe {
                    Some(Self {
                        $($name: find(get_api, concat!("RedisModule_", stringify!($name), "\0"))?,)*
                        $($newer: find(get_api, concat!("RedisModule_", stringify!($newer), "\0")),)*
                    })
                }
            }
        }
    };
}

functions! {
    // Redis 5.0
    required {
        fn Alloc(usize) -> *mut c_void;
        fn Calloc(usize, usize) -> *mut c_void;
        fn Free(*mut c_void);
        fn IsModuleNameBusy(*const c_char) -> c_int;
        fn SetModuleAttribs(*mut Ctx, *const c_char, c_int, c_int);
        fn CreateCommand(*mut Ctx, *const c_char, CommandFn, *const c_char, c_int, c_int, c_int) -> c_int;
        fn CreateDataType(*mut Ctx, *const c_char, c_int, *const TypeMethods) -> *mut Type;
        fn GetContextFlags(*mut Ctx) -> c_int;
        fn GetClientId(*mut Ctx) -> u64;
        fn Log(*mut Ctx, *const c_char, *const c_char, ...);
        fn Milliseconds() -> i64;
        fn SubscribeToKeyspaceEvents(*mut Ctx, c_int, KeyEventFn) -> c_int;

        fn CreateString(*mut Ctx, *const c_char, usize) -> *mut Str;
        fn CreateStringFromLongLong(*mut Ctx, i64) -> *mut Str;
        fn FreeString(*mut Ctx, *mut Str);
        fn StringPtrLen(*const Str, *mut usize) -> *const c_char;
        fn StringToLongLong(*const Str, *mut i64) -> c_int;
        fn StringToDouble(*const Str, *mut f64) -> c_int;

        fn OpenKey(*mut Ctx, *mut Str, c_int) -> *mut Key;
        fn CloseKey(*mut Key);
        fn KeyType(*mut Key) -> c_int;
        fn GetExpire(*mut Key) -> i64;
        fn SetExpire(*mut Key, i64) -> c_int;
        fn ModuleTypeGetType(*mut Key) -> *mut Type;
        fn ModuleTypeGetValue(*mut Key) -> *mut c_void;
        fn ModuleTypeSetValue(*mut Key, *mut Type, *mut c_void) -> c_int;

        fn ReplyWithLongLong(*mut Ctx, i64) -> c_int;
        fn ReplyWithDouble(*mut Ctx, f64) -> c_int;
        fn ReplyWithSimpleString(*mut Ctx, *const c_char) -> c_int;
        fn ReplyWithStringBuffer(*mut Ctx, *const c_char, usize) -> c_int;
        fn ReplyWithError(*mut Ctx, *const c_char) -> c_int;
        fn ReplyWithNull(*mut Ctx) -> c_int;
        fn ReplyWithArray(*mut Ctx, c_long) -> c_int;

        fn Replicate(*mut Ctx, *const c_char, *const c_char, ...) -> c_int;
        fn ReplicateVerbatim(*mut Ctx) -> c_int;
        fn EmitAOF(*mut Io, *const c_char, *const c_char, ...);
        fn SaveUnsigned(*mut Io, u64);
        fn SaveDouble(*mut Io, f64);
        fn SaveStringBuffer(*mut Io, *const c_char, usize);
        fn LoadUnsigned(*mut Io) -> u64;
        fn LoadDouble(*mut Io) -> f64;
        fn LoadStringBuffer(*mut Io, *mut usize) -> *mut c_char;
        fn DigestAddStringBuffer(*mut Digest, *const c_char, usize);
        fn DigestEndSequence(*mut Digest);
    }
    optional {
        // Redis 6.0 and 6.2
        fn SetModuleOptions(*mut Ctx, c_int);
        fn GetDetachedThreadSafeContext(*mut Ctx) -> *mut Ctx;
        fn SubscribeToServerEvent(*mut Ctx, Event, EventFn) -> c_int;
        fn IsIOError(*mut Io) -> c_int;
        fn SignalModifiedKey(*mut Ctx, *mut Str) -> c_int;
        fn NotifyKeyspaceEvent(*mut Ctx, c_int, *const c_char, *mut Str) -> c_int;
        fn GetKeyspaceNotificationFlagsAll() -> c_int;
        fn GetAbsExpire(*mut Key) -> i64;
        fn SetAbsExpire(*mut Key, i64) -> c_int;
        fn GetServerInfo(*mut Ctx, *const c_char) -> *mut ServerInfo;
        fn ServerInfoGetFieldC(*mut ServerInfo, *const c_char) -> *const c_char;
        fn FreeServerInfo(*mut Ctx, *mut ServerInfo);
        fn RegisterInfoFunc(*mut Ctx, InfoFn) -> c_int;
        fn InfoAddSection(*mut InfoCtx, *const c_char) -> c_int;
        fn InfoAddFieldCString(*mut InfoCtx, *const c_char, *const c_char) -> c_int;

        // Redis 7.0 to 7.4
        fn TryAlloc(usize) -> *mut c_void;
        fn TryCalloc(usize, usize) -> *mut c_void;
        fn ReplyWithBool(*mut Ctx, c_int) -> c_int;
        fn ReplyWithMap(*mut Ctx, c_long) -> c_int;
        fn RegisterStringConfig(
            *mut Ctx, *const c_char, *const c_char, u32, GetConfigFn, SetConfigFn, *const c_void, *mut c_void
        ) -> c_int;
        fn GetModuleUserFromUserName(*mut Str) -> *mut User;
        fn ACLCheckCommandPermissions(*mut User, *mut *mut Str, c_int) -> c_int;
        fn FreeModuleUser(*mut User);
        fn LoadConfigs(*mut Ctx) -> c_int;
        fn GetCommand(*mut Ctx, *const c_char) -> *mut Command;
        fn SetCommandInfo(*mut Command, *const CommandInfo) -> c_int;
        fn SetCommandACLCategories(*mut Command, *const c_char) -> c_int;
        fn AddACLCategory(*mut Ctx, *const c_char) -> c_int;
        fn GetModuleOptionsAll() -> c_int;

        // Redis 8
        fn LoadDefaultConfigs(*mut Ctx) -> c_int;

        // Valkey
        fn MustObeyClient(*mut Ctx) -> c_int;
    }
}

impl Api {
    /// Whether `Log` and `GetContextFlags` may be called without a context. That came with Redis
    /// 6.0, as did this symbol.
    pub(crate) fn takes_null_context(&self) -> bool {
        self.GetServerInfo.is_some()
    }
}

/// `F` must be the function pointer type of `name`, which ends in a NUL.
unsafe fn find<F>(get_api: GetApi, name: &str) -> Option<F> {
    let mut function: Option<F> = None;
    // SAFETY: the server writes one function pointer, or nothing if it does not know the name.
    unsafe { get_api(name.as_ptr().cast(), (&raw mut function).cast()) };
    function
}

static API: OnceLock<Api> = OnceLock::new();

/// Looks up every function, and allocates nothing. None if the server is older than Redis 5.0.
///
/// `ctx` must be the context that the server passed to the entry point.
pub(crate) unsafe fn bind(ctx: *mut Ctx) -> Option<&'static Api> {
    // SAFETY: a context's first word is the server's lookup function.
    let found = unsafe { Api::find(*ctx.cast::<GetApi>()) }?;
    Some(API.get_or_init(|| found))
}

/// The functions, unless this process is not a server, as in a unit test.
#[inline(always)]
pub(crate) fn bound() -> Option<&'static Api> {
    API.get()
}

#[inline(always)]
pub(crate) fn api() -> &'static Api {
    bound().expect("the module API is only called inside a server")
}
