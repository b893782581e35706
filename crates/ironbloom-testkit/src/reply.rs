//! A server's reply, with the exact type that it had on the wire.

use redis::Value;

/// One reply in either protocol.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// A null of any kind.
    Null,
    /// An integer.
    Int(i64),
    /// A RESP3 boolean.
    Bool(bool),
    /// A RESP3 double.
    Double(f64),
    /// A simple string.
    Status(String),
    /// An error, without the leading `-`.
    Error(String),
    /// A bulk or verbatim string.
    Bulk(Vec<u8>),
    /// An array, set or push message.
    Array(Vec<Reply>),
    /// A RESP3 map, in order.
    Map(Vec<(Reply, Reply)>),
}

impl Reply {
    /// A simple string to compare with.
    pub fn status(text: &str) -> Self {
        Self::Status(text.to_owned())
    }

    /// An error to compare with.
    pub fn error(text: &str) -> Self {
        Self::Error(text.to_owned())
    }

    /// A bulk string to compare with.
    pub fn bulk(bytes: impl AsRef<[u8]>) -> Self {
        Self::Bulk(bytes.as_ref().to_vec())
    }

    /// An array of integers to compare with.
    pub fn ints(values: impl IntoIterator<Item = i64>) -> Self {
        Self::Array(values.into_iter().map(Self::Int).collect())
    }

    /// Whether the whole reply is an error.
    pub fn is_error(&self) -> bool {
        matches!(self, Self::Error(_))
    }

    /// Asserts that the reply is `OK`.
    #[track_caller]
    pub fn ok(&self) {
        assert_eq!(*self, Self::status("OK"));
    }

    /// Asserts that the reply is an error that contains `words`, in any letter case, and returns it.
    #[track_caller]
    pub fn fails_with(&self, words: &str) -> &str {
        match self {
            Self::Error(text) if text.to_lowercase().contains(&words.to_lowercase()) => text,
            _ => self.unexpected(&format!("an error with {words:?}")),
        }
    }

    /// The value of an integer.
    #[track_caller]
    pub fn int(&self) -> i64 {
        match self {
            Self::Int(value) => *value,
            _ => self.unexpected("an integer"),
        }
    }

    /// The value of a double, which RESP2 sends as a string.
    #[track_caller]
    pub fn float(&self) -> f64 {
        match self {
            Self::Double(value) => *value,
            _ => self.text().parse().expect("a number"),
        }
    }

    /// A yes or no, in either protocol.
    #[track_caller]
    pub fn flag(&self) -> bool {
        match self {
            Self::Bool(value) => *value,
            Self::Int(value @ (0 | 1)) => *value == 1,
            _ => self.unexpected("a flag"),
        }
    }

    /// An array of flags, or a bulk call's string of `0` and `1`.
    #[track_caller]
    pub fn flags(&self) -> Vec<bool> {
        match self {
            Self::Array(elements) => elements.iter().map(Self::flag).collect(),
            Self::Bulk(digits) if digits.iter().all(|digit| b"01".contains(digit)) => {
                digits.iter().map(|&digit| digit == b'1').collect()
            }
            _ => self.unexpected("flags"),
        }
    }

    /// The bytes of a simple or bulk string.
    #[track_caller]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Bulk(bytes) => bytes,
            Self::Status(text) => text.as_bytes(),
            _ => self.unexpected("a string"),
        }
    }

    /// The text of a simple or bulk string.
    #[track_caller]
    pub fn text(&self) -> &str {
        str::from_utf8(self.bytes()).expect("text")
    }

    /// The elements of an array.
    #[track_caller]
    pub fn array(&self) -> &[Self] {
        match self {
            Self::Array(elements) => elements,
            _ => self.unexpected("an array"),
        }
    }

    /// The names and values of a map, which RESP2 sends as a flat array.
    #[track_caller]
    pub fn pairs(&self) -> Vec<(&str, &Self)> {
        match self {
            Self::Map(pairs) => pairs
                .iter()
                .map(|(name, value)| (name.text(), value))
                .collect(),
            Self::Array(flat) if flat.len() % 2 == 0 => flat
                .chunks(2)
                .map(|pair| (pair[0].text(), &pair[1]))
                .collect(),
            _ => self.unexpected("a map"),
        }
    }

    /// One value of a map.
    #[track_caller]
    pub fn field(&self, name: &str) -> &Self {
        match self.pairs().into_iter().find(|pair| pair.0 == name) {
            Some((_, value)) => value,
            None => self.unexpected(&format!("a field {name:?}")),
        }
    }

    #[track_caller]
    fn unexpected(&self, wanted: &str) -> ! {
        panic!("expected {wanted}, got {:.400}", format!("{self:?}"))
    }
}

impl From<Value> for Reply {
    fn from(value: Value) -> Self {
        match value {
            Value::Nil => Self::Null,
            Value::Int(value) => Self::Int(value),
            Value::Boolean(value) => Self::Bool(value),
            Value::Double(value) => Self::Double(value),
            Value::Okay => Self::status("OK"),
            Value::SimpleString(text) => Self::Status(text),
            Value::BulkString(bytes) => Self::Bulk(bytes),
            Value::VerbatimString { text, .. } => Self::Bulk(text.into_bytes()),
            Value::Array(data) | Value::Set(data) | Value::Push { data, .. } => {
                Self::Array(data.into_iter().map(Self::from).collect())
            }
            Value::Map(pairs) => Self::Map(
                pairs
                    .into_iter()
                    .map(|(name, value)| (name.into(), value.into()))
                    .collect(),
            ),
            // The client splits an error at its first space.
            Value::ServerError(error) => Self::Error(match error.details() {
                Some(details) => format!("{} {details}", error.code()),
                None => error.code().to_owned(),
            }),
            other => panic!("no filter command replies with {other:?}"),
        }
    }
}
