//! What both stores say about a run, besides its values.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{layout, python_text};
use crate::contents::{Contents, Settings, Status, flatten};
use crate::format::timeline::milliseconds;
use crate::types::Step;

const NAME_TAG: &str = "mlflow.runName";
const PARENT_TAG: &str = "mlflow.parentRunId";
const NOTES_TAG: &str = "mlflow.note.content";
/// A list of the artifacts that `log_table` wrote.
const TABLES_TAG: &str = "mlflow.loggedArtifacts";
/// Old versions give a run no name. This much of its id stands in.
const SHORT_ID_CHARS: usize = 8;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Record {
    pub name: String,
    /// The name of its experiment.
    pub experiment: String,
    /// A word in a database, and a number in `meta.yaml`.
    pub status: String,
    /// In Unix milliseconds.
    pub start_time: Option<i64>,
    pub artifact_uri: String,
    /// Only those that [`is_wanted_tag`] accepts.
    pub tags: BTreeMap<String, String>,
}

/// MLflow's own tags are left out, but for four.
pub(super) fn is_wanted_tag(key: &str) -> bool {
    !key.starts_with("mlflow.") || [NAME_TAG, PARENT_TAG, NOTES_TAG, TABLES_TAG].contains(&key)
}

/// Tells the system statistics, whose steps only count samples.
pub(super) fn is_sampled(tag: &str) -> bool {
    tag.starts_with("system/")
}

impl Record {
    pub fn status(&self) -> Option<Status> {
        match &*self.status {
            "3" | "FINISHED" => Some(Status::Finished),
            "4" | "FAILED" => Some(Status::Failed),
            "5" | "KILLED" => Some(Status::Killed),
            _ => None,
        }
    }

    /// The paths of its logged tables, below its artifacts.
    pub fn tables(&self) -> Vec<String> {
        let listed = self.tags.get(TABLES_TAG).and_then(|text| serde_json::from_str(text).ok());
        let listed: Vec<serde_json::Value> = listed.unwrap_or_default();
        let tables = listed.iter().filter(|artifact| artifact["type"] == "table");
        tables.filter_map(|table| Some(table["path"].as_str()?.into())).collect()
    }

    pub fn contents(&self, id: &str, params: &BTreeMap<String, String>) -> Contents {
        let filled = |text: &String| (!text.is_empty()).then(|| Arc::from(&**text));
        let tag = |key| self.tags.get(key).and_then(filled);
        let label = |(key, value): (&String, &String)| match value.is_empty() {
            true => key.clone(),
            false => format!("{key}={value}"),
        };
        let mut contents = Contents {
            format: Some(super::NAME.into()),
            first_time: self.start_time.map(milliseconds),
            status: self.status(),
            settings: settings(params),
            ..Contents::default()
        };
        let about = &mut contents.about;
        let short_id = String::from_iter(id.chars().take(SHORT_ID_CHARS));
        let stand_in = if layout::is_id(id.as_bytes()) { short_id } else { id.into() };
        about.name =
            [tag(NAME_TAG), filled(&self.name), filled(&stand_in)].into_iter().flatten().next();
        (about.id, about.parent, about.notes) = (Some(id.into()), tag(PARENT_TAG), tag(NOTES_TAG));
        (about.group, about.reports_status) = (filled(&self.experiment), true);
        // The Hugging Face Trainer logs its arguments.
        let max_steps = params.get("max_steps").filter(|_| params.contains_key("logging_steps"));
        let max_steps = max_steps.and_then(|steps| steps.parse().ok());
        about.total_steps = max_steps.filter(|&steps| steps > 0).map(Step);
        let own_tags = self.tags.iter().filter(|(key, _)| !key.starts_with("mlflow."));
        about.labels = Some(own_tags.map(label).collect());
        contents
    }
}

fn settings(params: &BTreeMap<String, String>) -> Settings {
    let mut settings = Settings::new();
    // The keys are in order, so a parameter named `a.b` wins over the field `b` of `a`.
    for (key, text) in params {
        let mut fields = Settings::new();
        match flatten(key, python_text::parse(text), &mut fields) {
            Ok(()) if !fields.is_empty() => settings.extend(fields),
            _ => drop(settings.insert(key.clone(), text.as_str().into())),
        }
    }
    settings
}
