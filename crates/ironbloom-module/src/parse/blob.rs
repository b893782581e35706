//! The arguments of the bulk commands: many items packed into one blob.

use ironbloom_host::Failure;
use wide::u8x32;

use super::{Token, within};
use crate::refusal::quoted;

const PREFIX_BYTES: usize = size_of::<u32>();

/// Lines are short, so finding all their ends in such a stretch is faster than a search for each.
const SCAN_BYTES: usize = u64::BITS as usize;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Packing {
    Lines,
    Width(usize),
    Prefixed,
}

/// The items of a blob that has been checked whole.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Blob<'a> {
    packing: Packing,
    bytes: &'a [u8],
    /// Where the next item, or its prefix, starts.
    start: usize,
    /// How many items are left.
    len: usize,
    /// How far the search for line ends has come; a multiple of [`SCAN_BYTES`].
    scanned: usize,
    /// A bit for each line end that is left in the stretch last searched.
    line_ends: u64,
}

#[derive(Debug, PartialEq)]
pub struct Bulk<'a> {
    pub creates: bool,
    pub items: Blob<'a>,
}

/// Reads `key [NOCREATE] LINES|WIDTH n|PREFIXED blob`.
pub fn bulk(args: &[impl Token]) -> Result<Bulk<'_>, Failure> {
    let [_key, options @ .., blob] = args else {
        return Err(Failure::Arity);
    };
    let (creates, options) = match options {
        [first, rest @ ..] if first.is("NOCREATE") => (false, rest),
        _ => (true, options),
    };
    let packing = match options {
        [word] if word.is("LINES") => Packing::Lines,
        [word] if word.is("PREFIXED") => Packing::Prefixed,
        [word, width] if word.is("WIDTH") => {
            let bytes = width.integer().and_then(|it| within(it, 1..=u64::MAX));
            let rule = "ERR WIDTH must be a positive number of bytes";
            Packing::Width(bytes.ok_or_else(|| format!("{rule}, not {}", quoted(width.as_ref())))?)
        }
        [word, ..]
            if !["LINES", "WIDTH", "PREFIXED"]
                .iter()
                .any(|name| word.is(name)) =>
        {
            let found = quoted(word.as_ref());
            return Err(format!("ERR expected LINES, WIDTH or PREFIXED, not {found}").into());
        }
        _ => return Err(Failure::Arity),
    };
    let items = Blob::new(packing, blob.as_ref())?;
    items.check_plain_lines()?;
    Ok(Bulk { creates, items })
}

impl<'a> Blob<'a> {
    fn new(packing: Packing, bytes: &'a [u8]) -> Result<Self, String> {
        let size = bytes.len();
        let len = match packing {
            Packing::Lines => {
                let unfinished = bytes.last().is_some_and(|&last| last != b'\n');
                memchr::memchr_iter(b'\n', bytes).count() + usize::from(unfinished)
            }
            Packing::Width(width) if size.is_multiple_of(width) => size / width,
            Packing::Width(width) => {
                return Err(format!(
                    "ERR the blob has {size} bytes, which is not a multiple of the width {width}"
                ));
            }
            Packing::Prefixed => {
                let (mut left, mut len) = (bytes, 0);
                while !left.is_empty() {
                    let start = size - left.len();
                    (_, left) = split_prefixed(left).ok_or_else(|| {
                        format!("ERR the blob ends inside the item that starts at byte {start}")
                    })?;
                    len += 1;
                }
                len
            }
        };
        Ok(Self {
            packing,
            bytes,
            start: 0,
            len,
            scanned: 0,
            line_ends: 0,
        })
    }

    /// Refuses lines as Windows saves them. Their items would each have a stray byte, and then be
    /// absent for every other client.
    fn check_plain_lines(self) -> Result<(), Failure> {
        let stray = match self.packing {
            Packing::Lines if self.bytes.starts_with(b"\xef\xbb\xbf") => "a byte-order mark",
            Packing::Lines if memchr::memmem::find(self.bytes, b"\r\n").is_some() => {
                "CRLF line ends"
            }
            _ => return Ok(()),
        };
        Err(
            format!("ERR the blob has {stray}; convert it, or use PREFIXED to keep those bytes")
                .into(),
        )
    }

    #[inline(always)]
    fn next_line_end(&mut self) -> usize {
        while self.line_ends == 0 {
            let rest = self.bytes.get(self.scanned..).unwrap_or_default();
            self.line_ends = match rest.first_chunk() {
                Some(stretch) => line_ends(stretch),
                None => last_line_ends(rest),
            };
            self.scanned += SCAN_BYTES;
        }
        let end = self.scanned - SCAN_BYTES + self.line_ends.trailing_zeros() as usize;
        self.line_ends &= self.line_ends - 1;
        end
    }
}

#[inline(always)]
fn line_ends(stretch: &[u8; SCAN_BYTES]) -> u64 {
    let halves = stretch.as_chunks::<32>().0;
    let find = |half: [u8; 32]| {
        u8x32::from_array(half)
            .simd_eq(u8x32::splat(b'\n'))
            .to_bitmask()
    };
    u64::from(find(halves[0])) | u64::from(find(halves[1])) << 32
}

/// The end of the blob ends a line too.
#[cold]
fn last_line_ends(rest: &[u8]) -> u64 {
    let mut stretch = [b'\n'; SCAN_BYTES];
    stretch[..rest.len()].copy_from_slice(rest);
    line_ends(&stretch)
}

/// Packs items as `PREFIXED`.
pub fn prefixed<'a>(items: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut blob = Vec::new();
    for item in items {
        blob.extend((item.len() as u32).to_le_bytes());
        blob.extend(item);
    }
    blob
}

#[inline(always)]
fn split_prefixed(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (prefix, rest) = bytes.split_first_chunk::<PREFIX_BYTES>()?;
    rest.split_at_checked(u32::from_le_bytes(*prefix) as usize)
}

impl<'a> Iterator for Blob<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.len = self.len.checked_sub(1)?;
        let (item, framing) = match self.packing {
            Packing::Width(width) => (self.bytes.get(self.start..self.start + width)?, 0),
            Packing::Prefixed => (
                split_prefixed(self.bytes.get(self.start..)?)?.0,
                PREFIX_BYTES,
            ),
            Packing::Lines => (self.bytes.get(self.start..self.next_line_end())?, 1),
        };
        self.start += item.len() + framing;
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl ExactSizeIterator for Blob<'_> {}
