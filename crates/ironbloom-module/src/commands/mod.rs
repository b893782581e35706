//! The handlers. Each serves both families and both layouts, and matches on the filter's kind once.

pub mod add;
mod batch;
pub mod check;
pub mod delete;
pub mod describe;
pub mod dump;
mod packed;
mod readers;
pub mod whole;
pub mod window;

use ironbloom_host::Failure;

use crate::family::Layout;
use crate::parse::Blob;

type Outcome<T = ()> = Result<T, Failure>;

/// RedisBloom has no bulk commands, so a write to its layout is replicated with an argument for each
/// item. Servers before 7.0 take no more than about this many in one command.
const MAX_REDISBLOOM_BULK: usize = 1_000_000;

fn check_bulk_write(layout: Layout, items: Blob) -> Outcome {
    if layout == Layout::RedisBloom && items.len() > MAX_REDISBLOOM_BULK {
        let rule = format!("takes at most {MAX_REDISBLOOM_BULK} items in the redisbloom layout");
        return Err(format!("ERR a bulk write {rule}, not {}", items.len()).into());
    }
    Ok(())
}

/// The reply to a bulk command: an ASCII `1` or `0` for each item.
struct Digits(Vec<u8>);

impl Digits {
    fn for_items(items: Blob) -> Outcome<Self> {
        let mut digits = Vec::new();
        let reserved = digits.try_reserve_exact(items.len());
        reserved.map_err(|_| "ERR Insufficient memory for the reply")?;
        Ok(Self(digits))
    }

    #[inline(always)]
    fn push(&mut self, answer: bool) {
        self.0.push(b'0' + u8::from(answer));
    }
}
