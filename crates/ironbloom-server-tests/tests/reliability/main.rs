//! Nothing is lost through crashes, failovers, resharding, lack of memory and bad input.
//!
//! `IRONBLOOM_ROUNDS` sets the number of kills and of failovers, as `make test-failures` does.

mod aof_risk;
mod bad_input;
mod cluster;
mod copies;
mod crashes;
mod ledger;
mod limits;
mod memory;
#[path = "../server/menagerie.rs"]
mod menagerie;
mod replication;

fn rounds(by_default: usize) -> usize {
    let rounds = std::env::var("IRONBLOOM_ROUNDS");
    rounds.map_or(by_default, |rounds| rounds.parse().expect("a number"))
}
