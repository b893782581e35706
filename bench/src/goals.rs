//! Judges figures against their targets, and ranks them.

use std::fmt;

use ironbloom_bench::table::{heading, row, verdict};

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Target {
    /// The factor by which a figure must improve. Up to 1, the target is met.
    fn gap(self, measured: f64) -> f64 {
        match self {
            Self::AtLeast(limit) => limit / measured,
            Self::AtMost(limit) => measured / limit,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, limit) = match self {
            Self::AtLeast(limit) => ('≥', limit),
            Self::AtMost(limit) => ('≤', limit),
        };
        write!(formatter, "{sign} {}", (limit * 100.0).round() / 100.0)
    }
}

struct Goal {
    scenario: String,
    what: String,
    measured: f64,
    target: Target,
}

/// Every figure that was judged so far.
#[derive(Default)]
pub struct Goals(Vec<Goal>);

impl Goals {
    /// Notes a figure for the ranking, and gives the cell with its target and verdict.
    pub fn judge(
        &mut self,
        scenario: &str,
        what: &str,
        measured: Option<f64>,
        target: Target,
    ) -> String {
        self.0.extend(measured.map(|measured| Goal {
            scenario: scenario.to_owned(),
            what: what.to_owned(),
            measured,
            target,
        }));
        let met = measured.map(|measured| target.gap(measured) <= 1.0);
        verdict(&target.to_string(), met)
    }

    pub fn print_ranking(mut self) {
        if self.0.is_empty() {
            return;
        }
        let gap = |goal: &Goal| goal.target.gap(goal.measured);
        self.0.sort_by(|a, b| gap(b).total_cmp(&gap(a)));
        heading(
            "Targets, worst first: the gap is the factor by which a figure must improve",
            &["Scenario", "Figure", "Measured", "Target", "Gap"],
        );
        for goal in self.0 {
            let gap = gap(&goal);
            row(&[
                goal.scenario,
                goal.what,
                format!("{:.2}", goal.measured),
                verdict(&goal.target.to_string(), Some(gap <= 1.0)),
                format!("{gap:.2}"),
            ]);
        }
    }
}
