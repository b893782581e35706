//! A filter of either layout in this process's memory.

use std::io::{self, BufRead, Write};
use std::time::SystemTime;

use anyhow::{Result, bail};
use ironbloom::format::{self, framed};
use ironbloom::{Filter, Insert, Kind, Lookup, Remove, Unlimited, redisbloom};

use super::{Description, Operation};
use crate::input::Batch;

pub enum Local {
    Native(Filter),
    RedisBloom(redisbloom::Filter),
}

impl Local {
    pub fn read(mut file: impl BufRead) -> io::Result<Self> {
        match framed::is_framed(file.fill_buf()?) {
            true => framed::read(file).map(Self::RedisBloom),
            false => format::read(file).map(Self::Native),
        }
    }

    pub fn write(&self, file: impl Write) -> io::Result<()> {
        match self {
            Self::Native(filter) => format::write(filter, file),
            Self::RedisBloom(filter) => framed::write(filter, file),
        }
    }

    pub fn run(&mut self, operation: Operation, batch: &Batch) -> ironbloom::Result<Vec<bool>> {
        use redisbloom::Filter as Old;
        let now = SystemTime::now();
        match self {
            Self::Native(Filter::Bloom(bloom)) => insert(bloom, operation, batch),
            Self::Native(Filter::Cuckoo(cuckoo)) => change(cuckoo, operation, batch),
            Self::Native(Filter::Window(window)) => match operation {
                Operation::Check => Ok(check(&window.at(now), batch)),
                _ => insert(&mut window.at_mut(now, &mut Unlimited)?, operation, batch),
            },
            Self::RedisBloom(Old::Bloom(bloom)) => insert(bloom, operation, batch),
            Self::RedisBloom(Old::Cuckoo(cuckoo)) => change(cuckoo, operation, batch),
        }
    }

    pub fn describe(&self) -> Description {
        match self {
            Self::Native(filter) => {
                let (stats, window) = match filter {
                    Filter::Window(it) => (it.at(SystemTime::now()).stats(), Some(it.length())),
                    _ => (filter.stats(), None),
                };
                Description {
                    kind: filter.kind(),
                    is_native: true,
                    items: stats.items,
                    capacity: Some(stats.capacity_now),
                    bytes: stats.bytes,
                    error_promised: Some(stats.error_promised),
                    error_now: Some(stats.error_now),
                    window,
                    shards: None,
                }
            }
            Self::RedisBloom(filter) => Description {
                kind: match filter.kind() {
                    redisbloom::Kind::Bloom => Kind::Bloom,
                    redisbloom::Kind::Cuckoo => Kind::Cuckoo,
                },
                is_native: false,
                items: filter.items(),
                capacity: Some(filter.capacity()),
                bytes: filter.bytes(),
                error_promised: Some(filter.error_promised()),
                error_now: Some(filter.error_now()),
                window: None,
                shards: None,
            },
        }
    }

    pub fn union(filters: &[Self]) -> Result<Self> {
        let (mut native, mut old) = (Vec::new(), Vec::new());
        for filter in filters {
            match filter {
                Self::Native(filter) => native.push(filter),
                Self::RedisBloom(redisbloom::Filter::Bloom(bloom)) => old.push(bloom),
                Self::RedisBloom(_) => bail!("cuckoo filters cannot be merged"),
            }
        }
        Ok(match (native.is_empty(), old.is_empty()) {
            (_, true) => Self::Native(Filter::union(&native, &mut Unlimited)?),
            (true, _) => {
                let union = redisbloom::Bloom::union(&old, &mut Unlimited)?;
                Self::RedisBloom(redisbloom::Filter::Bloom(union))
            }
            _ => bail!("a native filter cannot be merged with one of the redisbloom layout"),
        })
    }
}

fn check(filter: &impl Lookup, batch: &Batch) -> Vec<bool> {
    let mut answers = Vec::with_capacity(batch.len());
    filter.contains_each(batch.items(), |present| answers.push(present));
    answers
}

/// The answers of a batch that may be refused.
struct Answers(Vec<bool>, Option<ironbloom::Error>);

impl Answers {
    fn of(batch: &Batch, run: impl FnOnce(&mut Self)) -> ironbloom::Result<Vec<bool>> {
        let mut answers = Self(Vec::with_capacity(batch.len()), None);
        run(&mut answers);
        answers.1.map_or(Ok(answers.0), Err)
    }

    #[inline(always)]
    fn push(&mut self, answer: ironbloom::Result<bool>) {
        match answer {
            Ok(answer) => self.0.push(answer),
            Err(refusal) => self.1 = Some(refusal),
        }
    }
}

fn insert(
    filter: &mut impl Insert,
    operation: Operation,
    batch: &Batch,
) -> ironbloom::Result<Vec<bool>> {
    match operation {
        Operation::Check => Ok(check(filter, batch)),
        Operation::Add | Operation::AddNew => Answers::of(batch, |answers| {
            filter.insert_each(batch.items(), &mut Unlimited, |it| answers.push(it));
        }),
        Operation::Remove => unreachable!("only a cuckoo filter is opened to remove items"),
    }
}

fn change(
    filter: &mut impl Remove,
    operation: Operation,
    batch: &Batch,
) -> ironbloom::Result<Vec<bool>> {
    match operation {
        Operation::Add | Operation::Check => insert(filter, operation, batch),
        Operation::AddNew => Answers::of(batch, |answers| {
            filter.insert_each_new(batch.items(), &mut Unlimited, |it| answers.push(it));
        }),
        Operation::Remove => Answers::of(batch, |answers| {
            filter.remove_each(batch.items(), |removed| answers.push(Ok(removed)));
        }),
    }
}
