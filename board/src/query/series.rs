//! One tag of one run, across its attempts, under the restart rule.

pub use super::restarts::Restarts;
use super::restarts::{Standing, Written, standings};
use crate::store::{Attempt, Column, Item, Kind, Located, Point, Run, Step, Tag};

/// The scalars of a tag.
pub struct Series<'a> {
    /// In the order of writing.
    pub segments: Vec<Segment<'a>>,
}

/// What one attempt wrote of a tag.
#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub attempt: &'a Attempt,
    pub points: &'a Column,
    /// Points at or after this step are superseded. It is `None` if no point is.
    pub cut: Option<Step>,
    /// Segments of one line follow each other in time. Parallel writers have different lines.
    pub line: usize,
}

impl<'a> Segment<'a> {
    #[inline]
    pub fn supersedes(&self, step: Step) -> bool {
        self.cut.is_some_and(|cut| step >= cut)
    }

    /// An attempt that wrote one step, and no marker, only evaluated.
    pub fn is_training(&self) -> bool {
        self.attempt.marker.is_some() || self.points.min_step() < self.points.max_step()
    }

    /// The points that are not superseded.
    pub fn kept(self) -> impl Iterator<Item = Point> + Clone + use<'a> {
        self.points.iter().filter(move |point| !self.supersedes(point.step))
    }

    fn last_kept(self) -> Option<Point> {
        let last = Some(self.points.last()).filter(|last| !self.supersedes(last.step));
        last.or_else(|| self.kept().last())
    }
}

impl<'a> Series<'a> {
    /// It has no segments if the run lacks the tag, or the selection leaves it out.
    pub fn of(run: &'a Run, tag: &str, restarts: Restarts) -> Self {
        Self::joined([run], tag, restarts)
    }

    /// The series as if the files of all these runs lay in one folder.
    pub fn joined(runs: impl IntoIterator<Item = &'a Run>, tag: &str, restarts: Restarts) -> Self {
        let attempts = runs.into_iter().filter(|run| run.selects(tag)).flat_map(Run::attempts);
        let columns: Vec<_> =
            attempts.map(|(_, attempt)| (attempt, attempt.scalars.get(tag))).collect();
        let written = |column: &Column| Written {
            first: column.first().step,
            min: column.min_step(),
            max: column.max_step(),
        };
        let steps: Vec<_> =
            columns.iter().map(|&(attempt, column)| (attempt, column.map(written))).collect();
        let segments = columns
            .into_iter()
            .filter_map(|(attempt, column)| Some((attempt, column?)))
            .zip(standings(&steps, restarts, share_a_scalar))
            .map(|((attempt, points), Standing { cut, line })| Segment {
                attempt,
                points,
                cut,
                line,
            });
        Self { segments: segments.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    /// How many points there are, superseded ones included.
    pub fn count(&self) -> usize {
        self.segments.iter().map(|segment| segment.points.count()).sum()
    }

    /// Every point in the order of writing, with whether it is superseded.
    pub fn marked(&self) -> impl Iterator<Item = (Point, bool)> {
        self.segments.iter().flat_map(|segment| {
            segment.points.iter().map(|point| (point, segment.supersedes(point.step)))
        })
    }

    /// The points that are not superseded, in the order of writing.
    pub fn kept(&self) -> impl Iterator<Item = Point> {
        self.segments.iter().flat_map(|segment| segment.kept())
    }

    /// The latest point that is not superseded.
    pub fn last(&self) -> Option<Point> {
        let ends = self.segments.iter().filter_map(|segment| segment.last_kept());
        ends.max_by(|a, b| a.wall_time.0.total_cmp(&b.wall_time.0))
    }

    /// The segments of each line, in order of time.
    pub fn lines(&self) -> Vec<Vec<Segment<'a>>> {
        let begin = |segment: &Segment| segment.attempt.span.map_or(0.0, |(begin, _)| begin.0);
        let mut segments = self.segments.clone();
        segments.sort_by(|a, b| a.line.cmp(&b.line).then(begin(a).total_cmp(&begin(b))));
        segments.chunk_by(|a, b| a.line == b.line).map(<[_]>::to_vec).collect()
    }
}

/// The values of a tag of any other kind, in the order of writing, with whether each is superseded.
pub fn items(run: &Run, kind: &Kind, tag: &str, restarts: Restarts) -> Vec<(Located, bool)> {
    let key = (kind.clone(), Tag::from(tag));
    let attempts = run.attempts().filter(|_| run.selects(tag));
    let lists: Vec<_> =
        attempts.map(|(file, attempt)| (file, attempt, attempt.items.get(&key))).collect();
    let written = |items: &Vec<Item>| {
        let steps = || items.iter().map(|item| item.step);
        Some(Written { first: steps().next()?, min: steps().min()?, max: steps().max()? })
    };
    let steps: Vec<_> =
        lists.iter().map(|&(_, attempt, items)| (attempt, items.and_then(written))).collect();
    let share_a_tag = |a: &Attempt, b: &Attempt| {
        share_a_scalar(a, b) || a.items.keys().any(|key| b.items.contains_key(key))
    };
    let lists = lists.into_iter().filter_map(|(file, _, items)| Some((file, items?)));
    let marked = lists.zip(standings(&steps, restarts, share_a_tag)).flat_map(
        |((file, items), standing)| {
            let superseded = move |item: &Item| standing.cut.is_some_and(|cut| item.step >= cut);
            items
                .iter()
                .map(move |item| (Located { file: file.clone(), item: *item }, superseded(item)))
        },
    );
    marked.collect()
}

fn share_a_scalar(a: &Attempt, b: &Attempt) -> bool {
    let (fewer, more) = if a.scalars.len() < b.scalars.len() { (a, b) } else { (b, a) };
    fewer.scalars.keys().any(|tag| more.scalars.contains_key(tag))
}
