//! The project's Markdown, read so that tests can run its examples and follow its links.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::checkout;

/// One Markdown file.
pub struct Page {
    /// From the root of the checkout.
    pub name: PathBuf,
    /// All of it.
    pub text: String,
}

/// A block of code. It prints as its page and line.
pub struct Block {
    place: String,
    /// What its opening fence says it is.
    pub kind: BlockKind,
    /// What is between the fences.
    pub text: String,
}

/// What the tests do with a block, by the words after its opening fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// `redis`, or `redis since 7.0`: commands after `> `, each with what redis-cli prints.
    Transcript {
        /// The oldest server that it works on.
        since: (u32, u32),
    },
    /// `conf`: lines that a server starts with.
    Configuration,
    /// `console`: shell commands after `$ `, each with what it prints.
    Console,
    /// `sh`: a script that succeeds.
    Script,
    /// `rust`: a doctest.
    Rust,
    /// `text`, `toml` or `diff`, which hold no commands, or any kind with `not-run: the reason`.
    NotRun,
}

impl Page {
    /// README.md and the pages in docs/.
    pub fn manual() -> Vec<Self> {
        let docs = entries("docs").filter(|name| name.extension().is_some_and(|it| it == "md"));
        docs.chain(["README.md".into()]).map(Self::read).collect()
    }

    /// Those, the changelog, and the README of each example.
    pub fn all() -> Vec<Self> {
        let examples = entries("examples").map(|folder| folder.join("README.md"));
        let others = examples.filter(|name| checkout().join(name).exists());
        let others = others.chain(["CHANGELOG.md".into()]).map(Self::read);
        others.chain(Self::manual()).collect()
    }

    /// The page at a path from the root of the checkout.
    pub fn read(name: impl Into<PathBuf>) -> Self {
        let name = name.into();
        let text = fs::read_to_string(checkout().join(&name)).expect("a page in UTF-8");
        Self { name, text }
    }

    /// Its blocks, in order. This panics at one of an unknown kind.
    pub fn blocks(&self) -> Vec<Block> {
        let (mut events, mut blocks) = (self.events().into_offset_iter(), Vec::new());
        while let Some((event, span)) = events.next() {
            let fence = match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))) => words,
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => "".into(),
                _ => continue,
            };
            let line = self.text[..span.start].matches('\n').count() + 1;
            let place = format!("{}:{line}", self.name.display());
            let kind = BlockKind::of(&fence).unwrap_or_else(|| {
                panic!(
                    "{place}: no test runs a block marked {fence:?}. Mark it redis, conf, console, \
                     sh or rust; text if it has no commands; or add `not-run: the reason`"
                )
            });
            let text = text_until(TagEnd::CodeBlock, events.by_ref().map(|(event, _)| event));
            blocks.push(Block { place, kind, text });
        }
        blocks
    }

    /// The targets of its links and images.
    pub fn links(&self) -> Vec<String> {
        let targets = self.events().filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                Some(dest_url)
            }
            _ => None,
        });
        targets.map(String::from).collect()
    }

    /// The anchors that GitHub makes of its headings.
    pub fn anchors(&self) -> Vec<String> {
        let (mut events, mut anchors) = (self.events(), Vec::new());
        while let Some(event) = events.next() {
            if let Event::Start(Tag::Heading { level, .. }) = event {
                let mut anchor = text_until(TagEnd::Heading(level), &mut events).to_lowercase();
                anchor.retain(|it| it.is_alphanumeric() || " -_".contains(it));
                anchors.push(anchor.replace(' ', "-"));
            }
        }
        anchors
    }

    fn events(&self) -> Parser<'_> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES)
    }
}

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(checkout().join(folder)).expect("a folder of the checkout");
    entries.map(move |entry| Path::new(folder).join(entry.expect("a readable folder").file_name()))
}

fn text_until<'a>(end: TagEnd, events: impl Iterator<Item = Event<'a>>) -> String {
    let inside = events.take_while(|event| *event != Event::End(end));
    let texts = inside.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    });
    texts.collect()
}

impl BlockKind {
    fn of(fence: &str) -> Option<Self> {
        Some(match *fence.split_whitespace().collect::<Vec<_>>() {
            ["redis"] => Self::Transcript { since: (0, 0) },
            ["redis", "since", version] => {
                let (major, minor) = version.split_once('.')?;
                let since = (major.parse().ok()?, minor.parse().ok()?);
                Self::Transcript { since }
            }
            ["conf"] => Self::Configuration,
            ["console"] => Self::Console,
            ["sh"] => Self::Script,
            ["rust"] => Self::Rust,
            ["text" | "toml" | "diff"] | [_, "not-run:", _, ..] => Self::NotRun,
            _ => return None,
        })
    }
}

impl Block {
    /// The lines that start with `prompt`, without it.
    #[track_caller]
    pub fn commands(&self, prompt: &str) -> Vec<&str> {
        assert!(self.text.starts_with(prompt), "{self}: expected {prompt:?}");
        let lines = self.text.lines();
        lines.filter_map(|line| line.strip_prefix(prompt)).collect()
    }

    /// Whether its other lines are `output`. In them, `…` stands for any part of a line.
    pub fn shows(&self, prompt: &str, output: &str) -> bool {
        let is_like = |(shown, line): (&str, &str)| match shown.split_once('…') {
            Some((start, end)) => line.strip_prefix(start).is_some_and(|it| it.ends_with(end)),
            None => shown == line,
        };
        let shown = || self.text.lines().filter(|line| !line.starts_with(prompt));
        shown().count() == output.lines().count() && shown().zip(output.lines()).all(is_like)
    }
}

impl fmt::Display for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.place)
    }
}

/// The pages whose Rust blocks are doctests. They are here, and not in the library, because its
/// package cannot reach outside its folder.
macro_rules! doctests {
    ($($name:literal),*) => {
        /// The pages whose Rust blocks run as doctests.
        pub const DOCTESTED: &[&str] = &[$($name),*];

        #[cfg(doctest)]
        $(#[doc = include_str!(concat!("../../../", $name))])*
        struct Doctests;
    };
}

doctests!("docs/library.md");
