//! The figures of a filter of any kind and layout, under one set of names.

use std::time::{Duration, SystemTime};

use ironbloom::{Filter, Stats, redisbloom};
use ironbloom_host::Failure;

use super::{Contents, Value};
use crate::family::Layout;

/// A figure that the filter's kind does not have is 0.
pub struct Figures<'a> {
    contents: &'a Contents,
    pub layout: Layout,
    pub items: u64,
    pub capacity: u64,
    /// The memory held.
    pub bytes: u64,
    /// The same, except that the `redisbloom` layout reports what RedisBloom would.
    pub size: u64,
    pub filters: u64,
    pub grows: bool,
    pub expansion: u64,
    pub error_promised: f64,
    /// The share of strangers that a native filter accepts now.
    native_error: f64,
    pub window: Option<Duration>,
    pub buckets: u64,
    pub bucket_size: u64,
    pub max_iterations: u64,
    pub deleted: u64,
}

/// A line of BF.DEBUG.
pub struct Layer {
    pub bytes: u64,
    pub hashes: u32,
    pub hash_width: u32,
    pub capacity: u64,
    pub items: u64,
    pub error: f64,
}

/// A window is described as it reads now.
fn stats_now(filter: &Filter) -> Stats {
    match filter {
        Filter::Window(window) => window.at(SystemTime::now()).stats(),
        _ => filter.stats(),
    }
}

impl Value {
    /// The `items` of its [`Figures`], without the cost of the others.
    pub fn items(&self) -> Result<u64, Failure> {
        Ok(match &self.contents {
            Contents::Native(Filter::Bloom(bloom)) => bloom.len(),
            Contents::Native(Filter::Window(window)) => window.at(SystemTime::now()).len(),
            _ => Figures::of(self)?.items,
        })
    }
}

impl<'a> Figures<'a> {
    pub fn of(value: &'a Value) -> Result<Self, Failure> {
        let mut figures = Self {
            contents: &value.contents,
            layout: value.layout()?,
            items: 0,
            capacity: 0,
            bytes: value.bytes(),
            size: value.bytes(),
            filters: 0,
            grows: false,
            expansion: 0,
            error_promised: 0.0,
            native_error: 0.0,
            window: None,
            buckets: 0,
            bucket_size: 0,
            max_iterations: 0,
            deleted: 0,
        };
        match &value.contents {
            Contents::Native(filter) => figures.read_native(filter),
            Contents::RedisBloom(filter) => figures.read_redisbloom(filter),
            Contents::Loading(_) => {}
        }
        Ok(figures)
    }

    fn read_native(&mut self, filter: &Filter) {
        let stats = stats_now(filter);
        let labels = stats.options.labels;
        (self.items, self.capacity) = (stats.items, stats.capacity_now);
        (self.grows, self.expansion) = (stats.options.grows, labels.expansion.into());
        (self.error_promised, self.native_error) = (stats.error_promised, stats.error_now);
        // Monitors watch this figure to learn that a filter has passed its capacity.
        self.filters = 1 + u64::from(stats.capacity_now > stats.capacity);
        match filter {
            Filter::Bloom(_) => {}
            Filter::Window(window) => self.window = Some(window.length()),
            Filter::Cuckoo(cuckoo) => {
                (self.buckets, self.deleted) = (cuckoo.buckets(), cuckoo.deleted());
                self.bucket_size = labels.bucket_size.into();
                self.max_iterations = labels.max_iterations.into();
            }
        }
    }

    fn read_redisbloom(&mut self, filter: &redisbloom::Filter) {
        (self.items, self.capacity) = (filter.items(), filter.capacity());
        self.error_promised = filter.error_promised();
        match filter {
            redisbloom::Filter::Bloom(bloom) => {
                (self.size, self.filters) = (bloom.reported_size(), bloom.layers().len() as u64);
                self.grows = bloom.expansion().is_some();
                self.expansion = bloom.expansion().unwrap_or(0).into();
            }
            redisbloom::Filter::Cuckoo(cuckoo) => {
                (self.size, self.filters) = (cuckoo.reported_size(), cuckoo.sub_filters() as u64);
                (self.grows, self.expansion) = (cuckoo.expansion() > 0, cuckoo.expansion().into());
                (self.buckets, self.deleted) = (cuckoo.buckets(), cuckoo.deleted());
                self.bucket_size = cuckoo.bucket_size().into();
                self.max_iterations = cuckoo.max_iterations().into();
            }
        }
    }

    /// The share of strangers that the filter accepts now.
    pub fn error_now(&self) -> f64 {
        match self.contents {
            Contents::Native(_) => self.native_error,
            Contents::RedisBloom(filter) => filter.error_now(),
            Contents::Loading(_) => 1.0,
        }
    }

    /// The layers of a Bloom filter, oldest first.
    pub fn layers(&self) -> Vec<Layer> {
        let native = match self.contents {
            Contents::Native(Filter::Bloom(bloom)) => bloom.layers(),
            Contents::Native(Filter::Window(window)) => window.at(SystemTime::now()).layers(),
            Contents::RedisBloom(redisbloom::Filter::Bloom(bloom)) => {
                let line = |layer: &redisbloom::Layer| Layer {
                    bytes: layer.bytes(),
                    hashes: layer.hashes,
                    hash_width: bloom.hash_width(),
                    capacity: layer.capacity,
                    items: layer.items,
                    error: layer.error,
                };
                return bloom.layers().iter().map(line).collect();
            }
            _ => Vec::new(),
        };
        let line = |layer: ironbloom::Layer| Layer {
            bytes: layer.bytes,
            hashes: layer.hashes,
            hash_width: u128::BITS,
            capacity: layer.capacity,
            items: layer.items,
            error: layer.error,
        };
        native.into_iter().map(line).collect()
    }
}
