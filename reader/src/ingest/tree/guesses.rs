//! Limits how many of a folder's files are opened on a guess, since a dataset can have very many.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::format::guessing::{FIRST_GUESSES, likeness};
use crate::source::Stamp;

/// So the files of a sweep are all read, also if others lie between them.
const MORE_PER_LOG: usize = 4;
const MAX_WAITING: usize = 50_000;

pub(super) type Guess = (OsString, Option<Stamp>);

/// The files that have not been opened, for each folder that has any. The likeliest is the last.
#[derive(Default)]
pub(super) struct Guesses(HashMap<PathBuf, Vec<Guess>>);

impl Guesses {
    /// Chooses which of a folder's `files` to open, given how many others proved to be logs.
    pub fn choose(&mut self, folder: &Path, mut files: Vec<Guess>, logs: usize) -> Vec<Guess> {
        let count = FIRST_GUESSES + logs * (MORE_PER_LOG - 1);
        self.forget(folder);
        if files.len() <= count {
            return files;
        }
        files.sort_by_cached_key(|(name, _)| (likeness(name), Reverse(name.clone())));
        let chosen = files.split_off(files.len() - count);
        self.0.insert(folder.into(), files.split_off(files.len().saturating_sub(MAX_WAITING)));
        chosen
    }

    /// The files to open next, since a guess in `folder` was right.
    pub fn more(&mut self, folder: &Path) -> Vec<Guess> {
        let next = |files: &mut Vec<_>| files.split_off(files.len().saturating_sub(MORE_PER_LOG));
        self.0.get_mut(folder).map(next).unwrap_or_default()
    }

    pub fn forget(&mut self, folder: &Path) {
        self.0.remove(folder);
    }
}
