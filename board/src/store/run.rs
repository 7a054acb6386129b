//! A snapshot of one run: the event files of one folder.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use prost::Message;
use scopeboard_writer::proto::{Event, SummaryValue, What};
use scopeboard_writer::record::{FOOTER, HEADER, Next, RecordReader};

use super::{Attempt, Context, Item, Kind, Problem, RunName, Tag, TagInfo, WallTime};
use crate::ingest::Contents;
use crate::ingest::decode::fields;
use crate::source::{Sequential, path_text};

#[derive(Clone)]
pub struct Run {
    name: RunName,
    context: Arc<Context>,
    revision: u64,
    pub(super) stale: bool,
    pub(super) files: BTreeMap<Arc<Path>, Arc<Contents>>,
    // These are derived from `files` when first asked for.
    ordered: OnceLock<Vec<(Arc<Path>, Arc<Contents>)>>,
    tags: OnceLock<BTreeMap<Kind, Vec<Tag>>>,
}

/// A value, and the file that holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Located {
    pub file: Arc<Path>,
    pub item: Item,
}

#[derive(Message)]
struct EventHead {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
}

impl Run {
    pub(super) fn new(name: RunName, context: Arc<Context>) -> Self {
        let (files, ordered, tags) = Default::default();
        Self { name, context, revision: 0, stale: false, files, ordered, tags }
    }

    /// Makes `run` ready to be changed.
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

    /// Whether one of its files or folders fails or hangs, so that it may be out of date.
    pub fn is_stale(&self) -> bool {
        self.stale
    }

    /// The wall time of its first event.
    pub fn start_time(&self) -> Option<WallTime> {
        let times = self.files.values().filter_map(|file| file.first_time);
        times.filter(|time| time.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The latest wall time of its summaries.
    pub fn last_time(&self) -> Option<WallTime> {
        let ends = self.attempts().filter_map(|(_, attempt)| Some(attempt.span?.1));
        ends.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Its attempts in the order of writing, each with its file. Some may be empty, and they hold
    /// the tags that the selection leaves out too, since those bear on what is superseded.
    pub fn attempts(&self) -> impl Iterator<Item = (&Arc<Path>, &Attempt)> + Clone {
        let files = self.ordered().iter();
        files.flat_map(|(path, file)| file.attempts.iter().map(move |attempt| (path, attempt)))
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

    /// Whether the selection keeps `tag`.
    pub fn selects(&self, tag: &str) -> bool {
        self.context.selection.tags.matches(tag)
    }

    /// What the first value of `tag` said of itself.
    pub fn tag_info(&self, tag: &str) -> Option<&TagInfo> {
        self.ordered().iter().find_map(|(_, file)| file.tags.get(tag))
    }

    /// The last value of each hyperparameter.
    pub fn hparams(&self) -> BTreeMap<&str, &serde_json::Value> {
        let all = self.ordered().iter().flat_map(|(_, file)| &file.hparams);
        all.map(|(name, value)| (name.as_str(), value)).collect()
    }

    pub fn damage(&self) -> impl Iterator<Item = Problem> {
        self.files.iter().flat_map(move |(path, file)| {
            file.flaws
                .iter()
                .chain(&file.tail)
                .map(move |flaw| Problem::damage(&self.name, path, flaw))
        })
    }

    /// Reads a summary value from its file, and verifies it. This blocks.
    pub fn read_value(&self, located: &Located) -> io::Result<SummaryValue> {
        let [event_summary, summary_value] = [5, 1];
        self.read_record(located, |event| {
            let summary = fields(event, event_summary).last()?.ok()?;
            let value = fields(summary, summary_value).nth(located.item.index as usize)?.ok()?;
            Some(SummaryValue::decode(value))
        })?
        .map_err(|error| io::Error::other(format!("the value is malformed: {error}")))
    }

    pub(super) fn read_event(&self, located: &Located) -> io::Result<What> {
        self.read_record(located, |event| Event::decode(event).ok()?.what)
    }

    /// Fails unless the record is intact, is the one that was indexed, and `decode` accepts it.
    fn read_record<T>(
        &self,
        located: &Located,
        decode: impl FnOnce(&[u8]) -> Option<T>,
    ) -> io::Result<T> {
        let Item { offset, length, step, wall_time, .. } = located.item;
        let source = &self.context.source;
        // As in ingest, `stat` comes first: it refuses what is no longer a plain file.
        let file = source.stat(&located.file).and_then(|_| source.open(&located.file)).map_err(
            |error| io::Error::new(error.kind(), format!("{}: {error}", path_text(&located.file))),
        )?;
        let is_indexed = |head: EventHead| {
            head.step == step.0 && head.wall_time.to_bits() == wall_time.0.to_bits()
        };
        let end = offset + (HEADER + FOOTER) as u64 + u64::from(length);
        match RecordReader::new(Sequential { file: &*file, offset }, offset..end).read()? {
            Next::Record { payload, .. } if EventHead::decode(payload).is_ok_and(is_indexed) => {
                decode(payload)
            }
            _ => None,
        }
        .ok_or_else(|| located.changed())
    }

    /// The files by first wall time and then by name, with a kind for every value.
    pub(super) fn ordered(&self) -> &[(Arc<Path>, Arc<Contents>)] {
        self.ordered.get_or_init(|| {
            let first_time = |file: &Contents| file.first_time.map_or(f64::INFINITY, |time| time.0);
            let mut files: Vec<_> = self.files.clone().into_iter().collect();
            files.sort_by(|(_, a), (_, b)| first_time(a).total_cmp(&first_time(b)));
            if files.iter().any(|(_, file)| file.has_orphans()) {
                // Later entries win, so the first file goes in last.
                let tags = files.iter().rev().flat_map(|(_, file)| &file.tags);
                let kinds: HashMap<Tag, Kind> =
                    tags.map(|(tag, info)| (tag.clone(), info.kind.clone())).collect();
                for (_, file) in files.iter_mut().filter(|(_, file)| file.has_orphans()) {
                    Arc::make_mut(file).adopt_orphans(|tag| kinds[tag].clone());
                }
            }
            files
        })
    }
}

impl Located {
    pub(super) fn changed(&self) -> io::Error {
        io::Error::other(format!("{} has changed since it was read", path_text(&self.file)))
    }
}
