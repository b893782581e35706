//! Runs the program in a folder of its own.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use ironbloom_testkit::{Server, items};
use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_ironbloom");

pub struct Shell(TempDir);

pub struct Ran(pub Output);

/// A run whose standard input is still open.
pub struct Running(pub Child, BufReader<ChildStdout>);

impl Shell {
    /// The folder has the files `members` and `strangers`, of 10,000 lines each.
    pub fn new() -> Self {
        let shell = Self(TempDir::new().unwrap());
        shell.write("members", lines(0..10_000));
        shell.write("strangers", lines(10_000..20_000));
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command.env_remove("IRONBLOOM_PASSWORD");
        command.env_remove("REDISCLI_AUTH");
        command
    }

    /// The arguments are split at spaces.
    pub fn command(&self, arguments: impl AsRef<str>) -> Command {
        let mut command = self.program(PROGRAM);
        command.args(arguments.as_ref().split_whitespace());
        command
    }

    pub fn run(&self, arguments: impl AsRef<str>) -> Ran {
        Ran(self.command(arguments).output().unwrap())
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, arguments: impl AsRef<str>) -> Ran {
        self.write("stdin", input);
        let stdin = fs::File::open(self.path("stdin")).unwrap();
        Ran(self.command(arguments).stdin(stdin).output().unwrap())
    }

    pub fn start(&self, arguments: impl AsRef<str>) -> Running {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        Running(child, stdout)
    }

    /// Those that `--help` lists.
    pub fn subcommands(&self) -> Vec<String> {
        let help = self.run("--help").ok();
        let rows = help.split_once("Commands:\n").unwrap().1.lines();
        let names = rows.map_while(|row| row.split_whitespace().next());
        let names = names.filter(|name| *name != "help");
        names.map(String::from).collect()
    }

    #[track_caller]
    pub fn present(&self, filter: &str, input: &str) -> usize {
        let ran = self.run(format!("check {filter} {input} --count"));
        let count = String::from_utf8_lossy(&ran.0.stdout).trim().parse();
        count.unwrap_or_else(|_| panic!("{}", ran.stderr()))
    }

    #[track_caller]
    pub fn info(&self, filter: &str) -> Value {
        self.run(format!("info {filter} --json")).json()
    }
}

impl Ran {
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> String {
        assert_eq!(self.0.status.code(), Some(status), "{}", self.stderr());
        String::from_utf8_lossy(&self.0.stdout).into_owned()
    }

    #[track_caller]
    pub fn ok(&self) -> String {
        self.exits(0)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails_with(&self, words: &str) -> String {
        self.exits(2);
        assert!(self.stderr().contains(words), "{}", self.stderr());
        self.stderr()
    }
}

impl Running {
    pub fn send(&mut self, text: impl AsRef<[u8]>) {
        let stdin = self.0.stdin.as_mut().unwrap();
        stdin.write_all(text.as_ref()).unwrap();
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        line
    }

    /// Closes its input and waits for it.
    pub fn finish(mut self) -> Ran {
        self.0.stdout = Some(self.1.into_inner());
        Ran(self.0.wait_with_output().unwrap())
    }
}

pub fn lines(numbers: Range<usize>) -> String {
    items("item", numbers).join("\n") + "\n"
}

pub fn url(server: &Server) -> String {
    format!("redis://127.0.0.1:{}", server.port())
}

pub fn key(server: &Server, name: &str) -> String {
    format!("{}#{name}", url(server))
}
