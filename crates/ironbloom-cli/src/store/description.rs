//! A filter's parameters and state, wherever it is kept.

use std::fmt::{self, Display};
use std::time::Duration;

use ironbloom::Kind;
use serde_json::{Value, json};

use crate::{output, units};

/// A figure is `None` where the server does not give it.
#[derive(Clone)]
pub struct Description {
    pub kind: Kind,
    /// Otherwise it has RedisBloom's layout.
    pub is_native: bool,
    pub items: u64,
    pub capacity: Option<u64>,
    pub bytes: u64,
    pub error_promised: Option<f64>,
    pub error_now: Option<f64>,
    pub window: Option<Duration>,
    pub shards: Option<u32>,
}

impl Description {
    /// The whole of a sharded filter. An item asks one shard, so the rate is their mean.
    pub fn of_shards(shards: &[Self]) -> Self {
        let count = shards.len() as f64;
        let error_sum: Option<f64> = shards.iter().map(|it| it.error_now).sum();
        Self {
            items: shards.iter().map(|it| it.items).sum(),
            capacity: shards.iter().map(|it| it.capacity).sum(),
            bytes: shards.iter().map(|it| it.bytes).sum(),
            error_now: error_sum.map(|sum| sum / count),
            shards: Some(shards.len() as u32),
            ..shards[0].clone()
        }
    }

    pub fn kind_name(&self) -> &'static str {
        match self.kind {
            Kind::Bloom => "bloom",
            Kind::Cuckoo => "cuckoo",
            Kind::Window => "window",
        }
    }

    fn layout(&self) -> &'static str {
        match self.is_native {
            true => "native",
            false => "redisbloom",
        }
    }

    fn fill(&self) -> Option<f64> {
        Some(self.items as f64 / self.capacity? as f64)
    }

    pub fn to_json(&self) -> Value {
        json!({
            "kind": self.kind_name(),
            "layout": self.layout(),
            "items": self.items,
            "capacity": self.capacity,
            "fill": self.fill(),
            "bytes": self.bytes,
            "error_promised": self.error_promised,
            "error_now": self.error_now,
            "window_seconds": self.window.map(|length| length.as_secs_f64()),
            "shards": self.shards,
        })
    }
}

impl Display for Description {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = [
            ("Kind", Some(self.kind_name().to_owned())),
            ("Layout", Some(self.layout().to_owned())),
            ("Window", self.window.map(|length| format!("{length:?}"))),
            ("Shards", self.shards.map(|shards| shards.to_string())),
            ("Items", Some(units::count(self.items))),
            ("Capacity", self.capacity.map(units::count)),
            ("Fill", self.fill().map(|it| format!("{:.1}%", it * 100.0))),
            ("Memory", Some(units::size(self.bytes))),
            ("Error promised", self.error_promised.map(units::rate)),
            ("Error now", self.error_now.map(units::rate)),
        ];
        let known = rows.map(|(name, value)| Some([name.to_owned(), value?]));
        let known: Vec<_> = known.into_iter().flatten().collect();
        formatter.write_str(&output::table(&known))
    }
}
