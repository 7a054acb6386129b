//! Guesses what a tag measures from the words in its name.

use std::borrow::Cow;

use scopeboard_reader::{Better, TagRole};

const TRAINING: &str = "train training trn tr";
const VALIDATION: &str = "val valid validation validate eval evaluation test testing dev heldout \
    holdout";
const LOSS: &str = "cost nll xent xe crossentropy logloss bce mse rmse msle mae mape huber ppl \
    perplexity bpc bpb bpd nelbo infonce";
/// These have other meanings too, as in `weight_l2` or `approx_kl`, so they must stand alone.
const LOSS_IF_ALONE: &str = "l1 l2 ce kl kld kldiv div divergence hinge focal ctc nce recon \
    reconstruction criterion";
/// These name a setting or a statistic, as in `loss_scale` or `reward_std`.
const QUALIFIERS: &str = "scale scaler scaling weight weights coef coeff coefficient lambda \
    ratio factor std stderr var variance time ms grad gradient count tokens best min max delta \
    diff lr threshold";
/// Words that do not distinguish one loss term from another.
const FILLER: &str = "loss losses total all overall step steps epoch batch iter iteration \
    iterations avg average mean running smooth smoothed vs per metrics metric data charts lm";
/// Loss terms that need not fall beside others: regularisers and auxiliary terms.
const REGULARISERS: &str = "entropy ent alpha kl kld kldiv reg regularization regularizer l2 \
    decay penalty gp aux z commit commitment vq codebook fm";
/// Loss terms that compete with another, or that chase a moving target.
const ADVERSARIAL: &str = "d disc dis discriminator gan adv adversarial critic actor policy pg";
const MOVING_TARGET: &str = "g gen generator value vf q qf td";
const REWARD: &str = "reward rewards rew return returns ret";
/// Preference training logs rewards that are only a part of its supervised loss.
const PREFERENCE: &str = "chosen rejected margin margins accuracies";
const LAYER_FAMILIES: [&str; 5] =
    ["activation_norm", "dead_units", "grad_norm", "update_ratio", "weight_norm"];
const ACCURACY: &str = "acc accuracy accuracies f1 auc auroc auprc precision recall map ap iou \
    miou dice bleu rouge top1 top5 success exactmatch em mrr ndcg";
const SCORE: &str = "score psnr ssim r2 mcc matthews pearson spearman spearmanr loglikelihood";
const ERROR: &str = "error err wer cer fid lpips";
const SYSTEM: &str = "system sys cpu gpu gpus cuda vram ram memory mem disk";
const DURATION: &str = "time timing elapsed eta seconds sec secs ms";
/// A counter's name has no other words.
const COUNTER: &str = "epoch epochs step steps timesteps iter iteration iterations updates \
    episodes tokens samples frames flos global trainer current total num n input seen consumed";
/// Spellings that would otherwise fall apart into several words.
const PHRASES: [(&str, &str); 9] = [
    ("cross entropy", "crossentropy"),
    (" m ap", " map"),
    (" io u", " iou"),
    ("exact match", "exactmatch"),
    ("held out", "heldout"),
    ("log likelihood", "loglikelihood"),
    ("log lik", "loglikelihood"),
    ("bits per dim", "bpd"),
    ("dataloader idx ", "dataloader"),
];

/// The words of a name, in lower case: `Train/valLoss_2` has `train`, `val`, `loss` and `2`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Words(Vec<String>);

impl Words {
    pub fn new(name: &str) -> Self {
        let name = &without_module(name);
        let mut spaced = String::from(" ");
        for (before, c) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
            spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' '));
            spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        }
        let mut spaced = spaced.to_lowercase();
        for (phrase, word) in PHRASES {
            if spaced.contains(phrase) {
                spaced = spaced.replace(phrase, word);
            }
        }
        let words = spaced.split_whitespace().flat_map(|word| match word.strip_suffix("loss") {
            Some(start) if !["", "g"].contains(&start) => vec![start.into(), "loss".into()],
            _ => vec![word.into()],
        });
        Self(words.collect())
    }

    /// Whether one of the words is in `list`, which spaces separate.
    pub fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| is_in(list, word))
    }

    fn without(&self, lists: &[&str]) -> Self {
        let is_kept = |word: &&String| !lists.iter().any(|list| is_in(list, word));
        Self(self.0.iter().filter(is_kept).cloned().collect())
    }

    pub(super) fn measure(&self) -> Option<(TagRole, Option<Better>)> {
        // In `time/fps` and `samples_per_second`, the rate is what is measured.
        let is_per_second = |pair: &[String]| pair[0] == "per" && is_in("second sec s", &pair[1]);
        let is_alone =
            || self.has(LOSS_IF_ALONE) && self.term().without(&[LOSS_IF_ALONE]).is_empty();
        let is_negated = || self.has("neg negative") && self.has("elbo loglikelihood");
        let (role, better) = match () {
            _ if self.has("throughput speed fps sps tps mfu") => (TagRole::Other, Better::Higher),
            _ if self.0.windows(2).any(is_per_second) => (TagRole::Other, Better::Higher),
            _ if self.has("runtime duration latency") => (TagRole::Other, Better::Lower),
            _ if self.has(QUALIFIERS) => return None,
            _ if self.has("loss losses") || is_negated() => (TagRole::Loss, Better::Lower),
            _ if self.has(ERROR) && !self.has(LOSS) => (TagRole::Metric, Better::Lower),
            _ if self.has(ACCURACY) || self.is_reward() => (TagRole::Metric, Better::Higher),
            _ if self.has(LOSS) || is_alone() => (TagRole::Loss, Better::Lower),
            _ if self.has(SCORE) && !self.has("real fake") => (TagRole::Metric, Better::Higher),
            // People log the bound or its negative under this one name.
            _ if self.has("elbo") => return Some((TagRole::Loss, None)),
            _ => return None,
        };
        Some((role, Some(better)))
    }

    /// The words that identify the loss term, without the words for the data split. Empty for the
    /// total loss.
    pub fn term(&self) -> Self {
        self.without(&[TRAINING, VALIDATION, FILLER, "dataloader"])
    }

    /// The term's words in one order and spelling, so `train/acc` and `accuracy_val` have the same.
    pub fn quantity(&self) -> Vec<String> {
        let spell = |word: String| if word == "acc" { "accuracy".into() } else { word };
        let mut words: Vec<_> = self.term().0.into_iter().map(spell).collect();
        words.sort();
        words
    }

    pub fn is_system(&self) -> bool {
        self.has(SYSTEM) || (self.has("device") && self.has("stats"))
    }

    /// Whether it only tells how far the training has come, or how long something took.
    pub fn is_progress(&self) -> bool {
        self.has(DURATION) || (self.has(COUNTER) && self.without(&[TRAINING, COUNTER]).is_empty())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it is this one word.
    pub fn is(&self, word: &str) -> bool {
        self.0 == [word]
    }

    /// Whether it has a number such as that of a class, and not that of `top_1` or `map_50`.
    pub fn has_number(&self) -> bool {
        let is_number = |word: &String| word.bytes().all(|byte| byte.is_ascii_digit());
        self.0.iter().any(is_number) && !self.has("top map ap")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_regulariser(&self) -> bool {
        self.has(REGULARISERS)
    }

    pub fn is_adversarial(&self) -> bool {
        self.has(ADVERSARIAL)
    }

    pub fn has_moving_target(&self) -> bool {
        self.is_adversarial() || self.has(MOVING_TARGET)
    }

    pub fn is_reward(&self) -> bool {
        self.has(REWARD) && !self.has(PREFERENCE) && !self.has("loss losses")
    }

    pub fn is_reinforcement(&self) -> bool {
        self.is_reward() || self.has("episode episodes episodic rollout")
    }

    /// Whether it is a share of the examples, from 0 to 1 or to 100.
    pub fn is_accuracy(&self) -> bool {
        self.has(ACCURACY)
    }

    pub fn is_perplexity(&self) -> bool {
        self.has("ppl perplexity") && !self.has("log")
    }

    pub fn is_gradient_norm(&self) -> bool {
        let is_norm = self.has("gradnorm gnorm")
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
}

/// Leaves the module's name out of a tag that `watch` logs. A module called `loss_head` or `clip`
/// says nothing about what is measured.
fn without_module(tag: &str) -> Cow<'_, str> {
    match layer_of(tag) {
        Some(("grad_norm", path)) => match path.rsplit_once('.') {
            Some((_, parameter)) => format!("grad_norm/{parameter}").into(),
            None => tag.into(),
        },
        Some((family, _)) => family.into(),
        None => tag.into(),
    }
}

/// The family and the module or parameter, if `watch` logs this scalar for each layer.
pub fn layer_of(tag: &str) -> Option<(&str, &str)> {
    tag.split_once('/').filter(|(family, _)| LAYER_FAMILIES.contains(family))
}

/// A number at the end of a word does not count, as in `acc1` or `map50`.
fn is_in(list: &str, word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    list.split(' ').any(|listed| listed == word || (stem.len() > 1 && listed == stem))
}

#[cfg(test)]
mod tests {
    use super::Words;

    #[test]
    fn the_name_of_a_watched_module_is_not_what_is_measured() {
        assert!(!Words::new("dead_units/reward.0").is_reinforcement());
        assert!(!Words::new("weight_norm/grad_proj.weight").is_gradient_norm());
        assert!(Words::new("grad_norm/clip.visual.weight").is_gradient_norm());
        assert!(Words::new("grad_norm/fc.bias").is_bias());
        assert!(!Words::new("grad_norm/b.weight").is_bias());
    }

    #[test]
    fn the_loss_term_ignores_the_data_split() {
        assert!(Words::new("evaluation_loss_vs_iterations").term().is_empty());
        assert!(Words::new("val_loss/dataloader_idx_0").term().is_empty());
        assert_eq!(Words::new("val/box_loss").term(), Words::new("train_box_loss_epoch").term());
    }
}
