//! One writer's points of one tag, converted to samples. Samples are streamed, never collected.

use std::mem;
use std::sync::Arc;

use scopeboard_reader::{Point, Restarts, Run, Segment, Series, Step};

use super::axis::{Columns, XMapper};
use super::reduce::Reducer;
use super::smooth::{Exponential, Smoother, Smoothing, Window};
use super::{Chart, Role, Sample, Trace, plottable};

/// Samples are processed in blocks of this size, with one loop per stage, which halves the cost.
const BLOCK_SAMPLES: usize = 128;

pub struct Line<'a> {
    chart: &'a Chart,
    segments: Vec<Segment<'a>>,
    x_mapper: XMapper<'a>,
    start: f64,
    pub superseded: usize,
}

impl<'a> Line<'a> {
    /// The lines of a run, or of several runs that are concatenated.
    pub fn all(chart: &'a Chart, runs: &'a [Arc<Run>], tag: &str, restarts: Restarts) -> Vec<Self> {
        let lines = Series::joined(runs.iter().map(|run| &**run), tag, restarts).lines();
        if lines.is_empty() {
            return Vec::new();
        }
        let starts = runs.iter().filter_map(|run| Some(run.start_time()?.0));
        let start = starts.reduce(f64::min).unwrap_or_default();
        let x_mapper = XMapper::new(&chart.x_axis, runs, start);
        let line = |mut segments: Vec<Segment<'a>>| {
            let superseded = segments.iter().map(Segment::superseded_count).sum();
            if chart.count_superseded {
                segments.iter_mut().for_each(|segment| segment.cut = None);
            }
            Self { chart, segments, x_mapper: x_mapper.clone(), start, superseded }
        };
        lines.into_iter().map(line).collect()
    }

    /// The line's trace, then a trace of its superseded branches if there are any.
    pub fn traces(&self) -> impl Iterator<Item = Trace> + use<> {
        let mut reducer = Reducer::new(self.chart, Columns::new(self.chart, || self.extent()));
        let restarts = self.visit_smoothed(|block| reducer.extend(block));
        let (samples, mut counts) = reducer.finish();
        counts.superseded = self.superseded;
        let line = Trace { samples, counts, restarts, start: self.start, ..Trace::default() };
        let has_branches = self.segments.iter().any(|segment| segment.cut.is_some());
        [line].into_iter().chain(has_branches.then(|| self.branches()))
    }

    /// The lowest and highest x that the line reaches.
    pub fn extent(&self) -> (f64, f64) {
        if matches!(self.x_mapper, XMapper::Step) && !self.chart.log_x {
            let (min, max) = self.step_range();
            return (min.0 as f64, max.0 as f64);
        }
        let mut extent = Extent::new(self.chart);
        self.visit_raw(&mut |block| block.iter().for_each(|&sample| extent.widen(sample)));
        extent.ends
    }

    /// Passes every point that is not superseded to `sink`, smoothed. Returns each restart's x.
    pub fn visit_smoothed(&self, mut sink: impl FnMut(&[Sample])) -> Vec<f64> {
        let mut smoother: Box<dyn Smoother> = match self.chart.smoothing {
            Smoothing::Weight(weight) if weight > 0.0 => {
                let (min, max) = self.step_range();
                Box::new(Exponential::new(weight, max.0.abs_diff(min.0)))
            }
            Smoothing::Window(steps) if steps > 0 => Box::new(Window::new(steps)),
            _ => return self.visit_raw(&mut |block| sink(block)),
        };
        self.visit_raw(&mut |block| {
            smoother.smooth(block, self.chart.log_y);
            sink(block);
        })
    }

    /// Like `visit_smoothed`, without smoothing.
    pub fn visit_raw(&self, sink: &mut dyn FnMut(&mut [Sample])) -> Vec<f64> {
        let (mut block, mut length) = ([Sample::default(); BLOCK_SAMPLES], 0);
        let (mut index, mut last_step, mut restarts) = (0, Step(0), Vec::new());
        let mut flush = |block: &mut [Sample]| {
            for sample in block.iter_mut() {
                let point =
                    Point { step: sample.step, wall_time: sample.wall_time, value: sample.raw };
                (sample.x, sample.smooth) = (self.x_mapper.x_of(point, index), sample.raw);
                sample.joined = index > 0 && point.step >= last_step;
                (index, last_step) = (index + 1, point.step);
            }
            sink(block);
            index
        };
        let mut before = 0;
        for (number, segment) in self.segments.iter().enumerate() {
            if number > 0 && segment.is_training() {
                restarts.push(self.x_mapper.x_of(segment.first(), before));
            }
            for chunk in segment.chunks() {
                for Point { step, wall_time, value } in chunk.points() {
                    let sample = &mut block[length];
                    (sample.step, sample.wall_time, sample.raw) = (step, wall_time, value);
                    length += usize::from(!segment.supersedes(step));
                    if length == BLOCK_SAMPLES {
                        flush(&mut block);
                        length = 0;
                    }
                }
            }
            before = flush(&mut block[..mem::take(&mut length)]);
        }
        restarts.retain(|&x| plottable(x, self.chart.log_x));
        restarts
    }

    fn step_range(&self) -> (Step, Step) {
        let ranges = self.segments.iter().filter_map(Segment::kept_step_range);
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    }

    fn sample(&self, point: Point, index: usize, joined: bool) -> Sample {
        let Point { step, wall_time, value } = point;
        Sample {
            x: self.x_mapper.x_of(point, index),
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
            self.visit_branches(|sample| extent.widen(sample));
            extent.ends
        });
        let mut reducer = Reducer::new(self.chart, columns);
        self.visit_branches(|sample| reducer.extend(&[sample]));
        let (samples, _) = reducer.finish();
        Trace { role: Role::Superseded, samples, start: self.start, ..Trace::default() }
    }

    /// Passes the superseded points to `sink`. Each branch starts at the point where it forks from
    /// the line.
    fn visit_branches(&self, mut sink: impl FnMut(Sample)) {
        let mut kept = 0;
        for segment in &self.segments {
            if segment.cut.is_none() {
                kept += segment.count();
                continue;
            }
            let (mut previous, mut length) = (None::<Point>, 0);
            for point in segment.points() {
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
