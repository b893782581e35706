//! The arguments of BF.RESERVE and CF.RESERVE, checked in RedisBloom's order.

use std::ops::RangeInclusive;

use ironbloom::redisbloom::{MAX_CAPACITY, MAX_EXPANSION};
use ironbloom_host::Failure;

use super::{Addition, Token, error_rate, expansion, within};
use crate::family::Family;
use crate::refusal::quoted;
use crate::settings::Settings;
use crate::spec::Spec;

pub fn reserve(family: Family, args: &[impl Token]) -> Result<Spec, Failure> {
    match (family, args) {
        (Family::Bloom, [_key, error, capacity, options @ ..]) => bloom(error, capacity, options),
        (Family::Cuckoo, [_key, capacity, options @ ..]) => cuckoo(capacity, options),
        _ => Err(Failure::Arity),
    }
}

fn unknown(word: &impl Token) -> Failure {
    format!("ERR unknown option {}", quoted(word.as_ref())).into()
}

fn bloom<T: Token>(error: &T, capacity: &T, options: &[T]) -> Result<Spec, Failure> {
    // RedisBloom's own options take at most three words.
    let additions = options
        .iter()
        .filter_map(|word| Addition::named(Family::Bloom, word));
    let has_values = options.iter().any(|word| word.real().is_some());
    let is_too_long = options.len() > 3 + 2 * additions.count();
    if is_too_long && !has_values {
        return Err(Failure::Arity);
    }
    let error = error_rate(error.real().ok_or("ERR bad error rate")?);
    let error = error.ok_or("ERR error rate must be in the range (0.000000, 1.000000)")?;
    let out_of_range = |max| format!("ERR capacity must be in the range [1, {max}]");
    let capacity = within(capacity.integer().ok_or("ERR bad capacity")?, 1..=u64::MAX);
    let mut spec = Spec {
        error: Some(error),
        capacity: Some(capacity.ok_or_else(|| out_of_range(MAX_CAPACITY))?),
        ..Spec::default()
    };

    let (mut words, mut factor) = (options.iter(), None);
    while let Some(word) = words.next() {
        if word.is("NONSCALING") {
            spec.nonscaling = true;
        } else if word.is("EXPANSION") {
            let value = words.next().ok_or("ERR no expansion")?;
            factor = Some(value.integer().ok_or("ERR bad expansion")?);
        } else {
            let addition = Addition::named(Family::Bloom, word).ok_or_else(|| unknown(word))?;
            addition.apply(words.next().ok_or(Failure::Arity)?, &mut spec)?;
        }
    }
    // This comes late, so that a mistyped option is named.
    if is_too_long {
        return Err(Failure::Arity);
    }
    if let Some(factor) = factor {
        if spec.nonscaling && factor != 0 {
            return Err("Nonscaling filters cannot expand".into());
        }
        let factor = expansion(factor).ok_or("ERR expansion must be in the range [0, 32768]")?;
        spec.expansion = Some(factor);
    }
    match spec.layout().max_capacity() {
        max if capacity > Some(max) => Err(out_of_range(max).into()),
        _ => Ok(spec),
    }
}

fn cuckoo<T: Token>(capacity: &T, options: &[T]) -> Result<Spec, Failure> {
    const TUNING: [&str; 3] = ["MAXITERATIONS", "BUCKETSIZE", "EXPANSION"];
    let is_known = |word: &T| {
        Addition::named(Family::Cuckoo, word).is_some() || TUNING.iter().any(|name| word.is(name))
    };
    let pairs = match options.as_chunks::<2>() {
        (pairs, []) => pairs,
        _ => {
            let mistyped = options.iter().step_by(2).find(|word| !is_known(word));
            return Err(mistyped.map_or(Failure::Arity, unknown));
        }
    };
    let capacity = capacity.integer().ok_or("Bad capacity")?;
    let mut spec = Spec {
        max_iterations: tuning(pairs, TUNING[0], 1..=u16::MAX.into())?,
        bucket_size: tuning(pairs, TUNING[1], 1..=u8::MAX.into())?,
        expansion: tuning(pairs, TUNING[2], 0..=MAX_EXPANSION.into())?,
        ..Spec::default()
    };
    for [word, value] in pairs {
        match Addition::named(Family::Cuckoo, word) {
            Some(addition) => addition.apply(value, &mut spec)?,
            None if is_known(word) => {}
            None => return Err(unknown(word)),
        }
    }
    spec.capacity = Some(cuckoo_capacity(capacity, &spec, "2 * BUCKETSIZE")?);
    Ok(spec)
}

/// The first value given for an option.
fn tuning<T: TryFrom<u64>>(
    pairs: &[[impl Token; 2]],
    name: &str,
    range: RangeInclusive<u64>,
) -> Result<Option<T>, Failure> {
    let Some([_, value]) = pairs.iter().find(|[word, _]| word.is(name)) else {
        return Ok(None);
    };
    let value = value
        .integer()
        .ok_or_else(|| format!("Couldn't parse {name}"))?;
    let (min, max) = range.clone().into_inner();
    match within(value, range) {
        None => Err(format!("{name}: value must be in the range [{min}, {max}]").into()),
        value => Ok(value),
    }
}

/// `least` is how the error names the lower bound.
pub(super) fn cuckoo_capacity(capacity: i64, spec: &Spec, least: &str) -> Result<u64, Failure> {
    let bucket_size = spec
        .bucket_size
        .unwrap_or(Settings::current().cf_bucket_size);
    let (min, max) = (2 * u64::from(bucket_size), spec.layout().max_capacity());
    within(capacity, min..=max).ok_or_else(|| {
        // Clients know the refusal of a small capacity by RedisBloom's exact words.
        let max = if capacity < min.cast_signed() {
            MAX_CAPACITY
        } else {
            max
        };
        format!("Capacity must be in the range [{least}, {max}]").into()
    })
}
