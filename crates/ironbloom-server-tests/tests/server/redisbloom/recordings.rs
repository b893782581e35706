//! Reading the files under `recordings/`, whose README describes them.

use std::fs;
use std::path::Path;

use ironbloom_testkit::Reply;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub fn read(path: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings");
    fs::read(folder.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub fn read_json<T: DeserializeOwned>(path: &str) -> T {
    serde_json::from_slice(&read(path)).unwrap()
}

/// A reply, or a command's word, as the recordings write it.
#[derive(Clone, Debug)]
pub struct Recorded(pub Reply);

impl AsRef<[u8]> for Recorded {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl<'de> Deserialize<'de> for Recorded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(reply(&Value::deserialize(deserializer)?)))
    }
}

fn reply(value: &Value) -> Reply {
    match value {
        Value::Null => Reply::Null,
        Value::Bool(flag) => Reply::Bool(*flag),
        Value::Number(number) => Reply::Int(number.as_i64().unwrap()),
        Value::String(text) => Reply::bulk(text),
        Value::Array(elements) => Reply::Array(elements.iter().map(reply).collect()),
        Value::Object(tagged) => match tagged.iter().next().map(|(tag, value)| (&**tag, value)) {
            Some(("hex", Value::String(digits))) => Reply::Bulk(hex::decode(digits).unwrap()),
            Some(("status", Value::String(text))) => Reply::status(text),
            Some(("error", Value::String(text))) => Reply::error(text),
            Some(("map", Value::Array(pairs))) => Reply::Map(
                pairs
                    .iter()
                    .map(|pair| (reply(&pair[0]), reply(&pair[1])))
                    .collect(),
            ),
            _ => panic!("not a reply: {value}"),
        },
    }
}
