//! Items to put in filters: numbered strings, and real words.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;
use std::{env, fs};

/// `prefix` followed by each number.
pub fn items(prefix: &str, numbers: Range<usize>) -> Vec<String> {
    numbers.map(|number| format!("{prefix}{number}")).collect()
}

/// Debian's `wamerican-insane` (from SCOWL) and `wpolish` (from sjp.pl).
pub struct WordLists {
    english: String,
    polish: String,
}

impl WordLists {
    /// The folder that `IRONBLOOM_WORDS` names.
    pub fn folder() -> PathBuf {
        PathBuf::from(env::var_os("IRONBLOOM_WORDS").unwrap_or("/usr/share/dict".into()))
    }

    /// Reads both from their folder.
    pub fn read() -> Self {
        let folder = Self::folder();
        let read = |name| {
            let path = folder.join(name);
            fs::read_to_string(&path).unwrap_or_else(|error| {
                panic!(
                    "{}: {error}; scripts/words.sh prints a folder for IRONBLOOM_WORDS",
                    path.display()
                )
            })
        };
        Self {
            english: read("american-english-insane"),
            polish: read("polish"),
        }
    }

    /// The English words.
    pub fn english(&self) -> Vec<&str> {
        self.english.lines().collect()
    }

    /// The Polish words that are not English words too.
    pub fn only_polish(&self) -> Vec<&str> {
        let english: HashSet<_> = self.english.lines().collect();
        self.polish
            .lines()
            .filter(|word| !english.contains(word))
            .collect()
    }
}
