//! `ironbloom doctor`.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use anyhow::{Context, Result};
use redis::Value;
use serde_json::json;

use crate::output::{Output, printable};
use crate::store::key::{Content, Key};
use crate::store::{Address, Link, Network, Refusal, fields};
use crate::units::{self, counted};

/// The keys of one `SCAN`, which holds the server for well under a millisecond.
const SCAN_KEYS: usize = 500;

/// The keys that are named for each finding.
const EXAMPLES: usize = 5;

/// The rate of a small filter scatters around its promise, so only a clear excess is reported.
const PROMISE_MARGIN: f64 = 1.1;

const CORE_TYPES: [&str; 7] = ["none", "string", "list", "set", "zset", "hash", "stream"];
const SKETCH_TYPES: [&str; 3] = ["CMSk-TYPE", "TopK-TYPE", "TDIS-TYPE"];

/// Find what hinders a move from RedisBloom or back, and filters at risk
#[derive(clap::Args)]
#[command(after_help = "\
It only reads, a few hundred keys at a time, in every database and on every primary of a cluster.
The exit status is 0 if it found no problem, 1 if it found one, and 2 after an error.

Example:
  ironbloom doctor redis://localhost")]
pub struct Doctor {
    /// redis://[user:password@]host[:port]
    url: Address,
    #[command(flatten)]
    network: Network,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    OldServer,
    OldRedisBloom,
    Sketch,
    Unreadable,
    PastPromise,
    Evictable,
    Native,
}

impl Finding {
    /// Its name in JSON, and what it means.
    fn text(self) -> (&'static str, &'static str) {
        match self {
            Self::OldServer => (
                "old_server",
                "Servers older than Redis 6.2. Upgrade them before the move.",
            ),
            Self::OldRedisBloom => (
                "old_redisbloom",
                "RedisBloom older than 2.2, whose data ironbloom may refuse. \
                 Upgrade it and save before the move.",
            ),
            Self::Sketch => (
                "unsupported_type",
                "Count-min, Top-K or t-digest keys. A server with ironbloom cannot load them: \
                 delete them or move them to another server first.",
            ),
            Self::Unreadable => (
                "unreadable",
                "Keys of a module that could not be read as filters. \
                 One that is half loaded must be loaded again.",
            ),
            Self::PastPromise => (
                "past_promise",
                "Filters that are wrong more often than they promise. \
                 Rebuild them from their source as native filters.",
            ),
            Self::Evictable => (
                "evictable",
                "Filters that maxmemory-policy may evict, after which all their items read as absent. \
                 Use noeviction, or a volatile policy and no expiry on filters.",
            ),
            Self::Native => (
                "native_layout",
                "Native filters, which RedisBloom cannot read. \
                 To go back to it, rebuild them with LAYOUT redisbloom first.",
            ),
        }
    }

    /// Native filters are in the way only of those who want to go back.
    fn is_problem(self) -> bool {
        self != Self::Native
    }
}

#[derive(Default)]
struct Report {
    servers: Vec<String>,
    keys: u64,
    filters: u64,
    bytes: u64,
    /// How often each was found, and where first.
    findings: BTreeMap<Finding, (u64, Vec<String>)>,
}

impl Doctor {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let mut report = Report::default();
        for address in self.primaries().context(self.url.to_string())? {
            self.examine(&address, &mut report)
                .context(address.to_string())?;
        }
        report.print(output)?;
        let has_problem = report.findings.keys().any(|it| it.is_problem());
        Ok(ExitCode::from(u8::from(has_problem)))
    }

    fn primaries(&self) -> Result<Vec<Address>> {
        let mut link = Link::open(&self.url, &self.network)?;
        let info: String = link.ask(redis::cmd("INFO").arg("cluster"))?;
        if fields(&info).get("cluster_enabled") != Some(&"1") {
            return Ok(vec![self.url.with_database(0)]);
        }
        let mut nodes = BTreeSet::new();
        // Each range is its first slot, its last, its primary and then its replicas.
        for range in link.ask::<Vec<Vec<Value>>>(redis::cmd("CLUSTER").arg("SLOTS"))? {
            if let Some([host, Value::Int(port), ..]) = range.get(2).and_then(Value::as_sequence) {
                let host: Option<String> = redis::from_redis_value_ref(host)?;
                nodes.insert((host.unwrap_or_default(), u16::try_from(*port)?));
            }
        }
        let address = |(host, port): &(String, u16)| self.url.with_node(host, *port);
        Ok(nodes.iter().map(address).collect())
    }

    fn examine(&self, address: &Address, report: &mut Report) -> Result<()> {
        let mut link = Link::open(address, &self.network)?;
        // INFO has the eviction policy and the modules too, and is allowed where CONFIG is not.
        let text: String = link.ask(&redis::cmd("INFO"))?;
        let info = fields(&text);
        let field = |name: &str| info.get(name).copied().unwrap_or_default();

        let server = match field("valkey_version") {
            "" => format!("Redis {}", field("redis_version")),
            version => format!("Valkey {version}"),
        };
        let numbers = field("redis_version")
            .split('.')
            .flat_map(str::parse::<u32>);
        if numbers.lt([6, 2]) {
            report.add(Finding::OldServer, || address.to_string());
        }
        let level = text.split_once("module:name=bf,ver=");
        let level = level.and_then(|(_, rest)| rest.split(',').next()?.parse::<u32>().ok());
        let module = match (Key::inspect(&mut link, b"ironbloom:doctor"), level) {
            (Ok(key), _) if key.is_ironbloom => "ironbloom".to_owned(),
            (_, Some(it)) => format!("RedisBloom {}.{}.{}", it / 10000, it / 100 % 100, it % 100),
            (Ok(_), None) => "RedisBloom".to_owned(),
            (Err(_), None) => "no filter module".to_owned(),
        };
        if level.is_some_and(|level| level < 20200) {
            report.add(Finding::OldRedisBloom, || address.to_string());
        }
        let summary = format!("{address}: {server} with {module}");
        report.servers.push(printable(summary.as_bytes()));

        let policy = match field("maxmemory") {
            "0" => "noeviction",
            _ => field("maxmemory_policy"),
        };
        let databases = info
            .keys()
            .filter_map(|it| it.strip_prefix("db")?.parse().ok());
        for database in databases.collect::<BTreeSet<i64>>() {
            self.scan(&address.with_database(database), policy, report)?;
        }
        Ok(())
    }

    fn scan(&self, address: &Address, policy: &str, report: &mut Report) -> Result<()> {
        let (link, mut cursor) = (&mut Link::open(address, &self.network)?, 0_u64);
        loop {
            let names: Vec<Vec<u8>>;
            (cursor, names) = link.ask(redis::cmd("SCAN").arg((cursor, "COUNT", SCAN_KEYS)))?;
            report.keys += names.len() as u64;
            let ask_type = |name: &Vec<u8>| link.send(name, redis::cmd("TYPE").arg(name));
            let requests = names.iter().map(ask_type).collect::<Result<Vec<_>>>()?;
            for (name, request) in names.iter().zip(requests) {
                let place = || format!("{address}#{}", printable(name));
                let type_name: String = match link.receive(request) {
                    Err(error) if Refusal::says(&error, "NOPERM") => {
                        report.add(Finding::Unreadable, || format!("{} ({error})", place()));
                        continue;
                    }
                    type_name => type_name?,
                };
                if SKETCH_TYPES.contains(&type_name.as_str()) {
                    report.add(Finding::Sketch, place);
                } else if !CORE_TYPES.contains(&type_name.as_str()) {
                    report.add_key(link, name, policy, place)?;
                }
            }
            if cursor == 0 {
                return Ok(());
            }
        }
    }
}

impl Report {
    fn add(&mut self, finding: Finding, example: impl FnOnce() -> String) {
        let (count, examples) = self.findings.entry(finding).or_default();
        *count += 1;
        if examples.len() < EXAMPLES {
            examples.push(example());
        }
    }

    fn add_key(
        &mut self,
        link: &mut Link,
        name: &[u8],
        policy: &str,
        place: impl Fn() -> String,
    ) -> Result<()> {
        let filter = match Key::inspect(link, name).map(|key| key.content) {
            Ok(Content::Filter(filter)) => filter,
            Err(error) if error.is::<Refusal>() => {
                self.add(Finding::Unreadable, || format!("{} ({error})", place()));
                return Ok(());
            }
            other => return other.map(drop),
        };
        self.filters += 1;
        self.bytes += filter.bytes;
        if filter.is_native {
            self.add(Finding::Native, &place);
        }
        if let Some((now, promised)) = filter.error_now.zip(filter.error_promised)
            && now > promised * PROMISE_MARGIN
        {
            let rates = format!("{}, not {}", units::rate(now), units::rate(promised));
            self.add(Finding::PastPromise, || format!("{} ({rates})", place()));
        }
        let mut expires = || anyhow::Ok(link.call::<i64>(name, redis::cmd("TTL").arg(name))? >= 0);
        if policy.starts_with("allkeys") || policy.starts_with("volatile") && expires()? {
            self.add(Finding::Evictable, place);
        }
        Ok(())
    }

    fn print(&self, output: Output) -> Result<()> {
        let mut lines = self.servers.clone();
        lines.push(format!(
            "{}, of which {} in {}",
            counted(self.keys, "key"),
            counted(self.filters, "filter"),
            units::size(self.bytes)
        ));
        let mut findings = Vec::new();
        for (finding, (count, examples)) in &self.findings {
            let ((id, text), is_problem) = (finding.text(), finding.is_problem());
            let level = if is_problem { "Problem" } else { "Note" };
            lines.push(format!("\n{level}: {text}"));
            lines.extend(examples.iter().map(|example| format!("  {example}")));
            if let more @ 1.. = count - examples.len() as u64 {
                lines.push(format!("  and {} more", units::count(more)));
            }
            findings.push(json!({
                "id": id, "problem": is_problem, "text": text, "count": count, "examples": examples,
            }));
        }
        if !self.findings.keys().any(|it| it.is_problem()) {
            lines.push("\nFound no problem.".to_owned());
        }
        let json = json!({
            "servers": self.servers,
            "keys": self.keys,
            "filters": self.filters,
            "bytes": self.bytes,
            "findings": findings,
        });
        output.result(lines.join("\n"), json)
    }
}
