//! The arguments of the bulk commands: many items packed into one blob.

use ironbloom_host::Failure;

use super::{Token, within};
use crate::refusal::quoted;

const PREFIX_BYTES: usize = size_of::<u32>();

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
    rest: &'a [u8],
    len: usize,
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
    Ok(Bulk { creates, items })
}

impl<'a> Blob<'a> {
    fn new(packing: Packing, rest: &'a [u8]) -> Result<Self, String> {
        let size = rest.len();
        let len = match packing {
            Packing::Lines => {
                let unfinished = rest.last().is_some_and(|&last| last != b'\n');
                memchr::memchr_iter(b'\n', rest).count() + usize::from(unfinished)
            }
            Packing::Width(width) if size.is_multiple_of(width) => size / width,
            Packing::Width(width) => {
                return Err(format!(
                    "ERR the blob has {size} bytes, which is not a multiple of the width {width}"
                ));
            }
            Packing::Prefixed => {
                let (mut left, mut len) = (rest, 0);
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
        Ok(Self { packing, rest, len })
    }

    /// A blob of the same packing that holds the first `count` items.
    pub fn first(self, count: usize) -> &'a [u8] {
        let mut after = self;
        after.by_ref().take(count).for_each(drop);
        &self.rest[..self.rest.len() - after.rest.len()]
    }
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
        let item;
        (item, self.rest) = match self.packing {
            Packing::Width(width) => self.rest.split_at_checked(width)?,
            Packing::Prefixed => split_prefixed(self.rest)?,
            Packing::Lines => match memchr::memchr(b'\n', self.rest) {
                Some(end) => (&self.rest[..end], &self.rest[end + 1..]),
                None => (self.rest, &[][..]),
            },
        };
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl ExactSizeIterator for Blob<'_> {}
