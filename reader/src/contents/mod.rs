//! What a log holds, in a form that is the same for every log format.
//!
//! [`Contents::append`] gives the same result wherever a file was split. So the ranges of a large
//! file can be decoded in parallel, and a growing file piece by piece.

mod about;
mod chunk;
mod column;
mod companion;
mod embedding;
mod encoding;
mod memory;
mod settings;
mod spill;
mod summary;
pub mod trace;
mod untyped;
mod value;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;
use std::{fmt, mem};

use foldhash::fast::RandomState;
use indexmap::map::Entry;
use serde::{Deserialize, Serialize};

pub use self::about::About;
pub use self::chunk::Chunk;
pub(crate) use self::chunk::{ChunkFile, Extent, Location, SealedChunk, encode};
pub(crate) use self::column::{CHUNK_BYTES, Column, Place};
pub(crate) use self::companion::{CompanionFile, CompanionKind};
pub use self::embedding::{Labels, Vectors};
pub use self::memory::ReportLoss;
pub(crate) use self::memory::{Memory, Reservation};
pub(crate) use self::settings::flatten;
pub use self::settings::{Settings, is_same_setting, setting_text};
pub use self::summary::ValueSummary;
pub(crate) use self::trace::Trace;
pub(crate) use self::untyped::Untyped;
pub use self::value::{
    Bucket, ChartCategory, ChartSpec, Item, Margin, Mesh, PrCounts, Table, TextTable, ValueError,
};
pub(crate) use self::value::{Value, ValueKind};
use crate::source::Stamp;
use crate::types::{Kind, Point, Step, Tag, WallTime};

type Map<K, V> = indexmap::IndexMap<K, V, RandomState>;

/// What one file, or a part of it, holds for one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// The wall time of the first record.
    pub first_time: Option<WallTime>,
    /// Never empty. The first attempt began before this part, or at the start of the file.
    pub attempts: Vec<Attempt>,
    /// The metadata of each tag's first value.
    pub tags: Map<Tag, TagInfo>,
    /// Graphs and step statistics that were not logged as the values of a tag.
    pub graphs: Vec<(GraphKind, Item)>,
    /// Embeddings and traces, which lie in files of their own. They belong to no attempt, so no
    /// restart supersedes them.
    pub attachments: Vec<(Kind, Tag, Item)>,
    /// The last value of each hyperparameter.
    pub settings: BTreeMap<String, serde_json::Value>,
    /// For each tag, the last text that may hold settings.
    pub settings_texts: BTreeMap<Tag, Arc<str>>,
    pub status: Option<Status>,
    pub about: About,
    /// The name of the format, if that is not the first one that claims the file.
    pub format: Option<Cow<'static, str>>,
    /// When the file was last modified. Ingest sets it.
    pub modified: Option<SystemTime>,
    /// Set if the file repeats the run's whole history, up to this step. Of a run's files that do,
    /// only the one that goes furthest counts.
    pub snapshot: Option<Step>,
    /// Set if the file is a model, and no log.
    pub model: Option<Stamp>,
    /// What to report if the run has no other file.
    pub problem_if_alone: Option<Cow<'static, str>>,
    pub damage: Vec<Damage>,
    /// Damage that runs to the end of the file. It is read again when the file grows.
    pub damaged_tail: Option<Damage>,
}

/// What one start of a training program wrote.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Attempt {
    /// The step from which the program said that it starts, if it did.
    pub marker: Option<Step>,
    /// The earliest and latest finite wall times of its values.
    pub span: Option<(WallTime, WallTime)>,
    pub scalars: Map<Tag, Column>,
    /// The values of every other kind.
    pub items: Map<(Kind, Tag), Vec<Item>>,
    pub untyped: Map<Tag, Untyped>,
    /// Each tag that a record named as a metric, with how many of its points came before the record.
    pub declared: Vec<(Tag, usize)>,
}

/// A tag's metadata.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TagInfo {
    pub kind: Kind,
    pub display_name: Box<str>,
    /// Markdown.
    pub description: Box<str>,
}

/// How a run ended, if its log says so, or why the log does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "RunStatus"))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Finished,
    Failed,
    Killed,
    /// Its format would record an ending. There is none yet, and the run has logged recently.
    Running,
    /// Its format would record an ending. There is none, and the run has long been silent.
    Died,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Failed => "failed",
            Self::Killed => "killed",
            Self::Running => "running",
            Self::Died => "died",
        }
    }
}

/// What a logged graph is. This decides which model format reads its bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GraphKind {
    /// The run's own graph of ops.
    Ops,
    /// A graph of ops that was saved with a checkpoint's metadata.
    SavedOps,
    /// The traced functions of `trace_export`, perhaps with statistics.
    Trace(Tag),
    /// A Keras model's JSON.
    Keras(Tag),
    /// Statistics of one step on the run's own graph.
    StepStats(Tag),
}

/// A range of a file that was skipped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub offset: u64,
    pub bytes: u64,
    pub cause: Box<str>,
    /// Whether the bytes may be a write that has not arrived yet, as on a network file system.
    pub may_heal: bool,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bytes, offset, cause, .. } = self;
        // A row of a database has no known place.
        if *bytes == 0 {
            return f.write_str(cause);
        }
        write!(f, "passed over {bytes} damaged bytes at offset {offset}: {cause}")
    }
}

impl TagInfo {
    pub(crate) fn new(kind: Kind) -> Self {
        Self { kind, display_name: Box::default(), description: Box::default() }
    }
}

impl Default for Contents {
    fn default() -> Self {
        Self {
            first_time: None,
            attempts: vec![Attempt::default()],
            tags: Map::default(),
            graphs: Vec::new(),
            attachments: Vec::new(),
            settings: BTreeMap::new(),
            settings_texts: BTreeMap::new(),
            status: None,
            about: About::default(),
            format: None,
            modified: None,
            snapshot: None,
            model: None,
            problem_if_alone: None,
            damage: Vec::new(),
            damaged_tail: None,
        }
    }
}

impl Contents {
    /// Adds the part that comes next in the file.
    pub fn append(&mut self, later: Self) {
        if self.is_empty() {
            *self = Self { format: later.format.or(self.format.take()), ..later };
            return;
        }
        self.modified = later.modified.or(self.modified);
        self.first_time = self.first_time.or(later.first_time);
        for (index, attempt) in later.attempts.into_iter().enumerate() {
            if index > 0 {
                self.begin_attempt(attempt.marker);
            }
            self.attempt().append(attempt);
        }
        for (tag, info) in later.tags {
            self.tags.entry(tag).or_insert(info);
        }
        self.graphs.extend(later.graphs);
        self.attachments.extend(later.attachments);
        self.settings.extend(later.settings);
        self.settings_texts.extend(later.settings_texts);
        self.status = later.status.or(self.status);
        self.about.append(later.about);
        self.snapshot = later.snapshot.or(self.snapshot);
        later.damage.into_iter().for_each(|damage| self.add_damage(damage));
        self.damaged_tail = later.damaged_tail;
    }

    fn is_empty(&self) -> bool {
        (self.first_time.is_none() && self.status.is_none() && self.attempts.len() == 1)
            && (self.tags.is_empty() && self.graphs.is_empty() && self.attachments.is_empty())
            && (self.settings.is_empty() && self.damage.is_empty() && self.about.is_empty())
    }

    pub fn columns_mut(&mut self) -> impl Iterator<Item = (&Tag, &mut Column)> {
        self.attempts.iter_mut().flat_map(|attempt| &mut attempt.scalars)
    }

    /// Keeps one copy of each tag's name, which deserializing does not.
    pub fn share_tags(&mut self) {
        let shared = |tag: Tag| self.tags.get_key_value(&tag).map_or(tag, |(own, _)| own.clone());
        for Attempt { scalars, .. } in &mut self.attempts {
            *scalars =
                mem::take(scalars).into_iter().map(|(tag, all)| (shared(tag), all)).collect();
        }
    }

    /// The attempt that new values belong to.
    pub fn attempt(&mut self) -> &mut Attempt {
        self.attempts.last_mut().expect("there is always an attempt")
    }

    pub fn begin_attempt(&mut self, marker: Option<Step>) {
        if self.attempts.len() > 1 && self.attempt().is_empty() {
            self.attempts.pop();
        }
        self.attempts.push(Attempt { marker, ..Attempt::default() });
    }

    /// The shared copy of a tag's name. `info` is called if the tag is new.
    pub fn intern(&mut self, name: &str, info: impl FnOnce() -> TagInfo) -> Tag {
        if let Some((tag, _)) = self.tags.get_key_value(name) {
            return tag.clone();
        }
        let tag = Tag::from(name);
        self.tags.insert(tag.clone(), info());
        tag
    }

    /// Records that values were written at `time`. The restart rule orders attempts by these times.
    #[inline]
    pub fn note_time(&mut self, time: WallTime) {
        self.first_time.get_or_insert(time);
        self.attempt().note_time(time);
    }

    /// Returns the index of the tag's column in the current attempt.
    pub fn add_point(&mut self, tag: &str, point: Point) -> usize {
        if let Some((index, _, column)) = self.attempt().scalars.get_full_mut(tag) {
            column.push(point);
            return index;
        }
        let tag = self.intern(tag, || TagInfo::new(Kind::Scalars));
        self.attempt().scalars.insert_full(tag, Column::new(point)).0
    }

    pub fn add_item(&mut self, kind: Kind, tag: &str, item: Item) {
        let tag = self.intern(tag, || TagInfo::new(kind.clone()));
        push_item(self.attempt().items_mut(kind, tag), item);
    }

    pub fn attach(&mut self, kind: Kind, tag: &str, item: Item) {
        self.attachments.push((kind, tag.into(), item));
    }

    /// Joins `damage` to the range before it, if the two touch and have one cause.
    pub fn add_damage(&mut self, damage: Damage) {
        match self.damage.last_mut() {
            Some(last)
                if last.cause == damage.cause && last.offset + last.bytes == damage.offset =>
            {
                last.bytes += damage.bytes;
            }
            _ => self.damage.push(damage),
        }
    }
}

impl Attempt {
    pub fn is_empty(&self) -> bool {
        self.span.is_none()
            && self.scalars.is_empty()
            && self.items.is_empty()
            && self.untyped.is_empty()
    }

    #[inline]
    fn note_time(&mut self, time: WallTime) {
        if time.0.is_finite() {
            let (begin, end) = self.span.get_or_insert((time, time));
            if time < *begin {
                *begin = time;
            }
            if time > *end {
                *end = time;
            }
        }
    }

    /// A value that claims to be a scalar, but is not one number, counts as another kind.
    fn items_mut(&mut self, kind: Kind, tag: Tag) -> &mut Vec<Item> {
        let kind = if kind == Kind::Scalars { Kind::Other(kind.plugin().into()) } else { kind };
        self.items.entry((kind, tag)).or_default()
    }

    fn append(&mut self, later: Self) {
        if self.is_empty() {
            *self = Self { marker: self.marker, ..later };
            return;
        }
        if let Some((begin, end)) = later.span {
            self.note_time(begin);
            self.note_time(end);
        }
        for (tag, values) in later.untyped {
            let before = self.scalars.get(&tag).map_or(0, Column::count);
            self.untyped.entry(tag).or_default().append(values, before);
        }
        for (tag, position) in later.declared {
            let before = self.scalars.get(&tag).map_or(0, Column::count);
            self.declared.push((tag, before + position));
        }
        for (tag, column) in later.scalars {
            match self.scalars.entry(tag) {
                Entry::Occupied(mut earlier) => earlier.get_mut().append(column),
                Entry::Vacant(place) => drop(place.insert(column)),
            }
        }
        for (key, items) in later.items {
            let earlier = self.items.entry(key).or_default();
            items.into_iter().for_each(|item| push_item(earlier, item));
        }
    }
}

/// A value may grow in its file, as a page of console output does. It then replaces its shorter self.
fn push_item(items: &mut Vec<Item>, item: Item) {
    let place = |item: &Item| (item.step, item.offset, item.index);
    items.pop_if(|last| place(last) == place(&item) && last.length < item.length);
    items.push(item);
}
