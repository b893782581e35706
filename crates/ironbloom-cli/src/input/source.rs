//! From a file's bytes to its text: decompression, and decoding where it is marked or asked for.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Result, bail};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;

pub fn open(
    path: &Path,
    encoding: Option<&'static Encoding>,
    progress: &ProgressBar,
) -> Result<impl Read + use<>> {
    let raw: Box<dyn Read> = match path == "-" {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    let mut raw = BufReader::new(progress.wrap_read(raw));
    // By content, because standard input has no name.
    let plain: Box<dyn Read> = match raw.fill_buf()? {
        [0x1f, 0x8b, 0x08, ..] => Box::new(MultiGzDecoder::new(raw)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::with_buffer(raw)?)
        }
        [b'P', b'K', 3, 4, ..] => {
            bail!("this is a zip archive or a spreadsheet; unpack it, or save it as CSV")
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            bail!("only gzip and zstd are unpacked; pipe this through xzcat or bzcat")
        }
        _ => Box::new(raw),
    };
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(encoding.filter(|encoding| *encoding != UTF_8))
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(plain))
}
