//! Filter commands that tests repeat: filling, probing and copying, for both families.

use std::fmt;

use ironbloom::{Filter, Kind};

use crate::Client;

const BATCH: usize = 1000;

/// One step of a dump: the iterator and the data that `LOADCHUNK` takes.
pub type Chunk = (i64, Vec<u8>);

/// A family of commands. It prints as its prefix, so that `{family}.ADD` is a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// `BF.*`
    Bloom,
    /// `CF.*`
    Cuckoo,
}

impl Family {
    /// For tests that run on each.
    pub const BOTH: [Self; 2] = [Self::Bloom, Self::Cuckoo];

    /// The command that reserves a filter. More options may follow it.
    pub fn reserve(self, key: &str, capacity: usize, error: f64) -> String {
        match self {
            Self::Bloom => format!("BF.RESERVE {key} {error} {capacity}"),
            Self::Cuckoo => format!("CF.RESERVE {key} {capacity} ERROR {error}"),
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Bloom => "BF",
            Self::Cuckoo => "CF",
        })
    }
}

impl Client {
    /// Adds the items, asserts that none is refused, and returns how many were answered with 1.
    #[track_caller]
    pub fn add(&mut self, family: Family, key: &str, items: &[impl AsRef<[u8]>]) -> usize {
        let command = match family {
            Family::Bloom => format!("BF.MADD {key}"),
            Family::Cuckoo => format!("CF.INSERT {key} ITEMS"),
        };
        self.count_ones(&command, items)
    }

    /// How many of the items the filter takes for present.
    #[track_caller]
    pub fn found(&mut self, family: Family, key: &str, items: &[impl AsRef<[u8]>]) -> usize {
        self.count_ones(&format!("{family}.MEXISTS {key}"), items)
    }

    /// Asserts that there is no false negative.
    #[track_caller]
    pub fn assert_holds(&mut self, family: Family, key: &str, items: &[impl AsRef<[u8]>]) {
        assert_eq!(
            self.found(family, key, items),
            items.len(),
            "{family} {key} lost items"
        );
    }

    /// The share of items, none of them ever added, that the filter takes for present.
    #[track_caller]
    pub fn error_rate(&mut self, family: Family, key: &str, strangers: &[impl AsRef<[u8]>]) -> f64 {
        self.found(family, key, strangers) as f64 / strangers.len() as f64
    }

    /// Every chunk that `SCANDUMP` gives.
    #[track_caller]
    pub fn scandump(&mut self, family: Family, key: &str) -> Vec<Chunk> {
        let mut chunks = Vec::new();
        let mut iterator = 0;
        loop {
            let reply = self.run(format!("{family}.SCANDUMP {key} {iterator}"));
            iterator = reply.array()[0].int();
            if iterator == 0 {
                return chunks;
            }
            chunks.push((iterator, reply.array()[1].bytes().to_vec()));
        }
    }

    /// Sends the chunks with `LOADCHUNK`, and asserts that each is taken.
    #[track_caller]
    pub fn load_chunks(&mut self, family: Family, key: &str, chunks: &[Chunk]) {
        for (iterator, data) in chunks {
            self.run_with(format!("{family}.LOADCHUNK {key} {iterator}"), [data])
                .ok();
        }
    }

    /// Puts a filter that the library made under `key`.
    #[track_caller]
    pub fn load_filter(&mut self, key: &str, filter: impl Into<Filter>) {
        let filter = filter.into();
        let family = match filter.kind() {
            Kind::Bloom | Kind::Window => Family::Bloom,
            Kind::Cuckoo => Family::Cuckoo,
        };
        self.load_chunks(family, key, &[(1, filter.dump_header(0))]);
        let mut cursor = 1;
        while let Some((next, chunk)) = filter.dump_chunk(cursor, 0).expect("a cursor of this dump")
        {
            self.load_chunks(family, key, &[(next as i64, chunk)]);
            cursor = next;
        }
    }

    #[track_caller]
    fn count_ones(&mut self, command: &str, items: &[impl AsRef<[u8]>]) -> usize {
        let mut ones = 0;
        for batch in items.chunks(BATCH) {
            let flags = self.run_with(command, batch).flags();
            assert_eq!(flags.len(), batch.len(), "one answer for each item");
            ones += flags.into_iter().filter(|&flag| flag).count();
        }
        ones
    }
}
