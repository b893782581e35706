//! A connection that sends batches of items, and times them.

use std::io::Write;
use std::net::TcpStream;
use std::ops::Range;
use std::time::{Duration, Instant};

use ironbloom_testkit::{Client, Protocol, Server};

use crate::{Call, Pass};

/// Bytes encoded ahead of each stretch of timing: few enough to leave filters in the CPU's cache.
const BYTES_AHEAD: usize = 1 << 20;

/// The name of the filter that has a given number.
pub fn key(filter: u64) -> String {
    format!("f{filter}")
}

/// One batch at a time goes over it.
pub struct Connection {
    socket: TcpStream,
    observer: Client,
    wire: Vec<u8>,
    replies: Vec<u8>,
}

impl Connection {
    pub fn open(server: &Server, protocol: Protocol) -> Self {
        Self {
            socket: server.connect(protocol).into_socket(),
            observer: server.client(),
            wire: Vec::new(),
            replies: Vec::new(),
        }
    }

    /// Sends the items at `positions`. `item` appends the item at a position, and a batch goes to
    /// the `filter` of its first position.
    pub fn pass(
        &mut self,
        call: Call,
        batch: u64,
        positions: Range<u64>,
        filter: impl Fn(u64) -> u64,
        item: impl Fn(u64, &mut Vec<u8>),
    ) -> Pass {
        let (mut pass, mut requests) = (Pass::default(), Vec::new());
        let mut firsts = positions.clone().step_by(batch as usize).peekable();
        let cpu_before = self.cpu_time();
        while firsts.peek().is_some() {
            self.wire.clear();
            while let Some(first) = firsts.next_if(|_| self.wire.len() < BYTES_AHEAD) {
                let (start, count) = (self.wire.len(), batch.min(positions.end - first));
                let key = key(filter(first));
                call.encode(&key, first..first + count, &item, &mut self.wire);
                requests.push((start..self.wire.len(), count));
            }
            let started = Instant::now();
            for (request, count) in requests.drain(..) {
                pass.ones += self.exchange(call, request, count);
                pass.items += count;
            }
            pass.waited += started.elapsed();
        }
        pass.server_cpu = self.cpu_time() - cpu_before;
        pass
    }

    /// Sends one batch to the first filter, and gives the time until its reply was read.
    pub fn round_trip(
        &mut self,
        call: Call,
        numbers: Range<u64>,
        item: impl Fn(u64, &mut Vec<u8>),
    ) -> Duration {
        let count = numbers.end - numbers.start;
        self.wire.clear();
        call.encode(&key(0), numbers, &item, &mut self.wire);
        let started = Instant::now();
        self.exchange(call, 0..self.wire.len(), count);
        started.elapsed()
    }

    fn exchange(&mut self, call: Call, request: Range<usize>, items: u64) -> u64 {
        let room = self.replies.len().max(4 * items as usize + 4096);
        self.replies.resize(room, 0);
        self.socket
            .write_all(&self.wire[request])
            .expect("the server takes a request");
        call.read_ones(items, &mut self.socket, &mut self.replies)
    }

    /// The kernel splits a process's time into user and system by sampling, but keeps their sum exact.
    fn cpu_time(&mut self) -> Duration {
        let cpu = self.observer.info("cpu");
        let seconds = |name: &str| cpu[name].parse::<f64>().expect("seconds");
        Duration::from_secs_f64(seconds("used_cpu_user") + seconds("used_cpu_sys"))
    }
}
