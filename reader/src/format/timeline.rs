//! Divides a run's values into attempts, for trackers that mark no restart and keep no order
//! between series. An attempt begins at the time when the step of a series goes back.

use std::cmp::Ordering;
use std::mem;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::contents::{Column, Contents, Item, TagInfo};
use crate::types::{Kind, Point, Tag, WallTime};

/// A step that goes back more often than this is no sign of restarts.
const MAX_RESTARTS: usize = 1000;

pub(super) type Media = ((Kind, Tag), Item);

/// Values of one run, in any order. Every point has a finite time.
#[derive(Default)]
pub(super) struct Batch {
    series: IndexMap<Tag, Vec<Point>, RandomState>,
    /// All of the run's images and tables, and not only the new ones.
    pub media: Vec<Media>,
}

impl Batch {
    pub fn series(&mut self, tag: &str) -> &mut Vec<Point> {
        let index = self.series.get_index_of(tag);
        let index = index.unwrap_or_else(|| self.series.insert_full(tag.into(), Vec::new()).0);
        &mut self.series[index]
    }

    pub fn has_no_points(&self) -> bool {
        self.series.values().all(Vec::is_empty)
    }

    fn sort(&mut self) {
        self.series.retain(|_, points| !points.is_empty());
        self.series.values_mut().for_each(|points| points.sort_by(by_time));
        self.series.sort_by(|a, one, b, other| by_time(&one[0], &other[0]).then(a.cmp(b)));
        self.media.sort_by(|(_, a), (_, b)| {
            time_of(a).total_cmp(&time_of(b)).then((a.step, a.offset).cmp(&(b.step, b.offset)))
        });
    }
}

/// Threads may write the points of one millisecond in any order.
fn by_time(a: &Point, b: &Point) -> Ordering {
    a.wall_time.0.total_cmp(&b.wall_time.0).then(a.step.cmp(&b.step))
}

/// A value with no time belongs to the first attempt.
fn time_of(item: &Item) -> f64 {
    item.wall_time.0.max(f64::NEG_INFINITY)
}

type MediaKey = (u64, u32, u32);

fn key_of((_, item): &Media) -> MediaKey {
    (item.offset, item.length, item.index)
}

#[derive(Clone, Copy)]
struct SeriesEnd {
    last: Point,
    /// If the series has fallen to step 0, the point before that, and the time of the fall.
    fall: Option<(Point, f64)>,
}

impl SeriesEnd {
    fn at(last: Point) -> Self {
        Self { last, fall: None }
    }

    /// If the series went back, returns the times before and after. A value that is logged with no
    /// step is at step 0, so a fall to 0 counts only once the series climbs again from there.
    fn advance(&mut self, point: Point) -> Option<(f64, f64)> {
        let before = mem::replace(&mut self.last, point);
        if point.step.0 == 0 {
            self.fall = self.fall.or((before.step.0 > 0).then_some((before, point.wall_time.0)));
            return None;
        }
        match self.fall.take() {
            Some((top, time)) => (point.step <= top.step).then_some((top.wall_time.0, time)),
            None => (point.step < before.step).then_some((before.wall_time.0, point.wall_time.0)),
        }
    }
}

/// What must be remembered of a run's earlier values, to place the later ones.
pub(super) struct Timeline {
    /// Tells the series whose steps only count samples.
    is_sampled: fn(&str) -> bool,
    series: HashMap<Tag, SeriesEnd>,
    media: HashSet<MediaKey>,
    last_media: f64,
    latest: f64,
    attempt_began: f64,
    restarts: usize,
}

impl Timeline {
    /// Begins with all the values that a run has so far.
    pub fn start(mut batch: Batch, is_sampled: fn(&str) -> bool) -> (Self, Contents) {
        let mut timeline = Self {
            is_sampled,
            series: HashMap::default(),
            media: HashSet::default(),
            last_media: f64::NEG_INFINITY,
            latest: f64::NEG_INFINITY,
            attempt_began: f64::NEG_INFINITY,
            restarts: 0,
        };
        batch.sort();
        let restarts = timeline.restart_times(&timeline.steps_back(&batch));
        let contents = timeline.divide(batch, &restarts);
        (timeline, contents)
    }

    /// Whether `batch` has any news.
    pub fn lacks(&self, batch: &Batch) -> bool {
        !batch.has_no_points()
            || batch.media.len() != self.media.len()
            || batch.media.iter().any(|item| !self.media.contains(&key_of(item)))
    }

    /// What to append for `batch`. It is `None` if the values belong among the earlier ones, so
    /// that the run must be started again.
    pub fn extend(&mut self, mut batch: Batch) -> Option<Contents> {
        let known = batch.media.extract_if(.., |item| self.media.contains(&key_of(item))).count();
        batch.sort();
        let steps_back = self.steps_back(&batch);
        let restarts = self.restart_times(&steps_back);
        let follows = |(tag, points): (&Tag, &Vec<Point>)| {
            points[0].wall_time.0 >= self.attempt_began
                && self.series.get(tag).is_none_or(|end| by_time(&end.last, &points[0]).is_le())
        };
        let media_follows = |(_, item): &Media| {
            time_of(item) > self.last_media && time_of(item) >= self.attempt_began
        };
        let is_later = known == self.media.len()
            && batch.series.iter().all(follows)
            && batch.media.first().is_none_or(media_follows)
            && steps_back.first().is_none_or(|&(_, to)| to >= self.attempt_began)
            && restarts.first().is_none_or(|&time| time > self.latest);
        is_later.then(|| self.divide(batch, &restarts))
    }

    /// The times before and after each step back, in the order of the latter.
    fn steps_back(&self, batch: &Batch) -> Vec<(f64, f64)> {
        let mut all = Vec::new();
        for (tag, points) in batch.series.iter().filter(|(tag, _)| !(self.is_sampled)(tag)) {
            let mut end = self.series.get(tag).copied().unwrap_or(SeriesEnd::at(points[0]));
            all.extend(points.iter().filter_map(|&point| end.advance(point)));
        }
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all
    }

    /// Each series goes back once after a restart, and only the first to do so begins an attempt.
    fn restart_times(&self, steps_back: &[(f64, f64)]) -> Vec<f64> {
        let mut times = Vec::new();
        for &(from, to) in steps_back {
            if from >= *times.last().unwrap_or(&self.attempt_began) {
                times.push(to);
            }
        }
        times.truncate(MAX_RESTARTS - self.restarts);
        times
    }

    fn divide(&mut self, batch: Batch, restarts: &[f64]) -> Contents {
        let mut parts = vec![Contents::default(); restarts.len() + 1];
        let part_at = |time: f64| restarts.partition_point(|&begin| begin <= time);
        for (tag, points) in batch.series {
            let last = points[points.len() - 1];
            self.latest = self.latest.max(last.wall_time.0);
            if !self.series.contains_key(&tag) && (self.is_sampled)(&tag) {
                parts[part_at(last.wall_time.0)].about.sampled.insert(tag.clone());
            }
            let end = self.series.entry(tag.clone()).or_insert(SeriesEnd::at(points[0]));
            points.iter().for_each(|&point| _ = end.advance(point));
            for points in points.chunk_by(|a, b| part_at(a.wall_time.0) == part_at(b.wall_time.0)) {
                add_series(&mut parts[part_at(points[0].wall_time.0)], &tag, points);
            }
        }
        self.media.extend(batch.media.iter().map(key_of));
        for ((kind, tag), item) in batch.media {
            let part = &mut parts[part_at(time_of(&item))];
            if item.wall_time.0.is_finite() {
                part.note_time(item.wall_time);
            }
            part.add_item(kind, &tag, item);
            self.last_media = time_of(&item);
        }
        self.latest = self.latest.max(self.last_media);
        self.attempt_began = *restarts.last().unwrap_or(&self.attempt_began);
        self.restarts += restarts.len();

        let mut parts = parts.into_iter();
        let mut contents = parts.next().expect("there is one part more than there are restarts");
        for mut part in parts {
            part.attempts.insert(0, <_>::default());
            contents.append(part);
        }
        contents
    }
}

fn add_series(contents: &mut Contents, tag: &Tag, points: &[Point]) {
    let Some(mut column) = Column::from_points(points.iter().copied()) else { return };
    column.shrink_to_fit();
    contents.note_time(column.first().wall_time);
    contents.note_time(column.last().wall_time);
    contents.tags.entry(tag.clone()).or_insert_with(|| TagInfo::new(Kind::Scalars));
    contents.attempt().scalars.insert(tag.clone(), column);
}

/// A time in Unix milliseconds.
pub(super) fn milliseconds(time: i64) -> WallTime {
    WallTime(time as f64 / 1000.0)
}
