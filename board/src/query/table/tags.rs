//! Chooses the tags that a table shows if the user names none.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use scopeboard_reader::{Filter, Kind, PartKind, Spelling, TagRole, Trial, Workspace};

use crate::query::roles::{Meaning, Words};

const MAX_RESULTS: usize = 4;

pub struct RankedTag {
    pub name: String,
    pub meaning: Meaning,
    words: Words,
    /// How many trials have it.
    trials: usize,
}

/// The selected tags, each with the number of trials that have it.
pub fn all(trials: &[Trial]) -> BTreeMap<Cow<'_, str>, usize> {
    let mut counts = BTreeMap::new();
    trials.iter().flat_map(Trial::metrics).for_each(|tag| *counts.entry(tag).or_default() += 1);
    counts
}

/// The selected tags of `trials`. Results on held-out data come first, then other results. Ties go
/// to the tag that more trials have.
pub fn ranked(trials: &[Trial], workspace: &Workspace) -> Vec<RankedTag> {
    let parts = trials.iter().flat_map(Trial::parts).filter(|part| part.kind == PartKind::Results);
    let finals: foldhash::HashSet<&str> =
        parts.flat_map(|part| part.run.tags(&Kind::Scalars)).map(|tag| &**tag).collect();
    let describe = |(name, trials)| {
        let name = String::from(name);
        let words = Words::new(&name);
        let mut meaning = Meaning::new(workspace.tags.get(&name), &words);
        // What `add_hparams` or Lightning's `hp_metric` logs is a result, whatever its name.
        if finals.contains(&*name) || name == "hp_metric" {
            (meaning.role, meaning.held_out) = (meaning.role.or(Some(TagRole::Metric)), true);
        }
        RankedTag { name, meaning, words, trials }
    };
    let mut ranked: Vec<_> = all(trials).into_par_iter().map(describe).collect();
    ranked.sort_by_key(|RankedTag { name, meaning, trials, .. }| {
        let is_result = meaning.is_result();
        let rank = (is_result, is_result && meaning.held_out, *trials, !meaning.is_loss());
        (Reverse(rank), name.len())
    });
    ranked
}

/// The few tags that would go into a paper. `trials` is the number of trials.
pub fn main_results(ranked: &[RankedTag], trials: usize) -> Vec<String> {
    let results = Vec::from_iter(ranked.iter().filter(|tag| tag.meaning.is_result()));
    let Some(top) = results.first() else {
        return ranked.iter().take(MAX_RESULTS).map(|tag| tag.name.clone()).collect();
    };
    // The losses of reinforcement learning say nothing about how good the policy is.
    let has_rewards = results.iter().any(|tag| tag.words.is_reward());
    let is_wanted = |tag: &RankedTag| match has_rewards && !top.meaning.held_out {
        true => !tag.meaning.is_loss(),
        false => tag.meaning.held_out == top.meaning.held_out,
    };
    // Lightning's `loss_step` and `loss_epoch` measure one thing, and `val/acc` and `test/acc` two.
    let subject = |tag: &RankedTag| (tag.words.term(), tag.words.has("test"));
    let repeats = |tag: &RankedTag, other: &RankedTag| {
        (other.trials == trials && subject(other) == subject(tag))
            || (other.trials > 2 * tag.trials
                && Spelling::of(&other.name) == Spelling::of(&tag.name))
    };
    let mut chosen = Vec::<&RankedTag>::new();
    for tag in results.iter().filter(|tag| is_wanted(tag)) {
        if !chosen.iter().any(|other| repeats(tag, other)) {
            chosen.push(tag);
        }
        if chosen.len() == MAX_RESULTS {
            break;
        }
    }
    // If many trials were never evaluated, they still get a result.
    let reach = chosen.iter().map(|tag| tag.trials).max().unwrap_or(0);
    let commonest = results.iter().min_by_key(|tag| Reverse(tag.trials));
    chosen.extend(commonest.filter(|tag| 2 * tag.trials >= 3 * reach));
    chosen.into_iter().map(|tag| tag.name.clone()).collect()
}

/// The tags that each of `patterns` selects, in turn. A pattern is a name or a regular expression.
pub fn matching(trials: &[Trial], patterns: &[String]) -> Vec<Vec<String>> {
    let tags = all(trials);
    let select = |pattern: &String| {
        let filter = Filter::new([pattern.clone()]);
        let found = tags.keys().filter(|tag| filter.matches(tag)).map(|tag| tag.to_string());
        let of_alias = |trial: &Trial| {
            let (part, tag) = trial.find(&Kind::Scalars, pattern)?;
            (tag != pattern).then(|| vec![part.kind.metric(tag).into()])
        };
        match tags.contains_key(pattern.as_str()) {
            true => vec![pattern.clone()],
            false => trials.iter().find_map(of_alias).unwrap_or_else(|| found.collect()),
        }
    };
    patterns.iter().map(select).collect()
}
