//! A tag's finite values, prepared as input for the rules.

use std::borrow::Cow;

use scopeboard_reader::{Point, Restarts, Run, Series, Tag};

use super::Location;
use crate::answers::statistics::median;

/// The points of one writer, in order of step. Superseded points are excluded.
pub struct Curve<'a> {
    pub run: &'a Run,
    pub tag: &'a Tag,
    pub points: Vec<Point>,
    /// The values of `points`. Never empty.
    pub values: Vec<f64>,
    /// The indexes into `points` at which the program was restarted.
    pub restarts: Vec<usize>,
}

impl<'a> Curve<'a> {
    /// One curve for each writer. A step that decreases starts a new training, so only the points
    /// from the last decrease on are used.
    pub fn all(run: &'a Run, tag: &'a Tag, restarts: Restarts) -> impl Iterator<Item = Self> {
        Series::of(run, tag, restarts).lines().into_iter().filter_map(move |segments| {
            let (mut points, mut restarts) = (Vec::<Point>::new(), Vec::new());
            for segment in segments {
                restarts.extend((!points.is_empty()).then_some(points.len()));
                for point in segment.kept().filter(|point| point.value.is_finite()) {
                    if points.last().is_some_and(|last| point.step < last.step) {
                        (points, restarts) = Default::default();
                    }
                    points.push(point);
                }
            }
            // A loss term that is enabled later in training is logged as 0 until then.
            let leading_zeros = points.iter().position(|point| point.value != 0.0)?;
            points.drain(..leading_zeros);
            let restarts =
                restarts.into_iter().filter_map(|at| at.checked_sub(leading_zeros)).collect();
            let values = points.iter().map(|point| point.value).collect();
            Some(Self { run, tag, points, values, restarts })
        })
    }

    /// The tag's name in its trial, for messages.
    pub fn metric(&self) -> Cow<'a, str> {
        self.run.metric(self.tag)
    }

    pub fn location(&self, index: usize) -> Location<'a> {
        Location { run: self.run, tag: self.tag, point: self.points[index] }
    }
}

/// Splits `values` into at most `max_blocks` blocks of equal length, and returns the median of each
/// block and the block length. Values after the last full block are ignored.
pub fn block_medians(values: &[f64], max_blocks: usize) -> (Vec<f64>, usize) {
    let length = values.len().div_ceil(max_blocks).max(1);
    (values.chunks_exact(length).map(median).collect(), length)
}
