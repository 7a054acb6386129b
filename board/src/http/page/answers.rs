//! The findings, the comparison of two runs, and the report.

use axum::extract::State;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;

use crate::answers::check::{Finding, Severity};
use crate::answers::diff::Diff;
use crate::answers::report::{self, Request};
use crate::http::{App, Refusal};
use crate::query::chart::Smoothing;

const MAX_FINDINGS: usize = 2000;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/findings", get(findings))
        .route("/api/diff", post(diff))
        .route("/api/report", post(report))
}

fn all_findings(app: &App) -> Vec<Finding> {
    app.memory.checker.check(&app.store.runs(), &app.store.problems(), app.restarts)
}

async fn findings(State(app): State<App>) -> Result<Response, Refusal> {
    app.query(|app| {
        let all = all_findings(app);
        let count = |severity| all.iter().filter(|finding| finding.severity == severity).count();
        let [error, warning, note] =
            [Severity::Error, Severity::Warning, Severity::Note].map(count);
        let counts = json!({"error": error, "warning": warning, "note": note});
        Ok(Json(json!({"findings": all[..all.len().min(MAX_FINDINGS)], "counts": counts}))
            .into_response())
    })
    .await
}

#[derive(Deserialize)]
struct DiffRequest {
    a: String,
    b: String,
}

async fn diff(
    State(app): State<App>,
    Json(DiffRequest { a, b }): Json<DiffRequest>,
) -> Result<Json<Diff>, Refusal> {
    app.query(move |app| {
        Ok(Json(Diff::new([&app.trial(&a)?, &app.trial(&b)?], &app.memory.graphs, app.restarts)))
    })
    .await
}

#[derive(Deserialize)]
struct ReportRequest {
    runs: Vec<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    smoothing: Smoothing,
}

async fn report(
    State(app): State<App>,
    Json(ReportRequest { runs, tags, smoothing }): Json<ReportRequest>,
) -> Result<Html<String>, Refusal> {
    app.query(move |app| {
        let (runs, findings) = (&app.runs_named(&runs), &all_findings(app));
        let request = Request { runs, tags: &tags, smoothing, findings };
        Ok(Html(report::html(&app.store, &request, app.restarts).0))
    })
    .await
}
