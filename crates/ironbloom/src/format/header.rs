//! The chunks that describe a filter: a plan on its own, or the header of a dump.

use std::time::{Duration, UNIX_EPOCH};

use super::chunk::{self, Reader, Role, Writer, ensure};
use crate::blocked::Geometry;
use crate::plan::{self, Design, Settings};
use crate::table::Shape;
use crate::window::{Clock, GENERATIONS};
use crate::{Error, Filter, Labels, Options, Plan, Result};

impl Plan {
    /// The plan as one chunk. It is all that another process needs to build the same empty filter,
    /// whatever its own defaults are.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::new(Role::Plan, 0);
        self.write(&mut writer);
        writer.finish()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (_, mut reader) = chunk::open(bytes, Role::Plan)?;
        let plan = Self::read(&mut reader)?;
        reader.end()?;
        Ok(plan)
    }

    /// Whether a chunk is a plan, rather than part of a dump.
    pub fn is_plan(bytes: &[u8]) -> bool {
        chunk::has_role(bytes, Role::Plan)
    }

    fn write(&self, writer: &mut Writer) {
        let Settings {
            capacity,
            error,
            options,
            shape,
        } = self.settings;
        let kind = match self.design {
            Design::Bloom => 1,
            Design::Cuckoo => 2,
            Design::Window(_) => 3,
        };
        let geometry = self.geometry.unwrap_or(NO_GEOMETRY);
        writer
            .put([kind, options.grows.into()])
            .put(capacity.to_le_bytes())
            .put(error.to_le_bytes())
            .put(options.seed.to_le_bytes())
            .put(options.labels.expansion.to_le_bytes())
            .put(options.labels.max_iterations.to_le_bytes())
            .put([options.labels.bucket_size])
            .put([shape.width, shape.max_bucket_bits])
            .put([geometry.probes, geometry.lanes])
            .put(geometry.lines.to_le_bytes());
        if let Design::Window(clock) = self.design {
            writer.put(clock.length_millis.to_le_bytes());
            writer.put(clock.period.to_le_bytes());
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let [kind, grows] = reader.array()?;
        let settings = Settings {
            capacity: reader.u64()?,
            error: f64::from_bits(reader.u64()?),
            options: Options {
                seed: reader.u64()?,
                grows: grows == 1,
                labels: Labels {
                    expansion: reader.u16()?,
                    max_iterations: reader.u16()?,
                    bucket_size: reader.u8()?,
                },
            },
            shape: Shape {
                width: reader.u8()?,
                max_bucket_bits: reader.u8()?,
            },
        };
        let geometry = Geometry {
            probes: reader.u8()?,
            lanes: reader.u8()?,
            lines: reader.u64()?,
        };
        let geometry = (geometry != NO_GEOMETRY).then_some(geometry);
        let (design, fits_kind) = match kind {
            1 => (Design::Bloom, grows == 1 || geometry.is_some()),
            2 => (Design::Cuckoo, geometry.is_none()),
            3 => {
                let mut clock = Clock::new(Duration::from_millis(reader.u64()?), UNIX_EPOCH)?;
                clock.period = reader.u64()?;
                (Design::Window(clock), grows == 1)
            }
            _ => return Err(Error::Damaged("the kind of filter is unknown")),
        };
        plan::check(settings.capacity, settings.error)?;
        let is_valid = settings.shape.is_valid() && geometry.is_none_or(Geometry::is_valid);
        ensure(
            is_valid && fits_kind && grows <= 1,
            "the filter's dimensions are impossible",
        )?;
        Ok(Self {
            settings,
            geometry,
            design,
        })
    }
}

const NO_GEOMETRY: Geometry = Geometry {
    lines: 0,
    probes: 0,
    lanes: 0,
};

/// What a reader must know before the body of a dump.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub plan: Plan,
    /// Bit i is set if there is a part for i periods before the newest. Only a window has several.
    pub ages: u8,
    pub deleted: u64,
    /// The filter's memory when the dump began, so that a loader can refuse it at once.
    pub bytes: u64,
}

impl Header {
    pub(super) fn of(filter: &Filter) -> Self {
        let (ages, deleted) = match filter {
            Filter::Bloom(_) => (1, 0),
            Filter::Cuckoo(cuckoo) => (1, cuckoo.deleted),
            Filter::Window(window) => {
                let generations = window.generations.iter();
                let ages = generations.map(|it| 1 << (window.clock.period - it.period));
                (ages.sum(), 0)
            }
        };
        Self {
            plan: filter.plan(),
            ages,
            deleted,
            bytes: filter.bytes(),
        }
    }

    pub(super) fn parts(&self) -> u8 {
        self.ages.count_ones() as u8
    }

    /// The period of each part of a window.
    pub(super) fn periods(&self, clock: Clock) -> impl Iterator<Item = u64> {
        let ages = (0..GENERATIONS as u64).filter(|age| self.ages >> age & 1 == 1);
        ages.map(move |age| clock.period - age)
    }

    pub(super) fn to_chunk(self, stamp: u32) -> Vec<u8> {
        let mut writer = Writer::new(Role::Header, stamp);
        self.plan.write(&mut writer);
        writer
            .put([self.ages])
            .count(self.deleted)
            .count(self.bytes);
        writer.finish()
    }

    /// Returns the header with its stamp.
    pub(super) fn from_chunk(bytes: &[u8]) -> Result<(Self, u32)> {
        let (label, mut reader) = chunk::open(bytes, Role::Header)?;
        let header = Self {
            plan: Plan::read(&mut reader)?,
            ages: reader.u8()?,
            deleted: reader.count()?,
            bytes: reader.count()?,
        };
        reader.end()?;
        let oldest_allowed = match header.plan.design {
            Design::Window(clock) => clock.period.min(GENERATIONS as u64 - 1),
            Design::Bloom | Design::Cuckoo => 0,
        };
        ensure(
            header.ages & 1 == 1 && header.ages >> oldest_allowed <= 1,
            "the filter's generations are impossible",
        )?;
        Ok((header, label.stamp))
    }
}
