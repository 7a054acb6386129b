//! Runs a folder of cases that were recorded from TensorFlow. Usage: `conformance DIR`.
//!
//! `tests/fixtures/engine/README.md` describes the cases.

mod case;
mod tensor;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

fn main() -> Result<ExitCode> {
    let Some(folder) = env::args_os().nth(1).map(PathBuf::from) else {
        eprintln!("usage: conformance DIR");
        return Ok(ExitCode::from(2));
    };
    let entries =
        fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    ensure!(!paths.is_empty(), "{} holds no case (NAME.json)", folder.display());

    let mut passed = 0;
    for path in &paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        match case::check(path, name.starts_with("exact_")) {
            Ok(()) => passed += 1,
            Err(error) => println!("FAILED {name}: {error:#}"),
        }
    }
    println!("passed {passed} of {}", paths.len());
    Ok(if passed == paths.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
