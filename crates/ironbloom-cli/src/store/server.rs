//! Puts items through a filter on a server, with several batches on their way at once.

use std::collections::VecDeque;
use std::task::Poll;
use std::{mem, slice};

use anyhow::{Context, Result, bail, ensure};
use ironbloom::Kind;
use redis::Cmd;

use super::calls::{Encoder, flags};
use super::link::Request;
use super::shards::{self, Keys};
use super::{Description, Link, Operation, Refusal, Spec};
use crate::input::{Batch, Items};
use crate::output::printable;
use crate::units;

/// Batches that are sent before a reply is awaited. More hide a longer round trip, and leave more
/// items in doubt when a connection is lost.
const IN_FLIGHT: usize = 8;

pub struct Remote {
    link: Link,
    keys: Keys,
    kind: Kind,
    /// Whether the next add may create the filter. After it, a missing key is a lost filter.
    creates: bool,
    has_existed: bool,
}

/// A batch whose answers are awaited.
struct Flight {
    batch: Batch,
    calls: Vec<Call>,
    /// The shard of each item, if there are several.
    routes: Vec<usize>,
}

struct Call {
    request: Request,
    part: usize,
    items: usize,
}

impl Remote {
    pub fn open(
        mut link: Link,
        name: &[u8],
        new: Option<&Spec>,
        accept: impl Fn(&Description) -> Result<()>,
    ) -> Result<Self> {
        let mut keys = Keys::inspect(&mut link, name, new.and_then(|spec| spec.shards))?;
        match new.filter(|_| keys.are_free()) {
            // The first add makes it, with the server's defaults and only if the server allows that.
            Some(spec) if *spec == Spec::default() => {
                return Ok(Self {
                    link,
                    keys,
                    kind: Kind::Bloom,
                    creates: true,
                    has_existed: false,
                });
            }
            Some(spec) => {
                match keys.reserve(&mut link, spec) {
                    Err(error) if Refusal::says(&error, "item exists") => {}
                    result => result?,
                }
                keys = Keys::find(&mut link, name)?;
            }
            None => {}
        }
        let found = keys.describe()?;
        accept(&found)?;
        Ok(Self {
            link,
            keys,
            kind: found.kind,
            creates: false,
            has_existed: true,
        })
    }

    pub fn run(
        mut self,
        operation: Operation,
        items: &mut Items,
        mut answered: impl FnMut(&Batch, &[bool]) -> Result<()>,
    ) -> Result<()> {
        let (mut sent, mut done) = (0, 0);
        let mut flights = VecDeque::new();
        // Bad input ends the sending, and is reported once all that came before it is done.
        let mut ending = None;
        let mut run = || loop {
            let next = match flights.len() {
                _ if ending.is_some() => Poll::Pending,
                0 => Poll::Ready(items.next()),
                IN_FLIGHT => Poll::Pending,
                _ => items.poll(),
            };
            match next {
                Poll::Ready(Ok(Some(batch))) => {
                    sent += batch.len() as u64;
                    flights.push_back(self.send(operation, batch)?);
                }
                Poll::Ready(end) => ending = Some(end.map(drop)),
                Poll::Pending => match flights.pop_front() {
                    Some(flight) => {
                        let answers = self.receive(flight.calls, &flight.routes)?;
                        done += answers.len() as u64;
                        answered(&flight.batch, &answers)?;
                    }
                    None => return ending.take().unwrap_or(Ok(())),
                },
            }
        };
        run().with_context(|| {
            let stop = format!("stopped after {}", units::counted(done, "item"));
            match sent - done {
                unsure if unsure == 0 || operation == Operation::Check => stop,
                unsure => format!(
                    "{stop}; some of the next {} may have been done too",
                    units::count(unsure)
                ),
            }
        })
    }

    fn send(&mut self, operation: Operation, batch: Batch) -> Result<Flight> {
        let (spread, routes);
        let groups = match self.keys.parts.len() {
            1 => {
                routes = Vec::new();
                slice::from_ref(&batch)
            }
            count => {
                (spread, routes) = shards::spread(&batch, count);
                &spread
            }
        };
        let mut calls = Vec::new();
        for (part, (key, group)) in self.keys.parts.iter().zip(groups).enumerate() {
            let encoder = Encoder {
                kind: self.kind,
                operation,
                key,
            };
            let most = encoder.most_items();
            let mut send = |command: Cmd, items| {
                let request = self.link.send(&key.name, &command)?;
                calls.push(Call {
                    request,
                    part,
                    items,
                });
                anyhow::Ok(())
            };
            for first in (0..group.len()).step_by(most) {
                let run = first..group.len().min(first + most);
                let (items, may_create) = (run.len(), mem::take(&mut self.creates));
                send(encoder.encode(group, run, may_create), items)?;
            }
            // RedisBloom answers a check on a missing key with zeroes, but INFO with an error.
            if !encoder.is_bulk() && operation == Operation::Check && !group.is_empty() {
                send(encoder.command("INFO"), 0)?;
            }
        }
        Ok(Flight {
            batch,
            calls,
            routes,
        })
    }

    fn receive(&mut self, calls: Vec<Call>, routes: &[usize]) -> Result<Vec<bool>> {
        let mut answers = vec![Vec::new(); self.keys.parts.len()];
        for call in calls {
            let flags = match self.link.receive(call.request) {
                Ok(_) if call.items == 0 => continue,
                Ok(reply) => flags(reply)?,
                Err(error) if Refusal::says(&error, "ot found") => {
                    ensure!(
                        self.has_existed,
                        "there is no such filter, and the server lets no add create one; \
                         use `ironbloom create`"
                    );
                    let name = printable(&self.keys.parts[call.part].name);
                    bail!("the key {name} has gone: it was deleted, has expired or was evicted");
                }
                Err(error) => return Err(error),
            };
            self.has_existed = true;
            let is_flag = |flag: &u8| matches!(flag, b'0' | b'1');
            ensure!(
                flags.len() == call.items && flags.iter().all(is_flag),
                "the filter refused an item: it is full, or the server is out of memory"
            );
            answers[call.part].extend(flags.iter().map(|&flag| flag == b'1'));
        }
        Ok(shards::gather(answers, routes))
    }
}
