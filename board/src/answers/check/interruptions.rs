//! Detects restarts and stalls. Both are normal on a cluster, so they are only notes.

use scopeboard_reader::{Kind, Restarts, Run, Segment, Series};

use super::{Finding, Location, Severity};
use crate::words::{count, integer, span};

/// A pause is a stall if it is this many times as long as the next longest pause, and longer than
/// `MIN_STALL_SECONDS`.
const STALL_FACTOR: f64 = 10.0;
const MIN_STALL_SECONDS: f64 = 600.0;

/// Looks for restarts and stalls in the tag with the most points.
pub fn check(run: &Run, restarts: Restarts) -> Vec<Finding> {
    let tags = run.tags(&Kind::Scalars).iter().rev().filter(|tag| run.counts_steps(tag));
    let all = tags.map(|tag| (tag, Series::of(run, tag, restarts)));
    let Some((tag, series)) = all.max_by_key(|(_, series)| series.count()) else {
        return Vec::new();
    };
    let line = series.lines().into_iter().max_by_key(Vec::len).unwrap_or_default();
    let location = |point| Location { run, tag, point };
    let tag = run.metric(tag);

    let resumed: Vec<_> = line.iter().skip(1).filter(|segment| segment.is_training()).collect();
    let restart = resumed.last().map(|last| {
        let superseded = series.superseded_count();
        let message = format!(
            "The run was restarted {}, last at step {}, which superseded {} of {tag}.",
            count(resumed.len(), "time"),
            integer(last.first().step.0),
            count(superseded, "point")
        );
        let evidence = [("restarts", resumed.len() as f64), ("superseded", superseded as f64)];
        location(last.first()).finding((Severity::Note, "restart"), message, evidence)
    });

    let pauses = |segment: &Segment<'_>| {
        let pairs = segment.points().zip(segment.points().skip(1));
        pairs.fold((0.0, 0.0, segment.first()), |(longest, second, at), (before, after)| {
            let pause = after.wall_time.0 - before.wall_time.0;
            if pause > longest {
                (pause, longest, before)
            } else {
                (longest, pause.max(second), at)
            }
        })
    };
    let mut stalls = line.iter().filter(|segment| segment.count() > 2).map(pauses);
    let stall =
        stalls.find(|&(longest, second, _)| longest > MIN_STALL_SECONDS.max(STALL_FACTOR * second));
    let stall = stall.map(|(longest, second, at)| {
        let message = format!(
            "Nothing was logged to {tag} for {} after step {}.",
            span(longest),
            integer(at.step.0)
        );
        location(at).finding(
            (Severity::Note, "stall"),
            message,
            [("seconds", longest), ("next_longest", second)],
        )
    });
    restart.into_iter().chain(stall).collect()
}
