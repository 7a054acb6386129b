//! Decides which of the paths that a user named are models, and not logs.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Root;
use crate::format::Formats;
use crate::format::events;
use crate::format::models::{ModelFiles, is_model_name};

const MODELS: Formats = Formats(&[&ModelFiles::Alone]);
/// A folder with more entries than this below it is taken to hold logs.
const MAX_ENTRIES: usize = 2_000;

/// The model files that `root` stands for: the file itself, or those in a folder that has no logs.
pub(super) fn models_of(root: &Root) -> Vec<PathBuf> {
    match root {
        Root::File(path) => Vec::from_iter(is_model(path).then(|| path.clone())),
        // A model that has not been exported yet is waited for.
        Root::Folder(path) if !path.exists() => {
            Vec::from_iter(path.file_name().is_some_and(is_model_name).then(|| path.clone()))
        }
        Root::Folder(path) => {
            let files = fs::read_dir(path).into_iter().flatten().flatten().take(MAX_ENTRIES);
            let models = files.filter(|file| is_model_name(&file.file_name()));
            let models: Vec<_> = models.map(|file| file.path()).filter(|it| it.is_file()).collect();
            if models.is_empty() || may_hold_logs(path) { Vec::new() } else { models }
        }
    }
}

/// Whatever is not an event file counts, so that a model format gets to say what it is.
fn is_model(path: &Path) -> bool {
    let is_foreign = || {
        let mut head = Vec::new();
        let read = File::open(path).and_then(|file| file.take(12).read_to_end(&mut head));
        read.is_ok_and(|count| count > 0) && !events::begins_with_record(&head)
    };
    !is_log(path) && (MODELS.claim_path(path) || is_foreign())
}

fn is_log(path: &Path) -> bool {
    Formats::ALL.claimants(path).any(|format| format.described_folder(path).is_none())
}

fn may_hold_logs(folder: &Path) -> bool {
    let (mut pending, mut seen) = (VecDeque::from([folder.to_owned()]), 0);
    while let Some(folder) = pending.pop_front() {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            seen += 1;
            if seen > MAX_ENTRIES || is_log(&path) {
                return true;
            }
            pending.extend(path.is_dir().then_some(path));
        }
    }
    false
}
