//! Moving a cuckoo filter's entries into older sub-filters, so that newer ones can be freed.

use super::Cuckoo;

impl Cuckoo {
    /// Does what CF.COMPACT does, and says whether that changed anything.
    pub fn compact(&mut self) -> bool {
        let had_deletes = self.deleted > 0;
        self.drain_newest_first(true) || had_deletes
    }

    #[inline(always)]
    pub(super) fn compact_if_due(&mut self) {
        if self.sub_filters.len() > 1 && self.deleted as f64 > 0.1 * self.items as f64 {
            self.drain_newest_first(false);
        }
    }

    /// Says whether an entry moved or a sub-filter went. Unless `thorough`, it stops at the first
    /// sub-filter that it cannot empty.
    fn drain_newest_first(&mut self, thorough: bool) -> bool {
        let mut changed = false;
        for index in (1..self.sub_filters.len()).rev() {
            changed |= self.drain(index);
            if self.body.arrays[index].filled == 0 && index + 1 == self.sub_filters.len() {
                self.sub_filters.pop();
                self.body.arrays.pop();
                changed = true;
            } else if !thorough {
                break;
            }
        }
        if changed {
            self.body.cursors.break_all();
        }
        self.deleted = 0;
        changed
    }

    /// Moves each entry of one sub-filter to the oldest free slot that it may take, if any.
    fn drain(&mut self, index: usize) -> bool {
        /// Free slots are skipped this many at a time: a new sub-filter has little else.
        const STRIDE: usize = 64;
        let (older, newer) = self.body.arrays.split_at_mut(index);
        let source = &mut newer[0];
        let (filled_before, length) = (source.filled, source.bytes.len());
        for start in (0..length).step_by(STRIDE) {
            let slots = start..length.min(start + STRIDE);
            if source.filled == 0 {
                break;
            } else if source.bytes[slots.clone()] == [0; STRIDE] {
                continue;
            }
            for slot in slots {
                let Some(entry) = self.sub_filters[index].entry_at(&source.bytes, slot) else {
                    continue;
                };
                for (sub_filter, target) in self.sub_filters.iter().zip(&mut *older) {
                    if let Some(free) = sub_filter.find(&target.bytes, entry, 0) {
                        target.occupy(free, entry);
                        source.vacate(slot);
                        break;
                    }
                }
            }
        }
        source.filled < filled_before
    }
}
