//! Normalises the command line before clap parses it.

use std::ffi::OsString;
use std::fs;

use super::Usage;

/// Expands each `--flagfile`, and turns `--allow_host=a_b` into `--allow-host=a_b`.
pub(super) fn normalized(raw_args: &[OsString]) -> Result<Vec<OsString>, Usage> {
    let (flags, rest) =
        raw_args.split_at(raw_args.iter().position(|arg| arg == "--").unwrap_or(raw_args.len()));
    let (mut all, mut flags) = (Vec::new(), flags.iter());
    while let Some(arg) = flags.next() {
        let file = match arg.to_str().and_then(|text| text.strip_prefix("--flagfile")) {
            Some("") => flags.next().cloned(),
            Some(value) => value.strip_prefix('=').map(Into::into),
            None => None,
        };
        match file {
            Some(file) => all.extend(read_flag_file(file)?),
            None => all.push(arg.clone()),
        }
    }
    Ok(all.into_iter().map(with_dashes).chain(rest.iter().cloned()).collect())
}

/// Reads Abseil's flag file format: one argument per line. Blank lines and comments are skipped.
fn read_flag_file(path: OsString) -> Result<Vec<OsString>, Usage> {
    let text = fs::read_to_string(&path)
        .map_err(|error| Usage(format!("cannot read --flagfile {}: {error}", path.display())))?;
    let is_argument =
        |line: &&str| !(line.is_empty() || line.starts_with('#') || line.starts_with("//"));
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    Ok(lines.filter(is_argument).map(Into::into).collect())
}

fn with_dashes(arg: OsString) -> OsString {
    let Some(flag) = arg.to_str().filter(|text| text.starts_with("--")) else { return arg };
    let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
    (name.replace('_', "-") + value).into()
}
