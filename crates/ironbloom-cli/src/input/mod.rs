//! Items from files or standard input, read on a thread of their own.

mod batch;
mod column;
mod layout;
mod lines;
mod records;
mod source;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::task::Poll;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::Encoding;
use indicatif::ProgressBar;

pub use batch::Batch;

use self::column::Column;
use crate::output::Output;

/// The longest line or CSV row.
const LONGEST_LINE: usize = 16 << 20;

/// The most that is read at once. A batch of this size stays in the CPU's cache.
const READ_BYTES: usize = 128 << 10;

/// Batches that wait to be used. A few even out the two threads' pace.
const QUEUED_BATCHES: usize = 4;

/// UTF-8's. Files that were joined with `cat` have one at the start of each.
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Where the items are, and how to read them.
#[derive(clap::Args, Clone)]
pub struct Input {
    /// Files with an item on each line, plain, gzip or zstd; none or - is standard input
    #[arg(value_name = "INPUT")]
    paths: Vec<PathBuf>,
    /// Read CSV, and take the column with this name, or this number from 1
    #[arg(long, value_name = "NAME|N", help_heading = "Input")]
    column: Option<Column>,
    /// Skip the header, and any title above it, when --column is a number
    #[arg(long, requires = "column", help_heading = "Input")]
    header: bool,
    /// The character between CSV fields, or "tab" [default: a comma, semicolon, tab or |]
    #[arg(long, value_name = "CHAR", requires = "column", value_parser = parse_delimiter, help_heading = "Input")]
    delimiter: Option<u8>,
    /// Convert to UTF-8 from this encoding, such as windows-1252 or utf-16le
    #[arg(long, value_name = "NAME", value_parser = parse_encoding, help_heading = "Input")]
    encoding: Option<&'static Encoding>,
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected one ASCII character, or \"tab\""),
    }
}

fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected an encoding such as windows-1252, iso-8859-2, shift_jis or utf-16le")
}

impl Input {
    /// Starts to read. A misspelt file name fails here, before any filter is changed.
    pub fn read(mut self, output: Output) -> Result<Items> {
        if self.paths.is_empty() {
            self.paths.push("-".into());
        }
        let mut total = Some(0);
        for path in &self.paths {
            total = total.zip(size_of(path)?).map(|(sum, size)| sum + size);
        }
        let is_typed = self.paths.iter().any(|it| it == "-") && io::stdin().is_terminal();
        let progress = match is_typed {
            true => ProgressBar::hidden(),
            false => output.progress(total),
        };
        let (sender, batches) = mpsc::sync_channel(QUEUED_BATCHES);
        let bar = progress.clone();
        thread::spawn(move || {
            let send = |message| sender.send(message).map_err(|_| anyhow!("nobody reads on"));
            let mut emit = |batch: Batch| match batch.is_empty() {
                true => Ok(()),
                false => send(Ok(Some(batch))),
            };
            let mut paths = self.paths.iter();
            let result = paths.try_for_each(|path| self.read_file(path, &bar, &mut emit));
            let _ = send(result.map(|()| None));
        });
        Ok(Items { batches, progress })
    }

    fn read_file(&self, path: &Path, progress: &ProgressBar, emit: &mut Emit<'_>) -> Result<()> {
        let result = source::read(path, self.encoding, progress, |text| match &self.column {
            Some(column) => column::read(text, column, self.delimiter, self.header, emit),
            None => lines::read(text, emit),
        });
        result.with_context(|| match path == "-" {
            true => "standard input".to_owned(),
            false => path.display().to_string(),
        })
    }
}

/// The size of a plain file. A pipe has none.
fn size_of(path: &Path) -> Result<Option<u64>> {
    if path == "-" {
        return Ok(None);
    }
    let metadata = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(!metadata.is_dir(), "{} is a folder", path.display());
    Ok(metadata.is_file().then_some(metadata.len()))
}

type Emit<'a> = dyn FnMut(Batch) -> Result<()> + 'a;

/// The batches of an input, in order.
pub struct Items {
    /// The end is a message of its own, so that a reader that died is not taken for it.
    batches: Receiver<Result<Option<Batch>>>,
    progress: ProgressBar,
}

impl Items {
    /// Waits for the next batch, or the end.
    pub fn next(&mut self) -> Result<Option<Batch>> {
        self.batches.recv().context("the input's reader stopped")?
    }

    /// [`next`](Self::next), unless that would wait.
    pub fn poll(&mut self) -> Poll<Result<Option<Batch>>> {
        match self.batches.try_recv() {
            Ok(message) => Poll::Ready(message),
            Err(TryRecvError::Empty) => Poll::Pending,
            Err(TryRecvError::Disconnected) => Poll::Ready(self.next()),
        }
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}
