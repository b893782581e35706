//! Pipelined requests to a server, or to whichever node of a cluster has the key.
//!
//! The `redis` crate's cluster client sends a request again after a lost connection, which would add
//! an item to a cuckoo filter twice. This sends one again only when a node says it did not run it.

use std::collections::HashMap;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use redis::{Cmd, FromRedisValue, Value};

use super::node::{Network, Node};
use super::{Address, Refusal};

/// Between tries, while a cluster is unsure where a key is.
const PAUSE: Duration = Duration::from_millis(20);

/// Connections to a server and to the nodes that it has pointed to.
pub struct Link {
    network: Network,
    nodes: Vec<Node>,
    /// The node of each slot that is known not to be on the first.
    owners: HashMap<u16, usize>,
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
