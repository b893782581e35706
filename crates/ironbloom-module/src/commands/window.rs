//! Moving a sliding window on. Only a primary reads the clock for that, and it replicates the time.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ironbloom::{Allowance, Filter, Window};
use ironbloom_host::{Arg, Call, Context};

use super::Outcome;
use crate::family::Family;
use crate::limits::Budget;
use crate::value::{Contents, types};
use crate::{refusal, replicate};

fn now_millis() -> i64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    now.unwrap_or_default().as_millis() as i64
}

/// Brings a window to the present before an add, and says whether it changed. If it cannot, the add
/// must fail: in an older generation the item would be forgotten early.
pub fn catch_up(
    ctx: &Context,
    key: &Arg,
    window: &mut Window,
    budget: &mut dyn Allowance,
) -> Outcome<bool> {
    match ctx.flags().is_replayed() {
        true => Ok(false),
        false => advance(ctx, key, window, now_millis(), budget),
    }
}

fn advance(
    ctx: &Context,
    key: &Arg,
    window: &mut Window,
    unix_millis: i64,
    budget: &mut dyn Allowance,
) -> Outcome<bool> {
    let time = UNIX_EPOCH + Duration::from_millis(unix_millis.unsigned_abs());
    let advanced = window.advance(time, budget);
    let changed = advanced.map_err(|error| refusal::of_add(ctx, Family::Bloom, error))?;
    if changed {
        replicate::rotation(ctx, key, unix_millis);
    }
    Ok(changed)
}

/// BF.ROTATE. A tool that replays a stream may send it as a client, but no client can move a window
/// past the present, which would make it forget early.
pub fn rotate(call: &mut Call) -> Outcome {
    let (ctx, name) = (call.ctx, &call.args[0]);
    let time = call.args[1].integer().filter(|&time| time >= 0);
    let mut time = time.ok_or("ERR the time must be in Unix milliseconds")?;
    if !ctx.flags().is_replayed() {
        time = time.min(now_millis());
    }
    let mut key = call.keys.write(name);
    let value = key
        .get_mut(types(Family::Bloom))?
        .ok_or(refusal::NOT_FOUND)?;
    value.layout()?;
    let budget = &mut Budget::new(Some(ctx), value.bytes());
    let Contents::Native(Filter::Window(window)) = &mut value.contents else {
        return Err("ERR the filter is not a sliding window".into());
    };
    if advance(ctx, name, window, time, budget)? {
        value.stamp = None;
        drop(key);
        call.keys.announce(name, call.name);
    }
    call.reply.ok();
    Ok(())
}
