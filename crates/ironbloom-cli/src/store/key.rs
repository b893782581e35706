//! One key on a server: what it holds, and reserving it.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ironbloom::{Kind, classic};
use redis::{Cmd, FromRedisValue, Value};

use super::{DEFAULT_ERROR, Description, Link, Refusal, Spec, fields};

/// A key as it was when it was looked at.
pub struct Key {
    pub name: Vec<u8>,
    /// Whether its server runs ironbloom. RedisBloom has only the standard commands.
    pub is_ironbloom: bool,
    pub content: Content,
}

pub enum Content {
    Nothing,
    Filter(Description),
    OtherType,
}

/// The server knows no filter commands.
#[derive(Debug, thiserror::Error)]
#[error("the server has no filter module; load the one that `ironbloom module-path` names")]
pub struct NoModule;

/// `BF.verb key` or `CF.verb key`.
pub fn command(kind: Kind, verb: &str, key: &[u8]) -> Cmd {
    let family = if kind == Kind::Cuckoo { "CF" } else { "BF" };
    redis::cmd(&format!("{family}.{verb}")).arg(key).take()
}

/// A reply of names and values.
pub(super) struct Figures(HashMap<String, Value>);

impl Figures {
    pub fn ask(link: &mut Link, kind: Kind, verb: &str, key: &[u8]) -> Result<Self> {
        link.call(key, &command(kind, verb, key)).map(Self)
    }

    fn find<T: FromRedisValue>(&self, name: &str) -> Option<T> {
        T::from_redis_value_ref(self.0.get(name)?).ok()
    }

    pub fn get<T: FromRedisValue>(&self, name: &str) -> Result<T> {
        self.find(name)
            .with_context(|| format!("the server does not report the filter's {name}"))
    }
}

impl Key {
    /// Uses only the filter commands, so that it works for a user who may run no others.
    pub fn inspect(link: &mut Link, name: &[u8]) -> Result<Self> {
        let is_unknown = |result: &Result<Content>| {
            let error = result.as_ref().err();
            error.is_some_and(|error| Refusal::says(error, "unknown command"))
        };
        let mut content = either_kind(|kind| by_stats(link, kind, name));
        let is_ironbloom = !is_unknown(&content);
        if !is_ironbloom {
            content = either_kind(|kind| by_info(link, kind, name));
        }
        ensure!(!is_unknown(&content), NoModule);
        Ok(Self {
            name: name.to_vec(),
            is_ironbloom,
            content: content?,
        })
    }

    pub fn filter(&self) -> Result<&Description> {
        match &self.content {
            Content::Filter(description) => Ok(description),
            Content::Nothing => bail!("there is no such filter"),
            Content::OtherType => bail!("the key holds something that is not a filter"),
        }
    }

    pub fn is_free(&self) -> bool {
        matches!(self.content, Content::Nothing)
    }

    pub fn reserve(&self, link: &mut Link, spec: &Spec) -> Result<()> {
        // RedisBloom ignores options that it does not know, and would make another filter.
        let has_cuckoo_error = spec.cuckoo && spec.asked_error().is_some();
        ensure!(
            self.is_ironbloom
                || !(spec.window.is_some() || spec.seed.is_some() || has_cuckoo_error),
            "the server runs RedisBloom, which has no windows, seeds or error rates for cuckoo filters"
        );
        let mut reserve = command(spec.kind(), "RESERVE", &self.name);
        if !spec.cuckoo {
            reserve.arg(spec.asked_error().unwrap_or(DEFAULT_ERROR));
            reserve.arg(spec.part_capacity());
        } else if spec.capacity.is_some() {
            reserve.arg(spec.part_capacity().max(4));
        } else {
            // RedisBloom's default. One of its cuckoo filters can grow only 32-fold.
            reserve.arg(1024);
        }
        let cuckoo_error = spec.asked_error().filter(|_| spec.cuckoo);
        reserve.arg(cuckoo_error.map(|error| ("ERROR", error)));
        reserve.arg(spec.seed.map(|seed| ("SEED", seed)));
        let seconds = spec.window.map(|length| length.as_secs_f64().to_string());
        reserve.arg(seconds.map(|seconds| ("WINDOW", seconds)));
        link.call(&self.name, &reserve)
    }
}

fn either_kind(mut describe: impl FnMut(Kind) -> Result<Description>) -> Result<Content> {
    for kind in [Kind::Bloom, Kind::Cuckoo] {
        match describe(kind) {
            Err(error) if Refusal::says(&error, "WRONGTYPE") => {}
            Err(error) if Refusal::says(&error, "not found") => return Ok(Content::Nothing),
            description => return description.map(Content::Filter),
        }
    }
    Ok(Content::OtherType)
}

fn by_stats(link: &mut Link, kind: Kind, key: &[u8]) -> Result<Description> {
    let stats = Figures::ask(link, kind, "STATS", key)?;
    let seconds = stats.find::<f64>("window_seconds");
    let window = seconds.map(Duration::try_from_secs_f64).transpose()?;
    Ok(Description {
        kind: window.map_or(kind, |_| Kind::Window),
        is_native: stats.get::<String>("layout")? == "native",
        items: stats.get("items")?,
        capacity: stats.find("capacity"),
        bytes: stats.get("bytes")?,
        error_promised: Some(stats.get("error_promised")?),
        error_now: Some(stats.get("error_now")?),
        window,
        shards: None,
    })
}

/// RedisBloom reports no error rates, so they are worked out from its dimensions.
fn by_info(link: &mut Link, kind: Kind, key: &[u8]) -> Result<Description> {
    let info = Figures::ask(link, kind, "INFO", key)?;
    let items: u64 = info.get("Number of items inserted")?;
    let (capacity, errors) = match kind {
        Kind::Cuckoo => cuckoo_estimates(&info, items)?,
        _ => {
            let layers = link.call::<Vec<String>>(key, &command(kind, "DEBUG", key));
            let grows = info.find::<u64>("Expansion rate").is_some();
            let errors = layers.ok().and_then(|it| bloom_errors(it.get(1..)?, grows));
            (info.get("Capacity")?, errors)
        }
    };
    Ok(Description {
        kind,
        is_native: false,
        items,
        capacity: Some(capacity),
        bytes: info.get("Size")?,
        error_promised: errors.map(|(promised, _)| promised),
        error_now: errors.map(|(_, now)| now),
        window: None,
        shards: None,
    })
}

fn bloom_errors(layers: &[String], grows: bool) -> Option<(f64, f64)> {
    let figure = |layer: &str, name: &str| fields(layer).get(name)?.parse::<f64>().ok();
    let mut now = 0.0;
    for layer in layers {
        let bits_per_item = figure(layer, "bits")? / figure(layer, "size")?;
        now += (1.0 - now) * classic::error(bits_per_item, figure(layer, "hashes")? as u32);
    }
    let promised = figure(layers.first()?, "ratio")? * if grows { 2.0 } else { 1.0 };
    Some((promised, now))
}

/// A stranger has one of 255 fingerprints, and meets the entries of two buckets in each sub-filter.
fn cuckoo_estimates(info: &Figures, items: u64) -> Result<(u64, Option<(f64, f64)>)> {
    let bucket_size: f64 = info.get("Bucket size")?;
    let sub_filters: i32 = info.get("Number of filters")?;
    let expansion: f64 = info.get("Expansion rate")?;
    let growth: f64 = (0..sub_filters).map(|age| expansion.powi(age)).sum();
    let slots = info.get::<f64>("Number of buckets")? * bucket_size * growth;
    let met = 2.0 * bucket_size * f64::from(sub_filters) * items as f64 / slots;
    let now = 1.0 - (254.0_f64 / 255.0).powf(met);
    Ok((slots as u64, Some((2.0 * bucket_size / 255.0, now))))
}
