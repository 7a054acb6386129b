//! Adds and drops paths, as the listings of their folders show them.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use super::Tree;
use crate::ingest::node::{Node, NodeKind};
use crate::ingest::update::Update;
use crate::source::{Entry, PluginFile, Stamp, path_text};

impl Tree {
    pub(super) fn update_children(
        &mut self,
        folder: &Arc<Path>,
        entries: Vec<Entry>,
        now: Instant,
    ) {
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
            None => self.watch_new(folder),
        }
    }

    /// `file` is `None` for a folder, and else holds the stamp. Returns false for a skipped path.
    pub(super) fn update_child(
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
                    Some(stamp) => Node::file(self.cursor_of(path), stamp),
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

    /// Drops what was read from `path`. Roots and folders stay in the tree, empty: a root may come
    /// back, and a link that leads to no folder would only be found again by the next listing.
    pub(super) fn forget_absent(&mut self, path: &Arc<Path>) {
        self.set_plugin_files(path, BTreeSet::new());
        self.set_parts(path, 0, HashSet::default());
        let cursor = self.nodes.get(path).filter(|node| node.is_root).map(|_| self.cursor_of(path));
        let Some(node) = self.nodes.get_mut(path) else { return };
        match &mut node.kind {
            NodeKind::Folder { children, .. } => {
                if let Some(children) = children.take() {
                    children.iter().for_each(|child| self.remove(child));
                    self.unwatch(path);
                    path.parent().inspect(|parent| self.notify(parent));
                }
            }
            NodeKind::File(file) if node.is_root => {
                file.cursor = cursor;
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
            self.forget_choices(&path);
            if let Some(NodeKind::Folder { children: Some(children), .. }) =
                self.nodes.remove(&path).map(|node| node.kind)
            {
                pending.extend(children);
                self.unwatch(&path);
            }
        }
    }
}
