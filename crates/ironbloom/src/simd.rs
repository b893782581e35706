//! Runs a kernel compiled for the best instruction set that this CPU has.
//!
//! Kernels are plain Rust marked `#[inline(always)]`. Each is written once, and is compiled again
//! inside every wrapper below, so all paths set the same bits.
#![allow(unsafe_code)]

use std::sync::OnceLock;

/// An instruction set that this CPU can run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Simd(Level);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Simd {
    /// The instruction set in use: the one that the environment variable `IRONBLOOM_SIMD` names,
    /// if this CPU has it, and otherwise the best.
    #[inline]
    pub fn active() -> Self {
        static ACTIVE: OnceLock<Simd> = OnceLock::new();
        *ACTIVE.get_or_init(|| {
            let wanted = std::env::var("IRONBLOOM_SIMD").unwrap_or_default();
            let available = Self::available();
            let named = available.iter().find(|simd| simd.name() == wanted);
            *named.unwrap_or(&available[0])
        })
    }

    /// Every instruction set that this CPU can run, best first.
    pub fn available() -> Vec<Self> {
        let mut levels = Vec::new();
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
        {
            if is_x86_feature_detected!("avx512f") {
                levels.push(Self(Level::Avx512));
            }
            levels.push(Self(Level::Avx2));
        }
        levels.push(Self(Level::Portable));
        levels
    }

    /// `avx512`, `avx2` or `portable`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "avx512",
        }
    }

    /// Runs `kernel`, which must be `#[inline(always)]` to gain from the instruction set.
    #[inline(always)]
    pub(crate) fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        match self.0 {
            Level::Portable => portable(kernel),
            // SAFETY: only `available` makes this level, after detecting the wrapper's features.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { avx2(kernel) },
            // SAFETY: as for AVX2.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { avx512(kernel) },
        }
    }
}

#[cfg_attr(target_arch = "x86_64", inline(never))]
fn portable<R>(kernel: impl FnOnce() -> R) -> R {
    kernel()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn avx2<R>(kernel: impl FnOnce() -> R) -> R {
    kernel()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx2,bmi1,bmi2,popcnt")]
fn avx512<R>(kernel: impl FnOnce() -> R) -> R {
    kernel()
}
