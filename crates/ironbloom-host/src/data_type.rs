//! A module's own types of value, and the callbacks through which the server handles them.

use std::ffi::{CStr, c_int, c_void};
use std::fmt::Display;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::ffi::{self, api};
use crate::guard::{or_abort, recover};
use crate::{AofWriter, Arg, Digest, RdbReader, RdbWriter, Setup, log};

/// What a key can hold. It may be dropped on another thread.
pub trait Value: Send + Sized + 'static {
    /// Writes the value to an RDB file or a `DUMP`. It may run in a forked child: no locks or threads.
    fn save(&self, rdb: &mut RdbWriter);

    /// Writes the commands that rebuild the value. It may run in a forked child.
    fn rewrite(&self, key: &Arg, aof: &mut AofWriter);

    /// Feeds `DEBUG DIGEST` all that a replica must agree on.
    fn digest(&self, digest: &mut Digest);

    /// Bytes held, the value's own included.
    fn memory_usage(&self) -> usize;

    /// About how many blocks freeing takes. Above 64, `UNLINK` frees on another thread.
    fn free_effort(&self) -> usize;

    /// An independent value for `COPY`. The server's reply has no room for the error, so it is logged.
    fn duplicate(&self) -> Result<Self, impl Display>;
}

/// A name under which values are saved. Several encodings may share one [`Value`].
pub trait Encoding {
    /// What loading gives.
    type Value: Value;

    /// Nine characters, which `TYPE` shows.
    const NAME: &'static CStr;

    /// The version that [`Value::save`] writes.
    const VERSION: u16;

    /// Reads a value. `RESTORE` passes a client's bytes, so nothing in them can be trusted.
    fn load(rdb: &mut RdbReader, version: u16) -> Result<Self::Value, impl Display>;
}

/// The server's handle of an [`Encoding`], to be kept in a static.
pub struct DataType<T>(AtomicPtr<ffi::Type>, PhantomData<fn(T) -> T>);

impl<T> DataType<T> {
    /// A handle that [`Setup::data_type`] has yet to fill.
    pub const fn unregistered() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut ffi::Type {
        self.0.load(Relaxed)
    }
}

impl Setup<'_> {
    /// Registers an encoding, and stores its handle.
    pub fn data_type<E: Encoding>(&self, handle: &DataType<E::Value>) -> Result<(), String> {
        let methods = ffi::TypeMethods {
            version: ffi::TYPE_METHODS_VERSION,
            rdb_load: load::<E>,
            rdb_save: save::<E::Value>,
            aof_rewrite: rewrite::<E::Value>,
            mem_usage: memory_usage::<E::Value>,
            digest: digest::<E::Value>,
            free: free::<E::Value>,
            aux_load: ptr::null(),
            aux_save: ptr::null(),
            aux_save_triggers: 0,
            free_effort: free_effort::<E::Value>,
            unlink: ptr::null(),
            copy: copy::<E::Value>,
            defrag: ptr::null(),
        };
        // SAFETY: the context is alive, and the server copies the methods.
        let raw = unsafe {
            (api().CreateDataType)(self.raw, E::NAME.as_ptr(), E::VERSION.into(), &methods)
        };
        if raw.is_null() {
            return Err(format!("the type name {:?} is taken", E::NAME));
        }
        handle.0.store(raw, Relaxed);
        Ok(())
    }
}

/// Boxes a new value for the server, or logs why there is none and gives null.
fn hand_over<T>(what: &str, name: &dyn Display, made: Result<T, impl Display>) -> *mut c_void {
    match made {
        Ok(value) => Box::into_raw(Box::new(value)).cast(),
        Err(error) => {
            log::warning(format_args!("could not {what} {name}: {error}"));
            ptr::null_mut()
        }
    }
}

unsafe extern "C" fn load<E: Encoding>(io: *mut ffi::Io, version: c_int) -> *mut c_void {
    recover(|| {
        // An encoding version has ten bits.
        let mut rdb = RdbReader(io);
        let loaded = E::load(&mut rdb, version as u16);
        hand_over("load a value of type", &E::NAME.to_string_lossy(), loaded)
    })
    .unwrap_or_default()
}

unsafe extern "C" fn copy<T: Value>(
    from: *mut ffi::Str,
    _to: *mut ffi::Str,
    value: *const c_void,
) -> *mut c_void {
    // SAFETY: the server passes a value of the type that this callback was registered for.
    let (value, from) = (unsafe { &*value.cast::<T>() }, Arg(from));
    recover(|| hand_over("copy", &from.bytes().escape_ascii(), value.duplicate()))
        .unwrap_or_default()
}

unsafe extern "C" fn save<T: Value>(io: *mut ffi::Io, value: *mut c_void) {
    // SAFETY: as in `copy`.
    let value = unsafe { &*value.cast::<T>() };
    or_abort(|| value.save(&mut RdbWriter(io)));
}

unsafe extern "C" fn rewrite<T: Value>(io: *mut ffi::Io, key: *mut ffi::Str, value: *mut c_void) {
    // SAFETY: as in `copy`.
    let value = unsafe { &*value.cast::<T>() };
    or_abort(|| value.rewrite(&Arg(key), &mut AofWriter(io)));
}

unsafe extern "C" fn digest<T: Value>(digest: *mut ffi::Digest, value: *mut c_void) {
    // SAFETY: as in `copy`.
    let value = unsafe { &*value.cast::<T>() };
    recover(|| value.digest(&mut Digest(digest)));
    // SAFETY: the digest is alive.
    unsafe { (api().DigestEndSequence)(digest) };
}

unsafe extern "C" fn memory_usage<T: Value>(value: *const c_void) -> usize {
    // SAFETY: as in `copy`.
    let value = unsafe { &*value.cast::<T>() };
    recover(|| value.memory_usage()).unwrap_or(0)
}

unsafe extern "C" fn free_effort<T: Value>(_key: *mut ffi::Str, value: *const c_void) -> usize {
    // SAFETY: as in `copy`.
    let value = unsafe { &*value.cast::<T>() };
    recover(|| value.free_effort()).unwrap_or(1)
}

unsafe extern "C" fn free<T: Value>(value: *mut c_void) {
    // SAFETY: the server gives back a box that it was handed, once.
    let value = unsafe { Box::from_raw(value.cast::<T>()) };
    recover(|| drop(value));
}
