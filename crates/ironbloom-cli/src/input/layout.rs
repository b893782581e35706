//! Finds a CSV file's delimiter, header and column in its first rows.

use std::cmp::Reverse;
use std::num::NonZeroUsize;

use anyhow::{Context, Result, bail};

use super::column::Column;
use super::records::Records;
use crate::output::{self, printable};

const DELIMITERS: &[u8] = b",;\t|";

/// The rows in which the header and the delimiter are looked for.
const SAMPLE_ROWS: usize = 50;

/// Where a file has its items.
pub struct Layout {
    pub delimiter: u8,
    /// The header, and any title above it.
    pub rows_to_skip: usize,
    pub index: usize,
    pub width: usize,
    /// Spaces in the first row show that spaces around values are padding too.
    pub is_padded: bool,
}

/// The first rows of a file, as one delimiter splits them.
struct Sample {
    delimiter: u8,
    rows: Vec<Vec<Vec<u8>>>,
}

impl Layout {
    pub fn find(
        start: &[u8],
        column: &Column,
        delimiter: Option<u8>,
        has_header: bool,
    ) -> Result<Self> {
        let delimiters = delimiter.as_ref().map_or(DELIMITERS, std::slice::from_ref);
        let samples = delimiters.iter().map(|&it| Sample::of(start, it));
        let samples = samples.collect::<Result<Vec<_>>>()?;
        match column {
            Column::Name(name) => find_name(&samples, name, start),
            Column::Number(number) => find_number(&samples, *number, has_header),
        }
    }
}

impl Sample {
    fn of(text: &[u8], delimiter: u8) -> Result<Self> {
        let mut rows = Vec::new();
        Records::new(delimiter).feed(&[text, b"\n"].concat(), |row| {
            if rows.len() < SAMPLE_ROWS {
                rows.push(row.fields().map(<[u8]>::to_vec).collect());
            }
            Ok(())
        })?;
        Ok(Self { delimiter, rows })
    }

    /// The number of fields that most rows have, and how many have it.
    fn usual_width(&self) -> (usize, usize) {
        let widths = || self.rows.iter().map(Vec::len);
        let tallies = widths().map(|width| (widths().filter(|it| *it == width).count(), width));
        let (rows, width) = tallies.max().unwrap_or((0, 1));
        (width, rows)
    }

    /// The rows with cells that read `name`. The exact spelling goes before another case.
    fn headers(&self, name: &str) -> impl Iterator<Item = (usize, Vec<usize>)> {
        self.rows
            .iter()
            .enumerate()
            .filter_map(move |(number, row)| {
                let text = |index: usize| String::from_utf8_lossy(row[index].trim_ascii());
                let mut matches: Vec<_> = (0..row.len())
                    .filter(|&index| text(index).to_lowercase() == name.to_lowercase())
                    .collect();
                if matches.iter().any(|&index| text(index) == name) {
                    matches.retain(|&index| text(index) == name);
                }
                (!matches.is_empty()).then_some((number, matches))
            })
    }
}

/// A title has only its first cell filled, however many a spreadsheet pads it to.
fn may_be_title(row: &[Vec<u8>]) -> bool {
    row.iter().skip(1).all(|cell| cell.trim_ascii().is_empty())
}

fn find_name(samples: &[Sample], name: &str, text: &[u8]) -> Result<Layout> {
    let headers = (samples.iter()).flat_map(|it| it.headers(name).map(move |found| (it, found)));
    let (sample, (row, matches)) = headers
        .min_by_key(|(sample, (row, _))| {
            let cells = &sample.rows[*row];
            (may_be_title(cells), *row, Reverse(cells.len()))
        })
        .with_context(|| {
            let lines = text.split(|byte| b"\r\n".contains(byte));
            let first = lines.filter(|line| !line.is_empty()).take(3);
            let shown: String = first.map(|it| format!("\n  {}", printable(it))).collect();
            format!(
                "no column is named \"{name}\"; check the name, --delimiter and --encoding. \
                 The input begins:{shown}"
            )
        })?;
    let &[index] = matches.as_slice() else {
        let (first, second) = (matches[0] + 1, matches[1] + 1);
        bail!("columns {first} and {second} are both named \"{name}\"; pick one by its number");
    };
    let header = &sample.rows[row];
    Ok(Layout {
        delimiter: sample.delimiter,
        rows_to_skip: row + 1,
        index,
        width: header.len(),
        is_padded: header[index].trim_ascii() != header[index],
    })
}

fn find_number(samples: &[Sample], number: NonZeroUsize, has_header: bool) -> Result<Layout> {
    let mut fitting = samples.iter().filter(|sample| {
        let (width, rows) = sample.usual_width();
        width > 1 && 2 * rows >= sample.rows.len()
    });
    let sample = fitting.next().unwrap_or(&samples[0]);
    if let Some(other) = fitting.next() {
        let (first, second) = (char::from(sample.delimiter), char::from(other.delimiter));
        bail!(
            "either {first:?} or {second:?} could separate the fields; say which with --delimiter"
        );
    }
    let (index, usual_width) = (number.get() - 1, sample.usual_width().0);
    let is_of_table = |row: &Vec<Vec<u8>>| usual_width == 1 || !may_be_title(row);
    let first = sample.rows.iter().position(is_of_table).unwrap_or(0);
    let first_row = sample.rows.get(first).map_or(&[][..], Vec::as_slice);
    // Gaps are the mark of a row of group names, which has the real header below it.
    let has_gaps = (first_row.iter().skip(1)).any(|cell| cell.trim_ascii().is_empty());
    if has_header && (first > 0 || has_gaps) {
        let header = printable(&first_row.join(&sample.delimiter));
        output::note(format_args!(
            "taking this row for the header, and all below it for data; \
             if it is not, give --column a name: {header}"
        ));
    }
    let starts_with_space = |cell: &Vec<u8>| cell.starts_with(b" ");
    Ok(Layout {
        delimiter: sample.delimiter,
        rows_to_skip: if has_header { first + 1 } else { 0 },
        index,
        width: usual_width.max(first_row.len()),
        is_padded: index > 0 && first_row.iter().skip(1).all(starts_with_space),
    })
}
