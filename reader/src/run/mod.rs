//! An immutable snapshot of one run: what each of its files holds.

mod aliases;
mod axes;
mod declarations;
mod derivation;
mod graphs;
mod history;
mod meshes;
mod model_file;
mod part;
mod problems;
mod read_pool;
pub(crate) mod restarts;
mod selection;
mod tally;
mod tracker;
mod values;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

pub use self::axes::DeclaredAxis;
use self::axes::Moved;
use self::declarations::CleanedColumns;
pub(crate) use self::derivation::{Derivation, Input};
pub use self::graphs::LoggedGraph;
pub(crate) use self::history::History;
pub use self::model_file::{OpenFile, StoredModel};
pub use self::part::PartKind;
pub use self::problems::Problem;
pub(crate) use self::read_pool::ReadPool;
pub use self::restarts::Restarts;
pub use self::selection::{Filter, Selection, Unit};
pub use self::tally::Tally;
pub use self::values::{Located, ValueReader};
use crate::contents::{About, Attempt, Column, Contents, Item, Memory, Status, TagInfo};
use crate::format::EVENTS;
use crate::formula::Formulas;
use crate::types::{Kind, RunName, Step, Tag, WallTime};

/// The longest plausible time, in seconds, from opening a file to logging the first value.
const MAX_START_DELAY: f64 = 86_400.0;

#[derive(Clone)]
pub struct Run {
    name: RunName,
    /// The path that the name was made from.
    pub(crate) path: Arc<Path>,
    pub(crate) context: Arc<Context>,
    format: &'static str,
    revision: u64,
    pub(crate) stale: bool,
    pub(crate) files: BTreeMap<Arc<Path>, Arc<Contents>>,
    /// Files that repeat the history which one of `files` holds.
    pub(crate) outdated: BTreeMap<Arc<Path>, Arc<Contents>>,
    /// In a part: the declared axes whose values have become steps.
    step_axes: BTreeSet<Tag>,
    /// In a part: the renamed tags that the selection keeps under their logged names.
    selected_aliases: BTreeSet<Tag>,
    /// Set if this is a part of a trial, which leaves out the points that only declare a metric.
    part: Option<PartKind>,
    /// The workspace's derived series, which its trial gets.
    pub(crate) formulas: Option<Arc<Formulas>>,
    /// Set if this is the part of a trial that holds a derived series.
    derivation: Option<Arc<Derivation>>,
    cache: Cache,
}

/// What is derived from a run's files when it is first asked for.
#[derive(Clone, Default)]
struct Cache {
    ordered: OnceLock<Vec<(Arc<Path>, Arc<Contents>)>>,
    tags: OnceLock<BTreeMap<Kind, Vec<Tag>>>,
    cleaned: OnceLock<CleanedColumns>,
    histories: OnceLock<Vec<History>>,
    about: OnceLock<Box<About>>,
    moved: OnceLock<Option<Box<Moved>>>,
}

/// What the runs of a store share.
pub(crate) struct Context {
    pub values: ValueReader,
    pub selection: Selection,
    pub memory: Arc<Memory>,
}

impl Run {
    pub(crate) fn new(
        name: RunName,
        path: Arc<Path>,
        format: &'static str,
        context: Arc<Context>,
    ) -> Self {
        let (revision, stale, files, outdated, step_axes, part) = Default::default();
        let (formulas, derivation, cache) = Default::default();
        Self {
            name,
            path,
            format,
            context,
            revision,
            stale,
            files,
            outdated,
            step_axes,
            selected_aliases: BTreeSet::new(),
            part,
            formulas,
            derivation,
            cache,
        }
    }

    fn without_files(&self) -> Self {
        Self::new(self.name.clone(), self.path.clone(), self.format, self.context.clone())
    }

    /// The parts of several trials as one, under the id of the first. `runs` must not be empty.
    pub fn joined(runs: &[&Arc<Self>]) -> Arc<Self> {
        let derivations: Vec<_> = runs.iter().filter_map(|run| run.derivation.as_deref()).collect();
        if !derivations.is_empty() {
            return Self::of_derivation(Derivation::joined(&derivations));
        }
        Self::part(runs, runs[0].part.as_ref().unwrap_or(&PartKind::Main))
    }

    /// Several runs as one part of a trial.
    pub(crate) fn part(runs: &[&Arc<Self>], kind: &PartKind) -> Arc<Self> {
        let first = runs[0];
        let is_plain = || !first.attempts().any(|(_, attempt)| declarations::may_declare(attempt));
        if runs.len() == 1 && *kind == PartKind::Main && is_plain() && first.moved().is_none() {
            return first.clone();
        }
        let (mut files, mut step_axes) = (BTreeMap::new(), BTreeSet::new());
        for run in runs {
            let moved = run.part.is_none().then(|| run.moved()).flatten();
            files.extend(moved.map_or(run.ordered(), |moved| &moved.files).iter().cloned());
            step_axes.extend(moved.map_or(&run.step_axes, |moved| &moved.axes).iter().cloned());
        }
        Arc::new(Self {
            revision: runs.iter().map(|run| run.revision).max().unwrap_or(0),
            stale: runs.iter().any(|run| run.stale),
            files,
            step_axes,
            selected_aliases: runs.iter().flat_map(|run| &run.selected_aliases).cloned().collect(),
            part: Some(kind.clone()),
            ..first.without_files()
        })
    }

    /// Whether `other` is this run, or one of those that were joined into it.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        other.files.keys().next().is_some_and(|file| self.files.contains_key(file))
    }

    /// Prepares `run` for a change. It is copied first if a query still holds it.
    pub(crate) fn edit(run: &mut Arc<Self>, revision: u64) -> &mut Self {
        let run = Arc::make_mut(run);
        (run.revision, run.cache) = (revision, Cache::default());
        run
    }

    pub fn name(&self) -> &RunName {
        &self.name
    }

    /// The store's revision when this run last changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether one of its files or folders fails or hangs, so that the run may be out of date.
    pub fn is_stale(&self) -> bool {
        self.stale
    }

    /// Reads values from the files of this run, or of any other run in its store.
    pub fn values(&self) -> &ValueReader {
        &self.context.values
    }

    /// The wall time of its first record.
    pub fn first_record_time(&self) -> Option<WallTime> {
        let times = self.files.values().filter_map(|file| file.first_time);
        times.filter(|time| time.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// When it began: at its first record, as a rule. A program can give its values times of its own, which
    /// have nothing to do with the time at which it opened the file. Then the first value counts.
    pub fn start_time(&self) -> Option<WallTime> {
        let times = self.files.values().filter_map(|file| {
            let first_value = file.attempts.iter().find_map(|attempt| Some(attempt.span?.0));
            let is_same_clock = |opened: &WallTime| {
                first_value
                    .is_none_or(|value| (0.0..MAX_START_DELAY).contains(&(value.0 - opened.0)))
            };
            file.first_time.filter(is_same_clock).or(first_value)
        });
        times.filter(|time| time.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The latest wall time of its values.
    pub fn last_time(&self) -> Option<WallTime> {
        let ends = self.attempts().filter_map(|(_, attempt)| Some(attempt.span?.1));
        ends.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// How far the last attempt that wrote scalars has got.
    pub fn current_step(&self) -> Option<Step> {
        let furthest = |(_, attempt): (_, &Attempt)| {
            let columns = attempt.scalars.iter().filter(|(tag, _)| self.counts_steps(tag));
            columns.map(|(_, column)| column.last().step).max()
        };
        self.attempts().filter_map(furthest).last()
    }

    /// Whether the steps of `tag` show how far the training has got.
    pub fn counts_steps(&self, tag: &str) -> bool {
        match self.step_axes.is_empty() {
            true => !self.is_sampled(tag),
            false => matches!(self.declared_axis(tag), Some(DeclaredAxis::Steps(_))),
        }
    }

    /// The mean time in seconds between two points of the last attempt's most frequent tag.
    pub fn logging_interval(&self) -> Option<f64> {
        let attempts = self.attempts().map(|(_, attempt)| attempt);
        let columns = attempts.filter(|attempt| !attempt.is_empty()).last()?.scalars.values();
        let intervals = columns.filter(|column| column.count() > 1).map(|column| {
            (column.last().wall_time.0 - column.first().wall_time.0) / (column.count() - 1) as f64
        });
        intervals.filter(|interval| interval.is_finite()).reduce(f64::min)
    }

    /// How the run ended, according to the last of its files that says.
    pub fn status(&self) -> Option<Status> {
        self.ordered().iter().rev().find_map(|(_, file)| file.status)
    }

    /// The selected tags of each kind that it has, sorted.
    pub fn tags_by_kind(&self) -> &BTreeMap<Kind, Vec<Tag>> {
        self.cache.tags.get_or_init(|| {
            let mut tags = BTreeMap::<Kind, Vec<Tag>>::new();
            for (index, (_, attempt)) in self.attempts().enumerate() {
                let is_shown = |tag: &&Tag| {
                    self.part.is_none() || self.results_of(index, attempt, tag).is_some()
                };
                let scalars = attempt.scalars.keys().filter(is_shown);
                tags.entry(Kind::Scalars).or_default().extend(scalars.cloned());
                for (kind, tag) in attempt.items.keys() {
                    tags.entry(kind.clone()).or_default().push(tag.clone());
                }
            }
            for (_, (kind, tag, _)) in self.attachments() {
                tags.entry(kind.clone()).or_default().push(tag.clone());
            }
            tags.extend(self.derivation.iter().map(|one| (Kind::Scalars, vec![one.name.clone()])));
            tags.retain(|_, tags| {
                tags.sort();
                tags.dedup();
                tags.retain(|tag| self.selects(tag));
                tags.shrink_to_fit();
                !tags.is_empty()
            });
            tags
        })
    }

    /// The selected tags of one kind, sorted.
    pub fn tags(&self, kind: &Kind) -> &[Tag] {
        self.tags_by_kind().get(kind).map_or(&[], Vec::as_slice)
    }

    /// The tags of each attempt, selected or not: its scalars in the order of logging, then its
    /// other kinds. A tag is repeated for each attempt that has it. A derived series counts too.
    pub fn logged_tags(&self) -> impl Iterator<Item = (&Kind, &Tag)> {
        let logged = self.attempts().flat_map(|(_, attempt)| {
            let scalars = attempt.scalars.keys().map(|tag| (&Kind::Scalars, tag));
            scalars.chain(attempt.items.keys().map(|(kind, tag)| (kind, tag)))
        });
        logged.chain(self.derivation.iter().map(|derived| (&Kind::Scalars, &derived.name)))
    }

    /// The last value of each tag of one kind other than scalars, selected or not.
    pub fn last_values(&self, kind: &Kind) -> BTreeMap<&Tag, Located> {
        let mut last = BTreeMap::new();
        for (file, attempt) in self.attempts() {
            for ((_, tag), items) in attempt.items.iter().filter(|(key, _)| key.0 == *kind) {
                last.extend(items.last().map(|&item| (tag, Located { file: file.clone(), item })));
            }
        }
        last
    }

    /// The values of `tag` whose records begin at `offset`, if their files list them in order.
    pub fn values_at(&self, kind: &Kind, tag: &str, offset: u64) -> impl Iterator<Item = Located> {
        let key = self.selects(tag).then(|| (kind.clone(), Tag::from(tag)));
        self.attempts().flat_map(move |(file, attempt)| {
            let items =
                key.as_ref().and_then(|key| attempt.items.get(key)).map_or(&[][..], |it| it);
            let later = &items[items.partition_point(|item| item.offset < offset)..];
            let found = later.iter().take_while(move |item| item.offset == offset);
            found.map(|&item| Located { file: file.clone(), item })
        })
    }

    /// Whether the selection keeps `tag`.
    pub fn selects(&self, tag: &str) -> bool {
        let filter = &self.context.selection.tags;
        filter.matches(tag)
            || filter.matches(&self.metric(tag))
            || self.selected_aliases.contains(tag)
    }

    /// The name of `tag` in the trial that this is a part of.
    pub fn metric<'a>(&self, tag: &'a str) -> Cow<'a, str> {
        self.part.as_ref().map_or(tag.into(), |part| part.metric(tag))
    }

    /// Whether it has values of this kind under `tag`, and the selection keeps them.
    pub fn has(&self, kind: &Kind, tag: &str) -> bool {
        let has_tag = |(index, (_, attempt)): (usize, (_, &Attempt))| match kind {
            Kind::Scalars => self.column(index, attempt, tag).is_some(),
            _ => attempt.items.contains_key(&(kind.clone(), Tag::from(tag))),
        };
        let is_derived = *kind == Kind::Scalars && self.derivation_of(tag).is_some();
        let is_attached = || self.attachments().any(|(_, own)| (&own.0, &*own.1) == (kind, tag));
        self.selects(tag)
            && (is_derived
                || self.attempts().enumerate().any(has_tag)
                || (*kind != Kind::Scalars && is_attached()))
    }

    /// The metadata of the first value of `tag`.
    pub fn tag_info(&self, tag: &str) -> Option<&TagInfo> {
        self.ordered().iter().find_map(|(_, file)| file.tags.get(tag))
    }

    /// The last value of each hyperparameter.
    pub fn hparams(&self) -> BTreeMap<&str, &serde_json::Value> {
        let all = self.ordered().iter().flat_map(|(_, file)| &file.settings);
        all.map(|(name, value)| (name.as_str(), value)).collect()
    }

    pub(crate) fn has_hparams(&self) -> bool {
        self.files.values().any(|file| !file.settings.is_empty())
    }

    /// The texts that may hold settings, in the order of their files.
    pub(crate) fn settings_texts(&self) -> impl Iterator<Item = (&Tag, &Arc<str>)> {
        self.ordered().iter().flat_map(|(_, file)| &file.settings_texts)
    }

    /// The points of `tag` that queries see in an attempt. `index` is its place in `attempts`.
    pub(crate) fn column<'a>(
        &'a self,
        index: usize,
        attempt: &'a Attempt,
        tag: &str,
    ) -> Option<&'a Column> {
        if self.part.is_some() {
            self.results_of(index, attempt, tag)
        } else {
            attempt.scalars.get(tag)
        }
    }

    /// Like `column`, but never with the points that only declare a metric.
    pub(crate) fn results_of<'a>(
        &'a self,
        index: usize,
        attempt: &'a Attempt,
        tag: &str,
    ) -> Option<&'a Column> {
        let (tag, column) = attempt.scalars.get_key_value(tag)?;
        if self.part.as_ref().is_some_and(|part| part.repeats(tag)) {
            return None;
        }
        if !declarations::may_declare(attempt) {
            return Some(column);
        }
        let cleaned = self.cache.cleaned.get_or_init(|| declarations::cleaned_columns(self));
        cleaned.get(&(index, tag.clone())).map_or(Some(column), Option::as_ref)
    }

    /// The columns of each attempt, without the points that only declare a metric.
    pub(crate) fn results(&self) -> impl Iterator<Item = (&Tag, &Column)> {
        self.attempts().enumerate().flat_map(move |(index, (_, attempt))| {
            attempt
                .scalars
                .keys()
                .filter_map(move |tag| Some((tag, self.results_of(index, attempt, tag)?)))
        })
    }

    /// An entry for each of its attempts.
    pub(crate) fn histories(&self) -> &[History] {
        self.cache.histories.get_or_init(|| history::histories(self))
    }

    pub(crate) fn damage(&self) -> impl Iterator<Item = Problem> {
        self.files.iter().flat_map(move |(path, file)| {
            let all = file.damage.iter().chain(&file.damaged_tail);
            let lack = file.problem_if_alone.as_deref().filter(|_| self.files.len() == 1);
            let lack = lack.map(|lack| Problem::lack(&self.name, path, lack));
            all.map(move |damage| Problem::damage(&self.name, path, damage)).chain(lack)
        })
    }

    /// Its attempts in the order of writing, each with its file. Some may be empty. They also hold
    /// the tags that the selection leaves out, since those affect what is superseded.
    pub(crate) fn attempts(&self) -> impl Iterator<Item = (&Arc<Path>, &Attempt)> {
        let files = self.ordered().iter();
        files.flat_map(|(path, file)| file.attempts.iter().map(move |attempt| (path, attempt)))
    }

    /// Its embeddings and traces, each with its file.
    pub(crate) fn attachments(&self) -> impl Iterator<Item = (&Arc<Path>, &(Kind, Tag, Item))> {
        let files = self.files.iter();
        files.flat_map(|(path, file)| file.attachments.iter().map(move |one| (path, one)))
    }

    /// Whether its folder holds embeddings or traces, and no log.
    pub fn has_only_attachments(&self) -> bool {
        self.files.values().all(|file| !file.attachments.is_empty())
    }

    /// Its one attempt that is not empty, with its place in `attempts`. `None` if it has several.
    pub(crate) fn only_attempt(&self) -> Option<(usize, &Arc<Path>, &Attempt)> {
        let mut all = self.attempts().enumerate().filter(|(_, (_, attempt))| !attempt.is_empty());
        let (index, (file, attempt)) = all.next()?;
        all.next().is_none().then_some((index, file, attempt))
    }

    /// The files by first wall time and then by name, with a kind for every value.
    pub(crate) fn ordered(&self) -> &[(Arc<Path>, Arc<Contents>)] {
        self.cache.ordered.get_or_init(|| {
            let first_time = |file: &Contents| file.first_time.map_or(f64::INFINITY, |time| time.0);
            let mut files: Vec<_> = self.files.clone().into_iter().collect();
            if self.format != EVENTS {
                // With no wall time, `version_10` must still come after `version_9`.
                files.sort_by_key(|(path, _)| path.as_os_str().len());
            }
            files.sort_by(|(_, a), (_, b)| first_time(a).total_cmp(&first_time(b)));
            if files.iter().any(|(_, file)| file.has_untyped()) {
                // Later entries win, so the first file goes in last.
                let tags = files.iter().rev().flat_map(|(_, file)| &file.tags);
                let kinds: HashMap<Tag, Kind> =
                    tags.map(|(tag, info)| (tag.clone(), info.kind.clone())).collect();
                let kind_of = |tag: &Tag| kinds[tag].clone();
                for (_, file) in files.iter_mut().filter(|(_, file)| file.has_misplaced(kind_of)) {
                    Arc::make_mut(file).resolve_untyped(kind_of);
                }
            }
            files
        })
    }
}
