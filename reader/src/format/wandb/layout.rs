//! The names of the client's files and folders.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// The folder beside the log that holds media, and copies of the config and the summary.
pub(super) const FILES: &str = "files";

/// A leading dot marks a `._` metadata file of macOS.
pub(super) fn is_log(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.ends_with(b".wandb") && !name.starts_with(b".")
}

/// The client's link to its last run, or a temporary one that it left behind.
pub(super) fn is_link_to_latest(folder: &OsStr) -> bool {
    let process = folder.to_str().and_then(|name| name.strip_prefix("latest-run"));
    process.is_some_and(|id| id.is_empty() || id.starts_with('.'))
}

/// The run's id, if the client made `folder`.
pub(super) fn id_of_folder(folder: &Path) -> Option<&str> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:offline-|dry)?run-[0-9]{8}_[0-9]{6}-").expect("it is valid")
    });
    let name = folder.file_name()?.to_str()?;
    Some(&name[NAME.find(name)?.end()..])
}

/// Whether the client made `folder` for one run.
pub(super) fn is_run(folder: &Path) -> bool {
    id_of_folder(folder).is_some() || folder.file_name().is_some_and(is_link_to_latest)
}

/// A log that was taken out of its folder is a run by itself, since other logs may lie beside it.
pub(super) fn run_of(log: &Path) -> &Path {
    log.parent().filter(|folder| is_run(folder)).unwrap_or(log)
}

/// The run that keeps its files in `folder`. Before version 0.10, that was the run's own folder.
pub(super) fn run_with_files_in(folder: &Path) -> Option<&Path> {
    let run = if folder.ends_with(FILES) { folder.parent()? } else { folder };
    is_run(run).then_some(run)
}
