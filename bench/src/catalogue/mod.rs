//! Every scenario, with its targets.

mod large;
mod own_cost;
mod parts;
mod sweep;

use crate::scenario::Scenario;

pub fn all() -> impl Iterator<Item = Scenario> {
    let listed = large::SCENARIOS.iter().chain(own_cost::SCENARIOS);
    listed.copied().chain(sweep::scenarios())
}
