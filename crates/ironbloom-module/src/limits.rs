//! How much memory a filter may take.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ironbloom::{Allowance, Error};
use ironbloom_host::{Context, Eviction, Flags, Memory, allocated_bytes, release_pages};

use crate::totals;

/// Asking the server costs as much as a hundred adds, so it is asked only when a filter passes
/// another multiple of this size, or all filters together have claimed this much since it was asked.
/// The server's own out-of-memory check is not enough: it does not run within a script or `EXEC`.
const STEP: u64 = 256 << 10;

/// About what the server holds for a key beside its value, which is most of a tiny filter's cost.
const KEY_BYTES: u64 = 256;

/// What is left of the step that may be claimed without asking. Claims are made one at a time.
static UNASKED: AtomicU64 = AtomicU64::new(0);

/// A claim of this size may be a typo. Smaller ones are not refused for what other processes hold,
/// which changes from moment to moment.
const LARGE: u64 = 64 << 20;

/// The memory that one command may give one filter.
pub struct Budget<'a> {
    /// None in a callback of the server.
    ctx: Option<&'a Context>,
    /// The filter's size less all the module's memory, when the command began. The module allocates
    /// for little else meanwhile, so this gives the size at any later moment.
    offset: i64,
    /// What was available at a refusal, so that the rest of a long batch need not ask again.
    known_available: Option<u64>,
}

impl<'a> Budget<'a> {
    /// For a filter that now holds `held` bytes.
    #[inline]
    pub fn new(ctx: Option<&'a Context>, held: u64) -> Self {
        Self {
            ctx,
            offset: held.wrapping_sub(allocated_bytes()).cast_signed(),
            known_available: None,
        }
    }
}

impl Allowance for Budget<'_> {
    fn claim(&mut self, needed: u64) -> ironbloom::Result<()> {
        let held = allocated_bytes().saturating_add_signed(self.offset);
        let passes_step = held.saturating_add(needed) / STEP != held / STEP;
        // The allocator rounds a block up by as much as a quarter.
        if !passes_step
            && let Some(left) = UNASKED
                .load(Relaxed)
                .checked_sub(needed + needed / 4 + KEY_BYTES)
        {
            UNASKED.store(left, Relaxed);
            return Ok(());
        }
        let available = self.known_available.unwrap_or_else(|| {
            // Filters may themselves be what a cache holds and evicts, so small steps share nothing.
            self.ask(
                needed,
                held,
                if passes_step { allocated_bytes() } else { held },
            )
        });
        let Some(left) = available.checked_sub(needed) else {
            UNASKED.store(0, Relaxed);
            if self.known_available.replace(available).is_none() {
                totals::MEMORY_REFUSALS.add(1);
            }
            return Err(Error::OverAllowance { needed, available });
        };
        match &mut self.known_available {
            Some(known) => *known = left,
            None => UNASKED.store(STEP, Relaxed),
        }
        Ok(())
    }

    fn outgrown(&mut self, block: &mut [u8]) {
        release_pages(block);
    }
}

impl Budget<'_> {
    fn ask(&self, needed: u64, held: u64, all_held: u64) -> u64 {
        let flags = self.ctx.map_or_else(Flags::of_server, Context::flags);
        if flags.is_replayed() {
            return u64::MAX;
        }
        let mut memory = Memory::now();
        memory.maxmemory = memory.maxmemory.filter(|_| flags.has_maxmemory());
        let spare = (needed >= LARGE).then(Memory::spare).flatten();
        available(memory, held, all_held).min(spare.unwrap_or(u64::MAX))
    }
}

/// The bytes by which a filter of `held` bytes may grow, when it and those that it shares with hold
/// `all_held`.
fn available(memory: Memory, held: u64, all_held: u64) -> u64 {
    let on_machine = usable(memory).saturating_sub(memory.used);
    let Some(maxmemory) = memory.maxmemory else {
        return on_machine;
    };
    // Filters will take up to a step more without asking.
    let free = maxmemory.saturating_sub(memory.used + STEP);
    // An evicting cache is always full, and would evict everything else for a huge filter, and then
    // the filter too. Under a `volatile` policy, other filters are unlikely to make room.
    let kept = match memory.eviction {
        Eviction::Nothing => return on_machine.min(free),
        Eviction::ExpiringKeys => all_held,
        Eviction::AnyKey => held,
    };
    // Nothing is evicted within a script, so what it has taken so far counts against the half.
    let unevicted = memory.used.saturating_sub(maxmemory);
    let by_evicting = (maxmemory / 2).saturating_sub(kept.max(unevicted));
    let without_evicting = free.min((maxmemory / 4 * 3).saturating_sub(held));
    on_machine.min(by_evicting.max(without_evicting))
}

/// How much of the machine the server may fill. The rest is for the system, buffers and fragmentation.
fn usable(memory: Memory) -> u64 {
    // A cache whose `maxmemory` is above the usual share would otherwise refuse everything once full.
    let chosen = memory.maxmemory.filter(|&limit| limit < memory.machine);
    (memory.machine / 10 * 9).max(chosen.map_or(0, |limit| limit.midpoint(memory.machine)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn memory(used: u64, maxmemory: Option<u64>, eviction: Eviction) -> Memory {
        let machine = 1000 * MIB;
        Memory {
            used,
            maxmemory,
            eviction,
            machine,
        }
    }

    #[test]
    fn without_eviction_a_filter_stays_under_maxmemory() {
        let limit = Some(20 * MIB);
        assert_eq!(
            available(memory(5 * MIB, limit, Eviction::Nothing), 0, 0),
            15 * MIB - STEP
        );
        assert_eq!(
            available(memory(21 * MIB, limit, Eviction::Nothing), 0, 0),
            0
        );
    }

    #[test]
    fn a_full_evicting_cache_gives_a_filter_up_to_half() {
        let full = memory(20 * MIB, Some(20 * MIB), Eviction::AnyKey);
        assert_eq!(available(full, 4 * MIB, 15 * MIB), 6 * MIB);
        assert_eq!(available(full, 11 * MIB, 11 * MIB), 0);
    }

    #[test]
    fn an_evicting_cache_with_room_gives_a_filter_up_to_three_quarters() {
        let roomy = memory(12 * MIB, Some(20 * MIB), Eviction::AnyKey);
        assert_eq!(available(roomy, 11 * MIB, 11 * MIB), 4 * MIB);
    }

    #[test]
    fn filters_that_cannot_be_evicted_share_the_half() {
        let full = memory(20 * MIB, Some(20 * MIB), Eviction::ExpiringKeys);
        assert_eq!(available(full, 0, 7 * MIB), 3 * MIB);
    }

    #[test]
    fn a_full_cache_that_was_given_most_of_the_machine_still_takes_filters() {
        let full = memory(940 * MIB, Some(940 * MIB), Eviction::AnyKey);
        assert_eq!(available(full, 0, 0), 30 * MIB);
    }

    #[test]
    fn the_machine_is_the_limit_if_maxmemory_is_unset_or_larger() {
        for maxmemory in [None, Some(5000 * MIB)] {
            assert_eq!(
                available(memory(100 * MIB, maxmemory, Eviction::Nothing), 0, 0),
                800 * MIB
            );
        }
    }
}
