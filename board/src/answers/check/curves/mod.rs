//! Decides which of a job's tags show how well it trains.

mod course;
mod curve;
mod setback;

use std::cmp::Reverse;

pub use self::course::Course;
pub use self::curve::{Curve, Unit, block_medians};
pub use self::setback::Setback;
use super::job::{Job, Source};
use super::summary::Logged;
use crate::answers::statistics::{median, tail};

/// With fewer values, a trial counts as not judged.
pub const MIN_POINTS: usize = 4;

pub struct Curves<'a> {
    /// Those that improve in a healthy training. Training data comes first, then losses, then the
    /// plainest names, then the most points.
    pub judged: Vec<Curve<'a>>,
    /// Every loss, also those that need not fall: a critic's, or one term of a sum.
    pub losses: Vec<(Source<'a>, &'a Logged)>,
    pub is_reinforcement: bool,
    pub is_adversarial: bool,
}

impl<'a> Curves<'a> {
    pub fn new(job: &Job<'a>) -> Self {
        let (mut results, mut is_reinforcement, mut is_adversarial) = (Vec::new(), false, false);
        for (&source, logged) in job.logged() {
            is_reinforcement |= logged.is_reinforcement;
            is_adversarial |= logged.is_adversarial;
            results.extend(logged.meaning.is_result().then_some((source, logged)));
        }
        let losses: Vec<_> =
            results.iter().copied().filter(|(_, it)| it.meaning.is_loss()).collect();
        let all =
            results.iter().flat_map(|&(source, logged)| Curve::all(source, logged, job.restarts));
        let mut judged: Vec<_> = all.collect();
        let any_loss =
            |is: fn(&Logged) -> bool| judged.iter().any(|it| it.is_loss() && is(it.logged));
        let has_total = any_loss(|loss| loss.term.is_empty());
        let has_objective = any_loss(|loss| !loss.words.is_regulariser());
        judged.retain(|curve| {
            let Logged { words, term, is_declared, .. } = curve.logged;
            let should_fall = || {
                let is_beside_others = has_total || (has_objective && words.is_regulariser());
                !is_reinforcement && !is_adversarial && (term.is_empty() || !is_beside_others)
            };
            *is_declared || (!words.has_moving_target() && (!curve.is_loss() || should_fall()))
        });
        judged.sort_by_key(|curve| {
            let plainness =
                (!curve.logged.is_declared, curve.is_partial(), curve.logged.term.len());
            (curve.is_held_out, !curve.is_loss(), plainness, Reverse(curve.count()))
        });
        Self { judged, losses, is_reinforcement, is_adversarial }
    }

    /// The losses and metrics of training or of held-out data, without rewards.
    pub fn of(&self, held_out: bool) -> impl Iterator<Item = &Curve<'a>> + Clone {
        self.judged.iter().filter(move |curve| curve.is_held_out == held_out && !curve.is_reward())
    }

    /// The held-out curve that measures the same as `training`, or else the first.
    pub fn held_out_like(&self, training: &Curve<'_>) -> Option<&Curve<'a>> {
        let mut all = self.of(true);
        all.clone().find(|curve| curve.logged.term == training.logged.term).or_else(|| all.next())
    }

    pub fn held_out_accuracy(&self) -> Option<&Curve<'a>> {
        self.of(true).find(|curve| curve.unit == Unit::Share && !curve.is_partial())
    }

    /// Whether the main loss has at least halved.
    pub fn has_learned(&self) -> bool {
        self.judged.first().is_some_and(|Curve { values, .. }| {
            median(tail(&block_medians(values, 20).0, 3)) < values[0] / 2.0
        })
    }
}
