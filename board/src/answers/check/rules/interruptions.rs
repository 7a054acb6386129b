//! Detects restarts and stalls. Both are normal on a cluster, so they are only notes.

use scopeboard_reader::{Restarts, Series};

use super::finding::{Finding, Location, Severity};
use super::job::Source;
use super::summary::Pauses;
use crate::words::{count, integer, span};

/// A pause is a stall if it is this many times as long as the next longest pause, and longer than
/// `MIN_STALL_SECONDS`.
const STALL_FACTOR: f64 = 10.0;
const MIN_STALL_SECONDS: f64 = 600.0;

/// Looks for restarts and stalls in the tag with the most points.
pub fn check(&Source { run, tags, .. }: &Source<'_>, restarts: Restarts) -> Vec<Finding> {
    let Some(busiest) = tags.busiest() else { return Vec::new() };
    let series = Series::of(run, &busiest.tag, restarts);
    let lines = series.lines().into_iter().zip(&busiest.tracks);
    let Some((line, track)) = lines.max_by_key(|(line, _)| line.len()) else { return Vec::new() };
    let location = |point| Location { run, tag: &busiest.tag, point };
    let tag = run.metric(&busiest.tag);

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

    let mut pauses = line.iter().zip(&track.pauses).filter(|(segment, _)| segment.count() > 2);
    let stall = pauses.find_map(|(_, &Pauses { longest, second, after })| {
        let at = after.filter(|_| longest > MIN_STALL_SECONDS.max(STALL_FACTOR * second))?;
        let (length, step) = (span(longest), integer(at.step.0));
        let message = format!("Nothing was logged to {tag} for {length} after step {step}.");
        let evidence = [("seconds", longest), ("next_longest", second)];
        Some(location(at).finding((Severity::Note, "stall"), message, evidence))
    });
    restart.into_iter().chain(stall).collect()
}
