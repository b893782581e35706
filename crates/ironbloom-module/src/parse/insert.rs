//! The arguments of BF.INSERT, CF.INSERT and CF.INSERTNX.

use ironbloom_host::Failure;

use super::reserve::cuckoo_capacity;
use super::{Addition, Token, error_rate, expansion, within};
use crate::family::Family;
use crate::spec::Spec;

const BAD_CAPACITY: &str = "Bad capacity";
pub(super) const UNKNOWN: &str = "Unknown argument received";

#[derive(Debug, PartialEq)]
pub struct Insert<'a, T> {
    /// The filter to create if the key is missing; None for NOCREATE.
    pub spec: Option<Spec>,
    pub items: &'a [T],
}

/// Reads options up to ITEMS. They may repeat, and the last value wins.
pub fn insert<T: Token>(family: Family, args: &[T]) -> Result<Insert<'_, T>, Failure> {
    let is_bloom = family == Family::Bloom;
    let (mut spec, mut creates, mut capacity) = (Spec::default(), true, None);
    let mut words = args[1..].iter();
    let mut next = || words.next().ok_or(Failure::Arity);
    loop {
        let word = next()?;
        if word.is("ITEMS") {
            break;
        } else if word.is("NOCREATE") {
            creates = false;
        } else if word.is("CAPACITY") {
            let value = next()?.integer().filter(|&value| !is_bloom || value > 0);
            capacity = Some(value.ok_or(BAD_CAPACITY)?);
        } else if is_bloom && word.is("NONSCALING") {
            spec.nonscaling = true;
        } else if is_bloom && word.is("ERROR") {
            spec.error = Some(
                next()?
                    .real()
                    .and_then(error_rate)
                    .ok_or("Bad error rate")?,
            );
        } else if is_bloom && word.is("EXPANSION") {
            spec.expansion = Some(
                next()?
                    .integer()
                    .and_then(expansion)
                    .ok_or("Bad expansion")?,
            );
        } else {
            let addition = Addition::named(family, word).ok_or(UNKNOWN)?;
            addition.apply(next()?, &mut spec)?;
        }
    }
    // The largest capacity depends on the layout, which may be named after it.
    if let Some(capacity) = capacity {
        spec.capacity = Some(match family {
            Family::Bloom => {
                within(capacity, 1..=spec.layout().max_capacity()).ok_or(BAD_CAPACITY)?
            }
            Family::Cuckoo => cuckoo_capacity(capacity, &spec, "cf-bucket-size * 2")?,
        });
    }
    Insert::new(creates.then_some(spec), words.as_slice())
}

impl<'a, T> Insert<'a, T> {
    pub(super) fn new(spec: Option<Spec>, items: &'a [T]) -> Result<Self, Failure> {
        match items {
            [] => Err(Failure::Arity),
            _ => Ok(Self { spec, items }),
        }
    }
}
