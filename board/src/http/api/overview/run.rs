//! What the overview says about one trial.

use std::sync::Arc;

use scopeboard_reader::{PartKind, Run, RunName, Status, Trial, TrialEntry, WallTime};
use serde::Serialize;
use ts_rs::TS;

use super::Entry;
use crate::query::facts::Facts;
use crate::query::{graphs, palette, table};

/// The runs table has the rest.
const MAX_SUMMARY_VALUES: usize = 12;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct RunOverview {
    id: RunName,
    /// The trial's name, if it differs from the id.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    label: Option<String>,
    /// The name that it had before the user renamed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    automatic_name: Option<String>,
    /// The folders that it is made of, unless that is only the folder `id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    members: Option<Vec<RunMember>>,
    /// Changes whenever anything in the run does.
    revision: u64,
    color: String,
    /// An index into `tagSets` and `mediaSets`, or null if the run's tags have not changed.
    tags: Option<usize>,
    /// How many graphs the run has.
    graphs: usize,
    /// Set if it is a model file, and not a training.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    model: Option<bool>,
    /// The latest step, as exact digits.
    step: Option<String>,
    /// When the run last logged.
    time: Option<WallTime>,
    /// Until when the run counts as live if it logs nothing more, on the server's clock.
    live_until: f64,
    /// Whether its files cannot be read now, so that what is shown may be old.
    stale: bool,
    /// Set unless all its runs are made of event files.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    tracked: Option<Box<Tracked>>,
    /// Set if the workspace says anything about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    marks: Option<Box<Marks>>,
}

#[derive(Serialize, TS)]
struct Marks {
    /// The keys of the workspace's `trials` that describe it.
    entries: Vec<RunName>,
    /// Those entries as one.
    merged: TrialEntry,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct Tracked {
    formats: Vec<&'static str>,
    ending: Option<Status>,
    /// If it has no ending: when it counts as dead if it logs nothing more.
    dies_at: Option<f64>,
    facts: Facts,
}

#[derive(Serialize, TS)]
struct RunMember {
    id: RunName,
    #[ts(type = r#""launch" | "split" | "scalars" | "results" | "logger" | "attachments""#)]
    role: &'static str,
    format: &'static str,
}

pub(super) fn describe(trial: &Trial, entry: &Entry, tags: Option<usize>) -> RunOverview {
    let member = |(run, kind): &(Arc<Run>, PartKind)| RunMember {
        id: run.name().clone(),
        role: match kind {
            PartKind::Main => "launch",
            PartKind::Split(_) => "split",
            PartKind::ScalarKey(_) => "scalars",
            PartKind::OtherLogger { .. } => "logger",
            PartKind::Attachments => "attachments",
            PartKind::Results | PartKind::Derived(_) => "results",
        },
        format: run.format(),
    };
    let is_one_folder = trial.runs().all(|run| run.name() == trial.id());
    RunOverview {
        id: trial.id().clone(),
        label: (*trial.name() != **trial.id()).then(|| trial.name().into()),
        automatic_name: (trial.automatic_name() != trial.name())
            .then(|| trial.automatic_name().into()),
        members: (!is_one_folder).then(|| trial.members().iter().map(member).collect()),
        revision: entry.runs_changed,
        color: (trial.entry().color.clone())
            .unwrap_or_else(|| palette::color(entry.color.unwrap_or(0))),
        tags,
        graphs: graphs::of_trial(trial).map_or(0, |(_, choices)| choices.len()),
        model: trial.as_model().map(|_| true),
        step: trial.current_step().map(|step| step.0.to_string()),
        time: trial
            .last_time()
            .or_else(|| trial.last_write().filter(|_| trial.has_other_formats())),
        live_until: entry.liveness.live_until(),
        stale: trial.is_stale(),
        tracked: trial.has_other_formats().then(|| tracked(trial).into()),
        marks: (!trial.entry_ids().is_empty()).then(|| {
            Marks { entries: trial.entry_ids().into(), merged: trial.entry().clone() }.into()
        }),
    }
}

fn tracked(trial: &Trial) -> Tracked {
    let mut facts = Facts::of(trial);
    if let Some(summary) = facts.summary.take() {
        let first = summary.into_iter().take(MAX_SUMMARY_VALUES);
        facts.summary = Some(first.map(|(name, value)| (name, table::cell(&value))).collect());
    }
    Tracked { formats: trial.formats(), ending: trial.ending(), dies_at: trial.dies_at(), facts }
}
