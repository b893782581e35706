//! From a file's bytes to its text: decompression, and decoding where it is marked or asked for.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_rw::{DecodingReader, MalformedError};
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;

/// The longest signature that is looked for.
const START_BYTES: u64 = 8;

/// Gives `consume` the text. Bytes that are invalid in an encoding being converted are an error,
/// because a replacement character would make another item.
pub fn read(
    path: &Path,
    asked: Option<&'static Encoding>,
    progress: &ProgressBar,
    consume: impl FnOnce(&mut dyn Read) -> Result<()>,
) -> Result<()> {
    let raw: Box<dyn Read> = match path == "-" {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    let (start, mut plain) = peek(unpack(progress.wrap_read(raw))?)?;
    let (encoding, mark_bytes) = encoding_of(&start, asked)?;
    plain.consume(mark_bytes);
    if encoding == UTF_8 {
        return consume(&mut plain);
    }
    let decoder = encoding.new_decoder_without_bom_handling();
    consume(&mut DecodingReader::new(plain, decoder)).map_err(|error| {
        match error.downcast_ref().and_then(MalformedError::wrapped_in) {
            Some(_) => anyhow!(
                "it has bytes that are not {}; check --encoding",
                encoding.name()
            ),
            None => error,
        }
    })
}

/// The first bytes, and a reader of all. It waits for no more than a line from a slow pipe.
fn peek(reader: impl Read) -> io::Result<(Vec<u8>, impl BufRead)> {
    let (mut reader, mut start) = (BufReader::new(reader), Vec::new());
    (reader.by_ref().take(START_BYTES)).read_until(b'\n', &mut start)?;
    // With what has arrived besides, so that the first batch is not cut short.
    let arrived = reader.buffer().len();
    start.extend_from_slice(reader.buffer());
    reader.consume(arrived);
    Ok((start.clone(), Cursor::new(start).chain(reader)))
}

/// By content, because standard input has no name.
fn unpack(raw: impl Read + 'static) -> Result<Box<dyn Read>> {
    let (start, raw) = peek(raw)?;
    Ok(match start[..] {
        [0x1f, 0x8b, 0x08, ..] => Box::new(MultiGzDecoder::new(raw)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::with_buffer(raw)?)
        }
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            bail!("this is a zip archive or a spreadsheet; unpack it, or save it as CSV")
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            bail!("only gzip and zstd are unpacked; pipe this through xzcat or bzcat")
        }
        _ => Box::new(raw),
    })
}

/// The encoding, and the length of its byte-order mark.
fn encoding_of(
    start: &[u8],
    asked: Option<&'static Encoding>,
) -> Result<(&'static Encoding, usize)> {
    let unmarked = |name| {
        format!(
            "this looks like UTF-16 with no byte-order mark; \
             --encoding {name} converts it, and --encoding utf-8 takes the bytes as they are"
        )
    };
    match (asked, start) {
        (_, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]) => {
            bail!("this is UTF-32; convert it with iconv -f utf-32 -t utf-8")
        }
        (None, [1..0x80, 0, 1..=0xff, 0, ..]) => bail!(unmarked("utf-16le")),
        (None, [0, 1..=0xff, 0, 1..=0xff, ..]) => bail!(unmarked("utf-16be")),
        _ => Ok(Encoding::for_bom(start).unwrap_or((asked.unwrap_or(UTF_8), 0))),
    }
}
