//! What a tag measures, as far as its words tell.

const TRAINING: &str = "train training trn";
const HELD_OUT: &str = "val valid validation eval evaluation test testing dev";
const LOSS: &str = "cost nll xent crossentropy mse";
/// Beside `loss`, these name a setting or a statistic of it.
const ABOUT_A_LOSS: &str = "scale scaler scaling weight weights coef coeff coefficient lambda \
    ratio factor std var variance time ms grad count tokens best min max delta diff";
/// These say nothing of which loss it is.
const FILLER: &str = "loss losses total all overall step steps epoch batch iter iteration \
    iterations avg average mean running smooth smoothed vs per metrics metric data charts lm";
/// Terms that training does not push down, or that push against each other.
const CONTESTED: &str = "d g disc dis discriminator gen generator gan adv adversarial critic \
    actor policy pg value vf q qf qf1 qf2 td entropy ent alpha kl kld reg regularization \
    regularizer l2 decay penalty gp aux z commit commitment vq codebook fm";
const REINFORCEMENT: &str = "reward rewards rew return returns episode episodic rollout";
const HIGHER_IS_BETTER: &str = "acc accuracy score f1 auc auroc precision recall map iou miou \
    dice bleu rouge psnr ssim r2 top1 top5 success";
const LOWER_IS_BETTER: &str = "error err rmse mae perplexity ppl wer cer fid";

/// The words of a name, in lower case: `Train/valLoss_2` has `train`, `val`, `loss` and `2`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Words(Vec<String>);

impl Words {
    pub fn new(name: &str) -> Self {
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
            && !self.has(ABOUT_A_LOSS)
            && !self.has("gradient")
    }

    /// Which loss it is, whatever data it was measured on. It is empty for the loss as a whole.
    pub fn term(&self) -> Self {
        self.without(&[TRAINING, HELD_OUT, FILLER])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_contested(&self) -> bool {
        self.has(CONTESTED)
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

    /// `None` if it names neither the training data nor held-out data.
    pub fn is_held_out(&self) -> Option<bool> {
        if self.has(HELD_OUT) { Some(true) } else { self.has(TRAINING).then_some(false) }
    }

    /// What is left of a run's name without the words for its data.
    pub fn without_split(&self) -> Self {
        self.without(&[TRAINING, HELD_OUT])
    }

    pub fn is_better_low(&self) -> Option<bool> {
        if self.is_loss() || self.has(LOWER_IS_BETTER) {
            return Some(true);
        }
        (self.has(HIGHER_IS_BETTER) || self.is_reinforcement()).then_some(false)
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::Words;

    #[test]
    fn losses_are_told_from_what_is_only_about_them() {
        for tag in ["loss", "Loss/train", "trainLoss", "valloss", "epoch_loss", "cross_entropy"] {
            assert!(Words::new(tag).is_loss(), "{tag}");
        }
        for tag in ["loss_scale", "gloss", "train/aux_loss_weight", "accuracy", "blossom"] {
            assert!(!Words::new(tag).is_loss(), "{tag}");
        }
    }

    #[test]
    fn the_term_is_the_same_on_any_data() {
        assert!(Words::new("evaluation_loss_vs_iterations").term().is_empty());
        assert_eq!(Words::new("val/box_loss").term(), Words::new("train_box_loss_epoch").term());
    }
}
