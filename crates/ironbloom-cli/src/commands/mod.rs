//! The subcommands, each in a file of its own.

mod add;
mod check;
mod completions;
mod copy;
mod create;
mod dedup;
mod doctor;
mod info;
mod man;
mod merge;
mod module_path;
mod plan;
mod remove;
mod serve;

use std::process::ExitCode;

use anyhow::Result;

use crate::output::Output;

const FILTER_HELP: &str = "A file, or redis://[user:password@]host[:port][/db]#key";

/// Bloom and cuckoo filters in files, on a Redis or Valkey server, and across a cluster
#[derive(clap::Parser)]
#[command(
    name = "ironbloom",
    version,
    after_help = "\
A FILTER is a file, or redis://[user:password@]host[:port][/db]#key; rediss:// is TLS.
A password that is not in the URL comes from IRONBLOOM_PASSWORD or REDISCLI_AUTH.
The exit status is 2 after an error.

Examples:
  ironbloom add users.filter users.txt
  ironbloom check users.filter --absent signups.txt
  ironbloom copy users.filter 'redis://localhost#users'"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Subcommand)]
enum Command {
    Plan(plan::Plan),
    Create(create::Create),
    Add(add::Add),
    Check(check::Check),
    Remove(remove::Remove),
    Dedup(dedup::Dedup),
    Info(info::Info),
    Merge(merge::Merge),
    Copy(copy::Copy),
    Doctor(doctor::Doctor),
    Serve(serve::Serve),
    ModulePath(module_path::ModulePath),
    Completions(completions::Completions),
    Man(man::Man),
}

impl Cli {
    pub fn run(self) -> Result<ExitCode> {
        let output = self.output;
        match self.command {
            Command::Check(check) => return check.run(output),
            Command::Doctor(doctor) => return doctor.run(output),
            Command::Plan(plan) => plan.run(output),
            Command::Create(create) => create.run(output),
            Command::Add(add) => add.run(output),
            Command::Remove(remove) => remove.run(output),
            Command::Dedup(dedup) => dedup.run(output),
            Command::Info(info) => info.run(output),
            Command::Merge(merge) => merge.run(output),
            Command::Copy(copy) => copy.run(output),
            Command::Serve(serve) => serve.run(),
            Command::ModulePath(module_path) => module_path.run(output),
            Command::Completions(completions) => completions.run(),
            Command::Man(man) => man.run(),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
