//! The runs table: a row for each trial, with every hyperparameter and the chosen results.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use scopeboard_reader::{Number, Restarts, Run, RunName};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::trials::{Hparams, Trial, read_hparams, trials};

const SUGGESTED_METRICS: usize = 2;

#[derive(Serialize, TS)]
pub struct Table {
    /// The union of the trials' hyperparameters.
    pub hparams: Vec<String>,
    /// The tags that can be chosen as result columns. `chosen` lists those that are.
    pub metrics: Vec<String>,
    pub chosen: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Serialize, TS)]
#[ts(rename = "TableRow")]
pub struct Row {
    pub name: String,
    pub runs: Vec<RunName>,
    /// Null where the trial lacks the hyperparameter. A logged null is the string `null`.
    #[ts(type = "Array<string | number | boolean | null>")]
    pub hparams: Vec<Value>,
    /// The last, lowest and highest value of each chosen tag.
    pub results: Vec<Option<Number>>,
}

impl Table {
    /// If `chosen` is empty, tags that look like results are chosen. This reads files.
    pub fn new(runs: &[Arc<Run>], mut chosen: Vec<String>, restarts: Restarts) -> Self {
        let trials = trials(runs);
        let mut metrics = BTreeMap::<String, usize>::new();
        trials
            .iter()
            .flat_map(Trial::metrics)
            .for_each(|name| *metrics.entry(name).or_default() += 1);
        if chosen.is_empty() {
            chosen = suggest(&metrics);
        }
        chosen.retain(|name| metrics.contains_key(name));

        let settings: Vec<Hparams> = read_hparams(&trials);
        let names: BTreeSet<&String> = settings.iter().flat_map(Hparams::keys).collect();
        let row = |(trial, settings): (&Trial, &Hparams)| {
            let cell = |name: &&String| match settings.get(*name) {
                Some(Value::Null) => "null".into(),
                value => value.cloned().unwrap_or_default(),
            };
            let results = chosen.iter().flat_map(|metric| {
                let summary = trial.summary(metric, restarts);
                summary
                    .map_or([None; 3], |summary| [summary.last, summary.min, summary.max].map(Some))
            });
            Row {
                name: trial.name.clone(),
                runs: trial.members.iter().map(|member| member.run.name().clone()).collect(),
                hparams: names.iter().map(cell).collect(),
                results: results.collect(),
            }
        };
        let rows = trials.par_iter().zip(&settings).map(row).collect();
        let hparams = names.into_iter().cloned().collect();
        Self { hparams, metrics: metrics.into_keys().collect(), chosen, rows }
    }
}

/// The hyperparameters whose values differ between trials, ignoring trials that have no
/// hyperparameters. This reads files.
pub fn differing_hparams(runs: &[Arc<Run>]) -> Vec<String> {
    let mut all = read_hparams(&trials(runs));
    all.retain(|hparams| !hparams.is_empty());
    let names: BTreeSet<&String> = all.iter().flat_map(Hparams::keys).collect();
    let differs = |name: &&String| all.iter().any(|entry| entry.get(*name) != all[0].get(*name));
    names.into_iter().filter(differs).cloned().collect()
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
