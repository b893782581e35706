//! One call of a command: who sent it, and what it passes on to replicas and the AOF.

use std::cell::{Cell, OnceCell};
use std::ffi::{CStr, c_int};
use std::ptr;

use crate::argument::Strings;
use crate::ffi::{self, api};
use crate::{Word, log};

/// The server's side of the running command.
pub struct Context {
    pub(crate) raw: *mut ffi::Ctx,
    flags: OnceCell<Flags>,
    /// Whether data may have changed, after which a panic cannot be answered with an error.
    pub(crate) changing: Cell<bool>,
}

impl Context {
    /// `raw` must outlive the result.
    pub(crate) unsafe fn new(raw: *mut ffi::Ctx) -> Self {
        Self {
            raw,
            flags: OnceCell::new(),
            changing: Cell::new(false),
        }
    }

    /// The state of the server and the client. The server is asked at most once a command.
    #[inline]
    pub fn flags(&self) -> Flags {
        *self.flags.get_or_init(|| {
            let api = api();
            // SAFETY: the context is alive.
            let (bits, must_obey) = unsafe {
                (
                    (api.GetContextFlags)(self.raw),
                    api.MustObeyClient.is_some_and(|ask| ask(self.raw) != 0),
                )
            };
            // AOF replay sets only the loading flag, under which no client can run a command of ours.
            let replayed = must_obey || bits & (ffi::FLAG_REPLICATED | ffi::FLAG_LOADING) != 0;
            Flags { bits, replayed }
        })
    }

    /// The number of the client's connection, which is never used again.
    pub fn client_id(&self) -> u64 {
        // SAFETY: the context is alive.
        unsafe { (api().GetClientId)(self.raw) }
    }

    /// Whether the ACL lets the default user run a command. True before Redis 7, which does not say.
    pub fn default_user_may(&self, command: &[&str]) -> bool {
        let api = api();
        let (Some(find), Some(check), Some(free)) = (
            api.GetModuleUserFromUserName,
            api.ACLCheckCommandPermissions,
            api.FreeModuleUser,
        ) else {
            return true;
        };
        let words = ["default"].iter().chain(command);
        Strings::with(words.map(|word| Word::Bytes(word.as_bytes())), |strings| {
            let mut command = strings.all[1..].to_vec();
            // SAFETY: the strings are alive, and the user is freed once, after its last use.
            unsafe {
                let user = find(strings.all[0]);
                if user.is_null() {
                    return true;
                }
                let status = check(user, command.as_mut_ptr(), command.len() as c_int);
                free(user);
                status == ffi::OK
            }
        })
    }

    /// Sends the running command to replicas and the AOF as it was received.
    #[inline]
    pub fn replicate_verbatim(&self) {
        // SAFETY: the context is alive.
        unsafe { (api().ReplicateVerbatim)(self.raw) };
    }

    /// Sends another command to replicas and the AOF. Several from one call become a transaction.
    pub fn replicate<'a>(&self, command: &CStr, words: impl IntoIterator<Item = Word<'a>>) {
        if !self.try_replicate(command, words) {
            log::warning(format_args!(
                "could not replicate {command:?}, so replicas and the AOF now differ; is it renamed?"
            ));
        }
    }

    /// [`replicate`](Self::replicate), unless the server has no command of that name.
    pub fn try_replicate<'a>(
        &self,
        command: &CStr,
        words: impl IntoIterator<Item = Word<'a>>,
    ) -> bool {
        let status = Strings::with(words, |Strings { all, .. }| {
            // SAFETY: the format `v` takes an array of live strings and its length.
            unsafe {
                let format = c"v".as_ptr();
                (api().Replicate)(self.raw, command.as_ptr(), format, all.as_ptr(), all.len())
            }
        });
        status == ffi::OK
    }
}

/// The state of the server and the client.
#[derive(Clone, Copy)]
pub struct Flags {
    bits: c_int,
    replayed: bool,
}

impl Flags {
    /// The flags for a callback that the server gives no context, as for `COPY` and `RESTORE`.
    /// The client is unknown there, so all that a replica does counts as replayed.
    pub fn of_server() -> Self {
        let api = api();
        if !api.takes_null_context() {
            let (bits, replayed) = (0, true);
            return Self { bits, replayed };
        }
        // SAFETY: this server takes a null context.
        let bits = unsafe { (api.GetContextFlags)(ptr::null_mut()) };
        let replayed = bits & (ffi::FLAG_REPLICA | ffi::FLAG_LOADING) != 0;
        Self { bits, replayed }
    }

    /// Whether the work was decided elsewhere and may not be refused: it comes from a primary, a
    /// slot migration, the AOF or an RDB file.
    pub fn is_replayed(self) -> bool {
        self.replayed
    }

    /// Whether the client speaks RESP3. Servers before 7.0 do not say.
    pub fn is_resp3(self) -> bool {
        self.bits & ffi::FLAG_RESP3 != 0
    }

    /// Whether the server keeps an append-only file.
    pub fn has_aof(self) -> bool {
        self.bits & ffi::FLAG_AOF != 0
    }

    /// Whether `maxmemory` is set and applies to this server.
    pub fn has_maxmemory(self) -> bool {
        self.bits & ffi::FLAG_MAXMEMORY != 0
    }
}
