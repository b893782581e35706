//! A connection that sends words and returns replies, errors included, as values.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};

use crate::{PATIENCE, Reply, wait_until};

/// The version of the wire protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// What a connection starts in.
    Resp2,
    /// After `HELLO 3`.
    Resp3,
}

impl Protocol {
    /// For tests that run in each.
    pub const BOTH: [Self; 2] = [Self::Resp2, Self::Resp3];
}

/// A connection to one test server. It sends nothing that it was not asked to.
pub struct Client {
    stream: BufReader<TcpStream>,
    parser: redis::Parser,
}

impl Client {
    pub(crate) fn connect(port: u16, protocol: Protocol) -> Self {
        let mut client = Self {
            stream: BufReader::new(socket(port)),
            parser: redis::Parser::new(),
        };
        if protocol == Protocol::Resp3 {
            assert_eq!(client.run("HELLO 3").field("proto").int(), 3);
        }
        client
    }

    /// Runs a command whose words are separated by spaces.
    pub fn run(&mut self, command: impl AsRef<str>) -> Reply {
        self.call(command.as_ref().split_whitespace())
    }

    /// Runs a command whose words are separated by spaces, followed by arguments of any bytes.
    pub fn run_with(
        &mut self,
        command: impl AsRef<str>,
        arguments: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Reply {
        let arguments: Vec<_> = arguments.into_iter().collect();
        let words = command.as_ref().split_whitespace().map(str::as_bytes);
        self.call(words.chain(arguments.iter().map(AsRef::as_ref)))
    }

    /// Runs a command given word by word.
    pub fn call(&mut self, words: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Reply {
        self.send(words);
        self.receive()
    }

    /// Runs a command on a server that may die meanwhile, and gives None if it did.
    pub fn try_call(&mut self, words: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Option<Reply> {
        self.stream.get_mut().write_all(&Self::encode(words)).ok()?;
        let reply = self.parser.parse_value(&mut self.stream);
        reply.ok().map(Reply::from)
    }

    /// Runs a script with `EVAL`.
    pub fn eval(&mut self, script: &str, keys: &[&str], arguments: &[&str]) -> Reply {
        let key_count = keys.len().to_string();
        self.call(
            ["EVAL", script, &key_count]
                .iter()
                .chain(keys)
                .chain(arguments),
        )
    }

    /// Runs `command item` for each item, pipelined.
    pub fn run_each(&mut self, command: impl AsRef<str>, items: &[impl AsRef<[u8]>]) -> Vec<Reply> {
        let mut replies = Vec::with_capacity(items.len());
        for batch in items.chunks(1000) {
            let mut requests = Vec::new();
            for item in batch {
                let words = command.as_ref().split_whitespace().map(str::as_bytes);
                requests.extend(Self::encode(words.chain([item.as_ref()])));
            }
            self.write(&requests);
            replies.extend(batch.iter().map(|_| self.receive()));
        }
        replies
    }

    /// Sends a command without waiting for its reply.
    pub fn send(&mut self, words: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        self.write(&Self::encode(words));
    }

    /// Waits for the next reply or published message.
    pub fn receive(&mut self) -> Reply {
        self.parser
            .parse_value(&mut self.stream)
            .expect("a reply from the server")
            .into()
    }

    /// The bare connection, for those who encode their own requests.
    pub fn into_socket(self) -> TcpStream {
        self.stream.into_inner()
    }

    /// A command as it goes on the wire.
    pub fn encode(words: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
        let mut command = redis::Cmd::new();
        for word in words {
            command.arg(word.as_ref());
        }
        command.get_packed_command()
    }

    /// The fields of one section of `INFO`.
    pub fn info(&mut self, section: &str) -> BTreeMap<String, String> {
        let reply = self.call(["INFO", section]);
        let fields = reply.text().lines().filter_map(|line| line.split_once(':'));
        fields
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect()
    }

    /// One integer field of `INFO`.
    #[track_caller]
    pub fn info_int(&mut self, section: &str, name: &str) -> i64 {
        let fields = self.info(section);
        let value = fields.get(name).and_then(|value| value.parse().ok());
        value.unwrap_or_else(|| panic!("no integer {name} among {fields:?}"))
    }

    /// The server's `used_memory`.
    pub fn used_memory(&mut self) -> i64 {
        self.info_int("memory", "used_memory")
    }

    /// `DEBUG DIGEST`: a hash of all keys and values.
    pub fn digest(&mut self) -> String {
        self.run("DEBUG DIGEST").text().to_owned()
    }

    /// Rewrites the append-only file, and waits for that to succeed.
    pub fn rewrite_aof(&mut self) {
        assert!(!self.run("BGREWRITEAOF").is_error());
        wait_until("the AOF is rewritten", || {
            let state = self.info("persistence");
            assert_eq!(state["aof_last_bgrewrite_status"], "ok");
            state["aof_rewrite_in_progress"] == "0" && state["aof_rewrite_scheduled"] == "0"
        });
    }

    fn write(&mut self, bytes: &[u8]) {
        self.stream
            .get_mut()
            .write_all(bytes)
            .expect("the server takes a command");
    }
}

pub(crate) fn socket(port: u16) -> TcpStream {
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).expect("the server listens");
    stream.set_nodelay(true).expect("an open socket");
    stream
        .set_read_timeout(Some(PATIENCE))
        .expect("an open socket");
    stream
}
