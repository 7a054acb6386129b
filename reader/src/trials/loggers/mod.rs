//! Finds the trainings that two loggers recorded.
//!
//! Equal values are needed (`recording`), but are not enough, since a training with a fixed seed
//! gives the same values each time. So the values must also have been logged at the same moments or,
//! for a table, which may have no wall time, in the same place (`place`).

mod candidates;
mod place;
mod recording;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use self::place::{Nearness, Place};
pub(crate) use self::recording::COMPARED_POINTS;
use self::recording::{Comparison, Recording};
use super::files::CompanionFiles;
use super::folders::version_of;
use super::resumes::{Chain, differences, settings_of};
use crate::format::LOG_FORMATS;
use crate::run::{PartKind, Run};
use crate::types::Tag;

/// How many distinct fractions must be equal, unless the two lie in one place.
const MIN_EVIDENCE: usize = 3;

/// A chain, with what is derived from it for comparing.
struct Side<'a, 'b> {
    chain: &'b Chain<'a>,
    /// The lower one wins.
    rank: (usize, &'static str),
    place: Place<'a>,
    recording: OnceCell<Recording<'a>>,
}

/// `loser` recorded the launch of `winner` with the index `launch`.
struct Link {
    /// The lower, the more certain.
    doubt: (Nearness, u64, u32),
    winner: usize,
    launch: usize,
    loser: usize,
}

/// Adds each chain that only records another's training again to that chain's end.
pub(super) fn join<'a>(mut chains: Vec<Chain<'a>>, files: &CompanionFiles) -> Vec<Chain<'a>> {
    let format = |chain: &Chain| chain[0].first_run().format();
    if chains.windows(2).all(|pair| format(&pair[0]) == format(&pair[1])) {
        return chains;
    }
    for (winner, loser, repeated) in pairs(&chains, files) {
        let mut launches = std::mem::take(&mut chains[loser]);
        let kind = PartKind::OtherLogger { format: format(&launches), repeated };
        let members = launches.iter_mut().flat_map(|launch| &mut launch.members);
        members.for_each(|member| member.1 = kind.clone());
        chains[winner].extend(launches);
    }
    chains.retain(|chain| !chain.is_empty());
    chains
}

/// Each loser with its winner, and its tags that the trial already has.
fn pairs(chains: &[Chain], files: &CompanionFiles) -> Vec<(usize, usize, Arc<BTreeSet<Tag>>)> {
    let sides: Vec<_> = chains.iter().map(Side::new).collect();
    let candidates = candidates::pairs(&sides).into_iter();
    let mut links: Vec<_> = candidates.filter_map(|pair| Link::new(&sides, pair, files)).collect();
    // Winners are settled before their losers, so that a third logger finds the trial.
    links.sort_by_key(|link| (sides[link.loser].rank, link.doubt, link.winner, link.loser));

    let mut roots: Vec<usize> = (0..sides.len()).collect();
    let mut joined: Vec<Vec<usize>> = vec![Vec::new(); sides.len()];
    let mut taken = HashSet::default();
    let mut accepted = Vec::new();
    for Link { winner, launch, loser, .. } in links {
        let (root, rank) = (roots[winner], sides[loser].rank);
        // One logger records a launch once. A second recording is of a rerun with the same seed.
        let is_rerun = winner != root && joined[root].iter().any(|&at| sides[at].rank == rank);
        if roots[loser] == loser && !is_rerun && taken.insert((winner, launch, rank)) {
            roots[loser] = root;
            joined[root].push(loser);
            accepted.push(loser);
        }
    }
    accepted.sort_by_key(|&at| {
        (sides[at].rank, sides[at].run().start_time().map(|time| time.0 as i64))
    });

    // All launches of one logger form one part, so they share what is repeated.
    let repeated = |loser: usize| {
        let (root, rank) = (roots[loser], sides[loser].rank);
        let members = || joined[root].iter().chain([&root]).map(|&at| &sides[at]);
        let mut tags = BTreeSet::new();
        for own in members().filter(|side| side.rank == rank) {
            for better in members().filter(|side| side.rank < rank) {
                tags.extend(Comparison::new(better.recording(), own.recording()).repeated);
            }
        }
        (root, loser, Arc::new(tags))
    };
    accepted.into_iter().map(repeated).collect()
}

impl<'a, 'b> Side<'a, 'b> {
    fn new(chain: &'b Chain<'a>) -> Self {
        let (run, recording) = (chain[0].first_run(), OnceCell::new());
        let known = LOG_FORMATS.iter().position(|(name, _)| *name == run.format());
        let rank = (known.unwrap_or(usize::MAX), run.format());
        Self { chain, rank, place: Place::new(&chain[0]), recording }
    }

    fn run(&self) -> &'a Run {
        self.chain[0].first_run()
    }

    fn recording(&self) -> &Recording<'a> {
        self.recording.get_or_init(|| Recording::new(self.chain))
    }
}

impl Link {
    fn new(
        sides: &[Side],
        (winner, loser): (usize, usize),
        files: &CompanionFiles,
    ) -> Option<Self> {
        let (a, b) = (&sides[winner], &sides[loser]);
        let has_table = a.run().is_table() || b.run().is_table();
        let nearness = match has_table {
            true => a.place.nearness(&b.place),
            false if a.place.is_inside(&b.place) => Nearness::Inside,
            false => Nearness::Apart,
        };
        if nearness == Nearness::Apart && !a.is_contemporary(b) {
            return None;
        }
        let found = Comparison::new(a.recording(), b.recording());
        let is_certain = found.differing == 0 && found.evidence >= MIN_EVIDENCE;
        let is_same = match nearness {
            // Some trainers log one name by the batch to one logger, and by the epoch to the other.
            Nearness::SameFolder if found.equal + found.differing > 0 => {
                found.equal > found.differing
            }
            Nearness::SameFolder => a.run().results().next().is_none() && !a.run().is_foreign(),
            Nearness::Inside => found.equal > found.differing,
            Nearness::SameOutput => found.differing == 0 && found.equal > 0,
            Nearness::Nested => is_certain,
            Nearness::Apart => is_certain && found.is_simultaneous(),
        };
        let launches = [&a.chain[found.launch], &b.chain[0]];
        let versions = version_of(launches[0].folder).zip(version_of(launches[1].folder));
        let has_other_settings = || {
            let [a, b] = launches.map(|launch| settings_of(launch, files));
            versions.is_some() && nearness != Nearness::SameFolder && differences(&a, &b) != Some(0)
        };
        let milliseconds = found.time_apart.map_or(0, |seconds| (seconds * 1e3) as u64);
        let doubt = (nearness, milliseconds, versions.map_or(0, |(a, b)| a.abs_diff(b)));
        (is_same && !has_other_settings()).then_some(Self {
            doubt,
            winner,
            launch: found.launch,
            loser,
        })
    }
}

impl Side<'_, '_> {
    /// Whether both have wall times, and their launches began within a day of each other.
    fn is_contemporary(&self, other: &Self) -> bool {
        const DAY: f64 = 86_400.0;
        let starts = |side: &Self| {
            Vec::from_iter(side.chain.iter().filter_map(|launch| launch.first_run().start_time()))
        };
        let others = starts(other);
        starts(self).iter().any(|own| others.iter().any(|other| (own.0 - other.0).abs() < DAY))
    }
}
