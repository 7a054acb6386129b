//! One writer's points of one tag, converted to samples. Samples are streamed, never collected.

use scopeboard_reader::{Chunk, Point, Restarts, Segment, Step};

use super::advice::{AxisAdvice, advice, in_seconds, time_unit};
use super::axis::{Columns, XAxis, XMapper};
use super::members::Member;
use super::pass::Pass;
use super::reduce::Reducer;
use super::shortcut::{Detail, Summarised, for_columns, for_extent};
use super::smooth::{Exponential, Smoother, Smoothing, SmoothingBasis, Unsmoothed, Window};
use super::{Chart, Role, Sample, Trace, plottable};

/// A shorter segment has few chunks in a column, and is passed whole.
const MIN_SKIPPING_POINTS: usize = 1 << 18;

pub struct Line<'a> {
    chart: &'a Chart,
    segments: Vec<Segment<'a>>,
    x_mapper: XMapper<'a>,
    pub declared_axis: Option<XAxis>,
    start: f64,
    /// Whether wall times were logged in a unit smaller than seconds.
    converts_times: bool,
    /// For each segment, the point at which training went on after it, if it did.
    resumptions: Vec<Option<Point>>,
    pub superseded: usize,
}

impl<'a> Line<'a> {
    /// A line for each of the member's parallel writers.
    pub fn all(chart: &'a Chart, member: &'a Member<'_>, restarts: Restarts) -> Vec<Self> {
        let lines = member.series(restarts).lines();
        if lines.is_empty() {
            return Vec::new();
        }
        let first_times = lines.iter().flatten().map(|segment| segment.first().wall_time);
        let converted: Vec<_> = first_times.filter(|&time| time_unit(time).is_some()).collect();
        let converts_times = !converted.is_empty();
        let starts = member.trials.iter().filter_map(|trial| trial.start_time()).chain(converted);
        let start = starts.map(|time| in_seconds(time).0).reduce(f64::min).unwrap_or_default();
        let declared_axis = chart.x_axis.declared_by(member);
        let x_mapper = XMapper::new(declared_axis.as_ref().unwrap_or(&chart.x_axis), member, start);
        let line = |mut segments: Vec<Segment<'a>>| {
            let superseded = segments.iter().map(Segment::superseded_count).sum();
            let resumptions = (0..segments.len()).map(|at| resumption(&segments[at..])).collect();
            if chart.count_superseded {
                segments.iter_mut().for_each(|segment| segment.cut = None);
            }
            let (x_mapper, declared_axis) = (x_mapper.clone(), declared_axis.clone());
            Self {
                chart,
                segments,
                x_mapper,
                declared_axis,
                start,
                converts_times,
                resumptions,
                superseded,
            }
        };
        lines.into_iter().map(line).collect()
    }

    /// The line's trace, then a trace of its superseded branches if there are any.
    pub fn traces(&self) -> impl Iterator<Item = Trace> + use<> {
        let columns = Columns::new(self.chart, || self.extent());
        let mut reducer = Reducer::new(self.chart, columns);
        let (restarts, smoothing) =
            self.visit_smoothed(Some(columns), |block| reducer.extend(block));
        let (samples, mut counts) = reducer.finish();
        counts.superseded = self.superseded;
        let advice = self.advice();
        let line = Trace { samples, counts, restarts, smoothing, advice, ..self.empty_trace() };
        let has_branches = self.segments.iter().any(|segment| segment.cut.is_some());
        [line].into_iter().chain(has_branches.then(|| self.branches()))
    }

    fn empty_trace(&self) -> Trace {
        Trace { start: self.start, declared_axis: self.declared_axis.clone(), ..Trace::default() }
    }

    pub fn advice(&self) -> Option<AxisAdvice> {
        advice(self.declared_axis.as_ref().unwrap_or(&self.chart.x_axis), &self.segments)
    }

    /// The distance from the line's lowest step to its highest.
    pub fn length_in_steps(&self) -> f64 {
        let (min, max) = self.step_range();
        max.0.abs_diff(min.0) as f64
    }

    /// The lowest and highest x that the line reaches.
    pub fn extent(&self) -> (f64, f64) {
        if matches!(self.x_mapper, XMapper::Step) && !self.chart.log_x {
            let (min, max) = self.step_range();
            return (min.0 as f64, max.0 as f64);
        }
        let mut extent = Extent::new(self.chart);
        let plan =
            |segment: &Segment<'_>, index| for_extent(self.chart, segment, &self.x_mapper, index);
        self.visit(&mut Unsmoothed, &plan, &mut |block| {
            block.iter().for_each(|&it| extent.widen(it))
        });
        extent.ends
    }

    /// Passes the points that are not superseded to `sink`, smoothed. With `columns`, it may leave
    /// out those that no column shows. Returns each restart's x, and the basis of exponential smoothing.
    pub fn visit_smoothed(
        &self,
        columns: Option<Columns>,
        mut sink: impl FnMut(&[Sample]),
    ) -> (Vec<f64>, Option<SmoothingBasis>) {
        let plan = |segment: &Segment<'_>, index| match columns {
            Some(columns) => for_columns(self.chart, columns, segment, &self.x_mapper, index),
            None => Vec::new(),
        };
        let mut visit = |smoother: &mut dyn Smoother| self.visit(smoother, &plan, &mut sink);
        match self.chart.smoothing {
            Smoothing::Weight(weight) if weight > 0.0 => {
                let (longest_range, own_range) = (self.chart.longest_range, self.length_in_steps());
                let mut smoother = Exponential::new(weight, longest_range);
                let restarts = visit(&mut smoother);
                let same_up_to = smoother.same_up_to();
                (restarts, Some(SmoothingBasis { longest_range, own_range, same_up_to }))
            }
            Smoothing::Window(steps) if steps > 0 => (visit(&mut Window::new(steps)), None),
            _ => (visit(&mut Unsmoothed), None),
        }
    }

    /// Passes every point that is not superseded to `sink`. Returns each restart's x.
    pub fn visit_raw(&self, sink: &mut dyn FnMut(&[Sample])) -> Vec<f64> {
        self.visit(&mut Unsmoothed, &|_, _| Vec::new(), sink)
    }

    /// `plan` says how much of each chunk of a segment is needed, given the index of its first point.
    fn visit(
        &self,
        smoother: &mut dyn Smoother,
        plan: &dyn Fn(&Segment<'_>, usize) -> Vec<Detail>,
        sink: &mut dyn FnMut(&[Sample]),
    ) -> Vec<f64> {
        let mut pass = Pass::new(&self.x_mapper, self.converts_times, smoother, sink);
        let mut restarts = Vec::new();
        for (segment, resumption) in self.segments.iter().zip(&self.resumptions) {
            let is_long = !self.converts_times && segment.count() >= MIN_SKIPPING_POINTS;
            let mut details =
                if is_long { plan(segment, pass.index) } else { Vec::new() }.into_iter();
            for chunk in segment.chunks() {
                let summarised = || Summarised::new(chunk, segment, &self.x_mapper);
                match details.next().and_then(|detail| Some((detail, summarised()?))) {
                    Some((Detail { only_ends: true, .. }, chunk)) if pass.ends(chunk) => {}
                    Some((Detail { outline: Some(columns), .. }, chunk)) => {
                        pass.outline(chunk, columns)
                    }
                    _ if segment.supersedes(chunk.min_step()) => {}
                    _ => pass.all(chunk, segment),
                }
            }
            restarts.extend(resumption.map(|point| self.sample(point, pass.index, false).x));
        }
        restarts.retain(|&x| plottable(x, self.chart.log_x));
        restarts
    }

    fn step_range(&self) -> (Step, Step) {
        let ranges = self.segments.iter().filter_map(Segment::kept_step_range);
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    }

    fn sample(&self, point: Point, index: usize, joined: bool) -> Sample {
        let point = Point { wall_time: in_seconds(point.wall_time), ..point };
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
        Trace { role: Role::Superseded, samples, ..self.empty_trace() }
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
            // Of the chunks before the cut, only the last holds a point from which a branch forks.
            let is_before = |chunk: &Chunk<'_>| !segment.supersedes(chunk.max_step());
            let passed = segment.chunks().take_while(is_before).count().saturating_sub(1);
            kept += segment.chunks().take(passed).map(Chunk::count).sum::<usize>();
            for point in segment.chunks().skip(passed).flat_map(Chunk::points) {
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

/// Where training went on after the first of a line's remaining segments. A tag that is logged
/// rarely may have no point there, and then only the segment's cut tells of the restart.
fn resumption(segments: &[Segment]) -> Option<Point> {
    let (segment, later) = segments.split_first()?;
    let last_point = || segment.chunks().next_back()?.points().last();
    // The training's own step is used if it falls between this tag's points.
    let end = segment.cut.or(later.first().map(|next| next.first().step));
    let fits = |&step: &Step| {
        segment.kept_step_range().is_none_or(|(_, last)| last < step)
            && end.is_some_and(|end| step <= end)
    };
    if let Some(step) = segment.rollback.filter(fits)
        && later.iter().all(|other| other.rollback != Some(step) || other.cut.is_none())
    {
        return Some(Point { step, ..later.first().map(Segment::first).or_else(last_point)? });
    }
    let is_own =
        |&cut: &Step| later.iter().all(|other| other.first().step != cut && other.cut != Some(cut));
    let Some(step) = segment.cut.filter(is_own) else {
        let next = later.first()?;
        let resumes = next.is_training() || segment.cut == Some(next.first().step);
        return resumes.then(|| next.first());
    };
    Some(Point { step, ..later.first().map(Segment::first).or_else(last_point)? })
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
