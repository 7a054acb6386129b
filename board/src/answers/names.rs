//! Guesses what a tag measures from the words in its name.

use std::borrow::Cow;

const TRAINING: &str = "train training trn";
const VALIDATION: &str = "val valid validation eval evaluation test testing dev";
const LOSS: &str = "cost nll xent crossentropy mse";
/// Together with `loss`, these words name a setting or a statistic, as in `loss_scale`.
const LOSS_QUALIFIERS: &str = "scale scaler scaling weight weights coef coeff coefficient lambda \
    ratio factor std var variance time ms grad count tokens best min max delta diff";
/// Words that do not distinguish one loss term from another.
const FILLER: &str = "loss losses total all overall step steps epoch batch iter iteration \
    iterations avg average mean running smooth smoothed vs per metrics metric data charts lm";
/// Loss terms that need not fall in healthy training: regularisers, and terms that compete with
/// each other.
const NEED_NOT_FALL: &str = "d g disc dis discriminator gen generator gan adv adversarial critic \
    actor policy pg value vf q qf qf1 qf2 td entropy ent alpha kl kld reg regularization \
    regularizer l2 decay penalty gp aux z commit commitment vq codebook fm";
const REINFORCEMENT: &str = "reward rewards rew return returns episode episodic rollout";
const LAYER_FAMILIES: &str = "activation_norm dead_units grad_norm update_ratio weight_norm";
const HIGHER_IS_BETTER: &str = "acc accuracy score f1 auc auroc precision recall map iou miou \
    dice bleu rouge psnr ssim r2 top1 top5 success";
const LOWER_IS_BETTER: &str =
    "error err rmse mae perplexity ppl wer cer fid runtime duration latency";

/// The words of a name, in lower case: `Train/valLoss_2` has `train`, `val`, `loss` and `2`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Words(Vec<String>);

impl Words {
    pub fn new(name: &str) -> Self {
        let name = &without_module(name);
        let mut spaced = String::new();
        for (before, c) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
            spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' '));
            spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        }
        let spaced = spaced.to_lowercase().replace("cross entropy", "crossentropy");
        let words = spaced.split_whitespace().flat_map(|word| match word.strip_suffix("loss") {
            Some(start) if !["", "g"].contains(&start) => vec![start.into(), "loss".into()],
            _ => vec![word.into()],
        });
        Self(words.collect())
    }

    fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| is_in(list, word))
    }

    fn without(&self, lists: &[&str]) -> Self {
        Self(
            self.0
                .iter()
                .filter(|word| !lists.iter().any(|list| is_in(list, word)))
                .cloned()
                .collect(),
        )
    }

    pub fn is_loss(&self) -> bool {
        (self.has("loss losses") || self.has(LOSS))
            && !self.has(LOSS_QUALIFIERS)
            && !self.has("gradient")
    }

    /// The words that identify the loss term, without the words for the data split. Empty for the
    /// total loss.
    pub fn term(&self) -> Self {
        self.without(&[TRAINING, VALIDATION, FILLER])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn need_not_fall(&self) -> bool {
        self.has(NEED_NOT_FALL)
    }

    pub fn is_adversarial(&self) -> bool {
        self.has("d disc discriminator gan adv adversarial critic actor policy")
    }

    pub fn is_reinforcement(&self) -> bool {
        self.has(REINFORCEMENT)
    }

    pub fn is_gradient_norm(&self) -> bool {
        let is_norm = self.has("gradnorm")
            || (self.has("grad grads gradient gradients") && self.has("norm norms l2 rms"));
        is_norm && !self.has("clip clipping threshold penalty")
    }

    pub fn is_bias(&self) -> bool {
        self.has("bias biases b beta gamma")
    }

    /// Whether the name refers to validation or test data rather than training data. `None` if it
    /// names no data split.
    pub fn is_validation(&self) -> Option<bool> {
        if self.has(VALIDATION) { Some(true) } else { self.has(TRAINING).then_some(false) }
    }

    /// The name without the words for a data split.
    pub fn without_split(&self) -> Self {
        self.without(&[TRAINING, VALIDATION])
    }

    pub fn is_lower_better(&self) -> Option<bool> {
        // In `time/fps` and `samples_per_second`, the rate is what is measured.
        let is_per_second = |pair: &[String]| pair[0] == "per" && is_in("second sec s", &pair[1]);
        if self.has("throughput speed fps sps tps mfu") || self.0.windows(2).any(is_per_second) {
            return Some(false);
        }
        if self.is_loss() || self.has(LOWER_IS_BETTER) {
            return Some(true);
        }
        (self.has(HIGHER_IS_BETTER) || self.is_reinforcement()).then_some(false)
    }
}

/// Leaves the module's name out of a tag that `watch` logs. A module called `loss_head` or `clip`
/// says nothing about what is measured.
fn without_module(tag: &str) -> Cow<'_, str> {
    match tag.split_once('/') {
        Some(("grad_norm", path)) => match path.rsplit_once('.') {
            Some((_, parameter)) => format!("grad_norm/{parameter}").into(),
            None => tag.into(),
        },
        Some((family, _)) if is_of_a_layer(tag) => family.into(),
        _ => tag.into(),
    }
}

/// Whether this is one of the scalars that `watch` logs for each layer.
pub fn is_of_a_layer(tag: &str) -> bool {
    tag.split_once('/').is_some_and(|(family, _)| is_in(LAYER_FAMILIES, family))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::Words;

    #[test]
    fn settings_and_statistics_of_a_loss_are_not_losses() {
        for tag in ["loss", "Loss/train", "trainLoss", "valloss", "epoch_loss", "cross_entropy"] {
            assert!(Words::new(tag).is_loss(), "{tag}");
        }
        for tag in ["loss_scale", "gloss", "train/aux_loss_weight", "accuracy", "blossom"] {
            assert!(!Words::new(tag).is_loss(), "{tag}");
        }
    }

    #[test]
    fn the_name_of_a_watched_module_is_not_what_is_measured() {
        assert!(!Words::new("activation_norm/loss_head").is_loss());
        assert!(!Words::new("dead_units/reward.0").is_reinforcement());
        assert!(!Words::new("weight_norm/grad_proj.weight").is_gradient_norm());
        assert!(Words::new("grad_norm/clip.visual.weight").is_gradient_norm());
        assert!(Words::new("grad_norm/fc.bias").is_bias());
        assert!(!Words::new("grad_norm/b.weight").is_bias());
    }

    #[test]
    fn speeds_are_best_high_and_times_low() {
        let tags = ["eval/samples_per_second", "time/fps", "eval/runtime", "latency_per_step"];
        let lower = tags.map(|tag| Words::new(tag).is_lower_better());
        assert_eq!(lower, [false, false, true, true].map(Some));
    }

    #[test]
    fn the_loss_term_ignores_the_data_split() {
        assert!(Words::new("evaluation_loss_vs_iterations").term().is_empty());
        assert_eq!(Words::new("val/box_loss").term(), Words::new("train_box_loss_epoch").term());
    }
}
