//! A tag's finite values, in the form that the rules take.

use super::Site;
use crate::answers::statistics::median;
use crate::query::series::{Restarts, Series};
use crate::store::{Point, Run, Tag};

/// One unbroken stroke of one writer. Superseded points are no part of it.
pub struct Curve<'a> {
    pub run: &'a Run,
    pub tag: &'a Tag,
    pub points: Vec<Point>,
    /// Those of `points`. There is at least one.
    pub values: Vec<f64>,
    /// The indexes at which the program was started again.
    pub restarts: Vec<usize>,
}

impl<'a> Curve<'a> {
    /// Each writer's last stroke: where steps go back, another training has begun.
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
            // A term that is switched on later is logged as 0 until then.
            let idle = points.iter().position(|point| point.value != 0.0)?;
            points.drain(..idle);
            let restarts = restarts.into_iter().filter_map(|at| at.checked_sub(idle)).collect();
            let values = points.iter().map(|point| point.value).collect();
            Some(Self { run, tag, points, values, restarts })
        })
    }

    pub fn site(&self, index: usize) -> Site<'a> {
        Site { run: self.run, tag: self.tag, point: self.points[index] }
    }
}

/// The medians of at most `most` stretches of equal length, and that length. The few values that
/// are left over at the end are not used.
pub fn levels(values: &[f64], most: usize) -> (Vec<f64>, usize) {
    let length = values.len().div_ceil(most).max(1);
    (values.chunks_exact(length).map(median).collect(), length)
}
