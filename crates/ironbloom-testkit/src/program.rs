//! The server program under test, and what its version can do.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fmt, thread};

/// A `redis-server` or `valkey-server`. It prints as its name and version.
#[derive(Clone, Debug)]
pub struct Program {
    path: PathBuf,
    valkey: bool,
    version: (u32, u32, u32),
}

impl Program {
    /// The one that `IRONBLOOM_SERVER` names.
    pub fn under_test() -> &'static Self {
        static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
            Program::at(env::var_os("IRONBLOOM_SERVER").unwrap_or("redis-server".into()))
        });
        &PROGRAM
    }

    /// The one at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let output = Command::new(&path)
            .arg("--version")
            .output()
            .unwrap_or_else(|error| {
                panic!(
                    "{}: {error}; scripts/server.sh prints a path for IRONBLOOM_SERVER",
                    path.display()
                )
            });
        let banner = String::from_utf8_lossy(&output.stdout);
        let version = banner.split(' ').find_map(|word| word.strip_prefix("v="));
        let mut numbers = version.unwrap_or_default().split('.').map(str::parse);
        let mut next = || {
            numbers
                .next()
                .and_then(Result::ok)
                .expect("a version from --version")
        };
        Self {
            path,
            valkey: !banner.starts_with("Redis"),
            version: (next(), next(), next()),
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The command-line client that comes with it.
    pub fn cli(&self) -> PathBuf {
        self.path.with_file_name(if self.valkey {
            "valkey-cli"
        } else {
            "redis-cli"
        })
    }

    /// Whether it is Valkey rather than Redis.
    pub fn is_valkey(&self) -> bool {
        self.valkey
    }

    /// Whether its version is `major.minor` or later. Valkey's numbers go on from Redis 7.2.
    pub fn at_least(&self, major: u32, minor: u32) -> bool {
        self.version >= (major, minor, 0)
    }

    /// Whether it has a feature that came with `major.minor`. If not, this says so in the test
    /// output, and the test goes on to assert what the older server does instead.
    pub fn has(&self, feature: &str, major: u32, minor: u32) -> bool {
        let present = self.at_least(major, minor);
        if !present {
            let thread = thread::current();
            let test = thread.name().unwrap_or("test");
            let note =
                format!("note: {test}: {self} lacks {feature}; checking what it does instead\n");
            // The test harness would swallow `eprintln!`.
            io::stderr()
                .write_all(note.as_bytes())
                .expect("an open standard error");
        }
        present
    }

    /// A module setting's name for `CONFIG`: only Redis 8 has names without the module's prefix.
    pub fn setting(&self, name: &str) -> String {
        if self.at_least(8, 0) && !self.valkey {
            name.to_owned()
        } else {
            format!("bf.{name}")
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.valkey { "Valkey" } else { "Redis" };
        let (major, minor, patch) = self.version;
        write!(formatter, "{name} {major}.{minor}.{patch}")
    }
}
