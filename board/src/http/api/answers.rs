//! The findings, the comparison of two runs, and the report.

use std::collections::HashMap;

use axum::response::Html;
use scopeboard_reader::Trial;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::charts::check_tags;
use super::route::{Answer, Api, Download, NoParameters, Reply};
use crate::answers::check::{Diagnosis, Finding, JudgedAlike, Severity};
use crate::answers::diff::Diff;
use crate::answers::report::{self, Request, View, charts, media, table};
use crate::http::{App, HttpError};
use crate::query::chart::Smoothing;
use crate::query::groups::Group;
use crate::query::liveness::now;

const MAX_FINDINGS: usize = 2000;

pub(super) fn add(api: Api) -> Api {
    api.get("findings", findings).post("diff", diff).post("report", report)
}

fn diagnose(app: &App) -> Diagnosis {
    app.caches.checker.update(&app.store, &app.store.trials(), app.restarts, now())
}

#[derive(Serialize, TS)]
struct Findings {
    /// The most severe first. A long list is cut short.
    findings: Vec<Finding>,
    counts: FindingCounts,
    judged: Vec<JudgedAlike>,
}

#[derive(Serialize, TS)]
struct FindingCounts {
    error: usize,
    warning: usize,
    note: usize,
}

fn findings(app: &App, _: NoParameters) -> Reply<Findings> {
    let Diagnosis { mut findings, trials } = diagnose(app);
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let [error, warning, note] = [Severity::Error, Severity::Warning, Severity::Note].map(count);
    findings.truncate(MAX_FINDINGS);
    let counts = FindingCounts { error, warning, note };
    Ok(Answer::json(Findings { findings, counts, judged: JudgedAlike::group(&trials) }))
}

#[derive(Deserialize, TS)]
struct DiffRequest {
    a: String,
    b: String,
}

fn diff(app: &App, DiffRequest { a, b }: DiffRequest) -> Reply<Diff> {
    let trials = [&app.trial(&a)?, &app.trial(&b)?];
    Ok(Answer::json(Diff::new(trials, &app.store.workspace(), &app.caches.graphs, app.restarts)))
}

#[derive(Deserialize, TS)]
struct ReportRequest {
    runs: Vec<String>,
    #[serde(default)]
    #[ts(optional, as = "Option<Vec<String>>")]
    tags: Vec<String>,
    #[serde(default)]
    #[ts(optional, as = "Option<Smoothing>")]
    smoothing: Smoothing,
    /// It replaces `tags` and `smoothing`.
    #[ts(optional)]
    view: Option<ReportView>,
}

/// What the page shows.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
struct ReportView {
    /// One for each of `runs`.
    colors: Vec<String>,
    /// Null if the runs are not grouped.
    groups: Option<Vec<ReportGroup>>,
    charts: Vec<charts::Wanted>,
    media: Vec<media::Wanted>,
    table: table::Written,
    left_out: Vec<String>,
}

#[derive(Deserialize, TS)]
struct ReportGroup {
    name: String,
    color: String,
    /// Indexes into `runs`.
    runs: Vec<usize>,
}

impl ReportView {
    fn with_trials(self, ids: &[String], trials: &[Trial]) -> Result<View, HttpError> {
        let Self { colors, groups, charts, media, table, left_out } = self;
        charts.iter().try_for_each(|one| check_tags(&one.chart))?;
        let is_color = |text: &String| {
            text.strip_prefix('#')
                .is_some_and(|digits| digits.bytes().all(|c| c.is_ascii_hexdigit()))
        };
        if !groups.iter().flatten().map(|group| &group.color).chain(&colors).all(is_color) {
            return Err(HttpError::bad_request("a colour must look like #1668c1"));
        }
        let mut by_id: HashMap<&str, _> =
            trials.iter().map(|trial| (&**trial.id(), trial)).collect();
        let colored =
            ids.iter().zip(colors).filter_map(|(id, color)| Some((*by_id.get(&**id)?, color)));
        let colored: Vec<_> = colored.collect();
        let alone = |(trial, color): &(&Trial, String)| Group {
            name: trial.name().into(),
            color: color.clone(),
            trials: vec![(*trial).clone()],
        };
        // Each run is in one group, which keeps the work in proportion to the request.
        let group = |ReportGroup { name, color, runs }| {
            let trials = runs.iter().filter_map(|&at| by_id.remove(&**ids.get(at)?)).cloned();
            Some(Group { name, color, trials: trials.collect() })
                .filter(|group| !group.trials.is_empty())
        };
        let sources = match groups {
            Some(groups) => groups.into_iter().filter_map(group).collect(),
            None => colored.iter().map(alone).collect(),
        };
        let colors =
            colored.into_iter().map(|(trial, color)| (trial.id().clone(), color)).collect();
        Ok(View { sources, colors, charts, media, table, left_out })
    }
}

fn report(app: &App, request: ReportRequest) -> Reply<Download> {
    let ReportRequest { runs, tags, smoothing, view } = request;
    let (trials, findings) = (&app.store.trials_named(&runs), &diagnose(app).findings);
    let view = view.map(|view| view.with_trials(&runs, trials)).transpose()?;
    let request = Request { trials, tags: &tags, smoothing, findings, view };
    Ok(Answer::encoded(Html(report::html(&app.store, request, app.restarts).0)))
}
