//! Divides a run's values into attempts, for trackers that mark no restart and keep no order
//! between series. An attempt begins at the time when the step of a series goes back.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::contents::{Column, Contents, Item, TagInfo};
use crate::types::{Kind, Point, Tag, WallTime};

/// A step that goes back more often than this is no sign of restarts.
const MAX_RESTARTS: usize = 1000;

/// Values of one run, in any order. Every point has a finite time.
#[derive(Default)]
pub(super) struct Batch {
    series: IndexMap<Tag, Vec<Point>, RandomState>,
    /// All of the run's images, and not only the new ones.
    pub images: Vec<(Tag, Item)>,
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
        let by_time = |a: &Point, b: &Point| a.wall_time.0.total_cmp(&b.wall_time.0);
        self.series.retain(|_, points| !points.is_empty());
        self.series.values_mut().for_each(|points| points.sort_by(by_time));
        self.series.sort_by(|a, one, b, other| by_time(&one[0], &other[0]).then(a.cmp(b)));
        self.images.sort_by(|(_, a), (_, b)| {
            time_of(a).total_cmp(&time_of(b)).then((a.step, a.offset).cmp(&(b.step, b.offset)))
        });
    }
}

/// An image with no time belongs to the first attempt.
fn time_of(image: &Item) -> f64 {
    image.wall_time.0.max(f64::NEG_INFINITY)
}

type ImageKey = (u64, u32, u32);

fn key_of((_, image): &(Tag, Item)) -> ImageKey {
    (image.offset, image.length, image.index)
}

/// What must be remembered of a run's earlier values, to place the later ones.
pub(super) struct Timeline {
    /// Tells the series whose steps only count samples.
    is_sampled: fn(&str) -> bool,
    last_points: HashMap<Tag, Point>,
    images: HashSet<ImageKey>,
    last_image: f64,
    latest: f64,
    attempt_began: f64,
    restarts: usize,
}

impl Timeline {
    /// Begins with all the values that a run has so far.
    pub fn start(mut batch: Batch, is_sampled: fn(&str) -> bool) -> (Self, Contents) {
        let mut timeline = Self {
            is_sampled,
            last_points: HashMap::default(),
            images: HashSet::default(),
            last_image: f64::NEG_INFINITY,
            latest: f64::NEG_INFINITY,
            attempt_began: f64::NEG_INFINITY,
            restarts: 0,
        };
        batch.sort();
        let restarts = timeline.restart_times(&batch);
        let contents = timeline.divide(batch, &restarts);
        (timeline, contents)
    }

    /// Whether `batch` has any news.
    pub fn lacks(&self, batch: &Batch) -> bool {
        !batch.has_no_points()
            || batch.images.len() != self.images.len()
            || batch.images.iter().any(|image| !self.images.contains(&key_of(image)))
    }

    /// What to append for `batch`. It is `None` if the values belong among the earlier ones, so
    /// that the run must be started again.
    pub fn extend(&mut self, mut batch: Batch) -> Option<Contents> {
        let known =
            batch.images.extract_if(.., |image| self.images.contains(&key_of(image))).count();
        batch.sort();
        let restarts = self.restart_times(&batch);
        let follows = |(tag, points): (&Tag, &Vec<Point>)| {
            let last = self.last_points.get(tag).map_or(f64::NEG_INFINITY, |last| last.wall_time.0);
            points[0].wall_time.0 >= last.max(self.attempt_began)
        };
        let image_follows = |(_, image): &(Tag, Item)| {
            time_of(image) > self.last_image && time_of(image) >= self.attempt_began
        };
        let is_later = known == self.images.len()
            && batch.series.iter().all(follows)
            && batch.images.first().is_none_or(image_follows)
            && restarts.first().is_none_or(|&time| time > self.latest);
        is_later.then(|| self.divide(batch, &restarts))
    }

    /// Each series goes back once after a restart, and only the first to do so begins an attempt.
    fn restart_times(&self, batch: &Batch) -> Vec<f64> {
        let mut steps_back = Vec::new();
        for (tag, points) in batch.series.iter().filter(|(tag, _)| !(self.is_sampled)(tag)) {
            let mut previous = self.last_points.get(tag).unwrap_or(&points[0]);
            for point in points {
                if point.step < previous.step && point.wall_time > previous.wall_time {
                    steps_back.push((previous.wall_time.0, point.wall_time.0));
                }
                previous = point;
            }
        }
        steps_back.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut times = Vec::new();
        for (from, to) in steps_back {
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
            if self.last_points.insert(tag.clone(), last).is_none() && (self.is_sampled)(&tag) {
                parts[part_at(last.wall_time.0)].about.sampled.insert(tag.clone());
            }
            for points in points.chunk_by(|a, b| part_at(a.wall_time.0) == part_at(b.wall_time.0)) {
                add_series(&mut parts[part_at(points[0].wall_time.0)], &tag, points);
            }
        }
        self.images.extend(batch.images.iter().map(key_of));
        for (tag, image) in batch.images {
            let part = &mut parts[part_at(time_of(&image))];
            if image.wall_time.0.is_finite() {
                part.note_time(image.wall_time);
            }
            part.add_item(Kind::Images, &tag, image);
            self.last_image = time_of(&image);
        }
        self.latest = self.latest.max(self.last_image);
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
