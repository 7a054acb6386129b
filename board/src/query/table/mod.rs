//! The runs table: a row for each trial, with every setting and the chosen results.

pub mod cell;
pub mod columns;
pub mod filter;
mod sheet;
pub mod statistic;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use scopeboard_reader::{Number, Restarts, RunName, Settings, Trial, is_same_setting};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::facts;

const SUGGESTED_METRICS: usize = 2;

#[derive(Serialize, TS)]
pub struct Table {
    /// The union of the trials' settings and `facts`.
    pub hparams: Vec<String>,
    /// What trackers record besides settings, such as `run.status`.
    pub facts: Vec<String>,
    /// The tags that can be chosen as result columns. `chosen` lists those that are.
    pub metrics: Vec<String>,
    pub chosen: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Serialize, TS)]
#[ts(rename = "TableRow")]
pub struct Row {
    pub id: RunName,
    pub name: String,
    /// Null where the trial lacks the setting. A logged null, a list and an integer that JavaScript
    /// would round are strings.
    #[ts(type = "Array<string | number | boolean | null>")]
    pub hparams: Vec<Value>,
    /// The last, lowest and highest value of each chosen tag.
    pub results: Vec<Option<Number>>,
}

impl Row {
    /// The last value of each chosen tag.
    pub fn last_values(&self) -> impl Iterator<Item = Option<f64>> {
        self.results.iter().step_by(3).map(|last| last.map(|number| number.0))
    }
}

impl Table {
    /// If `chosen` is empty, tags that look like results are chosen.
    pub fn new(trials: &[Trial], mut chosen: Vec<String>, restarts: Restarts) -> Self {
        let mut metrics = BTreeMap::<String, usize>::new();
        for name in trials.iter().flat_map(Trial::metrics) {
            match metrics.get_mut(&*name) {
                Some(count) => *count += 1,
                None => drop(metrics.insert(name.into(), 1)),
            }
        }
        chosen.retain(|name| metrics.contains_key(name));
        if chosen.is_empty() {
            chosen = suggest(&metrics);
        }
        let (mut names, facts) = (setting_names(trials), facts::as_settings(trials));
        let fact_names = facts::names(&facts).into_iter().filter(|name| names.insert(name));
        let fact_names = fact_names.map(Into::into).collect();
        let row = |(trial, facts): (&Trial, &Settings)| Row {
            id: trial.id().clone(),
            name: trial.name().into(),
            hparams: names
                .iter()
                .map(|&name| {
                    trial.settings().get(name).or(facts.get(name)).map_or(Value::Null, cell)
                })
                .collect(),
            results: chosen.iter().flat_map(|metric| results(trial, metric, restarts)).collect(),
        };
        let rows = trials.par_iter().zip(&facts).map(row).collect();
        let hparams = names.into_iter().map(Into::into).collect();
        Self { hparams, facts: fact_names, metrics: metrics.into_keys().collect(), chosen, rows }
    }
}

/// A setting as one value that JavaScript holds exactly.
pub fn cell(value: &Value) -> Value {
    let is_too_large = |number: i128| number.unsigned_abs() > 1 << 53;
    match value {
        Value::Number(number) if number.as_i128().is_some_and(is_too_large) => {
            value.to_string().into()
        }
        Value::Null | Value::Array(_) | Value::Object(_) => value.to_string().into(),
        _ => value.clone(),
    }
}

/// The last, lowest and highest value. The extremes ignore NaN.
fn results(trial: &Trial, metric: &str, restarts: Restarts) -> [Option<Number>; 3] {
    let summarize = || {
        let series = trial.series(metric, restarts)?;
        let last = series.last()?.value;
        let widen = |(min, max): (f64, f64), value| (min.min(value), max.max(value));
        let (min, max) = series.kept().map(|point| point.value).fold((last, last), widen);
        Some([last, min, max].map(|value| Some(Number(value))))
    };
    summarize().unwrap_or_default()
}

/// The names of all settings of these trials.
pub fn setting_names(trials: &[Trial]) -> BTreeSet<&str> {
    let names = trials.par_iter().fold(foldhash::HashSet::default, |mut names, trial| {
        names.extend(trial.settings().keys().map(String::as_str));
        names
    });
    names.flatten_iter().collect()
}

/// The settings whose values differ between trials, ignoring trials that have no settings.
pub fn differing_settings(trials: &[Trial]) -> Vec<&str> {
    let names = setting_names(trials);
    let all: Vec<_> =
        trials.iter().map(Trial::settings).filter(|settings| !settings.is_empty()).collect();
    let differs = |&name: &&str| {
        let first = all[0].get(name);
        !all.iter()
            .all(|other| other.get(name).zip(first).is_some_and(|(a, b)| is_same_setting(a, b)))
    };
    names.into_iter().filter(differs).collect()
}

/// Ranks first the tags named like a result on held-out data, then those named like any result.
/// Ties go to the tag that more trials have.
fn suggest(counts: &BTreeMap<String, usize>) -> Vec<String> {
    let mut ranked: Vec<_> = counts.iter().collect();
    ranked.sort_by_cached_key(|&(name, &count)| {
        let name = name.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let is_result = has(&["loss", "acc", "rew", "return", "score", "metric", "error"]);
        let is_held_out = has(&["hp", "valid", "val_", "val/", "eval", "test"]);
        (Reverse((is_result, is_result && is_held_out, count)), name.len())
    });
    ranked.into_iter().take(SUGGESTED_METRICS).map(|(name, _)| name.clone()).collect()
}
