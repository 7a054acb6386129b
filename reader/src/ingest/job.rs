//! One listing of a folder or read of a file. It runs with no lock held.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::format::{Budget, Change, Cursor};
use crate::source::{Entry, Source, WithHeartbeat, is_absence, path_text};

/// A job that takes this long is worth the attention of a user who asks why a run is slow.
const SLOW: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct JobId(pub u64);

pub(super) struct Job {
    pub id: JobId,
    pub path: Arc<Path>,
    /// A file's cursor, or `None` to list a folder.
    pub cursor: Option<Box<dyn Cursor>>,
    /// Set whenever the source answers, which tells a long read from one that hangs.
    pub heartbeat: Arc<AtomicBool>,
}

pub(super) struct FinishedJob {
    pub job: Job,
    pub result: io::Result<Outcome>,
    pub took: Duration,
}

pub(super) enum Outcome {
    Listed(Vec<Entry>),
    Read(Vec<Change>),
}

impl Job {
    pub fn run(mut self, source: &dyn Source, budget: Budget) -> FinishedJob {
        let (started, before) = (Instant::now(), self.offset());
        let result = match &mut self.cursor {
            Some(cursor) => {
                let flag = self.heartbeat.clone();
                let heartbeat = Arc::new(move || flag.store(true, Ordering::Relaxed));
                let source = WithHeartbeat { source, heartbeat };
                cursor.read(&source, &self.path, budget).map(Outcome::Read)
            }
            None => source.list(&self.path).map(Outcome::Listed),
        };
        let (took, bytes) = (started.elapsed(), self.offset().saturating_sub(before));
        let path = || path_text(&self.path);
        match &result {
            Ok(Outcome::Listed(entries)) if took >= SLOW => {
                tracing::info!(folder = path(), entries = entries.len(), ?took, "slow listing");
            }
            Ok(Outcome::Listed(entries)) => {
                tracing::trace!(folder = path(), entries = entries.len(), ?took, "listed");
            }
            Ok(_) if took >= SLOW => tracing::info!(file = path(), bytes, ?took, "slow read"),
            Ok(_) if bytes > 0 => tracing::debug!(file = path(), bytes, ?took, "read"),
            Err(error) if is_absence(error) => {
                tracing::trace!(path = path(), "skipped: it is missing, or a link to no folder");
            }
            _ => {}
        }
        FinishedJob { job: self, result, took }
    }

    fn offset(&self) -> u64 {
        self.cursor
            .as_ref()
            .map_or(0, |cursor| cursor.position().offset.saturating_sub(cursor.restored_bytes()))
    }
}
