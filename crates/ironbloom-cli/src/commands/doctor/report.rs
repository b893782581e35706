//! What `doctor` can find, and how it says so.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use serde_json::json;

use crate::output::Output;
use crate::units::{self, counted};

/// The keys that are named for each finding.
const EXAMPLES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    OldServer,
    OldRedisBloom,
    UnsupportedType,
    Unreadable,
    BrokenShards,
    PastPromise,
    Evictable,
    AofAtRisk,
    Native,
}

impl Finding {
    /// Its name in JSON, and what it means.
    fn text(self) -> (&'static str, &'static str) {
        match self {
            Self::OldServer => (
                "old_server",
                "Servers older than Redis 6.2. Upgrade them before the move.",
            ),
            Self::OldRedisBloom => (
                "old_redisbloom",
                "RedisBloom older than 2.2, whose data ironbloom may refuse. \
                 Upgrade it and save before the move.",
            ),
            Self::UnsupportedType => (
                "unsupported_type",
                "Count-min, Top-K, t-digest or valkey-bloom keys. A server with ironbloom cannot \
                 load them: delete them or move them to another server first.",
            ),
            Self::Unreadable => (
                "unreadable",
                "Keys of a module that could not be read as filters. \
                 One that is half loaded must be loaded again.",
            ),
            Self::BrokenShards => (
                "broken_shards",
                "Sharded filters that lack a key, and so answer nothing.",
            ),
            Self::PastPromise => (
                "past_promise",
                "Filters that are wrong more often than they promise. \
                 Rebuild them from their source as native filters.",
            ),
            Self::Evictable => (
                "evictable",
                "Filters that maxmemory-policy may evict, after which all their items read as absent. \
                 Use noeviction, or a volatile policy and no expiry on filters.",
            ),
            Self::AofAtRisk => (
                "aof_at_risk",
                "Servers that may drop adds when they replay their AOF, because the default user \
                 may not write to every filter. Give it permissions, even if it is off: \
                 user default off ~* &* +@all",
            ),
            Self::Native => (
                "native_layout",
                "Native filters, which RedisBloom cannot read. \
                 To go back to it, rebuild them with LAYOUT redisbloom first.",
            ),
        }
    }

    /// Native filters are in the way only of those who want to go back.
    fn is_problem(self) -> bool {
        self != Self::Native
    }
}

#[derive(Default)]
pub struct Report {
    pub servers: Vec<String>,
    pub keys: u64,
    pub filters: u64,
    pub bytes: u64,
    /// The sharded filters that have been looked at.
    pub sharded: HashSet<Vec<u8>>,
    /// How often each was found, and where first.
    findings: BTreeMap<Finding, (u64, Vec<String>)>,
}

impl Report {
    pub fn add(&mut self, finding: Finding, example: impl FnOnce() -> String) {
        let (count, examples) = self.findings.entry(finding).or_default();
        *count += 1;
        if examples.len() < EXAMPLES {
            examples.push(example());
        }
    }

    pub fn has_problem(&self) -> bool {
        self.findings.keys().any(|it| it.is_problem())
    }

    pub fn print(&self, output: Output) -> Result<()> {
        let mut lines = self.servers.clone();
        lines.push(format!(
            "{}, of which {} in {}",
            counted(self.keys, "key"),
            counted(self.filters, "filter"),
            units::size(self.bytes)
        ));
        let mut findings = Vec::new();
        for (finding, (count, examples)) in &self.findings {
            let ((id, text), is_problem) = (finding.text(), finding.is_problem());
            let level = if is_problem { "Problem" } else { "Note" };
            lines.push(format!("\n{level}: {text}"));
            lines.extend(examples.iter().map(|example| format!("  {example}")));
            if let more @ 1.. = count - examples.len() as u64 {
                lines.push(format!("  and {} more", units::count(more)));
            }
            findings.push(json!({
                "id": id, "problem": is_problem, "text": text, "count": count, "examples": examples,
            }));
        }
        if !self.has_problem() {
            lines.push("\nFound no problem.".to_owned());
        }
        let json = json!({
            "servers": self.servers,
            "keys": self.keys,
            "filters": self.filters,
            "bytes": self.bytes,
            "findings": findings,
        });
        output.result(lines.join("\n"), json)
    }
}
