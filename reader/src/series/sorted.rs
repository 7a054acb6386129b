//! Reads a series in order of step, without sorting or holding all of it.
//!
//! Chunks whose steps overlap form a group. The groups are in order of step, so only one group at
//! a time needs sorting. In a run that never went back, each chunk is a group of its own.

use std::sync::OnceLock;

use super::{Segment, Series};
use crate::contents::Chunk;
use crate::types::{Point, Step};

/// The points of a [`Series`] that are not superseded, in order of step.
pub struct SortedSeries<'a> {
    groups: Vec<Group<'a>>,
}

struct Group<'a> {
    min: Step,
    max: Step,
    /// Each with its position in the order of writing.
    chunks: Vec<(usize, Segment<'a>, Chunk<'a>)>,
    /// One value for each step. It is filled when a lookup first needs this group.
    values: OnceLock<Box<[(Step, f64)]>>,
}

impl<'a> SortedSeries<'a> {
    pub fn new(series: &Series<'a>) -> Self {
        let of_segment = |&segment: &Segment<'a>| segment.kept_chunks().map(move |c| (segment, c));
        let mut chunks: Vec<_> = series.segments().iter().flat_map(of_segment).zip(0..).collect();
        chunks.sort_by_key(|((_, chunk), _)| chunk.min_step());
        let mut groups = Vec::<Group>::new();
        for ((segment, chunk), position) in chunks {
            let (min, max) = (chunk.min_step(), chunk.max_step());
            let member = (position, segment, chunk);
            match groups.last_mut().filter(|group| min <= group.max) {
                Some(group) => {
                    group.max = group.max.max(max);
                    group.chunks.push(member);
                }
                None => {
                    groups.push(Group { min, max, chunks: vec![member], values: <_>::default() })
                }
            }
        }
        groups.iter_mut().for_each(|group| group.chunks.sort_by_key(|&(position, ..)| position));
        Self { groups }
    }

    /// Points at one step come in the order of writing.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.groups.iter().flat_map(Group::points)
    }

    /// Each step once.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let mut previous = None;
        self.points().map(|point| point.step).filter(move |&at| previous.replace(at) != Some(at))
    }

    /// The value at `step`, or else at the nearest step below it.
    pub(super) fn latest(&self, step: Step) -> Option<f64> {
        let next = self.groups.partition_point(|group| group.min <= step);
        let values = self.groups[next.checked_sub(1)?].values();
        Some(values[values.partition_point(|&(at, _)| at <= step).checked_sub(1)?].1)
    }

    /// The nearest steps at or below `step` and at or above it, each with the value that was written
    /// last at that step. Returns `None` beyond the ends of the series.
    pub fn neighbours(&self, step: Step) -> Option<[(Step, f64); 2]> {
        let next = self.groups.partition_point(|group| group.min <= step);
        let values = self.groups[next.checked_sub(1)?].values();
        match values.binary_search_by_key(&step, |&(step, _)| step) {
            Ok(index) => Some([values[index]; 2]),
            Err(index) => {
                let above = values.get(index).or_else(|| self.groups.get(next)?.values().first());
                Some([values[index - 1], *above?])
            }
        }
    }
}

impl Group<'_> {
    fn points(&self) -> Vec<Point> {
        let kept = self.chunks.iter().flat_map(|(_, segment, chunk)| {
            chunk.points().filter(|point| !segment.supersedes(point.step))
        });
        let mut points: Vec<Point> = kept.collect();
        points.sort_by_key(|point| point.step);
        points
    }

    fn values(&self) -> &[(Step, f64)] {
        self.values.get_or_init(|| {
            let latest = |at_step: &[Point]| {
                let point =
                    at_step.iter().max_by(|a, b| a.wall_time.0.total_cmp(&b.wall_time.0))?;
                Some((point.step, point.value))
            };
            self.points().chunk_by(|a, b| a.step == b.step).filter_map(latest).collect()
        })
    }
}
