//! Counts, rates, sizes and times, as people type and read them.

use std::time::Duration;

use indicatif::{HumanBytes, HumanCount};

/// A positive number with one of the suffixes, in any letter case.
fn scaled(text: &str, suffixes: &[(&str, f64)]) -> Option<f64> {
    let number = text.trim_end_matches(|last: char| last.is_ascii_alphabetic() || last == '%');
    let is_typed = |suffix: &&(&str, f64)| suffix.0.eq_ignore_ascii_case(&text[number.len()..]);
    let value = number.trim().replace('_', "").parse::<f64>().ok()?;
    Some(value * suffixes.iter().find(is_typed)?.1).filter(|it| it.is_finite() && *it > 0.0)
}

pub fn parse_count(text: &str) -> Result<u64, &'static str> {
    let suffixes = [("", 1.0), ("k", 1e3), ("M", 1e6), ("G", 1e9), ("B", 1e9)];
    scaled(text, &suffixes)
        .filter(|count| *count >= 1.0 && (count - count.round()).abs() < 1e-3)
        .map(|count| count.round() as u64)
        .ok_or("expected a count such as 5000, 250k, 100M or 2G")
}

pub fn parse_rate(text: &str) -> Result<f64, &'static str> {
    // Moving the point in the text keeps 0.07% equal to 0.0007, which a division does not.
    let shifted = text.strip_suffix('%').map(|it| format!("{}e-2", it.trim()));
    let rate = shifted.and_then(|it| it.parse().ok());
    rate.or_else(|| scaled(text, &[("", 1.0), ("%", 0.01)]))
        .filter(|rate| (ironbloom::MIN_ERROR..1.0).contains(rate))
        .ok_or("expected a rate from 1e-12 to below 1, such as 0.01, 1% or 1e-6")
}

pub fn parse_size(text: &str) -> Result<u64, &'static str> {
    let decimal = [("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12)];
    let binary = [("KiB", 10), ("MiB", 20), ("GiB", 30), ("TiB", 40)];
    let binary = binary.map(|(suffix, power)| (suffix, 2_f64.powi(power)));
    scaled(
        text,
        &[&[("", 1.0), ("B", 1.0)][..], &decimal, &binary].concat(),
    )
    .map(|bytes| bytes.ceil() as u64)
    .ok_or("expected a size such as 4096, 50MB or 2GiB")
}

pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let long = [("m", 60.0), ("h", 3600.0), ("d", 86_400.0)];
    scaled(
        text,
        &[[("", 1.0), ("ms", 1e-3), ("s", 1.0)], long].concat(),
    )
    .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
    .ok_or("expected seconds, or a time such as 90s, 15m, 12h or 7d")
}

pub fn count(count: u64) -> String {
    HumanCount(count).to_string()
}

/// "1 item", or "1,000 items".
pub fn counted(number: u64, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", count(number))
}

pub fn size(bytes: u64) -> String {
    HumanBytes(bytes).to_string()
}

/// Three significant digits: a percentage down to 0.01%, and a power of ten below.
pub fn rate(rate: f64) -> String {
    let rounded = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
    match rate == 0.0 || rate >= 1e-4 {
        true => format!("{}%", rounded(rate * 100.0)),
        false => format!("{:e}", rounded(rate)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_with_their_units() {
        assert_eq!(parse_count("100M"), Ok(100_000_000));
        assert_eq!(parse_count("4.1m"), Ok(4_100_000));
        assert_eq!(parse_count("1e6"), Ok(1_000_000));
        assert_eq!(parse_rate("0.07%"), Ok(0.0007));
        assert_eq!(parse_rate("1e-9"), Ok(1e-9));
        assert_eq!(parse_size("50MB"), Ok(50_000_000));
        assert_eq!(parse_size("2 MiB"), Ok(2 << 20));
        assert_eq!(parse_duration("1.5h"), Ok(Duration::from_secs(5400)));
    }

    #[test]
    fn unclear_numbers_are_refused() {
        for text in ["", "0", "-5", "1.5", "1,5", "10MB", "inf", "nan"] {
            assert!(parse_count(text).is_err(), "{text}");
        }
        for text in ["0", "1", "100%", "5", "0,01", "1e-13"] {
            assert!(parse_rate(text).is_err(), "{text}");
        }
    }
}
