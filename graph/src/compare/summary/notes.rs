//! Collects what is to be said of each place.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::places::Place;
use crate::ChangeKind;
use crate::ops::OpId;
use crate::text::with_commas;

/// The most names in one list.
const MAX_NAMES: usize = 6;

/// In the order in which a line tells them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Topic {
    Type,
    Size,
    Setting,
    /// How weights are stored, and whether they train.
    Storage,
    Wiring,
}

/// A place in one of the two graphs, and an op within it.
#[derive(Clone, Copy)]
pub(super) struct Anchor {
    pub side: usize,
    pub place: Place,
    pub op: OpId,
}

pub(super) struct Note {
    pub anchor: Anchor,
    /// Where it comes in the flow.
    pub rank: u32,
    pub facts: IndexSet<(Topic, String), RandomState>,
    /// For each graph, the place's class, if the other graph has nothing of the place.
    pub whole: [Option<String>; 2],
    /// For each graph, the labels of the ops that the other lacks, and those of the weights.
    pub ops: [Vec<String>; 2],
    pub weights: [Vec<String>; 2],
    /// The module's class changed, which explains what happened to its own ops.
    pub classes: Option<[String; 2]>,
    /// How many more parameters it has.
    pub parameters: i128,
    pub housekeeping: bool,
}

/// By the name of the place.
pub(super) type Notes = IndexMap<String, Note, RandomState>;

impl Note {
    pub(super) fn new(anchor: Anchor, rank: u32) -> Self {
        let (facts, whole, ops, weights, classes) = Default::default();
        Self {
            anchor,
            rank,
            facts,
            whole,
            ops,
            weights,
            classes,
            parameters: 0,
            housekeeping: false,
        }
    }

    pub(super) fn add(&mut self, topic: Topic, text: String) {
        self.facts.insert((topic, text));
    }

    pub(super) fn kind(&self) -> ChangeKind {
        match &self.whole {
            [None, Some(_)] => ChangeKind::Added,
            [Some(_), None] => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        }
    }

    /// All that changed, but for the number of parameters.
    pub(super) fn text(&self) -> String {
        let mut facts: Vec<(Topic, String)> = self.facts.iter().cloned().collect();
        let mut first = Vec::new();
        match (&self.whole, &self.classes) {
            ([Some(a), Some(b)], _) if a == b || a.is_empty() || b.is_empty() => {
                first.push("replaced".into());
            }
            ([Some(a), Some(b)], _) => first.push(format!("{a} → {b}")),
            (_, Some([a, b])) => {
                first.push(format!("{a} → {b}"));
                facts.retain(|(topic, _)| matches!(topic, Topic::Size | Topic::Storage));
            }
            ([Some(class), None] | [None, Some(class)], None) => {
                let class = if class.is_empty() { "".into() } else { format!(" ({class})") };
                first.push(format!("{}{class}", self.kind().word()));
            }
            ([None, None], None) => {}
        }
        let [removed, added] = self.ops.each_ref().map(|ops| list(counted(ops)));
        match (removed.is_empty(), added.is_empty()) {
            _ if self.classes.is_some() => {}
            (true, true) => {}
            (true, false) => facts.push((Topic::Type, format!("added {added}"))),
            (false, true) => facts.push((Topic::Type, format!("removed {removed}"))),
            (false, false) => facts.push((Topic::Type, format!("{removed} → {added}"))),
        }
        for (word, names) in ["removed", "added"].iter().zip(&self.weights) {
            facts.extend(
                (!names.is_empty())
                    .then(|| (Topic::Size, format!("{word} {}", list(counted(names))))),
            );
        }
        facts.sort_by_key(|(topic, _)| *topic);
        first.extend(facts.into_iter().map(|(_, text)| text));
        if first.len() > 2 * MAX_NAMES {
            let rest = first.split_off(2 * MAX_NAMES - 1).len();
            first.push(format!("and {} more changes", with_commas(rest as u64)));
        }
        first.join(", ")
    }
}

/// Each distinct name once: `mul ×3`.
fn counted(names: &[String]) -> Vec<String> {
    let mut counts = IndexMap::<&str, u64, RandomState>::default();
    names.iter().for_each(|name| *counts.entry(name).or_default() += 1);
    let describe = |(name, count): (&str, u64)| match count {
        1 => name.into(),
        _ => format!("{name} ×{}", with_commas(count)),
    };
    counts.into_iter().map(describe).collect()
}

/// Such as `a, b and c`, or `a, b, c and 4 more`.
pub(super) fn list(mut names: Vec<String>) -> String {
    if names.len() > MAX_NAMES {
        let rest = names.split_off(MAX_NAMES - 1).len();
        names.push(format!("{} more", with_commas(rest as u64)));
    }
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} and {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}
