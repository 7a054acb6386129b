//! Picks the pairs that are worth comparing, in time that grows only with the number of series.

use foldhash::HashSet;

use super::Side;
use super::recording::{first_fraction, is_same_value};

/// How many of its neighbours in a sorted list an entry is paired with.
const NEIGHBOURS: usize = 16;
/// How many of a run's first series are looked at.
const MAX_SERIES: usize = 32;

/// Pairs of a winner and a loser, which lie in one place or have a series that begins alike.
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
    let mut add = |a: usize, b: usize| {
        if sides[a].rank != sides[b].rank {
            pairs.insert(if sides[a].rank < sides[b].rank { (a, b) } else { (b, a) });
        }
    };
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
    pairs
}
