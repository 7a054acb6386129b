//! Turns a sweep into vectors. Trials that differ only in their seed are one configuration, and a
//! vector has an entry for each configuration.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::fit::{Fit, chance};
use crate::query::table::cell::{Cell, pattern_of};

/// Settings with more values may only look linked, since a random search never repeats a value.
const MAX_LINKED_VALUES: usize = 5;

pub type Vectors = Vec<Vec<f64>>;

pub struct Design {
    pub trials: usize,
    /// Whether the settings vary independently, as in a grid or an ablation. If they do not, many
    /// seeds of a few configurations are no evidence for which setting sets those apart.
    pub is_grid: bool,
    /// For each setting, the vectors that span its possible effects.
    pub settings: Vec<Vectors>,
    /// The fit by a constant.
    pub empty: Fit,
    /// The sum of squares between the seeds of each configuration.
    pub seed_error: f64,
    /// The root of each configuration's number of trials.
    weights: Vec<f64>,
}

/// What some more vectors add to a fit.
#[derive(Clone, Copy)]
pub struct Gain {
    /// The chance that noise would add as much.
    pub chance: f64,
    /// The share of all variation that they explain, less what they would explain of noise.
    pub share: f64,
}

/// The rank of each cell, scaled to lie between -1 and 1. Equal cells share their mean rank.
pub fn ranks(cells: &[Cell]) -> Vec<f64> {
    let mut order = Vec::from_iter(0..cells.len());
    order.sort_by(|&a, &b| cells[a].compare(&cells[b], false));
    let (mut ranks, mut before) = (vec![0.0; cells.len()], 0);
    for equal in order.chunk_by(|&a, &b| cells[a].compare(&cells[b], false).is_eq()) {
        let rank = (2 * before + equal.len()) as f64 / cells.len() as f64 - 1.0;
        equal.iter().for_each(|&at| ranks[at] = rank);
        before += equal.len();
    }
    ranks
}

impl Design {
    /// `results` and each of `settings` have a cell for each trial.
    pub fn new(results: &[Cell], settings: &[&[Cell]]) -> Self {
        let setting_ranks = Vec::from_iter(settings.iter().map(|cells| ranks(cells)));
        let mut configurations = IndexMap::<Vec<u64>, (usize, Vec<f64>)>::new();
        for (trial, result) in ranks(results).into_iter().enumerate() {
            let key = setting_ranks.iter().map(|ranks| ranks[trial].to_bits()).collect();
            configurations.entry(key).or_insert((trial, Vec::new())).1.push(result);
        }
        let (firsts, results): (Vec<_>, Vec<_>) = configurations.into_values().unzip();
        let mean = |seeds: &[f64]| seeds.iter().sum::<f64>() / seeds.len() as f64;
        let scatter = |seeds: &Vec<f64>| {
            let mean = mean(seeds);
            seeds.iter().map(|own| (own - mean).powi(2)).sum::<f64>()
        };
        let weights = Vec::from_iter(results.iter().map(|seeds| (seeds.len() as f64).sqrt()));
        let trials: usize = results.iter().map(Vec::len).sum();
        let is_grid = is_grid(settings, weights.len());
        let degree = (if is_grid { trials } else { weights.len() } / 6).clamp(2, 4) as i32;
        let weighted = |vector: Vec<f64>| vector.iter().zip(&weights).map(|(a, b)| a * b).collect();
        let of_setting = |(cells, ranks): (&&[Cell], &Vec<f64>)| {
            let values = Vec::from_iter(firsts.iter().map(|&at| (&cells[at], ranks[at])));
            effects(&values, degree).into_iter().map(weighted).collect()
        };
        Self {
            trials,
            is_grid,
            settings: settings.iter().zip(&setting_ranks).map(of_setting).collect(),
            empty: Fit::new(
                weighted(results.iter().map(|own| mean(own)).collect()),
                weights.clone(),
            ),
            seed_error: results.iter().map(scatter).sum(),
            weights,
        }
    }

    pub fn configurations(&self) -> usize {
        self.weights.len()
    }

    pub fn variation(&self) -> f64 {
        self.empty.error() + self.seed_error
    }

    /// The vectors of two settings, with those of an effect of one that depends on the other.
    pub fn pair(&self, a: usize, b: usize) -> Vectors {
        let [a, b] = [&self.settings[a], &self.settings[b]];
        let product = |a: &Vec<f64>, b: &Vec<f64>| {
            Vec::from_iter(
                a.iter().zip(b).zip(&self.weights).map(|((a, b), weight)| a * b / weight),
            )
        };
        let products = a.iter().take(3).flat_map(|a| b.iter().take(3).map(move |b| product(a, b)));
        a.iter().chain(b).cloned().chain(products).collect()
    }

    pub fn gain(&self, fit: &Fit, vectors: &[Vec<f64>]) -> Gain {
        let better = fit.clone().with(vectors);
        let (added, used) = (better.parameters() - fit.parameters(), better.parameters());
        // Anything smaller is a rounding error.
        let gain = Some(fit.error() - better.error()).filter(|&own| own > 1e-9 * self.variation());
        let (gain, error) = (gain.unwrap_or(0.0), better.error() + self.seed_error);
        let chance = match self.is_grid {
            true => chance(gain, added, error, self.trials - used),
            false => chance(gain, added, better.error(), self.configurations() - used),
        };
        let by_noise = error * added as f64 / (self.trials - used) as f64;
        let share = ((gain - by_noise) / self.variation()).max(0.0);
        Gain { chance, share }
    }
}

/// Whether every value of every setting could have an effect of its own, and all be told apart.
/// Settings with a few values that always change together count as one.
fn is_grid(settings: &[&[Cell]], configurations: usize) -> bool {
    let mut seen = HashSet::new();
    let other_values = |cells: &&[Cell]| {
        let pattern = pattern_of(cells);
        let values = HashSet::<_>::from_iter(&pattern).len();
        if seen.insert(pattern) || values > MAX_LINKED_VALUES { values - 1 } else { 0 }
    };
    settings.iter().map(other_values).sum::<usize>() < configurations
}

/// A number acts through a polynomial of its rank, so its scale does not matter, and its effect may
/// rise and fall. Each other value, and a missing one, has an effect of its own.
fn effects(values: &[(&Cell, f64)], degree: i32) -> Vectors {
    let is_number = |cell: &Cell| cell.number().is_some_and(f64::is_finite);
    let power = |degree| {
        let entry =
            |&(cell, rank): &(&Cell, f64)| if is_number(cell) { rank.powi(degree) } else { 0.0 };
        Vec::from_iter(values.iter().map(entry))
    };
    let mut others = Vec::from_iter(values.iter().filter(|own| !is_number(own.0)).map(|own| own.1));
    others.sort_by(f64::total_cmp);
    others.dedup();
    let indicator = |rank| Vec::from_iter(values.iter().map(|own| f64::from(own.1 == rank)));
    let degree = if values.iter().any(|own| is_number(own.0)) { degree } else { 0 };
    (1..=degree).map(power).chain(others.into_iter().map(indicator)).collect()
}
