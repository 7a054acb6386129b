//! Decides when a database is read, and whose it is.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem};

use super::TRACKERS;
use super::runs::Runs;
use super::session::Database;
use super::snapshot::Version;
use crate::format::appended::is_recent;
use crate::format::{Budget, Change, Cursor, Edit, Position};
use crate::source::{Source, Stamp};

/// A trainer may commit many times a second. Following it takes at most a tenth of a core.
const REST_PER_WORK: u32 = 9;
const MAX_REST: Duration = Duration::from_secs(1);
/// The first read is short, so that the first curves show soon. Each later one is twice as long.
const FIRST_BUDGET: u64 = 1 << 20;

#[derive(Default)]
pub(in crate::format) struct DatabaseCursor {
    open: Option<Open>,
    /// The files as they were before the last read that is known to have seen all their changes.
    seen: Option<Version>,
    /// The runs from before the file was replaced. Those that it no longer holds must be removed.
    leftover: BTreeSet<Arc<Path>>,
    /// Why the file is no log, as it was last reported.
    rejection: Option<&'static str>,
    position: Position,
    pub(super) rest_until: Option<Instant>,
}

struct Open {
    database: Database,
    identity: (u64, Option<i64>),
    runs: Runs,
    is_loading: bool,
}

impl DatabaseCursor {
    /// Opens the database, unless the one that is open has the same tables. Returns why it is no log.
    fn open(
        &mut self,
        source: &dyn Source,
        path: &Path,
        stamp: Stamp,
    ) -> io::Result<Option<&'static str>> {
        if let Some(open) = &mut self.open {
            let schema = open.database.session(source, path).schema_version()?;
            if open.identity == (stamp.identity, schema) {
                return Ok(None);
            }
            self.leftover.extend(open.runs.shown().cloned());
            self.leftover.extend(open.runs.changes.drain(..).map(|change| change.run));
            (self.open, self.position.offset) = (None, 0);
        }
        let mut database = Database::new()?;
        let mut session = database.session(source, path);
        let Some(schema) = session.schema_version()? else {
            return Ok(Some("it is not a SQLite database"));
        };
        let found = TRACKERS.iter().find_map(|recognize| recognize(&mut session).transpose());
        let Some((tracker, points)) = found.transpose()? else {
            return Ok(Some("it has neither MLflow's tables nor trackio's"));
        };
        drop(session);
        let (identity, runs) = ((stamp.identity, Some(schema)), Runs::new(tracker, points));
        self.open = Some(Open { database, identity, runs, is_loading: false });
        Ok(None)
    }

    fn read_now(&mut self, source: &dyn Source, file: &Path, most: u64) -> io::Result<Vec<Change>> {
        // The journals lie beside the file that a link leads to.
        let path = &source.resolve(file)?;
        let version = Version::of(source, path)?;
        let modified = version.main.modified.max(version.wal.unwrap_or(version.main).modified);
        let stamp = Stamp { modified, ..version.main };
        let is_loading = self.open.as_ref().is_some_and(|open| open.is_loading);
        let has_changed = !is_loading && self.seen != Some(version);
        let mut changes = Vec::new();
        let rejection = if has_changed {
            self.open(source, path, stamp)?
        } else {
            self.rejection.filter(|_| self.open.is_none())
        };
        let mut finished = true;
        if let Some(open) = &mut self.open {
            let session = &mut open.database.session(source, path);
            if has_changed {
                open.runs.refresh(session)?;
            }
            if is_loading || (open.runs.check(session, file)? | has_changed) {
                let budget = self.position.offset.max(FIRST_BUDGET).min(most);
                self.seen = self.seen.filter(|_| !has_changed);
                open.is_loading = true;
                let read = open.runs.read(session, file, budget);
                open.is_loading = read.as_ref().is_ok_and(|scanned| !scanned.is_finished);
                self.position.offset += read.inspect_err(|_| self.seen = None)?.bytes;
                finished = !open.is_loading;
            }
            changes.append(&mut open.runs.changes);
            if finished && !self.leftover.is_empty() {
                open.runs.shown().for_each(|run| _ = self.leftover.remove(run));
            }
        }
        if mem::replace(&mut self.rejection, rejection) != rejection {
            let edit = rejection.map_or(Edit::Remove, |reason| Edit::Reject(reason.into()));
            changes.insert(0, Change { run: file.into(), edit });
        }
        if finished {
            let gone = mem::take(&mut self.leftover).into_iter();
            changes.extend(gone.map(|run| Change { run, edit: Edit::Remove }));
            self.position.offset = stamp.len;
        }
        if has_changed {
            self.seen = Some(version).filter(|_| !is_recent(stamp) || self.open.is_none());
        }
        (self.position.stamp, self.position.finished) = (Some(stamp), finished);
        Ok(changes)
    }
}

impl Cursor for DatabaseCursor {
    fn read(
        &mut self,
        source: &dyn Source,
        file: &Path,
        budget: Budget,
    ) -> io::Result<Vec<Change>> {
        let (started, was_loaded) = (Instant::now(), self.position.finished);
        if self.rest_until.is_some_and(|until| started < until) {
            // Another program's database is polled only while it has an unread change.
            self.seen = self.seen.filter(|_| self.open.is_some());
            return Ok(Vec::new());
        }
        let changes = self.read_now(source, file, budget.bytes_per_thread)?;
        if was_loaded && self.position.finished {
            self.rest_until =
                Some(Instant::now() + (started.elapsed() * REST_PER_WORK).min(MAX_REST));
        }
        Ok(changes)
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        self.open.is_none() && self.seen.is_some_and(|seen| seen.main == stamp)
    }

    fn is_settled(&self) -> bool {
        self.open.is_none() && self.seen.is_some()
    }

    fn position(&self) -> Position {
        self.position
    }
}
