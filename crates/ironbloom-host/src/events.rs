//! Calls from the server outside the module's commands: a timer, and the event of `COPY`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::ffi::{self, api};
use crate::guard::{or_abort, recover};
use crate::server_info::is_valkey;
use crate::{Arg, Context, Keyspace, Module, Setup};

const TICK_MILLIS: i64 = 1000;

/// A context that is never freed. It is null once it has been used, and on a server too old to have `COPY`.
static SUBSCRIBER: AtomicPtr<ffi::Ctx> = AtomicPtr::new(ptr::null_mut());
static ON_KEY_EVENT: OnceLock<ffi::KeyEventFn> = OnceLock::new();

impl Setup<'_> {
    pub(crate) fn events<M: Module>(&self) {
        ON_KEY_EVENT.get_or_init(|| key_event::<M>);
        // SAFETY: the context is alive.
        unsafe {
            if let Some(detach) = api().GetDetachedThreadSafeContext {
                SUBSCRIBER.store(detach(self.raw), Relaxed);
            }
            // This symbol came with Redis 7.0. Redis 5 crashes on a timer that is made while loading.
            if api().LoadConfigs.is_some() {
                (api().CreateTimer)(self.raw, 0, tick::<M>, ptr::null_mut());
            }
        }
    }
}

/// Has [`Module::copied`] called from now on, also for a `COPY` that is under way. Call it only
/// from a command or a value's callback.
///
/// A subscriber costs every write on the server a little, so there is none until one is needed.
/// On Valkey this does nothing: Valkey 9.1 leaves a client in the database of the last event that
/// had a subscriber, so any `MOVE` or `COPY … DB` would send its later commands astray.
pub fn watch_copies() {
    let ctx = SUBSCRIBER.swap(ptr::null_mut(), Relaxed);
    if let Some(&callback) = ON_KEY_EVENT.get()
        && !ctx.is_null()
        && !is_valkey()
    {
        // SAFETY: the context is alive, and this thread holds the server's lock.
        unsafe { (api().SubscribeToKeyspaceEvents)(ctx, ffi::NOTIFY_GENERIC, callback) };
    }
}

unsafe extern "C" fn tick<M: Module>(raw: *mut ffi::Ctx, _data: *mut c_void) {
    // SAFETY: the context is alive until the callback returns.
    unsafe {
        recover(|| M::tick(&Context::new(raw)));
        (api().CreateTimer)(raw, TICK_MILLIS, tick::<M>, ptr::null_mut());
    }
}

unsafe extern "C" fn key_event<M: Module>(
    raw: *mut ffi::Ctx,
    _class: c_int,
    event: *const c_char,
    name: *mut ffi::Str,
) -> c_int {
    // SAFETY: the context, the event and the name are alive until the callback returns.
    let (ctx, event) = unsafe { (&Context::new(raw), CStr::from_ptr(event)) };
    if event == c"copy_to" {
        or_abort(|| M::copied(ctx, Keyspace(ctx), &Arg(name)));
    }
    ffi::OK
}
