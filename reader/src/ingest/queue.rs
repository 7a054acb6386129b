//! The order in which waiting paths get a thread.

use std::collections::{BinaryHeap, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

/// Listing runs ahead of reading, so that the newest files are known early, but not so far that a
/// huge tree delays every run.
const LISTINGS_PER_READ: u32 = 64;

#[derive(Clone, Copy, Debug)]
pub(super) enum Priority {
    /// A read of a file that is already loaded. It is quick, and a user may be waiting for it.
    Live,
    /// The listing of a folder that leads to runs, or that a notification named.
    NearRuns,
    /// The listing of any other folder.
    Elsewhere,
    /// A file that is still loading, with the time when it was modified. The newest go first.
    Backlog(SystemTime),
}

#[derive(Default)]
pub(super) struct Queue {
    live: VecDeque<Arc<Path>>,
    near_runs: VecDeque<Arc<Path>>,
    elsewhere: VecDeque<Arc<Path>>,
    backlog: BinaryHeap<(SystemTime, Arc<Path>)>,
    listings_in_a_row: u32,
}

impl Queue {
    pub fn push(&mut self, path: Arc<Path>, priority: Priority) {
        match priority {
            Priority::Live => self.live.push_back(path),
            Priority::NearRuns => self.near_runs.push_back(path),
            Priority::Elsewhere => self.elsewhere.push_back(path),
            Priority::Backlog(modified) => self.backlog.push((modified, path)),
        }
    }

    pub fn pop(&mut self) -> Option<Arc<Path>> {
        if let Some(file) = self.live.pop_front() {
            return Some(file);
        }
        if (self.listings_in_a_row < LISTINGS_PER_READ || self.backlog.is_empty())
            && let Some(folder) = self.near_runs.pop_front().or_else(|| self.elsewhere.pop_front())
        {
            self.listings_in_a_row = self.listings_in_a_row.saturating_add(1);
            return Some(folder);
        }
        self.listings_in_a_row = 0;
        self.backlog.pop().map(|(_, file)| file)
    }

    pub fn is_empty(&self) -> bool {
        [&self.live, &self.near_runs, &self.elsewhere].iter().all(|paths| paths.is_empty())
            && self.backlog.is_empty()
    }
}
