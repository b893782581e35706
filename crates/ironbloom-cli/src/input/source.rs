//! From a file's bytes to its text: decompression, and decoding where it is marked or asked for.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Result, bail};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;

/// The longest signature that is looked for.
const START_BYTES: u64 = 8;

pub fn open(
    path: &Path,
    encoding: Option<&'static Encoding>,
    progress: &ProgressBar,
) -> Result<Box<dyn Read>> {
    let raw: Box<dyn Read> = match path == "-" {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    decode(unpack(progress.wrap_read(raw))?, encoding)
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

fn decode(plain: impl Read + 'static, asked: Option<&'static Encoding>) -> Result<Box<dyn Read>> {
    let (start, mut plain) = peek(plain)?;
    let unmarked = |name| {
        format!(
            "this looks like UTF-16 with no byte-order mark; \
             --encoding {name} converts it, and --encoding utf-8 takes the bytes as they are"
        )
    };
    match (asked, &start[..]) {
        (_, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]) => {
            bail!("this is UTF-32; convert it with iconv -f utf-32 -t utf-8")
        }
        (None, [1..0x80, 0, 1..=0xff, 0, ..]) => bail!(unmarked("utf-16le")),
        (None, [0, 1..=0xff, 0, 1..=0xff, ..]) => bail!(unmarked("utf-16be")),
        _ => {}
    }
    let (encoding, mark_bytes) = Encoding::for_bom(&start).unwrap_or((asked.unwrap_or(UTF_8), 0));
    plain.consume(mark_bytes);
    Ok(match encoding == UTF_8 {
        true => Box::new(plain),
        false => Box::new(BufReader::new(Decoded {
            bytes: plain,
            decoder: Some(encoding.new_decoder_without_bom_handling()),
        })),
    })
}

/// Text as UTF-8. Invalid bytes are an error, because a replacement character makes another item.
///
/// A read needs room for a whole character, which a `BufReader` in front gives it.
struct Decoded<R> {
    bytes: R,
    /// Gone after the end.
    decoder: Option<Decoder>,
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, text: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let bytes = self.bytes.fill_buf()?;
            let is_end = bytes.is_empty();
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, text, is_end);
            self.bytes.consume(read);
            if let DecoderResult::Malformed(..) = result {
                let name = decoder.encoding().name();
                let cause = format!("it has bytes that are not {name}; check --encoding");
                return Err(io::Error::other(cause));
            }
            if is_end {
                self.decoder = None;
            }
            if written > 0 {
                return Ok(written);
            }
        }
        Ok(0)
    }
}
