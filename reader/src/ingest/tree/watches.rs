//! Chooses the folders to get notifications for. All of a user's programs share one limit on
//! watches, so only folders with live logs get one, and a few of the most recent others.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::Tree;
use crate::ingest::node::{LIVE_FOR, NodeKind};
use crate::ingest::polling::Now;
use crate::ingest::watcher::Message;

/// Up to this many folders are watched although they are idle, so a small logdir is watched whole.
const IDLE_WATCHES: usize = 64;
const REVIEW_PERIOD: Duration = Duration::from_secs(30);

pub(super) struct Watches {
    limit: usize,
    pub folders: HashSet<Arc<Path>>,
    /// Whether some folder has gone without a watch.
    has_refused: bool,
    reviewed: Option<Instant>,
}

impl Watches {
    pub fn new(limit: usize) -> Self {
        Self { limit, folders: HashSet::default(), has_refused: false, reviewed: None }
    }
}

impl Tree {
    /// For a folder that has been listed for the first time. While loading, it is not yet known
    /// which folders are live.
    pub(super) fn watch_new(&mut self, folder: &Arc<Path>) {
        let limit = self.watches.limit;
        match self.nodes.get(folder).is_some_and(|node| node.is_root) {
            true => self.watch(folder, usize::MAX),
            false if self.loaded_once => self.watch(folder, limit),
            false => self.watch(folder, limit.min(IDLE_WATCHES)),
        }
    }

    /// For a log that has changed.
    pub(super) fn watch_folder_of(&mut self, log: &Path) {
        if let Some((folder, _)) = log.parent().and_then(|path| self.nodes.get_key_value(path)) {
            self.watch(&folder.clone(), self.watches.limit);
        }
    }

    fn watch(&mut self, folder: &Arc<Path>, limit: usize) {
        if self.watches.folders.len() >= limit {
            self.watches.has_refused |= !self.watches.folders.contains(folder);
        } else if self.watches.folders.insert(folder.clone()) {
            self.watcher.send(Message::Watch(folder.clone()));
        }
    }

    pub(super) fn unwatch(&mut self, folder: &Arc<Path>) {
        if self.watches.folders.remove(folder) {
            self.watcher.send(Message::Unwatch(folder.clone()));
        }
    }

    /// Moves the watches to the folders that have changed most recently.
    pub fn review_watches(&mut self, now: Now) {
        let Watches { limit, ref folders, has_refused, reviewed } = self.watches;
        let is_due = self.loaded_once && reviewed.is_none_or(|at| now.instant - at > REVIEW_PERIOD);
        if !is_due || limit == 0 || !(has_refused || folders.len() > IDLE_WATCHES) {
            return;
        }
        self.watches.reviewed = Some(now.instant);
        let mut ranked = Vec::from_iter(self.idle_times(now));
        ranked.sort_unstable_by_key(|(folder, idle)| (*idle, folder.as_os_str().len()));
        let live = ranked.partition_point(|(_, idle)| *idle < LIVE_FOR);
        let chosen = ranked.into_iter().take(live.max(IDLE_WATCHES).min(limit));
        let chosen: HashSet<_> = chosen.map(|(folder, _)| folder).collect();
        let dropped = Vec::from_iter(self.watches.folders.difference(&chosen).cloned());
        dropped.iter().for_each(|folder| self.unwatch(folder));
        chosen.iter().for_each(|folder| self.watch(folder, usize::MAX));
    }

    /// For each folder that exists, the time since it appeared or a log below it changed.
    fn idle_times(&self, now: Now) -> HashMap<Arc<Path>, Duration> {
        let mut times = HashMap::<Arc<Path>, Duration>::default();
        for (path, node) in &self.nodes {
            let idle = if node.is_root { Duration::ZERO } else { node.idle_time(now) };
            let is_folder = match &node.kind {
                NodeKind::Folder { children: None, .. } => continue,
                kind => matches!(kind, NodeKind::Folder { .. }),
            };
            let above = path.ancestors().skip(usize::from(!is_folder));
            for (folder, _) in above.map_while(|folder| self.nodes.get_key_value(folder)) {
                match times.get(folder) {
                    Some(&known) if known <= idle => break,
                    _ => times.insert(folder.clone(), idle),
                };
            }
        }
        times
    }
}
