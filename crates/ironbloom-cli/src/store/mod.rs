//! Where a filter is kept, and the one way to put items through it wherever that is.

mod calls;
mod description;
pub mod file;
pub mod key;
mod link;
mod local;
mod location;
mod node;
mod refusal;
mod server;
pub mod shards;
mod source;
mod spec;
mod uploads;

use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result, ensure};
use ironbloom::Kind;

pub use description::Description;
pub use link::{Link, fields};
pub use local::Local;
pub use location::{Address, Location};
pub use node::Network;
pub use refusal::Refusal;
pub use source::Source;
pub use spec::{DEFAULT_ERROR, Spec};
pub use uploads::Uploads;

use self::server::Remote;
use crate::input::{Batch, Items};

/// What to do with each item, and what a true answer means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// It was stored: it is new to a Bloom filter, or one more copy in a cuckoo filter.
    Add,
    /// It is new, and was stored.
    AddNew,
    /// It may be present.
    Check,
    /// A copy of it was deleted.
    Remove,
}

/// How many items were answered, and how many of them with true.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub items: u64,
    pub yes: u64,
}

/// A filter that is open for one [`Operation`].
pub struct Store {
    operation: Operation,
    name: String,
    place: Place,
}

enum Place {
    Memory(Local, Option<Box<file::Writer>>),
    ReadOnly(Box<file::Reader>),
    Server(Box<Remote>),
}

impl Store {
    /// A filter that lasts as long as the program.
    pub fn temporary(spec: &Spec, operation: Operation) -> Result<Self> {
        Ok(Self {
            operation,
            name: "the filter".to_owned(),
            place: Place::Memory(spec.build()?, None),
        })
    }

    /// Opens a filter. One that exists must agree with `spec`, and a missing one is made by it if
    /// `may_create`.
    pub fn open(
        location: &Location,
        operation: Operation,
        spec: &Spec,
        may_create: bool,
        network: &Network,
    ) -> Result<Self> {
        let accept = |found: &Description| {
            ensure!(
                operation != Operation::Remove || found.kind == Kind::Cuckoo,
                "a Bloom filter cannot remove items; create the filter with --cuckoo"
            );
            spec.check(found)
        };
        let place = || match location {
            Location::File(path) if operation == Operation::Check => {
                Ok(Place::ReadOnly(file::Reader::open(path)?.into()))
            }
            Location::File(path) => {
                let writer = file::Writer::lock(path)?;
                let filter = match writer.finds_file() || !may_create {
                    true => file::read(path)?,
                    false => spec.build()?,
                };
                accept(&filter.describe())?;
                Ok(Place::Memory(filter, Some(writer.into())))
            }
            Location::Key(address, name) => {
                let link = Link::open(address, network)?;
                let remote = Remote::open(link, name, may_create.then_some(spec), accept)?;
                anyhow::Ok(Place::Server(remote.into()))
            }
        };
        Ok(Self {
            operation,
            name: location.to_string(),
            place: place().context(location.to_string())?,
        })
    }

    /// Gives `each` every batch with its answers, in order. A file is saved if all went well.
    pub fn run(
        self,
        mut items: Items,
        mut each: impl FnMut(&Batch, &[bool]) -> Result<()>,
    ) -> Result<Tally> {
        let (operation, name) = (self.operation, || self.name.clone());
        let mut tally = Tally::default();
        let mut answered = |batch: &Batch, answers: &[bool]| {
            tally.items += answers.len() as u64;
            tally.yes += answers.iter().map(|&yes| u64::from(yes)).sum::<u64>();
            each(batch, answers)
        };
        match self.place {
            Place::Memory(mut filter, writer) => {
                while let Some(batch) = items.next()? {
                    answered(&batch, &filter.run(operation, &batch).with_context(name)?)?;
                }
                if let Some(writer) = writer {
                    writer.save(&filter).with_context(name)?;
                }
            }
            Place::ReadOnly(mut reader) => {
                while let Some(batch) = items.next()? {
                    answered(&batch, &reader.check(&batch).with_context(name)?)?;
                }
            }
            Place::Server(remote) => {
                (remote.run(operation, &mut items, answered)).with_context(name)?;
            }
        }
        Ok(tally)
    }
}

/// A number that others cannot guess: the standard library keys its hasher from the system.
fn random() -> u64 {
    RandomState::new().hash_one(())
}
