//! The folders and event files that are known, and what each job's result means for them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant, SystemTime};
use std::{io, mem};

use foldhash::{HashMap, HashSet};

use super::hints::Message;
use super::job::{Done, Job, JobId, Outcome};
use super::node::{Node, Role, Turn};
use super::queue::{Priority, Queue};
use super::rounds::Class;
use super::{Options, STALL};
use crate::ingest::cursor::News;
use crate::ingest::{Contents, Progress, Sink, Update};
use crate::source::{Companion, Entry, Logdir, Root, is_absence};

/// After the first load, only a backlog of this size shows as loading again.
const NOTABLE_BACKLOG: u64 = 64 << 20;

pub(super) struct Tree {
    logdir: Logdir,
    options: Options,
    sink: Arc<dyn Sink>,
    watches: Option<Sender<Message>>,
    nodes: HashMap<Arc<Path>, Node>,
    queue: Queue,
    running: HashMap<JobId, Running>,
    jobs_begun: u64,
    /// Paths that have been neither read to their end nor found to fail.
    unvisited: HashSet<Arc<Path>>,
    loaded_once: bool,
    reported: Progress,
}

struct Running {
    path: Arc<Path>,
    pulse: Arc<AtomicBool>,
    answered: Instant,
}

impl Tree {
    pub fn new(
        logdir: Logdir,
        options: Options,
        sink: Arc<dyn Sink>,
        watches: Option<Sender<Message>>,
    ) -> Self {
        let mut tree = Self {
            logdir,
            options,
            sink,
            watches,
            nodes: HashMap::default(),
            queue: Queue::default(),
            running: HashMap::default(),
            jobs_begun: 0,
            unvisited: HashSet::default(),
            loaded_once: false,
            reported: Progress::default(),
        };
        for root in tree.logdir.roots().to_vec() {
            let role = match root {
                Root::Folder(_) => Role::folder(None),
                Root::File(_) => Role::file(None),
            };
            tree.add(root.path().into(), Node { is_root: true, ..Node::new(role) });
        }
        tree
    }

    pub fn has_work(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn next_job(&mut self) -> Option<Job> {
        loop {
            let path = self.queue.pop()?;
            let Some(node) = self.nodes.get_mut(&path).filter(|node| node.turn == Turn::Queued)
            else {
                continue;
            };
            self.jobs_begun += 1;
            let id = JobId(self.jobs_begun);
            node.turn = Turn::Running { id, again: false };
            let pulse = Arc::<AtomicBool>::default();
            let running =
                Running { path: path.clone(), pulse: pulse.clone(), answered: Instant::now() };
            self.running.insert(id, running);
            return Some(Job { id, path, cursor: node.lend_cursor(), pulse });
        }
    }

    pub fn finish(&mut self, Done { job, result, took }: Done) {
        self.running.remove(&job.id);
        let path = job.path;
        // The path may have been removed meanwhile, and even found again.
        let Some(node) = self.nodes.get_mut(&path) else { return };
        let again = match node.turn {
            Turn::Running { id, again } if id == job.id => again,
            _ => return,
        };
        node.turn = Turn::Idle;
        let unfinished =
            job.cursor.is_some_and(|cursor| node.return_cursor(cursor)) && result.is_ok();
        if !matches!(result, Ok(Outcome::Looked(Some(_)))) && !unfinished {
            node.note_cost(took);
        }
        let failure = result.as_ref().err().filter(|error| !is_absence(error));
        self.set_failure(&path, failure.map(|error| format!("cannot be read: {error}")));
        match result {
            Ok(Outcome::Listed(entries)) => self.update_children(&path, entries),
            Ok(Outcome::Looked(Some(News::Appended(contents)))) => {
                self.sink.publish(Update::Appended(path.clone(), contents));
            }
            Ok(Outcome::Looked(Some(News::Replaced(contents)))) => {
                self.sink.publish(Update::Replaced(path.clone(), contents));
            }
            Err(error) if is_absence(&error) => self.forget_absent(&path),
            Ok(Outcome::Looked(None)) | Err(_) => {}
        }
        if again || unfinished {
            self.enqueue(&path);
        }
        if !unfinished {
            self.mark_visited(&path);
        }
    }

    /// Queues every path of `class`, and says what they cost last time.
    pub fn poll(&mut self, class: Class, now: Instant) -> Duration {
        let clock = SystemTime::now();
        let mut cost = Duration::ZERO;
        for (path, node) in &mut self.nodes {
            if node.class(now, clock) == Some(class) {
                cost += node.cost();
                if node.turn == Turn::Idle {
                    node.turn = Turn::Queued;
                    let priority = if class == Class::OtherFolders {
                        Priority::Elsewhere
                    } else {
                        node.priority()
                    };
                    self.queue.push(path.clone(), priority);
                }
            }
        }
        cost
    }

    /// Looks at `path` soon or, if it is new, at its folder.
    pub fn hint(&mut self, path: &Path) {
        let known = path.ancestors().take(2).find_map(|path| self.nodes.get_key_value(path));
        if let Some((path, _)) = known {
            self.enqueue(&path.clone());
        }
    }

    /// Marks the paths that hang, and counts the jobs that have stalled.
    pub fn check_running(&mut self, now: Instant) -> usize {
        let (mut stalled, mut hanging) = (0, Vec::new());
        for running in self.running.values_mut() {
            if running.pulse.swap(false, Ordering::Relaxed) {
                running.answered = now;
            }
            stalled += usize::from(now - running.answered > STALL);
            if now - running.answered > self.options.patience {
                hanging.push(running.path.clone());
            }
        }
        for path in hanging {
            self.set_failure(&path, Some(format!("cannot be read: {}", io::ErrorKind::TimedOut)));
            self.mark_visited(&path);
        }
        stalled
    }

    pub fn report_progress(&mut self) {
        if self.reported.loaded && self.unvisited.is_empty() {
            return;
        }
        let mut progress = Progress::default();
        for (path, (offset, len)) in
            self.nodes.iter().filter_map(|(path, node)| Some((path, node.extent()?)))
        {
            let visited = !self.unvisited.contains(path);
            progress.files += 1;
            progress.files_read += usize::from(visited);
            progress.bytes += len;
            progress.bytes_read += if visited { len } else { offset.min(len) };
        }
        self.loaded_once |= self.unvisited.is_empty();
        progress.loaded =
            self.loaded_once && progress.bytes - progress.bytes_read < NOTABLE_BACKLOG;
        if mem::replace(&mut self.reported, progress) != progress {
            self.sink.publish(Update::Progress(progress));
        }
    }

    pub fn stop_watching(&self) {
        self.tell_watcher(Message::Stop);
    }

    fn tell_watcher(&self, message: Message) {
        // It has ended if the system has no notifications to give.
        let _ = self.watches.as_ref().map(|watches| watches.send(message));
    }

    fn add(&mut self, path: Arc<Path>, node: Node) {
        let is_file = node.extent().is_some();
        self.nodes.insert(path.clone(), node);
        self.unvisited.insert(path.clone());
        self.enqueue(&path);
        if is_file {
            for folder in path.ancestors().skip(1) {
                match self.nodes.get_mut(folder).map(|node| &mut node.role) {
                    Some(Role::Folder { leads_to_runs, .. }) if !*leads_to_runs => {
                        *leads_to_runs = true
                    }
                    _ => break,
                }
            }
            self.sink.publish(Update::Replaced(path, Contents::default()));
        }
    }

    fn enqueue(&mut self, path: &Arc<Path>) {
        let Some(node) = self.nodes.get_mut(path) else { return };
        match &mut node.turn {
            Turn::Idle => {
                node.turn = Turn::Queued;
                self.queue.push(path.clone(), node.priority());
            }
            Turn::Queued => {}
            Turn::Running { again, .. } => *again = true,
        }
    }

    fn mark_visited(&mut self, path: &Path) {
        self.unvisited.remove(path);
        if self.unvisited.is_empty() {
            self.report_progress();
        }
    }

    fn set_failure(&mut self, path: &Arc<Path>, failure: Option<String>) {
        if let Some(node) = self.nodes.get_mut(path).filter(|node| node.failure != failure) {
            node.failure.clone_from(&failure);
            self.sink.publish(match failure {
                Some(message) => Update::Failing(path.clone(), message),
                None => Update::Recovered(path.clone()),
            });
        }
    }

    fn set_companions(&mut self, folder: &Arc<Path>, companions: BTreeSet<Companion>) {
        if let Some(node) = self.nodes.get_mut(folder).filter(|node| node.companions != companions)
        {
            node.companions.clone_from(&companions);
            self.sink.publish(Update::Companions(folder.clone(), companions));
        }
    }

    fn is_excluded(&self, path: &Path) -> bool {
        let relative = self.logdir.relative(path);
        let exclude = &self.options.exclude;
        !exclude.is_empty()
            && (exclude.is_match(relative)
                || path.file_name().is_some_and(|name| exclude.is_match(name)))
    }

    fn update_children(&mut self, folder: &Arc<Path>, entries: Vec<Entry>) {
        let mut wanted = None;
        let (mut present, mut companions) = (HashSet::default(), BTreeSet::new());
        for entry in entries {
            let path = match &entry {
                Entry::Folder(name) | Entry::File(name, _) => Arc::<Path>::from(folder.join(name)),
                Entry::Companion(companion) => {
                    companions.insert(*companion);
                    continue;
                }
            };
            match (self.nodes.get(&path).map(|node| &node.role), entry) {
                (Some(Role::Folder { .. }), Entry::Folder(_)) => {}
                (Some(Role::File { cursor, .. }), Entry::File(_, stamp)) => {
                    if !cursor
                        .as_ref()
                        .zip(stamp)
                        .is_some_and(|(cursor, stamp)| cursor.is_current(stamp))
                    {
                        self.enqueue(&path);
                    }
                }
                _ if self.is_excluded(&path) => continue,
                (_, Entry::File(_, stamp)) => {
                    self.remove(&path);
                    if !*wanted
                        .get_or_insert_with(|| (self.options.wanted)(&self.logdir.run_name(folder)))
                    {
                        continue;
                    }
                    self.add(path.clone(), Node::new(Role::file(stamp)));
                }
                _ => {
                    self.remove(&path);
                    let appeared = self.loaded_once.then(Instant::now);
                    self.add(path.clone(), Node::new(Role::folder(appeared)));
                }
            }
            present.insert(path);
        }
        self.set_companions(folder, companions);
        let Some(Role::Folder { children, .. }) =
            self.nodes.get_mut(folder).map(|node| &mut node.role)
        else {
            return;
        };
        let before = children.replace(present.iter().cloned().collect());
        match before {
            Some(before) => before
                .iter()
                .filter(|&child| !present.contains(child))
                .for_each(|child| self.remove(child)),
            None => self.tell_watcher(Message::Watch(folder.clone())),
        }
    }

    /// Drops what was read from `path`. Roots and folders stay on, empty: a root may come back,
    /// and a link that leads to no folder would only be found again by the next listing.
    fn forget_absent(&mut self, path: &Arc<Path>) {
        self.set_companions(path, BTreeSet::new());
        let Some(node) = self.nodes.get_mut(path) else { return };
        match &mut node.role {
            Role::Folder { children, .. } => {
                if let Some(children) = children.take() {
                    children.iter().for_each(|child| self.remove(child));
                    self.tell_watcher(Message::Unwatch(path.clone()));
                    path.parent().inspect(|parent| self.hint(parent));
                }
            }
            Role::File { cursor, .. } if node.is_root => {
                if cursor.replace(Box::default()).is_some_and(|cursor| cursor.stamp().is_some()) {
                    self.sink.publish(Update::Removed(path.clone()));
                }
            }
            Role::File { .. } => self.remove(path),
        }
    }

    /// Drops `path` and everything below it.
    fn remove(&mut self, path: &Arc<Path>) {
        let mut doomed = vec![path.clone()];
        while let Some(path) = doomed.pop() {
            self.set_failure(&path, None);
            self.set_companions(&path, BTreeSet::new());
            self.unvisited.remove(&path);
            match self.nodes.remove(&path).map(|node| node.role) {
                Some(Role::File { .. }) => self.sink.publish(Update::Removed(path)),
                Some(Role::Folder { children: Some(children), .. }) => {
                    doomed.extend(children);
                    self.tell_watcher(Message::Unwatch(path));
                }
                _ => {}
            }
        }
    }
}
