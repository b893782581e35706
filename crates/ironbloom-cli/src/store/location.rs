//! The FILTER argument: a file, or a key on a server.

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, anyhow, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser, ValueParser, ValueParserFactory};
use redis::{ConnectionAddr, ConnectionInfo, IntoConnectionInfo};

use crate::output::printable;

const FORM: &str = "redis://[user:password@]host[:port][/db]";

/// A server. It prints without its user and password.
#[derive(Clone)]
pub struct Address(pub(super) ConnectionInfo);

#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    Key(Box<Address>, Vec<u8>),
}

impl FromStr for Address {
    type Err = anyhow::Error;

    fn from_str(url: &str) -> Result<Self> {
        ensure!(!url.contains('#'), "expected a server with no #key");
        let info = url.into_connection_info().map_err(|_| {
            anyhow!("expected {FORM}, with any # / ? or % in the password percent-encoded")
        })?;
        let settings = info.redis_settings().clone();
        let settings = settings.set_protocol(redis::ProtocolVersion::RESP2);
        Ok(Self(info.set_redis_settings(settings)))
    }
}

impl ValueParserFactory for Location {
    type Parser = ValueParser;

    fn value_parser() -> ValueParser {
        OsStringValueParser::new().try_map(Self::parse).into()
    }
}

impl Location {
    /// The key is all that follows the first `#`, byte for byte.
    fn parse(argument: impl AsRef<OsStr>) -> Result<Self> {
        let bytes = argument.as_ref().as_encoded_bytes();
        if memchr::memmem::find(bytes, b"://").is_none() {
            ensure!(bytes != b"-", "a filter cannot be standard input or output");
            ensure!(!bytes.is_empty(), "expected a file or {FORM}#key");
            let path = PathBuf::from(argument.as_ref());
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            ensure!(
                !name.contains(&b'#') || matches!(bytes[0], b'.' | b'/') || path.exists(),
                "start a server's key with redis://, and a new file that has # in its name with ./"
            );
            return Ok(Self::File(path));
        }
        let mut parts = bytes.splitn(2, |byte| *byte == b'#');
        let address = String::from_utf8_lossy(parts.next().unwrap_or_default()).parse()?;
        let key = parts.next().unwrap_or_default();
        ensure!(!key.is_empty(), "the URL names no key; end it with #key");
        Ok(Self::Key(Box::new(address), key.to_vec()))
    }
}

impl Address {
    /// The same login on another node of a cluster.
    pub fn with_node(&self, node_host: &str, node_port: u16) -> Self {
        let mut addr = self.0.addr().clone();
        if let ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } =
            &mut addr
        {
            // A node that knows no name for itself means the one that reached the cluster.
            if !node_host.is_empty() {
                node_host.clone_into(host);
            }
            *port = node_port;
        }
        Self(self.0.clone().set_addr(addr))
    }

    pub fn with_database(&self, database: i64) -> Self {
        let settings = self.0.redis_settings().clone().set_db(database);
        Self(self.0.clone().set_redis_settings(settings))
    }
}

impl Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, host, port) = match self.0.addr() {
            ConnectionAddr::Tcp(host, port) => ("redis", host, port),
            ConnectionAddr::TcpTls { host, port, .. } => ("rediss", host, port),
            socket => return write!(formatter, "unix://{socket}"),
        };
        match host.contains(':') {
            true => write!(formatter, "{scheme}://[{host}]:{port}")?,
            false => write!(formatter, "{scheme}://{host}:{port}")?,
        }
        match self.0.redis_settings().db() {
            0 => Ok(()),
            database => write!(formatter, "/{database}"),
        }
    }
}

impl Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Key(address, key) => write!(formatter, "{address}#{}", printable(key)),
        }
    }
}
