//! One visit of a line's points, in order: each gets its x and its smoothed value.

use std::mem;

use scopeboard_reader::{Chunk, Point, Segment, Step};

use super::Sample;
use super::advice::in_seconds;
use super::axis::{Columns, XMapper};
use super::shortcut::Summarised;
use super::smooth::Smoother;

/// Samples are processed in blocks of this size, with one loop per stage, which halves the cost.
const BLOCK_SAMPLES: usize = 128;

pub struct Pass<'a> {
    x_mapper: &'a XMapper<'a>,
    converts_times: bool,
    smoother: &'a mut dyn Smoother,
    sink: &'a mut dyn FnMut(&[Sample]),
    /// How many points have been passed.
    pub index: usize,
    last_step: Step,
    block: [Sample; BLOCK_SAMPLES],
    /// The points of one chunk, each with its smoothed value.
    smoothed: Vec<(Point, f64)>,
}

impl<'a> Pass<'a> {
    pub fn new(
        x_mapper: &'a XMapper<'a>,
        converts_times: bool,
        smoother: &'a mut dyn Smoother,
        sink: &'a mut dyn FnMut(&[Sample]),
    ) -> Self {
        let (index, last_step, smoothed) = Default::default();
        let block = [Sample::default(); BLOCK_SAMPLES];
        Self { x_mapper, converts_times, smoother, sink, index, last_step, block, smoothed }
    }

    /// Passes every point of a chunk that is not superseded.
    pub fn all(&mut self, chunk: Chunk<'_>, segment: &Segment<'_>) {
        let length = chunk.points().fold(0, |mut length, Point { step, wall_time, value }| {
            let sample = &mut self.block[length];
            (sample.step, sample.wall_time, sample.raw) = (step, wall_time, value);
            length += usize::from(!segment.supersedes(step));
            if length == BLOCK_SAMPLES {
                self.flush(mem::take(&mut length));
            }
            length
        });
        self.flush(length);
    }

    /// Passes only what each column shows of a chunk: its ends and extremes there.
    pub fn outline(&mut self, chunk: Summarised<'_>, columns: Columns) {
        self.first_of(chunk);
        let mut smoothed = mem::take(&mut self.smoothed);
        self.smoother.smooth_rest(chunk.chunk, &mut smoothed);
        let sample = |at: usize| {
            let (point @ Point { step, wall_time, value: raw }, smooth) = smoothed[at];
            let x = self.x_mapper.x_of(point, self.index + at);
            Sample { x, raw, smooth, step, wall_time, joined: true }
        };
        let mut start = 0;
        while start < smoothed.len() {
            let column = columns.of(sample(start).x);
            let end =
                first_where(start + 1, smoothed.len(), |at| columns.of(sample(at).x) > column);
            let [a, b, c, d] = extremes(&smoothed[start..end]).map(|at| start + at);
            let mut kept = vec![start, a, b, c, d, end - 1];
            kept.sort_unstable();
            kept.dedup();
            (self.sink)(&Vec::from_iter(kept.into_iter().map(sample)));
            start = end;
        }
        (self.index, self.last_step) = (self.index + smoothed.len(), chunk.chunk.max_step());
        self.smoothed = smoothed;
    }

    /// Passes only a chunk's ends. Returns false, having done nothing, if smoothing needs more.
    pub fn ends(&mut self, chunk: Summarised<'_>) -> bool {
        if !self.smoother.can_skip(chunk) {
            return false;
        }
        self.first_of(chunk);
        let [_, last @ Point { step, wall_time, value: raw }] = chunk.ends();
        (self.index, self.last_step) = (self.index + chunk.chunk.count() - 1, step);
        let (x, smooth) = (self.x_mapper.x_of(last, self.index - 1), self.smoother.skip(chunk));
        (self.sink)(&[Sample { x, raw, smooth, step, wall_time, joined: true }]);
        true
    }

    fn first_of(&mut self, chunk: Summarised<'_>) {
        let Point { step, wall_time, value: raw } = chunk.chunk.first();
        self.block[0] = Sample { step, wall_time, raw, ..Sample::default() };
        self.flush(1);
    }

    /// Passes the start of the block, whose samples have only their step, wall time and raw value.
    fn flush(&mut self, length: usize) {
        let block = &mut self.block[..length];
        if self.converts_times {
            block.iter_mut().for_each(|sample| sample.wall_time = in_seconds(sample.wall_time));
        }
        let (mut index, mut last_step) = (self.index, self.last_step);
        for sample in block.iter_mut() {
            let point = Point { step: sample.step, wall_time: sample.wall_time, value: sample.raw };
            (sample.x, sample.smooth) = (self.x_mapper.x_of(point, index), sample.raw);
            sample.joined = index > 0 && point.step >= last_step;
            (index, last_step) = (index + 1, point.step);
        }
        (self.index, self.last_step) = (index, last_step);
        self.smoother.smooth(block);
        (self.sink)(block);
    }
}

/// The first index in `from..to` from which `holds` is true, or else `to`.
fn first_where(mut from: usize, mut to: usize, holds: impl Fn(usize) -> bool) -> usize {
    while from < to {
        let middle = from.midpoint(to);
        (from, to) = if holds(middle) { (from, middle) } else { (middle + 1, to) };
    }
    from
}

/// The indexes of the first lowest and highest value, raw and smoothed.
fn extremes(points: &[(Point, f64)]) -> [usize; 4] {
    let (mut bounds, mut best) = ([f64::NEG_INFINITY; 4], [0; 4]);
    for (index, &(Point { value, .. }, smooth)) in points.iter().enumerate() {
        for (kind, score) in [-value, value, -smooth, smooth].into_iter().enumerate() {
            if score > bounds[kind] {
                (bounds[kind], best[kind]) = (score, index);
            }
        }
    }
    best
}
