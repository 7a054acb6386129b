//! One writer's points of one tag, as samples. They are streamed, never collected.

use std::sync::Arc;

use super::axis::{Columns, Placer};
use super::reduce::Reducer;
use super::smooth::{Exponential, Smoother, Smoothing, Unsmoothed, Window};
use super::{Chart, Role, Sample, Trace, plottable};
use crate::query::series::{Restarts, Segment, Series};
use crate::store::{Point, Run, Step};

pub struct Line<'a> {
    chart: &'a Chart,
    segments: Vec<Segment<'a>>,
    placer: Placer,
    start: f64,
    pub superseded: usize,
}

impl<'a> Line<'a> {
    /// The lines of a run, or of several runs taken as one.
    pub fn all(chart: &'a Chart, runs: &'a [Arc<Run>], tag: &str, restarts: Restarts) -> Vec<Self> {
        let lines = Series::joined(runs.iter().map(|run| &**run), tag, restarts).lines();
        if lines.is_empty() {
            return Vec::new();
        }
        let starts = runs.iter().filter_map(|run| Some(run.start_time()?.0));
        let start = starts.reduce(f64::min).unwrap_or_default();
        let placer = Placer::new(&chart.x_axis, runs, start);
        let line = |mut segments: Vec<Segment<'a>>| {
            let cut = segments.iter().filter(|segment| segment.cut.is_some());
            let superseded =
                cut.map(|segment| segment.points.count() - segment.kept().count()).sum();
            if chart.count_superseded {
                segments.iter_mut().for_each(|segment| segment.cut = None);
            }
            Self { chart, segments, placer: placer.clone(), start, superseded }
        };
        lines.into_iter().map(line).collect()
    }

    /// The line, and then its superseded branches if it has any.
    pub fn traces(&self) -> impl Iterator<Item = Trace> + use<> {
        let mut reducer = Reducer::new(self.chart, Columns::new(self.chart, || self.extent()));
        let restarts = self.visit(|sample| reducer.push(sample));
        let (samples, mut counts) = reducer.finish();
        counts.superseded = self.superseded;
        let line = Trace { samples, counts, restarts, start: self.start, ..Trace::default() };
        let has_branches = self.segments.iter().any(|segment| segment.cut.is_some());
        [line].into_iter().chain(has_branches.then(|| self.branches()))
    }

    /// The lowest and highest x that the line reaches.
    pub fn extent(&self) -> (f64, f64) {
        if matches!(self.placer, Placer::Step) && !self.chart.log_x {
            let (min, max) = self.step_range();
            return (min.0 as f64, max.0 as f64);
        }
        let mut extent = Extent::new(self.chart);
        self.walk(Unsmoothed, |sample| extent.widen(sample));
        extent.ends
    }

    /// Gives `sink` every point that is not superseded. Returns the x of each restart.
    pub fn visit(&self, sink: impl FnMut(Sample)) -> Vec<f64> {
        match self.chart.smoothing {
            Smoothing::Weight(weight) if weight > 0.0 => {
                let (min, max) = self.step_range();
                self.walk(Exponential::new(weight, max.0.abs_diff(min.0)), sink)
            }
            Smoothing::Window(steps) if steps > 0 => self.walk(Window::new(steps), sink),
            _ => self.walk(Unsmoothed, sink),
        }
    }

    pub fn walk(&self, mut smoother: impl Smoother, mut sink: impl FnMut(Sample)) -> Vec<f64> {
        let (mut index, mut last_step, mut restarts) = (0, Step(i64::MAX), Vec::new());
        for (number, segment) in self.segments.iter().enumerate() {
            // An attempt that wrote one step and no marker only evaluated.
            let points = segment.points;
            if number > 0
                && (segment.attempt.marker.is_some() || points.min_step() < points.max_step())
            {
                restarts.push(self.placer.place(points.first(), index));
            }
            segment.kept().for_each(|point| {
                let joined = index > 0 && point.step >= last_step;
                if !joined {
                    smoother.restart();
                }
                let mut sample = self.sample(point, index, joined);
                if plottable(point.value, self.chart.log_y) {
                    sample.smooth = smoother.next(point.step.0, point.value);
                }
                sink(sample);
                (index, last_step) = (index + 1, point.step);
            });
        }
        restarts.retain(|&x| plottable(x, self.chart.log_x));
        restarts
    }

    fn step_range(&self) -> (Step, Step) {
        let ranges = self.segments.iter().filter_map(|segment| {
            let max = match segment.cut {
                None => segment.points.max_step(),
                Some(_) => segment.kept().map(|point| point.step).max()?,
            };
            Some((segment.points.min_step(), max))
        });
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    }

    #[inline]
    fn sample(&self, point: Point, index: usize, joined: bool) -> Sample {
        let Point { step, wall_time, value } = point;
        Sample {
            x: self.placer.place(point, index),
            raw: value,
            smooth: value,
            step,
            wall_time,
            joined,
        }
    }

    fn branches(&self) -> Trace {
        let columns = Columns::new(self.chart, || {
            let mut extent = Extent::new(self.chart);
            self.walk_branches(|sample| extent.widen(sample));
            extent.ends
        });
        let mut reducer = Reducer::new(self.chart, columns);
        self.walk_branches(|sample| reducer.push(sample));
        let (samples, _) = reducer.finish();
        Trace { role: Role::Superseded, samples, start: self.start, ..Trace::default() }
    }

    /// Gives `sink` the superseded points. Each branch begins at the point where it left the line.
    fn walk_branches(&self, mut sink: impl FnMut(Sample)) {
        let mut kept = 0;
        for segment in &self.segments {
            if segment.cut.is_none() {
                kept += segment.points.count();
                continue;
            }
            let (mut previous, mut length) = (None::<Point>, 0);
            for point in segment.points.iter() {
                if segment.supersedes(point.step) {
                    if let Some(fork) = previous.filter(|_| length == 0) {
                        sink(self.sample(fork, kept - 1, false));
                    }
                    let joined = previous.is_some_and(|previous| point.step >= previous.step);
                    sink(self.sample(point, kept + length, joined));
                    length += 1;
                } else {
                    (kept, length) = (kept + 1, 0);
                }
                previous = Some(point);
            }
        }
    }
}

struct Extent {
    log: bool,
    ends: (f64, f64),
}

impl Extent {
    fn new(chart: &Chart) -> Self {
        Self { log: chart.log_x, ends: (f64::INFINITY, f64::NEG_INFINITY) }
    }

    #[inline]
    fn widen(&mut self, Sample { x, .. }: Sample) {
        if plottable(x, self.log) {
            self.ends = (self.ends.0.min(x), self.ends.1.max(x));
        }
    }
}
