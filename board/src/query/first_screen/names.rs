//! What the first screen needs to know from a tag's name.

use scopeboard_reader::{TagEntry, TagRole};

use crate::query::roles::{Meaning, Words, layer_of};

pub(super) struct Name {
    pub class: Class,
    pub held_out: bool,
    /// Of a quantity's tags, the lowest is charted: validation before test, and steps before epochs.
    pub preference: [bool; 2],
}

pub(super) enum Class {
    Result(Quantity),
    Layer,
    Speed,
    System,
    Unknown,
}

/// What a loss or metric measures. It is the same on training and on validation data.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Quantity {
    pub kind: Kind,
    pub words: Vec<String>,
}

/// In the order of their charts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Reward,
    TotalLoss,
    Metric,
    LossTerm,
}

impl Name {
    pub fn new(tag: &str, declared: Option<&TagEntry>) -> Self {
        if declared.is_none() && layer_of(tag).is_some() {
            return Self { class: Class::Layer, held_out: false, preference: [false; 2] };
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
        Self { class, held_out: meaning.held_out, preference }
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

    /// The quantity with each of its words left open in turn. Those of one class or layer each,
    /// such as `accuracy/cat` and `accuracy/dog`, have one of these in common.
    pub fn families(&self) -> impl Iterator<Item = Self> {
        let has_family = self.words.len() > 1 || self.kind == Kind::LossTerm;
        (0..self.words.len()).filter(move |_| has_family).map(|open| {
            let mut family = self.clone();
            family.words.remove(open);
            family
        })
    }
}
