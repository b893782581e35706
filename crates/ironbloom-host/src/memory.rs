//! How much memory the server uses and may use.

use std::ffi::CStr;
use std::sync::LazyLock;
use std::{fs, ptr};

use crate::allocated_bytes;
use crate::ffi::api;

/// Figures in bytes.
#[derive(Debug, Clone, Copy)]
pub struct Memory {
    /// What counts against `maxmemory`. Redis 5 does not say, so there it is the module's share.
    pub used: u64,
    /// The `maxmemory` setting, if it is set and the server says.
    pub maxmemory: Option<u64>,
    /// Whether the eviction policy can drop keys that have no TTL.
    pub evicts_any_key: bool,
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
        let names = [c"used_memory", c"mem_not_counted_for_evict", c"maxmemory"];
        let ([used, not_counted, maxmemory], evicts_any_key) =
            figures(names).unwrap_or(([allocated_bytes(), 0, 0], false));
        Self {
            used: used.saturating_sub(not_counted),
            maxmemory: (maxmemory > 0).then_some(maxmemory),
            evicts_any_key,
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

/// Fields of `INFO memory`, and whether the eviction policy is one of `allkeys`.
fn figures<const N: usize>(names: [&CStr; N]) -> Option<([u64; N], bool)> {
    let api = api();
    let (field, free) = (api.ServerInfoGetFieldUnsigned?, api.FreeServerInfo?);
    let text = api.ServerInfoGetFieldC?;
    // SAFETY: these calls need no context, and the data is freed once, after its last use.
    unsafe {
        let data = api.GetServerInfo?(ptr::null_mut(), c"memory".as_ptr());
        let values = names.map(|name| field(data, name.as_ptr(), ptr::null_mut()));
        let policy = text(data, c"maxmemory_policy".as_ptr());
        let any_key =
            !policy.is_null() && CStr::from_ptr(policy).to_bytes().starts_with(b"allkeys");
        free(ptr::null_mut(), data);
        Some((values, any_key))
    }
}
