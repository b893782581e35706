//! Files and dumps that RedisBloom wrote open, match their manifest, and go on as they would there.

use std::collections::BTreeMap;

use ironbloom_testkit::{Chunk, Client, Family, Program, Reply, Server, Setup};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::recordings::{self, Recorded};
use super::{family_of, ours, theirs};

#[derive(Deserialize)]
struct Manifest {
    probes: Step,
    sets: Vec<Set>,
}

#[derive(Deserialize)]
struct Set {
    name: String,
    files: Vec<String>,
    keys: Vec<Key>,
}

#[derive(Deserialize)]
struct Key {
    key: String,
    db: u32,
    expire_at_ms: Option<i64>,
    #[serde(default)]
    probe_hits: Vec<usize>,
    #[serde(default)]
    deleted_hits: Vec<String>,
    #[serde(flatten)]
    loaded: State,
    then: Option<State>,
}

/// Some commands, and the filter after them.
#[derive(Deserialize)]
struct State {
    steps: Vec<Step>,
    #[serde(default)]
    errors: usize,
    #[serde(default)]
    info: BTreeMap<String, Recorded>,
    scandump_sha256: Option<String>,
}

#[derive(Deserialize)]
struct Step {
    #[serde(default)]
    cmd: Vec<String>,
    items: Option<String>,
    #[serde(default)]
    range: [usize; 3],
    batch: Option<usize>,
}

/// One key of a `*-dump.json` or `*-scandump.json` file.
#[derive(Deserialize)]
struct Dumped {
    key: String,
    db: u32,
    payload: Option<Recorded>,
    #[serde(rename = "type")]
    family: Option<String>,
    #[serde(default)]
    chunks: Vec<(i64, Recorded)>,
}

impl Step {
    fn items(&self) -> Vec<String> {
        let Some(pattern) = &self.items else {
            return Vec::new();
        };
        let [start, end, step] = self.range;
        let item = |number: usize| pattern.replace("{i}", &number.to_string());
        (start..end).step_by(step).map(item).collect()
    }

    fn run(&self, client: &mut Client) -> Vec<Reply> {
        let command = self.cmd.join(" ");
        match self.batch {
            None => vec![client.run(command)],
            Some(1) => client.run_each(command, &self.items()),
            Some(batch) => self
                .items()
                .chunks(batch)
                .flat_map(|items| client.run_with(&command, items).array().to_vec())
                .collect(),
        }
    }
}

impl State {
    fn assert_reached(&self, client: &mut Client, family: Family, key: &str) {
        let info = client.run(format!("{family}.INFO {key}"));
        let info: BTreeMap<_, _> = info.pairs().into_iter().collect();
        let expected = self.info.iter().map(|(name, value)| (&**name, &value.0));
        assert_eq!(info, expected.collect(), "{key}");
        if let Some(expected) = &self.scandump_sha256 {
            let chunks = client.scandump(family, key).into_iter();
            let bytes: Vec<_> = chunks.flat_map(|(_, data): Chunk| data).collect();
            assert_eq!(&hex::encode(Sha256::digest(bytes)), expected, "{key}");
        }
    }
}

impl Key {
    fn assert_loaded(&self, client: &mut Client, probes: &[String]) {
        let key = &self.key;
        let family = family_of(client, key);
        self.loaded.assert_reached(client, family, key);
        let mut hits = |items: &[String]| -> Vec<usize> {
            let flags = client.run_each(format!("{family}.EXISTS {key}"), items);
            (0..items.len())
                .filter(|&index| flags[index].flag())
                .collect()
        };
        assert_eq!(hits(probes), self.probe_hits, "{key}");

        let items_of = |deletes: bool| -> Vec<_> {
            let steps = self.loaded.steps.iter();
            steps
                .filter(|step| (step.cmd[0] == "CF.DEL") == deletes)
                .flat_map(Step::items)
                .collect()
        };
        let (mut kept, deleted) = (items_of(false), items_of(true));
        kept.retain(|item| !deleted.contains(item));
        let mut still_found: Vec<_> = hits(&deleted)
            .into_iter()
            .map(|index| &deleted[index])
            .collect();
        let mut expected: Vec<_> = self.deleted_hits.iter().collect();
        still_found.sort();
        expected.sort();
        assert_eq!(still_found, expected, "{key}");
        client.assert_holds(family, key, &kept);
    }

    fn assert_goes_on(&self, client: &mut Client) {
        let then = self.then.as_ref().unwrap();
        let replies = then.steps.iter().flat_map(|step| step.run(client));
        assert_eq!(
            replies.filter(Reply::is_error).count(),
            then.errors,
            "{}",
            self.key
        );
        let family = family_of(client, &self.key);
        then.assert_reached(client, family, &self.key);
    }
}

/// Starts a server on a file, and returns which keys a dump held. An RDB or AOF holds them all.
fn open(setup: Setup, file: &str) -> (Server, Option<Vec<String>>) {
    let path = format!("data/{file}");
    if file.ends_with(".rdb") {
        return (
            setup.file("dump.rdb", recordings::read(&path)).start(),
            None,
        );
    } else if file.ends_with(".aof") {
        return (
            setup
                .aof(false)
                .file("appendonly.aof", recordings::read(&path))
                .start(),
            None,
        );
    }
    let server = setup.start();
    let mut client = server.client();
    let mut dumps: Vec<Dumped> = recordings::read_json(&path);
    dumps.retain(|dumped| dumped.payload.is_some() || !dumped.chunks.is_empty());
    for Dumped {
        key,
        db,
        payload,
        family,
        chunks,
    } in &dumps
    {
        client.run(format!("SELECT {db}")).ok();
        if let Some(payload) = payload {
            client.run_with(format!("RESTORE {key} 0"), [payload]).ok();
        }
        for (cursor, chunk) in chunks {
            let family = family.as_ref().unwrap();
            client
                .run_with(format!("{family}.LOADCHUNK {key} {cursor}"), [chunk])
                .ok();
        }
    }
    (
        server,
        Some(dumps.into_iter().map(|dumped| dumped.key).collect()),
    )
}

/// Whether the server itself, whatever its modules, reads this version of the RDB format.
fn server_reads(file: &str) -> bool {
    let program = Program::under_test();
    match file {
        "rb8.8-valkey9.rdb" => program.is_valkey() && program.at_least(9, 0),
        "rb8.8-redis8.8.rdb" | "rb8.8-dump.json" => !program.is_valkey() && program.at_least(8, 8),
        _ => true,
    }
}

fn check_every_file(setup: &Setup, after_opening: impl Fn(&mut Server, &str)) {
    let manifest: Manifest = recordings::read_json("data/manifest.json");
    let probes = manifest.probes.items();
    let mut opened = 0;
    for set in manifest
        .sets
        .iter()
        .filter(|set| ["rb8.8", "rb2.2.1"].contains(&&*set.name))
    {
        for file in set.files.iter().filter(|file| server_reads(file)) {
            println!("{file}");
            let (mut server, dumped) = open(setup.clone(), file);
            after_opening(&mut server, file);
            let mut client = server.client();
            for key in &set.keys {
                client.run(format!("SELECT {}", key.db)).ok();
                match &dumped {
                    Some(keys) if !keys.contains(&key.key) => continue,
                    Some(_) => {}
                    None => assert_eq!(
                        client.run(format!("TTL {}", key.key)).int() > 0,
                        key.expire_at_ms.is_some()
                    ),
                }
                key.assert_loaded(&mut client, &probes);
                key.assert_goes_on(&mut client);
            }
            opened += 1;
        }
    }
    assert!(opened >= 6);
}

#[test]
fn every_file_matches_its_manifest_although_new_filters_are_native() {
    check_every_file(&ours("native"), |_, _| {});
}

#[test]
fn every_file_matches_its_manifest_after_we_have_saved_it_again() {
    check_every_file(&ours("redisbloom"), |server, file| {
        if file.ends_with(".aof") {
            server.client().rewrite_aof();
        }
        server.restart();
    });
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn redisbloom_reads_every_file_after_we_have_saved_it_again() {
    check_every_file(&ours("native"), |server, file| {
        let mut setup = theirs();
        if file.ends_with(".aof") {
            server.client().rewrite_aof();
            setup = setup.aof(false);
        }
        server.shut_down();
        server.try_start_again_as(setup).unwrap();
    });
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn the_manifest_describes_what_redisbloom_reads() {
    check_every_file(&theirs(), |_, _| {});
}

#[test]
fn data_from_before_2_2_stops_the_server_with_a_line_that_says_so() {
    for file in ["rb1.0.3-redis6.2.rdb", "rb2.0.3-redis6.2.rdb"] {
        let setup = Server::setup().file("dump.rdb", recordings::read(&format!("data/{file}")));
        let log = setup.try_start().unwrap_err();
        assert!(log.contains("older than 2.2"), "{log}");
    }
}

#[test]
fn the_log_says_once_that_new_filters_would_bar_the_way_back() {
    for file in [
        "rb2.2.1-redis6.2.rdb",
        "rb8.8-commands.aof",
        "rb8.8-rewritten.aof",
        "rb2.2.1-dump.json",
        "rb8.8-scandump.json",
    ] {
        for (layout, notices) in [("native", 1), ("redisbloom", 0)] {
            let log = open(ours(layout), file).0.log();
            assert_eq!(
                log.matches("LAYOUT redisbloom").count(),
                notices,
                "{file}: {log}"
            );
        }
    }
}
