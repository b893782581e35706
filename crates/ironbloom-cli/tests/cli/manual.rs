//! The manual's shell examples, run from its Markdown.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::{env, fs};

use ironbloom_testkit::manual::{Block, BlockKind, Page};
use ironbloom_testkit::{Module, Server};

use crate::shell::{PROGRAM, Ran, Shell};

const PROMPT: &str = "$ ";

/// Somebody who follows one page from its top, in a folder that is also their home.
struct Reader {
    shell: Shell,
    /// A server on loopback for each host that the page names.
    servers: BTreeMap<String, Server>,
}

impl Reader {
    fn new() -> Self {
        let shell = Shell::new();
        shell.write("users.txt", "ada\ngrace\n");
        fs::create_dir(shell.path("bin")).unwrap();
        symlink(PROGRAM, shell.path("bin/ironbloom")).unwrap();
        let servers = BTreeMap::new();
        Self { shell, servers }
    }

    /// The host `old`, from which the manual migrates, has the filter `users`.
    fn server(&mut self, host: &str) -> &Server {
        let entry = self.servers.entry(host.to_owned());
        entry.or_insert_with(|| {
            let server = Server::start();
            if host == "old" {
                assert!(server.client().run("BF.ADD users ada").flag());
            }
            server
        })
    }

    /// The script with every URL, and `redis-cli`, pointed at the test's own servers.
    fn redirect(&mut self, script: &str) -> String {
        let mut parts = script.split("://");
        let mut script = parts.next().unwrap().to_owned();
        for part in parts {
            let end = part.find(['#', '/', '\'', '"', ' ', '\n']);
            let (host, rest) = part.split_at(end.unwrap_or(part.len()));
            script += &format!("://127.0.0.1:{}{rest}", self.server(host).port());
        }
        if script.contains("redis-cli") {
            let server = self.server("localhost");
            let (client, port) = (server.program().cli(), server.port());
            let client = format!("'{}' --no-raw -p {port}", client.display());
            script = script.replace("redis-cli", &client);
        }
        script
    }

    /// What a script prints, with the hosts' names put back. It must succeed.
    fn run(&mut self, block: &Block, script: &str) -> String {
        let script = format!("exec 2>&1\n{}", self.redirect(script));
        let (bin, path) = (self.shell.path("bin"), env::var("PATH").unwrap());
        let mut bash = self.shell.program("bash");
        bash.args(["-eu", "-o", "pipefail", "-c", &script])
            .env("PATH", format!("{}:{path}", bin.display()))
            .env("HOME", self.shell.path(""))
            .env("IRONBLOOM_SO", Module::Ironbloom.path());
        let ran = Ran(bash.output().unwrap());
        let mut output = String::from_utf8(ran.0.stdout).unwrap();
        // redis-cli exits with 0 after an error reply.
        let has_failed = !ran.0.status.success() || output.contains("(error)");
        assert!(!has_failed, "{block} failed:\n{output}");
        for (host, server) in &self.servers {
            let port = if host.contains(':') { "" } else { ":6379" };
            let address = format!("127.0.0.1:{}", server.port());
            output = output.replace(&address, &format!("{host}{port}"));
        }
        output
    }
}

#[test]
fn each_page_of_shell_examples_succeeds_and_prints_what_it_shows() {
    let mut ran = 0;
    for page in Page::manual() {
        let mut reader = Reader::new();
        for block in page.blocks() {
            match block.kind {
                BlockKind::Script => drop(reader.run(&block, &block.text)),
                BlockKind::Console => {
                    let output = reader.run(&block, &block.commands(PROMPT).join("\n"));
                    let is_right = block.shows(PROMPT, &output);
                    assert!(is_right, "{block} shows\n{}but got\n{output}", block.text);
                }
                _ => continue,
            }
            ran += 1;
        }
    }
    assert!(ran > 0);
}

#[test]
fn every_subcommand_and_option_is_in_the_manual() {
    let shell = Shell::new();
    let manual = Page::read("docs/cli.md").text + &Page::read("docs/install.md").text;
    let options = |text: &str| -> Vec<String> {
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '-');
        let options = words.filter(|word| word.starts_with("--"));
        options.map(String::from).collect()
    };
    let mentioned = options(&manual);
    for name in shell.subcommands() {
        let is_listed = [" ", "`"].map(|end| manual.contains(&format!("`{name}{end}")));
        assert!(is_listed.contains(&true), "the manual lacks {name}");
        let help = shell.run(format!("{name} --help")).ok();
        for option in options(help.split("Example").next().unwrap()) {
            assert!(mentioned.contains(&option), "the manual lacks {option}");
        }
    }
}
