//! What differs for a run that is not made of event files.

use std::path::Path;
use std::time::SystemTime;

use super::{Derivation, Restarts, Run};
use crate::contents::About;
use crate::format::{EVENTS, TABLE_FORMATS};
use crate::types::WallTime;

impl Run {
    /// The name of its log format.
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// Whether it is made neither of event files nor of a model file.
    pub(crate) fn is_foreign(&self) -> bool {
        self.format != EVENTS && self.files.values().all(|file| file.model.is_none())
    }

    /// Whether it is one file of rows, which a trainer wrote among its other outputs.
    pub(crate) fn is_table(&self) -> bool {
        TABLE_FORMATS.contains(&self.format)
    }

    /// Whether it lies in a tracker's own store, so that its path was not chosen by a user.
    pub(crate) fn is_stored(&self) -> bool {
        self.is_foreign() && !self.is_table()
    }

    /// The folder that its settings files would lie in.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().filter(|_| self.is_table()).unwrap_or(&self.path)
    }

    pub fn about(&self) -> &About {
        self.cache.about.get_or_init(|| {
            let mut about = Box::<About>::default();
            self.ordered().iter().for_each(|(_, file)| about.merge(&file.about));
            about
        })
    }

    /// Whether the steps of `tag` only count samples, as those of system statistics do.
    pub fn is_sampled(&self, tag: &str) -> bool {
        match self.derivation_of(tag).map(Derivation::sparsest) {
            Some(input) => input.run.is_sampled(&input.tag),
            None => self.format != EVENTS && self.about().sampled.contains(tag),
        }
    }

    /// A new launch counts its samples from the start again, which supersedes nothing.
    pub(crate) fn restarts_of(&self, tag: &str, restarts: Restarts) -> Restarts {
        if self.is_sampled(tag) { Restarts::KeepAll } else { restarts }
    }

    /// When it last sampled a series. That goes on while a slow training logs nothing else.
    pub(crate) fn last_sample_time(&self) -> Option<WallTime> {
        let columns =
            self.attempts().filter(|_| self.format != EVENTS).flat_map(|(_, one)| &one.scalars);
        let sampled = columns.filter(|(tag, _)| self.is_sampled(tag));
        let times = sampled.filter_map(|(_, column)| column.last().wall_time.known());
        times.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// When its files were last modified, unless they are event files.
    pub(crate) fn modified(&self) -> Option<WallTime> {
        let files = self.files.values().filter(|_| self.is_foreign());
        let latest = files.filter_map(|file| file.modified).max()?;
        Some(WallTime(latest.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs_f64()))
    }

    /// Of the files that each repeat the whole history, keeps the one that goes furthest.
    pub(crate) fn choose_snapshot(&mut self) {
        self.outdated.extend(self.files.extract_if(.., |_, file| file.snapshot.is_some()));
        let furthest = self.outdated.iter().max_by_key(|(_, file)| file.snapshot);
        let path = furthest.map(|(path, _)| path.clone());
        self.files.extend(path.and_then(|path| self.outdated.remove_entry(&path)));
    }
}
