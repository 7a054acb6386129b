//! NaN and infinity: which tag went first, and whether it matters.

use super::{Finding, Severity, Site};
use crate::answers::names::Words;
use crate::answers::overlay::{FIRST_NON_FINITE, first_non_finite};
use crate::query::series::{Restarts, Segment, Series};
use crate::store::{Kind, Point, Run, Tag};
use crate::words::{count, integer};

const KIND: &str = "non_finite";
/// Besides the tag that went first, so many losses get a finding of their own.
const MAX_LOSSES: usize = 3;

/// From the gravest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Course {
    /// It is in a loss, or it persists.
    Fatal,
    /// It is too recent to tell, or the tag has only ever been infinite, as a limit may be.
    Open,
    Recovered,
    Superseded,
}

struct Case<'a> {
    course: Course,
    is_loss: bool,
    site: Site<'a>,
    /// How many values are not finite, and how many of the last ones.
    total: usize,
    trailing: usize,
}

/// One finding for each course, about the tag that took it first.
pub fn check<'a>(run: &'a Run, restarts: Restarts) -> Vec<Finding> {
    let of_tag = |tag: &'a Tag| {
        let lines = Series::of(run, tag, restarts).lines();
        lines.iter().filter_map(|line| Case::new(run, tag, line)).min_by_key(|case| case.course)
    };
    let mut cases: Vec<_> = run.tags(&Kind::Scalars).iter().filter_map(of_tag).collect();
    // Tags may count steps differently, so time decides. Within a step, it is only the order of logging.
    let time = |case: &Case<'_>| case.site.point.wall_time.0;
    cases.sort_by(|a, b| {
        (a.course.cmp(&b.course))
            .then(time(a).total_cmp(&time(b)))
            .then(a.site.point.step.cmp(&b.site.point.step))
    });
    let mut found = Vec::from_iter(named_op(run, restarts));
    for alike in cases.chunk_by(|a, b| a.course == b.course) {
        let is_loss_at_once =
            |case: &&Case<'_>| case.is_loss && case.site.point.step == alike[0].site.point.step;
        let first = alike.iter().find(is_loss_at_once).unwrap_or(&alike[0]);
        found.push(first.finding(alike.len() - 1));
        let losses = alike.iter().filter(|case| case.is_loss && case.course == Course::Fatal);
        let losses = losses.filter(|case| case.site.tag != first.site.tag).take(MAX_LOSSES);
        found.extend(losses.map(|case| case.finding(0)));
    }
    found
}

fn named_op(run: &Run, restarts: Restarts) -> Option<Finding> {
    let (op, located) = first_non_finite(run, restarts)?;
    let point =
        Point { step: located.item.step, wall_time: located.item.wall_time, value: f64::NAN };
    let message = format!(
        "The op {op} was the first to give a value that is not finite, at step {}.",
        integer(point.step.0)
    );
    Some(Site { run, tag: &FIRST_NON_FINITE.into(), point }.finding(
        (Severity::Error, KIND),
        message,
        [],
    ))
}

impl<'a> Case<'a> {
    fn new(run: &'a Run, tag: &'a Tag, line: &[Segment<'_>]) -> Option<Self> {
        let (mut first, mut superseded, mut streak) = (None, None, None::<(Point, usize)>);
        let (mut total, mut longest_recovered, mut only_infinite) = (0, 0, true);
        for segment in line {
            for point in segment.points.iter() {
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
        let is_loss = Words::new(tag).is_loss();
        let (course, point) = match (first, streak) {
            (None, _) => (Course::Superseded, earliest),
            _ if is_loss => (Course::Fatal, earliest),
            (_, Some((point, _))) if only_infinite => (Course::Open, point),
            (_, Some((point, length))) if length > longest_recovered + 1 => (Course::Fatal, point),
            (_, Some((point, _))) if longest_recovered == 0 => (Course::Open, point),
            _ => (Course::Recovered, earliest),
        };
        let trailing = streak.map_or(0, |(_, length)| length);
        Some(Self { course, is_loss, site: Site { run, tag, point }, total, trailing })
    }

    /// `others` is how many more tags took the same course.
    fn finding(&self, others: usize) -> Finding {
        let Site { tag, point, .. } = self.site;
        let what = if point.value.is_nan() { "NaN" } else { "infinite" };
        let (severity, sequel) = match self.course {
            Course::Fatal if self.trailing == 0 => {
                (Severity::Error, "though it is finite again".into())
            }
            Course::Fatal => (Severity::Error, "and is still not finite".into()),
            Course::Open => (Severity::Warning, "and has not been finite since".into()),
            Course::Recovered => (
                Severity::Note,
                format!("and recovered ({} in all)", count(self.total, "such value")),
            ),
            Course::Superseded => {
                (Severity::Note, "in a branch that a restart went back over".into())
            }
        };
        let company = match others {
            0 => String::new(),
            _ => format!("; it was the first of {}", count(others + 1, "tag")),
        };
        let message =
            format!("{tag} became {what} at step {}, {sequel}{company}.", integer(point.step.0));
        let evidence = [
            ("value", point.value),
            ("non_finite_values", self.total as f64),
            ("tags", (others + 1) as f64),
        ];
        self.site.finding((severity, KIND), message, evidence)
    }
}
