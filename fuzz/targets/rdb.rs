//! The RDB and DUMP payloads of RedisBloom's two types.
#![no_main]

use ironbloom::redisbloom::{ENCODING_VERSION, Filter, Kind, RdbReader, RdbWriter};
use ironbloom::{Error, Result};
use ironbloom_fuzz::exercise::{ALLOWANCE, exercise};
use ironbloom_fuzz::value::{Contents, Value};
use ironbloom_fuzz::{allocator, seeds};

libfuzzer_sys::fuzz_target!(init: seeds::write_filters("rdb", encode), |input: &[u8]| run(input));

/// Stands in for the server's stream: numbers take 8 bytes, and a string follows its length in 1.
struct Stream<T>(T);

impl Stream<&[u8]> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let field = self.0.split_off(..N).and_then(<[u8]>::first_chunk);
        field.copied().ok_or(Error::Damaged("a number is missing"))
    }
}

impl RdbReader for Stream<&[u8]> {
    fn unsigned(&mut self) -> Result<u64> {
        self.take().map(u64::from_le_bytes)
    }

    fn double(&mut self) -> Result<f64> {
        self.take().map(f64::from_le_bytes)
    }

    fn bytes(&mut self) -> Result<impl AsRef<[u8]>> {
        let [length] = self.take()?;
        let string = self.0.split_off(..usize::from(length));
        string.ok_or(Error::Damaged("a string is missing"))
    }
}

impl RdbWriter for Stream<Vec<u8>> {
    fn unsigned(&mut self, value: u64) {
        self.0.extend(value.to_le_bytes());
    }

    fn double(&mut self, value: f64) {
        self.0.extend(value.to_le_bytes());
    }

    fn bytes(&mut self, value: &[u8]) {
        self.0.push(value.len() as u8);
        self.0.extend(value);
    }
}

fn encode(value: &Value) -> Vec<Vec<u8>> {
    let Contents::RedisBloom(filter) = &value.contents else {
        return Vec::new();
    };
    let mut stream = Stream(vec![value.family().pick(0, 1)]);
    filter.save(&mut stream);
    vec![stream.0]
}

fn run(input: &[u8]) {
    let [action, kind, input @ ..] = input else {
        return;
    };
    let kind = [Kind::Bloom, Kind::Cuckoo][usize::from(kind % 2)];
    let load = || {
        Filter::load(kind, ENCODING_VERSION, &mut Stream(input), &mut {
            ALLOWANCE
        })
    };
    if let Ok(filter) = allocator::frugally(load) {
        exercise(filter.into(), *action);
    }
}
