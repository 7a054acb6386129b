//! The runs table: a row for each trial, with every setting and the chosen results.

use rayon::prelude::*;
use scopeboard_reader::{Number, Restarts, RunName, Settings, Trial, Workspace};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::{setting_names, tags};
use crate::query::facts;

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

impl Table {
    /// If `chosen` is empty, tags that look like results are chosen.
    pub fn new(
        trials: &[Trial],
        mut chosen: Vec<String>,
        workspace: &Workspace,
        restarts: Restarts,
    ) -> Self {
        let metrics = Vec::from_iter(tags::all(trials).into_keys().map(String::from));
        chosen.retain(|name| metrics.binary_search(name).is_ok());
        if chosen.is_empty() {
            let ranked = tags::ranked(trials, workspace).into_iter();
            chosen.extend(ranked.take(SUGGESTED_METRICS).map(|tag| tag.name));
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
        Self { hparams, facts: fact_names, metrics, chosen, rows }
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
