//! Finds the files that a user may have expected to be read, when no run was found.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Logdir, Root};

/// The search ends after this many files and folders.
const MAX_ENTRIES: usize = 20_000;

const NAME_IT: &str = "a table under another name is read only if it is named on the command line, \
    with --step-column=row if it has no steps";
/// The first ending that a name has gives the reason.
const ENDINGS: [(&[&str], &str); 5] = [
    (&["wandb-metadata.json"], "W&B keeps a run's history in run-ID.wandb, which is missing"),
    (&[".csv", ".tsv", ".jsonl", ".ndjson"], NAME_IT),
    (&[".xlsx", ".xls", ".parquet"], "this kind of table is not read; save it as CSV"),
    (&[".zip", ".tar", ".tgz", ".gz", ".zst"], "an archive is not read; unpack it"),
    (&["meta.yaml"], "it may be an MLflow experiment, of which no run was read"),
];

impl Logdir {
    /// The files on local disks that look like logs and are not read, each with the reason. The
    /// shallowest come first. This blocks.
    pub(crate) fn near_misses(&self) -> Vec<(PathBuf, String)> {
        let folders = self.roots().iter().filter(|root| matches!(root, Root::Folder(_)));
        let mut pending: VecDeque<PathBuf> = folders.map(|root| root.path().into()).collect();
        let (mut found, mut seen) = (Vec::new(), 0);
        while let Some(folder) = pending.pop_front() {
            let listing = fs::read_dir(folder).into_iter().flatten().flatten();
            let mut entries: Vec<_> = listing.take(MAX_ENTRIES - seen).collect();
            entries.sort_by_key(fs::DirEntry::file_name);
            seen += entries.len();
            for entry in entries {
                let path = entry.path();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    pending.push_back(path);
                } else if let Some(reason) = self.reason_to_miss(&path) {
                    found.push((path, reason));
                }
            }
        }
        found
    }

    fn reason_to_miss(&self, file: &Path) -> Option<String> {
        if let Some(format) = self.formats.claimants(file).next() {
            let is_left_out = self.formats.claimants(file).all(|one| !self.looks_for(one.name()));
            return is_left_out.then(|| format!("--formats leaves out {}", format.name()));
        }
        let name = file.file_name()?.to_string_lossy().to_lowercase();
        if name.contains("tfevents") {
            return Some("its name marks an unfinished copy, or a file about a download".into());
        }
        let has_ending = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        ENDINGS.iter().find(|(endings, _)| has_ending(endings)).map(|&(_, reason)| reason.into())
    }
}
