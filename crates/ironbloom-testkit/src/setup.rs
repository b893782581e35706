//! How a server is to be started: its program, module, configuration and data files.

use std::path::{self, Path, PathBuf};
use std::{env, fmt, fs};

use crate::{Program, Server, checkout};

/// The module that a server loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Module {
    /// From `IRONBLOOM_SO`, or the root of the checkout.
    Ironbloom,
    /// From `REDISBLOOM_SO`. A test that loads it is `#[ignore = "needs REDISBLOOM_SO"]`.
    RedisBloom,
}

impl Module {
    /// The module's file, if it is named and exists.
    pub fn find(self) -> Option<PathBuf> {
        let path = match self {
            Self::Ironbloom => {
                env::var_os("IRONBLOOM_SO").map_or(checkout().join("ironbloom.so"), PathBuf::from)
            }
            Self::RedisBloom => env::var_os("REDISBLOOM_SO")?.into(),
        };
        path::absolute(path).ok().filter(|path| path.is_file())
    }

    /// The module's file.
    pub fn path(self) -> PathBuf {
        self.find().expect(match self {
            Self::Ironbloom => "ironbloom.so should exist: run make, or set IRONBLOOM_SO",
            Self::RedisBloom => "REDISBLOOM_SO should name RedisBloom's module",
        })
    }
}

impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ironbloom => "ironbloom",
            Self::RedisBloom => "RedisBloom",
        })
    }
}

/// A server to be started. By default it has ironbloom, saves only when told to, and allows `DEBUG`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Setup {
    pub(crate) program: Program,
    module: Option<Module>,
    load_arguments: String,
    lines: Vec<String>,
    pub(crate) environment: Vec<(String, String)>,
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            program: Program::under_test().clone(),
            module: Some(Module::Ironbloom),
            load_arguments: String::new(),
            lines: Vec::new(),
            environment: Vec::new(),
            files: Vec::new(),
        }
    }
}

impl Setup {
    /// Runs another server program than the one under test.
    pub fn program(mut self, program: Program) -> Self {
        self.program = program;
        self
    }

    /// Loads another module, or with `None` no module.
    pub fn module(mut self, module: impl Into<Option<Module>>) -> Self {
        self.module = module.into();
        self
    }

    /// Sets what follows the module's path on the `loadmodule` line.
    pub fn load_arguments(mut self, arguments: &str) -> Self {
        arguments.clone_into(&mut self.load_arguments);
        self
    }

    /// Adds a line to the configuration file.
    pub fn config(mut self, line: impl Into<String>) -> Self {
        self.lines.push(line.into());
        self
    }

    /// Sets a variable in the server's environment.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Turns the append-only file on. Each write reaches the kernel before its reply, so it
    /// survives [`Server::kill`] without a slow `fsync`.
    pub fn aof(self, rdb_preamble: bool) -> Self {
        self.config("appendonly yes")
            .config("appendfsync no")
            .config(format!(
                "aof-use-rdb-preamble {}",
                if rdb_preamble { "yes" } else { "no" }
            ))
    }

    /// Puts a file, such as `dump.rdb` or `appendonly.aof`, into the server's folder before it starts.
    pub fn file(mut self, name: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) -> Self {
        self.files.push((name.into(), contents.into()));
        self
    }

    /// Starts the server, and waits until it has loaded its data.
    #[track_caller]
    pub fn start(self) -> Server {
        self.try_start()
            .unwrap_or_else(|log| panic!("the server did not start:\n{log}"))
    }

    /// Starts a node of a cluster. It also listens 10,000 above its port, which may be taken or out
    /// of range, so this tries other ports.
    #[track_caller]
    pub fn start_node(self) -> Server {
        let setup = self.config("cluster-enabled yes");
        let mut tries = (0..100).map(|_| setup.clone().try_start());
        tries.find_map(Result::ok).expect("a free pair of ports")
    }

    /// Starts the server, or returns its log if it exits instead.
    pub fn try_start(self) -> Result<Server, String> {
        Server::launch(self)
    }

    pub(crate) fn write_files(&mut self, folder: &Path) {
        for (name, contents) in self.files.drain(..) {
            fs::write(folder.join(name), contents).expect("a writable temporary folder");
        }
    }

    pub(crate) fn configuration(&self, port: u16) -> String {
        let mut lines = vec![format!(
            "bind 127.0.0.1\nport {port}\nsave \"\"\nrepl-diskless-sync-delay 0"
        )];
        if self.program.at_least(7, 0) {
            // Not `local`: Redis 8 then makes a system call whenever a module reads its context flags.
            lines.push("enable-debug-command yes".to_owned());
        }
        if let Some(module) = self.module {
            lines.push(format!(
                "loadmodule \"{}\" {}",
                module.path().display(),
                self.load_arguments
            ));
        }
        lines.extend_from_slice(&self.lines);
        lines.join("\n") + "\n"
    }
}
