//! The figures of `INFO bf`.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ironbloom_host::{Info, allocated_bytes};

/// A count since the server started.
pub struct Total(AtomicU64);

pub static CHECKS: Total = Total::new();
pub static ADDS: Total = Total::new();
pub static ADDS_REFUSED: Total = Total::new();
pub static DELETES: Total = Total::new();
pub static MEMORY_REFUSALS: Total = Total::new();

impl Total {
    const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Only commands count, and they run one at a time, so this needs no locked instruction.
    #[inline]
    pub fn add(&self, count: usize) {
        self.0.store(self.0.load(Relaxed) + count as u64, Relaxed);
    }
}

/// The groups that filters are counted in.
#[derive(Clone, Copy)]
pub enum Group {
    Native,
    RedisBloom,
    Loading,
}

static FILTERS: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];

/// Keeps one filter in the count for as long as it lives, whichever thread frees it.
pub struct Counted(Group);

impl Counted {
    pub fn new(group: Group) -> Self {
        FILTERS[group as usize].fetch_add(1, Relaxed);
        Self(group)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        FILTERS[self.0 as usize].fetch_sub(1, Relaxed);
    }
}

pub fn report(info: &mut Info) {
    info.field(c"memory_bytes", allocated_bytes());
    let figures: [(&CStr, &AtomicU64); _] = [
        (c"filters_native", &FILTERS[Group::Native as usize]),
        (c"filters_redisbloom", &FILTERS[Group::RedisBloom as usize]),
        (c"filters_loading", &FILTERS[Group::Loading as usize]),
        (c"checks_total", &CHECKS.0),
        (c"adds_total", &ADDS.0),
        (c"adds_refused_total", &ADDS_REFUSED.0),
        (c"deletes_total", &DELETES.0),
        (c"memory_refusals_total", &MEMORY_REFUSALS.0),
    ];
    for (name, figure) in figures {
        info.field(name, figure.load(Relaxed));
    }
}
