//! How much memory the server uses and may use.

use std::ffi::CString;
use std::fs;
use std::sync::LazyLock;

use crate::allocated_bytes;
use crate::server_info::Section;

/// The databases that are searched for a key with a TTL. A module can only ask for each by name.
const DATABASES: u32 = 256;

/// What the server can drop to get back under `maxmemory`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Eviction {
    /// The policy is `noeviction`, or it is a `volatile` one and no key has a TTL.
    Nothing,
    /// Keys that have a TTL, of which there is at least one.
    ExpiringKeys,
    /// The policy is one of `allkeys`.
    AnyKey,
}

/// Figures in bytes.
#[derive(Debug, Clone, Copy)]
pub struct Memory {
    /// What counts against `maxmemory`. Redis 5 does not say, so there it is the module's share.
    pub used: u64,
    /// The `maxmemory` setting, if it is set and the server says.
    pub maxmemory: Option<u64>,
    /// What can make room.
    pub eviction: Eviction,
    /// The machine's memory, or the container's limit if that is lower.
    pub machine: u64,
}

static MACHINE: LazyLock<u64> = LazyLock::new(|| {
    // SAFETY: `sysconf` has no precondition.
    let figures = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|it| unsafe { libc::sysconf(it) });
    let physical = match figures.map(u64::try_from) {
        [Ok(pages), Ok(page_size)] => pages.saturating_mul(page_size),
        _ => u64::MAX,
    };
    // Versions 2 and 1 of cgroups, as a container sees them.
    ["memory.max", "memory/memory.limit_in_bytes"]
        .iter()
        .filter_map(|file| fs::read_to_string(format!("/sys/fs/cgroup/{file}")).ok())
        .filter_map(|limit| limit.trim().parse().ok())
        .fold(physical, u64::min)
});

impl Memory {
    /// Asks the server, which takes microseconds. Call it only from a command or a value's callback.
    pub fn now() -> Self {
        let memory = Section::read(c"memory");
        let number = |field| memory.as_ref()?.number(field);
        let used = number(c"used_memory").unwrap_or_else(allocated_bytes);
        let maxmemory = number(c"maxmemory").filter(|&limit| limit > 0);
        let policy = maxmemory.and_then(|_| memory.as_ref()?.text(c"maxmemory_policy"));
        Self {
            used: used.saturating_sub(number(c"mem_not_counted_for_evict").unwrap_or(0)),
            maxmemory,
            eviction: policy.map_or(Eviction::Nothing, eviction),
            machine: *MACHINE,
        }
    }

    /// What Linux could give now that other processes have theirs, swap included.
    pub fn spare() -> Option<u64> {
        let figures = fs::read_to_string("/proc/meminfo").ok()?;
        let kibibytes = |name| {
            let value = figures.split_once(name)?.1.split_whitespace().next()?;
            value.parse::<u64>().ok()
        };
        Some((kibibytes("MemAvailable:")? + kibibytes("SwapFree:")?) << 10)
    }
}

fn eviction(policy: &str) -> Eviction {
    match policy.split('-').next() {
        Some("allkeys") => Eviction::AnyKey,
        Some("volatile") if some_key_expires() => Eviction::ExpiringKeys,
        _ => Eviction::Nothing,
    }
}

fn some_key_expires() -> bool {
    Section::read(c"keyspace").is_some_and(|keyspace| {
        (0..DATABASES)
            .filter_map(|number| keyspace.text(&CString::new(format!("db{number}")).ok()?))
            .any(|counts| !counts.contains(",expires=0,"))
    })
}
