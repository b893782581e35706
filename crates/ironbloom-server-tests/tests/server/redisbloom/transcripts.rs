//! Every recorded command gets RedisBloom's reply, except where `docs/compatibility.md` says not.

use ironbloom_testkit::{Program, Protocol, Reply, Setup};
use serde::Deserialize;

use super::recordings::{self, Recorded};
use super::{ours, theirs};

const FILES: [&str; 11] = [
    "arity_types",
    "bf_basic",
    "bf_insert",
    "bf_reserve",
    "cf_basic",
    "cf_growth",
    "cf_reserve",
    "config",
    "dump",
    "faults",
    "lua_multi",
];

/// A line that ironbloom answers otherwise on purpose: its case, how its command begins, and what
/// our reply contains when printed with `{:?}`.
type Difference = (&'static str, &'static str, &'static str);

const IN_BOTH_LAYOUTS: &[Difference] = &[
    // The reserve before it, which RedisBloom refuses, has made the key.
    ("key-as-option", "DEL expansion", "Int(1)"),
];

#[rustfmt::skip]
const IN_THE_NATIVE_LAYOUT: &[Difference] = &[
    // Native filters have type names of their own.
    ("bf-add-exists", "TYPE k", "ibloom-BF"),
    ("cf-add-exists", "TYPE k", "ibloom-CF"),
    ("keyspace", "SCAN 0 TYPE MBbloom", "Array([])"),
    // Their error rate is at least 1e-12, because they keep it.
    ("bf-reserve-error-rate", "BF.RESERVE k18 5e-324", "at least 1e-12"),
    ("bf-reserve-sizes", "BF.RESERVE k8 1e-15", "at least 1e-12"),
    ("bf-reserve-sizes", "BF.RESERVE k9 1e-300", "at least 1e-12"),
    // Their capacity may be larger.
    ("bf-reserve-capacity", "BF.RESERVE k3 0.01 9223372036854775807", "[1, 50000000000]"),
];

/// The first capacity that RedisBloom refuses. A native filter may have it, and would take
/// gigabytes, so those lines are left out.
const TOO_LARGE_FOR_REDISBLOOM: &[u8] = b"1073741825";

#[derive(Deserialize)]
struct Line {
    case: String,
    cmd: Vec<Recorded>,
    resp2: Recorded,
    resp3: Recorded,
    #[serde(default)]
    layout: bool,
    layout_fields: Option<Vec<String>>,
    fault: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    RedisBloom,
    RedisBloomLayout,
    NativeLayout,
}

impl Line {
    fn command(&self) -> String {
        let words = self
            .cmd
            .iter()
            .map(|word| String::from_utf8_lossy(word.as_ref()));
        words.collect::<Vec<_>>().join(" ")
    }

    fn is_config(&self) -> bool {
        self.cmd[0].as_ref() == b"CONFIG"
    }

    fn applies_to(&self, subject: Subject) -> bool {
        let too_large = self
            .cmd
            .iter()
            .any(|word| word.as_ref() == TOO_LARGE_FOR_REDISBLOOM);
        !(subject == Subject::NativeLayout && too_large && !self.is_config())
    }

    /// Whether it uses what servers have only since 7.0.
    fn needs_redis_7(&self) -> bool {
        let command = self.command();
        self.is_config()
            || self.case == "multi-arity-aborts"
            || command.starts_with("EVAL_RO")
            || command.contains("setresp(3)")
    }

    /// What is wrong with `reply`, if anything.
    fn judge(&self, subject: Subject, recorded: &Reply, reply: &Reply) -> Option<String> {
        let differences: &[_] = match subject {
            Subject::RedisBloom => &[],
            Subject::RedisBloomLayout => &[IN_BOTH_LAYOUTS],
            Subject::NativeLayout => &[IN_THE_NATIVE_LAYOUT, IN_BOTH_LAYOUTS],
        };
        let (command, printed) = (self.command(), format!("{reply:?}"));
        let difference = differences
            .iter()
            .copied()
            .flatten()
            .find(|(case, start, _)| self.case == *case && command.starts_with(start));
        let agrees = match (difference, subject, &self.layout_fields) {
            (Some((.., ours)), ..) => printed.contains(ours) && reply != recorded,
            (_, Subject::RedisBloom, _) => reply == recorded,
            _ if self.fault.is_some() => true,
            (_, Subject::NativeLayout, Some(fields)) => {
                let fields = [&fields[..], &grown_fields(recorded)].concat();
                without(&fields, reply) == without(&fields, recorded)
            }
            (_, Subject::NativeLayout, None) if self.layout => true,
            _ => reply == recorded,
        };
        let (case, recorded) = (&self.case, format!("{recorded:?}"));
        (!agrees).then(|| {
            format!("{case}: {command:.90}\n  recorded {recorded:.250}\n  got      {printed:.250}")
        })
    }
}

/// Past its first capacity, a native filter reports what it can really hold.
fn grown_fields(recorded: &Reply) -> Vec<String> {
    let has_grown = recorded.field("Number of filters").int() > 1;
    Vec::from_iter(has_grown.then(|| "Capacity".to_owned()))
}

/// An INFO reply in which the named integers are 0.
fn without(fields: &[String], info: &Reply) -> Reply {
    let blank = |name: &Reply, value: &mut Reply| {
        if let Reply::Int(number) = value
            && fields.iter().any(|field| field == name.text())
        {
            *number = 0;
        }
    };
    let mut info = info.clone();
    match &mut info {
        Reply::Map(pairs) => pairs
            .iter_mut()
            .for_each(|(name, value)| blank(name, value)),
        Reply::Array(flat) => flat
            .as_chunks_mut()
            .0
            .iter_mut()
            .for_each(|[name, value]| blank(name, value)),
        _ => {}
    }
    info
}

/// The reply to a `CONFIG` command, with settings named as on Redis 8.
fn unprefixed(reply: Reply) -> Reply {
    match reply {
        Reply::Error(text) => Reply::Error(text.replace("bf.", "")),
        Reply::Bulk(text) => Reply::bulk(text.strip_prefix(b"bf.").unwrap_or(&text)),
        Reply::Array(elements) => Reply::Array(elements.into_iter().map(unprefixed).collect()),
        Reply::Map(pairs) => Reply::Map(
            pairs
                .into_iter()
                .map(|(name, value)| (unprefixed(name), value))
                .collect(),
        ),
        other => other,
    }
}

fn replay(setup: &Setup, subject: Subject) {
    let program = Program::under_test();
    let modern = program.has("settings, EVAL_RO and RESP3 for modules", 7, 0);
    let text = FILES
        .map(|file| recordings::read(&format!("transcripts/{file}.jsonl")))
        .concat();
    let lines = serde_json::Deserializer::from_slice(&text).into_iter();
    let lines: Vec<Line> = lines.map(Result::unwrap).collect();
    assert_eq!(lines.len(), 1103);

    let mut server = setup.clone().start();
    let mut failures = Vec::new();
    for case in lines.chunk_by(|first, second| first.case == second.case) {
        if !modern && case.iter().any(Line::needs_redis_7) {
            continue;
        }
        for protocol in Protocol::BOTH {
            let mut client = server.connect(protocol);
            client.run("FLUSHALL").ok();
            for line in case.iter().filter(|line| line.applies_to(subject)) {
                let mut words = line.cmd.clone();
                let reply = if line.is_config() {
                    words[2].0 = Reply::bulk(program.setting(words[2].0.text()));
                    unprefixed(client.call(words))
                } else {
                    client.call(words)
                };
                let in_resp3 = modern && protocol == Protocol::Resp3;
                let recorded = if in_resp3 { &line.resp3 } else { &line.resp2 };
                failures.extend(line.judge(subject, &recorded.0, &reply));
            }
            if case.iter().any(Line::is_config) {
                server = setup.clone().start();
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_redisbloom_layout_gives_the_recorded_replies() {
    replay(&ours("redisbloom"), Subject::RedisBloomLayout);
}

#[test]
fn the_native_layout_gives_those_that_do_not_depend_on_the_bits() {
    replay(&ours("native"), Subject::NativeLayout);
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn redisbloom_gives_all_the_recorded_replies() {
    replay(&theirs(), Subject::RedisBloom);
}
