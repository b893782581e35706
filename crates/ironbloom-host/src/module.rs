//! The entry point: binding the API and registering the module.

use std::ffi::{CStr, c_int, c_void};
use std::fmt::Display;

use crate::ffi::{self, Api};
use crate::{Arg, Command, Context, Info, Keyspace, allocator, guard, info, log};

/// What a module gives the server.
pub trait Module {
    /// The name in `MODULE LIST`.
    const NAME: &'static CStr;

    /// The version in `MODULE LIST`.
    const VERSION: i32;

    /// Every command.
    const COMMANDS: &'static [Command];

    /// Reads the load arguments and registers settings and data types. An error is logged, and
    /// the module is not loaded.
    fn load(setup: &Setup) -> Result<(), String>;

    /// Fills the module's section of `INFO`.
    fn info(info: &mut Info);

    /// Runs once the server has started, and then every second. It never runs before Redis 6.0.
    fn tick(ctx: &Context);

    /// Runs within a `COPY` that has made the key `name`, once [`watch_copies`](crate::watch_copies)
    /// has been called. What it replicates may come before or after the `COPY` itself.
    fn copied(ctx: &Context, keys: Keyspace, name: &Arg);
}

/// The server while it loads the module.
pub struct Setup<'a> {
    pub(crate) raw: *mut ffi::Ctx,
    /// The words after the module's path.
    pub args: &'a [Arg],
}

impl Setup<'_> {
    /// Logs a line at the server's default level.
    pub fn notice(&self, message: impl Display) {
        // SAFETY: the context is alive.
        unsafe { log::write(self.raw, c"notice", &message) }
    }

    fn register<M: Module>(&self, api: &Api) -> Result<(), String> {
        // SAFETY: the context is alive.
        unsafe {
            if (api.IsModuleNameBusy)(M::NAME.as_ptr()) != 0 {
                return Err(format!("a module named {:?} is loaded already", M::NAME));
            }
            (api.SetModuleAttribs)(self.raw, M::NAME.as_ptr(), M::VERSION, ffi::API_VERSION);
            if let Some(set) = api.SetModuleOptions {
                let offered = api.GetModuleOptionsAll.map_or(0, |all| all());
                let options = ffi::OPTION_HANDLE_IO_ERRORS
                    | ffi::OPTION_NO_IMPLICIT_SIGNAL_MODIFIED
                    | ffi::OPTION_HANDLE_REPL_ASYNC_LOAD
                    | (ffi::OPTION_HANDLE_ATOMIC_SLOT_MIGRATION & offered);
                set(self.raw, options);
            }
            if let Some(register) = api.RegisterInfoFunc {
                register(self.raw, info::report::<M>);
            }
        }
        self.commands::<M>()?;
        M::load(self)?;
        // Last, because some servers keep the subscriptions of a module that fails to load.
        self.events::<M>();
        Ok(())
    }
}

/// The body of the entry point that [`export_module!`](crate::export_module) defines.
///
/// # Safety
/// The arguments must be those that the server passed to `RedisModule_OnLoad`, and the module must
/// not have allocated before its first such call.
#[doc(hidden)]
pub unsafe fn on_load<M: Module>(ctx: *mut c_void, argv: *mut c_void, argc: c_int) -> c_int {
    let (raw, first_load) = (ctx.cast(), ffi::bound().is_none());
    // SAFETY: the caller vouches for the context.
    let Some(api) = (unsafe { ffi::bind(raw) }) else {
        return ffi::ERR;
    };
    if first_load {
        // SAFETY: nothing has been allocated yet.
        unsafe { allocator::calibrate(api) };
    }
    guard::log_panics();
    // SAFETY: the arguments are alive until the entry point returns.
    let args = unsafe { Arg::list(argv.cast(), argc) };
    match guard::recover(|| Setup { raw, args }.register::<M>(api)) {
        Some(Ok(())) => return ffi::OK,
        // SAFETY: the context is alive.
        Some(Err(reason)) => unsafe { log::write(raw, c"warning", &reason) },
        None => {}
    }
    ffi::ERR
}

/// Makes a crate a loadable module: defines its entry point and its global allocator.
#[macro_export]
macro_rules! export_module {
    ($module:ty) => {
        #[global_allocator]
        static ALLOCATOR: $crate::ServerAllocator = $crate::ServerAllocator;

        /// The entry point of Redis, which Valkey falls back to.
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn RedisModule_OnLoad(
            ctx: *mut ::std::ffi::c_void,
            argv: *mut ::std::ffi::c_void,
            argc: ::std::ffi::c_int,
        ) -> ::std::ffi::c_int {
            // SAFETY: only the server calls this, and no code of the module runs before it.
            unsafe { $crate::on_load::<$module>(ctx, argv, argc) }
        }
    };
}
