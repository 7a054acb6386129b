//! Where MLflow puts a run's files: `EXPERIMENT/RUN/{meta.yaml,metrics,params,tags,artifacts}`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use super::artifacts;
use crate::source::{Entry, Source, Stamp, is_absence, path_text};

pub(super) const META: &str = "meta.yaml";
const STORE: &str = "mlruns";
const TRASH: &str = ".trash";
const ARTIFACTS: &str = "artifacts";
/// `mlflow server` keeps artifacts in this folder, beside the store.
const SERVED: &str = "mlartifacts";
const SERVED_SCHEME: &str = "mlflow-artifacts:";
const ID_BYTES: usize = 32;
/// The most folders that are searched for one run's metrics, parameters, tags or images.
const MAX_FOLDERS: usize = 10_000;

/// Files by their paths below some folder, written with `/`.
pub(super) type Files = BTreeMap<String, (PathBuf, Option<Stamp>)>;

pub(super) fn is_id(name: &[u8]) -> bool {
    name.len() == ID_BYTES && name.iter().all(u8::is_ascii_hexdigit)
}

/// An id, perhaps with what a file manager or a user adds, as in `ID - Copy` and `ID_best`.
fn begins_with_id(name: &[u8]) -> bool {
    name.split_at_checked(ID_BYTES)
        .is_some_and(|(id, rest)| is_id(id) && !rest.first().is_some_and(u8::is_ascii_alphanumeric))
}

/// A run's folder is named by its id, or was renamed in its experiment. A deleted experiment is
/// moved to `.trash`. Datasets and a run's inputs have ids, too.
pub(super) fn is_run_folder(folder: &Path) -> bool {
    let mut names = folder.iter().rev().map(OsStr::as_encoded_bytes);
    let [name, parent, store] = [(); 3].map(|()| names.next().unwrap_or_default());
    let is_renamed = store == STORE.as_bytes()
        && !matches!(parent, b"models" | b".trash" | b"mlruns")
        && !matches!(name, b"models" | b"datasets" | b"traces" | b"tags");
    (begins_with_id(name) || is_renamed)
        && !matches!(parent, b"datasets" | b"inputs")
        && store != TRASH.as_bytes()
}

/// Whether a `meta.yaml` here is none of those that MLflow's store has besides the runs'.
pub(super) fn is_outside_stores(folder: &Path) -> bool {
    !folder.iter().any(|name| name == STORE || name == TRASH)
}

/// The `meta.yaml` of the run that a file is a part of. For an experiment's `meta.yaml`, its folder.
pub(super) fn log_behind(folder: &Path, name: &OsStr) -> Option<PathBuf> {
    // This is called for every file of a dataset, so it first looks only at the bytes.
    let mut parts = folder.as_os_str().as_encoded_bytes().split(|byte| b"/\\".contains(byte));
    if !parts.any(|part| begins_with_id(part) || part == STORE.as_bytes()) && name != META {
        return None;
    }
    let in_run = |inner: &&Path| inner.parent().is_some_and(is_run_folder);
    let Some(inner) = folder.ancestors().find(in_run) else {
        return (name == META && !is_run_folder(folder)).then(|| folder.into());
    };
    let run = inner.parent()?;
    match inner.file_name()?.to_str()? {
        "metrics" | "params" | "tags" => Some(run.join(META)),
        ARTIFACTS if artifacts::is_shown(name) => {
            let store = run.ancestors().nth(2).filter(|store| store.ends_with(SERVED));
            let moved = store.and_then(|store| in_sibling(run, store, STORE));
            Some(moved.as_deref().unwrap_or(run).join(META))
        }
        _ => None,
    }
}

fn in_sibling(run: &Path, store: &Path, sibling: &str) -> Option<PathBuf> {
    Some(store.parent()?.join(sibling).join(run.strip_prefix(store).ok()?))
}

pub(super) fn is_served(artifact_uri: &str) -> bool {
    artifact_uri.starts_with(SERVED_SCHEME)
}

/// Where the artifacts of the run in a folder may be.
pub(super) fn artifact_folders(run: &Path, is_served: bool) -> Vec<PathBuf> {
    let store = run.ancestors().nth(2).filter(|_| is_served);
    let served = store.and_then(|store| in_sibling(run, store, SERVED));
    [run.into()].into_iter().chain(served).map(|run| run.join(ARTIFACTS)).collect()
}

/// Where the artifacts of a run in a database may be. The URI is absolute, and wrong once the
/// folder was copied, so only its endings are tried, below the database's folder.
pub(super) fn artifact_folders_beside(database: &Path, artifact_uri: &str) -> Vec<PathBuf> {
    let is_name = |part: &&str| !matches!(*part, "" | "." | "..") && !part.contains([':', '\0']);
    let parts: Vec<_> = artifact_uri.rsplit(['/', '\\']).take_while(is_name).take(6).collect();
    let mut base = database.parent().unwrap_or(database).to_owned();
    base.extend(is_served(artifact_uri).then_some(SERVED));
    let ending = |length| base.join(PathBuf::from_iter(parts[..length].iter().rev()));
    (2..=parts.len()).rev().map(ending).collect()
}

/// The files up to `max_depth` folders below `top`.
pub(super) fn files_below(source: &dyn Source, top: &Path, max_depth: usize) -> io::Result<Files> {
    let (mut files, mut pending) = (BTreeMap::new(), vec![(top.to_owned(), String::new(), 0)]);
    for _ in 0..MAX_FOLDERS {
        let Some((folder, prefix, depth)) = pending.pop() else { break };
        let entries = match source.list(&folder) {
            Err(error) if is_absence(&error) => continue,
            listed => listed?,
        };
        for entry in entries {
            match entry {
                Entry::Folder(name) if depth < max_depth && !is_litter(&name) => {
                    let prefix = format!("{prefix}{}/", path_text(&name));
                    pending.push((folder.join(name), prefix, depth + 1));
                }
                Entry::File(name, stamp) if !is_litter(&name) => {
                    files.insert(prefix.clone() + &path_text(&name), (folder.join(name), stamp));
                }
                _ => {}
            }
        }
    }
    Ok(files)
}

/// What editors, file managers and downloads leave in a folder.
fn is_litter(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".")
        || name.ends_with(b"Zone.Identifier")
        || matches!(name, b"desktop.ini" | b"Thumbs.db")
}
