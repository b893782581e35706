//! Creating filters and adding to them: RESERVE, ADD, ADDNX, MADD, INSERT, INSERTNX and BULKADD.

use std::cell::RefCell;

use ironbloom::{Filter, redisbloom};
use ironbloom_host::{Call, Context};

use super::batch::{self, Adding, Batch};
use super::packed::Packed;
use super::{Outcome, check_bulk_write, window};
use crate::family::{Family, Layout};
use crate::limits::Budget;
use crate::parse::{self, lax};
use crate::replicate::{self, Decision};
use crate::settings::Settings;
use crate::spec::Spec;
use crate::value::{Contents, Value, types};
use crate::{refusal, totals};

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
    let value = spec.build(family, call.ctx)?;
    replicate::creation(call.ctx, name, &value);
    value.store(&mut key);
    drop(key);
    call.keys.announce(name, call.name);
    call.reply.ok();
    Ok(())
}

pub fn one(call: &mut Call, mode: Mode) -> Outcome {
    let batch = batch::One::new(&call.args[1]);
    add(call, mode, Some(&Spec::default()), None, batch)
}

pub fn many(call: &mut Call) -> Outcome {
    let batch = batch::Many::new(&call.args[1..], false);
    add(call, Mode::Bloom, Some(&Spec::default()), None, batch)
}

pub fn insert(call: &mut Call, mode: Mode) -> Outcome {
    let (given, args) = parse::decision(call.args)?;
    let request = match call.ctx.flags().is_replayed() {
        true => lax::insert(mode.family(), args)?,
        false => parse::insert(mode.family(), args)?,
    };
    let has_options = call.args.len() > 2 + request.items.len();
    let batch = batch::Many::new(request.items, has_options);
    add(call, mode, request.spec.as_ref(), given.as_ref(), batch)
}

pub fn bulk(call: &mut Call, mode: Mode) -> Outcome {
    let (given, args) = parse::decision(call.args)?;
    let (request, spec) = (parse::bulk(args)?, Spec::default());
    if given.is_none()
        && let Err(too_many) = check_bulk_write(Layout::RedisBloom, request.items)
    {
        let key = call.keys.read(&call.args[0]);
        let value = key.get(types(mode.family()))?;
        if value.map_or(Ok(spec.layout()), Value::layout)? == Layout::RedisBloom {
            return Err(too_many);
        }
    }
    let batch = Packed::new(request.items, &args[1..])?;
    add(
        call,
        mode,
        request.creates.then_some(&spec),
        given.as_ref(),
        batch,
    )
}

/// The path of every add. `spec` is the filter to create if the key is missing, and `given` is what
/// a primary settled when it ran the command.
#[inline(always)]
fn add(
    call: &mut Call,
    mode: Mode,
    spec: Option<&Spec>,
    given: Option<&Decision>,
    mut batch: impl Batch,
) -> Outcome {
    let (ctx, name, family) = (call.ctx, &call.args[0], mode.family());
    let adding = &Adding {
        ctx,
        key: name,
        reply: call.reply,
        mode,
        decision: RefCell::new(None),
    };
    let items = batch.len();
    let count_refused = |_: &_| totals::ADDS_REFUSED.add(items);
    let mut key = call.keys.write(name);
    let (value, created) = match key.get_mut(types(family))? {
        Some(value) => (value, false),
        None => {
            let spec = creatable(ctx, spec)?;
            let value = implicit_filter(adding, spec, given).inspect_err(count_refused)?;
            value.store(&mut key);
            let stored = key.get_mut(types(family))?;
            (stored.expect("it was just stored"), true)
        }
    };
    let layout = value.layout().inspect_err(count_refused)?;
    let changed = fill(adding, value, given, &mut batch).inspect_err(count_refused);
    let finished = changed.clone().and_then(|_| batch.finish(adding, layout));
    if let Some(unsent) = adding.decision.take() {
        unsent.send_alone(ctx, name, value);
    }
    drop(key);
    if created {
        call.keys
            .announce(name, family.pick(c"bf.reserve", c"cf.reserve"));
    }
    if changed? {
        call.keys.announce(name, family.pick(c"bf.add", c"cf.add"));
    }
    finished
}

fn creatable<'a>(ctx: &Context, spec: Option<&'a Spec>) -> Outcome<&'a Spec> {
    let allowed = Settings::current().auto_create || ctx.flags().is_replayed();
    Ok(spec.filter(|_| allowed).ok_or(refusal::NOT_FOUND)?)
}

/// Makes the filter for an add to a missing key, and sees to its replication.
#[cold]
fn implicit_filter(adding: &Adding, spec: &Spec, given: Option<&Decision>) -> Outcome<Value> {
    let (ctx, family) = (adding.ctx, adding.mode.family());
    let value = match given {
        Some(Decision::Create(plan)) => {
            let built = Value::planned(family, **plan, &mut Budget::new(Some(ctx), 0));
            built.map_err(|error| refusal::of_creation(ctx, error))?
        }
        _ => spec.build(family, ctx)?,
    };
    match Decision::creating(ctx, &value, spec) {
        None => replicate::creation(ctx, adding.key, &value),
        decision => drop(adding.decision.replace(decision)),
    }
    Ok(value)
}

/// Runs the batch, and says whether the filter changed. After an error nothing has.
#[inline(always)]
fn fill(
    adding: &Adding,
    value: &mut Value,
    given: Option<&Decision>,
    batch: &mut impl Batch,
) -> Outcome<bool> {
    let budget = &mut Budget::new(Some(adding.ctx), value.bytes());
    Ok(match &mut value.contents {
        Contents::Native(Filter::Bloom(filter)) => batch.run(adding, filter, budget),
        Contents::Native(Filter::Cuckoo(filter)) => batch.run_cuckoo(adding, filter, budget),
        Contents::Native(Filter::Window(filter)) => {
            let rotation = window::catch_up(adding.ctx, filter, given, budget)?;
            let rotated = rotation.is_some();
            if rotated {
                value.stamp = None;
                // Only if a period ended between creating the window and adding to it.
                if let Some(Decision::Create(plan)) = adding.decision.replace(rotation) {
                    replicate::plan(adding.ctx, adding.key, &plan);
                }
            }
            // An add renews an item that seems present, so its answer does not tell of a change.
            let before = filter.len();
            batch.run(adding, &mut filter.at_last_write(), budget);
            rotated || filter.len() != before
        }
        Contents::RedisBloom(redisbloom::Filter::Bloom(filter)) => {
            batch.run(adding, filter, budget)
        }
        Contents::RedisBloom(redisbloom::Filter::Cuckoo(filter)) => {
            let limit = sub_filter_limit(adding.ctx, filter.sub_filters(), batch.len())?;
            batch.run_cuckoo(adding, &mut filter.limited(limit), budget)
        }
        Contents::Loading(_) => return Err(refusal::HALF_LOADED.into()),
    })
}

/// The most sub-filters that a `redisbloom` cuckoo filter may get. One that has them takes no more
/// adds, though it has room for some: a RedisBloom replica would drop those, and lose the items.
fn sub_filter_limit(ctx: &Context, sub_filters: usize, items: usize) -> Outcome<usize> {
    match Settings::current().cf_max_expansions {
        // Asking for the flags costs more than an add, and each item needs at most one sub-filter.
        limit if sub_filters + items <= limit => Ok(limit),
        _ if ctx.flags().is_replayed() => Ok(usize::MAX),
        limit if sub_filters < limit => Ok(limit),
        _ => Err(refusal::MAX_EXPANSIONS.into()),
    }
}
