//! The tags of one part of a trial, each with its meaning and the summaries that the rules need.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rayon::prelude::*;
use scopeboard_reader::{Restarts, Run, Series, Tag, TagRole, Workspace};

use super::super::verdict::fingerprint;
use super::track::{Detail, Track};
use crate::query::roles::{Meaning, Words, layer_of};

/// How many losses, and how many metrics, are judged by their shape, of training and of held-out
/// data each. Other losses are checked only for extreme growth.
const MAX_SHAPES: usize = 6;

#[derive(Default)]
pub struct Tags {
    /// In the order of logging.
    all: IndexMap<Tag, Logged, foldhash::fast::RandomState>,
    /// The index of the tag with the most points.
    busiest: Option<usize>,
}

pub struct Logged {
    pub tag: Tag,
    /// Those of the tag's name in its trial.
    pub words: Words,
    /// The words without the data split.
    pub term: Words,
    pub meaning: Meaning,
    pub is_declared: bool,
    pub is_gradient_norm: bool,
    pub is_of_layer: bool,
    /// Whether the name shows that two networks compete, or that an agent learns from rewards.
    pub is_adversarial: bool,
    pub is_reinforcement: bool,
    /// Whether it is a loss that overflows or divides by 0 easily.
    pub is_fragile: bool,
    /// Equal for the gradient norms of like weights in different layers. `None` for a bias.
    pub stack: Option<u64>,
    pub count: usize,
    pub may_be_non_finite: bool,
    /// One for each line. It is empty if no rule needs this tag.
    pub tracks: Vec<Track>,
    /// Those of a tag that is not needed now, so that they need not be made again.
    idle_tracks: Vec<Track>,
    detail: Option<Detail>,
}

impl Logged {
    fn new(run: &Run, tag: &Tag, workspace: &Workspace) -> Self {
        let metric = run.metric(tag);
        let words = Words::new(&metric);
        let declared = workspace.tags.get(&*metric).or_else(|| workspace.tags.get(&**tag));
        let mut meaning = Meaning::new(declared, &words);
        // System statistics are no results, though some count errors.
        meaning.role = meaning.role.filter(|_| declared.is_some() || !run.is_sampled(tag));
        Self {
            tag: tag.clone(),
            term: words.term(),
            is_declared: declared.is_some(),
            is_gradient_norm: declared.is_none() && words.is_gradient_norm(),
            is_of_layer: declared.is_none() && layer_of(tag).is_some(),
            is_adversarial: meaning.is_result() && words.is_adversarial(),
            is_reinforcement: meaning.role != Some(TagRole::Other) && words.is_reinforcement(),
            is_fragile: declared.is_none() && words.has("ppl perplexity mape"),
            stack: (!words.is_bias())
                .then(|| fingerprint(tag.replace(|c: char| c.is_ascii_digit() || c == '_', ""))),
            words,
            meaning,
            count: 0,
            tracks: Vec::new(),
            idle_tracks: Vec::new(),
            may_be_non_finite: false,
            detail: None,
        }
    }

    fn update(&mut self, run: &Run, restarts: Restarts) {
        if self.tracks.is_empty() {
            std::mem::swap(&mut self.tracks, &mut self.idle_tracks);
        }
        let Some(detail) = self.detail else {
            return std::mem::swap(&mut self.tracks, &mut self.idle_tracks);
        };
        let series = Series::of(run, &self.tag, restarts);
        let mut update = |lines: &[&[_]]| {
            self.tracks.resize_with(lines.len(), || Track::new(detail));
            self.tracks.iter_mut().zip(lines).for_each(|(track, line)| track.update(line, detail));
        };
        match series.segments() {
            only @ [_] => update(&[only]),
            _ => update(&Vec::from_iter(series.lines().iter().map(Vec::as_slice))),
        }
    }
}

impl Tags {
    /// `workspace` must declare the same tags at each call.
    pub fn update(&mut self, run: &Run, workspace: &Workspace, restarts: Restarts) {
        self.count(run, workspace);
        let counts = self.all.values().zip(0..).filter(|(one, _)| run.counts_steps(&one.tag));
        self.busiest =
            counts.max_by_key(|(one, _)| (one.count, Reverse(&one.tag))).map(|(_, at)| at);
        self.choose_details();
        let mut all: Vec<_> = self.all.values_mut().collect();
        all.par_iter_mut().with_min_len(64).for_each(|one| one.update(run, restarts));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Logged> + Clone {
        self.all.values()
    }

    pub fn get(&self, tag: &str) -> Option<&Logged> {
        self.all.get(tag)
    }

    pub fn busiest(&self) -> Option<&Logged> {
        Some(&self.all[self.busiest?])
    }

    /// Brings the tags and their order up to date. Usually the next tag is the one expected.
    fn count(&mut self, run: &Run, workspace: &Workspace) {
        let mut seen = 0;
        for tally in run.tallies() {
            let is_next = self.all.get_index(seen).is_some_and(|(tag, _)| tag == tally.tag);
            let known = if is_next { Some(seen) } else { self.all.get_index_of(tally.tag) };
            let mut index = known.unwrap_or_else(|| {
                self.all.insert_full(tally.tag.clone(), Logged::new(run, tally.tag, workspace)).0
            });
            if index >= seen {
                self.all.swap_indices(index, seen);
                (index, seen) = (seen, seen + 1);
                (self.all[index].count, self.all[index].may_be_non_finite) = (0, false);
            }
            self.all[index].count += tally.count;
            self.all[index].may_be_non_finite |= tally.may_be_non_finite;
        }
        self.all.truncate(seen);
    }

    fn choose_details(&mut self) {
        for (one, index) in self.all.values_mut().zip(0..) {
            let is_needed = one.may_be_non_finite || one.is_gradient_norm || one.is_of_layer;
            let is_needed = is_needed || one.meaning.is_loss() || self.busiest == Some(index);
            one.detail = is_needed.then_some(Detail::Ends);
        }
        let is_curve = |one: &&mut Logged| one.meaning.is_result() && one.count > 1;
        let mut results: Vec<_> = self.all.values_mut().filter(is_curve).collect();
        // The plainest names are those of the totals.
        results.sort_by_key(|one| (!one.is_declared, one.term.len()));
        let mut taken = [[0; 2]; 2];
        for one in results {
            let Meaning { held_out, .. } = one.meaning;
            let taken = &mut taken[usize::from(one.meaning.is_loss())][usize::from(held_out)];
            *taken += 1;
            if *taken <= MAX_SHAPES || one.is_declared {
                one.detail = Some(match one.meaning.is_loss() {
                    true if one.words.is_perplexity() => Detail::Perplexity,
                    true => Detail::Loss,
                    false => Detail::Metric,
                });
            }
        }
    }
}
