//! One connection to a server: its login, TLS and timeouts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use redis::io::tcp::TcpSettings;
use redis::{
    Client, ClientTlsConfig, Connection, ConnectionAddr, RedisError, TlsCertificates, Value,
};

use super::Address;
use crate::units::parse_duration;

const PASSWORD_VARIABLES: [&str; 2] = ["IRONBLOOM_PASSWORD", "REDISCLI_AUTH"];

/// How to reach servers.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Servers")]
pub struct Network {
    /// How long to wait for a connection or a reply
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_duration)]
    pub(super) timeout: Duration,
    /// Trust the authorities in this PEM file for rediss://, in place of the system's
    #[arg(long, value_name = "FILE")]
    cacert: Option<PathBuf>,
    /// The client's certificate for rediss://, in PEM
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// The private key of --cert, in PEM
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
}

/// Requests are numbered, so that their replies can be taken in any order.
pub(super) struct Node {
    pub address: Address,
    connection: Connection,
    sent: u64,
    received: u64,
    /// Replies that were read on the way to a later one.
    early: BTreeMap<u64, Value>,
}

impl Node {
    pub fn connect(address: Address, network: &Network) -> Result<Self> {
        let mut login = address.0.redis_settings().clone();
        let mut passwords = PASSWORD_VARIABLES.iter().flat_map(env::var);
        if let (None, Some(password)) = (login.password(), passwords.find(|it| !it.is_empty())) {
            login = login.set_password(password);
        }
        let info = (address.0.clone())
            .set_redis_settings(login.set_skip_set_lib_name())
            .set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let client = match info.addr() {
            ConnectionAddr::TcpTls { .. } => Client::build_with_tls(info, network.certificates()?),
            _ => Client::open(info),
        };
        let connect = || {
            let connection = client?.get_connection_with_timeout(network.timeout)?;
            connection.set_read_timeout(Some(network.timeout))?;
            connection.set_write_timeout(Some(network.timeout))?;
            Ok(connection)
        };
        Ok(Self {
            address,
            connection: connect().map_err(|error| failure("cannot connect", error))?,
            sent: 0,
            received: 0,
            early: BTreeMap::new(),
        })
    }

    pub fn send(&mut self, packed: &[u8]) -> Result<u64> {
        self.connection.send_packed_command(packed).map_err(lost)?;
        self.sent += 1;
        Ok(self.sent)
    }

    pub fn reply(&mut self, number: u64) -> Result<Value> {
        loop {
            if let Some(value) = self.early.remove(&number) {
                return Ok(value);
            }
            let value = self.connection.recv_response().map_err(lost)?;
            self.received += 1;
            self.early.insert(self.received, value);
        }
    }
}

impl Network {
    fn certificates(&self) -> Result<TlsCertificates> {
        let read = |path: &Option<PathBuf>| {
            let read = |path: &PathBuf| fs::read(path).context(path.display().to_string());
            path.as_ref().map(read).transpose()
        };
        let identity = |(client_cert, client_key)| ClientTlsConfig {
            client_cert,
            client_key,
        };
        Ok(TlsCertificates {
            client_tls: read(&self.cert)?.zip(read(&self.key)?).map(identity),
            root_cert: read(&self.cacert)?,
        })
    }
}

fn lost(error: RedisError) -> anyhow::Error {
    failure("lost the connection", error)
}

fn failure(what: &str, error: RedisError) -> anyhow::Error {
    match error.is_timeout() {
        true => anyhow!("{what}: the server did not answer within --timeout"),
        false => anyhow!("{what}: {error}"),
    }
}
