//! With the feature `wheel`, puts `board` where Maturin packs it as a script of the wheel.
//!
//! Maturin builds a module or a program, but not both. An entry point in the module would add
//! Python's start to every command.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The build backend sets it to the path of a `board` that it has just built.
const BUILT_BOARD: &str = "SCOPEBOARD_BUILT_BOARD";

fn main() -> Result<()> {
    pyo3_build_config::add_extension_module_link_args();
    if cfg!(not(feature = "wheel")) {
        println!("cargo::rerun-if-changed=build.rs");
        return Ok(());
    }
    // A path that does not exist runs this script at every build, so `board` is never stale.
    println!("cargo::rerun-if-changed=always");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let name = if env::var_os("CARGO_CFG_WINDOWS").is_some() { "board.exe" } else { "board" };
    let board = match env::var_os(BUILT_BOARD) {
        Some(path) => path.into(),
        None => build_board(&out.join("target"))?.join(name),
    };
    let scripts = out.join(concat!("scopeboard-", env!("CARGO_PKG_VERSION"), ".data/scripts"));
    fs::create_dir_all(&scripts)?;
    fs::copy(board, scripts.join(name))?;
    Ok(())
}

/// Returns the program's folder. `target_dir` must not be the running build's, which is locked.
fn build_board(target_dir: &Path) -> Result<PathBuf> {
    let target = env::var("TARGET")?;
    let status = Command::new(env::var_os("CARGO").ok_or("CARGO is not set")?)
        .args(["build", "--package=scopeboard", "--bin=board", "--release", "--locked"])
        .args(["--target", &target, "--target-dir"])
        .arg(target_dir)
        .env("CARGO_PROFILE_RELEASE_STRIP", "symbols")
        .status()?;
    if !status.success() {
        return Err("cannot build board".into());
    }
    Ok(target_dir.join(target).join("release"))
}
