//! The jobs that are measured, and their inputs.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use ironbloom_bench::settled_memory;
use ironbloom_bench::table::verdict;
use ironbloom_testkit::{Client, Module, Server, WordLists};
use tempfile::TempDir;

use crate::process::Cost;

/// Millions of lines a second, on a file.
const FILE_TARGET: f64 = 25.0;
/// Times faster and smaller than awk.
const DEDUP_TARGET: f64 = 10.0;
/// Times faster than `redis-cli --pipe` into RedisBloom.
const LOAD_TARGET: f64 = 5.0;

/// The items of each `BF.MADD`.
const BATCH: usize = 1000;

pub struct Bench {
    pub program: PathBuf,
    pub folder: TempDir,
    pub runs: u64,
    pub shrink: u64,
}

impl Bench {
    /// Adds addresses to a reserved file, then checks them and as many others.
    pub fn file(&self, name: &str, lines: u64) {
        let lines = lines.div_ceil(self.shrink);
        let (members, strangers) = (self.addresses(0..lines), self.addresses(lines..2 * lines));
        let path = self.folder.path().join(name);
        let filter = path.to_str().expect("a folder named in UTF-8");
        let (mut adds, mut hits, mut misses) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..self.runs {
            let _ = fs::remove_file(filter);
            self.reserve(filter, lines);
            adds.push(Cost::of(self.ironbloom(["add", filter]).arg(&members)));
            hits.push(Cost::of(self.ironbloom(["check", filter]).arg(&members)));
            misses.push(Cost::of(self.ironbloom(["check", filter]).arg(&strangers)));
        }
        let size = fs::metadata(filter).expect("the filter's file").len();
        let accuracy = self.accuracy(filter, size, lines);
        for (work, costs, more) in [
            ("add to a file", adds, format!("; {accuracy}")),
            ("check members in it", hits, String::new()),
            ("check strangers in it", misses, String::new()),
        ] {
            let cost = Cost::median(&costs).expect("a run");
            let is_met = cost.million_a_second(lines) >= FILE_TARGET;
            let speed = verdict(&format!("target {FILE_TARGET}"), Some(is_met));
            cost.print(name, work, lines, &(speed + &more));
        }
    }

    pub fn dedup(&self) {
        let open = || File::open(WordLists::folder().join("polish")).expect("the Polish words");
        let words = || BufReader::new(open()).split(b'\n');
        let lines = (words().count() as u64).div_ceil(self.shrink);
        let input = self.write("words", |file| {
            let mut words = words().take(lines as usize);
            words.try_for_each(|word| file.write_all(&[word?, vec![b'\n']].concat()))
        });
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..self.runs {
            ours.push(Cost::of(self.ironbloom(["dedup"]).arg(&input)));
            let mut awk = Command::new("awk");
            awk.env("LC_ALL", "C").arg("!seen[$0]++");
            theirs.push(Cost::of(awk.arg(&input)));
        }
        let (ours, theirs) = Cost::median(&ours)
            .zip(Cost::median(&theirs))
            .expect("a run");
        let faster = times(theirs.seconds / ours.seconds, "faster", DEDUP_TARGET);
        let smaller = times(theirs.peak_bytes / ours.peak_bytes, "smaller", DEDUP_TARGET);
        theirs.print("cli-dedup", "`awk '!seen[$0]++'`", lines, "");
        ours.print("cli-dedup", "dedup", lines, &format!("{faster}; {smaller}"));
    }

    /// Loads addresses into a reserved key. `redis-cli` gets its commands encoded beforehand.
    pub fn server(&self, name: &str, lines: u64) {
        let lines = lines.div_ceil(self.shrink);
        let members = self.addresses(0..lines);
        let commands = Module::RedisBloom.find().map(|_| self.commands(lines));
        let (mut ours, mut theirs, mut accuracy) = (Vec::new(), Vec::new(), None);
        for _ in 0..self.runs {
            let server = Server::start();
            let empty = settled_memory(&server);
            let filter = format!("redis://127.0.0.1:{}#f", server.port());
            self.reserve(&filter, lines);
            ours.push(Cost::of(self.ironbloom(["add", &filter]).arg(&members)));
            let size = (settled_memory(&server) - empty) as u64;
            accuracy.get_or_insert_with(|| self.accuracy(&filter, size, lines));

            let Some(commands) = &commands else { continue };
            let server = Server::setup().module(Module::RedisBloom).start();
            server
                .client()
                .run(format!("BF.RESERVE f 0.01 {lines}"))
                .ok();
            let mut pipe = Command::new(server.program().cli());
            pipe.args(["--pipe", "-p", &server.port().to_string()]);
            theirs.push(Cost::of(pipe.stdin(File::open(commands).expect("a file"))));
        }
        let (ours, mut result) = Cost::median(&ours).zip(accuracy).expect("a run");
        if let Some(theirs) = Cost::median(&theirs) {
            theirs.print(name, "`redis-cli --pipe` into RedisBloom", lines, "");
            result = times(theirs.seconds / ours.seconds, "faster", LOAD_TARGET) + "; " + &result;
        }
        ours.print(name, "add to a server", lines, &result);
    }

    fn ironbloom<const N: usize>(&self, arguments: [&str; N]) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("--quiet").args(arguments);
        command
    }

    fn reserve(&self, filter: &str, lines: u64) {
        let capacity = lines.to_string();
        Cost::of(&mut self.ironbloom(["create", filter, "--error=1%", "--capacity", &capacity]));
    }

    /// Checks that the filter has lost nothing, and measures its error.
    fn accuracy(&self, filter: &str, size: u64, lines: u64) -> String {
        let present = |numbers| {
            let mut check = self.ironbloom(["check", filter, "--count"]);
            let output = check.arg(self.addresses(numbers)).output();
            let count = String::from_utf8(output.expect("the program runs").stdout);
            count.ok().and_then(|it| it.trim().parse::<u64>().ok())
        };
        assert_eq!(present(0..lines), Some(lines), "the filter lost items");
        let error = present(lines..2 * lines).expect("a count") as f64 / lines as f64;
        let mebibytes = size as f64 / f64::from(1 << 20);
        format!("{mebibytes:.1} MiB, error {:.3}%", 100.0 * error)
    }

    fn addresses(&self, numbers: Range<u64>) -> PathBuf {
        self.write(&format!("addresses-{numbers:?}"), |file| {
            let mut addresses = numbers.map(address);
            addresses.try_for_each(|address| writeln!(file, "{address}"))
        })
    }

    fn commands(&self, lines: u64) -> PathBuf {
        self.write(&format!("commands-{lines}"), |file| {
            (0..lines).step_by(BATCH).try_for_each(|first| {
                let items = (first..lines).take(BATCH).map(address);
                let words = ["BF.MADD", "f"].map(String::from).into_iter().chain(items);
                file.write_all(&Client::encode(words))
            })
        })
    }

    /// Writes an input once, and to the disk, so that no measurement competes with its write-back.
    fn write(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> PathBuf {
        let write = |path: &Path| {
            let mut file = BufWriter::new(File::create(path)?);
            fill(&mut file)?;
            file.into_inner()?.sync_all()
        };
        let path = self.folder.path().join(name);
        if !path.exists() {
            write(&path).expect("room in the temporary folder");
        }
        path
    }
}

/// An e-mail address of 30 characters.
fn address(number: u64) -> String {
    format!("customer{number:010}@example.org")
}

fn times(ratio: f64, better: &str, target: f64) -> String {
    let text = format!("{ratio:.1} times {better}, target {target}");
    verdict(&text, Some(ratio >= target))
}
