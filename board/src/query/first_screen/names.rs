//! What the first screen needs to know from a tag's name.

use scopeboard_reader::{TagEntry, TagRole};

use crate::query::roles::{Meaning, Words, layer_of};

/// How many words of a name are tried as the one in which a family differs.
const MAX_WORDS: usize = 12;

pub(super) struct Name {
    pub class: Class,
    pub held_out: bool,
    /// Of a quantity's tags, the lowest is charted: validation before test, and steps before epochs.
    pub preference: [bool; 2],
    /// Results of one class or layer each, such as `acc/cat` and `acc/dog`, have one of these in common.
    pub families: Vec<String>,
}

pub(super) enum Class {
    Result(Quantity),
    Layer,
    Speed,
    System,
    Unknown,
}

/// What a loss or metric measures. It is the same on training and on validation data.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Quantity {
    pub kind: Kind,
    pub words: Vec<String>,
}

/// In the order of their charts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Reward,
    TotalLoss,
    Metric,
    LossTerm,
}

impl Name {
    pub fn new(tag: &str, declared: Option<&TagEntry>) -> Self {
        if declared.is_none() && layer_of(tag).is_some() {
            return Self {
                class: Class::Layer,
                held_out: false,
                preference: [false; 2],
                families: Vec::new(),
            };
        }
        let words = Words::new(tag);
        let meaning = Meaning::new(declared, &words);
        let class = match meaning.role {
            _ if declared.is_none() && tag.starts_with("system/") => Class::System,
            _ if meaning.is_result() => Class::Result(Quantity::new(&words, meaning)),
            _ if words.is_system() => Class::System,
            Some(TagRole::Other) if declared.is_none() => Class::Speed,
            _ if words.is_progress() => Class::Speed,
            _ => Class::Unknown,
        };
        let preference = [words.has("test testing"), words.has("epoch")];
        let families = match &class {
            Class::Result(quantity) if declared.is_none() => quantity.families(tag),
            _ => Vec::new(),
        };
        Self { class, held_out: meaning.held_out, preference, families }
    }
}

impl Quantity {
    fn new(name: &Words, meaning: Meaning) -> Self {
        let words = name.quantity();
        let kind = match meaning.is_loss() {
            true if words.is_empty() => Kind::TotalLoss,
            true => Kind::LossTerm,
            false if name.is_reward() => Kind::Reward,
            false => Kind::Metric,
        };
        Self { kind, words }
    }

    /// The tag with each of the quantity's words left open in turn.
    fn families(&self, tag: &str) -> Vec<String> {
        let can_differ = self.words.len() > 1 || self.kind == Kind::LossTerm;
        let tag = tag.to_lowercase();
        let words = self.words.iter().filter(|word| can_differ && tag.contains(*word));
        words.take(MAX_WORDS).map(|word| tag.replacen(word, "*", 1)).collect()
    }
}
