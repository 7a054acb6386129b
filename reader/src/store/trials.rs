//! The store's trials, and the runs that the selection keeps. Both are derived when they are asked
//! for, and again only after a change that could affect them.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use super::{State, Store};
use crate::contents::Contents;
use crate::run::{Run, Selection};
use crate::sync::lock;
use crate::trials::{COMPARED_POINTS, Index, Outline, Trial, runs_to_read, selected_runs};
use crate::types::RunName;

pub(super) struct Derived {
    /// The state's `outline_revision` that this was derived from.
    revision: u64,
    pub index: Index,
    /// `None` if every run is selected.
    selected: Option<HashSet<RunName>>,
    kept: Option<Arc<HashSet<RunName>>>,
}

impl Derived {
    pub fn selects(&self, run: &str) -> bool {
        self.selected.as_ref().is_none_or(|selected| selected.contains(run))
            && self.kept.as_ref().is_none_or(|kept| kept.contains(run))
    }

    /// Whether `run` is a table that repeats selected event files, and was not asked for by its id.
    pub fn is_repeat(&self, run: &str, selection: &Selection) -> bool {
        let original = self.index.repeated_events.get(run);
        original.is_some_and(|original| self.selects(original))
            && selection.runs.patterns().all(|pattern| pattern.text() != run)
    }

    fn is_current(&self, state: &State) -> bool {
        let is_unchanged = |(id, revision): &(RunName, u64)| {
            state.runs.get(id).is_some_and(|run| run.revision() == *revision)
        };
        self.revision == state.outline_revision && self.index.watched.iter().all(is_unchanged)
    }

    fn trial(&self, outline: &Arc<Outline>, state: &State) -> Option<Trial> {
        Trial::new(outline, |id| state.runs.get(id).cloned(), |id| self.selects(id))
    }
}

impl Store {
    /// The trials, in order of id. A hidden one is left out, unless the selection names it exactly.
    pub fn trials(&self) -> Vec<Trial> {
        self.trials_and_hidden().0
    }

    /// [`trials`](Self::trials), and those that it leaves out because they are hidden.
    pub fn trials_and_hidden(&self) -> (Vec<Trial>, Vec<Trial>) {
        let (mut trials, derived) = (self.all_trials(), self.derived());
        let patterns = self.selection().runs.patterns();
        let named = patterns.filter_map(|pattern| Some(&derived.index.find(pattern.text())?.id));
        let named: HashSet<_> = named.collect();
        let is_left_out = |trial: &mut Trial| trial.entry().hidden && !named.contains(trial.id());
        let hidden = trials.extract_if(.., is_left_out).collect();
        (trials, hidden)
    }

    /// The trials, hidden or not, in order of id.
    pub fn all_trials(&self) -> Vec<Trial> {
        let (derived, state) = (self.derived(), self.lock());
        derived.index.outlines.iter().filter_map(|outline| derived.trial(outline, &state)).collect()
    }

    /// The trial with this name or id, or with a run that has this id. It may be hidden.
    pub fn trial(&self, key: &str) -> Option<Trial> {
        self.trials_named([key]).pop()
    }

    /// Like [`trial`](Self::trial), for several keys. A key that names nothing is skipped.
    pub fn trials_named(&self, keys: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Trial> {
        let (derived, state) = (self.derived(), self.lock());
        let mut seen = HashSet::default();
        let outlines = keys.into_iter().filter_map(|key| derived.index.find(key.as_ref()));
        let distinct = outlines.filter(|outline| seen.insert(&outline.id));
        distinct.filter_map(|outline| derived.trial(outline, &state)).collect()
    }

    /// The names of all trials, selected or not.
    pub fn trial_names(&self) -> Vec<String> {
        self.derived().index.outlines.iter().map(|outline| outline.name.clone()).collect()
    }

    /// Ingest can go on publishing while this derives, since it works on a snapshot.
    pub(super) fn derived(&self) -> Arc<Derived> {
        let mut cached = lock(&self.derived);
        let state = self.lock();
        if let Some(derived) = cached.as_ref().filter(|derived| derived.is_current(&state)) {
            return derived.clone();
        }
        let (revision, files) = (state.outline_revision, state.companions.clone());
        let runs: Vec<_> = state.runs.values().cloned().collect();
        let kept = state.kept.clone();
        let workspace = state.workspace.clone();
        drop(state);
        let (started, selection) = (std::time::Instant::now(), self.selection());
        let index = Index::new(
            &Vec::from_iter(runs.iter().map(|run| &**run)),
            &files,
            &workspace,
            !selection.no_join,
        );
        let selected = (!selection.runs.is_empty()).then(|| selected_runs(&index, selection));
        let (trials, took) = (index.outlines.len(), started.elapsed());
        tracing::debug!(runs = runs.len(), trials, ?took, "derived the trials");
        cached.insert(Derived { revision, index, selected, kept }.into()).clone()
    }

    pub(super) fn paths_to_read(&self) -> HashSet<Arc<Path>> {
        let derived = self.derived();
        let runs: Vec<_> = self.lock().runs.values().cloned().collect();
        let runs: Vec<&Run> = runs.iter().map(|run| &**run).collect();
        runs_to_read(&runs, &derived.index, self.selection())
            .iter()
            .map(|run| run.path.clone())
            .collect()
    }
}

/// Whether appending `later` could change which trials there are, or their names or settings.
/// More points of a curve cannot, except in the runs that the index watches. Its first few can, if
/// `has_other_formats`, since they show which two loggers recorded one training.
pub(super) fn changes_outline(
    earlier: &Contents,
    later: &Contents,
    has_other_formats: bool,
) -> bool {
    let first_points = if has_other_formats { COMPARED_POINTS } else { 2 };
    let ([added], Some(last)) = (&later.attempts[..], earlier.attempts.last()) else { return true };
    !later.settings.is_empty()
        || later.about.renames(&earlier.about)
        || !added.declared.is_empty()
        || later
            .settings_texts
            .iter()
            .any(|(tag, text)| earlier.settings_texts.get(tag) != Some(text))
        || later.tags.keys().any(|tag| !earlier.tags.contains_key(tag))
        || added
            .scalars
            .keys()
            .any(|tag| last.scalars.get(tag).is_none_or(|column| column.count() < first_points))
}
