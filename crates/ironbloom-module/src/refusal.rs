//! Error replies. Those that RedisBloom has keep its words, with or without an `ERR` prefix.

use ironbloom::Error;
use ironbloom_host::{Context, Failure, Flags, abort};

use crate::family::Family;

pub const NOT_FOUND: &str = "ERR not found";
pub const EXISTS: &str = "ERR item exists";
pub const MAX_EXPANSIONS: &str = "Maximum expansions reached";
pub const HALF_LOADED: &str =
    "ERR the filter is still loading; send its remaining chunks with LOADCHUNK, or delete the key";

/// The library's refusal, after `prefix`.
#[cold]
pub fn because(ctx: &Context, prefix: &str, error: Error) -> String {
    format!("{prefix}: {}", unless_fatal(error, ctx.flags()))
}

/// A server that cannot allocate what its primary holds stops, and so must this one.
pub fn unless_fatal(error: Error, flags: Flags) -> Error {
    if matches!(error, Error::Allocation(_)) && flags.is_replayed() {
        abort(format_args!("a replicated write to a filter {error}"));
    }
    error
}

pub fn is_memory(error: Error) -> bool {
    matches!(error, Error::OverAllowance { .. } | Error::Allocation(_))
}

/// Why a filter was not created.
pub fn of_creation(ctx: &Context, error: Error) -> Failure {
    match error {
        _ if is_memory(error) => because(ctx, "ERR Insufficient memory to create filter", error),
        Error::Parameter(_) | Error::ErrorRate(_) => format!("ERR {error}"),
        _ => because(ctx, "ERR could not create filter", error),
    }
    .into()
}

/// Why an item was not added.
#[cold]
pub fn of_add(ctx: &Context, family: Family, error: Error) -> String {
    match (family, error) {
        (Family::Bloom, Error::Full) => "ERR non scaling filter is full".into(),
        (Family::Bloom, _) => because(ctx, "ERR problem inserting into filter", error),
        (Family::Cuckoo, Error::Full) => "Filter is full".into(),
        (Family::Cuckoo, Error::GrowthLimit) => MAX_EXPANSIONS.into(),
        (Family::Cuckoo, _) => because(ctx, "ERR Insufficient memory", error),
    }
}

/// A client's word, short and printable enough to stand in an error.
pub fn quoted(word: &[u8]) -> String {
    const SHOWN: usize = 64;
    let more = if word.len() > SHOWN { "..." } else { "" };
    format!("'{}{more}'", word[..word.len().min(SHOWN)].escape_ascii())
}
