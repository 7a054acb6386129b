//! The folders and log files that are known, and what each job's result means for them.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use globset::GlobSet;

use super::guesses::Guesses;
use super::job::{FinishedJob, Job, JobId, Outcome};
use super::node::{JobState, Node, NodeKind};
use super::polling::{Now, PollClass};
use super::queue::{Priority, Queue};
use super::snapshots::Snapshots;
use super::update::{Progress, Sink, Update};
use super::watcher::{Message, WatcherHandle};
use crate::contents::Contents;
use crate::format::{Change, Edit};
use crate::source::{Entry, PluginFile, Stamp, is_absence, path_text};
use crate::storage::{Logdir, Root};

/// After the first load, only a backlog of this size shows as loading again.
const NOTABLE_BACKLOG: u64 = 64 << 20;

pub(super) struct Tree {
    logdir: Logdir,
    exclude: GlobSet,
    sink: Arc<dyn Sink>,
    pub watcher: WatcherHandle,
    nodes: HashMap<Arc<Path>, Node>,
    queue: Queue,
    /// Paths that have been neither read to their end nor found to fail.
    unvisited: HashSet<Arc<Path>>,
    /// The dormant settings and model files, by the folder that they describe.
    waiting_companions: HashMap<PathBuf, HashSet<Arc<Path>>>,
    /// The dormant logs, which `--run` seems to leave out.
    unselected: HashSet<Arc<Path>>,
    /// Whether paths were found since the sink was last asked about `unselected`.
    found_more: bool,
    snapshots: Snapshots,
    guesses: Guesses,
    loaded_once: bool,
    reported: Progress,
}

impl Tree {
    pub fn new(
        logdir: Logdir,
        exclude: GlobSet,
        sink: Arc<dyn Sink>,
        watcher: WatcherHandle,
    ) -> Self {
        let (nodes, queue, unvisited, loaded_once, reported) = Default::default();
        let (waiting_companions, unselected, found_more, snapshots) = Default::default();
        let mut tree = Self {
            logdir,
            exclude,
            sink,
            watcher,
            nodes,
            queue,
            unvisited,
            waiting_companions,
            unselected,
            found_more,
            snapshots,
            guesses: Guesses::default(),
            loaded_once,
            reported,
        };
        for root in tree.logdir.roots().to_vec() {
            let node = match &root {
                Root::Folder(_) => Node::folder(None),
                Root::File(path) => Node::file(tree.logdir.cursor_of(path), None),
            };
            tree.add(root.path().into(), node.into_root());
        }
        tree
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
                let is_first_run = has_changed && !self.has_runs(&path);
                self.publish_changes(&path, changes);
                if is_first_run && self.logdir.is_guess(&path) {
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

    fn add(&mut self, path: Arc<Path>, mut node: Node) {
        let format = node.as_file().is_some().then(|| self.logdir.format_of(&path));
        let described = format.and_then(|format| format.described_folder(&path));
        let is_root = node.is_root;
        (node.job, node.is_companion) = (JobState::Dormant, described.is_some());
        self.nodes.insert(path.clone(), node);
        let Some(format) = format else { return self.wake(&path) };
        if let Some(folder) = described {
            // Checkpoints and datasets hold many files with the names of settings files.
            // The folder is unknown if it lies above the logdir.
            let known = self.nodes.contains_key(folder);
            let folder = path.parent().filter(|_| !known).unwrap_or(folder);
            let kind = self.nodes.get(folder).map(|node| &node.kind);
            match is_root || matches!(kind, Some(NodeKind::Folder { leads_to_runs: true, .. })) {
                true => self.wake(&path),
                false => drop(
                    self.waiting_companions.entry(folder.into()).or_default().insert(path.clone()),
                ),
            }
            return;
        }
        if self.logdir.is_guess(&path) {
            return self.wake(&path);
        }
        tracing::debug!(file = path_text(&path), format = format.name(), "found a log");
        if let Some(snapshot) = format.snapshot_of(&path) {
            self.mark_folders_above_log(&snapshot.0);
            let outranked = self.snapshots.add(snapshot, path.clone());
            self.wake(&path);
            return outranked.into_iter().for_each(|file| self.put_to_sleep(&file));
        }
        self.mark_folders_above_log(&path);
        let Some(run) = format.run_of(&path) else { return self.wake(&path) };
        let empty = Change { run: run.into(), edit: Edit::Replace(Contents::default()) };
        self.publish_changes(&path, vec![empty]);
        if is_root || self.sink.wants(&self.logdir.run_name(run)) {
            return self.wake(&path);
        }
        tracing::debug!(path = path_text(&path), "skipped because of --run");
        self.unselected.insert(path.clone());
        self.found_more = true;
    }

    fn has_runs(&self, path: &Path) -> bool {
        let kind = self.nodes.get(path).map(|node| &node.kind);
        matches!(kind, Some(NodeKind::File(file)) if !file.runs.is_empty())
    }

    /// Counts a file that was opened on a guess as a log, and opens more files of its folder.
    fn confirm_guess(&mut self, log: &Path, now: Instant) {
        self.mark_folders_above_log(log);
        let Some(folder) = log.parent() else { return };
        for (name, stamp) in self.guesses.more(folder) {
            let path = Arc::<Path>::from(folder.join(name));
            if self.update_child(&path, Some(stamp), now)
                && let Some(NodeKind::Folder { children: Some(children), .. }) =
                    self.nodes.get_mut(folder).map(|node| &mut node.kind)
            {
                children.push(path);
            }
        }
    }

    /// Leaves out the guesses that are too many to open.
    fn limit_guesses(&mut self, folder: &Path, entries: Vec<Entry>) -> Vec<Entry> {
        let (mut kept, mut guesses, mut logs) = (Vec::new(), Vec::new(), 0);
        for entry in entries {
            match entry {
                Entry::File(name, stamp) if self.logdir.formats.guess(folder, &name).is_some() => {
                    let path = folder.join(&name);
                    if self.has_runs(&path) || self.logdir.is_named(&path) {
                        logs += 1;
                        kept.push(Entry::File(name, stamp));
                    } else {
                        guesses.push((name, stamp));
                    }
                }
                entry => kept.push(entry),
            }
        }
        let chosen = self.guesses.choose(folder, guesses, logs).into_iter();
        kept.extend(chosen.map(|(name, stamp)| Entry::File(name, stamp)));
        kept
    }

    fn mark_folders_above_log(&mut self, log: &Path) {
        for folder in log.ancestors().skip(1) {
            match self.nodes.get_mut(folder).map(|node| &mut node.kind) {
                Some(NodeKind::Folder { leads_to_runs, .. }) if !*leads_to_runs => {
                    *leads_to_runs = true
                }
                _ => break,
            }
            let waiting = self.waiting_companions.remove(folder);
            waiting.iter().flatten().for_each(|file| self.wake(file));
        }
    }

    /// Starts to read a dormant path. Loading is not over until it has been read.
    fn wake(&mut self, path: &Arc<Path>) {
        if let Some(node) = self.nodes.get_mut(path).filter(|node| node.job == JobState::Dormant) {
            (node.job, self.found_more) = (JobState::Idle, true);
            self.unvisited.insert(path.clone());
            self.enqueue(path);
        }
    }

    /// Takes back what was read from a file, and reads it no more unless it is woken.
    fn put_to_sleep(&mut self, path: &Arc<Path>) {
        self.remove_from_runs(path);
        self.set_failure(path, None);
        self.unvisited.remove(path);
        if let Some(node) = self.nodes.get_mut(path) {
            *node = Node::file(self.logdir.cursor_of(path), None);
            (node.job, node.is_companion) = (JobState::Dormant, true);
        }
    }

    fn publish_changes(&mut self, path: &Arc<Path>, mut changes: Vec<Change>) {
        let Some(file) = self.nodes.get_mut(path).and_then(Node::as_file) else { return };
        for Change { run, edit } in &mut changes {
            if let Edit::Append(contents) | Edit::Replace(contents) = edit {
                contents.modified = file.stamp.map(|stamp| stamp.modified);
            }
            match edit {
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
        if self.unvisited.is_empty()
            && !self.unselected.is_empty()
            && mem::take(&mut self.found_more)
        {
            let (wanted, formats) = (self.sink.wanted_later(), self.logdir.formats);
            let is_wanted = |file: &Arc<Path>| {
                formats.of(file).run_of(file).is_some_and(|run| wanted.contains(run))
            };
            let files: Vec<_> = self.unselected.extract_if(is_wanted).collect();
            files.iter().for_each(|file| self.wake(file));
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

    fn set_plugin_files(&mut self, folder: &Arc<Path>, files: BTreeSet<PluginFile>) {
        if let Some(node) = self.nodes.get_mut(folder).filter(|node| node.plugin_files != files) {
            node.plugin_files.clone_from(&files);
            self.sink.publish(Update::PluginFiles(folder.clone(), files));
        }
    }

    /// Queues the logs whose parts lie in `folder`, if those have changed.
    fn set_parts(&mut self, folder: &Path, parts: u64, logs: HashSet<PathBuf>) {
        let Some(node) = self.nodes.get_mut(folder) else { return };
        let (before, mut logs_before) =
            mem::replace(&mut node.parts, (parts, Vec::from_iter(logs)));
        if before != parts {
            logs_before.extend(node.parts.1.iter().cloned());
            logs_before.iter().for_each(|log| self.enqueue_logs_at(log));
        }
    }

    /// Queues a log or, for a folder, the logs in its child folders.
    fn enqueue_logs_at(&mut self, path: &Path) {
        let children = |path: &Path| match self.nodes.get(path).map(|node| &node.kind) {
            Some(NodeKind::Folder { children: Some(children), .. }) => &children[..],
            _ => &[],
        };
        let below = children(path).iter().flat_map(|folder| children(folder)).cloned();
        let is_log = |path: &Arc<Path>| self.nodes.get(path).and_then(Node::bytes).is_some();
        let logs: Vec<_> = below.chain([path.into()]).filter(is_log).collect();
        logs.iter().for_each(|log| self.enqueue(log));
    }

    fn update_children(&mut self, folder: &Arc<Path>, entries: Vec<Entry>, now: Instant) {
        let (mut present, mut plugin_files) = (HashSet::default(), BTreeSet::new());
        let (mut logs_behind, mut parts) = (HashSet::default(), 0_u64);
        for entry in self.limit_guesses(folder, entries) {
            let (name, file) = match entry {
                Entry::Folder(name) => (name, None),
                Entry::File(name, stamp) => (name, Some(stamp)),
                Entry::PluginFile(file) => {
                    plugin_files.insert(file);
                    continue;
                }
            };
            let path = Arc::<Path>::from(folder.join(name));
            if let Some(log) = file.and_then(|_| self.logdir.formats.log_behind(&path)) {
                parts = parts.wrapping_add(FixedState::default().hash_one((&path, file)));
                logs_behind.insert(log);
                if !self.logdir.formats.claim_path(&path) {
                    continue;
                }
            }
            if self.update_child(&path, file, now) {
                present.insert(path);
            }
        }
        self.set_parts(folder, parts, logs_behind);
        self.set_plugin_files(folder, plugin_files);
        let Some(NodeKind::Folder { children, .. }) =
            self.nodes.get_mut(folder).map(|node| &mut node.kind)
        else {
            return;
        };
        match children.replace(present.iter().cloned().collect()) {
            Some(before) => {
                let gone = before.iter().filter(|&child| !present.contains(child));
                gone.for_each(|child| self.remove(child));
            }
            None => self.watcher.send(Message::Watch(folder.clone())),
        }
    }

    /// `file` is `None` for a folder, and else holds the stamp. Returns false for a skipped path.
    fn update_child(
        &mut self,
        path: &Arc<Path>,
        file: Option<Option<Stamp>>,
        now: Instant,
    ) -> bool {
        match (self.nodes.get(path).map(|node| &node.kind), file) {
            (Some(NodeKind::Folder { .. }), None) => {}
            (Some(NodeKind::File(known)), Some(stamp)) if known.is_current(stamp) => {}
            (Some(NodeKind::File(_)), Some(_)) => self.enqueue(path),
            _ => {
                self.remove(path);
                if self.is_excluded(path) {
                    tracing::debug!(path = path_text(path), "skipped because of --exclude");
                    return false;
                }
                if let Some(reason) = file.and_then(|_| self.logdir.reason_to_skip(path)) {
                    tracing::debug!(path = path_text(path), "skipped: {reason}");
                    return false;
                }
                let node = match file {
                    Some(stamp) => Node::file(self.logdir.cursor_of(path), stamp),
                    None => Node::folder(self.loaded_once.then_some(now)),
                };
                self.add(path.clone(), node);
            }
        }
        true
    }

    fn is_excluded(&self, path: &Path) -> bool {
        let matches = |part: &Path| !self.exclude.is_empty() && self.exclude.is_match(part);
        matches(self.logdir.relative(path))
            || path.file_name().is_some_and(|name| matches(name.as_ref()))
    }

    /// Drops what was read from `path`. Roots and folders stay in the tree, empty: a root may come
    /// back, and a link that leads to no folder would only be found again by the next listing.
    fn forget_absent(&mut self, path: &Arc<Path>) {
        self.set_plugin_files(path, BTreeSet::new());
        self.set_parts(path, 0, HashSet::default());
        let Some(node) = self.nodes.get_mut(path) else { return };
        match &mut node.kind {
            NodeKind::Folder { children, .. } => {
                if let Some(children) = children.take() {
                    children.iter().for_each(|child| self.remove(child));
                    self.watcher.send(Message::Unwatch(path.clone()));
                    path.parent().inspect(|parent| self.notify(parent));
                }
            }
            NodeKind::File(file) if node.is_root => {
                file.cursor = Some(self.logdir.cursor_of(path));
                self.remove_from_runs(path);
            }
            NodeKind::File(_) => self.remove(path),
        }
    }

    /// Drops `path` and everything below it.
    fn remove(&mut self, path: &Arc<Path>) {
        let mut pending = vec![path.clone()];
        while let Some(path) = pending.pop() {
            self.set_failure(&path, None);
            self.set_plugin_files(&path, BTreeSet::new());
            self.set_parts(&path, 0, HashSet::default());
            self.remove_from_runs(&path);
            self.unvisited.remove(&path);
            self.unselected.remove(&path);
            self.guesses.forget(&path);
            self.waiting_companions.remove(&*path);
            if self.nodes.get_mut(&path).and_then(Node::as_file).is_some()
                && let Some(snapshot) = self.logdir.format_of(&path).snapshot_of(&path)
                && let Some(next) = self.snapshots.remove(snapshot, path.clone())
            {
                self.wake(&next);
            }
            if let Some(NodeKind::Folder { children: Some(children), .. }) =
                self.nodes.remove(&path).map(|node| node.kind)
            {
                pending.extend(children);
                self.watcher.send(Message::Unwatch(path));
            }
        }
    }
}
