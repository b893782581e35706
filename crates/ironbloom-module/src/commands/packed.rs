//! The items of a bulk add: how they are answered and replicated.

use std::cell::Cell;

use ironbloom::{Allowance, Error, Insert};
use ironbloom_host::{Arg, Word};

use super::batch::{Adding, Batch};
use super::steered::Steered;
use super::{Digits, Outcome};
use crate::family::Layout;
use crate::parse::{self, Blob};
use crate::{refusal, totals};

/// Stops at the first refusal, since its reply has no place for one and a client must know where
/// to go on from.
pub struct Packed<'a> {
    items: Blob<'a>,
    /// The words that gave the items, from the first option to the blob.
    words: &'a [Arg],
    digits: Digits,
    /// The index of the first refused item, and why.
    refusal: Option<(usize, Error)>,
}

/// Stands for a refused item among the digits, which are then not sent.
const REFUSED: u8 = b'-';

/// The items until a flag is set. The compiler leaves `take_while` as a call for each item.
struct Until<'a>(Blob<'a>, &'a Cell<bool>);

impl<'a> Iterator for Until<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.1.get() { None } else { self.0.next() }
    }
}

impl<'a> Packed<'a> {
    pub fn new(items: Blob<'a>, words: &'a [Arg]) -> Outcome<Self> {
        let digits = Digits::for_items(items)?;
        Ok(Self {
            items,
            words,
            digits,
            refusal: None,
        })
    }
}

impl Batch for Packed<'_> {
    fn len(&self) -> usize {
        self.items.len()
    }

    /// The library works ahead of its answers, so a few items after a refused one may get in. Adding
    /// those to a Bloom filter again does no harm.
    fn run(&mut self, _: &Adding, filter: &mut impl Insert, budget: &mut dyn Allowance) -> bool {
        let stopped = Cell::new(false);
        filter.insert_each(
            Until(self.items, &stopped),
            budget,
            #[inline(always)]
            |answer| match answer {
                Ok(new) => self.digits.push(new),
                Err(error) => {
                    self.refusal.get_or_insert((self.digits.0.len(), error));
                    self.digits.0.push(REFUSED);
                    stopped.set(true);
                }
            },
        );
        self.digits.0.contains(&b'1')
    }

    /// A cuckoo filter would count them twice, so it stops exactly.
    fn run_cuckoo<F: Insert>(
        &mut self,
        adding: &Adding,
        filter: &mut F,
        budget: &mut dyn Allowance,
    ) -> bool {
        let mut stopped = false;
        let mut until_refused = Steered::new(
            filter,
            #[inline(always)]
            |filter: &mut F, hash, budget| {
                if stopped {
                    return Err(Error::Full);
                }
                filter
                    .insert_hash(hash, budget)
                    .inspect_err(|_| stopped = true)
            },
        );
        self.run(adding, &mut until_refused, budget)
    }

    fn finish(self, adding: &Adding, layout: Layout) -> Outcome {
        let (all, family) = (self.items.len(), adding.mode.family());
        let done = self.refusal.map_or(all, |(index, _)| index);
        totals::ADDS.add(done);
        totals::ADDS_REFUSED.add(all - done);
        let answered = self.items.zip(&self.digits.0);
        let accepted = answered
            .filter(|&(_, &digit)| digit != REFUSED)
            .map(|(item, _)| item);
        let command = family.pick(c"BF.BULKADD", c"CF.BULKADD");
        match layout {
            Layout::RedisBloom => adding.replicate_items(accepted.map(Word::Bytes)),
            Layout::Native if done == all && adding.is_self_contained() => {
                adding.ctx.replicate_verbatim();
            }
            Layout::Native if done == all => {
                adding.replicate(command, self.words.iter().map(Word::Arg));
            }
            Layout::Native => {
                let blob = parse::prefixed(accepted);
                adding.replicate(command, [b"PREFIXED", &*blob].map(Word::Bytes).into_iter());
            }
        }
        if let Some((_, error)) = self.refusal {
            let cause = refusal::of_add(adding.ctx, family, error);
            let cause = cause.trim_start_matches("ERR ");
            return Err(format!("ERR stopped after {done} of {all} items: {cause}").into());
        }
        adding.reply.bytes(&self.digits.0);
        Ok(())
    }
}
