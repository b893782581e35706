//! How much memory a filter may take.

use ironbloom::{Allowance, Error};
use ironbloom_host::{Context, Flags, Memory, allocated_bytes};

use crate::totals;

/// Asking the server costs as much as a hundred adds, so it is asked only when a filter passes
/// another multiple of this size. Between those, the server's own out-of-memory check holds.
const STEP: u64 = 256 << 10;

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
        if held.saturating_add(needed) / STEP == held / STEP {
            return Ok(());
        }
        let flags = self.ctx.map_or_else(Flags::of_server, Context::flags);
        if flags.is_replayed() {
            return Ok(());
        }
        let available = self.known_available.unwrap_or_else(|| {
            let mut memory = Memory::now();
            memory.maxmemory = memory.maxmemory.filter(|_| flags.has_maxmemory());
            let is_unchecked = needed >= LARGE && memory.maxmemory.is_none();
            let spare = is_unchecked.then(Memory::spare).flatten();
            available(memory, flags.evicts(), held, allocated_bytes())
                .min(spare.unwrap_or(u64::MAX))
        });
        if needed <= available {
            return Ok(());
        }
        if self.known_available.replace(available).is_none() {
            totals::MEMORY_REFUSALS.add(1);
        }
        Err(Error::OverAllowance { needed, available })
    }
}

/// The bytes by which a filter of `held` bytes may grow, when all filters together hold `all_held`.
fn available(memory: Memory, evicts: bool, held: u64, all_held: u64) -> u64 {
    // The rest of the machine is for the system, buffers and fragmentation.
    let on_machine = (memory.machine / 10 * 9).saturating_sub(memory.used);
    let Some(maxmemory) = memory.maxmemory else {
        return on_machine;
    };
    // The filter will take up to a step more without asking.
    let free = maxmemory.saturating_sub(memory.used + STEP);
    if !evicts {
        return on_machine.min(free);
    }
    // An evicting cache is always full, and would evict everything else for a huge filter, and then
    // the filter too. Under a `volatile` policy, other filters are unlikely to make room.
    let kept = if memory.evicts_any_key {
        held
    } else {
        all_held
    };
    let by_evicting = (maxmemory / 2).saturating_sub(kept);
    let without_evicting = free.min((maxmemory / 4 * 3).saturating_sub(held));
    on_machine.min(by_evicting.max(without_evicting))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn memory(used: u64, maxmemory: Option<u64>) -> Memory {
        let machine = 1000 * MIB;
        Memory {
            used,
            maxmemory,
            evicts_any_key: true,
            machine,
        }
    }

    #[test]
    fn without_eviction_a_filter_stays_under_maxmemory() {
        let limit = Some(20 * MIB);
        assert_eq!(
            available(memory(5 * MIB, limit), false, 0, 0),
            15 * MIB - STEP
        );
        assert_eq!(available(memory(21 * MIB, limit), false, 0, 0), 0);
    }

    #[test]
    fn a_full_evicting_cache_gives_a_filter_up_to_half() {
        let full = memory(20 * MIB, Some(20 * MIB));
        assert_eq!(available(full, true, 4 * MIB, 15 * MIB), 6 * MIB);
        assert_eq!(available(full, true, 11 * MIB, 11 * MIB), 0);
    }

    #[test]
    fn an_evicting_cache_with_room_gives_a_filter_up_to_three_quarters() {
        let roomy = memory(12 * MIB, Some(20 * MIB));
        assert_eq!(available(roomy, true, 11 * MIB, 11 * MIB), 4 * MIB);
    }

    #[test]
    fn filters_that_cannot_be_evicted_share_the_half() {
        let mut full = memory(20 * MIB, Some(20 * MIB));
        full.evicts_any_key = false;
        assert_eq!(available(full, true, 0, 7 * MIB), 3 * MIB);
    }

    #[test]
    fn the_machine_is_the_limit_if_maxmemory_is_unset_or_larger() {
        for maxmemory in [None, Some(5000 * MIB)] {
            assert_eq!(
                available(memory(100 * MIB, maxmemory), false, 0, 0),
                800 * MIB
            );
        }
    }
}
