//! What a scenario is made of.

use ironbloom_bench::{Call, Packing};
use ironbloom_testkit::{Client, Module};

/// Two ways to do the same job, to be measured side by side.
#[derive(Clone, Copy)]
pub struct Scenario {
    /// Picks it on the command line.
    pub name: &'static str,
    /// Says what is compared.
    pub about: &'static str,
    /// Items that the filter ends up holding.
    pub items: u64,
    /// Items in each round trip.
    pub batch: u64,
    /// Appends the item that has a given number, which is below 10^10.
    pub item: fn(u64, &mut Vec<u8>),
    /// What ironbloom is compared with.
    pub baseline: Side,
    /// ironbloom.
    pub subject: Side,
    /// What is timed, in order, each with the least ratio of baseline to subject that is wanted.
    pub works: &'static [(Work, Option<f64>)],
    /// The most memory that is wanted.
    pub memory: Option<MemoryTarget>,
}

/// One of the two ways. Its filter is under the key `f`.
#[derive(Clone, Copy)]
pub struct Side {
    pub module: Module,
    pub load_arguments: &'static str,
    pub start: Start,
    pub add: Call,
    pub check: Call,
    pub delete: Call,
}

impl Side {
    pub fn call(&self, work: Work) -> Call {
        match work {
            Work::Add => self.add,
            Work::Hit | Work::Miss => self.check,
            Work::Delete => self.delete,
        }
    }
}

/// What is under the key before anything is timed.
#[derive(Clone, Copy)]
pub enum Start {
    Nothing,
    /// What this command makes, with `{items}` replaced by the scenario's count.
    Command(&'static str),
    /// A filter that this function makes and fills with the scenario's items.
    Filled(fn(&mut Client, &Scenario)),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Adds all the items.
    Add,
    /// Checks items from all over the filter.
    Hit,
    /// Checks distinct items that were never added.
    Miss,
    /// Deletes items from all over the filter.
    Delete,
}

#[derive(Clone, Copy)]
pub enum MemoryTarget {
    BitsPerItem(f64),
    Baseline,
}

pub const fn arguments(command: &'static str) -> Call {
    Call {
        command,
        packing: Packing::Arguments,
    }
}

pub const fn blob(command: &'static str) -> Call {
    Call {
        command,
        packing: Packing::Blob,
    }
}

pub const fn pipeline(command: &'static str) -> Call {
    Call {
        command,
        packing: Packing::Pipeline,
    }
}

pub const fn script(text: &'static str) -> Call {
    Call {
        command: text,
        packing: Packing::Script,
    }
}

/// A 4-byte item, for numbers below 2^32.
pub fn integer(number: u64, item: &mut Vec<u8>) {
    item.extend_from_slice(&(number as u32).to_le_bytes());
}

/// A URL of 45 to 500 bytes, whose length the CPU cannot predict.
pub fn url(number: u64, item: &mut Vec<u8>) {
    item.extend_from_slice(b"https://example.com");
    let padding = (number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % 456;
    item.extend(b"/path".iter().cycle().take(padding as usize));
    address(number, item);
}

/// A 26-byte item such as `user0000012345@example.com`.
pub fn address(number: u64, item: &mut Vec<u8>) {
    let digits_end = item.len() + "user0000000000".len();
    item.extend_from_slice(b"user0000000000@example.com");
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number).as_bytes();
    item[digits_end - digits.len()..digits_end].copy_from_slice(digits);
}
