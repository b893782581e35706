//! Filters in files.

mod reader;
mod writer;

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::Path;

use anyhow::{Result, bail};
use ironbloom::format::{self, framed};

pub use reader::Reader;
pub use writer::Writer;

use super::Local;

fn open(path: &Path) -> Result<BufReader<File>> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("there is no such filter"),
        file => Ok(BufReader::new(file?)),
    }
}

pub fn read(path: &Path) -> Result<Local> {
    Ok(Local::read(open(path)?)?)
}

/// Whether a file holds something else than a filter. A damaged filter is still one.
pub fn is_foreign(path: &Path) -> Result<bool> {
    let mut file = open(path)?;
    let start = file.fill_buf()?;
    Ok(!(start.is_empty() || format::is_native(start) || framed::is_framed(start)))
}
