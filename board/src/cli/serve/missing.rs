//! Tells the user about a logdir that does not exist, since it may be a typing mistake.

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;
use scopeboard_reader::{Logdir, Root, path_text};

use crate::cli::Cli;
use crate::query::mistyped::similar_path;

/// `first_arg` may be a mistyped command. A bucket's address is not an absolute path.
pub(super) fn notes(logdir: &Logdir, first_arg: Option<&OsString>) -> Vec<String> {
    let is_missing = |path: &&Path| path.is_absolute() && matches!(path.try_exists(), Ok(false));
    let note = |path: &Path| {
        let typed = first_arg.filter(|arg| path.ends_with(arg)).and_then(|arg| arg.to_str());
        let command = typed.and_then(similar_command);
        let meant = command.map(|name| format!("`board {name}`"));
        let meant = meant.or_else(|| similar_path(path).map(|path| path_text(&path)));
        let hint = meant.map(|meant| format!(" Did you mean {meant}?")).unwrap_or_default();
        format!("note: {} does not exist yet; waiting for it.{hint}", path_text(path))
    };
    let paths = logdir.roots().iter().map(Root::path).filter(|_| !logdir.names_only_models());
    paths.filter(is_missing).map(note).collect()
}

fn similar_command(typed: &str) -> Option<String> {
    let cli = Cli::command();
    let names = cli.get_subcommands().map(clap::Command::get_name);
    let (distance, name) = names.map(|name| (strsim::osa_distance(typed, name), name)).min()?;
    (distance <= name.len() / 3).then(|| name.into())
}
