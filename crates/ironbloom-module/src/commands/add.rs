//! Creating filters and adding to them: RESERVE, ADD, ADDNX, MADD, INSERT, INSERTNX and BULKADD.

use std::time::UNIX_EPOCH;

use ironbloom::{Filter, redisbloom};
use ironbloom_host::{Arg, Call, Context, WriteKey};

use super::batch::{self, Adding, Batch};
use super::packed::Packed;
use super::{Outcome, check_bulk_write, window};
use crate::family::{Family, Layout};
use crate::limits::Budget;
use crate::parse::{self, lax};
use crate::settings::Settings;
use crate::spec::Spec;
use crate::value::{Contents, Value, types};
use crate::{refusal, replicate, totals};

/// What an add does with an item that seems present.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// A Bloom filter answers 0.
    Bloom,
    /// A cuckoo filter stores another copy.
    Copies,
    /// A cuckoo filter answers 0.
    OnlyNew,
}

impl Mode {
    pub fn family(self) -> Family {
        match self {
            Self::Bloom => Family::Bloom,
            Self::Copies | Self::OnlyNew => Family::Cuckoo,
        }
    }
}

pub fn reserve(call: &mut Call, family: Family) -> Outcome {
    let spec = match call.ctx.flags().is_replayed() {
        true => lax::reserve(family, call.args),
        false => parse::reserve(family, call.args)?,
    };
    let name = &call.args[0];
    let mut key = call.keys.write(name);
    if key.get(types(family))?.is_some() {
        return Err(refusal::EXISTS.into());
    }
    create(call.ctx, name, &mut key, spec.build(family, call.ctx)?);
    drop(key);
    call.keys.announce(name, call.name);
    call.reply.ok();
    Ok(())
}

fn create(ctx: &Context, name: &Arg, key: &mut WriteKey, value: Value) {
    replicate::creation(ctx, name, &value);
    value.store(key);
}

pub fn one(call: &mut Call, mode: Mode) -> Outcome {
    let item = &call.args[1];
    add(call, mode, Some(&Spec::default()), batch::One::new(item))
}

pub fn many(call: &mut Call) -> Outcome {
    let items = &call.args[1..];
    add(
        call,
        Mode::Bloom,
        Some(&Spec::default()),
        batch::Many::new(items, false),
    )
}

pub fn insert(call: &mut Call, mode: Mode) -> Outcome {
    let request = match call.ctx.flags().is_replayed() {
        true => lax::insert(mode.family(), call.args)?,
        false => parse::insert(mode.family(), call.args)?,
    };
    let has_options = call.args.len() > 2 + request.items.len();
    add(
        call,
        mode,
        request.spec.as_ref(),
        batch::Many::new(request.items, has_options),
    )
}

pub fn bulk(call: &mut Call, mode: Mode) -> Outcome {
    let (request, spec) = (parse::bulk(call.args)?, Spec::default());
    if let Err(too_many) = check_bulk_write(Layout::RedisBloom, request.items) {
        let key = call.keys.read(&call.args[0]);
        let value = key.get(types(mode.family()))?;
        if value.map_or(Ok(spec.layout()), Value::layout)? == Layout::RedisBloom {
            return Err(too_many);
        }
    }
    add(
        call,
        mode,
        request.creates.then_some(&spec),
        Packed::new(request.items)?,
    )
}

/// The path of every add. `spec` is the filter to create if the key is missing.
#[inline(always)]
fn add(call: &mut Call, mode: Mode, spec: Option<&Spec>, mut batch: impl Batch) -> Outcome {
    let (ctx, args, reply, family) = (call.ctx, call.args, call.reply, mode.family());
    let adding = &Adding {
        ctx,
        args,
        reply,
        mode,
    };
    let mut key = call.keys.write(&args[0]);
    let (value, created) = match key.get_mut(types(family))? {
        Some(value) => (value, false),
        None => {
            create(ctx, &args[0], &mut key, implicit_filter(ctx, family, spec)?);
            (
                key.get_mut(types(family))?.expect("it was just stored"),
                true,
            )
        }
    };
    let layout = value.layout()?;
    let changed = fill(adding, value, &mut batch);
    drop(key);
    if created {
        call.keys
            .announce(&args[0], family.pick(c"bf.reserve", c"cf.reserve"));
    }
    let changed = changed.inspect_err(|_| totals::ADDS_REFUSED.add(batch.len()))?;
    let finished = batch.finish(adding, layout);
    if changed {
        call.keys
            .announce(&args[0], family.pick(c"bf.add", c"cf.add"));
    }
    finished
}

#[cold]
fn implicit_filter(ctx: &Context, family: Family, spec: Option<&Spec>) -> Outcome<Value> {
    let allowed = Settings::current().auto_create || ctx.flags().is_replayed();
    let spec = spec.filter(|_| allowed).ok_or(refusal::NOT_FOUND)?;
    spec.build(family, ctx)
}

/// Runs the batch, and says whether the filter changed. After an error nothing has.
#[inline(always)]
fn fill(adding: &Adding, value: &mut Value, batch: &mut impl Batch) -> Outcome<bool> {
    let budget = &mut Budget::new(Some(adding.ctx), value.bytes());
    Ok(match &mut value.contents {
        Contents::Native(Filter::Bloom(filter)) => batch.run(adding, filter, budget),
        Contents::Native(Filter::Cuckoo(filter)) => batch.run_cuckoo(adding, filter, budget),
        Contents::Native(Filter::Window(filter)) => {
            let rotated = window::catch_up(adding.ctx, &adding.args[0], filter, budget)?;
            if rotated {
                value.stamp = None;
            }
            // An add renews an item that seems present, so its answer does not tell of a change.
            let before = filter.len();
            let view = filter.at_mut(UNIX_EPOCH, budget);
            batch.run(adding, &mut view.expect("time does not go back"), budget);
            rotated || filter.len() != before
        }
        Contents::RedisBloom(redisbloom::Filter::Bloom(filter)) => {
            batch.run(adding, filter, budget)
        }
        Contents::RedisBloom(redisbloom::Filter::Cuckoo(filter)) => {
            let limit = sub_filter_limit(adding.ctx, filter.sub_filters())?;
            batch.run_cuckoo(adding, &mut filter.limited(limit), budget)
        }
        Contents::Loading(_) => return Err(refusal::HALF_LOADED.into()),
    })
}

/// The most sub-filters that a `redisbloom` cuckoo filter may get. One that has them takes no more
/// adds, though it has room for some: a RedisBloom replica would drop those, and lose the items.
fn sub_filter_limit(ctx: &Context, sub_filters: usize) -> Outcome<usize> {
    match Settings::current().cf_max_expansions {
        _ if ctx.flags().is_replayed() => Ok(usize::MAX),
        limit if sub_filters < limit => Ok(limit),
        _ => Err(refusal::MAX_EXPANSIONS.into()),
    }
}
