//! Histograms, images, audio and text. A value that cannot be read is returned as `null`.

use std::collections::BTreeMap;

use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use axum::{Json, Router};
use scopeboard_reader::{Bucket, Kind, Located, MediaSeries, Number, Run};
use serde::{Deserialize, Serializer};
use serde_json::json;

use super::{SeriesName, streamed_json, tags};
use crate::http::api::media::value_route;
use crate::http::{App, HttpError};
use crate::query::media;
use crate::query::media::text::{Style, Text};

/// A streamed response reads this many values at a time, since each read changes threads.
const READ_AHEAD: usize = 32;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/data/plugin/histograms/tags", tags(Kind::Histograms))
        .route("/data/plugin/histograms/histograms", get(histograms))
        .route("/data/plugin/images/tags", tags(Kind::Images))
        .route("/data/plugin/images/images", sample_list(Kind::Images))
        .route("/data/plugin/images/individualImage", value_route())
        .route("/data/plugin/audio/tags", tags(Kind::Audio))
        .route("/data/plugin/audio/audio", sample_list(Kind::Audio))
        .route("/data/plugin/audio/individualAudio", value_route())
        .route("/data/plugin/text/tags", get(text_tags))
        .route("/data/plugin/text/text", get(text))
}

fn values(app: &App, run: &Run, kind: &Kind, tag: &str) -> Vec<Located> {
    let all = MediaSeries::of(run, kind, tag, app.restarts);
    app.sample_limits.apply(kind, || all.kept()).collect()
}

async fn histograms(
    State(app): State<App>,
    Query(name): Query<SeriesName>,
) -> Result<Response, HttpError> {
    let run = name.find(&app, &Kind::Histograms)?;
    streamed_json(move |json| {
        let all = values(&app, &run, &Kind::Histograms, &name.tag);
        let rows = |buckets: Vec<Bucket>| {
            let row = |Bucket { left, right, count }| [left, right, count].map(Number);
            buckets.into_iter().map(row).collect::<Vec<_>>()
        };
        let read = all.chunks(READ_AHEAD).flat_map(|batch| run.values().histograms(batch, rows));
        let entries = all.iter().zip(read);
        json.collect_seq(entries.map(|(at, rows)| (at.item.wall_time, at.item.step, rows.ok())))
    })
}

#[derive(Deserialize)]
struct Sample {
    #[serde(default)]
    sample: usize,
}

/// A route that lists the steps that have a sample, each with the query string to fetch the sample.
fn sample_list(kind: Kind) -> MethodRouter<App> {
    get(
        async move |State(app): State<App>,
                    Query(name): Query<SeriesName>,
                    Query(Sample { sample })| {
            let run = name.find(&app, &kind)?;
            streamed_json(move |json| {
                let mut values = values(&app, &run, &kind, &name.tag);
                values.retain(|located| sample < located.item.samples as usize);
                json.collect_seq(values.iter().map(|located| {
                    let query = form_urlencoded::Serializer::new(String::new())
                        .extend_pairs([
                            ("kind", kind.plugin()),
                            ("run", &name.run),
                            ("tag", &name.tag),
                        ])
                        .extend_pairs([
                            ("key", media::key(located)),
                            ("sample", sample.to_string()),
                        ])
                        .finish();
                    let item = located.item;
                    let mut entry =
                        json!({"wall_time": item.wall_time, "step": item.step, "query": query});
                    if kind == Kind::Audio {
                        (entry["label"], entry["contentType"]) = ("".into(), "audio/wav".into());
                    }
                    entry
                }))
            })
        },
    )
}

async fn text_tags(State(app): State<App>) -> Result<Response, HttpError> {
    app.query(|app| {
        let runs = app.store.runs();
        let all = runs.iter().map(|run| (run.name(), run.tags(&Kind::Text)));
        let listing: BTreeMap<_, _> = all.filter(|(_, tags)| !tags.is_empty()).collect();
        Ok(Json(listing).into_response())
    })
    .await
}

#[derive(Deserialize)]
struct Markdown {
    markdown: Option<String>,
}

/// Unlike the other routes, this route returns an empty list for an unknown run or tag.
async fn text(
    State(app): State<App>,
    Query(name): Query<SeriesName>,
    Query(Markdown { markdown }): Query<Markdown>,
) -> Result<Response, HttpError> {
    let Ok(run) = name.find(&app, &Kind::Text) else { return Ok(Json(json!([])).into_response()) };
    let style = if markdown.as_deref() == Some("false") { Style::Plain } else { Style::Markdown };
    streamed_json(move |json| {
        let all = values(&app, &run, &Kind::Text, &name.tag);
        let read = all.chunks(READ_AHEAD).flat_map(|batch| run.values().texts(batch, Text));
        json.collect_seq(all.iter().zip(read).map(|(located, text)| {
            let text = text.ok().map(|text| text.html(style));
            json!({"wall_time": located.item.wall_time, "step": located.item.step, "text": text})
        }))
    })
}
