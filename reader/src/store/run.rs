//! An immutable snapshot of one run: what each of its files holds.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::problems::Problem;
use super::selection::Selection;
use super::values::{Located, ValueReader};
use crate::contents::{Attempt, Contents, Status, TagInfo};
use crate::types::{Kind, RunName, Step, Tag, WallTime};

#[derive(Clone)]
pub struct Run {
    name: RunName,
    /// The path that the name was made from.
    pub(super) path: Arc<Path>,
    context: Arc<Context>,
    revision: u64,
    pub(super) stale: bool,
    pub(super) files: BTreeMap<Arc<Path>, Arc<Contents>>,
    // These are derived from `files` when first asked for.
    ordered: OnceLock<Vec<(Arc<Path>, Arc<Contents>)>>,
    tags: OnceLock<BTreeMap<Kind, Vec<Tag>>>,
}

/// What the runs of a store share.
pub(super) struct Context {
    pub values: ValueReader,
    pub selection: Selection,
}

impl Run {
    pub(super) fn new(name: RunName, path: Arc<Path>, context: Arc<Context>) -> Self {
        let (files, ordered, tags) = Default::default();
        Self { name, path, context, revision: 0, stale: false, files, ordered, tags }
    }

    /// Prepares `run` for a change. It is copied first if a query still holds it.
    pub(super) fn edit(run: &mut Arc<Self>, revision: u64) -> &mut Self {
        let run = Arc::make_mut(run);
        (run.revision, run.ordered, run.tags) = (revision, OnceLock::new(), OnceLock::new());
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
    pub fn start_time(&self) -> Option<WallTime> {
        let times = self.files.values().filter_map(|file| file.first_time);
        times.filter(|time| time.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The latest wall time of its values.
    pub fn last_time(&self) -> Option<WallTime> {
        let ends = self.attempts().filter_map(|(_, attempt)| Some(attempt.span?.1));
        ends.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// How far the last attempt that wrote scalars has got.
    pub fn current_step(&self) -> Option<Step> {
        let (_, last) =
            self.attempts().filter(|(_, attempt)| !attempt.scalars.is_empty()).last()?;
        last.scalars.values().map(|column| column.last().step).max()
    }

    /// The mean time in seconds between two points of the last attempt's most frequent tag.
    pub fn logging_interval(&self) -> Option<f64> {
        let columns = self.attempts().last()?.1.scalars.values();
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
        self.tags.get_or_init(|| {
            let mut tags = BTreeMap::<Kind, Vec<Tag>>::new();
            for (_, attempt) in self.attempts() {
                tags.entry(Kind::Scalars).or_default().extend(attempt.scalars.keys().cloned());
                for (kind, tag) in attempt.items.keys() {
                    tags.entry(kind.clone()).or_default().push(tag.clone());
                }
            }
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
    /// other kinds. A tag is repeated for each attempt that has it.
    pub fn logged_tags(&self) -> impl Iterator<Item = (&Kind, &Tag)> {
        self.attempts().flat_map(|(_, attempt)| {
            let scalars = attempt.scalars.keys().map(|tag| (&Kind::Scalars, tag));
            scalars.chain(attempt.items.keys().map(|(kind, tag)| (kind, tag)))
        })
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

    /// Whether the selection keeps `tag`.
    pub fn selects(&self, tag: &str) -> bool {
        self.context.selection.tags.matches(tag)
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

    pub(super) fn damage(&self) -> impl Iterator<Item = Problem> {
        self.files.iter().flat_map(move |(path, file)| {
            let all = file.damage.iter().chain(&file.damaged_tail);
            all.map(move |damage| Problem::damage(&self.name, path, damage))
        })
    }

    /// Its attempts in the order of writing, each with its file. Some may be empty. They also hold
    /// the tags that the selection leaves out, since those affect what is superseded.
    pub(crate) fn attempts(&self) -> impl Iterator<Item = (&Arc<Path>, &Attempt)> {
        let files = self.ordered().iter();
        files.flat_map(|(path, file)| file.attempts.iter().map(move |attempt| (path, attempt)))
    }

    /// The files by first wall time and then by name, with a kind for every value.
    pub(super) fn ordered(&self) -> &[(Arc<Path>, Arc<Contents>)] {
        self.ordered.get_or_init(|| {
            let first_time = |file: &Contents| file.first_time.map_or(f64::INFINITY, |time| time.0);
            let mut files: Vec<_> = self.files.clone().into_iter().collect();
            files.sort_by(|(_, a), (_, b)| first_time(a).total_cmp(&first_time(b)));
            if files.iter().any(|(_, file)| file.has_untyped()) {
                // Later entries win, so the first file goes in last.
                let tags = files.iter().rev().flat_map(|(_, file)| &file.tags);
                let kinds: HashMap<Tag, Kind> =
                    tags.map(|(tag, info)| (tag.clone(), info.kind.clone())).collect();
                for (_, file) in files.iter_mut().filter(|(_, file)| file.has_untyped()) {
                    Arc::make_mut(file).resolve_untyped(|tag| kinds[tag].clone());
                }
            }
            files
        })
    }
}
