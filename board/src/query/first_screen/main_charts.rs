//! Chooses the losses and metrics to open on, and puts training and validation on one chart.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use indexmap::IndexMap;
use scopeboard_reader::{DeclaredAxis, PartKind, Restarts, Series, Tag, Trial};

use super::Cohorts;
use super::names::{Class, Kind, Name, Quantity};

const MAX_CHARTS: usize = 12;
/// More tags than this that differ in one word are a breakdown, and none is a main one.
const MAX_FAMILY: usize = 8;
/// How many of its own intervals a series may trail the other of its chart by, beyond half its length.
const MAX_INTERVALS_BEHIND: f64 = 3.0;

type Named<'a> = (&'a Tag, &'a Name);

pub(super) fn choose(
    names: &[Named<'_>],
    cohorts: &Cohorts<'_>,
    rare: &BTreeSet<String>,
) -> Vec<Vec<String>> {
    // A trial that has come furthest says most about how its tags count their steps.
    let furthest = cohorts.values().filter_map(|trials| {
        Some((*trials.iter().max_by_key(|trial| trial.current_step())?, trials.len()))
    });
    let furthest: Vec<_> = furthest.collect();
    let mut all = Vec::new();
    for candidates in main_quantities(names) {
        let mut trial_counts = IndexMap::<Vec<&Tag>, usize>::new();
        for (trial, count) in &furthest {
            for tags in charts_of(trial, &candidates) {
                *trial_counts.entry(tags).or_default() += count;
            }
        }
        trial_counts.sort_by_cached_key(|_, count| Reverse(*count));
        let is_in_pair = |tags: &[&Tag]| {
            tags.len() == 1
                && trial_counts.keys().any(|pair| pair.len() > 1 && pair.contains(&tags[0]))
        };
        let charts = trial_counts.keys().filter(|tags| !is_in_pair(tags)).take(MAX_CHARTS);
        all.extend(charts.map(|tags| Vec::from_iter(tags.iter().map(ToString::to_string))));
    }
    all.sort_by_key(|tags| tags.iter().all(|tag| rare.contains(tag)));
    all.truncate(MAX_CHARTS);
    all
}

/// The tags of each main quantity, in the order of the charts.
fn main_quantities<'a>(names: &[Named<'a>]) -> Vec<Vec<Named<'a>>> {
    let mut family_sizes = HashMap::<&str, usize>::default();
    for family in names.iter().flat_map(|(_, name)| &name.families) {
        *family_sizes.entry(family).or_default() += 1;
    }
    let mut tags = BTreeMap::<&Quantity, Vec<Named>>::new();
    for &(tag, name) in names {
        if let Class::Result(quantity) = &name.class
            && name.families.iter().all(|family| family_sizes[&**family] <= MAX_FAMILY)
        {
            tags.entry(quantity).or_default().push((tag, name));
        }
    }

    let has_total = tags.keys().any(|quantity| quantity.kind == Kind::TotalLoss);
    let mut tags = Vec::from_iter(tags);
    tags.sort_by_key(|(Quantity { kind, words }, _)| {
        let stands_for_total = *kind == Kind::LossTerm && !has_total;
        (if stands_for_total { Kind::TotalLoss } else { *kind }, words.len())
    });
    tags.into_iter().take(MAX_CHARTS).map(|(_, tags)| tags).collect()
}

/// What a trial logged under one tag.
struct Curve<'a, 'b> {
    tag: &'a Tag,
    name: &'a Name,
    /// Whether the tag's chart has a line for each of several splits already, as in Keras.
    has_splits: bool,
    axis: Option<DeclaredAxis<'b>>,
    points: usize,
    steps: [f64; 2],
}

/// One chart of a quantity, or two if its training and validation tags count steps differently.
fn charts_of<'a>(trial: &Trial, candidates: &[Named<'a>]) -> Vec<Vec<&'a Tag>> {
    let mut curves: Vec<_> = candidates.iter().filter_map(|&one| Curve::new(trial, one)).collect();
    curves.sort_by_key(|one| (one.points < 2, one.name.preference, one.tag.len()));
    if let Some(whole) = curves.iter().find(|one| one.has_splits) {
        return vec![vec![whole.tag]];
    }
    let (held_out, training): (Vec<_>, Vec<_>) = curves.iter().partition(|one| one.name.held_out);
    let pair = held_out.first().and_then(|validation| {
        // A final average, such as the Trainer's `train_loss`, does not stand in for a curve.
        let mut usable = training.iter().filter(|one| one.points > 1 || training[0].points < 2);
        Some(vec![usable.find(|one| one.shares_steps_with(validation))?.tag, validation.tag])
    });
    let apart = [training.first(), held_out.first()].into_iter().flatten();
    pair.map_or_else(|| apart.map(|one| vec![one.tag]).collect(), |pair| vec![pair])
}

impl<'a, 'b> Curve<'a, 'b>
where
    'a: 'b,
{
    fn new(trial: &'b Trial, (tag, name): Named<'a>) -> Option<Self> {
        let charted = trial.charted(tag);
        let &(part, logged) = charted.first()?;
        let series = Series::of(&part.run, logged, Restarts::KeepAll);
        let ends = [series.segments().first()?.first(), series.last()?];
        Some(Self {
            tag,
            name,
            has_splits: charted.len() > 1
                && matches!(part.kind, PartKind::Split(_) | PartKind::ScalarKey(_)),
            axis: part.run.declared_axis(logged),
            points: series.count(),
            steps: ends.map(|point| point.step.0 as f64),
        })
    }

    /// False if one counts epochs and the other batches, so that it would be squeezed to the left.
    fn shares_steps_with(&self, other: &Self) -> bool {
        let trails = |behind: &Self, ahead: &Self| {
            let [first, last] = behind.steps;
            let interval = (last - first) / (behind.points as f64 - 1.0);
            behind.points > 1 && last + MAX_INTERVALS_BEHIND * interval < ahead.steps[1] / 2.0
        };
        self.axis == other.axis && !trails(self, other) && !trails(other, self)
    }
}
