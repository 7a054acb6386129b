//! Detects NaN and infinity, and reports which tag was affected first and how severe the problem
//! is.

use scopeboard_reader::{Kind, Point, Restarts, Run, Segment, Series, Tag};

use super::{Finding, Location, Severity};
use crate::query::roles::{Meaning, Words};
use crate::words::{count, integer};

pub const KIND: &str = "non_finite";
/// How many losses get their own finding, in addition to the tag that was affected first.
const MAX_LOSSES: usize = 3;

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
    is_loss: bool,
    location: Location<'a>,
    /// The number of non-finite values: in total, and consecutively at the end of the series.
    total: usize,
    trailing: usize,
}

/// One finding for each outcome, about the first tag that had that outcome.
pub fn check<'a>(run: &'a Run, restarts: Restarts) -> Vec<Finding> {
    let of_tag = |tag: &'a Tag| {
        let lines = Series::of(run, tag, restarts).lines();
        lines
            .iter()
            .filter_map(|line| NonFiniteTag::new(run, tag, line))
            .min_by_key(|affected| affected.outcome)
    };
    let mut affected_tags: Vec<_> = run.tags(&Kind::Scalars).iter().filter_map(of_tag).collect();
    // Tags may count steps differently, so they are ordered by wall time. Within one step, wall
    // time reflects only the order of logging, so a loss at that step is preferred below.
    let time = |affected: &NonFiniteTag<'_>| affected.location.point.wall_time.0;
    affected_tags.sort_by(|a, b| {
        (a.outcome.cmp(&b.outcome))
            .then(time(a).total_cmp(&time(b)))
            .then(a.location.point.step.cmp(&b.location.point.step))
    });
    let mut found = Vec::new();
    for group in affected_tags.chunk_by(|a, b| a.outcome == b.outcome) {
        let is_loss_at_first_step = |affected: &&NonFiniteTag<'_>| {
            affected.is_loss && affected.location.point.step == group[0].location.point.step
        };
        let first = group.iter().find(is_loss_at_first_step).unwrap_or(&group[0]);
        found.push(first.finding(group.len() - 1));
        let losses = group
            .iter()
            .filter(|affected| affected.is_loss && affected.outcome == NonFiniteOutcome::Fatal);
        // The same loss on other data only repeats the first finding.
        let term = |affected: &NonFiniteTag<'_>| Words::new(&affected.location.metric()).term();
        let is_other =
            |affected: &&NonFiniteTag<'_>| !first.is_loss || term(affected) != term(first);
        let losses = losses.filter(is_other).take(MAX_LOSSES);
        found.extend(losses.map(|affected| affected.finding(0)));
    }
    found
}

impl<'a> NonFiniteTag<'a> {
    fn new(run: &'a Run, tag: &'a Tag, line: &[Segment<'_>]) -> Option<Self> {
        let (mut first, mut superseded, mut streak) = (None, None, None::<(Point, usize)>);
        let (mut total, mut longest_recovered, mut only_infinite) = (0, 0, true);
        for segment in line {
            for point in segment.points() {
                if segment.supersedes(point.step) {
                    superseded = superseded.or((!point.value.is_finite()).then_some(point));
                    continue;
                }
                only_infinite &= point.value.is_infinite();
                if point.value.is_finite() {
                    longest_recovered =
                        longest_recovered.max(streak.take().map_or(0, |(_, length)| length));
                } else {
                    (first, total) = (first.or(Some(point)), total + 1);
                    streak.get_or_insert((point, 0)).1 += 1;
                }
            }
        }
        let earliest = first.or(superseded)?;
        let is_loss = Meaning::new(None, &Words::new(&run.metric(tag))).is_loss();
        let (outcome, point) = match (first, streak) {
            (None, _) => (NonFiniteOutcome::Superseded, earliest),
            _ if is_loss => (NonFiniteOutcome::Fatal, earliest),
            (_, Some((point, _))) if only_infinite => (NonFiniteOutcome::Undecided, point),
            (_, Some((point, length))) if length > longest_recovered + 1 => {
                (NonFiniteOutcome::Fatal, point)
            }
            (_, Some((point, _))) if longest_recovered == 0 => (NonFiniteOutcome::Undecided, point),
            _ => (NonFiniteOutcome::Recovered, earliest),
        };
        let trailing = streak.map_or(0, |(_, length)| length);
        Some(Self { outcome, is_loss, location: Location { run, tag, point }, total, trailing })
    }

    /// `others` is the number of other tags with the same outcome.
    fn finding(&self, others: usize) -> Finding {
        let (tag, point) = (self.location.metric(), self.location.point);
        let what = if point.value.is_nan() { "NaN" } else { "infinite" };
        let (severity, outcome) = match self.outcome {
            NonFiniteOutcome::Fatal if self.trailing == 0 => {
                (Severity::Error, "though it is finite again".into())
            }
            NonFiniteOutcome::Fatal => (Severity::Error, "and is still not finite".into()),
            NonFiniteOutcome::Undecided => {
                (Severity::Warning, "and has not been finite since".into())
            }
            NonFiniteOutcome::Recovered => (
                Severity::Note,
                format!("and recovered ({} in total)", count(self.total, "non-finite value")),
            ),
            NonFiniteOutcome::Superseded => {
                (Severity::Note, "in a branch that a restart superseded".into())
            }
        };
        let other_tags = match others {
            0 => String::new(),
            _ => format!("; {} also became non-finite", count(others, "other tag")),
        };
        let message = format!(
            "{tag} became {what} at step {}, {outcome}{other_tags}.",
            integer(point.step.0)
        );
        let evidence = [
            ("value", point.value),
            ("non_finite_values", self.total as f64),
            ("tags", (others + 1) as f64),
        ];
        self.location.finding((severity, KIND), message, evidence)
    }
}
