//! Saving and loading through the fields of an RDB.

use std::assert_matches;
use std::collections::VecDeque;

use ironbloom::redisbloom::{ENCODING_VERSION, Filter, Kind, RdbReader, RdbWriter};
use ironbloom::{Error, Result, Unlimited};

use crate::{contents, grown_filters};

/// Each value as its bytes.
#[derive(Clone, Default)]
struct Fields(VecDeque<Vec<u8>>);

const SHORT: Error = Error::Damaged("the data ends early");

impl RdbWriter for Fields {
    fn unsigned(&mut self, value: u64) {
        self.0.push_back(value.to_le_bytes().into());
    }
    fn double(&mut self, value: f64) {
        self.0.push_back(value.to_le_bytes().into());
    }
    fn bytes(&mut self, value: &[u8]) {
        self.0.push_back(value.into());
    }
}

impl RdbReader for Fields {
    fn unsigned(&mut self) -> Result<u64> {
        let bytes = self.0.pop_front().and_then(|bytes| bytes.try_into().ok());
        bytes.map(u64::from_le_bytes).ok_or(SHORT)
    }
    fn double(&mut self) -> Result<f64> {
        RdbReader::unsigned(self).map(f64::from_bits)
    }
    fn bytes(&mut self) -> Result<impl AsRef<[u8]>> {
        self.0.pop_front().ok_or(SHORT)
    }
}

fn saved(filter: &Filter) -> Fields {
    let mut fields = Fields::default();
    filter.save(&mut fields);
    fields
}

fn load(kind: Kind, mut fields: Fields) -> Result<Filter> {
    Filter::load(kind, ENCODING_VERSION, &mut fields, &mut 10_000)
}

#[test]
fn a_saved_filter_loads_as_it_was() {
    for filter in grown_filters() {
        let loaded = load(filter.kind(), saved(&filter)).unwrap();
        assert_eq!(
            (contents(&loaded), loaded.error_now()),
            (contents(&filter), filter.error_now())
        );
    }
}

#[test]
fn other_encodings_are_refused_by_name() {
    for filter in grown_filters() {
        for (version, reason) in [
            (0, "older than 2.2"),
            (3, "older than 2.2"),
            (5, "version 5"),
        ] {
            let loaded = Filter::load(filter.kind(), version, &mut saved(&filter), &mut Unlimited);
            assert!(loaded.err().unwrap().to_string().contains(reason));
        }
    }
}

#[test]
fn data_that_ends_early_is_refused() {
    for filter in grown_filters() {
        let mut fields = saved(&filter);
        while fields.0.pop_back().is_some() {
            assert_eq!(load(filter.kind(), fields.clone()).err(), Some(SHORT));
        }
    }
}

#[test]
fn a_huge_figure_in_any_field_allocates_nothing() {
    for filter in grown_filters() {
        let fields = saved(&filter);
        for (place, figure) in
            (0..fields.0.len()).flat_map(|place| [(place, 1 << 40), (place, u64::MAX)])
        {
            let mut damaged = fields.clone();
            damaged.0[place] = figure.to_le_bytes().into();
            match load(filter.kind(), damaged) {
                Ok(loaded) => assert!(loaded.bytes() <= filter.bytes()),
                Err(error) => assert_matches!(error, Error::Damaged(_)),
            }
        }
    }
}

#[test]
fn a_layer_that_redisbloom_took_over_from_before_2_2_gets_its_size_from_its_array() {
    let [filter, _] = grown_filters();
    let mut fields = saved(&filter);
    // The first layer's 128 bits, stated as an exponent alone.
    fields.0[8] = 0_u64.to_le_bytes().into();
    fields.0[9] = 7_u64.to_le_bytes().into();
    let Ok(Filter::Bloom(loaded)) = load(Kind::Bloom, fields) else {
        panic!("refused")
    };
    assert_eq!(loaded.layers()[0].bits, 128);
    assert_eq!(crate::found(&loaded, 0..200), 200);
}

#[test]
fn no_count_makes_a_header_that_passes_for_a_native_chunk() {
    for filter in grown_filters() {
        let mut fields = saved(&filter);
        let mark = u64::from_le_bytes(*b"IRONBLMH");
        match filter.kind() {
            Kind::Cuckoo => fields.0[2] = mark.to_le_bytes().into(),
            Kind::Bloom => {
                let last = fields.0.back_mut().unwrap();
                let others = filter.items() - u64::from_le_bytes(last[..].try_into().unwrap());
                *last = (mark - others).to_le_bytes().into();
                fields.0[0] = mark.to_le_bytes().into();
            }
        }
        match load(filter.kind(), fields) {
            Ok(loaded) => assert!(!ironbloom::format::is_native(&loaded.header())),
            Err(error) => assert_eq!(error, Error::Damaged("a count is impossibly large")),
        }
    }
}
