//! The names of the client's files and folders.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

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

/// A log that was taken out of its folder is a run by itself, since other logs may lie beside it.
pub(super) fn run_of(log: &Path) -> &Path {
    let is_own = |folder: &&Path| {
        id_of_folder(folder).is_some() || folder.file_name().is_some_and(is_link_to_latest)
    };
    log.parent().filter(is_own).unwrap_or(log)
}
