//! The commands that carry items, and their replies.

use std::ops::Range;

use anyhow::Result;
use ironbloom::Kind;
use redis::{Cmd, Value};

use super::key::command;
use super::{Operation, Refusal};
use crate::input::Batch;

/// One of ironbloom's bulk calls.
pub fn bulk(
    kind: Kind,
    operation: Operation,
    key: &[u8],
    no_create: Option<&str>,
    batch: &Batch,
    run: Range<usize>,
) -> Cmd {
    let mut call = match operation {
        Operation::Add | Operation::AddNew => command(kind, "BULKADD", key).arg(no_create).take(),
        Operation::Check => command(kind, "BULKEXISTS", key),
        Operation::Remove => command(kind, "BULKDEL", key),
    };
    if let Some(lines) = batch.plain_lines(run.clone()) {
        return call.arg("LINES").arg(lines).take();
    }
    let mut blob = Vec::new();
    for item in batch.items_in(run) {
        blob.extend_from_slice(&(item.len() as u32).to_le_bytes());
        blob.extend_from_slice(item);
    }
    call.arg("PREFIXED").arg(blob.as_slice()).take()
}

/// A command that RedisBloom has too.
pub fn standard(
    kind: Kind,
    operation: Operation,
    key: &[u8],
    no_create: Option<&str>,
    batch: &Batch,
    run: Range<usize>,
) -> Cmd {
    let insert = |verb| command(kind, verb, key).arg(no_create).arg("ITEMS").take();
    let mut call = match operation {
        Operation::AddNew if kind == Kind::Cuckoo => insert("INSERTNX"),
        Operation::Add | Operation::AddNew => insert("INSERT"),
        Operation::Check => command(kind, "MEXISTS", key),
        Operation::Remove => command(kind, "DEL", key),
    };
    call.arg(Vec::from_iter(batch.items_in(run))).take()
}

/// Any reply about items in the form of a bulk call's: an ASCII digit for each.
pub fn flags(reply: Value) -> Result<Vec<u8>> {
    let flag = |value| match Refusal::check(value)? {
        Value::Int(0) => Ok(b'0'),
        Value::Int(1) => Ok(b'1'),
        _ => Ok(b'?'),
    };
    match reply {
        Value::BulkString(flags) => Ok(flags),
        Value::Array(values) => values.into_iter().map(flag).collect(),
        value => Ok(vec![flag(value)?]),
    }
}
