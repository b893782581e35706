//! One timed pass of items through a server.

use std::ops::AddAssign;
use std::time::Duration;

use ironbloom_testkit::{Protocol, Server, wait_until};

use crate::{Call, Connection};

/// What a pass cost, and how it was answered.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pass {
    /// Items sent.
    pub items: u64,
    /// Items answered with 1.
    pub ones: u64,
    /// User and system time of the server process, by its own accounting.
    pub server_cpu: Duration,
    /// Time that the client spent sending and waiting.
    pub waited: Duration,
}

impl Pass {
    /// Sends the items numbered from 0 to `items`, one batch at a time, on a new connection.
    /// `item` appends the item that has a given number.
    pub fn run(
        server: &Server,
        call: Call,
        batch: u64,
        items: u64,
        item: impl Fn(u64, &mut Vec<u8>),
    ) -> Self {
        Connection::open(server, Protocol::Resp2).pass(call, batch, 0..items, |_| 0, item)
    }

    /// Nanoseconds of server CPU for each item.
    pub fn cpu_per_item(&self) -> f64 {
        self.server_cpu.as_secs_f64() * 1e9 / self.items as f64
    }

    /// Millions of items a second, as the client saw it.
    pub fn throughput(&self) -> f64 {
        self.items as f64 / self.waited.as_secs_f64() / 1e6
    }
}

impl AddAssign for Pass {
    fn add_assign(&mut self, other: Self) {
        self.items += other.items;
        self.ones += other.ones;
        self.server_cpu += other.server_cpu;
        self.waited += other.waited;
    }
}

/// `used_memory`, once the server has freed the buffers of all other connections.
pub fn settled_memory(server: &Server) -> i64 {
    let mut client = server.client();
    wait_until("other clients are gone", || {
        client.info_int("clients", "connected_clients") == 1
    });
    client.used_memory()
}
