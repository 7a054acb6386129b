//! Picks the pairs that are worth comparing, in time that grows only with the number of series.

use foldhash::HashSet;

use super::Side;
use super::recording::{first_fraction, is_same_value};

/// How many of its neighbours in a sorted list an entry is paired with.
const NEIGHBOURS: usize = 16;
/// How many of a run's first series are looked at.
const MAX_SERIES: usize = 32;
/// Two loggers of one training begin within this many seconds.
const MAX_START_GAP: f64 = 300.0;
/// With how many of the logs that begin next a log is paired.
const MAX_SIMULTANEOUS: usize = 4;

/// Pairs of a winner and a loser, which lie in one place, or begin alike or at the same time.
pub(super) fn pairs(sides: &[Side]) -> HashSet<(usize, usize)> {
    let mut by_place: Vec<usize> = (0..sides.len()).collect();
    by_place.sort_by_key(|&at| sides[at].place.order());
    let mut by_value = Vec::new();
    for &at in &by_place {
        for (run, _) in sides[at].chain.iter().flat_map(|launch| &launch.members) {
            let series = run.results().filter(|(tag, _)| !run.is_sampled(tag));
            let values = series.filter_map(|(_, column)| first_fraction(column)).take(MAX_SERIES);
            by_value.extend(values.map(|value| (value as f32, at)));
        }
    }
    by_value.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut pairs = HashSet::default();
    let mut add = |a: usize, b: usize| pairs.extend(ranked(sides, a, b));
    for (index, &a) in by_place.iter().enumerate() {
        let next = by_place[index + 1..].iter().take(NEIGHBOURS);
        next.take_while(|&&b| sides[a].place.chosen == sides[b].place.chosen)
            .for_each(|&b| add(a, b));
    }
    for (index, &(value, a)) in by_value.iter().enumerate() {
        let next = by_value[index + 1..].iter().take(NEIGHBOURS);
        next.take_while(|other| is_same_value(value.into(), other.0.into()))
            .for_each(|other| add(a, other.1));
    }
    add_simultaneous(sides, &mut pairs);
    pairs
}

/// Loggers with different intervals begin with different values. So those that have no pair yet are
/// paired by their start times.
fn add_simultaneous(sides: &[Side], pairs: &mut HashSet<(usize, usize)>) {
    let paired: HashSet<usize> = pairs.iter().flat_map(|&(a, b)| [a, b]).collect();
    let start = |at: usize| Some((sides[at].run().start_time()?.0, at));
    let mut by_time = Vec::from_iter((0..sides.len()).filter_map(start));
    by_time.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (index, &(time, a)) in by_time.iter().enumerate() {
        let next = by_time[index + 1..].iter().take(NEIGHBOURS);
        let next = next.take_while(|other| other.0 - time < MAX_START_GAP).map(|other| other.1);
        let is_open = |b: &usize| !(paired.contains(&a) && paired.contains(b));
        pairs.extend(
            next.filter(is_open).filter_map(|b| ranked(sides, a, b)).take(MAX_SIMULTANEOUS),
        );
    }
}

/// The winner and the loser, unless one logger wrote both.
fn ranked(sides: &[Side], a: usize, b: usize) -> Option<(usize, usize)> {
    let pair = if sides[a].rank < sides[b].rank { (a, b) } else { (b, a) };
    (sides[a].rank != sides[b].rank).then_some(pair)
}
