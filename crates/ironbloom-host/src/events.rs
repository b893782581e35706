//! Calls from the server outside the module's commands: its periodic work, and the event of `COPY`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, AtomicPtr, Ordering::Relaxed};

use crate::ffi::{self, api};
use crate::guard::{or_abort, recover};
use crate::server_info::is_valkey;
use crate::{Arg, Context, Keyspace, Module, Setup};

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
            // Not a timer: Redis crashes if the module holds one when `MODULE LOADEX` is undone.
            if let Some(subscribe) = api().SubscribeToServerEvent {
                let (id, dataver) = (ffi::EVENT_CRON_LOOP, 1);
                subscribe(self.raw, ffi::Event { id, dataver }, cron::<M>);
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

unsafe extern "C" fn cron<M: Module>(raw: *mut ffi::Ctx, _: ffi::Event, _: u64, _: *mut c_void) {
    static LAST_SECOND: AtomicI64 = AtomicI64::new(0);
    // SAFETY: the context is alive until the callback returns.
    let (ctx, second) = unsafe { (&Context::new(raw), (api().Milliseconds)() / 1000) };
    if LAST_SECOND.swap(second, Relaxed) != second {
        recover(|| M::tick(ctx));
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
