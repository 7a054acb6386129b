//! Decides which of the files that were found are read. The others stay dormant until they are needed.

use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use foldhash::{HashMap, HashSet};

use super::Tree;
use super::guesses::Guesses;
use super::snapshots::Snapshots;
use crate::contents::Contents;
use crate::format::guessing::{least_likeness, likeness};
use crate::format::{Change, Edit};
use crate::ingest::node::{JobState, Node, NodeKind};
use crate::source::{Entry, path_text};

#[derive(Default)]
pub(super) struct Choices {
    /// The dormant settings and model files, by the folder that they describe.
    waiting_companions: HashMap<PathBuf, HashSet<Arc<Path>>>,
    /// The dormant logs, which `--run` seems to leave out.
    unselected: HashSet<Arc<Path>>,
    /// Whether paths were found since the sink was last asked about `unselected`.
    found_more: bool,
    snapshots: Snapshots,
    guesses: Guesses,
}

impl Tree {
    pub(super) fn add(&mut self, path: Arc<Path>, mut node: Node) {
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
                    self.choices
                        .waiting_companions
                        .entry(folder.into())
                        .or_default()
                        .insert(path.clone()),
                ),
            }
            return;
        }
        if self.logdir.is_guess(&path) {
            self.nodes.entry(path.clone()).and_modify(|node| node.is_guess = true);
            return self.wake(&path);
        }
        tracing::debug!(file = path_text(&path), format = format.name(), "found a log");
        if let Some(snapshot) = format.snapshot_of(&path) {
            self.mark_folders_above_log(&snapshot.0);
            let outranked = self.choices.snapshots.add(snapshot, path.clone());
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
        self.choices.unselected.insert(path.clone());
        self.choices.found_more = true;
    }

    pub(super) fn has_runs(&self, path: &Path) -> bool {
        let kind = self.nodes.get(path).map(|node| &node.kind);
        matches!(kind, Some(NodeKind::File(file)) if !file.runs.is_empty())
    }

    /// Counts a file that was opened on a guess as a log, and opens more files of its folder.
    pub(super) fn confirm_guess(&mut self, log: &Path, now: Instant) {
        self.nodes.entry(log.into()).and_modify(|node| node.is_guess = false);
        self.mark_folders_above_log(log);
        let Some(folder) = log.parent() else { return };
        for (name, stamp) in self.choices.guesses.more(folder) {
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
    pub(super) fn limit_guesses(&mut self, folder: &Path, entries: Vec<Entry>) -> Vec<Entry> {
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
        let least = least_likeness(folder, &kept, guesses.len());
        guesses.retain(|(name, _)| likeness(name) >= least);
        let chosen = self.choices.guesses.choose(folder, guesses, logs).into_iter();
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
            let waiting = self.choices.waiting_companions.remove(folder);
            waiting.iter().flatten().for_each(|file| self.wake(file));
        }
    }

    /// Starts to read a dormant path. Loading is not over until it has been read.
    fn wake(&mut self, path: &Arc<Path>) {
        if let Some(node) = self.nodes.get_mut(path).filter(|node| node.job == JobState::Dormant) {
            (node.job, self.choices.found_more) = (JobState::Idle, true);
            self.unvisited.insert(path.clone());
            self.enqueue(path);
        }
    }

    /// Takes back what was read from a file, and reads it no more unless it is woken.
    fn put_to_sleep(&mut self, path: &Arc<Path>) {
        self.remove_from_runs(path);
        self.set_failure(path, None);
        self.unvisited.remove(path);
        let cursor = self.cursor_of(path);
        if let Some(node) = self.nodes.get_mut(path) {
            *node = Node::file(cursor, None);
            (node.job, node.is_companion) = (JobState::Dormant, true);
        }
    }

    /// Reads the logs that `--run` seemed to leave out, and that the logs read so far have shown to
    /// belong to a selected trial.
    pub(super) fn wake_wanted(&mut self) {
        if self.choices.unselected.is_empty() || !mem::take(&mut self.choices.found_more) {
            return;
        }
        let (wanted, formats) = (self.sink.wanted_later(), self.logdir.formats);
        let is_wanted = |file: &Arc<Path>| {
            formats.of(file).run_of(file).is_some_and(|run| wanted.contains(run))
        };
        let files: Vec<_> = self.choices.unselected.extract_if(is_wanted).collect();
        files.iter().for_each(|file| self.wake(file));
    }

    /// For a path that is about to be dropped. An outranked snapshot takes its place.
    pub(super) fn forget_choices(&mut self, path: &Arc<Path>) {
        self.choices.unselected.remove(path);
        self.choices.guesses.forget(path);
        self.choices.waiting_companions.remove(&**path);
        if self.nodes.get_mut(path).and_then(Node::as_file).is_some()
            && let Some(snapshot) = self.logdir.format_of(path).snapshot_of(path)
            && let Some(next) = self.choices.snapshots.remove(snapshot, path.clone())
        {
            self.wake(&next);
        }
    }
}
