//! Reads the scalars of a tag: whole, by a range of steps, or chunk by chunk.

use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::path::Path;

use super::derived;
use crate::contents::{Chunk, Column};
use crate::run::restarts::{
    AttemptSteps, StepsWritten, Supersession, share_a_scalar, supersessions,
};
use crate::run::{Located, Restarts, Run};
use crate::types::{Point, Step};
use crate::workspace::Better;

/// The scalars of a tag. Making one costs little, and reading it copies no points.
pub struct Series<'a> {
    pub(super) segments: Vec<Segment<'a>>,
}

/// What one attempt wrote of a tag. It has at least one point.
#[derive(Clone, Copy)]
pub struct Segment<'a> {
    file: &'a Path,
    /// Orders it among the segments of its line.
    begin: f64,
    pub(super) column: &'a Column,
    /// Points at or after this step are superseded. It is `None` if no point is.
    pub cut: Option<Step>,
    /// The segments of one line follow each other in time. Parallel writers have different lines.
    pub line: usize,
    /// The step to which a later attempt took the training back, as its most frequent tag counts.
    pub rollback: Option<Step>,
    is_training: bool,
}

impl<'a> Series<'a> {
    /// The series is empty if the run lacks the tag, or the selection leaves the tag out.
    pub fn of(run: &'a Run, tag: &str, restarts: Restarts) -> Self {
        match run.selects(tag) {
            true => Self::ignoring_selection(run, tag, restarts),
            false => Self { segments: Vec::new() },
        }
    }

    /// Like [`of`](Self::of), for a tag that is needed even if `--tag` leaves it out.
    pub fn ignoring_selection(run: &'a Run, tag: &str, restarts: Restarts) -> Self {
        if let Some(derivation) = run.derivation_of(tag) {
            return derived::series(derivation, restarts);
        }
        // The usual case, in which the restart rule has nothing to decide.
        if let Some((index, file, attempt)) = run.only_attempt() {
            let history = &run.histories()[index];
            let segment = |column| Segment {
                file,
                begin: history.span.map_or(0.0, |(begin, _)| begin.0),
                column,
                cut: None,
                line: 0,
                rollback: None,
                is_training: history.marker.is_some()
                    || run.results_of(index, attempt, tag).unwrap_or(column).has_several_steps(),
            };
            return run.column(index, attempt, tag).map(segment).into_iter().collect();
        }
        let restarts = run.restarts_of(tag, restarts);
        let (mut steps, mut writers) = (Vec::new(), Vec::new());
        for (index, ((file, attempt), history)) in run.attempts().zip(run.histories()).enumerate() {
            let column = run.column(index, attempt, tag);
            // A declaration at step 0 does not mean that the attempt began there.
            let written = column
                .map(|all| StepsWritten::of(run.results_of(index, attempt, tag).unwrap_or(all)));
            steps.push(AttemptSteps {
                attempt,
                span: history.span,
                marker: history.marker,
                written,
            });
            writers.extend(
                column.zip(written).map(|(column, written)| (file, history, column, written)),
            );
        }
        let mut segments = Vec::with_capacity(writers.len());
        for ((file, history, column, written), Supersession { cut, line, is_resumed }) in
            writers.into_iter().zip(supersessions(&steps, restarts, share_a_scalar))
        {
            let rollback = history.rollback.filter(|_| restarts == Restarts::Supersede);
            let times = column.iter().map(|point| (point.step, point.wall_time));
            segments.push(Segment {
                file,
                begin: history.span.map_or(0.0, |(begin, _)| begin.0),
                column,
                cut: cut.or_else(|| rollback.filter(|_| !is_resumed)?.cut(times)),
                line,
                rollback: rollback.map(|rollback| rollback.step),
                is_training: history.marker.is_some() || written.min < written.max,
            });
        }
        Self { segments }
    }

    /// What one of the runs that were joined for this series wrote of it.
    pub fn written_by(&self, run: &Run) -> Self {
        let own = self.segments.iter().filter(|segment| run.files.contains_key(segment.file));
        Self { segments: own.copied().collect() }
    }

    /// All that the attempt which wrote `other` wrote of this series.
    pub(super) fn of_attempt(&self, other: &Segment<'_>) -> Self {
        let own =
            self.segments.iter().filter(|one| (one.file, one.begin) == (other.file, other.begin));
        own.map(|&segment| Segment { cut: None, ..segment }).collect()
    }

    /// Whether the attempt that logged `value` has had this series superseded at its step.
    pub fn supersedes(&self, value: &Located) -> bool {
        let had_begun = |segment: &&Segment<'_>| {
            *segment.file == *value.file && segment.begin <= value.item.wall_time.0
        };
        self.segments.iter().rfind(had_begun).is_some_and(|own| own.supersedes(value.item.step))
    }

    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    /// The segments, in the order of writing.
    pub fn segments(&self) -> &[Segment<'a>] {
        &self.segments
    }

    /// The segments of each line, in order of time.
    pub fn lines(&self) -> Vec<Vec<Segment<'a>>> {
        let mut segments = self.segments.clone();
        segments.sort_by(Segment::order_in_lines);
        segments.chunk_by(|a, b| a.line == b.line).map(<[_]>::to_vec).collect()
    }

    /// How many points there are, superseded ones included.
    pub fn count(&self) -> usize {
        self.segments.iter().map(Segment::count).sum()
    }

    pub fn superseded_count(&self) -> usize {
        self.segments.iter().map(Segment::superseded_count).sum()
    }

    /// Every point in the order of writing, with whether it is superseded.
    pub fn marked(&self) -> impl Iterator<Item = (Point, bool)> {
        self.segments.iter().flat_map(|segment| {
            segment.points().map(|point| (point, segment.supersedes(point.step)))
        })
    }

    /// The points that are not superseded, in the order of writing.
    pub fn kept(&self) -> impl Iterator<Item = Point> {
        self.range(Step::MIN..=Step::MAX)
    }

    /// The points within `steps` that are not superseded, in the order of writing. Only the chunks
    /// that overlap `steps` are decoded.
    pub fn range(&self, steps: RangeInclusive<Step>) -> impl Iterator<Item = Point> {
        let (min, max) = steps.into_inner();
        self.segments.iter().flat_map(move |segment| segment.range(min, max))
    }

    /// The first point with the lowest or highest value that is not superseded. It is NaN only if
    /// every point is. Of the chunks with a summary, only the one that holds it is decoded.
    pub fn extreme(&self, side: Better) -> Option<Point> {
        let score = |[min, max]: [f64; 2]| if side == Better::Lower { -min } else { max };
        let ranges = self.value_ranges().filter(|(_, _, [min, max])| min <= max);
        let best =
            ranges.reduce(|best, next| if score(next.2) > score(best.2) { next } else { best });
        let Some((segment, chunk, range)) = best else { return self.kept().next() };
        let is_best = |point: &Point| score([point.value; 2]) == score(range);
        chunk.points().filter(|point| !segment.supersedes(point.step)).find(is_best)
    }

    /// The lowest and highest value that is not superseded. They are NaN only if every point is.
    pub fn value_range(&self) -> Option<[f64; 2]> {
        let ranges = self.value_ranges().map(|(.., range)| range);
        let [min, max] = ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        Some(if min <= max { [min, max] } else { [f64::NAN; 2] })
    }

    /// Each chunk's lowest and highest value that is not superseded, as in [`ValueSummary`](crate::ValueSummary).
    fn value_ranges(&self) -> impl Iterator<Item = (&Segment<'a>, Chunk<'a>, [f64; 2])> {
        let chunks =
            self.segments.iter().flat_map(|one| one.kept_chunks().map(move |it| (one, it)));
        chunks.map(|(segment, chunk)| {
            let widen = |[min, max]: [f64; 2], Point { step, value, .. }| match segment
                .supersedes(step)
            {
                true => [min, max],
                false => {
                    [if value < min { value } else { min }, if value > max { value } else { max }]
                }
            };
            let range = match chunk.values().filter(|_| !segment.supersedes(chunk.max_step())) {
                Some(values) => [values.min, values.max],
                None => chunk.points().fold([f64::INFINITY, f64::NEG_INFINITY], widen),
            };
            (segment, chunk, range)
        })
    }

    /// The points that are not superseded and not finite. Only the chunks that hold any are decoded.
    pub fn non_finite(&self) -> impl Iterator<Item = Point> {
        let segments = self.segments.iter().filter(|segment| segment.column.has_non_finite());
        segments.flat_map(|segment| {
            let chunks =
                segment.kept_chunks().filter(|it| it.values().is_none_or(|it| !it.is_finite));
            let points = chunks.flat_map(Chunk::points);
            points.filter(|point| !point.value.is_finite() && !segment.supersedes(point.step))
        })
    }

    /// The point with the latest wall time that is not superseded.
    pub fn last(&self) -> Option<Point> {
        let ends = self.segments.iter().filter_map(Segment::last_kept);
        ends.max_by(|a, b| a.wall_time.0.total_cmp(&b.wall_time.0))
    }
}

impl<'a> FromIterator<Segment<'a>> for Series<'a> {
    fn from_iter<T: IntoIterator<Item = Segment<'a>>>(segments: T) -> Self {
        Self { segments: segments.into_iter().collect() }
    }
}

impl<'a> Segment<'a> {
    pub(super) fn order_in_lines(&self, other: &Self) -> Ordering {
        self.line.cmp(&other.line).then(self.begin.total_cmp(&other.begin))
    }

    /// The same attempt, with other values at some of its steps.
    pub(super) fn with_points(self, column: &'a Column) -> Self {
        Self { column, cut: self.cut.filter(|&cut| cut <= column.step_range().1), ..self }
    }

    #[inline]
    pub fn supersedes(&self, step: Step) -> bool {
        self.cut.is_some_and(|cut| step >= cut)
    }

    /// False if the attempt only evaluated: it wrote one step, and no start marker.
    pub fn is_training(&self) -> bool {
        self.is_training
    }

    /// How many points there are, superseded ones included.
    pub fn count(&self) -> usize {
        self.column.count()
    }

    pub fn superseded_count(&self) -> usize {
        if self.cut.is_none() {
            return 0;
        }
        self.chunks().map(|chunk| chunk.count() - self.kept_count(chunk)).sum()
    }

    /// How many points of one of its chunks are not superseded.
    pub fn kept_count(&self, chunk: Chunk<'_>) -> usize {
        match [chunk.min_step(), chunk.max_step()].map(|step| self.supersedes(step)) {
            [true, _] => 0,
            [_, false] => chunk.count(),
            _ => chunk.points().filter(|point| !self.supersedes(point.step)).count(),
        }
    }

    /// The first point, which may be superseded.
    pub fn first(&self) -> Point {
        self.column.first()
    }

    /// Every point, in the order of writing.
    pub fn points(&self) -> impl Iterator<Item = Point> + Clone + use<'a> {
        self.column.iter()
    }

    /// Every point, in chunks whose range of steps is known without decoding them. Two nested
    /// `for` loops over these are faster than one over [`points`](Self::points).
    pub fn chunks(&self) -> impl DoubleEndedIterator<Item = Chunk<'a>> + Clone + use<'a> {
        self.column.chunks()
    }

    /// The points that are not superseded.
    pub fn kept(&self) -> impl Iterator<Item = Point> + Clone + use<'a> {
        self.range(Step::MIN, Step::MAX)
    }

    /// The lowest and highest step that is not superseded.
    pub fn kept_step_range(&self) -> Option<(Step, Step)> {
        if self.cut.is_none() {
            return Some(self.column.step_range());
        }
        let ranges = self.kept_chunks().filter_map(|chunk| {
            let kept = || chunk.points().map(|point| point.step).filter(|&at| !self.supersedes(at));
            let max = Some(chunk.max_step()).filter(|&max| !self.supersedes(max));
            Some((chunk.min_step(), max.or_else(|| kept().max())?))
        });
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// The chunks with at least one point that is not superseded.
    pub(super) fn kept_chunks(self) -> impl DoubleEndedIterator<Item = Chunk<'a>> + Clone {
        self.chunks().filter(move |chunk| !self.supersedes(chunk.min_step()))
    }

    /// The points from step `min` to `max` that are not superseded.
    pub fn range(self, min: Step, max: Step) -> impl Iterator<Item = Point> + Clone {
        let max = self.cut.map_or(max, |cut| max.min(Step(cut.0.saturating_sub(1))));
        let overlaps = move |chunk: &Chunk<'_>| chunk.max_step() >= min && chunk.min_step() <= max;
        let points = self.kept_chunks().filter(overlaps).flat_map(Chunk::points);
        points.filter(move |point| min <= point.step && point.step <= max)
    }

    fn last_kept(&self) -> Option<Point> {
        let is_kept = |point: &Point| !self.supersedes(point.step);
        let earlier = || self.kept_chunks().next_back()?.points().filter(is_kept).last();
        Some(self.column.last()).filter(is_kept).or_else(earlier)
    }
}
