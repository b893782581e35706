//! The items of a bulk add: how they are answered and replicated.

use ironbloom::{Allowance, Error, Insert};
use ironbloom_host::{Arg, Word};

use super::batch::{Adding, Batch};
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
    /// Why the item after the last digit was refused.
    refusal: Option<Error>,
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

    fn run(&mut self, _: &Adding, filter: &mut impl Insert, budget: &mut dyn Allowance) -> bool {
        let added = filter.try_insert_each(self.items, budget, |new| self.digits.push(new));
        self.refusal = added.err();
        self.digits.0.contains(&b'1')
    }

    fn finish(self, adding: &Adding, layout: Layout) -> Outcome {
        let (all, done, family) = (self.items.len(), self.digits.0.len(), adding.mode.family());
        totals::ADDS.add(done);
        totals::ADDS_REFUSED.add(all - done);
        let accepted = self.items.take(done);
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
        if let Some(error) = self.refusal {
            let cause = refusal::of_add(adding.ctx, family, error);
            let cause = cause.trim_start_matches("ERR ");
            return Err(format!("ERR stopped after {done} of {all} items: {cause}").into());
        }
        adding.reply.bytes(&self.digits.0);
        Ok(())
    }
}
