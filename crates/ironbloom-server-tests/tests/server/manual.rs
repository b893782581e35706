//! The manual's server examples, run from its Markdown, and its links.

use std::fs::{self, File};
use std::process::Command;

use ironbloom_testkit::manual::{Block, BlockKind, DOCTESTED, Page};
use ironbloom_testkit::{Module, Server, checkout};

const PROMPT: &str = "> ";

/// What the server's own command-line client prints for a block's commands.
fn type_in(server: &Server, block: &Block) -> String {
    let input = server.folder().join("typed");
    fs::write(&input, block.commands(PROMPT).join("\n") + "\n").unwrap();
    let mut client = Command::new(server.program().cli());
    client.args(["--no-raw", "-p", &server.port().to_string()]);
    client.env_remove("REDISCLI_AUTH");
    let output = client.stdin(File::open(input).unwrap()).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn each_page_of_transcripts_gives_the_replies_that_it_shows() {
    let mut ran = 0;
    for page in Page::manual() {
        let mut server = None;
        for block in page.blocks() {
            let BlockKind::Transcript { since } = block.kind else {
                continue;
            };
            let server = server.get_or_insert_with(Server::start);
            let replies = type_in(server, &block);
            let feature = format!("what {block} needs");
            let is_right = match server.program().has(&feature, since.0, since.1) {
                true => block.shows(PROMPT, &replies),
                false => replies.contains("(error)"),
            };
            assert!(is_right, "{block} shows\n{}but got\n{replies}", block.text);
            ran += 1;
        }
    }
    assert!(ran > 0);
}

#[test]
fn a_server_starts_with_each_configuration() {
    let module = format!("\"{}\"", Module::Ironbloom.path().display());
    let blocks = Page::manual().into_iter().flat_map(|page| page.blocks());
    let blocks: Vec<_> = blocks
        .filter(|block| block.kind == BlockKind::Configuration)
        .collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let mut words = block.text.split_whitespace();
        let setup = match words.find(|word| word.ends_with("/ironbloom.so")) {
            Some(path) => (Server::setup().module(None)).config(block.text.replace(path, &module)),
            None => Server::setup().config(&block.text),
        };
        let server = (setup.try_start()).unwrap_or_else(|log| panic!("{block}:\n{log}"));
        assert_eq!(server.client().run("BF.CARD missing").int(), 0, "{block}");
    }
}

#[test]
fn every_command_has_an_example() {
    let blocks = Page::read("docs/commands.md").blocks();
    let is_transcript = |block: &&Block| matches!(block.kind, BlockKind::Transcript { .. });
    let transcripts = blocks.iter().filter(is_transcript);
    let typed: Vec<_> = transcripts.flat_map(|it| it.commands(PROMPT)).collect();
    let commands = Server::start().client().run("COMMAND");
    let names = commands.array().iter().map(|it| it.array()[0].text());
    let mut names: Vec<_> = names.map(str::to_uppercase).collect();
    names.retain(|name| name.starts_with("BF.") || name.starts_with("CF."));
    assert!(!names.is_empty());
    let words: Vec<_> = typed.iter().flat_map(|it| it.split([' ', '\''])).collect();
    names.retain(|name| !words.contains(&name.as_str()));
    assert!(names.is_empty(), "no example of {names:?}");
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    for page in Page::manual() {
        let is_listed = DOCTESTED.iter().any(|name| page.name.as_os_str() == *name);
        for block in page.blocks() {
            let is_covered = is_listed || block.kind != BlockKind::Rust;
            assert!(is_covered, "{block}: add the page to the kit's `doctests!`");
        }
    }
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in page.links().iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.name.clone(),
                _ => page.name.with_file_name(file),
            };
            let has_anchor = || Page::read(&target).anchors().iter().any(|it| it == anchor);
            if !(checkout().join(&target).exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.name.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
