//! The rows of the runs table. A trial is one run, together with those that a framework split off
//! from it: the child that PyTorch's `add_hparams` opens, and Keras's `train` and `validation`.

use std::collections::BTreeMap;
use std::sync::Arc;

use scopeboard_reader::{Kind, Number, Restarts, Run, Series, Tag, TextTable};
use serde::Serialize;
use serde_json::Value;

const KERAS_FOLDERS: [&str; 2] = ["train", "validation"];
/// Lightning logs -1 under this tag, so that TensorBoard's table gets a column.
const PLACEHOLDER_TAG: &str = "hp_metric";
/// A longer text is not read to see whether it is a configuration.
const MAX_CONFIG_BYTES: u32 = 1 << 20;

pub type Hparams = BTreeMap<String, Value>;

pub struct Trial {
    pub name: String,
    pub members: Vec<Member>,
}

pub struct Member {
    pub run: Arc<Run>,
    /// The prefix of this run's tags in the trial: `train/`, `validation/` or empty.
    pub prefix: String,
}

/// The last, minimum and maximum value of a metric. `min` and `max` ignore NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MetricSummary {
    pub last: Number,
    pub min: Number,
    pub max: Number,
}

/// Splits a run's name into its parent folder and its last component.
pub fn split_name(name: &str) -> (&str, &str) {
    name.rsplit_once('/').unwrap_or((".", name))
}

/// The trials of these runs, in order of name.
pub fn trials(runs: &[Arc<Run>]) -> Vec<Trial> {
    let by_name: BTreeMap<&str, &Arc<Run>> = runs.iter().map(|run| (&**run.name(), run)).collect();
    let mut children = BTreeMap::<&str, Vec<&Arc<Run>>>::new();
    for run in runs.iter().filter(|run| &**run.name() != ".") {
        children.entry(split_name(run.name()).0).or_default().push(run);
    }

    let mut joined = BTreeMap::<&str, (&str, String)>::new();
    for (&parent, children) in &children {
        let records: Vec<_> = children.iter().filter(|run| is_hparams_record(run)).collect();
        // A writer that recorded different hyperparameters has run several trials.
        let agree = records.windows(2).all(|pair| pair[0].hparams() == pair[1].hparams());
        if agree && by_name.contains_key(parent) {
            joined.extend(records.iter().map(|run| (&**run.name(), (parent, String::new()))));
        }
        let is_keras = |run: &&&Arc<Run>| KERAS_FOLDERS.contains(&split_name(run.name()).1);
        let folders: Vec<_> = children.iter().filter(is_keras).collect();
        let has_hparams = by_name.get(parent).is_some_and(|run| !run.hparams().is_empty());
        if has_hparams || folders.len() == KERAS_FOLDERS.len() {
            for run in folders {
                joined.insert(run.name(), (parent, format!("{}/", split_name(run.name()).1)));
            }
        }
    }

    let mut trials = BTreeMap::<&str, Vec<Member>>::new();
    for (&name, &run) in &by_name {
        let (mut trial, mut prefix) = (name, String::new());
        while let Some((parent, folder)) = joined.get(trial) {
            trial = parent;
            prefix.insert_str(0, folder);
        }
        trials.entry(trial).or_default().push(Member { run: run.clone(), prefix });
    }
    trials.into_iter().map(|(name, members)| Trial { name: name.into(), members }).collect()
}

/// Whether `add_hparams` wrote this run: the run has hyperparameters, and either is named by a
/// timestamp or has only single-point scalars.
fn is_hparams_record(run: &Run) -> bool {
    let named_by_time = split_name(run.name()).1.parse().is_ok_and(|seconds: f64| seconds > 1e9);
    let tags = || run.logged_tags().filter(|(kind, _)| **kind == Kind::Scalars);
    let is_result = |(_, tag): (_, &Tag)| {
        let series = Series::ignoring_selection([run], tag, Restarts::KeepAll);
        series.segments().iter().all(|segment| segment.count() == 1)
    };
    !run.hparams().is_empty()
        && (named_by_time || (tags().next().is_some() && tags().all(is_result)))
}

/// Each trial's hyperparameters, including those logged as JSON text. This reads files, and skips a
/// text that cannot be read now. `--tag` does not filter hyperparameters.
pub fn read_hparams<'a>(trials: impl IntoIterator<Item = &'a Trial> + Clone) -> Vec<Hparams> {
    let members = trials.clone().into_iter().flat_map(|trial| &trial.members);
    let runs: Vec<&Run> = members.map(|member| &*member.run).collect();
    let Some(reader) = runs.first().map(|run| run.values()) else { return Vec::new() };
    let (mut tags, mut texts) = (Vec::<Vec<&Tag>>::new(), Vec::new());
    for run in runs {
        let mut last = run.last_values(&Kind::Text);
        last.retain(|_, located| located.item.length <= MAX_CONFIG_BYTES);
        tags.push(last.keys().copied().collect());
        texts.extend(last.into_values());
    }
    let parse = |text: TextTable| parse_config(text.rows.first()?.first()?);
    let mut configs = reader.texts(&texts, parse).into_iter();

    let mut tags = tags.into_iter();
    let of_trial = |trial: &Trial| {
        let mut all = Hparams::new();
        for (Member { run, .. }, tags) in trial.members.iter().zip(&mut tags) {
            for (tag, config) in tags.into_iter().zip(&mut configs) {
                if let Ok(Some(config)) = config {
                    flatten(tag.strip_suffix("/text_summary").unwrap_or(tag), &config, &mut all);
                }
            }
            run.hparams().into_iter().for_each(|(name, value)| flatten(name, value, &mut all));
        }
        all
    };
    trials.into_iter().map(of_trial).collect()
}

impl Trial {
    /// The trial's scalar tags, each with its member's prefix.
    pub fn metrics(&self) -> impl Iterator<Item = String> {
        self.members.iter().flat_map(|Member { run, prefix }| {
            let has_result = |tag: &&Tag| {
                &***tag != PLACEHOLDER_TAG || summary(run, tag, Restarts::KeepAll).is_some()
            };
            run.tags(&Kind::Scalars)
                .iter()
                .filter(has_result)
                .map(move |tag| format!("{prefix}{tag}"))
        })
    }

    /// The points of one of the [`metrics`](Self::metrics), from the first member that has that
    /// metric.
    pub fn series(&self, metric: &str, restarts: Restarts) -> Option<Series<'_>> {
        let mut all = self.members.iter().filter_map(|Member { run, prefix }| {
            Some(Series::of(run, metric.strip_prefix(prefix)?, restarts))
        });
        all.find(|series| !series.is_empty())
    }

    /// If several members have the metric, the first is used, which is the trial's own run.
    pub fn summary(&self, metric: &str, restarts: Restarts) -> Option<MetricSummary> {
        let of =
            |member: &Member| summary(&member.run, metric.strip_prefix(&member.prefix)?, restarts);
        self.members.iter().find_map(of)
    }
}

/// Formats a hyperparameter's value: strings without quotes, and whole numbers without `.0`.
pub fn format_hparam(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number)
            if let Some(number) =
                number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < 1e15) =>
        {
            number.to_string()
        }
        other => other.to_string(),
    }
}

fn summary(run: &Run, tag: &str, restarts: Restarts) -> Option<MetricSummary> {
    let series = Series::of(run, tag, restarts);
    let is_placeholder_tag = tag == PLACEHOLDER_TAG;
    let is_result = |value: &f64| !is_placeholder_tag || *value != -1.0;
    let values = || series.kept().map(|point| point.value).filter(is_result);
    let last = Some(series.last()?.value).filter(is_result).or_else(|| values().last())?;
    let (min, max) =
        values().fold((last, last), |(min, max), value| (min.min(value), max.max(value)));
    Some(MetricSummary { last: Number(last), min: Number(min), max: Number(max) })
}

pub(super) fn parse_config(text: &str) -> Option<Value> {
    let fenced = text.trim().trim_matches('`');
    let json = fenced.strip_prefix("json").unwrap_or(fenced);
    // Python writes these three values without quotes, which is not valid JSON.
    let quoted = || {
        ["NaN", "Infinity", "-Infinity"].iter().fold(json.to_owned(), |json, word| {
            json.replace(&format!("\": {word}"), &format!("\": \"{word}\""))
        })
    };
    serde_json::from_str(json)
        .or_else(|_| serde_json::from_str(&quoted()))
        .ok()
        .filter(Value::is_object)
}

/// Nested keys are joined with dots. A list is stored as one JSON string.
fn flatten(name: &str, value: &Value, into: &mut Hparams) {
    let mut pending = vec![(name.to_owned(), value)];
    while let Some((name, value)) = pending.pop() {
        match value {
            Value::Object(fields) => {
                pending.extend(fields.iter().map(|(key, value)| (format!("{name}.{key}"), value)));
            }
            Value::Array(_) => drop(into.insert(name, value.to_string().into())),
            _ => drop(into.insert(name, value.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_config_may_have_a_code_fence_or_python_infinity() {
        let mut flat = Hparams::new();
        let text = "```json\n{\"a\": {\"b\": [1, 2], \"c\": -Infinity}, \"d\": null}\n```";
        flatten("args", &parse_config(text).unwrap(), &mut flat);
        assert_eq!(
            json!(flat),
            json!({"args.a.b": "[1,2]", "args.a.c": "-Infinity", "args.d": null})
        );
        assert_eq!(parse_config("[1]"), None);
        assert_eq!(parse_config("Once upon a time"), None);
    }
}
