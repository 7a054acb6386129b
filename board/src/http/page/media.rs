//! Histograms, images, audio, text, PR curves and layouts.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::http::{App, FOR_GOOD, Refusal};
use crate::query::media;
use crate::query::media::layout::Layout;
use crate::query::media::pr_curve::PrCurve;
use crate::query::media::ridges::{self, Ridges};
use crate::query::media::samples::{self, content_type, read_samples};
use crate::query::media::text::{Style, Text};
use crate::query::series::items;
use crate::store::{Kind, Located, Run, WallTime};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/media/steps", post(steps))
        .route("/api/media/value", get(value))
        .route("/api/media/histograms", post(histograms))
        .route("/api/media/layout", get(layout))
}

#[derive(Deserialize)]
struct StepsRequest {
    kind: Kind,
    tag: String,
    runs: Vec<String>,
}

/// A run's values of one tag, in the order of writing.
#[derive(Default, Serialize)]
struct Steps {
    /// Exact digits.
    steps: Vec<String>,
    times: Vec<WallTime>,
    keys: Vec<String>,
    /// How many images or clips each holds.
    samples: Vec<usize>,
    /// Indexes.
    superseded: Vec<usize>,
}

async fn steps(
    State(app): State<App>,
    Json(StepsRequest { kind, tag, runs }): Json<StepsRequest>,
) -> Result<Response, Refusal> {
    app.query(move |app| {
        let mut all = BTreeMap::new();
        for run in app.runs_named(&runs) {
            let mut steps = Steps::default();
            for (located, superseded) in items(&run, &kind, &tag, app.restarts) {
                steps.superseded.extend(superseded.then_some(steps.keys.len()));
                steps.steps.push(located.item.step.0.to_string());
                steps.times.push(located.item.wall_time);
                steps.keys.push(media::key(&located));
                steps.samples.push(samples::count(&kind, &located.item));
            }
            all.insert(run.name().clone(), steps);
        }
        Ok(Json(all).into_response())
    })
    .await
}

/// The query that names one value. TensorBoard's routes hand it out too.
#[derive(Deserialize)]
pub(in crate::http) struct Address {
    kind: Kind,
    run: String,
    tag: String,
    key: String,
    #[serde(default)]
    sample: usize,
}

/// An image or a clip as its bytes. Text and PR curves are JSON.
pub(in crate::http) async fn value(
    State(app): State<App>,
    Query(address): Query<Address>,
) -> Result<impl IntoResponse, Refusal> {
    let answer = app.query(move |app| {
        let (run, located) = address.find(app)?;
        Ok(match address.kind {
            Kind::Images | Kind::Audio => {
                let mut samples = read_samples(&run, &address.kind, &located)?.into_iter();
                let missing = || Refusal::not_found("this step has no such sample");
                inert(samples.nth(address.sample).ok_or_else(missing)?)
            }
            Kind::Text => {
                Json(json!({"html": Text::read(&run, &located)?.html(Style::Page)})).into_response()
            }
            Kind::PrCurves => Json(PrCurve::read(&run, &located)?).into_response(),
            _ => return Err(Refusal::bad_request("values of this kind are not served one by one")),
        })
    });
    Ok(([(CACHE_CONTROL, FOR_GOOD)], answer.await?))
}

impl Address {
    fn find(&self, app: &App) -> Result<(Arc<Run>, Located), Refusal> {
        let run = app.run(&self.run)?;
        let located = media::find(&run, &self.kind, &self.tag, &self.key);
        Ok((run, located.ok_or_else(|| Refusal::not_found("the log no longer holds this value"))?))
    }
}

/// Logged bytes, served so that they run nothing even if a browser is pointed straight at them.
fn inert(sample: Vec<u8>) -> Response {
    let headers = [
        (CONTENT_TYPE, content_type(&sample).unwrap_or("application/octet-stream")),
        (
            CONTENT_SECURITY_POLICY,
            "default-src 'none'; media-src 'self'; style-src 'unsafe-inline'",
        ),
    ];
    (headers, sample).into_response()
}

#[derive(Deserialize)]
struct HistogramsRequest {
    run: String,
    #[serde(flatten)]
    request: ridges::Request,
}

async fn histograms(
    State(app): State<App>,
    Json(HistogramsRequest { run, request }): Json<HistogramsRequest>,
) -> Result<Json<Ridges>, Refusal> {
    app.query(move |app| Ok(Json(Ridges::new(&*app.run(&run)?, &request, app.restarts)))).await
}

async fn layout(State(app): State<App>) -> Result<Json<Layout>, Refusal> {
    app.query(|app| Ok(Json(Layout::new(&app.store.runs())))).await
}
