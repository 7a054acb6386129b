//! What a tag measures: as the workspace or `--role` declares, or else as its name suggests.

mod words;

use scopeboard_reader::{Better, TagEntry, TagRole, Workspace};

pub use self::words::{Words, layer_of};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Meaning {
    /// `None` if nothing says. A speed or a duration is `Other`, and still has a better direction.
    pub role: Option<TagRole>,
    pub better: Option<Better>,
    /// Whether it is measured on validation or test data.
    pub held_out: bool,
}

impl Meaning {
    pub fn of(workspace: &Workspace, tag: &str) -> Self {
        Self::new(workspace.tags.get(tag), &Words::new(tag))
    }

    pub fn new(declared: Option<&TagEntry>, words: &Words) -> Self {
        let (guessed, direction) = words.measure().unzip();
        let TagEntry { role, better, held_out } = declared.cloned().unwrap_or_default();
        let usual = match role {
            Some(TagRole::Loss) => Some(Better::Lower),
            Some(TagRole::Metric) => direction.flatten().or(Some(Better::Higher)),
            Some(TagRole::Other) | None => direction.flatten(),
        };
        Self {
            role: role.or(guessed).or(better.map(|_| TagRole::Metric)),
            better: better.or(usual),
            held_out: held_out.or(words.is_validation()).unwrap_or(false),
        }
    }

    pub fn is_loss(self) -> bool {
        self.role == Some(TagRole::Loss)
    }

    /// Whether it shows how well the training goes.
    pub fn is_result(self) -> bool {
        matches!(self.role, Some(TagRole::Loss | TagRole::Metric))
    }
}

/// Parses the value of `--role`, such as `score=metric,lower,held-out`.
pub fn parse_declaration(text: &str) -> Result<(String, TagEntry), String> {
    const WORDS: &str = "loss, metric, other, lower, higher, held-out or training";
    let (tag, words) = (text.rsplit_once('=').filter(|(tag, _)| !tag.is_empty()))
        .ok_or_else(|| format!("write TAG=WORD,… where each word is {WORDS}"))?;
    let mut entry = TagEntry::default();
    for word in words.split(',').map(str::trim) {
        let is_repeat = match word {
            "loss" => entry.role.replace(TagRole::Loss).is_some(),
            "metric" => entry.role.replace(TagRole::Metric).is_some(),
            "other" => entry.role.replace(TagRole::Other).is_some(),
            "lower" => entry.better.replace(Better::Lower).is_some(),
            "higher" => entry.better.replace(Better::Higher).is_some(),
            "held-out" | "held_out" => entry.held_out.replace(true).is_some(),
            "training" => entry.held_out.replace(false).is_some(),
            _ => return Err(format!("{word:?} is none of {WORDS}")),
        };
        if is_repeat {
            return Err(format!("{word:?} contradicts or repeats a word before it"));
        }
    }
    Ok((tag.into(), entry))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guess(tag: &str) -> (Option<TagRole>, Option<Better>) {
        let Meaning { role, better, .. } = Meaning::of(&Workspace::default(), tag);
        (role, better)
    }

    #[test]
    fn the_names_that_people_use_are_known() {
        let losses = "loss Loss/train trainLoss valloss epoch_loss cross_entropy train/bce l2 \
            l2_loss val_rmse ppl eval/perplexity kl train/kl_div ce dice_loss neg_elbo neg_log_lik";
        let scores = "acc val/acc1 metrics/mAP50-95(B) mIoU eval_rougeL f1 rollout/ep_rew_mean \
            charts/episodic_return AverageReturn rewards/accuracies eval_exact_match";
        let unknown = "loss_scale gloss aux_loss_weight blossom weight_l2 l1/bias kl_coef lr \
            train/approx_kl reward_std rewards/rejected rollout/ep_len_mean best_acc mae/lr \
            activation_norm/loss_head dead_units/reward.0 fake_score";
        for (tags, expected) in [
            (losses, (Some(TagRole::Loss), Some(Better::Lower))),
            (scores, (Some(TagRole::Metric), Some(Better::Higher))),
            ("top1_error wer fid_score", (Some(TagRole::Metric), Some(Better::Lower))),
            ("eval/samples_per_second time/fps", (Some(TagRole::Other), Some(Better::Higher))),
            ("eval/runtime latency_per_step", (Some(TagRole::Other), Some(Better::Lower))),
            (unknown, (None, None)),
        ] {
            tags.split_whitespace().for_each(|tag| assert_eq!(guess(tag), expected, "{tag}"));
        }
    }

    #[test]
    fn a_declaration_wins_over_the_name() {
        let declared = |text: &str| {
            let (tag, entry) = parse_declaration(text).unwrap();
            let Meaning { role, better, held_out } = Meaning::new(Some(&entry), &Words::new(&tag));
            (role.unwrap(), better, held_out)
        };
        assert_eq!(declared("a=b=loss"), (TagRole::Loss, Some(Better::Lower), false));
        assert_eq!(declared("J=lower,held-out"), (TagRole::Metric, Some(Better::Lower), true));
        assert_eq!(declared("test_acc=training"), (TagRole::Metric, Some(Better::Higher), false));
        assert_eq!(declared("val_loss=other").0, TagRole::Other);
        for bad in ["loss", "=loss", "a=", "a=best", "a=lower,higher"] {
            assert!(parse_declaration(bad).is_err(), "{bad}");
        }
    }
}
