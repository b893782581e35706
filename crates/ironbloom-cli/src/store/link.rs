//! Pipelined requests to a server, or to whichever node of a cluster has the key.
//!
//! The `redis` crate's cluster client sends a request again after a lost connection, which would add
//! an item to a cuckoo filter twice. This sends one again only when a node says it did not run it.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, anyhow};
use redis::io::tcp::TcpSettings;
use redis::{
    Client, ClientTlsConfig, Cmd, Connection, ConnectionAddr, FromRedisValue, RedisError,
    TlsCertificates, Value,
};

use super::Address;
use crate::output::printable;
use crate::units::parse_duration;

const PASSWORD_VARIABLES: [&str; 2] = ["IRONBLOOM_PASSWORD", "REDISCLI_AUTH"];

/// Between tries, while a cluster is unsure where a key is.
const PAUSE: Duration = Duration::from_millis(20);

/// How to reach servers.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Servers")]
pub struct Network {
    /// How long to wait for a connection or a reply
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_duration)]
    timeout: Duration,
    /// Trust the authorities in this PEM file for rediss://, in place of the system's
    #[arg(long, value_name = "FILE")]
    cacert: Option<PathBuf>,
    /// The client's certificate for rediss://, in PEM
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// The private key of --cert, in PEM
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
}

/// A server's error reply.
#[derive(Debug)]
pub struct Refusal(String);

impl Refusal {
    /// Whether `error` is a refusal that contains `words`.
    pub fn says(error: &anyhow::Error, words: &str) -> bool {
        let refusal = error.downcast_ref::<Self>();
        refusal.is_some_and(|refusal| refusal.0.contains(words))
    }

    /// The value, unless it is an error reply.
    pub fn check(value: Value) -> Result<Value, Self> {
        match value {
            Value::ServerError(error) => {
                let text = format!("{} {}", error.code(), error.details().unwrap_or_default());
                Err(Self(text.trim_end().to_owned()))
            }
            value => Ok(value),
        }
    }
}

impl Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = printable(self.0.as_bytes());
        write!(formatter, "the server says: {text}")?;
        if self.0.starts_with("NOAUTH") {
            write!(formatter, " Set IRONBLOOM_PASSWORD.")?;
        }
        Ok(())
    }
}

impl std::error::Error for Refusal {}

/// Connections to a server and to the nodes that it has pointed to.
pub struct Link {
    network: Network,
    nodes: Vec<Node>,
    /// The node of each slot that is known not to be on the first.
    owners: HashMap<u16, usize>,
}

struct Node {
    address: Address,
    connection: Connection,
    sent: u64,
    received: u64,
    /// Replies that were read on the way to a later one.
    early: BTreeMap<u64, Value>,
}

/// A request whose reply has not been taken.
pub struct Request {
    slot: u16,
    packed: Vec<u8>,
    node: usize,
    number: u64,
}

impl Link {
    pub fn open(address: &Address, network: &Network) -> Result<Self> {
        Ok(Self {
            network: network.clone(),
            nodes: vec![Node::connect(address.clone(), network)?],
            owners: HashMap::new(),
        })
    }

    pub fn call<T: FromRedisValue>(&mut self, key: &[u8], command: &Cmd) -> Result<T> {
        let request = self.send(key, command)?;
        self.receive(request)
    }

    /// Sends a command that has no key to the first node.
    pub fn ask<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T> {
        let number = self.nodes[0].send(&command.get_packed_command())?;
        convert(Refusal::check(self.nodes[0].reply(number)?)?)
    }

    pub fn send(&mut self, key: &[u8], command: &Cmd) -> Result<Request> {
        let (slot, packed) = (slot_of(key), command.get_packed_command());
        let node = self.owners.get(&slot).copied().unwrap_or(0);
        let number = self.nodes[node].send(&packed)?;
        Ok(Request {
            slot,
            packed,
            node,
            number,
        })
    }

    /// Waits for a reply, and follows the key if it has moved.
    pub fn receive<T: FromRedisValue>(&mut self, request: Request) -> Result<T> {
        let (mut node, mut number) = (request.node, request.number);
        let (started, mut tries) = (Instant::now(), 0_u64);
        loop {
            let refusal = match Refusal::check(self.nodes[node].reply(number)?) {
                Ok(value) => return convert(value),
                Err(refusal) => refusal,
            };
            tries += 1;
            if tries > 2 && started.elapsed() > self.network.timeout {
                return Err(refusal.into());
            }
            match *refusal.0.split(' ').collect::<Vec<_>>() {
                ["MOVED", _, target] => {
                    node = self.node_at(target)?;
                    self.owners.insert(request.slot, node);
                }
                ["ASK", _, target] => {
                    node = self.node_at(target)?;
                    let asking = redis::cmd("ASKING").get_packed_command();
                    let number = self.nodes[node].send(&asking)?;
                    Refusal::check(self.nodes[node].reply(number)?)?;
                }
                ["TRYAGAIN" | "CLUSTERDOWN" | "LOADING", ..] => {}
                _ => return Err(refusal.into()),
            }
            if tries > 2 {
                thread::sleep(PAUSE);
            }
            number = self.nodes[node].send(&request.packed)?;
        }
    }

    fn node_at(&mut self, target: &str) -> Result<usize> {
        let (host, port) = target.rsplit_once(':').context("a redirect has no port")?;
        let address = self.nodes[0].address.with_node(host, port.parse()?);
        let is_it = |node: &Node| node.address.0.addr() == address.0.addr();
        if let Some(known) = self.nodes.iter().position(is_it) {
            return Ok(known);
        }
        let name = format!("the cluster's node {address}");
        let node = Node::connect(address, &self.network).context(name)?;
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }
}

impl Node {
    fn connect(address: Address, network: &Network) -> Result<Self> {
        let mut login = address.0.redis_settings().clone();
        let mut passwords = PASSWORD_VARIABLES.iter().flat_map(env::var);
        if let (None, Some(password)) = (login.password(), passwords.find(|it| !it.is_empty())) {
            login = login.set_password(password);
        }
        let info = (address.0.clone())
            .set_redis_settings(login.set_skip_set_lib_name())
            .set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let client = match info.addr() {
            ConnectionAddr::TcpTls { .. } => Client::build_with_tls(info, network.certificates()?),
            _ => Client::open(info),
        };
        let connect = || {
            let connection = client?.get_connection_with_timeout(network.timeout)?;
            connection.set_read_timeout(Some(network.timeout))?;
            connection.set_write_timeout(Some(network.timeout))?;
            Ok(connection)
        };
        Ok(Self {
            address,
            connection: connect().map_err(|error| failure("cannot connect", error))?,
            sent: 0,
            received: 0,
            early: BTreeMap::new(),
        })
    }

    fn send(&mut self, packed: &[u8]) -> Result<u64> {
        self.connection.send_packed_command(packed).map_err(lost)?;
        self.sent += 1;
        Ok(self.sent)
    }

    fn reply(&mut self, number: u64) -> Result<Value> {
        loop {
            if let Some(value) = self.early.remove(&number) {
                return Ok(value);
            }
            let value = self.connection.recv_response().map_err(lost)?;
            self.received += 1;
            self.early.insert(self.received, value);
        }
    }
}

impl Network {
    fn certificates(&self) -> Result<TlsCertificates> {
        let read = |path: &Option<PathBuf>| {
            let read = |path: &PathBuf| fs::read(path).context(path.display().to_string());
            path.as_ref().map(read).transpose()
        };
        let identity = |(client_cert, client_key)| ClientTlsConfig {
            client_cert,
            client_key,
        };
        Ok(TlsCertificates {
            client_tls: read(&self.cert)?.zip(read(&self.key)?).map(identity),
            root_cert: read(&self.cacert)?,
        })
    }
}

fn lost(error: RedisError) -> anyhow::Error {
    failure("lost the connection", error)
}

fn failure(what: &str, error: RedisError) -> anyhow::Error {
    match error.is_timeout() {
        true => anyhow!("{what}: the server did not answer within --timeout"),
        false => anyhow!("{what}: {error}"),
    }
}

fn convert<T: FromRedisValue>(value: Value) -> Result<T> {
    T::from_redis_value(value).context("the server's reply has an unexpected form")
}

/// The `name:value` pairs of `INFO`, `BF.DEBUG` and their like.
pub fn fields(text: &str) -> HashMap<&str, &str> {
    let pairs = text.split_whitespace().map(|pair| pair.split_once(':'));
    pairs.flatten().collect()
}

/// A key's cluster slot: the CRC-16 of its `{tag}` if it has one, or else of all of it.
pub(super) fn slot_of(key: &[u8]) -> u16 {
    let tag = memchr::memchr(b'{', key).and_then(|open| {
        let rest = &key[open + 1..];
        Some(&rest[..memchr::memchr(b'}', rest).filter(|length| *length > 0)?])
    });
    crc16::State::<crc16::XMODEM>::calculate(tag.unwrap_or(key)) % 16384
}
