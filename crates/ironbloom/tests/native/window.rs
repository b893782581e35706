//! Sliding windows, with the clock injected.

use std::assert_matches;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ironbloom::{Error, Filter, Insert, Lookup, Plan, Unlimited, Window};

use crate::{accepted, assert_holds, assert_measures, digest, fixed_size, items};

const LENGTH: Duration = Duration::from_secs(100);

fn second(number: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_800_000_000 + number)
}

fn add(window: &mut Window, at: u64, numbers: std::ops::Range<u64>) -> u64 {
    let mut writer = window.at_mut(second(at), &mut Unlimited).unwrap();
    writer.insert_all(items(numbers)).unwrap()
}

#[test]
fn an_item_stays_for_the_window_and_at_most_a_quarter_longer() {
    let mut window = Window::new(1000, 1e-9, LENGTH, second(0)).unwrap();
    for now in 0..400 {
        // Reads must not depend on writes to expire items, so there is a long pause.
        let written = |at: u64| !(150..290).contains(&at);
        if written(now) {
            add(&mut window, now, now..now + 1);
        }
        for added in (0..=now).filter(|&at| written(at)) {
            let present = window.at(second(now)).contains(added.to_le_bytes());
            assert!(present || now - added > 100, "{added} went at {now}");
            assert!(!present || now - added < 125, "{added} stayed at {now}");
        }
    }
}

#[test]
fn adding_again_answers_false_and_renews_the_item() {
    let mut window = Window::new(1000, 1e-9, LENGTH, second(0)).unwrap();
    assert_eq!(add(&mut window, 0, 0..10), 10);
    assert_eq!(add(&mut window, 99, 0..10), 0);
    assert_holds(&window.at(second(199)), 0..10);
    assert_eq!(add(&mut window, 300, 0..10), 10);
}

#[test]
fn a_clock_that_steps_back_loses_nothing() {
    let mut window = Window::new(1000, 1e-9, LENGTH, second(0)).unwrap();
    add(&mut window, 1000, 0..10);
    add(&mut window, 200, 10..20);
    for now in [0, 200, 300, 1000, 1100] {
        assert_holds(&window.at(second(now)), 0..20);
    }
}

#[test]
fn a_burst_keeps_the_rate_and_its_memory_goes_with_it() {
    let mut window = Window::new(10_000, 0.01, LENGTH, second(0)).unwrap();
    for period in 0..5 {
        add(
            &mut window,
            period * 25,
            period * 200_000..(period + 1) * 200_000,
        );
    }
    let view = window.at(second(100));
    assert_holds(&view, 0..1_000_000);
    assert!(view.stats().error_now <= 0.01);
    assert_measures(&view, view.stats().error_now);

    add(&mut window, 1000, 0..1);
    assert!(window.at(second(1000)).stats().bytes < 6000);
    assert_eq!(accepted(&window.at(second(1000)), items(1..1000)), 0);
}

#[test]
fn even_traffic_at_capacity_takes_at_most_18_bits_an_item_and_never_needs_more() {
    let plan = Plan::window(1_000_000, 0.01, LENGTH, second(0)).unwrap();
    let Filter::Window(mut window) = plan.build(&mut Unlimited).unwrap() else {
        panic!("not a window");
    };
    let mut allowance = plan.bytes();
    for now in 0..300 {
        let mut writer = window.at_mut(second(now), &mut allowance).unwrap();
        let batch = items(now * 10_000..(now + 1) * 10_000);
        writer.insert_each(batch, &mut allowance, |it| assert!(it.is_ok()));
    }
    let stats = window.at(second(299)).stats();
    assert!(stats.bytes * 8 <= 18 * 1_000_000 && stats.error_now <= 0.01);
    assert_eq!(stats.capacity_now, 1_000_000);
    assert_measures(&window.at(second(299)), stats.error_now);
}

#[test]
fn a_rotation_without_memory_changes_nothing() {
    let mut window = Window::new(10_000, 0.01, LENGTH, second(0)).unwrap();
    add(&mut window, 0, 0..100);
    let before = digest(&window.try_clone().unwrap().into());
    let refusal = window.advance(second(50), &mut 0_u64);
    assert_matches!(refusal, Err(Error::OverAllowance { .. }));
    assert_eq!(digest(&window.into()), before);
}

#[test]
fn impossible_windows_are_errors() {
    assert!(Window::new(100, 0.01, Duration::ZERO, second(0)).is_err());
    assert!(Window::new(100, 0.01, Duration::MAX, second(0)).is_err());
    assert!(Window::with_options(100, 0.01, LENGTH, second(0), fixed_size()).is_err());
}
