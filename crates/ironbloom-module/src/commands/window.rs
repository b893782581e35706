//! Moving a sliding window on. Only a primary reads the clock for that, and it replicates the time.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ironbloom::{Allowance, Filter, Window};
use ironbloom_host::{Call, Context};

use super::Outcome;
use crate::family::Family;
use crate::limits::Budget;
use crate::replicate::Decision;
use crate::value::{Contents, types};
use crate::{parse, refusal};

fn now_millis() -> i64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    now.unwrap_or_default().as_millis() as i64
}

/// Brings a window to the present, or to the time that a primary has `given`, and returns the
/// rotation to replicate if there was one. If it cannot, an add must fail: in an older generation
/// its item would be forgotten early.
///
/// A tool that replays a stream may give a time as a client, but no client can move a window past
/// the present, which would make it forget early, or hold it back.
pub fn catch_up(
    ctx: &Context,
    window: &mut Window,
    given: Option<&Decision>,
    budget: &mut dyn Allowance,
) -> Outcome<Option<Decision>> {
    match (ctx.flags().is_replayed(), given) {
        (true, Some(&Decision::Rotate(time))) => advance(ctx, window, time, budget),
        (true, _) => Ok(None),
        (false, _) => advance(ctx, window, now_millis(), budget),
    }
}

fn advance(
    ctx: &Context,
    window: &mut Window,
    unix_millis: i64,
    budget: &mut dyn Allowance,
) -> Outcome<Option<Decision>> {
    let time = UNIX_EPOCH + Duration::from_millis(unix_millis.unsigned_abs());
    let advanced = window.advance(time, budget);
    let changed = advanced.map_err(|error| refusal::of_add(ctx, Family::Bloom, error))?;
    Ok(changed.then_some(Decision::Rotate(unix_millis)))
}

/// BF.ROTATE, which carries the rotation of an add that took no item.
pub fn rotate(call: &mut Call) -> Outcome {
    let (ctx, name) = (call.ctx, &call.args[0]);
    let mut time = parse::unix_millis(&call.args[1])?;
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
    if let Some(rotation) = advance(ctx, window, time, budget)? {
        rotation.send_alone(ctx, name, value);
        value.stamp = None;
        drop(key);
        call.keys.announce(name, call.name);
    }
    call.reply.ok();
    Ok(())
}
