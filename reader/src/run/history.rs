//! What the restart rule decides for a whole attempt, whatever the tag.

use foldhash::HashMap;

use super::Run;
use super::restarts::{AttemptSteps, Restarts, StepsWritten, share_a_scalar, supersessions};
use crate::contents::{Attempt, Column};
use crate::types::{Step, WallTime};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct History {
    /// Places the attempt among the others. It is no wall time if the log has none.
    pub span: Option<(WallTime, WallTime)>,
    /// The attempt's marker, unless a writer only repeated it.
    pub marker: Option<Step>,
    /// Where the training went back to after this attempt, if it did.
    pub rollback: Option<Rollback>,
}

/// A later attempt went on from a checkpoint in the middle of this one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rollback {
    /// The step of the run's most frequent tag from which it went on.
    pub step: Step,
    /// When this attempt first logged that step or a later one.
    time: WallTime,
}

/// An entry for each of the run's attempts.
pub(super) fn histories(run: &Run) -> Vec<History> {
    let attempts: Vec<&Attempt> = run.attempts().map(|(_, attempt)| attempt).collect();
    let history = |(span, marker)| History { span, marker, rollback: None };
    let mut all: Vec<_> = spans(run).zip(markers(&attempts)).map(history).collect();
    if attempts.iter().filter(|attempt| !attempt.scalars.is_empty()).count() < 2 {
        return all;
    }
    let mut counts = HashMap::<&str, usize>::default();
    for (tag, column) in run.results().filter(|(tag, _)| run.counts_steps(tag)) {
        *counts.entry(tag).or_default() += column.count();
    }
    let Some((tag, _)) =
        counts.into_iter().max_by_key(|&(tag, count)| (count, std::cmp::Reverse(tag)))
    else {
        return all;
    };
    let columns: Vec<_> =
        (0..).zip(&attempts).map(|(at, attempt)| run.results_of(at, attempt, tag)).collect();
    let steps = |((&attempt, history), column): ((_, &History), &Option<&Column>)| AttemptSteps {
        attempt,
        span: history.span,
        marker: history.marker,
        written: column.map(StepsWritten::of),
    };
    let steps: Vec<_> = attempts.iter().zip(&all).zip(&columns).map(steps).collect();
    let cuts = supersessions(&steps, Restarts::Supersede, share_a_scalar);
    let Some(origin) = columns.iter().flatten().next().map(|column| column.first().step) else {
        return all;
    };
    let writers =
        all.iter_mut().zip(columns).filter_map(|(history, column)| Some((history, column?)));
    for ((history, column), supersession) in writers.zip(cuts) {
        // A training that starts again from the beginning may be another phase, with other tags.
        let Some(step) = supersession.cut.filter(|&cut| cut > origin) else { continue };
        let mut points = column
            .chunks()
            .filter(|chunk| chunk.max_step() >= step)
            .flat_map(|chunk| chunk.points());
        history.rollback = points
            .find(|point| point.step >= step)
            .map(|point| Rollback { step, time: point.wall_time });
    }
    all
}

/// One event file can hold several processes' attempts, so only their times can order them. In any
/// other file, an attempt follows the one before it. With no times, it follows all before it.
fn spans(run: &Run) -> impl Iterator<Item = Option<(WallTime, WallTime)>> {
    let (is_foreign, mut latest, mut previous) = (run.is_foreign(), 0.0_f64, None);
    run.attempts().map(move |(file, attempt)| {
        if !is_foreign || attempt.is_empty() {
            return attempt.span;
        }
        let next = latest.next_up();
        let (begin, end) = attempt.span.map_or((next, next), |(begin, end)| (begin.0, end.0));
        let after = previous.filter(|&(other, _)| other == file).map(|(_, end)| f64::next_up(end));
        let begin = after.map_or(begin, |after| begin.max(after));
        let end = end.max(begin);
        (latest, previous) = (latest.max(end), Some((file, end)));
        Some((WallTime(begin), WallTime(end)))
    })
}

/// tensorboardX writes its START again whenever a closed writer is used. So a marker is void if
/// the attempt before had the same one, and this attempt goes back on none of its tags.
fn markers(attempts: &[&Attempt]) -> impl Iterator<Item = Option<Step>> {
    let mut previous = None::<&Attempt>;
    attempts.iter().map(move |&attempt| {
        let is_repeat = |previous: &Attempt| {
            let goes_on = |(tag, column): (_, &Column)| {
                previous
                    .scalars
                    .get(tag)
                    .is_none_or(|earlier| column.first().step >= earlier.step_range().1)
            };
            previous.marker == attempt.marker && attempt.scalars.iter().all(goes_on)
        };
        let marker = attempt.marker.filter(|_| !previous.is_some_and(is_repeat));
        previous = Some(attempt).filter(|attempt| attempt.span.is_some()).or(previous);
        marker
    })
}

impl Rollback {
    /// The step from which another tag's values are superseded. `values` are in the order of
    /// writing. Tags may count steps differently, so the time decides which came after the checkpoint.
    pub fn cut(self, values: impl Iterator<Item = (Step, WallTime)> + Clone) -> Option<Step> {
        let max = values.clone().map(|(step, _)| step).max()?;
        // If the tag reaches that step, a lower step was only logged late.
        let lowest = if max >= self.step { self.step } else { Step::MIN };
        let is_after = |&(step, time): &(Step, WallTime)| {
            let is_tie = time == self.time || (time.0.is_nan() && self.time.0.is_nan());
            step >= lowest && (time > self.time || (is_tie && step >= self.step))
        };
        let cut = values.clone().filter(is_after).map(|(step, _)| step).min()?;
        // A tag that does not count steps, but logs them all as 0, has no such step.
        values.filter(|value| !is_after(value)).all(|(step, _)| step < cut).then_some(cut)
    }
}
