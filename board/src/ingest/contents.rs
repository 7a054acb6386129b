//! What a range of an event file holds.
//!
//! Decoding needs no context, and [`Contents::append`] gives the same result wherever a file was
//! split. That lets ranges be decoded in parallel, and a live file piece by piece.

use std::collections::BTreeMap;
use std::{fmt, mem};

use foldhash::fast::RandomState;
use indexmap::map::Entry;
use scopeboard_writer::record::{Cause, Damage};

use super::{Column, Kind, Point, Step, Tag, WallTime};

type Map<K, V> = indexmap::IndexMap<K, V, RandomState>;

#[derive(Clone, Debug)]
pub struct Contents {
    /// The wall time of the first event.
    pub first_time: Option<WallTime>,
    /// Never empty. The first began before this range, or at the start of the file.
    pub attempts: Vec<Attempt>,
    /// What each tag's first value said of itself.
    pub tags: Map<Tag, TagInfo>,
    /// Graphs and statistics that events carry outside a summary.
    pub graphs: Vec<(Carrier, Item)>,
    pub hparams: BTreeMap<String, serde_json::Value>,
    pub flaws: Vec<Flaw>,
    /// Damage that runs to the end of the file, and so is read again when the file grows.
    pub tail: Option<Flaw>,
}

/// What one start of a training program wrote.
#[derive(Clone, Debug, Default)]
pub struct Attempt {
    /// The step of the `SessionLog` START that opened it.
    pub marker: Option<Step>,
    /// The earliest and latest finite wall times of its summaries.
    pub span: Option<(WallTime, WallTime)>,
    pub scalars: Map<Tag, Column>,
    /// Every other summary.
    pub items: Map<(Kind, Tag), Vec<Item>>,
    /// Values that name no plugin. Their tag's first value in the run gives them one.
    pub(super) orphans: Map<Tag, Vec<Orphan>>,
}

/// A value that stays in its file until it is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    pub step: Step,
    pub wall_time: WallTime,
    /// Of the record, and the length of its payload.
    pub offset: u64,
    pub length: u32,
    /// Which of the summary's values it is.
    pub index: u32,
    /// A tensor's first size, from which its number of images or clips follows.
    pub rows: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Orphan {
    pub item: Item,
    /// The value, if it is one number.
    pub number: Option<f64>,
    /// How many scalars of its tag and attempt came before it.
    pub position: usize,
}

#[derive(Clone, Debug)]
pub struct TagInfo {
    pub kind: Kind,
    pub display_name: Box<str>,
    /// Markdown.
    pub description: Box<str>,
}

/// The form in which a graph, or statistics on one, was logged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Carrier {
    GraphDef,
    MetaGraphDef,
    /// A `RunMetadata` with the traced functions of `trace_export`, and perhaps statistics.
    Trace(Tag),
    /// A Keras model's JSON.
    Keras(Tag),
    /// A `RunMetadata` with statistics on the run's own graph.
    StepStats(Tag),
}

/// A range of a file that gave no event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub offset: u64,
    pub bytes: u64,
    /// `None` if the records are intact, but hold something other than events.
    pub cause: Option<Cause>,
}

impl From<Damage> for Flaw {
    fn from(Damage { offset, bytes, cause }: Damage) -> Self {
        Self { offset, bytes, cause: Some(cause) }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "passed over {} damaged bytes at offset {}: ", self.bytes, self.offset)?;
        match self.cause {
            Some(cause) => cause.fmt(f),
            None => f.write_str("a record does not hold an event"),
        }
    }
}

impl Default for Contents {
    fn default() -> Self {
        Self {
            first_time: None,
            attempts: vec![Attempt::default()],
            tags: Map::default(),
            graphs: Vec::new(),
            hparams: BTreeMap::new(),
            flaws: Vec::new(),
            tail: None,
        }
    }
}

impl Contents {
    /// Adds the range that comes next in the file.
    pub fn append(&mut self, later: Self) {
        if self.first_time.is_none() && self.flaws.is_empty() {
            *self = later;
            return;
        }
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
        self.hparams.extend(later.hparams);
        later.flaws.into_iter().for_each(|flaw| self.add_flaw(flaw));
        self.tail = later.tail;
    }

    pub(super) fn attempt(&mut self) -> &mut Attempt {
        self.attempts.last_mut().expect("there is always an attempt")
    }

    pub(super) fn begin_attempt(&mut self, marker: Option<Step>) {
        if self.attempts.len() > 1 && self.attempt().is_empty() {
            self.attempts.pop();
        }
        self.attempts.push(Attempt { marker, ..Attempt::default() });
    }

    pub(super) fn add_flaw(&mut self, flaw: Flaw) {
        match self.flaws.last_mut() {
            Some(last) if last.cause == flaw.cause && last.offset + last.bytes == flaw.offset => {
                last.bytes += flaw.bytes;
            }
            _ => self.flaws.push(flaw),
        }
    }

    pub fn has_orphans(&self) -> bool {
        self.attempts.iter().any(|attempt| !attempt.orphans.is_empty())
    }

    /// Files each value that names no plugin under the kind that `kind_of` gives its tag.
    pub fn adopt_orphans(&mut self, kind_of: impl Fn(&Tag) -> Kind) {
        for attempt in &mut self.attempts {
            for (tag, orphans) in mem::take(&mut attempt.orphans) {
                attempt.adopt(kind_of(&tag), tag, orphans);
            }
        }
    }
}

impl Attempt {
    fn is_empty(&self) -> bool {
        self.span.is_none()
            && self.scalars.is_empty()
            && self.items.is_empty()
            && self.orphans.is_empty()
    }

    #[inline]
    pub(super) fn note_time(&mut self, time: WallTime) {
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

    /// The list for values that are not scalars, whatever their `kind` says.
    pub(super) fn items_mut(&mut self, kind: Kind, tag: Tag) -> &mut Vec<Item> {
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
        for (tag, orphans) in later.orphans {
            let before = self.scalars.get(&tag).map_or(0, Column::count);
            let moved = |orphan: Orphan| Orphan { position: before + orphan.position, ..orphan };
            self.orphans.entry(tag).or_default().extend(orphans.into_iter().map(moved));
        }
        for (tag, column) in later.scalars {
            match self.scalars.entry(tag) {
                Entry::Occupied(mut earlier) => earlier.get_mut().append(column),
                Entry::Vacant(place) => drop(place.insert(column)),
            }
        }
        for (key, items) in later.items {
            self.items.entry(key).or_default().extend(items);
        }
    }

    fn adopt(&mut self, kind: Kind, tag: Tag, orphans: Vec<Orphan>) {
        let (mut points, mut items) = (Vec::new(), Vec::new());
        for Orphan { item, number, position } in orphans {
            match number.filter(|_| kind == Kind::Scalars) {
                Some(value) => {
                    points.push((
                        position,
                        Point { step: item.step, wall_time: item.wall_time, value },
                    ));
                }
                None => items.push(item),
            }
        }
        if !points.is_empty() {
            // The sort is stable, so an orphan comes before the scalar at its position.
            points.extend(self.scalars.get(&tag).into_iter().flat_map(Column::iter).enumerate());
            points.sort_by_key(|&(position, _)| position);
            let mut column = Column::new(points[0].1);
            points[1..].iter().for_each(|&(_, point)| column.push(point));
            self.scalars.insert(tag.clone(), column);
        }
        if !items.is_empty() && kind != Kind::Hparams {
            let all = self.items_mut(kind, tag);
            all.extend(items);
            all.sort_by_key(|item| (item.offset, item.index));
        }
    }
}
