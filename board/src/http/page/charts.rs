//! A chart's traces, and its downloads.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures_util::stream;
use serde::Deserialize;
use tokio::sync::mpsc;

use super::wire;
use crate::http::{App, Refusal};
use crate::query::chart::Chart;
use crate::query::export::{self, Named};
use crate::query::figure::{self, Look};
use crate::query::groups::Group;
use crate::query::series::Series;
use crate::store::Run;

/// Keeps the work that one request can ask for in proportion to its size.
const MAX_TAGS: usize = 64;

/// A run that is gone by now is left out: the page is about to hear of it.
fn find(app: &App, names: &[String]) -> Vec<Arc<Run>> {
    names.iter().filter_map(|name| app.store.run(name)).collect()
}

fn check_tags(tags: &[String]) -> Result<(), Refusal> {
    if tags.len() > MAX_TAGS {
        let message = format!("a chart holds at most {MAX_TAGS} tags, not {}", tags.len());
        return Err(Refusal(StatusCode::BAD_REQUEST, message));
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
        let sources: Vec<_> = sources.iter().map(|names| find(app, names)).collect();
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
        let group = |Source { name, color, runs }| Group { name, color, runs: find(app, &runs) };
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
    let (sender, mut receiver) = mpsc::channel(4);
    tokio::task::spawn_blocking(move || {
        let runs = find(&app, &runs);
        let all = runs.iter().flat_map(|run| {
            tags.iter().map(|tag| Named {
                run: (**run.name()).into(),
                tag: tag.into(),
                series: Series::of(run, tag, app.restarts),
            })
        });
        // It fails only once the reader has gone.
        export::write_csv(&mut BufWriter::with_capacity(64 << 10, Pipe(sender)), all)
    });
    let body = Body::from_stream(stream::poll_fn(move |context| receiver.poll_recv(context)));
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8")], body))
}

struct Pipe(mpsc::Sender<io::Result<Vec<u8>>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(Ok(bytes.to_vec())).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
