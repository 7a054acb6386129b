//! The routes that describe the server, and list its runs and plugins.

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use scopeboard_reader::{Kind, Run, RunName};
use serde_json::{Value, json};

use super::AsMap;
use crate::http::{App, HttpError};

/// In TensorBoard's order.
const PLUGINS: &str = "timeseries scalars custom_scalars images audio debugger-v2 graphs \
    distributions histograms text pr_curves profile_redirect hparams mesh wit_redirect projector";

pub(super) fn routes() -> Router<App> {
    let logdir =
        async |State(app): State<App>| Json(json!({"logdir": app.store.logdir().to_string()}));
    let window = async |State(app): State<App>| Json(json!({"window_title": app.window_title}));
    Router::new()
        .route("/data/runs", get(runs))
        .route("/data/logdir", get(logdir))
        .route("/data/environment", get(environment))
        .route("/data/plugins_listing", get(plugins))
        .route("/data/window_properties", get(window))
        .route("/data/experiments", get(Json(json!([]))))
        .route("/data/experiment_runs", get(Json(json!([]))))
}

/// The run names, sorted by start time and then by name. Runs with no event come last.
async fn runs(State(app): State<App>) -> Json<Vec<RunName>> {
    let mut runs = app.store.runs();
    let start = |run: &Run| run.first_record_time().map_or(f64::INFINITY, |time| time.0);
    runs.sort_by(|a, b| start(a).total_cmp(&start(b)));
    Json(runs.iter().map(|run| run.name().clone()).collect())
}

async fn environment(State(app): State<App>) -> Json<Value> {
    Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "data_location": app.store.logdir().to_string(),
        "window_title": app.window_title,
        "experiment_name": "",
        "experiment_description": "",
        "creation_time": 0,
        "debug": {"data_provider": "Scopeboard", "flags": {}},
    }))
}

async fn plugins(State(app): State<App>) -> Result<Response, HttpError> {
    app.query(|app| {
        let runs = app.store.runs();
        let describe = |plugin| {
            let listing = json!({
                "disable_reload": false,
                "enabled": runs.iter().any(|run| has_plugin_data(run, plugin)),
                "remove_dom": false,
                "tab_name": plugin,
                "loading_mechanism": {"type": "NONE"},
            });
            (plugin, listing)
        };
        Ok(Json(AsMap(PLUGINS.split(' ').map(describe))).into_response())
    })
    .await
}

/// Whether the run has data for this TensorBoard plugin that Scopeboard also displays.
fn has_plugin_data(run: &Run, plugin: &str) -> bool {
    let has = |kind| !run.tags(&kind).is_empty();
    match (plugin, Kind::of_plugin(plugin)) {
        ("timeseries", _) => has(Kind::Scalars) || has(Kind::Histograms) || has(Kind::Images),
        ("distributions", _) => has(Kind::Histograms),
        ("graphs", _) => !run.graphs().is_empty(),
        (_, Kind::Hparams) => !run.hparams().is_empty(),
        (_, Kind::Other(_)) => false,
        (_, kind) => has(kind),
    }
}
