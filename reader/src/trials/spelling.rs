//! Tells which tags are spellings of one name, such as `eval_loss`, `eval/loss` and `val_loss`.

/// A tag without its separators and letter case, and with its data split set apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spelling {
    split: Split,
    /// The other words, each after a space.
    words: String,
}

/// A tag that names no split is taken to be of the training data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Split {
    Training,
    Validation,
    Test,
}

impl Spelling {
    pub fn of(tag: &str) -> Self {
        let (mut split, mut words) = (Split::Training, String::new());
        // MLflow allows no brackets, so Ultralytics logs `mAP50(B)` to it as `mAP50B`.
        let tag = tag.to_lowercase().replace(['(', ')'], "");
        for word in tag.split(['/', '_', '.', '-', ' ']).filter(|word| !word.is_empty()) {
            match word {
                "train" | "training" => {}
                "val" | "valid" | "validation" | "eval" | "evaluation" => split = Split::Validation,
                "test" => split = Split::Test,
                "acc" => words += " accuracy",
                "lr" => words += " learning rate",
                _ => words.extend([" ", word]),
            }
        }
        Self { split, words }
    }

    /// Whether one is the other after a prefix, as when a logger puts `ray/tune/` in front.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.split == other.split
            && (self.words.ends_with(&other.words) || other.words.ends_with(&self.words))
    }

    /// Whether it names something that many trainings have the same values of.
    pub(super) fn is_schedule(&self) -> bool {
        let mut words = self.words.rsplit(' ');
        match (words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
            // Lightning's `loss_epoch` and `loss_step` are losses.
            ("epoch" | "step" | "steps" | "timesteps" | "iteration", before) => {
                ["", "global", "total", "current", "tune"].contains(&before)
            }
            ("momentum" | "epsilon", _) => true,
            _ => self.words.contains(" learning rate"),
        }
    }
}
