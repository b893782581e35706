//! What the program prints: results, summaries and progress.

use std::fmt::Display;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::FileTypeExt;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

/// Whoever read standard output has gone, as `head` does. It ends the program quietly.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub struct Closed;

/// Writes to standard output at once.
pub fn write(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Closed.into()),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes a line to standard output.
pub fn line(text: impl Display) -> Result<()> {
    write(format!("{text}\n").as_bytes())
}

/// Writes a line to standard error, whose failure there is nowhere to report.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Lines up rows of cells in columns.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let line = |row: &[String; N]| {
        let pad = |column: usize| format!("{:1$}", row[column], width(column).unwrap_or(0));
        let cells: Vec<_> = (0..N).map(pad).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Somebody's bytes for a message, cut short and with nothing that a terminal would obey.
pub fn printable(bytes: &[u8]) -> String {
    const MOST: usize = 200;
    let mut text = String::new();
    for character in String::from_utf8_lossy(&bytes[..bytes.len().min(MOST)]).chars() {
        match character.is_control() {
            true => text.extend(character.escape_debug()),
            false => text.push(character),
        }
    }
    text + if bytes.len() > MOST { "…" } else { "" }
}

/// How to report.
#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print the result or summary as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Print no progress bar or summary
    #[arg(short, long, global = true)]
    quiet: bool,
}

impl Output {
    /// The answer of a command that only reports.
    pub fn result(self, text: impl Display, json: Value) -> Result<()> {
        if self.json { line(json) } else { line(text) }
    }

    /// What a command that changes a filter did.
    pub fn summary(self, text: impl Display, json: Value) -> Result<()> {
        if self.json {
            return line(json);
        }
        if !self.quiet {
            note(text);
        }
        Ok(())
    }

    /// The summary of a command whose standard output is items. Scripts expect silence of those.
    pub fn aside(self, text: impl Display, json: Value) {
        if self.json {
            note(json);
        } else if !self.quiet && io::stderr().is_terminal() {
            note(text);
        }
    }

    /// The same settings for a command that prints items. A bar would garble them on a terminal,
    /// which is also where a pipe may lead.
    pub fn among_items(self) -> Self {
        let is_pipe = fs::metadata("/dev/stdout").is_ok_and(|it| it.file_type().is_fifo());
        let quiet = self.quiet || is_pipe || io::stdout().is_terminal();
        Self { quiet, ..self }
    }

    /// A bar of bytes, drawn only on a terminal and erased when it is dropped.
    pub fn progress(self, total: Option<u64>) -> ProgressBar {
        if self.quiet || !io::stderr().is_terminal() {
            return ProgressBar::hidden();
        }
        let template = match total {
            Some(_) => "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
            None => "{spinner} {bytes}, {bytes_per_sec}",
        };
        let bar = ProgressBar::new(total.unwrap_or(u64::MAX))
            .with_style(ProgressStyle::with_template(template).expect("a valid template"))
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(100));
        bar
    }
}
