//! Detects NaN and infinity, and reports which tag was affected first and how severe the problem
//! is.

use scopeboard_reader::{PartKind, Point};

use super::finding::{Finding, Location, Severity, is_expected, quote};
use super::job::{Job, Source};
use super::summary::{Logged, Track};
use crate::words::{count, integer};

pub const KIND: &str = "non_finite";
const CAUSE: &str = "This usually comes from a learning rate that is too high, an overflow in \
    half precision, a division by zero, or NaN in the data.";

/// What happened to a tag after a non-finite value. The most severe outcome is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum NonFiniteOutcome {
    /// The tag is a loss, or its values are still not finite.
    Fatal,
    /// The value is too recent to tell, or the tag has always been infinite, as a clipping
    /// threshold may be.
    Undecided,
    Recovered,
    Superseded,
}

struct NonFiniteTag<'a> {
    outcome: NonFiniteOutcome,
    is_expected: bool,
    is_loss: bool,
    is_result: bool,
    location: Location<'a>,
    track: &'a Track,
}

/// The error that the training ended in, if it did, and one finding for each other outcome. Each is
/// about the first tag that had that outcome.
pub fn check<'a>(job: &Job<'a>) -> (Option<Finding>, Vec<Finding>) {
    let all = job.sources.iter().flat_map(|source| source.tags.iter().map(move |it| (source, it)));
    let of_tag = |(source, logged): (&Source<'a>, _)| NonFiniteTag::new(*source, logged);
    let mut affected: Vec<_> =
        all.filter(|(_, it)| it.may_be_non_finite).filter_map(of_tag).collect();
    // Tags may count steps differently, so they are ordered by wall time. Within one step, wall
    // time reflects only the order of logging, so a loss at that step is preferred below.
    affected.sort_by(|a, b| {
        let [(a_key, a), (b_key, b)] =
            [a, b].map(|it| ((it.is_expected, it.outcome, it.is_result), it.location));
        let order = a_key.cmp(&b_key).then(a.point.wall_time.0.total_cmp(&b.point.wall_time.0));
        order.then_with(|| (a.point.step, a.tag).cmp(&(b.point.step, b.tag)))
    });
    let origin = job.sources.iter().find_map(|source| Some(source.origin?.finding(source.run)));
    let (mut failure, mut others) = (origin, Vec::new());
    for group in affected.chunk_by(|a, b| (a.is_expected, a.outcome) == (b.is_expected, b.outcome))
    {
        let (step, loss) = (group[0].location.point.step, group.iter().find(|it| it.is_loss));
        let first =
            group.iter().find(|it| it.is_loss && it.location.point.step == step && !it.is_result);
        let first = first.unwrap_or(&group[0]);
        let is_failure = first.outcome == NonFiniteOutcome::Fatal && !first.is_expected;
        match &mut failure {
            Some(origin) if is_failure => {
                loss.into_iter().for_each(|it| origin.add_symptom(&it.sequel()))
            }
            // These only show how far the failure has spread.
            Some(_) if first.outcome == NonFiniteOutcome::Undecided => {}
            _ if is_failure => {
                let mut finding = first.finding(group.len() - 1).with(CAUSE);
                loss.filter(|_| !first.is_loss).inspect(|loss| finding.add_symptom(&loss.sequel()));
                failure = Some(finding);
            }
            _ => others.push(first.finding(group.len() - 1)),
        }
    }
    (failure, others)
}

impl<'a> NonFiniteTag<'a> {
    fn new(source: Source<'a>, logged: &'a Logged) -> Option<Self> {
        // A perplexity overflows, and a percentage error divides by 0, in healthy trainings too.
        let is_loss = logged.meaning.is_loss() && !logged.is_fragile;
        let outcomes =
            logged.tracks.iter().filter_map(|track| Some((outcome(track, is_loss)?, track)));
        let ((outcome, point), track) = outcomes.min_by_key(|((outcome, _), _)| *outcome)?;
        Some(Self {
            outcome,
            is_expected: is_expected(source.trial, KIND, Some(&logged.tag)),
            is_loss,
            is_result: source.part.kind == PartKind::Results,
            location: Location { run: source.run, tag: &logged.tag, point },
            track,
        })
    }

    fn became(&self) -> String {
        let point = self.location.point;
        let what = if point.value.is_nan() { "NaN" } else { "infinite" };
        format!("{} became {what} at step {}", self.location.metric(), integer(point.step.0))
    }

    fn sequel(&self) -> String {
        format!("{}.", self.became())
    }

    /// `others` is the number of other tags with the same outcome.
    fn finding(&self, others: usize) -> Finding {
        let seen = &self.track.non_finite;
        let (severity, outcome) = match self.outcome {
            NonFiniteOutcome::Fatal if seen.trailing.is_none() => {
                (Severity::Error, "though it is finite again".into())
            }
            NonFiniteOutcome::Fatal => (Severity::Error, "and is still not finite".into()),
            NonFiniteOutcome::Undecided => {
                (Severity::Warning, "and has not been finite since".into())
            }
            NonFiniteOutcome::Recovered => (
                Severity::Note,
                format!("and recovered ({} in total)", count(seen.total, "non-finite value")),
            ),
            NonFiniteOutcome::Superseded => {
                (Severity::Note, "in a branch that a restart superseded".into())
            }
        };
        let other_tags = match others {
            0 => String::new(),
            _ => format!("; {} also became non-finite", count(others, "other tag")),
        };
        let summary = format!("{}, {outcome}{other_tags}.", self.became());
        let point = self.location.point;
        let evidence = [
            ("value", point.value),
            ("non_finite_values", seen.total as f64),
            ("tags", (others + 1) as f64),
        ];
        let finding = self.location.finding((severity, KIND), summary, evidence);
        let is_first = seen.first.is_some_and(|first| first.step == point.step);
        match seen.before.filter(|_| is_first && severity == Severity::Error) {
            Some(before) => finding.with(&format!("Its value before that was {}.", quote(before))),
            None => finding,
        }
    }
}

fn outcome(track: &Track, is_loss: bool) -> Option<(NonFiniteOutcome, Point)> {
    let seen = &track.non_finite;
    let Some(first) = seen.first else {
        return Some((NonFiniteOutcome::Superseded, seen.first_superseded?));
    };
    Some(match seen.trailing {
        _ if is_loss => (NonFiniteOutcome::Fatal, first),
        Some(streak) if !seen.is_not_only_infinite => (NonFiniteOutcome::Undecided, streak.first),
        Some(streak) if streak.length > seen.longest_recovered + 1 => {
            (NonFiniteOutcome::Fatal, streak.first)
        }
        Some(streak) if seen.longest_recovered == 0 => (NonFiniteOutcome::Undecided, streak.first),
        _ => (NonFiniteOutcome::Recovered, first),
    })
}
