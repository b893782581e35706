//! Settings for `CONFIG GET`, `CONFIG SET` and the configuration file.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::argument::new_string;
use crate::ffi::{self, api};
use crate::guard::or_abort;
use crate::reply::one_line;
use crate::{Arg, Setup};

/// A setting that the module stores and parses itself, so that it can word the refusals.
pub struct Setting {
    /// Redis 8 uses it as it is. Other servers put the module's name and a dot before it.
    pub name: &'static CStr,
    /// The value now.
    pub get: fn() -> String,
    /// Takes a new value, or says what is wrong with it. It is passed the setting's name.
    pub set: fn(&str, &Arg) -> Result<(), String>,
}

impl Setup<'_> {
    /// Registers settings, with their present values as defaults, and applies what the server's
    /// configuration says about them. Servers before 7.0 have no module settings.
    pub fn settings(&self, settings: &'static [Setting]) -> Result<(), String> {
        let api = api();
        let (Some(register), Some(load)) = (api.RegisterStringConfig, api.LoadConfigs) else {
            return Ok(());
        };
        let flags = api.LoadDefaultConfigs.map_or(0, |_| ffi::CONFIG_UNPREFIXED);
        for setting in settings {
            let (name, default) = (setting.name.as_ptr(), one_line(&(setting.get)()));
            let data = ptr::from_ref(setting).cast_mut().cast();
            // SAFETY: the context is alive, the server copies the strings, and `data` is static.
            let status = unsafe {
                let (default, apply) = (default.as_ptr(), ptr::null());
                register(self.raw, name, default, flags, get, set, apply, data)
            };
            if status != ffi::OK {
                return Err(format!("the setting {:?} is taken", setting.name));
            }
        }
        // SAFETY: the context is alive.
        match unsafe { load(self.raw) } {
            ffi::OK => Ok(()),
            _ => Err("a setting in the server's configuration is invalid".into()),
        }
    }
}

/// The latest answer of `get`. The server copies it at once, but leaves it to the module to free.
static ANSWER: AtomicPtr<ffi::Str> = AtomicPtr::new(ptr::null_mut());

unsafe extern "C" fn get(_name: *const c_char, data: *mut c_void) -> *mut ffi::Str {
    // SAFETY: `data` is the static setting that was registered.
    let setting = unsafe { &*data.cast::<Setting>() };
    let answer = or_abort(|| new_string((setting.get)().as_bytes()));
    let earlier = ANSWER.swap(answer, Relaxed);
    if !earlier.is_null() {
        // SAFETY: made by an earlier call, and no longer in use.
        unsafe { (api().FreeString)(ptr::null_mut(), earlier) };
    }
    answer
}

unsafe extern "C" fn set(
    _name: *const c_char,
    value: *mut ffi::Str,
    data: *mut c_void,
    error: *mut *mut ffi::Str,
) -> c_int {
    // SAFETY: `data` is the static setting that was registered.
    let setting = unsafe { &*data.cast::<Setting>() };
    match or_abort(|| (setting.set)(&setting.name.to_string_lossy(), &Arg(value))) {
        Ok(()) => ffi::OK,
        Err(text) => {
            // SAFETY: the server passes a place for the error, and frees the string.
            unsafe { error.write(new_string(text.as_bytes())) };
            ffi::ERR
        }
    }
}
