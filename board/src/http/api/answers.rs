//! The findings, the comparison of two runs, and the report.

use axum::response::Html;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::route::{Answer, Api, Download, NoParameters, Reply};
use crate::answers::check::{Finding, Severity};
use crate::answers::diff::Diff;
use crate::answers::report::{self, Request};
use crate::http::App;
use crate::query::chart::Smoothing;

const MAX_FINDINGS: usize = 2000;

pub(super) fn add(api: Api) -> Api {
    api.get("findings", findings).post("diff", diff).post("report", report)
}

fn all_findings(app: &App) -> Vec<Finding> {
    app.caches.checker.check(&app.store.trials(), &app.store.problems(), app.restarts)
}

#[derive(Serialize, TS)]
struct Findings {
    /// The most severe first. A long list is cut short.
    findings: Vec<Finding>,
    counts: FindingCounts,
}

#[derive(Serialize, TS)]
struct FindingCounts {
    error: usize,
    warning: usize,
    note: usize,
}

fn findings(app: &App, _: NoParameters) -> Reply<Findings> {
    let mut findings = all_findings(app);
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let [error, warning, note] = [Severity::Error, Severity::Warning, Severity::Note].map(count);
    findings.truncate(MAX_FINDINGS);
    Ok(Answer::json(Findings { findings, counts: FindingCounts { error, warning, note } }))
}

#[derive(Deserialize, TS)]
struct DiffRequest {
    a: String,
    b: String,
}

fn diff(app: &App, DiffRequest { a, b }: DiffRequest) -> Reply<Diff> {
    let trials = [&app.trial(&a)?, &app.trial(&b)?];
    Ok(Answer::json(Diff::new(trials, &app.caches.graphs, app.restarts)))
}

#[derive(Deserialize, TS)]
struct ReportRequest {
    runs: Vec<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    smoothing: Smoothing,
}

fn report(app: &App, ReportRequest { runs, tags, smoothing }: ReportRequest) -> Reply<Download> {
    let (trials, findings) = (&app.store.trials_named(&runs), &all_findings(app));
    let request = Request { trials, tags: &tags, smoothing, findings };
    Ok(Answer::encoded(Html(report::html(&app.store, &request, app.restarts).0)))
}
