//! Chooses which files to read, among those that each repeat a run's whole history.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

/// The highest may be half written, or be left over from an earlier training.
const READ: usize = 2;

/// A run's path, and the rank of one of its files.
pub(super) type Snapshot = (PathBuf, u64);

#[derive(Default)]
pub(super) struct Snapshots(HashMap<PathBuf, BTreeSet<(u64, Arc<Path>)>>);

impl Snapshots {
    /// Returns the file that need no longer be read, which may be the new one.
    pub fn add(&mut self, (run, rank): Snapshot, file: Arc<Path>) -> Option<Arc<Path>> {
        let (files, new) = (self.0.entry(run).or_default(), (rank, file));
        files.insert(new.clone());
        Some(files.iter().nth_back(READ)?.min(&new).1.clone())
    }

    /// Returns the lowest file that must now be read.
    pub fn remove(&mut self, (run, rank): Snapshot, file: Arc<Path>) -> Option<Arc<Path>> {
        let files = self.0.get_mut(&run)?;
        files.remove(&(rank, file));
        let lowest = files.iter().nth_back(READ - 1).map(|(_, file)| file.clone());
        if files.is_empty() {
            self.0.remove(&run);
        }
        lowest
    }
}
