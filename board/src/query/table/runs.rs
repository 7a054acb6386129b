//! The runs table: a row for each trial, with its settings and the chosen results.
//!
//! A large table gets only some of its settings: those that were asked for, and those that vary most.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use scopeboard_reader::{Number, Restarts, RunName, Settings, Trial, Workspace};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::tags;
use crate::query::facts;

const SUGGESTED_METRICS: usize = 2;
const MAX_METRICS: usize = 64;
/// The settings that were not asked for fill at most this many cells, and bytes.
const MAX_CELLS: usize = 100_000;
const MAX_BYTES: usize = 4 << 20;
/// So many are sent however many rows there are, as far as the bytes allow.
const MIN_COLUMNS: usize = 8;
const MAX_ASKED: usize = 64;
const MAX_LEFT_OUT_NAMES: usize = 20_000;
/// How much a setting varies is judged by this many trials.
const SAMPLED_TRIALS: usize = 500;

#[derive(Default, Deserialize, TS)]
pub struct TableRequest {
    /// If it is empty, tags that look like results are chosen.
    pub metrics: Vec<String>,
    /// Settings that must not be left out.
    #[ts(optional)]
    pub wanted: Option<Vec<String>>,
    /// Asks for every setting, for a download.
    #[ts(optional)]
    pub whole: Option<bool>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    /// The names of the trials' settings and `facts`, as far as they are sent.
    pub hparams: Vec<String>,
    /// The first names of the `leftOutCount` others.
    pub left_out: Vec<String>,
    pub left_out_count: usize,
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

impl Table {
    pub fn new(
        trials: &[Trial],
        request: TableRequest,
        workspace: &Workspace,
        restarts: Restarts,
    ) -> Self {
        let TableRequest { metrics: mut chosen, wanted, whole } = request;
        let metrics = Vec::from_iter(tags::all(trials).into_keys().map(String::from));
        chosen.retain(|name| metrics.binary_search(name).is_ok());
        chosen.truncate(MAX_METRICS);
        if chosen.is_empty() {
            let ranked = tags::ranked(trials, workspace).into_iter();
            chosen.extend(ranked.take(SUGGESTED_METRICS).map(|tag| tag.name));
        }
        let (mut sizes, facts) = (sizes(trials), facts::as_settings(trials));
        let fact_names = facts::names(&facts).into_iter().filter(|name| !sizes.contains_key(name));
        let fact_names: Vec<_> = fact_names.collect();
        let (mut names, mut left_out) = match whole {
            Some(true) => (sizes.drain().map(|(name, _)| name).collect(), Vec::new()),
            _ => choose(trials, &sizes, &wanted.unwrap_or_default()),
        };
        names.extend(&fact_names);
        names.sort_unstable();
        left_out.sort_unstable();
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
        let owned = |names: &[&str]| Vec::from_iter(names.iter().map(|&name| name.to_owned()));
        Self {
            hparams: owned(&names),
            left_out: owned(&left_out[..left_out.len().min(MAX_LEFT_OUT_NAMES)]),
            left_out_count: left_out.len(),
            facts: owned(&fact_names),
            metrics,
            chosen,
            rows,
        }
    }
}

/// About how many bytes the values of each setting take.
fn sizes(trials: &[Trial]) -> HashMap<&str, usize> {
    let size = |value: &Value| match value {
        Value::String(text) => text.len(),
        Value::Array(_) | Value::Object(_) => value.to_string().len(),
        _ => 8,
    };
    let parts = trials.par_iter().fold(HashMap::<&str, usize>::default, |mut sizes, trial| {
        trial.settings().iter().for_each(|(name, it)| *sizes.entry(name).or_default() += size(it));
        sizes
    });
    parts.reduce(HashMap::default, |mut sizes, others| {
        others.into_iter().for_each(|(name, size)| *sizes.entry(name).or_default() += size);
        sizes
    })
}

/// The settings to send, and the others.
fn choose<'a>(
    trials: &'a [Trial],
    sizes: &HashMap<&'a str, usize>,
    wanted: &[String],
) -> (Vec<&'a str>, Vec<&'a str>) {
    let most = (MAX_CELLS / trials.len().max(1)).max(MIN_COLUMNS);
    let mut names = Vec::from_iter(sizes.keys().copied());
    if names.len() <= most && sizes.values().sum::<usize>() <= MAX_BYTES {
        return (names, Vec::new());
    }
    let variation = variation(trials);
    names.sort_by_cached_key(|&name| (Reverse(variation.get(name)), name));
    let asked: HashSet<&str> = wanted.iter().take(MAX_ASKED).map(String::as_str).collect();
    let (mut count, mut bytes) = (0, 0);
    names.into_iter().partition(|name| {
        let fits = count < most && bytes + sizes[name] <= MAX_BYTES;
        if fits {
            (count, bytes) = (count + 1, bytes + sizes[name]);
        }
        fits || asked.contains(name)
    })
}

/// For each setting, how many of a sample of the trials have another value than the commonest. A
/// text that each has its own of is a path or an id, and counts as little as can be.
fn variation(trials: &[Trial]) -> HashMap<&str, usize> {
    let mut counts = HashMap::<&str, HashMap<&Value, usize>>::default();
    // A regular stride could fall in step with a grid of settings.
    let scattered = (0..SAMPLED_TRIALS).map(|at| (at as f64 * std::f64::consts::SQRT_2).fract());
    let sample: HashSet<_> =
        scattered.map(|place| (place * trials.len() as f64) as usize).collect();
    for (name, value) in sample.into_iter().flat_map(|at| trials[at].settings()) {
        *counts.entry(name).or_default().entry(value).or_default() += 1;
    }
    let score = |counts: HashMap<&Value, usize>| {
        let (all, most) =
            (counts.values().sum::<usize>(), counts.values().max().map_or(0, |&it| it));
        let is_id = most == 1 && counts.keys().all(|value| value.is_string());
        if is_id { usize::from(all > 1) } else { all - most }
    };
    counts.into_iter().map(|(name, counts)| (name, score(counts))).collect()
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
        let (last, [min, max]) = (series.last()?.value, series.value_range()?);
        Some([last, min, max].map(|value| Some(Number(value))))
    };
    summarize().unwrap_or_default()
}
