//! Makes items of the values in one column of a CSV file.

use std::io::Read;
use std::mem;
use std::num::NonZeroUsize;
use std::str::FromStr;

use anyhow::{Result, bail, ensure};

use super::layout::Layout;
use super::records::{Record, Records};
use super::{Batch, Emit, READ_BYTES};
use crate::output::printable;

#[derive(Clone)]
pub enum Column {
    Name(String),
    Number(NonZeroUsize),
}

impl FromStr for Column {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse().map(NonZeroUsize::new) {
            Ok(number) => number.map(Self::Number).ok_or("columns count from 1"),
            Err(_) if text.trim().is_empty() => Err("expected a name or a number"),
            Err(_) => Ok(Self::Name(text.trim().to_owned())),
        }
    }
}

pub fn read(
    mut text: impl Read,
    column: &Column,
    delimiter: Option<u8>,
    has_header: bool,
    emit: &mut Emit<'_>,
) -> Result<()> {
    let mut buffer = Vec::new();
    (text.by_ref().take(READ_BYTES as u64)).read_to_end(&mut buffer)?;
    if buffer.trim_ascii().is_empty() && buffer.len() < READ_BYTES {
        return Ok(());
    }
    let mut layout = Layout::find(&buffer, column, delimiter, has_header)?;

    let (mut records, mut batch) = (Records::new(layout.delimiter), Batch::default());
    let mut count = buffer.len();
    buffer.resize(READ_BYTES, 0);
    while count > 0 {
        records.feed(&buffer[..count], |row| layout.take(&row, &mut batch))?;
        emit(mem::take(&mut batch))?;
        count = text.read(&mut buffer)?;
    }
    records.finish(|row| layout.take(&row, &mut batch))?;
    emit(batch)
}

impl Layout {
    fn take(&mut self, row: &Record<'_>, batch: &mut Batch) -> Result<()> {
        if self.rows_to_skip > 0 {
            self.rows_to_skip -= 1;
            return Ok(());
        }
        let shown = || printable(&row.fields().collect::<Vec<_>>().join(&self.delimiter));
        let mut beyond = (self.width..row.width()).filter_map(|index| row.field(index));
        // A delimiter in a value without quotes moves the later values into the wrong columns.
        ensure!(
            beyond.all(|field| field.trim_ascii().is_empty()),
            "line {} has {} fields, where the file has {}; check its quotes and --delimiter: {}",
            row.line,
            row.width(),
            self.width,
            shown()
        );
        let Some(mut value) = row.field(self.index) else {
            let column = self.index + 1;
            bail!("line {} has no column {column}: {}", row.line, shown());
        };
        if self.is_padded {
            value = value.trim_ascii();
            ensure!(
                !value.starts_with(b"\""),
                "line {} has a space before a quote, which CSV does not allow: {}",
                row.line,
                shown()
            );
        }
        if !value.is_empty() {
            batch.push(value);
        }
        Ok(())
    }
}
