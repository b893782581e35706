//! Filters that are filled before anything is timed.
//!
//! The library fills a window, because its steady state takes a window's time to reach.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use ironbloom::{Bloom, Insert, Unlimited, Window};
use ironbloom_bench::key;
use ironbloom_testkit::Client;

use crate::plan::batches;
use crate::scenario::Scenario;

const ERROR: f64 = 0.01;
/// So long that no generation expires during a run.
const WINDOW: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
/// Numbers from here on are neither members nor strangers.
const UNUSED_NUMBERS: u64 = 9_000_000_000;

/// A Bloom filter that nobody reserved, in whichever layout the server makes.
pub fn grown(client: &mut Client, scenario: &Scenario) {
    for numbers in batches(scenario.items) {
        let words = [b"BF.MADD".to_vec(), key(0).into_bytes()].into_iter();
        client.call(words.chain(items(scenario, numbers))).flags();
    }
}

/// A Bloom filter at its capacity.
pub fn bloom(client: &mut Client, scenario: &Scenario) {
    let mut bloom = Bloom::new(scenario.items, ERROR).expect("a valid capacity");
    insert(&mut bloom, scenario, 0..scenario.items);
    client.load_filter(&key(0), bloom);
}

/// A window at its fullest: the scenario's items spread evenly over the last four quarters of its
/// length, and as many others in the quarter before, which is about to be dropped.
pub fn window(client: &mut Client, scenario: &Scenario) {
    let (items, start) = (scenario.items, SystemTime::now() - WINDOW);
    let mut window = Window::new(items, ERROR, WINDOW, start).expect("a valid capacity");
    let oldest = UNUSED_NUMBERS..UNUSED_NUMBERS + items / 4;
    let quarters = (0..4).map(|quarter| items * quarter / 4..items * (quarter + 1) / 4);
    for (step, numbers) in (0..).zip([oldest].into_iter().chain(quarters)) {
        let view = window.at_mut(start + WINDOW * step / 4, &mut Unlimited);
        insert(&mut view.expect("enough memory"), scenario, numbers);
    }
    client.load_filter(&key(0), window);
}

fn insert(filter: &mut impl Insert, scenario: &Scenario, numbers: Range<u64>) {
    let added = filter.insert_all(items(scenario, numbers));
    added.expect("enough memory");
}

fn items(scenario: &Scenario, numbers: Range<u64>) -> impl Iterator<Item = Vec<u8>> {
    numbers.map(|number| {
        let mut item = Vec::new();
        (scenario.item)(number, &mut item);
        item
    })
}
