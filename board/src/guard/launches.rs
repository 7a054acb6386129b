//! Recognises a training under another path, and a new launch under the same one.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use scopeboard_reader::{Kind, Restarts, Run, Series, Trial};

/// A hash of the first point of each run that has one.
pub(super) fn fingerprints(trial: &Trial) -> Vec<u64> {
    let of_run = |run: &Run| {
        let (_, tag) = run.logged_tags().find(|(kind, _)| **kind == Kind::Scalars)?;
        let series = Series::ignoring_selection(run, tag, Restarts::KeepAll);
        let first = series.segments().first()?.first();
        let bits = [first.wall_time.0, first.value].map(f64::to_bits);
        Some(FixedState::default().hash_one((tag, first.step, bits)))
    };
    trial.runs().filter_map(|run| of_run(run)).collect()
}

/// How many launches have logged scalars.
pub(super) fn count(trial: &Trial) -> usize {
    let of_tags = trial.parts().iter().flat_map(|part| {
        let tags = part.run.tags(&Kind::Scalars).iter();
        tags.map(|tag| Series::of(&part.run, tag, Restarts::KeepAll).segments().len())
    });
    of_tags.max().unwrap_or(0)
}
