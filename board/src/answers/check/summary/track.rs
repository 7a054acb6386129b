//! The summary of one line of a series: what one writer logged, across its restarts.

use scopeboard_reader::{Bookmark, Point, Segment};

use super::jumps::Jumps;
use super::non_finite::NonFinite;
use super::sums::Sums;
use super::{Blocks, Recent};

/// How many values after a restart are no spike, since the optimizer warms up again.
const WARM_UP_POINTS: usize = 3;

/// How much of a series the rules need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Ends,
    Metric,
    Loss,
    /// A loss whose logarithm is averaged.
    Perplexity,
}

#[derive(Debug)]
pub struct Track {
    bookmark: Bookmark,
    detail: Detail,
    /// The segment that was read last, its last point, and how many of its points have been read.
    segment: usize,
    previous: Option<Point>,
    in_segment: usize,
    pub non_finite: NonFinite,
    /// For each segment.
    pub pauses: Vec<Pauses>,
    /// These two hold the finite points that are not superseded. A step that decreases starts a new
    /// training, so they begin again there.
    pub recent: Recent,
    pub shape: Option<Box<Shape>>,
}

/// The two longest times between consecutive points, and the point that the longest followed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pauses {
    pub longest: f64,
    pub second: f64,
    pub after: Option<Point>,
}

#[derive(Debug, Default)]
pub struct Shape {
    pub blocks: Blocks,
    pub jumps: Jumps,
    pub sums: Sums,
}

impl Track {
    pub(super) fn new(detail: Detail) -> Self {
        Self {
            bookmark: Bookmark::default(),
            detail,
            segment: 0,
            previous: None,
            in_segment: 0,
            non_finite: NonFinite::default(),
            pauses: Vec::new(),
            recent: Recent::default(),
            shape: (detail != Detail::Ends).then(Box::default),
        }
    }

    /// Reads the new points of `line`, or all of them if the earlier ones have changed.
    pub(super) fn update(&mut self, line: &[Segment<'_>], detail: Detail) {
        if self.detail != detail || !self.bookmark.holds(line) {
            *self = Self::new(detail);
        }
        self.pauses.resize(line.len(), Pauses::default());
        let mut bookmark = std::mem::take(&mut self.bookmark);
        bookmark.read_on(line, |index, point| {
            self.note_pause(index, point);
            let is_superseded = line[index].supersedes(point.step);
            self.non_finite.push(point, is_superseded);
            if !is_superseded && point.value.is_finite() {
                self.push(point);
            }
        });
        self.bookmark = bookmark;
    }

    /// A value on the scale of `shape`.
    pub fn scaled(&self, value: f64) -> f64 {
        if self.detail == Detail::Perplexity { value.max(1.0).ln() } else { value }
    }

    pub fn unscaled(&self, value: f64) -> f64 {
        if self.detail == Detail::Perplexity { value.exp() } else { value }
    }

    fn note_pause(&mut self, segment: usize, point: Point) {
        if segment != self.segment {
            (self.segment, self.previous, self.in_segment) = (segment, None, 0);
        }
        self.in_segment += 1;
        let Some(before) = self.previous.replace(point) else { return };
        let (pause, known) = (point.wall_time.0 - before.wall_time.0, &mut self.pauses[segment]);
        if pause > known.longest {
            *known = Pauses { longest: pause, second: known.longest, after: Some(before) };
        } else if pause > known.second {
            known.second = pause;
        }
    }

    fn push(&mut self, point: Point) {
        if self.recent.last.is_some_and(|last| point.step < last.step) {
            self.recent = Recent::default();
            self.shape = self.shape.is_some().then(Box::default);
        }
        self.recent.push(point);
        let value = self.scaled(point.value);
        let Some(shape) = &mut self.shape else { return };
        // A loss term that is enabled later in training is logged as 0 until then.
        if self.detail != Detail::Metric && self.recent.start.is_none() {
            return;
        }
        shape.blocks.push(point, value);
        if self.detail != Detail::Metric {
            let follows_restart = self.segment > 0 && self.in_segment <= WARM_UP_POINTS;
            shape.jumps.push(Point { value, ..point }, follows_restart);
            shape.sums.push(point);
        }
    }
}
