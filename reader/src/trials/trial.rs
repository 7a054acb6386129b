//! An immutable snapshot of one trial.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::aliases;
use super::index::Outline;
use super::{derived, settings};
use crate::contents::{About, CompanionFile, CompanionKind, Settings};
use crate::run::{PartKind, Restarts, Run, StoredModel};
use crate::series::Series;
use crate::source::{Stamp, path_text};
use crate::types::{Kind, RunName, Step, WallTime};
use crate::workspace::TrialEntry;

/// One training. A *metric* is the trial's name for a scalar series: see [`PartKind::metric`].
#[derive(Clone)]
pub struct Trial {
    outline: Arc<Outline>,
    /// The selected runs, by launch in order of time. It is never empty.
    members: Vec<(Arc<Run>, PartKind)>,
    /// The runs that the selection leaves out. They still give settings.
    others: Vec<Arc<Run>>,
    parts: OnceLock<Vec<Part>>,
}

/// What all launches of a trial logged in one role.
#[derive(Clone)]
pub struct Part {
    pub kind: PartKind,
    /// The launches' runs as one run, without the points that only declare a metric.
    pub run: Arc<Run>,
}

impl Part {
    /// Where `name` may be: as a metric of each part, and then as a tag.
    pub fn candidates<'p, 'n>(
        parts: &'p [Self],
        name: &'n str,
    ) -> impl Iterator<Item = (&'p Self, &'n str)> {
        let as_metric = parts.iter().filter_map(|part| Some((part, part.kind.tag(name)?)));
        as_metric.chain(parts.iter().map(move |part| (part, name)))
    }
}

impl Trial {
    /// `None` if none of its runs is selected.
    pub(crate) fn new(
        outline: &Arc<Outline>,
        run: impl Fn(&RunName) -> Option<Arc<Run>>,
        is_selected: impl Fn(&RunName) -> bool,
    ) -> Option<Self> {
        let (mut members, mut others) = (Vec::with_capacity(outline.members.len()), Vec::new());
        for (id, kind) in &outline.members {
            match is_selected(id) {
                true => members.extend(run(id).map(|run| (run, kind.clone()))),
                false => others.extend(run(id)),
            }
        }
        (!members.is_empty()).then(|| Self {
            outline: outline.clone(),
            members,
            others,
            parts: OnceLock::new(),
        })
    }

    /// One of its runs as a trial by itself, under the run's id.
    pub fn only(&self, id: &str) -> Option<Self> {
        let run = self.runs().find(|run| **run.name() == *id)?.clone();
        let applies = |folder: &Path| run.path.starts_with(folder);
        let outline = Outline {
            id: run.name().clone(),
            name: id.into(),
            automatic_name: id.into(),
            members: vec![(run.name().clone(), PartKind::Main)],
            files: self
                .outline
                .files
                .iter()
                .filter(|(_, file)| applies(&file.folder))
                .cloned()
                .collect(),
            parent: None,
            is_parent: false,
            settings: OnceLock::new(),
            entry: self.outline.entry.clone(),
            entry_ids: self.outline.entry_ids.clone(),
            aliases: self.outline.aliases.clone(),
        };
        Self::new(&outline.into(), |_| Some(run.clone()), |_| true)
    }

    /// The id of its first run, or of the folder that holds Keras's two runs. Unlike the name, it
    /// does not depend on the other trials.
    pub fn id(&self) -> &RunName {
        &self.outline.id
    }

    /// The name to show, which the user may have chosen.
    pub fn name(&self) -> &str {
        &self.outline.name
    }

    /// The name that it has if nobody renames it. Groups and colours depend only on this one.
    pub fn automatic_name(&self) -> &str {
        &self.outline.automatic_name
    }

    /// Its name and its automatic name. A pattern selects it by either.
    pub fn names(&self) -> [&str; 2] {
        [self.name(), self.automatic_name()]
    }

    /// What the workspace says about it, under its own id and those of its runs.
    pub fn entry(&self) -> &TrialEntry {
        &self.outline.entry
    }

    /// The keys in the workspace from which [`entry`](Self::entry) is made.
    pub fn entry_ids(&self) -> &[RunName] {
        &self.outline.entry_ids
    }

    /// The runs that it is made of, by launch in order of time.
    pub fn members(&self) -> &[(Arc<Run>, PartKind)] {
        &self.members
    }

    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &Arc<Run>> + Clone {
        self.members.iter().map(|(run, _)| run)
    }

    pub fn run_ids(&self) -> Vec<RunName> {
        self.runs().map(|run| run.name().clone()).collect()
    }

    /// The main part comes first, and the results and derived series last.
    pub fn parts(&self) -> &[Part] {
        self.parts.get_or_init(|| {
            let mut by_kind = BTreeMap::<_, Vec<&Arc<Run>>>::new();
            // If the selection leaves out the logger that wins, the other repeats nothing.
            let has_winner = self.members.iter().any(|(_, kind)| !kind.is_other_logger());
            let first_format = self.members[0].0.format();
            for (run, kind) in &self.members {
                let is_main = !has_winner && run.format() == first_format;
                let kind = if is_main { &PartKind::Main } else { kind };
                // Two calls of `add_scalars` may use the same key.
                let tag =
                    run.logged_tags().next().filter(|_| matches!(kind, PartKind::ScalarKey(_)));
                by_kind.entry((kind, tag)).or_default().push(run);
            }
            let part = |((kind, _), runs): ((&PartKind, _), Vec<_>)| Part {
                kind: kind.clone(),
                run: Run::part(&runs, kind),
            };
            let mut parts = by_kind.into_iter().map(part).collect();
            aliases::apply(&mut parts, &self.outline.aliases);
            if let Some(formulas) = &self.members[0].0.formulas {
                derived::add_parts(&mut parts, formulas, self.start_time());
            }
            parts
        })
    }

    pub fn settings(&self) -> &Settings {
        static NONE: Settings = Settings::new();
        let merged = self.outline.settings.get_or_init(|| {
            let is_alone = self.outline.members.len() == 1 && self.outline.files.is_empty();
            if is_alone && self.runs().next().is_some_and(|run| settings::are_as_logged(run)) {
                return None;
            }
            let files: Vec<_> = self.outline.files.iter().map(|(_, file)| file.clone()).collect();
            // A table knows few settings, and would make trials differ by whether they have one.
            let has_settings = |run: &Arc<Run>| {
                !run.is_table() && (run.has_hparams() || run.settings_texts().next().is_some())
            };
            let skips_tables = self.runs().any(has_settings);
            let runs = self.others.iter().chain(self.by_priority());
            let runs = runs.filter(|run| !(skips_tables && run.is_table()));
            Some(settings::merged(settings::logged(runs.map(|run| &**run)), &files))
        });
        let logged = || self.runs().flat_map(|run| settings::records(run)).next().unwrap_or(&NONE);
        merged.as_ref().unwrap_or_else(logged)
    }

    /// The model's file, if the trial is nothing but a model that the user named.
    pub fn as_model(&self) -> Option<StoredModel> {
        let (path, contents) = self.members[0].0.files.first_key_value()?;
        let stamp = contents.model?;
        Some(StoredModel { path: path.clone(), stamp, name: path_text(path.file_name()?) })
    }

    /// The model files beside its logs, the newest first.
    pub fn models(&self) -> Vec<StoredModel> {
        let files = self.outline.files.iter().filter(|(_, file)| file.kind == CompanionKind::Model);
        let describe = |(path, file): &(Arc<Path>, Arc<CompanionFile>)| {
            let name = path_text(path.strip_prefix(&file.folder).ok()?);
            Some(StoredModel { path: path.clone(), stamp: file.stamp?, name })
        };
        let mut models: Vec<_> = files.filter_map(describe).collect();
        models.sort_by_key(|model| Reverse(model.stamp.modified));
        models
    }

    /// Changes when a settings or model file beside its logs does.
    pub fn companion_stamps(&self) -> impl Iterator<Item = Stamp> {
        self.outline.files.iter().filter_map(|(_, file)| file.stamp)
    }

    /// What its trackers record about it.
    pub fn about(&self) -> About {
        let mut about = About::default();
        self.by_priority().filter(|run| run.is_foreign()).for_each(|run| about.merge(run.about()));
        let files = || self.runs().flat_map(|run| run.files.values());
        about.summary.retain(|name, _| files().all(|file| !file.tags.contains_key(name.as_str())));
        about
    }

    /// Its runs, so that a later one overrides an earlier one.
    fn by_priority(&self) -> impl Iterator<Item = &Arc<Run>> {
        let of =
            |others| self.members.iter().filter(move |(_, kind)| kind.is_other_logger() == others);
        of(true).chain(of(false)).map(|(run, _)| run)
    }

    /// The formats of its runs. The one that wins comes first.
    pub fn formats(&self) -> Vec<&'static str> {
        let formats: indexmap::IndexSet<_> = self.runs().map(|run| run.format()).collect();
        formats.into_iter().collect()
    }

    /// Whether any of its runs is made neither of event files nor of a model file.
    pub fn has_other_formats(&self) -> bool {
        self.runs().any(|run| run.is_foreign())
    }

    /// The name of the trial that it is nested in.
    pub fn parent(&self) -> Option<&str> {
        self.outline.parent.as_deref()
    }

    /// Whether other trials are nested in it.
    pub fn is_parent(&self) -> bool {
        self.outline.is_parent
    }

    /// The store's revision when one of its runs last changed.
    pub fn revision(&self) -> u64 {
        self.runs().map(|run| run.revision()).max().unwrap_or(0)
    }

    pub fn is_stale(&self) -> bool {
        self.runs().any(|run| run.is_stale())
    }

    pub fn start_time(&self) -> Option<WallTime> {
        self.runs().filter_map(|run| run.start_time()).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    pub fn last_time(&self) -> Option<WallTime> {
        self.runs().filter_map(|run| run.last_time()).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// A second logger may count steps in its own way, so its step is used only if there is no other.
    pub fn current_step(&self) -> Option<Step> {
        let step = |part: &Part| Some((!part.kind.is_other_logger(), part.run.current_step()?));
        Some(self.parts().iter().filter_map(step).max()?.1)
    }

    /// The selected metrics, sorted.
    pub fn metrics(&self) -> BTreeSet<Cow<'_, str>> {
        let parts = self.parts().iter();
        parts
            .flat_map(|part| part.run.tags(&Kind::Scalars).iter().map(|tag| part.kind.metric(tag)))
            .collect()
    }

    /// The first part that holds `name`, and its tag there. The name is a metric or, failing that,
    /// a tag as it was logged. An alias finds the series under its new name.
    pub fn find<'t: 'n, 'n>(&'t self, kind: &Kind, name: &'n str) -> Option<(&'t Part, &'n str)> {
        let renamed = || self.outline.aliases.tag_of(name).filter(|_| self.has_logged(name));
        self.find_exactly(kind, name).or_else(|| self.find_exactly(kind, renamed()?))
    }

    fn has_logged(&self, tag: &str) -> bool {
        self.runs().any(|run| run.files.values().any(|file| file.tags.contains_key(tag)))
    }

    fn find_exactly<'a>(&self, kind: &Kind, name: &'a str) -> Option<(&Part, &'a str)> {
        Part::candidates(self.parts(), name).find(|(part, tag)| part.run.has(kind, tag))
    }

    pub fn series(&self, metric: &str, restarts: Restarts) -> Option<Series<'_>> {
        let (part, tag) = self.find(&Kind::Scalars, metric)?;
        Some(Series::of(&part.run, tag, restarts))
    }

    /// The series that a chart of `name` draws, each as its part and its tag there. A tag that
    /// several parts logged, such as Keras's `epoch_loss`, gives a series for each.
    pub fn charted<'t: 'n, 'n>(&'t self, name: &'n str) -> Vec<(&'t Part, &'n str)> {
        let has_curve =
            |part: &&Part| part.kind != PartKind::Results && part.run.has(&Kind::Scalars, name);
        let logged: Vec<_> =
            self.parts().iter().filter(has_curve).map(|part| (part, name)).collect();
        if logged.is_empty() { Vec::from_iter(self.find(&Kind::Scalars, name)) } else { logged }
    }

    /// The id of the run that `part` logged to at `time`.
    pub fn run_at(&self, part: &Part, time: WallTime) -> &RunName {
        let mut runs = self.runs().filter(|run| part.run.includes(run));
        let first = runs.clone().next().unwrap_or(&self.members[0].0);
        runs.rfind(|run| run.start_time().is_some_and(|start| start <= time))
            .unwrap_or(first)
            .name()
    }
}
