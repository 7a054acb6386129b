//! A chart's traces, and its downloads.

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Deserialize;

use super::wire;
use crate::http::stream::{CSV, streamed};
use crate::http::{App, Refusal};
use crate::query::chart::Chart;
use crate::query::export::{self, Named};
use crate::query::figure::{self, Look};
use crate::query::groups::Group;
use crate::query::series::Series;

/// Keeps the work that one request can ask for in proportion to its size.
const MAX_TAGS: usize = 64;

fn check_tags(tags: &[String]) -> Result<(), Refusal> {
    if tags.len() > MAX_TAGS {
        let message = format!("a chart holds at most {MAX_TAGS} tags, not {}", tags.len());
        return Err(Refusal::bad_request(message));
    }
    Ok(())
}

#[derive(Deserialize)]
pub(super) struct TracesRequest {
    chart: Chart,
    /// The runs of each line or band.
    sources: Vec<Vec<String>>,
}

pub(super) async fn traces(
    State(app): State<App>,
    Json(TracesRequest { chart, sources }): Json<TracesRequest>,
) -> Result<Vec<u8>, Refusal> {
    check_tags(&chart.tags)?;
    app.query(move |app| {
        let sources: Vec<_> = sources.iter().map(|names| app.runs_named(names)).collect();
        Ok(wire::encode(&chart, &chart.traces(&sources, app.restarts)))
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct FigureRequest {
    chart: Chart,
    sources: Vec<Source>,
    #[serde(default)]
    look: Look,
}

#[derive(Deserialize)]
struct Source {
    name: String,
    color: String,
    runs: Vec<String>,
}

pub(super) async fn figure(
    State(app): State<App>,
    Json(FigureRequest { chart, sources, look }): Json<FigureRequest>,
) -> Result<impl IntoResponse, Refusal> {
    check_tags(&chart.tags)?;
    app.query(move |app| {
        let group =
            |Source { name, color, runs }| Group { name, color, runs: app.runs_named(&runs) };
        let sources: Vec<_> = sources.into_iter().map(group).collect();
        Ok(([(CONTENT_TYPE, "image/svg+xml")], figure::svg(&chart, &sources, &look, app.restarts)))
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct PointsRequest {
    tags: Vec<String>,
    runs: Vec<String>,
}

/// Every point, as `board export` writes them. They are sent as they are written.
pub(super) async fn points(
    State(app): State<App>,
    Json(PointsRequest { tags, runs }): Json<PointsRequest>,
) -> Result<impl IntoResponse, Refusal> {
    check_tags(&tags)?;
    let body = streamed(move |out| {
        let runs = app.runs_named(&runs);
        let all = runs.iter().flat_map(|run| {
            tags.iter().map(|tag| Named {
                run: (**run.name()).into(),
                tag: tag.into(),
                series: Series::of(run, tag, app.restarts),
            })
        });
        export::write_csv(out, all)
    })?;
    Ok(([(CONTENT_TYPE, CSV)], body))
}
