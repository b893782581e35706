//! Puts the server module inside a release build, because `cargo install` copies only programs.
//!
//! `IRONBLOOM_EMBED` names a module that is built already. Without it a release build compiles
//! one, and a debug build goes without, which keeps checks and tests quick.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=IRONBLOOM_EMBED");
    let out = PathBuf::from(variable("OUT_DIR"));
    let module = match env::var_os("IRONBLOOM_EMBED") {
        Some(path) => {
            println!("cargo::rerun-if-changed={}", path.display());
            fs::read(path)?
        }
        None if variable("PROFILE") == "release" => build_module(&out.join("target"))?,
        None => Vec::new(),
    };
    fs::write(out.join("module"), module)
}

/// The build that runs this script holds the lock on its own target folder, so this one has another.
fn build_module(folder: &Path) -> io::Result<Vec<u8>> {
    for source in ["ironbloom", "ironbloom-host", "ironbloom-module"] {
        println!("cargo::rerun-if-changed=../{source}/src");
    }
    println!("cargo::rerun-if-changed=../../Cargo.lock");
    let target = variable("TARGET");
    let status = Command::new(variable("CARGO"))
        .args(["build", "--release", "--locked"])
        .args(["--package", "ironbloom-module", "--target", &target])
        .env("CARGO_TARGET_DIR", folder)
        .env("CARGO_BUILD_BUILD_DIR", folder)
        .status()?;
    assert!(status.success(), "the module did not build");
    let is_apple = variable("CARGO_CFG_TARGET_VENDOR") == "apple";
    let library = folder.join(target).join("release/libironbloom_module");
    fs::read(library.with_extension(if is_apple { "dylib" } else { "so" }))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}
