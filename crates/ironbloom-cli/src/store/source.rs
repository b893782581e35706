//! Reads a whole filter from a file or a server, a chunk at a time.

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use ironbloom::{Kind, Unlimited, format, redisbloom};
use redis::Value;

use super::key::{Figures, Key, command};
use super::shards::Keys;
use super::{Description, Link, Local, Location, Network, file};

/// Takes the cursor and data of each `LOADCHUNK`.
type Sink<'a> = dyn FnMut(u64, &[u8]) -> Result<()> + 'a;

/// A filter to be read whole. A sharded one has several parts.
pub enum Source {
    Memory(Local),
    Server(Box<Link>, Keys),
}

impl Source {
    pub fn open(location: &Location, network: &Network) -> Result<Self> {
        let open = || match location {
            Location::File(path) => file::read(path).map(Self::Memory),
            Location::Key(address, name) => {
                let mut link = Link::open(address, network)?;
                let keys = Keys::find(&mut link, name)?;
                Ok(Self::Server(link.into(), keys))
            }
        };
        open().with_context(|| location.to_string())
    }

    pub fn describe(&self) -> Result<Description> {
        match self {
            Self::Memory(filter) => Ok(filter.describe()),
            Self::Server(_, keys) => keys.describe(),
        }
    }

    /// One part in memory.
    pub fn load(self, part: usize, progress: &ProgressBar) -> Result<Local> {
        match self {
            Self::Memory(filter) => Ok(filter),
            Self::Server(mut link, keys) => download(&mut link, &keys.parts[part], progress),
        }
    }

    pub(super) fn dump(&mut self, part: usize, sink: &mut Sink<'_>) -> Result<()> {
        match self {
            Self::Memory(filter) => dump_local(filter, sink),
            Self::Server(link, keys) => dump_key(link, &keys.parts[part], sink),
        }
    }
}

fn dump_local(filter: &Local, sink: &mut Sink<'_>) -> Result<()> {
    match filter {
        Local::Native(filter) => {
            let (stamp, mut cursor) = (super::random() as u32, 1);
            sink(cursor, &filter.dump_header(stamp))?;
            while let Some((next, chunk)) = filter.dump_chunk(cursor, stamp)? {
                sink(next, &chunk)?;
                cursor = next;
            }
            Ok(())
        }
        Local::RedisBloom(filter) => {
            sink(1, &filter.header())?;
            (filter.chunks()).try_for_each(|(cursor, chunk)| sink(cursor, chunk))
        }
    }
}

fn dump_key(link: &mut Link, key: &Key, sink: &mut Sink<'_>) -> Result<()> {
    let kind = key.filter()?.kind;
    // RedisBloom does not notice when a change spoils its dump: a cuckoo entry may move into the
    // part that is dumped already, and a new Bloom layer is not in the header.
    let state = |link: &mut Link| match (key.is_ironbloom, kind) {
        (true, _) => Ok(Value::Nil),
        (false, Kind::Cuckoo) => link.call(&key.name, &command(kind, "INFO", &key.name)),
        (false, _) => Figures::ask(link, kind, "INFO", &key.name)?.get("Number of filters"),
    };
    let (before, mut cursor) = (state(link)?, 0_u64);
    loop {
        let scan = command(kind, "SCANDUMP", &key.name).arg(cursor).take();
        let (next, chunk): (u64, Option<Vec<u8>>) = link.call(&key.name, &scan)?;
        ensure!(
            state(link)? == before,
            "the filter changed in a way that RedisBloom's dump can miss; stop its writers and try again"
        );
        match next {
            0 if cursor == 0 => return dump_local(&empty_cuckoo(link, key)?, sink),
            0 => return Ok(()),
            _ => sink(next, &chunk.unwrap_or_default())?,
        }
        cursor = next;
    }
}

/// RedisBloom dumps nothing of a cuckoo filter that holds no items.
fn empty_cuckoo(link: &mut Link, key: &Key) -> Result<Local> {
    let info = Figures::ask(link, Kind::Cuckoo, "INFO", &key.name)?;
    let bucket_size: u8 = info.get("Bucket size")?;
    let cuckoo = redisbloom::Cuckoo::new(
        info.get::<u64>("Number of buckets")? * u64::from(bucket_size),
        bucket_size,
        info.get("Max iterations")?,
        info.get("Expansion rate")?,
        &mut Unlimited,
    )?;
    Ok(Local::RedisBloom(redisbloom::Filter::Cuckoo(cuckoo)))
}

fn download(link: &mut Link, key: &Key, progress: &ProgressBar) -> Result<Local> {
    let kind = match key.filter()?.kind {
        Kind::Cuckoo => redisbloom::Kind::Cuckoo,
        Kind::Bloom | Kind::Window => redisbloom::Kind::Bloom,
    };
    let (mut native, mut old) = (None::<format::Loader>, None::<redisbloom::Loader>);
    dump_key(link, key, &mut |cursor, chunk| {
        progress.inc(chunk.len() as u64);
        match (&mut native, &mut old) {
            (Some(loader), _) => loader.push(chunk, &mut Unlimited)?,
            (_, Some(loader)) => loader.push(cursor, chunk)?,
            _ if format::is_native(chunk) => native = Some(format::Loader::new(chunk)?),
            _ => old = Some(redisbloom::Loader::new(kind, chunk, &mut Unlimited)?),
        }
        Ok(())
    })?;
    let native = native.and_then(|mut it| it.take_filter().map(Local::Native));
    let old = old.and_then(|it| it.finish().ok().map(Local::RedisBloom));
    native.or(old).context("the server's dump ended early")
}
