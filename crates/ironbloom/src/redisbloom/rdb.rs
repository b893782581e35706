//! The fields that RedisBloom writes to an RDB file or a DUMP payload.

use super::header::CuckooFigures;
use super::layer::Modulus;
use super::{Bloom, Cuckoo, Filter, Kind, Layer};
use crate::{Allowance, Error, Result};

/// The encoding version of both types, which RedisBloom has written since 2.2.
pub const ENCODING_VERSION: u32 = 4;

/// A source of a module's saved values. Each call fails once the data has run out.
pub trait RdbReader {
    /// Reads an unsigned integer.
    fn unsigned(&mut self) -> Result<u64>;
    /// Reads a double.
    fn double(&mut self) -> Result<f64>;
    /// Reads a string, which is needed only until the next call.
    fn bytes(&mut self) -> Result<impl AsRef<[u8]>>;
}

/// A sink for a module's saved values.
pub trait RdbWriter {
    /// Writes an unsigned integer.
    fn unsigned(&mut self, value: u64);
    /// Writes a double.
    fn double(&mut self, value: f64);
    /// Writes one string. It is a whole array, which RedisBloom cannot read in parts.
    fn bytes(&mut self, value: &[u8]);
}

impl Filter {
    /// Writes the filter in encoding [`ENCODING_VERSION`].
    pub fn save(&self, writer: &mut impl RdbWriter) {
        match self {
            Self::Bloom(bloom) => bloom.save(writer),
            Self::Cuckoo(cuckoo) => cuckoo.save(writer),
        }
    }

    /// Reads a filter that was saved in encoding `version`. It allocates only for data that it
    /// has read, never for a count.
    pub fn load(
        kind: Kind,
        version: u32,
        reader: &mut impl RdbReader,
        allowance: &mut dyn Allowance,
    ) -> Result<Self> {
        match (version, kind) {
            (..ENCODING_VERSION, _) => Err(Error::Parameter(
                "the filter was saved by a RedisBloom older than 2.2, whose data cannot be read",
            )),
            (ENCODING_VERSION, Kind::Bloom) => Bloom::load(reader, allowance).map(Self::Bloom),
            (ENCODING_VERSION, Kind::Cuckoo) => Cuckoo::load(reader, allowance).map(Self::Cuckoo),
            _ => Err(Error::Version(version)),
        }
    }
}

impl Bloom {
    fn save(&self, writer: &mut impl RdbWriter) {
        writer.unsigned(self.items);
        writer.unsigned(self.layers.len() as u64);
        writer.unsigned(self.flags.into());
        writer.unsigned(self.expansion.into());
        for (layer, array) in self.layers.iter().zip(&self.body.arrays) {
            writer.unsigned(layer.capacity);
            writer.double(layer.error);
            writer.unsigned(layer.hashes.into());
            writer.double(layer.bits_per_item);
            writer.unsigned(layer.bits);
            writer.unsigned(layer.exponent.into());
            writer.bytes(&array.bytes);
            writer.unsigned(layer.items);
        }
    }

    fn load(reader: &mut impl RdbReader, allowance: &mut dyn Allowance) -> Result<Self> {
        let (items, layer_count) = (reader.unsigned()?, reader.unsigned()?);
        let mut filter = Self::without_layers(items, reader.unsigned()?, reader.unsigned()?)?;
        for _ in 0..layer_count {
            // A figure too large for its field becomes one that the check refuses.
            let mut layer = Layer {
                capacity: reader.unsigned()?,
                error: reader.double()?,
                hashes: reader.unsigned()?.try_into().unwrap_or(u32::MAX),
                bits_per_item: reader.double()?,
                bits: reader.unsigned()?,
                exponent: reader.unsigned()?.try_into().unwrap_or(u8::MAX),
                items: 0,
                positions: Modulus::default(),
            };
            {
                let array = reader.bytes()?;
                let length = array.as_ref().len() as u64;
                // RedisBloom 2.2 stores no size for a layer that it took over from 2.0.
                if layer.bits == 0 && layer.exponent > 0 {
                    layer.bits = 8 * length;
                }
                layer = layer.checked(length)?;
                filter.body.append_copy(array.as_ref(), allowance)?;
            }
            layer.items = reader.unsigned()?;
            filter.layers.push(layer);
        }
        filter.check_layers()?;
        Ok(filter)
    }
}

impl Cuckoo {
    fn save(&self, writer: &mut impl RdbWriter) {
        writer.unsigned(self.sub_filters.len() as u64);
        writer.unsigned(self.buckets());
        writer.unsigned(self.items);
        writer.unsigned(self.deleted);
        writer.unsigned(self.bucket_size().into());
        writer.unsigned(self.max_iterations.into());
        writer.unsigned(self.expansion.into());
        for (sub_filter, array) in self.sub_filters.iter().zip(&self.body.arrays) {
            writer.unsigned(sub_filter.buckets);
            writer.bytes(&array.bytes);
        }
    }

    fn load(reader: &mut impl RdbReader, allowance: &mut dyn Allowance) -> Result<Self> {
        let figures = CuckooFigures {
            sub_filters: reader.unsigned()?,
            buckets: reader.unsigned()?,
            items: reader.unsigned()?,
            deleted: reader.unsigned()?,
            bucket_size: reader.unsigned()?,
            max_iterations: reader.unsigned()?,
            expansion: reader.unsigned()?,
        };
        let mut filter = figures.checked()?;
        for sub_filter in &filter.sub_filters {
            let buckets = reader.unsigned()?;
            let array = reader.bytes()?;
            // A dump's header could not describe any other size, so an AOF would lose the filter.
            if (buckets, array.as_ref().len() as u64) != (sub_filter.buckets, sub_filter.slots()) {
                return Err(Error::Damaged(
                    "a sub-filter's size does not follow from the expansion",
                ));
            }
            filter.body.append_copy(array.as_ref(), allowance)?;
        }
        Ok(filter)
    }
}
