//! Arguments into typed requests. Every parser takes the words after the command's name.

mod blob;
mod insert;
pub mod lax;
mod reserve;

use std::ops::RangeInclusive;
use std::time::Duration;

use ironbloom::Plan;
use ironbloom::redisbloom::MAX_EXPANSION;
use ironbloom_host::{Arg, Failure};

pub use self::blob::{Blob, bulk, prefixed};
pub use self::insert::{Insert, insert};
pub use self::reserve::reserve;
use crate::family::{Family, Layout};
use crate::refusal::quoted;
use crate::replicate::Decision;
use crate::spec::{Seed, Spec};

/// A word of a command. Numbers are read by the server, so that they mean what they do elsewhere.
pub trait Token: AsRef<[u8]> {
    fn integer(&self) -> Option<i64>;
    fn real(&self) -> Option<f64>;

    #[inline]
    fn is(&self, keyword: &str) -> bool {
        self.as_ref().eq_ignore_ascii_case(keyword.as_bytes())
    }
}

impl Token for Arg {
    fn integer(&self) -> Option<i64> {
        Arg::integer(self)
    }

    fn real(&self) -> Option<f64> {
        Arg::real(self)
    }
}

pub fn within<T: TryFrom<u64>>(value: i64, range: RangeInclusive<u64>) -> Option<T> {
    let value = u64::try_from(value).ok();
    value.filter(|value| range.contains(value))?.try_into().ok()
}

/// A rate between 0 and 1. As in RedisBloom, one above 0.25 counts as 0.25.
pub fn error_rate(rate: f64) -> Option<f64> {
    (rate > 0.0 && rate < 1.0).then_some(rate.min(0.25))
}

fn expansion(value: i64) -> Option<u16> {
    within(value, 0..=MAX_EXPANSION.into())
}

/// The options that ironbloom adds to RedisBloom's. Reserves and inserts share them.
#[derive(Clone, Copy)]
enum Addition {
    Seed,
    Layout,
    Window,
    Error,
}

impl Addition {
    fn named(family: Family, word: &impl Token) -> Option<Self> {
        let own = family.pick(("WINDOW", Self::Window), ("ERROR", Self::Error));
        let all = [("SEED", Self::Seed), ("LAYOUT", Self::Layout), own];
        Some(all.into_iter().find(|(name, _)| word.is(name))?.1)
    }

    fn apply(self, value: &impl Token, spec: &mut Spec) -> Result<(), Failure> {
        let must_be = |rule| Failure::from(format!("ERR {rule}, not {}", quoted(value.as_ref())));
        match self {
            Self::Seed if value.is("RANDOM") => spec.seed = Some(Seed::Random),
            Self::Seed => {
                let seed = str::from_utf8(value.as_ref())
                    .ok()
                    .and_then(|it| it.parse().ok());
                let rule = "SEED must be RANDOM or an unsigned 64-bit integer";
                spec.seed = Some(Seed::Fixed(seed.ok_or_else(|| must_be(rule))?));
            }
            Self::Layout => {
                let rule = "LAYOUT must be native or redisbloom";
                spec.layout = Some(Layout::named(value.as_ref()).ok_or_else(|| must_be(rule))?);
            }
            Self::Window => {
                let seconds = value.real().filter(|&seconds| seconds > 0.0);
                let length = seconds.and_then(|it| Duration::try_from_secs_f64(it).ok());
                let rule = "WINDOW must be a positive number of seconds";
                spec.window = Some(length.ok_or_else(|| must_be(rule))?);
            }
            Self::Error => {
                let rate = value.real().and_then(error_rate);
                let rule = "ERROR must be a rate between 0 and 1";
                spec.error = Some(rate.ok_or_else(|| must_be(rule))?);
            }
        }
        Ok(())
    }
}

/// Takes the [`Decision`] off a replicated add, where it follows the key. The parsers skip the first
/// of the other words, as they do a key.
#[inline]
pub fn decision<T: Token>(args: &[T]) -> Result<(Option<Decision>, &[T]), Failure> {
    let decision = match args {
        [_key, word, plan, _, ..] if word.is("PLAN") => {
            let plan = Plan::from_bytes(plan.as_ref());
            Decision::Create(
                plan.map(Box::new)
                    .map_err(|error| format!("ERR bad PLAN: {error}"))?,
            )
        }
        [_key, word, time, _, ..] if word.is("TIME") => Decision::Rotate(unix_millis(time)?),
        _ => return Ok((None, args)),
    };
    Ok((Some(decision), &args[2..]))
}

pub fn unix_millis(time: &impl Token) -> Result<i64, Failure> {
    let time = time.integer().filter(|&time| time >= 0);
    Ok(time.ok_or("ERR the time must be in Unix milliseconds")?)
}

#[cfg(test)]
mod tests;
