//! Reserves and inserts as RedisBloom reads them, for its replication stream and its AOF.
//!
//! RedisBloom passes on what its client typed, and only if it accepted that. So these parsers take
//! whatever it takes, give each word the meaning that it had there, and apply no limit of this server.

use ironbloom_host::Failure;

use super::insert::UNKNOWN;
use super::{Insert, Token};
use crate::family::Family;
use crate::settings::Settings;
use crate::spec::Spec;

fn number<N: TryFrom<i64>>(word: Option<&impl Token>) -> Option<N> {
    word?.integer()?.try_into().ok()
}

/// Keywords count wherever they stand, even as the key, and other words are ignored.
pub fn reserve<T: Token>(family: Family, args: &[T]) -> Spec {
    let after = |keyword| args.get(args.iter().position(|word| word.is(keyword))? + 1);
    match family {
        Family::Bloom => Spec {
            error: args.get(1).and_then(Token::real),
            capacity: number(args.get(2)),
            expansion: number(after("EXPANSION")),
            nonscaling: args.iter().any(|word| word.is("NONSCALING")),
            ..Spec::default()
        },
        Family::Cuckoo => Spec {
            capacity: number(args.get(1)),
            expansion: number(after("EXPANSION")),
            bucket_size: number(after("BUCKETSIZE")),
            max_iterations: number(after("MAXITERATIONS")),
            ..Spec::default()
        },
    }
}

/// Options are told apart by their first letters.
pub fn insert<T: Token>(family: Family, args: &[T]) -> Result<Insert<'_, T>, Failure> {
    let is_bloom = family == Family::Bloom;
    let (mut spec, mut creates) = (Spec::default(), true);
    let mut words = args[1..].iter();
    loop {
        let word = words.next().ok_or(Failure::Arity)?.as_ref();
        match [0, 1, 2].map(|index| word.get(index).map(u8::to_ascii_lowercase)) {
            [Some(b'i'), ..] => break,
            [Some(b'c'), ..] => spec.capacity = number(words.next()),
            [Some(b'n'), _, third] if !is_bloom || third == Some(b'c') => creates = false,
            [Some(b'n'), ..] => spec.nonscaling = true,
            [Some(b'e'), Some(b'r'), _] if is_bloom => {
                spec.error = words.next().and_then(Token::real)
            }
            [Some(b'e'), ..] if is_bloom => spec.expansion = number(words.next()),
            _ => return Err(UNKNOWN.into()),
        }
    }
    // There, a default of "do not grow" overrides the option.
    spec.nonscaling |= spec.expansion.is_some() && Settings::current().bf_expansion == 0;
    Insert::new(creates.then_some(spec), words.as_slice())
}
