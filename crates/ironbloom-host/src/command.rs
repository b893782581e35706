//! Declaring commands, and running them when the server calls.

use std::borrow::Cow;
use std::ffi::{CStr, c_int};
use std::ptr;

use crate::ffi::{self, api};
use crate::reply::one_line;
use crate::{Arg, Context, Keyspace, Module, Reply, Setup, Syntax, WrongType, guard, syntax};

/// All that the server needs to know about a command.
pub struct Command {
    /// In lower case.
    pub name: &'static CStr,
    /// The number of words, the name included; negative for "at least".
    pub arity: i32,
    /// Such as `write deny-oom`.
    pub flags: &'static CStr,
    /// ACL categories that every server has, such as `write fast`.
    pub categories: &'static str,
    /// The module's own ACL category, on servers that let it add one.
    pub own_category: &'static CStr,
    /// Where the keys are, in order and without gaps.
    pub keys: &'static [KeySpec],
    /// One line for `COMMAND DOCS`.
    pub summary: &'static CStr,
    /// The cost, for `COMMAND DOCS`.
    pub complexity: &'static CStr,
    /// The arguments, from which redis-cli makes its hints.
    pub syntax: &'static [Syntax],
    /// Runs the command. The arity has been checked. It either replies or fails.
    pub handler: fn(&mut Call) -> Result<(), Failure>,
}

/// A run of key arguments.
pub struct KeySpec {
    /// The position of the first; the command's name is at 0.
    pub first: i32,
    /// Whether all later words are keys too.
    pub to_end: bool,
    /// What the command does to them.
    pub usage: KeyUse,
}

/// What a command does to a key, from which the server derives the ACL permission that it needs.
#[derive(Clone, Copy)]
pub enum KeyUse {
    /// Reveals its contents.
    Read,
    /// Adds to it.
    Insert,
    /// Overwrites parts of it.
    Update,
    /// Removes from it.
    Delete,
}

/// What a handler works with.
pub struct Call<'a> {
    /// The command's declared name.
    pub name: &'static CStr,
    /// The words after the name.
    pub args: &'a [Arg],
    /// Flags and replication.
    pub ctx: &'a Context,
    /// The selected database.
    pub keys: Keyspace<'a>,
    /// Where the answer goes.
    pub reply: &'a Reply,
}

/// An error that is a command's whole reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failure {
    /// The server's usual words for a wrong number of arguments.
    Arity,
    /// This text, including any `ERR ` prefix.
    Text(Cow<'static, str>),
}

impl From<&'static str> for Failure {
    fn from(text: &'static str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Failure {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<WrongType> for Failure {
    fn from(_: WrongType) -> Self {
        "WRONGTYPE Operation against a key holding the wrong kind of value".into()
    }
}

/// The server passes a callback nothing that names the command, so each index gets its own.
unsafe extern "C" fn entry<M: Module, const INDEX: usize>(
    ctx: *mut ffi::Ctx,
    argv: *mut *mut ffi::Str,
    argc: c_int,
) -> c_int {
    if let Some(command) = M::COMMANDS.get(INDEX) {
        // SAFETY: the context and the words are alive until the callback returns.
        unsafe { run(command, ctx, Arg::list(argv, argc)) };
    }
    ffi::OK
}

macro_rules! entries {
    ($($index:literal)*) => { [$(entry::<M, $index> as ffi::CommandFn),*] };
}

#[inline(never)]
unsafe fn run(command: &'static Command, raw: *mut ffi::Ctx, words: &[Arg]) {
    // SAFETY: the context is alive for this call.
    let (ctx, reply) = unsafe { (&Context::new(raw), &Reply::new(raw)) };
    let outcome = guard::recover(|| {
        // Servers before 7.0 leave this check to the module.
        let wanted = command.arity.unsigned_abs() as usize;
        if words.len() < wanted || (command.arity > 0 && words.len() > wanted) {
            return Err(Failure::Arity);
        }
        (command.handler)(&mut Call {
            name: command.name,
            args: &words[1..],
            ctx,
            keys: Keyspace(ctx),
            reply,
        })
    });
    match outcome {
        Some(Ok(())) => {}
        Some(Err(Failure::Text(text))) => reply.fail(&text),
        Some(Err(Failure::Arity)) => reply.fail(&format!(
            "ERR wrong number of arguments for '{}' command",
            command.name.to_string_lossy()
        )),
        None if ctx.changing.get() => guard::abort("a module failed in the middle of a change"),
        None => reply.fail("ERR internal error; nothing changed, and the server's log has details"),
    }
}

impl Setup<'_> {
    pub(crate) fn commands<M: Module>(&self) -> Result<(), String> {
        let entries = entries!(
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23
            24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47
        );
        assert!(M::COMMANDS.len() <= entries.len(), "too few entry points");
        for (command, entry) in M::COMMANDS.iter().zip(entries) {
            self.command(command, entry)
                .map_err(|what| format!("the server refused the {what} of {:?}", command.name))?;
        }
        Ok(())
    }

    /// Adds an ACL category unless it exists. False on a server that lets no module add one.
    pub fn acl_category(&self, name: &CStr) -> bool {
        // SAFETY: the context is alive, and the server copies the name.
        let add = |add: unsafe extern "C" fn(_, _) -> _| unsafe { add(self.raw, name.as_ptr()) };
        api().AddACLCategory.map(add).is_some()
    }

    fn command(&self, command: &Command, entry: ffi::CommandFn) -> Result<(), &'static str> {
        let (api, name) = (api(), command.name.as_ptr());
        let accepted = |status, what| if status == ffi::OK { Ok(()) } else { Err(what) };
        let first = command.keys.first().map_or(0, |keys| keys.first);
        let last = command.keys.last();
        let last = last.map_or(0, |keys| if keys.to_end { -1 } else { keys.first });
        // SAFETY: the context is alive, and the server copies the strings.
        unsafe {
            let (flags, step) = (command.flags.as_ptr(), first.signum());
            let status = (api.CreateCommand)(self.raw, name, entry, flags, first, last, step);
            accepted(status, "name")?;
            let Some(handle) = api.GetCommand.map(|get| get(self.raw, name)) else {
                return Ok(());
            };
            if let Some(set) = api.SetCommandInfo {
                accepted(with_info(command, |info| set(handle, info)), "description")?;
            }
            let mut categories = command.categories.to_owned();
            if self.acl_category(command.own_category) {
                categories = format!("{categories} {}", command.own_category.to_string_lossy());
            }
            if let Some(set) = api.SetCommandACLCategories {
                let status = set(handle, one_line(&categories).as_ptr());
                accepted(status, "ACL categories")?;
            }
        }
        Ok(())
    }
}

/// Lends `register` the command's description in its C form.
fn with_info(command: &Command, register: impl FnOnce(&ffi::CommandInfo) -> c_int) -> c_int {
    let key_specs = command.keys.iter().map(|keys| ffi::KeySpec {
        flags: match keys.usage {
            KeyUse::Read => ffi::KEY_RO | ffi::KEY_ACCESS,
            KeyUse::Insert => ffi::KEY_RW | ffi::KEY_INSERT,
            KeyUse::Update => ffi::KEY_RW | ffi::KEY_UPDATE,
            KeyUse::Delete => ffi::KEY_RW | ffi::KEY_DELETE,
        },
        begin_search_type: ffi::BEGIN_SEARCH_INDEX,
        begin_search: ffi::BeginSearch {
            pos: keys.first,
            unused: 0,
        },
        find_keys_type: ffi::FIND_KEYS_RANGE,
        lastkey: if keys.to_end { -1 } else { 0 },
        keystep: 1,
        ..Default::default()
    });
    let key_specs: Vec<_> = key_specs.chain([Default::default()]).collect();
    let mut lists = Vec::new();
    register(&ffi::CommandInfo {
        version: &ffi::CommandInfoVersion {
            version: 1,
            sizeof_historyentry: 2 * size_of::<usize>(),
            sizeof_keyspec: size_of::<ffi::KeySpec>(),
            sizeof_arg: size_of::<ffi::CommandArg>(),
        },
        summary: command.summary.as_ptr(),
        complexity: command.complexity.as_ptr(),
        since: ptr::null(),
        history: ptr::null(),
        tips: ptr::null(),
        arity: command.arity,
        key_specs: key_specs.as_ptr(),
        args: syntax::to_c(command.syntax, &mut lists),
    })
}
