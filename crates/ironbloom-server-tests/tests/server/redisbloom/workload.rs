//! Seeded random commands on a few small filters, which soon grow, fill, evict and compact.

use fastrand::Rng;

pub struct Workload {
    rng: Rng,
    /// Also what only RedisBloom takes from a client: odd spellings and stray words.
    lax: bool,
}

impl Workload {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            lax: false,
        }
    }

    pub fn with_lax_spellings(seed: u64) -> Self {
        Self {
            lax: true,
            ..Self::new(seed)
        }
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    /// Items of many lengths, from so few that they recur.
    fn items(&mut self, most: usize) -> String {
        let item = |number: usize| format!("{}{number}", "x".repeat(number % 23));
        let items: Vec<_> = (0..self.rng.usize(1..=most))
            .map(|_| item(self.rng.usize(..700)))
            .collect();
        items.join(" ")
    }

    fn bloom(&mut self) -> String {
        let key = format!("b{}", self.rng.u8(..8));
        let (error, capacity) = (0.6 * self.rng.f64().powi(5) + 1e-15, self.rng.u32(1..300));
        // RedisBloom cuts a batch's reply short when a filter that may not grow fills up.
        let (growth, most) = if key == "b0" {
            (self.pick(&["NONSCALING", "EXPANSION 0"]), 1)
        } else {
            (
                self.pick(&["", "EXPANSION 1", "expansion 3", "EXPANSION 10"]),
                100,
            )
        };
        match self.rng.u8(..if self.lax { 23 } else { 20 }) {
            0 => format!("DEL {key}"),
            1..=4 => format!("BF.RESERVE {key} {error} {capacity} {growth}"),
            5..=6 => format!(
                "BF.INSERT {key} ERROR {error} CAPACITY {capacity} {growth} ITEMS {}",
                self.items(most)
            ),
            7 => format!("BF.INSERT {key} NOCREATE ITEMS {}", self.items(most)),
            8..=11 => format!("BF.MADD {key} {}", self.items(most)),
            12..=14 => format!("BF.ADD {key} {}", self.items(1)),
            15..=16 => format!("BF.MEXISTS {key} {}", self.items(150)),
            17..=19 => format!("BF.{} {key}", self.pick(&["INFO", "DEBUG", "CARD"])),
            20 => {
                let options = self.pick(&[
                    "CHEESE 7 EGG 3 IGLOO",
                    "nope erase 0.1 into",
                    "cap 9 NONSCALING EXPANSION 4 i",
                    "nyc item1",
                ]);
                format!("BF.INSERT {key} {options} {}", self.items(30))
            }
            21 => format!(
                "BF.RESERVE {key} {error} {capacity} {}",
                self.pick(&["NONSCALLING", "4", "LAYOUT native", "WINDOW 5", "SEED 3"])
            ),
            _ => self
                .pick(&[
                    "BF.RESERVE nonscaling 0.01 100",
                    "BF.RESERVE hexadecimal 0x0.04 50",
                ])
                .to_owned(),
        }
    }

    fn cuckoo(&mut self) -> String {
        let key = format!("c{}", self.rng.u8(..8));
        let capacity = self.rng.u32(20..600);
        match self.rng.u8(..if self.lax { 63 } else { 60 }) {
            0 => format!("DEL {key}"),
            1..=12 => {
                let bucket_size = self.pick(&[
                    "",
                    "BUCKETSIZE 1",
                    "BUCKETSIZE 3",
                    "bucketsize 4",
                    "BUCKETSIZE 9",
                ]);
                let iterations = self.pick(&[
                    "",
                    "MAXITERATIONS 1",
                    "MAXITERATIONS 7",
                    "MAXITERATIONS 300",
                ]);
                // A larger expansion would let repeats of one item exhaust the memory.
                let expansion = self.pick(&["", "EXPANSION 0", "EXPANSION 1", "EXPANSION 2"]);
                format!("CF.RESERVE {key} {capacity} {bucket_size} {iterations} {expansion}")
            }
            13..=17 => format!(
                "CF.INSERT {key} CAPACITY {capacity} ITEMS {}",
                self.items(60)
            ),
            18..=20 => format!("CF.INSERTNX {key} NOCREATE ITEMS {}", self.items(60)),
            21..=24 => format!(
                "CF.{} {key} {}",
                self.pick(&["ADD", "ADDNX"]),
                self.items(1)
            ),
            25..=53 => format!("CF.DEL {key} {}", self.items(1)),
            54..=56 => format!("CF.MEXISTS {key} {}", self.items(150)),
            57..=59 => format!("CF.{} {key}", self.pick(&["INFO", "DEBUG", "COMPACT"])),
            60 => format!(
                "CF.INSERT {key} {} {}",
                self.pick(&["COUNT 64 INTO", "NONSCALING ITEMS", "id1"]),
                self.items(30)
            ),
            61 => format!(
                "CF.RESERVE {key} {capacity} {}",
                self.pick(&[
                    "BUCKET_SIZE 4",
                    "ERROR 0.001",
                    "LAYOUT native",
                    "BUCKETSIZE 3 BUCKETSIZE 5"
                ])
            ),
            _ => format!(
                "CF.RESERVE {} 1000",
                self.pick(&["expansion", "maxiterations"])
            ),
        }
    }
}

impl Iterator for Workload {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        Some(if self.rng.u8(..4) == 0 {
            self.bloom()
        } else {
            self.cuckoo()
        })
    }
}
