//! What is known about one folder or event file.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::job::JobId;
use super::queue::Priority;
use super::rounds::Class;
use crate::ingest::cursor::Cursor;
use crate::source::{Companion, Stamp};

/// A file is live for this long after it changed. Some trainers write only once an epoch.
const LIVE_FOR: Duration = Duration::from_secs(3600);
/// A folder is new for this long after it was found: an event file may be about to appear in it.
const NEW_FOR: Duration = Duration::from_secs(30);

pub(super) struct Node {
    pub role: Role,
    pub is_root: bool,
    pub turn: Turn,
    pub failure: Option<String>,
    pub companions: BTreeSet<Companion>,
    /// How long its last two polls took.
    pub costs: [Option<Duration>; 2],
}

pub(super) enum Role {
    Folder {
        /// `None` until it has been listed, and while it is absent.
        children: Option<Vec<Arc<Path>>>,
        leads_to_runs: bool,
        /// When it appeared, unless it was there from the start.
        appeared: Option<Instant>,
    },
    File {
        /// `None` while a job has it.
        cursor: Option<Box<Cursor>>,
        /// The stamp last seen, and how far the cursor had got.
        stamp: Option<Stamp>,
        offset: u64,
        /// When we last saw it change, by our own clock: the file server's may be wrong.
        changed: Option<Instant>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Turn {
    Idle,
    Queued,
    /// `again` is set if a look was asked for meanwhile.
    Running {
        id: JobId,
        again: bool,
    },
}

impl Role {
    pub fn folder(appeared: Option<Instant>) -> Self {
        Self::Folder { children: None, leads_to_runs: false, appeared }
    }

    pub fn file(stamp: Option<Stamp>) -> Self {
        Self::File { cursor: Some(Box::default()), stamp, offset: 0, changed: None }
    }
}

impl Node {
    pub fn new(role: Role) -> Self {
        let (failure, companions, costs) = Default::default();
        Self { role, is_root: false, turn: Turn::Idle, failure, companions, costs }
    }

    /// For a file, how many of how many bytes have been read.
    pub fn extent(&self) -> Option<(u64, u64)> {
        match self.role {
            Role::File { stamp, offset, .. } => Some((offset, stamp.map_or(0, |stamp| stamp.len))),
            Role::Folder { .. } => None,
        }
    }

    pub fn lend_cursor(&mut self) -> Option<Box<Cursor>> {
        match &mut self.role {
            Role::File { cursor, .. } => cursor.take(),
            Role::Folder { .. } => None,
        }
    }

    /// Says whether the cursor has more to read.
    pub fn return_cursor(&mut self, returned: Box<Cursor>) -> bool {
        let unfinished = !returned.is_finished();
        if let Role::File { cursor, stamp, offset, changed } = &mut self.role {
            if returned.stamp().is_some() && returned.stamp() != *stamp {
                (*stamp, *changed) = (returned.stamp(), Some(Instant::now()));
            }
            *offset = returned.offset();
            *cursor = Some(returned);
        }
        unfinished
    }

    pub fn note_cost(&mut self, took: Duration) {
        self.costs = [self.costs[1], Some(took)];
    }

    /// The lesser of its last two costs, so that one hang does not put polling off.
    pub fn cost(&self) -> Duration {
        self.costs[0].min(self.costs[1]).unwrap_or_default()
    }

    pub fn priority(&self) -> Priority {
        match &self.role {
            Role::Folder { .. } => Priority::NearRuns,
            Role::File { cursor: Some(cursor), .. } if cursor.is_finished() => Priority::Live,
            Role::File { stamp, .. } => {
                Priority::Backlog(stamp.map_or(SystemTime::UNIX_EPOCH, |stamp| stamp.modified))
            }
        }
    }

    /// The round that polls it. A quiet file has none, as listing its folder gives its stamp.
    pub fn class(&self, now: Instant, clock: SystemTime) -> Option<Class> {
        let within = |time: Option<Instant>, span| time.is_some_and(|time| now - time < span);
        match self.role {
            Role::Folder { leads_to_runs, appeared, .. } => {
                let near_runs = self.is_root || leads_to_runs || within(appeared, NEW_FOR);
                Some(if near_runs { Class::RunFolders } else { Class::OtherFolders })
            }
            Role::File { stamp, changed, .. } => {
                let age = stamp.and_then(|stamp| clock.duration_since(stamp.modified).ok());
                let live = age.is_none_or(|age| age < LIVE_FOR) || within(changed, LIVE_FOR);
                (live || self.is_root || self.failure.is_some()).then_some(Class::LiveFiles)
            }
        }
    }
}
