//! Normalises the command line before clap parses it.

use std::ffi::OsString;
use std::fs;

use clap::CommandFactory;

use super::{Cli, Usage};

/// Expands each `--flagfile`, applies `--undefok`, and turns `--allow_host=a_b` into `--allow-host=a_b`.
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
    let all = without_undefined(all.into_iter().map(with_dashes).collect());
    Ok(all.into_iter().chain(rest.iter().cloned()).collect())
}

/// Drops `--NAME`, `--noNAME` and `--NAME=VALUE` for each name in Abseil's `--undefok` that is not
/// a flag of the server.
fn without_undefined(mut args: Vec<OsString>) -> Vec<OsString> {
    let list = |(index, arg): (usize, &OsString)| match arg.to_str()?.strip_prefix("--undefok")? {
        "" => Some(args.get(index + 1)?.to_str()?.replace('_', "-")),
        value => Some(value.strip_prefix('=')?.replace('_', "-")),
    };
    let Some(list) = args.iter().enumerate().rev().find_map(list) else { return args };
    let command = Cli::command();
    let is_listed = |name: &str| list.split(',').any(|listed| listed.trim() == name);
    let is_undefined = |name: &str| {
        (is_listed(name) || name.strip_prefix("no").is_some_and(is_listed))
            && command.get_arguments().all(|known| known.get_long() != Some(name))
    };
    args.retain(|arg| {
        let name = arg.to_str().and_then(|arg| arg.strip_prefix("--")?.split('=').next());
        !name.is_some_and(is_undefined)
    });
    args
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
