//! The inputs that fuzzing starts from: tiny filters of every kind, made afresh for each run.

use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use ironbloom::{Bloom, Cuckoo, Filter, Insert, Options, Result, Unlimited, Window, redisbloom};

use crate::exercise::ACTIONS;
use crate::value::Value;

/// Puts inputs where cargo-fuzz keeps the target's corpus.
pub fn write(target: &str, inputs: impl IntoIterator<Item = Vec<u8>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    fs::create_dir_all(folder.join(target)).expect("a writable checkout");
    for (number, input) in inputs.into_iter().enumerate() {
        fs::write(folder.join(format!("{target}/seed-{number}")), input).expect("a new folder");
    }
}

/// Writes each filter in each form that `encode` gives, after each byte that picks an action.
pub fn write_filters(target: &str, encode: impl Fn(&Value) -> Vec<Vec<u8>>) {
    let filters = filters().expect("valid parameters");
    let with_actions = |body: Vec<u8>| (0..ACTIONS).map(move |it| [&[it], &*body].concat());
    write(
        target,
        filters.iter().flat_map(encode).flat_map(with_actions),
    );
}

fn filled<F: Insert>(mut filter: F, count: u8) -> Result<F> {
    filter.insert_all((0..count).map(|item| [item]))?;
    Ok(filter)
}

fn filters() -> Result<Vec<Value>> {
    let fixed = Options {
        grows: false,
        ..Options::default()
    };
    let mut repeated = filled(Cuckoo::new(10, 1e-4)?, 20)?;
    repeated.insert_all(["again"; 4])?;
    let second = Duration::from_secs(1);
    let mut window = Window::new(8, 0.25, 4 * second, UNIX_EPOCH)?;
    for period in 0..2 {
        filled(
            window.at_mut(UNIX_EPOCH + period * second, &mut Unlimited)?,
            9,
        )?;
    }
    let native: [Filter; _] = [
        filled(Bloom::with_options(30, 0.01, fixed)?, 20)?.into(),
        filled(Bloom::new(100, 0.01)?, 34)?.into(),
        filled(Bloom::new(101, 0.1)?, 130)?.into(),
        filled(Cuckoo::with_slot_bits(8)?, 135)?.into(),
        repeated.into(),
        window.into(),
    ];
    let bloom = filled(redisbloom::Bloom::new(4, 0.1, 2, true, &mut Unlimited)?, 9)?;
    let cuckoo = filled(redisbloom::Cuckoo::new(8, 2, 5, 2, &mut Unlimited)?, 14)?;
    let others = [
        redisbloom::Filter::Bloom(bloom),
        redisbloom::Filter::Cuckoo(cuckoo),
    ];
    let native = native.into_iter().map(Value::from);
    Ok(native.chain(others.map(Value::from)).collect())
}
