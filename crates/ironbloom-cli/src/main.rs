//! The `ironbloom` command: filters in files, on a server and across a cluster.

mod commands;
mod input;
mod output;
mod store;
mod units;

use std::env;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Cli;

/// As grep's, so that status 1 can mean "nothing was found".
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    let message = match Cli::try_parse().map(Cli::run) {
        Ok(Ok(status)) => return status,
        Ok(Err(error)) if error.is::<output::Closed>() => return ExitCode::SUCCESS,
        Ok(Err(error)) => format!("ironbloom: {error:#}"),
        Err(usage) if usage.use_stderr() => usage.to_string(),
        Err(help) => help.exit(),
    };
    output::note(without_passwords(message).trim_end());
    ExitCode::from(TROUBLE)
}

/// A message may quote any argument, and a URL may have been typed in the wrong place or without
/// its scheme. The whole login goes, because `redis-cli` takes a lone name there for the password.
fn without_passwords(mut message: String) -> String {
    for argument in env::args_os() {
        let argument = argument.to_string_lossy();
        if let Some((before, _)) = argument.rsplit_once('@')
            && before.contains(':')
        {
            let login = before.split_once("://").map_or(before, |(_, login)| login);
            message = message.replace(&format!("{login}@"), "***@");
        }
    }
    message
}
