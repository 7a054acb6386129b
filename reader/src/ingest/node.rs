//! What is known about one folder or log file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use foldhash::HashSet;

use super::job::JobId;
use super::polling::{Now, PollClass};
use super::queue::Priority;
use crate::format::Cursor;
use crate::source::{PluginFile, Stamp};

/// A file is live for this long after it changed. Some trainers write only once an epoch.
pub(super) const LIVE_FOR: Duration = Duration::from_secs(3600);
/// A folder is new for this long after it was found: a log may be about to appear in it.
const NEW_FOR: Duration = Duration::from_secs(30);

pub(super) struct Node {
    pub kind: NodeKind,
    pub is_root: bool,
    pub job: JobState,
    /// For a settings or model file, which needs no polling besides the listing of its folder.
    pub is_companion: bool,
    /// For a file that is opened on a guess, and has not proved to be a log. It is read last.
    pub is_guess: bool,
    pub failure: Option<String>,
    pub plugin_files: BTreeSet<PluginFile>,
    /// For a folder, a hash of the names and stamps of the files in it that are parts of logs,
    /// and the paths of those logs.
    pub parts: (u64, Vec<PathBuf>),
    /// How long its last two polls took.
    costs: [Option<Duration>; 2],
}

pub(super) enum NodeKind {
    Folder {
        /// `None` until the folder has been listed, and while it is absent.
        children: Option<Vec<Arc<Path>>>,
        leads_to_runs: bool,
        /// When the folder appeared, unless it was there from the start.
        appeared: Option<Instant>,
    },
    File(FileNode),
}

pub(super) struct FileNode {
    /// `None` while a job has it.
    pub cursor: Option<Box<dyn Cursor>>,
    /// The runs that the sink holds contents of this file for.
    pub runs: HashSet<Arc<Path>>,
    /// The stamp last seen, and how far the cursor had got.
    pub stamp: Option<Stamp>,
    offset: u64,
    /// When the file was last seen to change, by our own clock: the file server's may be wrong.
    changed: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum JobState {
    /// The file is known, but is not read unless it proves to be needed.
    Dormant,
    Idle,
    Queued,
    /// `again` is set if another job was asked for meanwhile.
    Running {
        id: JobId,
        again: bool,
    },
}

impl Node {
    pub fn folder(appeared: Option<Instant>) -> Self {
        Self::new(NodeKind::Folder { children: None, leads_to_runs: false, appeared })
    }

    pub fn file(cursor: Box<dyn Cursor>, stamp: Option<Stamp>) -> Self {
        let (cursor, runs) = (Some(cursor), HashSet::default());
        Self::new(NodeKind::File(FileNode { cursor, runs, stamp, offset: 0, changed: None }))
    }

    fn new(kind: NodeKind) -> Self {
        let (failure, plugin_files, costs) = Default::default();
        Self {
            kind,
            is_root: false,
            job: JobState::Idle,
            is_companion: false,
            is_guess: false,
            failure,
            plugin_files,
            parts: (0, Vec::new()),
            costs,
        }
    }

    pub fn into_root(self) -> Self {
        Self { is_root: true, ..self }
    }

    pub fn as_file(&mut self) -> Option<&mut FileNode> {
        if let NodeKind::File(file) = &mut self.kind { Some(file) } else { None }
    }

    /// For a file that is not dormant, how many bytes have been read, and how many it has.
    pub fn bytes(&self) -> Option<(u64, u64)> {
        let NodeKind::File(file) = &self.kind else { return None };
        let len = file.stamp.map_or(0, |stamp| stamp.len);
        (self.job != JobState::Dormant).then_some((file.offset, len))
    }

    pub fn note_cost(&mut self, took: Duration) {
        self.costs = [self.costs[1], Some(took)];
    }

    /// The lesser of its last two costs, so that one hang does not delay polling.
    pub fn cost(&self) -> Duration {
        self.costs[0].min(self.costs[1]).unwrap_or_default()
    }

    pub fn priority(&self) -> Priority {
        let NodeKind::File(FileNode { cursor, stamp, .. }) = &self.kind else {
            return Priority::NearRuns;
        };
        if cursor.as_ref().is_some_and(|cursor| cursor.position().finished) {
            return Priority::Live;
        }
        let stamp = stamp.filter(|_| !self.is_guess);
        Priority::Backlog(stamp.map_or(SystemTime::UNIX_EPOCH, |stamp| stamp.modified))
    }

    /// The time since a log last changed, or a folder appeared. It is the longest if that is unknown.
    pub fn idle_time(&self, now: Now) -> Duration {
        let (seen, modified) = match &self.kind {
            NodeKind::Folder { appeared, .. } => (*appeared, None),
            NodeKind::File(_) if self.is_guess || self.is_companion => (None, None),
            NodeKind::File(file) => (file.changed, file.stamp.map(|stamp| stamp.modified)),
        };
        let age = modified.map(|time| now.system.duration_since(time).unwrap_or_default());
        age.into_iter().chain(seen.map(|at| now.instant - at)).min().unwrap_or(Duration::MAX)
    }

    /// An old file has no class: the listing of its folder gives its stamp.
    pub fn poll_class(&self, now: Now) -> Option<PollClass> {
        let within = |time: Option<Instant>, span| time.is_some_and(|at| now.instant - at < span);
        match self.kind {
            NodeKind::Folder { leads_to_runs, appeared, .. } => {
                let near_runs = self.is_root || leads_to_runs || within(appeared, NEW_FOR);
                Some(if near_runs { PollClass::RunFolders } else { PollClass::OtherFolders })
            }
            NodeKind::File(FileNode { stamp, changed, ref cursor, .. }) => {
                let age = stamp.and_then(|stamp| now.system.duration_since(stamp.modified).ok());
                let live = age.is_none_or(|age| age < LIVE_FOR) || within(changed, LIVE_FOR);
                let is_settled = cursor.as_ref().is_some_and(|cursor| cursor.is_settled());
                ((live && !self.is_companion && !is_settled)
                    || self.is_root
                    || self.failure.is_some())
                .then_some(PollClass::LiveFiles)
            }
        }
    }
}

impl FileNode {
    /// Takes the cursor back from a job. Returns whether it has more to read.
    pub fn return_cursor(&mut self, cursor: Box<dyn Cursor>, now: Instant) -> bool {
        let position = cursor.position();
        if position.stamp.is_some() && position.stamp != self.stamp {
            (self.stamp, self.changed) = (position.stamp, Some(now));
        }
        (self.offset, self.cursor) = (position.offset, Some(cursor));
        !position.finished
    }

    /// Whether a listing that gave this stamp shows that there is nothing to read.
    pub fn is_current(&self, stamp: Option<Stamp>) -> bool {
        self.cursor.as_ref().zip(stamp).is_some_and(|(cursor, stamp)| cursor.is_current(stamp))
    }
}
