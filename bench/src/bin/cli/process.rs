//! What a process cost, by the kernel's accounting.

use std::process::{Command, Stdio};
use std::time::Instant;

use ironbloom_bench::table::{figure, median, row};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
}

impl Cost {
    /// Runs a command, which must succeed, and discards what it prints.
    pub fn of(command: &mut Command) -> Self {
        let started = Instant::now();
        let child = command.stdout(Stdio::null()).spawn();
        let end = child.and_then(|child| child.wait4());
        let end = end.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        assert!(end.status.success(), "{command:?}: {}", end.status);
        Self {
            seconds: started.elapsed().as_secs_f64(),
            cpu_seconds: (end.rusage.utime + end.rusage.stime).as_secs_f64(),
            peak_bytes: end.rusage.maxrss as f64,
        }
    }

    pub fn median(costs: &[Self]) -> Option<Self> {
        let middle = |figure: fn(&Self) -> f64| median(costs.iter().map(figure));
        Some(Self {
            seconds: middle(|cost| cost.seconds)?,
            cpu_seconds: middle(|cost| cost.cpu_seconds)?,
            peak_bytes: middle(|cost| cost.peak_bytes)?,
        })
    }

    pub fn million_a_second(self, lines: u64) -> f64 {
        lines as f64 / self.seconds / 1e6
    }

    pub fn print(self, scenario: &str, work: &str, lines: u64, result: &str) {
        row(&[
            scenario.to_owned(),
            work.to_owned(),
            lines.to_string(),
            figure(Some(self.seconds), 3),
            figure(Some(self.cpu_seconds), 3),
            figure(Some(self.million_a_second(lines)), 1),
            figure(Some(self.peak_bytes / f64::from(1 << 20)), 1),
            result.to_owned(),
        ]);
    }
}
