//! The items of an add, one or an argument each: how they are answered and replicated.

use std::cell::RefCell;
use std::ffi::CStr;
use std::sync::Once;

use ironbloom::{Allowance, Error, Insert, OnlyNew};
use ironbloom_host::{Arg, Context, Reply, Word, log};

use super::Outcome;
use super::add::Mode;
use crate::family::Layout;
use crate::replicate::{self, Decision};
use crate::{refusal, totals};

/// The add command that is running.
pub struct Adding<'a> {
    pub ctx: &'a Context,
    pub key: &'a Arg,
    pub reply: &'a Reply,
    pub mode: Mode,
    /// What this command has settled and not yet replicated.
    pub decision: RefCell<Option<Decision>>,
}

impl Adding<'_> {
    /// Counts a refused item, and gives the error for its client. RedisBloom replicates adds that a
    /// full filter refused, and an error on that link would be logged as a fault, so it gets none.
    #[cold]
    fn refuse(&self, error: Error) -> Option<String> {
        totals::ADDS_REFUSED.add(1);
        let text = refusal::of_add(self.ctx, self.mode.family(), error);
        if !self.ctx.flags().is_replayed() {
            return Some(text);
        }
        static WARNING: Once = Once::new();
        WARNING.call_once(|| {
            log::warning(format_args!(
                "a replicated add was refused ({text}). Unless RedisBloom refused it too, the item \
                 is lost here: give this server the bf-* and cf-* settings that RedisBloom had"
            ));
        });
        None
    }

    /// Whether the command as it came says all that a replica needs.
    #[inline(always)]
    pub fn is_self_contained(&self) -> bool {
        self.decision.borrow().is_none()
    }

    /// Replicates a command with these words after the key.
    pub fn replicate<'a>(&'a self, command: &CStr, words: impl Iterator<Item = Word<'a>>) {
        replicate::add(self.ctx, command, self.key, self.decision.take(), words);
    }

    /// Replicates items with no option that a replica could judge differently.
    pub fn replicate_items<'a>(&'a self, items: impl Iterator<Item = Word<'a>>) {
        let mut items = items.peekable();
        let command = match self.mode {
            Mode::Bloom => c"BF.INSERT",
            Mode::Copies => c"CF.INSERT",
            Mode::OnlyNew => c"CF.INSERTNX",
        };
        if items.peek().is_some() {
            self.replicate(command, [Word::Bytes(b"ITEMS")].into_iter().chain(items));
        }
    }
}

pub trait Batch {
    fn len(&self) -> usize;

    /// Adds the items, and says whether any answered true.
    fn run(
        &mut self,
        adding: &Adding,
        filter: &mut impl Insert,
        budget: &mut dyn Allowance,
    ) -> bool;

    /// Replicates the items that were not refused, and completes the reply. An item that answered 0
    /// is replicated too, or a `WAIT` after it would prove nothing.
    fn finish(self, adding: &Adding, layout: Layout) -> Outcome;

    #[inline(always)]
    fn run_cuckoo(
        &mut self,
        adding: &Adding,
        filter: &mut impl Insert,
        budget: &mut dyn Allowance,
    ) -> bool {
        match adding.mode {
            Mode::OnlyNew => self.run(adding, &mut OnlyNew(filter), budget),
            _ => self.run(adding, filter, budget),
        }
    }
}

pub struct One<'a> {
    item: &'a Arg,
    answer: ironbloom::Result<bool>,
}

impl<'a> One<'a> {
    pub fn new(item: &'a Arg) -> Self {
        let answer = Ok(false);
        Self { item, answer }
    }
}

impl Batch for One<'_> {
    fn len(&self) -> usize {
        1
    }

    #[inline(always)]
    fn run(&mut self, _: &Adding, filter: &mut impl Insert, budget: &mut dyn Allowance) -> bool {
        self.answer = filter.insert_within(self.item, budget);
        matches!(self.answer, Ok(true))
    }

    #[inline(always)]
    fn finish(self, adding: &Adding, _: Layout) -> Outcome {
        match self.answer {
            Ok(_) => {
                totals::ADDS.add(1);
                match adding.is_self_contained() {
                    true => adding.ctx.replicate_verbatim(),
                    false => adding.replicate_items([Word::Arg(self.item)].into_iter()),
                }
            }
            Err(error) => adding.refuse(error).map_or(Ok(()), Err)?,
        }
        adding.reply.flag(matches!(self.answer, Ok(true)));
        Ok(())
    }
}

/// Answers each item as it goes, and goes on after a refusal.
pub struct Many<'a> {
    items: &'a [Arg],
    /// Options are left out of replication: a replica must not judge them, and may not know them.
    has_options: bool,
    /// The indexes of refused items, in order.
    refused: Vec<usize>,
}

impl<'a> Many<'a> {
    pub fn new(items: &'a [Arg], has_options: bool) -> Self {
        Self {
            items,
            has_options,
            refused: Vec::new(),
        }
    }

    #[cold]
    fn refuse(&mut self, adding: &Adding, index: usize, error: Error) {
        self.refused.push(index);
        match (adding.mode, adding.refuse(error)) {
            (Mode::Bloom, Some(text)) => adding.reply.error(&text),
            (Mode::Copies, _) if adding.ctx.flags().is_resp3() => adding.reply.flag(false),
            _ => adding.reply.integer(-1),
        }
    }
}

impl Batch for Many<'_> {
    fn len(&self) -> usize {
        self.items.len()
    }

    fn run(
        &mut self,
        adding: &Adding,
        filter: &mut impl Insert,
        budget: &mut dyn Allowance,
    ) -> bool {
        let (reply, as_integers) = (adding.reply, adding.mode == Mode::OnlyNew);
        let (mut index, mut changed) = (0, false);
        reply.array(self.items.len());
        filter.insert_each(
            self.items,
            budget,
            #[inline(always)]
            |answer| {
                changed |= matches!(answer, Ok(true));
                match answer {
                    Ok(new) if as_integers => reply.integer(new.into()),
                    Ok(new) => reply.flag(new),
                    Err(error) => self.refuse(adding, index, error),
                }
                index += 1;
            },
        );
        changed
    }

    fn finish(self, adding: &Adding, _: Layout) -> Outcome {
        totals::ADDS.add(self.items.len() - self.refused.len());
        if self.refused.is_empty() && !self.has_options && adding.is_self_contained() {
            adding.ctx.replicate_verbatim();
        } else {
            let mut refused = self.refused.into_iter().peekable();
            let accepted = self.items.iter().enumerate();
            let accepted = accepted.filter(|(index, _)| refused.next_if_eq(index).is_none());
            adding.replicate_items(accepted.map(|(_, item)| Word::Arg(item)));
        }
        Ok(())
    }
}
