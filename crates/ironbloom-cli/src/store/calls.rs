//! The commands that carry items, and their replies.

use std::ops::Range;

use anyhow::Result;
use ironbloom::Kind;
use redis::{Cmd, Value};

use super::key::{Key, command};
use super::{Operation, Refusal};
use crate::input::Batch;

/// The items in one command. Each limit keeps other clients waiting for well under a millisecond.
const BULK_ITEMS: usize = 8192;
const STANDARD_ITEMS: usize = 1000;

/// Writes the commands of one operation on one key.
pub struct Encoder<'a> {
    pub kind: Kind,
    pub operation: Operation,
    pub key: &'a Key,
}

impl Encoder<'_> {
    /// RedisBloom has no bulk calls, and none does what `CF.INSERTNX` does.
    pub fn is_bulk(&self) -> bool {
        self.key.is_ironbloom && (self.kind, self.operation) != (Kind::Cuckoo, Operation::AddNew)
    }

    pub fn most_items(&self) -> usize {
        match self.operation {
            _ if self.is_bulk() => BULK_ITEMS,
            Operation::Remove => 1,
            _ => STANDARD_ITEMS,
        }
    }

    pub fn encode(&self, batch: &Batch, run: Range<usize>, may_create: bool) -> Cmd {
        let no_create = (!may_create).then_some("NOCREATE");
        match self.is_bulk() {
            true => self.bulk(batch, run, no_create),
            false => self.standard(batch, run, no_create),
        }
    }

    pub fn command(&self, verb: &str) -> Cmd {
        command(self.kind, verb, &self.key.name)
    }

    fn bulk(&self, batch: &Batch, run: Range<usize>, no_create: Option<&str>) -> Cmd {
        let mut call = match self.operation {
            Operation::Add | Operation::AddNew => self.command("BULKADD").arg(no_create).take(),
            Operation::Check => self.command("BULKEXISTS"),
            Operation::Remove => self.command("BULKDEL"),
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

    fn standard(&self, batch: &Batch, run: Range<usize>, no_create: Option<&str>) -> Cmd {
        let insert = |verb| self.command(verb).arg(no_create).arg("ITEMS").take();
        let mut call = match self.operation {
            Operation::AddNew if self.kind == Kind::Cuckoo => insert("INSERTNX"),
            Operation::Add | Operation::AddNew => insert("INSERT"),
            Operation::Check => self.command("MEXISTS"),
            Operation::Remove => self.command("DEL"),
        };
        call.arg(Vec::from_iter(batch.items_in(run))).take()
    }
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
