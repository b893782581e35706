//! A server's error reply, as an error that callers can tell from others.

use std::fmt::{self, Display};

use anyhow::Result;
use redis::Value;

use crate::output::printable;

#[derive(Debug, thiserror::Error)]
pub struct Refusal(pub(super) String);

impl Refusal {
    /// Whether `error` is a refusal that contains `words`.
    pub fn says(error: &anyhow::Error, words: &str) -> bool {
        let refusal = error.downcast_ref::<Self>();
        refusal.is_some_and(|refusal| refusal.0.contains(words))
    }

    /// The value, unless it is an error reply.
    pub fn check(value: Value) -> Result<Value, Self> {
        match value {
            Value::ServerError(error) => {
                let text = format!("{} {}", error.code(), error.details().unwrap_or_default());
                Err(Self(text.trim_end().to_owned()))
            }
            value => Ok(value),
        }
    }
}

impl Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = printable(self.0.as_bytes());
        write!(formatter, "the server says: {text}")?;
        if self.0.starts_with("NOAUTH") {
            write!(formatter, " Set IRONBLOOM_PASSWORD.")?;
        }
        Ok(())
    }
}
