//! The frame around every chunk, and reading and writing the numbers inside it.

use crate::{Error, Result};

/// The format version that this build writes, and the newest that it reads.
pub const VERSION: u32 = 2;

const MAGIC: &[u8; 7] = b"IRONBLM";

/// Magic, role, version, stamp, and the length of the payload.
pub(super) const PREAMBLE_BYTES: usize = 24;
const CHECKSUM_BYTES: usize = 4;

/// So small that sums of a few counts cannot overflow.
const MAX_COUNT: u64 = (1 << 59) - 1;

pub(super) const CUT_SHORT: Error = Error::Damaged("it ends too early");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A whole filter that is still empty.
    Plan = b'P' as isize,
    Header = b'H' as isize,
    Body = b'B' as isize,
    /// One reply of a dump in RedisBloom's layout, framed for a file.
    Framed = b'R' as isize,
}

impl Role {
    /// A chunk says the oldest version that has its form, so that older replicas can take a plan.
    fn version(self) -> u32 {
        match self {
            Self::Plan | Self::Framed => 1,
            Self::Header | Self::Body => VERSION,
        }
    }
}

/// What a chunk says of itself.
#[derive(Clone, Copy)]
pub(super) struct Label {
    pub version: u32,
    pub stamp: u32,
}

/// Whether data begins as a chunk of this format does. RedisBloom's headers never do.
pub fn is_native(data: &[u8]) -> bool {
    data.starts_with(MAGIC)
}

pub(super) fn has_role(data: &[u8], role: Role) -> bool {
    is_native(data) && data.get(MAGIC.len()) == Some(&(role as u8))
}

/// The length of the chunk that starts with this preamble.
pub(super) fn length(preamble: &[u8]) -> Result<u64> {
    let (_, payload_bytes) = read_preamble(&mut Reader(preamble))?;
    let frame_bytes = (PREAMBLE_BYTES + CHECKSUM_BYTES) as u64;
    payload_bytes.checked_add(frame_bytes).ok_or(CUT_SHORT)
}

fn read_preamble(reader: &mut Reader<'_>) -> Result<(Label, u64)> {
    if !is_native(reader.0) {
        return Err(Error::Foreign);
    }
    reader.bytes(MAGIC.len() + 1)?;
    match reader.u32()? {
        version @ 1..=VERSION => {
            let stamp = reader.u32()?;
            Ok((Label { version, stamp }, reader.u64()?))
        }
        other => Err(Error::Version(other)),
    }
}

/// Checks a chunk's frame, and returns its label and payload.
pub(super) fn open(chunk: &[u8], role: Role) -> Result<(Label, Reader<'_>)> {
    let mut reader = Reader(chunk);
    let (label, payload_bytes) = read_preamble(&mut reader)?;
    let payload = reader.bytes(payload_bytes.try_into().map_err(|_| CUT_SHORT)?)?;
    let checksum = reader.u32()?;
    reader.end()?;
    if checksum != crc32fast::hash(&chunk[..chunk.len() - CHECKSUM_BYTES]) {
        return Err(Error::Damaged("the checksum does not match"));
    }
    if !has_role(chunk, role) {
        return Err(Error::Sequence(match role {
            Role::Body | Role::Framed => "expected a data chunk, but this is a header",
            Role::Plan | Role::Header => "expected the header of a dump, but this is not one",
        }));
    }
    Ok((label, Reader(payload)))
}

/// Builds one chunk.
pub(super) struct Writer(Vec<u8>);

impl Writer {
    pub(super) fn new(role: Role, stamp: u32) -> Self {
        let mut writer = Self(Vec::with_capacity(256));
        writer.put(MAGIC).put([role as u8]);
        writer
            .put(role.version().to_le_bytes())
            .put(stamp.to_le_bytes());
        writer.put(0_u64.to_le_bytes());
        writer
    }

    pub(super) fn put(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend_from_slice(bytes.as_ref());
        self
    }

    /// A count that was loaded near the limit may have passed it since, and must still load.
    pub(super) fn count(&mut self, count: u64) -> &mut Self {
        self.put(count.min(MAX_COUNT).to_le_bytes())
    }

    /// For what is faster to write in place than to copy.
    pub(super) fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        let payload_bytes = (self.len() - PREAMBLE_BYTES) as u64;
        self.0[PREAMBLE_BYTES - 8..PREAMBLE_BYTES].copy_from_slice(&payload_bytes.to_le_bytes());
        self.put(crc32fast::hash(&self.0).to_le_bytes());
        self.0
    }
}

/// The part of a payload that is not read yet.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or(CUT_SHORT)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.bytes(N)?.try_into().map_err(|_| CUT_SHORT)
    }

    pub(super) fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub(super) fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(super) fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub(super) fn count(&mut self) -> Result<u64> {
        let count = self.u64()?;
        ensure(count <= MAX_COUNT, "a count is impossibly large")?;
        Ok(count)
    }

    pub(super) fn end(&self) -> Result<()> {
        ensure(self.0.is_empty(), "bytes follow its end")
    }
}

pub(super) fn ensure(holds: bool, damage: &'static str) -> Result<()> {
    holds.then_some(()).ok_or(Error::Damaged(damage))
}
