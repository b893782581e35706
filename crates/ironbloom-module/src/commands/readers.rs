//! Which dump each client is taking.
//!
//! The first cursor is always 1, and RedisBloom's are plain offsets, so a cursor alone cannot tell a
//! dump that a change has broken from one that began after it. This remembers the ticket that came
//! with each client's last cursor. It is a cache: without an entry, a dump has only its other checks.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Each entry is half of a reader's hash, then a ticket.
static TICKETS: [AtomicU64; 1024] = [const { AtomicU64::new(0) }; _];

/// A client at one cursor of one key.
pub struct Reader(u64);

impl Reader {
    pub fn new(client: u64, key: &[u8], cursor: u64) -> Self {
        let mut hasher = DefaultHasher::new();
        (client, key, cursor).hash(&mut hasher);
        Self(hasher.finish())
    }

    fn entry(&self) -> &'static AtomicU64 {
        &TICKETS[self.0 as usize % TICKETS.len()]
    }

    pub fn give(&self, ticket: u32) {
        self.entry()
            .store((self.0 >> 32 << 32) | u64::from(ticket), Relaxed);
    }

    /// Forgets the ticket too, since a pooled connection may come back with somebody else's dump.
    pub fn take_ticket(&self) -> Option<u32> {
        let is_ours = |entry: u64| (entry >> 32 == self.0 >> 32).then_some(0);
        let entry = self.entry().try_update(Relaxed, Relaxed, is_ours);
        entry.ok().map(|entry| entry as u32)
    }
}
