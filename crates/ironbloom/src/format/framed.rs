//! A filter of [RedisBloom's layout](crate::redisbloom) in a file.
//!
//! Its dump has no mark, kind or checksum of its own, so each part goes into a chunk's frame. The
//! payload is the kind (1 for Bloom, 2 for cuckoo), the part's cursor in 8 bytes, and the part.
//!
//! ```
//! use ironbloom::redisbloom::{Bloom, Filter};
//! use ironbloom::{Insert, Lookup, Unlimited, format::framed};
//!
//! let mut bloom = Bloom::new(100, 0.01, 2, true, &mut Unlimited)?;
//! bloom.insert("ada")?;
//! let mut file = Vec::new();
//! framed::write(&Filter::Bloom(bloom), &mut file)?;
//!
//! assert!(framed::is_framed(&file));
//! let Filter::Bloom(copy) = framed::read(file.as_slice())? else { unreachable!() };
//! assert!(copy.contains("ada"));
//! assert!(framed::read(&file[..file.len() - 1]).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::io::{self, Read, Write};

use super::chunk::{self, Role, Writer, ensure};
use super::file::read_chunk;
use crate::redisbloom::{Filter, Kind, Loader};
use crate::{Error, Unlimited};

const HEADER_CURSOR: u64 = 1;

/// Whether a file that starts with these bytes, of which 8 are enough, is for [`read`].
pub fn is_framed(start: &[u8]) -> bool {
    chunk::has_role(start, Role::Framed)
}

/// Writes a filter.
pub fn write(filter: &Filter, mut file: impl Write) -> io::Result<()> {
    let kind = match filter.kind() {
        Kind::Bloom => 1,
        Kind::Cuckoo => 2,
    };
    let header = filter.header();
    let mut parts = std::iter::once((HEADER_CURSOR, header.as_slice())).chain(filter.chunks());
    parts.try_for_each(|(cursor, part)| {
        let mut writer = Writer::new(Role::Framed, 0);
        writer.put([kind]).put(cursor.to_le_bytes()).put(part);
        file.write_all(&writer.finish())
    })
}

/// Reads a filter, which must be all that `file` holds.
pub fn read(mut file: impl Read) -> io::Result<Filter> {
    let mut buffer = Vec::new();
    let (kind, _, header) = open(read_chunk(&mut file, &mut buffer, Role::Header)?)?;
    let mut loader = Loader::new(kind, header, &mut Unlimited)?;
    loop {
        let (_, cursor, part) = open(read_chunk(&mut file, &mut buffer, Role::Body)?)?;
        ensure(loader.push(cursor, part).is_ok(), "a chunk does not fit")?;
        match loader.finish() {
            Ok(filter) => {
                ensure(file.read(&mut [0])? == 0, "bytes follow its end")?;
                return Ok(filter);
            }
            Err(unfinished) => loader = *unfinished,
        }
    }
}

fn open(chunk: &[u8]) -> Result<(Kind, u64, &[u8]), Error> {
    let (_, mut payload) = chunk::open(chunk, Role::Framed)?;
    let kind = match payload.u8()? {
        1 => Kind::Bloom,
        2 => Kind::Cuckoo,
        _ => return Err(Error::Damaged("the kind of filter is unknown")),
    };
    Ok((kind, payload.u64()?, payload.0))
}
