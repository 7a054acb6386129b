//! Runs a folder of cases that were recorded from TensorFlow. Usage: `conformance [--device gpu] DIR`.
//!
//! `tests/fixtures/engine/README.md` describes the cases.

mod case;
mod tensor;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use case::Runner;
use clap::Parser;
use scopeboard_core::{Session, no_op};

#[derive(Parser)]
struct Arguments {
    /// With `gpu`, every op that can runs on the GPU, and the rest on the CPU.
    #[arg(long, value_parser = ["cpu", "gpu"], default_value = "cpu")]
    device: String,
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

fn main() -> Result<ExitCode> {
    let Arguments { device, folder } = Arguments::parse();
    let mut runner = Runner { on_gpu: device == "gpu", ops_run: [0; 2] };
    if runner.on_gpu {
        let session = Session::new().default_device("/gpu:0");
        session.run(no_op())?;
        println!("the GPU is {}", session.devices()?[1].description);
    }
    let entries =
        fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    ensure!(!paths.is_empty(), "{} holds no case (NAME.json)", folder.display());

    let mut passed = 0;
    for path in &paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        match runner.check(path, name.starts_with("exact_")) {
            Ok(()) => passed += 1,
            Err(error) => println!("FAILED {name}: {error:#}"),
        }
    }
    if let (true, [cpu, gpu]) = (runner.on_gpu, runner.ops_run) {
        println!("{gpu} ops ran on the GPU, and {cpu} on the CPU");
    }
    println!("passed {passed} of {}", paths.len());
    Ok(if passed == paths.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
