//! Bundles `client/` and lists the files in `OUT_DIR/assets.rs`, writing nothing outside `OUT_DIR`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const MANIFESTS: [&str; 2] = ["package.json", "package-lock.json"];

fn main() -> ExitCode {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // A package may hold the built page, and then needs no Node. In a checkout, `dist` can be stale.
    let is_editable = Path::new("../.git").exists() && Path::new("client").exists();
    let is_prebuilt = Path::new("dist").exists() && !is_editable;
    let built = if is_prebuilt { prebuilt() } else { bundle(&out) };
    match built.and_then(|folder| list_assets(&folder, &out)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cannot build Scopeboard's page: {error}");
            ExitCode::FAILURE
        }
    }
}

fn prebuilt() -> Result<PathBuf> {
    println!("cargo::rerun-if-changed=dist");
    Ok(env::current_dir()?.join("dist"))
}

fn list_assets(folder: &Path, out: &Path) -> Result {
    let main = fs::read_to_string(folder.join("main-script"))
        .map_err(|error| format!("{}/main-script: {error}", folder.display()))?;
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        entries.extend(path.extension().map(|_| format!("({name:?}, include_str!({path:?}))")));
    }
    entries.sort();
    let code = format!(
        "const MAIN_SCRIPT: &str = {main:?};\nstatic BUNDLES: &[(&str, &str)] = &[{}];\n",
        entries.join(", ")
    );
    Ok(fs::write(out.join("assets.rs"), code)?)
}

fn bundle(out: &Path) -> Result<PathBuf> {
    for input in MANIFESTS.iter().chain(&["client", "tsconfig.json", "bundle.cjs"]) {
        println!("cargo::rerun-if-changed={input}");
    }
    install(out)?;
    let (folder, packages) = (out.join("assets"), out.join("node_modules"));
    run(Command::new("node").arg("bundle.cjs").arg(&folder).env("NODE_PATH", packages))?;
    Ok(folder)
}

/// Installs the locked packages, unless the last build already did.
fn install(out: &Path) -> Result {
    let lock = fs::read("package-lock.json")?;
    let installed = out.join("node_modules/.installed-lock");
    if fs::read(&installed).is_ok_and(|earlier| earlier == lock) {
        return Ok(());
    }
    for name in MANIFESTS {
        fs::copy(name, out.join(name))?;
    }
    let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let arguments = ["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
    run(Command::new(npm).args(arguments).current_dir(out))?;
    Ok(fs::write(installed, lock)?)
}

fn run(command: &mut Command) -> Result {
    let program = command.get_program().display().to_string();
    match command.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => {
            Err(format!("`{program}` failed:\n{}", String::from_utf8_lossy(&output.stderr)).into())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Err(format!(
            "`{program}` was not found. Building from source needs Node.js 20 or later, with npm: \
             see https://nodejs.org"
        )
        .into()),
        Err(error) => Err(format!("cannot run `{program}`: {error}").into()),
    }
}
