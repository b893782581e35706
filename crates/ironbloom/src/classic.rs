//! The textbook Bloom filter's formulas, to compare with.
//!
//! They describe a large filter that sets each bit anywhere in its array. For what an ironbloom
//! filter takes, ask [`Plan::bytes`](crate::Plan::bytes).
//!
//! ```
//! use ironbloom::classic;
//!
//! assert!((classic::error(10.0, 7) - 0.00819).abs() < 0.00001);
//! assert!((classic::bits_per_item(0.01) - 9.585).abs() < 0.001);
//! ```

use std::f64::consts::LN_2;

/// The false-positive rate (1 − e^(−kn/m))^k, with m/n bits for each item and k hashes.
pub fn error(bits_per_item: f64, hashes: u32) -> f64 {
    let hashes = f64::from(hashes);
    libm::pow(-libm::expm1(-hashes / bits_per_item), hashes)
}

/// The number of hashes, not rounded, at which [`error`] is lowest.
pub fn optimal_hashes(bits_per_item: f64) -> f64 {
    LN_2 * bits_per_item
}

/// The bits for each item that reach `error` with the optimal number of hashes.
pub fn bits_per_item(error: f64) -> f64 {
    -libm::log(error) / (LN_2 * LN_2)
}
