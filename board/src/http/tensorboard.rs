//! The routes of TensorBoard that scripts use. Unlike its own, these are not sampled.

use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::{Deserialize, Serialize, Serializer};

use super::{App, Refusal};
use crate::query::series::Series;
use crate::store::{Kind, Number, Run, RunName};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/data/runs", get(runs))
        .route("/data/plugin/scalars/tags", get(scalar_tags))
        .route("/data/plugin/scalars/scalars", get(scalars))
}

/// By start time and then name. Runs with no event come last.
async fn runs(State(app): State<App>) -> Json<Vec<RunName>> {
    let start = |run: &Run| run.start_time().map_or(f64::INFINITY, |time| time.0);
    let mut runs: Vec<_> =
        app.store.runs().iter().map(|run| (start(run), run.name().clone())).collect();
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Json(runs.into_iter().map(|(_, name)| name).collect())
}

async fn scalar_tags(State(app): State<App>) -> Result<Response, Refusal> {
    app.query(|app| {
        let runs = app.store.runs();
        let with_scalars = runs.iter().filter(|run| !run.tags(&Kind::Scalars).is_empty());
        let listing = with_scalars.map(|run| {
            (
                run.name(),
                AsMap(run.tags(&Kind::Scalars).iter().map(|tag| (tag, TagListing::of(run, tag)))),
            )
        });
        Ok(Json(AsMap(listing)).into_response())
    })
    .await
}

#[derive(Deserialize)]
struct SeriesName {
    run: String,
    tag: String,
}

async fn scalars(
    State(app): State<App>,
    Query(name): Query<SeriesName>,
) -> Result<Response, Refusal> {
    app.query(move |app| {
        let run = app.run(&name.run)?;
        let series = Series::of(&run, &name.tag, app.restarts);
        if series.is_empty() {
            return Err(Refusal::not_found(format!(
                "run {:?} has no scalar tag {:?}",
                name.run, name.tag
            )));
        }
        Ok(Json(Triples(series)).into_response())
    })
    .await
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct TagListing<'a> {
    display_name: &'a str,
    /// HTML.
    description: String,
}

impl<'a> TagListing<'a> {
    fn of(run: &'a Run, tag: &str) -> Self {
        let Some(info) = run.tag_info(tag) else { return Self::default() };
        let description = match &*info.description {
            "" => String::new(),
            text => format!(
                "<p>{}</p>",
                text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
            ),
        };
        Self { display_name: &info.display_name, description }
    }
}

/// Serializes pairs as an object, without collecting them first.
struct AsMap<I>(I);

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for AsMap<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}

/// Serializes the points that are not superseded as `[wall_time, step, value]`.
struct Triples<'a>(Series<'a>);

impl Serialize for Triples<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(
            self.0.kept().map(|point| (point.wall_time, point.step, Number(point.value))),
        )
    }
}
