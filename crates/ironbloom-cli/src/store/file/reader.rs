//! Checks items against a file, reading no more of it than pays.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use ironbloom::format::{SparseFile, framed};

use super::open;
use crate::input::Batch;
use crate::store::{Local, Operation};

/// About what one item costs to look up in a file that is not loaded: one chunk.
const BYTES_PER_LOOKUP: u64 = 512 << 10;

/// Checks items, and loads the whole file only once that is cheaper than reading parts.
pub enum Reader {
    Parts {
        sparse: SparseFile<File>,
        /// The same file, even if a writer has replaced the one at its path since.
        file: BufReader<File>,
        lookups_left: u64,
    },
    Whole(Local),
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = open(path)?;
        let lookups_left = file.get_ref().metadata()?.len() / BYTES_PER_LOOKUP;
        if lookups_left == 0 || framed::is_framed(file.fill_buf()?) {
            return Ok(Self::Whole(Local::read(file)?));
        }
        file.rewind()?;
        Ok(Self::Parts {
            sparse: SparseFile::open(file.get_ref().try_clone()?)?,
            file,
            lookups_left,
        })
    }

    pub fn check(&mut self, batch: &Batch) -> Result<Vec<bool>> {
        match self {
            Self::Whole(filter) => Ok(filter.run(Operation::Check, batch)?),
            Self::Parts {
                sparse,
                lookups_left,
                ..
            } if batch.len() as u64 <= *lookups_left => {
                *lookups_left -= batch.len() as u64;
                let now = SystemTime::now();
                let answers = batch.items().map(|item| Ok(sparse.contains(item, now)?));
                answers.collect()
            }
            Self::Parts { file, .. } => {
                file.rewind()?;
                *self = Self::Whole(Local::read(file)?);
                self.check(batch)
            }
        }
    }
}
