//! The folders and log files that are known, and what each job's result means for them.
//!
//! `listing` keeps the tree equal to what the folders hold, `opening` decides which files to read,
//! and `watches` which folders to get notifications for.

mod guesses;
mod listing;
mod opening;
mod snapshots;
mod watches;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem};

use foldhash::{HashMap, HashSet};
use globset::GlobSet;

use self::opening::Choices;
use self::watches::Watches;
use super::job::{FinishedJob, Job, JobId, Outcome};
use super::node::{JobState, Node};
use super::polling::{Now, PollClass};
use super::queue::{Priority, Queue};
use super::update::{Progress, Sink, Update};
use super::watcher::WatcherHandle;
use crate::cache::Cache;
use crate::format::{Change, Cursor, Edit};
use crate::source::{is_absence, path_text};
use crate::storage::{Logdir, Root};

/// After the first load, only a backlog of this size shows as loading again.
const NOTABLE_BACKLOG: u64 = 64 << 20;

pub(super) struct Tree {
    logdir: Logdir,
    exclude: GlobSet,
    cache: Option<Arc<Cache>>,
    sink: Arc<dyn Sink>,
    pub watcher: WatcherHandle,
    watches: Watches,
    nodes: HashMap<Arc<Path>, Node>,
    queue: Queue,
    /// Paths that have been neither read to their end nor found to fail.
    unvisited: HashSet<Arc<Path>>,
    choices: Choices,
    loaded_once: bool,
    reported: Progress,
}

impl Tree {
    pub fn new(
        logdir: Logdir,
        exclude: GlobSet,
        cache: Option<Arc<Cache>>,
        sink: Arc<dyn Sink>,
        watcher: WatcherHandle,
    ) -> Self {
        let (nodes, queue, unvisited, choices, loaded_once, reported) = Default::default();
        let mut tree = Self {
            logdir,
            exclude,
            cache,
            sink,
            watches: Watches::new(watcher.limit()),
            watcher,
            nodes,
            queue,
            unvisited,
            choices,
            loaded_once,
            reported,
        };
        for root in tree.logdir.roots().to_vec() {
            let node = match &root {
                Root::Folder(_) => Node::folder(None),
                Root::File(path) => Node::file(tree.cursor_of(path), None),
            };
            tree.add(root.path().into(), node.into_root());
        }
        tree
    }

    fn cursor_of(&self, file: &Path) -> Box<dyn Cursor> {
        self.cache.as_ref().map_or_else(|| self.logdir.cursor_of(file), |it| it.cursor_of(file))
    }

    pub fn has_work(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn start_job(&mut self, id: JobId) -> Option<Job> {
        loop {
            let path = self.queue.pop()?;
            let queued = self.nodes.get_mut(&path).filter(|node| node.job == JobState::Queued);
            let Some(node) = queued else { continue };
            node.job = JobState::Running { id, again: false };
            let cursor = node.as_file().and_then(|file| file.cursor.take());
            return Some(Job { id, path, cursor, heartbeat: Arc::default() });
        }
    }

    pub fn finish_job(&mut self, FinishedJob { job, result, took }: FinishedJob, now: Instant) {
        let path = job.path;
        // The path may have been removed meanwhile, and even found again.
        let Some(node) = self.nodes.get_mut(&path) else { return };
        let again = match node.job {
            JobState::Running { id, again } if id == job.id => again,
            _ => return,
        };
        node.job = JobState::Idle;
        let file = node.as_file().zip(job.cursor);
        let unfinished =
            file.is_some_and(|(file, cursor)| file.return_cursor(cursor, now)) && result.is_ok();
        let has_changed = matches!(&result, Ok(Outcome::Read(changes)) if !changes.is_empty());
        if !has_changed && !unfinished {
            node.note_cost(took);
        }
        self.set_failure(&path, result.as_ref().err().filter(|error| !is_absence(error)));
        match result {
            Ok(Outcome::Listed(entries)) => self.update_children(&path, entries, now),
            Ok(Outcome::Read(changes)) => {
                let may_be_first_run = has_changed && !self.has_runs(&path);
                if has_changed && self.loaded_once {
                    self.watch_folder_of(&path);
                }
                self.publish_changes(&path, changes);
                if may_be_first_run && self.has_runs(&path) && self.logdir.is_guess(&path) {
                    self.confirm_guess(&path, now);
                }
            }
            Err(error) if is_absence(&error) => self.forget_absent(&path),
            Err(_) => {}
        }
        if again || unfinished {
            self.enqueue(&path);
        }
        if !unfinished {
            self.mark_visited(&path);
        }
    }

    /// Reports a path whose job has not ended as failing, so that loading can end without it.
    pub fn give_up(&mut self, path: &Arc<Path>, error: &io::Error) {
        self.set_failure(path, Some(error));
        self.mark_visited(path);
    }

    /// Queues every path of `class`. Returns what they took to poll last time.
    pub fn poll(&mut self, class: PollClass, now: Now) -> Duration {
        let mut cost = Duration::ZERO;
        for (path, node) in &mut self.nodes {
            if node.poll_class(now) == Some(class) {
                cost += node.cost();
                if node.job == JobState::Idle {
                    node.job = JobState::Queued;
                    let is_far = class == PollClass::OtherFolders;
                    let priority = if is_far { Priority::Elsewhere } else { node.priority() };
                    self.queue.push(path.clone(), priority);
                }
            }
        }
        cost
    }

    /// Queues a path that a notification named or, if the path is new, its folder.
    pub fn notify(&mut self, path: &Path) {
        let known = path.ancestors().take(2).find_map(|path| self.nodes.get_key_value(path));
        if let Some((path, _)) = known {
            self.enqueue(&path.clone());
        }
    }

    pub fn report_progress(&mut self) {
        if self.reported.loaded && self.unvisited.is_empty() {
            return;
        }
        let mut progress = Progress::default();
        for (path, (offset, len)) in
            self.nodes.iter().filter_map(|(path, node)| Some((path, node.bytes()?)))
        {
            let visited = !self.unvisited.contains(path);
            progress.files += 1;
            progress.files_read += usize::from(visited);
            progress.bytes += len;
            progress.bytes_read += if visited { len } else { offset.min(len) };
        }
        if self.unvisited.is_empty() && !mem::replace(&mut self.loaded_once, true) {
            let Progress { files, bytes, .. } = progress;
            tracing::info!(files, bytes, folders = self.nodes.len() - files, "loaded the logs");
        }
        progress.loaded =
            self.loaded_once && progress.bytes - progress.bytes_read < NOTABLE_BACKLOG;
        if mem::replace(&mut self.reported, progress) != progress {
            self.sink.publish(Update::Progress(progress));
        }
    }

    fn publish_changes(&mut self, path: &Arc<Path>, mut changes: Vec<Change>) {
        let Some(file) = self.nodes.get_mut(path).and_then(Node::as_file) else { return };
        for Change { run, edit } in &mut changes {
            if let Edit::Append(contents) | Edit::Replace(contents) = edit {
                contents.modified = file.stamp.map(|stamp| stamp.modified);
            }
            match edit {
                // A wrong guess must not count as a log.
                Edit::Reject(_) if self.logdir.is_guess(path) => file.runs.remove(run),
                Edit::Append(_) | Edit::Replace(_) | Edit::Describe(_) | Edit::Reject(_) => {
                    file.runs.insert(run.clone())
                }
                Edit::Remove => file.runs.remove(run),
            };
        }
        if !changes.is_empty() {
            self.sink.publish(Update::Changed(path.clone(), changes));
        }
    }

    /// Takes the contents of a file that is gone out of all its runs.
    fn remove_from_runs(&mut self, path: &Arc<Path>) {
        let Some(file) = self.nodes.get_mut(path).and_then(Node::as_file) else { return };
        let changes: Vec<_> =
            file.runs.drain().map(|run| Change { run, edit: Edit::Remove }).collect();
        if !changes.is_empty() {
            tracing::debug!(file = path_text(path), "a log is gone");
            self.sink.publish(Update::Changed(path.clone(), changes));
        }
    }

    fn enqueue(&mut self, path: &Arc<Path>) {
        let Some(node) = self.nodes.get_mut(path) else { return };
        match &mut node.job {
            JobState::Idle => {
                node.job = JobState::Queued;
                self.queue.push(path.clone(), node.priority());
            }
            JobState::Dormant | JobState::Queued => {}
            JobState::Running { again, .. } => *again = true,
        }
    }

    fn mark_visited(&mut self, path: &Path) {
        self.unvisited.remove(path);
        if self.unvisited.is_empty() {
            self.wake_wanted();
        }
        if self.unvisited.is_empty() {
            self.report_progress();
        }
    }

    fn set_failure(&mut self, path: &Arc<Path>, error: Option<&io::Error>) {
        let failure = error.map(|error| format!("cannot be read: {error}"));
        let Some(node) = self.nodes.get_mut(path).filter(|node| node.failure != failure) else {
            return;
        };
        node.failure.clone_from(&failure);
        self.sink.publish(match failure {
            Some(message) => {
                tracing::warn!(path = path_text(path), "{message}");
                Update::Failing(path.clone(), message)
            }
            None => {
                tracing::info!(path = path_text(path), "no longer failing");
                Update::Recovered(path.clone())
            }
        });
    }
}
