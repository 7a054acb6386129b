//! Sorts a training's losses by what can be expected of them, and applies the rules to each.

use super::curve::{Curve, levels};
use super::{Finding, divergence, overfitting, spikes};
use crate::answers::names::Words;
use crate::answers::statistics::{median, tail};
use crate::query::series::Restarts;
use crate::query::trials::split_name;
use crate::store::{Kind, Run};

pub struct Losses<'a>(Vec<Loss<'a>>);

struct Loss<'a> {
    curve: Curve<'a>,
    term: Words,
    held_out: bool,
    /// Whether training that goes well makes it fall. A critic's loss, or one term of a sum, need not.
    should_fall: bool,
}

impl<'a> Losses<'a> {
    /// `runs` are those of one training.
    pub fn new(runs: &[&'a Run], restarts: Restarts) -> Self {
        let (mut all, mut is_game) = (Vec::new(), false);
        for &run in runs {
            let folder =
                Words::new(split_name(run.name()).1).is_held_out().filter(|_| runs.len() > 1);
            for tag in run.tags(&Kind::Scalars) {
                let words = Words::new(tag);
                is_game |= words.is_reinforcement() || (words.is_loss() && words.is_adversarial());
                if words.is_loss() {
                    all.extend(Curve::all(run, tag, restarts).map(|curve| Loss {
                        curve,
                        term: words.term(),
                        held_out: words.is_held_out().or(folder).unwrap_or(false),
                        should_fall: !words.is_contested(),
                    }));
                }
            }
        }
        let has_whole = all.iter().any(|loss| loss.term.is_empty() && loss.curve.values.len() > 1);
        for loss in &mut all {
            loss.should_fall &= !is_game && (loss.term.is_empty() || !has_whole);
        }
        // The most detailed curve of the training data speaks first.
        all.sort_by_key(|loss| {
            (loss.held_out, !loss.should_fall, std::cmp::Reverse(loss.curve.values.len()))
        });
        Self(all)
    }

    /// Whether the main loss has at least halved.
    pub fn has_learned(&self) -> bool {
        self.0.first().is_some_and(|Loss { curve, .. }| {
            median(tail(&levels(&curve.values, 20).0, 3)) < curve.values[0] / 2.0
        })
    }

    /// One cause makes several losses misbehave, so each kind is reported for the first that does.
    pub fn findings(&self) -> Vec<Finding> {
        let diverged = self
            .0
            .iter()
            .find_map(|loss| divergence::check(&loss.curve, loss.should_fall && !loss.held_out));
        let judged = |held_out| {
            self.0.iter().filter(move |loss| loss.should_fall && loss.held_out == held_out)
        };
        let until = diverged.as_ref().and_then(|finding| finding.step);
        let spikes =
            judged(false).map(|loss| spikes::check(&loss.curve, until)).find(|all| !all.is_empty());
        let overfitting = judged(true).filter(|_| diverged.is_none()).find_map(|held_out| {
            let training = judged(false).find(|loss| loss.term == held_out.term)?;
            overfitting::check(&held_out.curve, &training.curve)
        });
        diverged.into_iter().chain(spikes.into_iter().flatten()).chain(overfitting).collect()
    }
}
