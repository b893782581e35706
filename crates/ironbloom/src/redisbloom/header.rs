//! The first chunk of a dump: little-endian fields without padding.

use super::body::Body;
use super::cuckoo::MAX_SUB_FILTERS;
use super::layer::Modulus;
use super::murmur::little_endian;
use super::sub_filter::SubFilter;
use super::{Bloom, Cuckoo, Layer, MAX_EXPANSION};
use crate::{Allowance, Error, Result};

const BLOOM_LENGTH: u64 = 20;
const LAYER_LENGTH: u64 = 53;
const WRONG_LENGTH: Error = Error::Damaged("the header has the wrong length");

/// Where counting stops. A header starts with the count, and a larger one could spell the mark of
/// a native chunk, so that the filter's own dump would not load.
pub(super) const MAX_ITEMS: u64 = 1 << 53;

/// A cuckoo filter's count can wrap below 0, so it stops as far on that side too.
#[inline(always)]
pub(super) fn near_zero(count: u64) -> u64 {
    let most = MAX_ITEMS.cast_signed();
    count.cast_signed().clamp(-most, most).cast_unsigned()
}

/// The fields of a header that are still to be read.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn next(&mut self, width: usize) -> Result<u64> {
        let field = self.0.split_off(..width).ok_or(WRONG_LENGTH)?;
        Ok(little_endian(field))
    }
}

fn append(header: &mut Vec<u8>, fields: &[(u64, usize)]) {
    for &(value, width) in fields {
        header.extend_from_slice(&value.to_le_bytes()[..width]);
    }
}

impl Bloom {
    pub(super) fn header(&self) -> Vec<u8> {
        let mut header = Vec::new();
        let fields = [
            (self.items, 8),
            (self.layers.len() as u64, 4),
            (self.flags.into(), 4),
            (self.expansion.into(), 4),
        ];
        append(&mut header, &fields);
        for layer in &self.layers {
            let fields = [
                (layer.bytes(), 8),
                (layer.bits, 8),
                (layer.items, 8),
                (layer.error.to_bits(), 8),
                (layer.bits_per_item.to_bits(), 8),
                (layer.hashes.into(), 4),
                (layer.capacity, 8),
                (layer.exponent.into(), 1),
            ];
            append(&mut header, &fields);
        }
        header
    }

    /// A filter with the header's figures and no bit set.
    pub(super) fn from_header(header: &[u8], allowance: &mut dyn Allowance) -> Result<Self> {
        let mut fields = Fields(header);
        let (items, layer_count) = (fields.next(8)?, fields.next(4)?);
        if header.len() as u64 != BLOOM_LENGTH + LAYER_LENGTH * layer_count {
            return Err(WRONG_LENGTH);
        }
        let mut filter = Self::without_layers(items, fields.next(4)?, fields.next(4)?)?;
        for _ in 0..layer_count {
            let array_length = fields.next(8)?;
            let layer = Layer {
                bits: fields.next(8)?,
                items: fields.next(8)?,
                error: f64::from_bits(fields.next(8)?),
                bits_per_item: f64::from_bits(fields.next(8)?),
                hashes: fields.next(4)? as u32,
                capacity: fields.next(8)?,
                exponent: fields.next(1)? as u8,
                positions: Modulus::default(),
            };
            filter.layers.push(layer.checked(array_length)?);
        }
        filter.check_layers()?;
        let lengths: Vec<_> = filter.layers.iter().map(Layer::bytes).collect();
        filter.body.grow(&lengths, allowance)?;
        Ok(filter)
    }

    /// The start of a filter that is being read.
    pub(super) fn without_layers(items: u64, flags: u64, expansion: u64) -> Result<Self> {
        let (Ok(flags @ 0..16), Ok(expansion)) = (flags.try_into(), expansion.try_into()) else {
            return Err(Error::Damaged(
                "the flags or the expansion are out of range",
            ));
        };
        Ok(Self {
            items,
            flags,
            expansion,
            layers: Vec::new(),
            body: Body::of_bits(),
        })
    }

    pub(super) fn check_layers(&mut self) -> Result<()> {
        self.layers.shrink_to_fit();
        let mut counts = self.layers.iter().map(|layer| layer.items);
        if self.layers.is_empty() {
            Err(Error::Damaged("the filter has no layer"))
        } else if counts.try_fold(0, u64::checked_add) != Some(self.items) {
            Err(Error::Damaged("the layers' counts do not add up"))
        } else if self.items > MAX_ITEMS {
            Err(Error::Damaged("a count is impossibly large"))
        } else {
            Ok(())
        }
    }
}

/// A cuckoo filter's figures, as a header or an RDB gives them.
pub(super) struct CuckooFigures {
    pub items: u64,
    pub buckets: u64,
    pub deleted: u64,
    pub sub_filters: u64,
    pub bucket_size: u64,
    pub max_iterations: u64,
    pub expansion: u64,
}

impl CuckooFigures {
    /// Checks the figures, and returns a filter that has its sub-filters but not yet their slots.
    pub fn checked(&self) -> Result<Cuckoo> {
        let within = |value, max: usize| (1..=max as u64).contains(&value);
        if !(within(self.bucket_size, u8::MAX.into())
            && within(self.max_iterations, u16::MAX.into())
            && within(self.sub_filters, MAX_SUB_FILTERS)
            && self.expansion <= MAX_EXPANSION.into())
        {
            return Err(Error::Damaged("a cuckoo parameter is out of range"));
        }
        // With any other size, an entry that is moved cannot be found again.
        if !(self.buckets.is_power_of_two() && self.expansion.max(1).is_power_of_two()) {
            return Err(Error::Damaged("a sub-filter's size is not a power of two"));
        }
        let first = SubFilter {
            buckets: self.buckets,
            bucket_size: self.bucket_size as usize,
        };
        let expansion = self.expansion as u16;
        let sub_filters =
            (0..self.sub_filters as usize).map(|index| first.expanded(expansion, index));
        let sub_filters: Option<Vec<_>> = sub_filters.collect();
        let mut sub_filters =
            sub_filters.ok_or(Error::Damaged("a sub-filter's size is out of range"))?;
        sub_filters.shrink_to_fit();
        Ok(Cuckoo {
            // Nothing ties this count to the slots, so a wrong one is no reason to lose them.
            items: near_zero(self.items),
            deleted: self.deleted,
            max_iterations: self.max_iterations as u16,
            expansion,
            sub_filters,
            body: Body::of_slots(),
        })
    }
}

impl Cuckoo {
    /// The length of every cuckoo filter's header.
    pub const HEADER_LENGTH: usize = 38;

    pub(super) fn header(&self) -> Vec<u8> {
        let mut header = Vec::new();
        let fields = [
            (self.items, 8),
            (self.buckets(), 8),
            (self.deleted, 8),
            (self.sub_filters.len() as u64, 8),
            (self.bucket_size().into(), 2),
            (self.max_iterations.into(), 2),
            (self.expansion.into(), 2),
        ];
        append(&mut header, &fields);
        header
    }

    /// A filter with the header's figures and every slot free.
    pub(super) fn from_header(header: &[u8], allowance: &mut dyn Allowance) -> Result<Self> {
        if header.len() != Self::HEADER_LENGTH {
            return Err(WRONG_LENGTH);
        }
        let mut fields = Fields(header);
        let figures = CuckooFigures {
            items: fields.next(8)?,
            buckets: fields.next(8)?,
            deleted: fields.next(8)?,
            // RedisBloom reads only these bits of the field.
            sub_filters: fields.next(8)? & 0xffff,
            bucket_size: fields.next(2)?,
            max_iterations: fields.next(2)?,
            expansion: fields.next(2)?,
        };
        let mut filter = figures.checked()?;
        let lengths: Vec<_> = filter.sub_filters.iter().map(|sub| sub.slots()).collect();
        filter.body.grow(&lengths, allowance)?;
        Ok(filter)
    }
}
