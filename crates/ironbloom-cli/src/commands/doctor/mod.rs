//! `ironbloom doctor`.

mod report;

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Context, Result};
use redis::Value;

use self::report::{Finding, Report};
use crate::output::{Output, printable};
use crate::store::key::{Content, Key, NoModule};
use crate::store::shards::{self, Keys};
use crate::store::{Address, Link, Network, Refusal, fields};
use crate::units;

/// The keys of one `SCAN`, which holds the server for well under a millisecond.
const SCAN_KEYS: usize = 500;

/// The rate of a small filter scatters around its promise, so only a clear excess is reported.
const PROMISE_MARGIN: f64 = 1.1;

const CORE_TYPES: [&str; 7] = ["none", "string", "list", "set", "zset", "hash", "stream"];
const UNSUPPORTED_TYPES: [&str; 4] = ["CMSk-TYPE", "TopK-TYPE", "TDIS-TYPE", "bloomfltr"];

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

impl Doctor {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let mut report = Report::default();
        for address in self.primaries().context(self.url.to_string())? {
            self.examine(&address, &mut report)
                .context(address.to_string())?;
        }
        report.print(output)?;
        Ok(ExitCode::from(u8::from(report.has_problem())))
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
        let ours: String = link.ask(redis::cmd("INFO").arg("bf"))?;
        if fields(&ours).get("bf_aof_at_risk") == Some(&"1") {
            report.add(Finding::AofAtRisk, || address.to_string());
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
                if UNSUPPORTED_TYPES.contains(&type_name.as_str()) {
                    report.add(Finding::UnsupportedType, place);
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
            Err(error) if error.is::<NoModule>() => return Ok(()),
            other => return other.map(drop),
        };
        self.filters += 1;
        self.bytes += filter.bytes;
        if let Some(whole) = shards::whole_of(name)
            && self.sharded.insert(whole.to_vec())
            && let Err(error) = Keys::find(link, whole)
        {
            self.add(Finding::BrokenShards, || format!("{} ({error})", place()));
        }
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
}
