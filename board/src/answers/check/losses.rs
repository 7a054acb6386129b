//! Classifies the losses of a training job, and applies the rules that suit each loss.

use scopeboard_reader::{Kind, Part, PartKind, Restarts, Trial};

use super::curve::{Curve, block_medians};
use super::{Finding, divergence, overfitting, spikes};
use crate::answers::statistics::{median, tail};
use crate::query::roles::{Meaning, Words};
use crate::words::split_id;

pub struct Losses<'a>(Vec<Loss<'a>>);

struct Loss<'a> {
    curve: Curve<'a>,
    term: Words,
    is_validation: bool,
    /// Whether this loss falls in healthy training. A critic's loss, or one term of a sum, may not.
    should_fall: bool,
}

impl<'a> Losses<'a> {
    /// `trials` are those of one training job.
    pub fn new(trials: &[&'a Trial], restarts: Restarts) -> Self {
        let (mut all, mut is_rl_or_gan) = (Vec::new(), false);
        let parts = trials.iter().flat_map(|trial| trial.parts());
        for Part { kind, run } in
            parts.filter(|part| part.kind != PartKind::Results && !part.kind.is_derived())
        {
            let folder = Words::new(split_id(run.name()).1);
            let folder_is_validation =
                folder.is_validation().filter(|_| trials.len() > 1 && *kind == PartKind::Main);
            for tag in run.tags(&Kind::Scalars) {
                let words = Words::new(&run.metric(tag));
                is_rl_or_gan |= words.is_reinforcement()
                    || (Meaning::new(None, &words).is_loss() && words.is_adversarial());
                if Meaning::new(None, &words).is_loss() {
                    all.extend(Curve::all(run, tag, restarts).map(|curve| Loss {
                        curve,
                        term: words.term(),
                        is_validation:
                            words.is_validation().or(folder_is_validation).unwrap_or(false),
                        should_fall: !words.is_regulariser() && !words.has_moving_target(),
                    }));
                }
            }
        }
        let has_total = all.iter().any(|loss| loss.term.is_empty() && loss.curve.values.len() > 1);
        for loss in &mut all {
            loss.should_fall &= !is_rl_or_gan && (loss.term.is_empty() || !has_total);
        }
        // Findings are reported for the first loss that has any, so the training loss with the most
        // points goes first.
        all.sort_by_key(|loss| {
            (loss.is_validation, !loss.should_fall, std::cmp::Reverse(loss.curve.values.len()))
        });
        Self(all)
    }

    /// Whether the main loss has at least halved.
    pub fn has_learned(&self) -> bool {
        self.0.first().is_some_and(|Loss { curve, .. }| {
            median(tail(&block_medians(&curve.values, 20).0, 3)) < curve.values[0] / 2.0
        })
    }

    /// One cause usually affects several losses, so each kind of finding is reported only for the
    /// first affected loss.
    pub fn findings(&self) -> Vec<Finding> {
        let diverged = self.0.iter().find_map(|loss| {
            divergence::check(&loss.curve, loss.should_fall && !loss.is_validation)
        });
        let falling_losses = |is_validation| {
            self.0
                .iter()
                .filter(move |loss| loss.should_fall && loss.is_validation == is_validation)
        };
        let until = diverged.as_ref().and_then(|finding| finding.step);
        let spikes = falling_losses(false)
            .map(|loss| spikes::check(&loss.curve, until))
            .find(|all| !all.is_empty());
        let overfitting =
            falling_losses(true).filter(|_| diverged.is_none()).find_map(|validation| {
                let training = falling_losses(false).find(|loss| loss.term == validation.term)?;
                overfitting::check(&validation.curve, &training.curve)
            });
        diverged.into_iter().chain(spikes.into_iter().flatten()).chain(overfitting).collect()
    }
}
