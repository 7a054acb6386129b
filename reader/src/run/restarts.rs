//! The restart rule: which points a later attempt superseded, and which attempts form a line.
//!
//! `docs/logs.md` states the rule. Nothing here is stored, since new data can undo it.

use std::collections::BTreeSet;

use crate::contents::{Attempt, Column};
use crate::types::{Step, WallTime};

/// Whether restarts supersede anything: `--purge_orphaned_data`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Restarts {
    #[default]
    Supersede,
    KeepAll,
}

/// The steps at which an attempt wrote one tag.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StepsWritten {
    pub first: Step,
    pub min: Step,
    pub max: Step,
}

impl StepsWritten {
    pub fn of(column: &Column) -> Self {
        let (min, max) = column.step_range();
        Self { first: column.first().step, min, max }
    }
}

/// One attempt, with the marker that counts and the steps at which it wrote one tag.
#[derive(Clone, Copy)]
pub(crate) struct AttemptSteps<'a> {
    pub attempt: &'a Attempt,
    /// From its [`History`](super::History).
    pub span: Option<(WallTime, WallTime)>,
    pub marker: Option<Step>,
    pub written: Option<StepsWritten>,
}

/// What the rule decides for one attempt's values of a tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Supersession {
    /// Values at or after this step are superseded. It is `None` if no value is.
    pub cut: Option<Step>,
    /// The line that they are part of. Lines are numbered from 0 as they begin.
    pub line: usize,
    /// Whether a later attempt has logged enough of the tag to show where it resumes it.
    pub is_resumed: bool,
}

/// Applies the rule to one tag. `attempts` lists every attempt of the run. The result has an entry
/// for each attempt that wrote the tag.
pub(crate) fn supersessions(
    attempts: &[AttemptSteps<'_>],
    restarts: Restarts,
    share_a_tag: impl Fn(&Attempt, &Attempt) -> bool,
) -> Vec<Supersession> {
    let writers: Vec<_> = attempts.iter().filter_map(|one| Some((one, one.written?))).collect();
    let resumed = Resumptions::new(attempts.iter().filter_map(|one| {
        let written = one.written?;
        let is_evaluation = one.marker.is_none() && written.min == written.max;
        Some((one, (!is_evaluation).then_some(written.first)))
    }));
    let silent = attempts.iter().filter(|one| one.written.is_none());
    let marked = Resumptions::new(silent.map(|one| (one, one.marker)));

    let cut = |one: &AttemptSteps, written: StepsWritten| {
        let (_, end) = one.span.filter(|_| restarts == Restarts::Supersede)?;
        let mut cut =
            resumed.after(end).first().map(|next| next.lowest).filter(|&cut| cut <= written.max);
        for later in marked.after(end) {
            let lowers = |step| cut.map_or(step <= written.max, |cut| step < cut);
            if !lowers(later.lowest) {
                break;
            }
            if lowers(later.step) && share_a_tag(one.attempt, later.attempt) {
                cut = Some(later.step);
            }
        }
        cut
    };
    let lines = lines(&writers.iter().map(|(one, _)| one.span).collect::<Vec<_>>());
    let is_resumed =
        |one: &AttemptSteps| one.span.is_some_and(|(_, end)| !resumed.after(end).is_empty());
    let supersession = |(&(one, written), line)| Supersession {
        cut: cut(one, written),
        line,
        is_resumed: is_resumed(one),
    };
    writers.iter().zip(lines).map(supersession).collect()
}

pub(crate) fn share_a_scalar(a: &Attempt, b: &Attempt) -> bool {
    let (fewer, more) = if a.scalars.len() < b.scalars.len() { (a, b) } else { (b, a) };
    fewer.scalars.keys().any(|tag| more.scalars.contains_key(tag))
}

/// The attempts that resume a tag, in the order in which they began.
struct Resumptions<'a>(Vec<Resumption<'a>>);

struct Resumption<'a> {
    attempt: &'a Attempt,
    begin: WallTime,
    step: Step,
    /// The lowest step of this resumption and all later ones.
    lowest: Step,
}

impl<'a> Resumptions<'a> {
    fn new(steps: impl Iterator<Item = (&'a AttemptSteps<'a>, Option<Step>)>) -> Self {
        let mut all: Vec<_> = steps
            .filter_map(|(&AttemptSteps { attempt, span, .. }, step)| {
                Some(Resumption { attempt, begin: span?.0, step: step?, lowest: step? })
            })
            .collect();
        all.sort_by(|a, b| a.begin.0.total_cmp(&b.begin.0));
        for index in (1..all.len()).rev() {
            all[index - 1].lowest = all[index - 1].lowest.min(all[index].lowest);
        }
        Self(all)
    }

    fn after(&self, time: WallTime) -> &[Resumption<'a>] {
        &self.0[self.0.partition_point(|resumption| resumption.begin <= time)..]
    }
}

/// Each attempt continues the line that ended last before it began and is not yet continued.
/// An attempt with no finite wall time is a line of its own.
fn lines(spans: &[Option<(WallTime, WallTime)>]) -> Vec<usize> {
    let spans: Vec<_> =
        spans.iter().map(|span| span.map(|(begin, end)| (order(begin), order(end)))).collect();
    let mut by_begin: Vec<usize> = (0..spans.len()).collect();
    by_begin.sort_by_key(|&index| spans[index].map_or(i64::MAX, |(begin, _)| begin));

    let (mut lines, mut count) = (vec![0; spans.len()], 0);
    let mut open_ends = BTreeSet::<(i64, usize)>::new();
    for index in by_begin {
        let ended =
            spans[index].and_then(|(begin, _)| open_ends.range(..(begin, 0)).next_back().copied());
        let line = ended.and_then(|ended| open_ends.take(&ended)).map_or(count, |(_, line)| line);
        count = count.max(line + 1);
        open_ends.extend(spans[index].map(|(_, end)| (end, line)));
        lines[index] = line;
    }
    lines
}

/// An integer that sorts as a finite `time` does.
fn order(time: WallTime) -> i64 {
    time.0.abs().to_bits() as i64 * if time.0 < 0.0 { -1 } else { 1 }
}
