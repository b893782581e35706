//! One timed pass of items through a server.

use std::io::Write;
use std::time::{Duration, Instant};

use ironbloom_testkit::{Client, Server, wait_until};

use crate::Call;

/// Items encoded ahead of each stretch of timing. It bounds the client's memory, and is large
/// enough that the server's idle work between stretches does not show.
const ITEMS_AHEAD: u64 = 1_000_000;

/// What a pass cost, and how it was answered.
#[derive(Clone, Copy, Debug)]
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
        let (mut observer, mut socket) = (server.client(), server.socket());
        let mut replies = vec![0; 4 * batch as usize + 4096];
        let (mut wire, mut requests) = (Vec::new(), Vec::new());
        let (mut ones, mut waited) = (0, Duration::ZERO);
        let mut firsts = (0..items).step_by(batch as usize).peekable();

        let cpu_before = cpu_time(&mut observer);
        while firsts.peek().is_some() {
            wire.clear();
            for first in firsts.by_ref().take(ITEMS_AHEAD.div_ceil(batch) as usize) {
                let (start, count) = (wire.len(), batch.min(items - first));
                call.encode(first..first + count, &item, &mut wire);
                requests.push((start..wire.len(), count));
            }
            let started = Instant::now();
            for (request, count) in requests.drain(..) {
                socket
                    .write_all(&wire[request])
                    .expect("the server takes a request");
                ones += call.read_ones(count, &mut socket, &mut replies);
            }
            waited += started.elapsed();
        }
        Self {
            items,
            ones,
            server_cpu: cpu_time(&mut observer) - cpu_before,
            waited,
        }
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

/// `used_memory`, once the server has freed the buffers of all other connections.
pub fn settled_memory(server: &Server) -> i64 {
    let mut client = server.client();
    wait_until("other clients are gone", || {
        client.info_int("clients", "connected_clients") == 1
    });
    client.used_memory()
}

/// The kernel splits a process's time into user and system by sampling, but keeps their sum exact.
fn cpu_time(client: &mut Client) -> Duration {
    let cpu = client.info("cpu");
    let seconds = |name: &str| cpu[name].parse::<f64>().expect("seconds");
    Duration::from_secs_f64(seconds("used_cpu_user") + seconds("used_cpu_sys"))
}
