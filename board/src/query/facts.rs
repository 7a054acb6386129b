//! What trackers record about a trial besides its settings: its name, group, tags, notes and summary.
//! Tables and groups also get the note, labels and star from the workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use scopeboard_reader::{About, Settings, Step, Trial, TrialEntry};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::liveness::now;

#[derive(Debug, Serialize, TS)]
#[ts(rename = "RunFacts", optional_fields)]
pub struct Facts {
    /// The name that the tracker gave it, which need not be unique.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tracker_name: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tracker_id: Option<Arc<str>>,
    /// The name of the trial that it is nested in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_steps: Option<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "{ [key in string]: string | number | boolean }")]
    pub summary: Option<BTreeMap<String, Value>>,
}

impl Facts {
    pub fn of(trial: &Trial) -> Self {
        let About { name, id, group, labels, notes, total_steps, summary, .. } = trial.about();
        let filled = |text: Option<Arc<str>>| text.filter(|text| !text.is_empty());
        Self {
            tracker_name: filled(name),
            tracker_id: id,
            parent: trial.parent().map(Into::into),
            group: filled(group),
            tags: labels.filter(|labels| !labels.is_empty()),
            notes: filled(notes),
            total_steps,
            summary: Some(summary).filter(|summary| !summary.is_empty()),
        }
    }
}

/// Each trial's facts under the names `run.FACT` and `summary.NAME`, so that tables and groups can
/// use them as they use settings.
pub fn as_settings(trials: &[Trial]) -> Vec<Settings> {
    let has_stars = trials.iter().any(|trial| trial.entry().star);
    let mut all = of_trackers(trials);
    for (facts, trial) in all.iter_mut().zip(trials) {
        let TrialEntry { note, labels, star, .. } = trial.entry();
        let marks = [
            ("run.note", note.clone().map(Value::from)),
            ("run.labels", (!labels.is_empty()).then(|| labels.join(", ").into())),
            ("run.star", has_stars.then(|| (*star).into())),
        ];
        facts.extend(marks.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
    }
    all
}

/// Where every run is made of event files, there are none.
fn of_trackers(trials: &[Trial]) -> Vec<Settings> {
    if !trials.iter().any(Trial::has_other_formats) {
        return vec![Settings::new(); trials.len()];
    }
    let now = now();
    let columns = |trial: &Trial| {
        let Facts { tracker_name, parent, group, tags, notes, summary, .. } = Facts::of(trial);
        let text = |text: Option<Arc<str>>| text.as_deref().map(String::from);
        let facts = [
            ("format", Some(trial.formats().join("+"))),
            ("status", trial.status(now).map(|status| status.word().into())),
            ("name", text(tracker_name)),
            ("parent", parent),
            ("group", text(group)),
            ("tags", tags.map(|tags| Vec::from_iter(tags).join(", "))),
            ("notes", text(notes)),
        ];
        let facts = facts
            .into_iter()
            .filter_map(|(name, text)| Some((format!("run.{name}"), text?.into())));
        let summary = summary.into_iter().flatten();
        facts.chain(summary.map(|(name, value)| (format!("summary.{name}"), value))).collect()
    };
    trials.iter().map(columns).collect()
}

/// The names in `facts`, from [`as_settings`].
pub fn names(facts: &[Settings]) -> BTreeSet<&str> {
    facts.iter().flat_map(Settings::keys).map(String::as_str).collect()
}
