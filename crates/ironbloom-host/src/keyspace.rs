//! Opening keys and reaching their values.
//!
//! Keys borrow the [`Keyspace`], so a value that is being changed has no other reference, and no
//! value is in use while an event lets other modules run.

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;
use std::sync::LazyLock;

use crate::ffi::{self, api};
use crate::{Arg, Context, DataType, Value};

/// The selected database.
pub struct Keyspace<'a>(pub(crate) &'a Context);

/// The key holds a type other than those asked for.
#[derive(Debug, Clone, Copy)]
pub struct WrongType;

/// The class `d`, or `g` on a server that has no class for modules.
static EVENT_CLASS: LazyLock<c_int> = LazyLock::new(|| {
    // SAFETY: the call has no precondition.
    let known = api()
        .GetKeyspaceNotificationFlagsAll
        .map(|all| unsafe { all() });
    match known {
        Some(classes) if classes & ffi::NOTIFY_MODULE != 0 => ffi::NOTIFY_MODULE,
        _ => ffi::NOTIFY_GENERIC,
    }
});

impl Keyspace<'_> {
    #[inline]
    fn open(&self, name: &Arg, mode: c_int) -> ReadKey<'_> {
        // SAFETY: the context and the name are alive.
        let raw = unsafe { (api().OpenKey)(self.0.raw, name.0, mode) };
        ReadKey(raw, PhantomData)
    }

    /// Opens a key for reading. Do not hold one key open twice: Redis 5 may expire it in between.
    #[inline]
    pub fn read(&self, name: &Arg) -> ReadKey<'_> {
        self.open(name, ffi::OPEN_READ)
    }

    /// Opens a key for writing.
    #[inline]
    pub fn write(&mut self, name: &Arg) -> WriteKey<'_> {
        let key = self.open(name, ffi::OPEN_READ | ffi::OPEN_WRITE);
        WriteKey { key, ctx: self.0 }
    }

    /// Lets a read-only command change the part of a value that is neither saved nor replicated.
    pub fn annotate<T, R>(
        &mut self,
        name: &Arg,
        types: &[&DataType<T>],
        work: impl FnOnce(Option<&mut T>) -> R,
    ) -> Result<R, WrongType> {
        let key = self.read(name);
        // SAFETY: as in `WriteKey::get_mut`.
        Ok(work(unsafe { key.pointer(types)?.as_mut() }))
    }

    /// Tells `WATCH`, client-side caches and subscribers of keyspace events that a key changed.
    #[inline]
    pub fn announce(&mut self, name: &Arg, event: &CStr) {
        let api = api();
        // SAFETY: the context and the name are alive.
        unsafe {
            if let Some(signal) = api.SignalModifiedKey {
                signal(self.0.raw, name.0);
            }
            if let Some(notify) = api.NotifyKeyspaceEvent {
                notify(self.0.raw, *EVENT_CLASS, event.as_ptr(), name.0);
            }
        }
    }
}

/// An open key. Its handle is null if it is missing, which every call here accepts.
pub struct ReadKey<'a>(*mut ffi::Key, PhantomData<&'a Context>);

impl ReadKey<'_> {
    /// Null if the key is missing.
    #[inline]
    fn pointer<T>(&self, types: &[&DataType<T>]) -> Result<*mut T, WrongType> {
        let api = api();
        // SAFETY: the handle is open or null.
        unsafe {
            let held = (api.ModuleTypeGetType)(self.0);
            if !held.is_null() && types.iter().any(|known| known.raw() == held) {
                Ok((api.ModuleTypeGetValue)(self.0).cast())
            } else if (api.KeyType)(self.0) == ffi::KEYTYPE_EMPTY {
                Ok(std::ptr::null_mut())
            } else {
                Err(WrongType)
            }
        }
    }

    /// The value, which must be of one of `types`. None if the key is missing.
    #[inline]
    pub fn get<T>(&self, types: &[&DataType<T>]) -> Result<Option<&T>, WrongType> {
        // SAFETY: values of a `DataType<T>` are boxed `T`s, and stay while the keyspace is borrowed.
        Ok(unsafe { self.pointer(types)?.as_ref() })
    }
}

impl Drop for ReadKey<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the handle is open or null.
        unsafe { (api().CloseKey)(self.0) }
    }
}

/// A key that is open for writing. Once its value is reached for a change, a panic stops the server.
pub struct WriteKey<'a> {
    key: ReadKey<'a>,
    ctx: &'a Context,
}

impl WriteKey<'_> {
    /// See [`ReadKey::get`].
    #[inline]
    pub fn get<T>(&self, types: &[&DataType<T>]) -> Result<Option<&T>, WrongType> {
        self.key.get(types)
    }

    /// The value, to change it in place.
    #[inline]
    pub fn get_mut<T>(&mut self, types: &[&DataType<T>]) -> Result<Option<&mut T>, WrongType> {
        // SAFETY: as in `get`, and no other key is open while the keyspace is borrowed mutably.
        let value = unsafe { self.key.pointer(types)?.as_mut() };
        if value.is_some() {
            self.ctx.changing.set(true);
        }
        Ok(value)
    }

    /// Stores a value in place of any other, and keeps the key's expiry.
    pub fn set<T: Value>(&mut self, data_type: &DataType<T>, value: T) {
        assert!(!data_type.raw().is_null(), "the type is not registered");
        self.ctx.changing.set(true);
        let (api, key, expiry) = (api(), self.key.0, self.expires_at());
        // SAFETY: the key is open for writing. The server owns the box until it calls `free`.
        unsafe {
            (api.ModuleTypeSetValue)(key, data_type.raw(), Box::into_raw(Box::new(value)).cast());
            match (expiry, api.SetAbsExpire) {
                (None, _) => ffi::OK,
                (Some(at), Some(set)) => set(key, at),
                (Some(at), None) => (api.SetExpire)(key, (at - (api.Milliseconds)()).max(0)),
            };
        }
    }

    /// When the key expires, in Unix milliseconds.
    pub fn expires_at(&self) -> Option<i64> {
        let (api, key) = (api(), self.key.0);
        let expiring = |time| (time != ffi::NO_EXPIRE).then_some(time);
        // SAFETY: the key is open.
        unsafe {
            match api.GetAbsExpire {
                // Redis 8 reads the expiry from the value, and does not check that there is one.
                _ if (api.KeyType)(key) == ffi::KEYTYPE_EMPTY => None,
                Some(get) => expiring(get(key)),
                None => expiring((api.GetExpire)(key)).map(|left| left + (api.Milliseconds)()),
            }
        }
    }
}
