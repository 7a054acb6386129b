//! The TensorBoard routes that scripts use. Unlike in TensorBoard, series are not downsampled
//! unless `--samples_per_plugin` is given.

mod about;
mod form;
mod media;
mod scalars;

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any, get};
use axum::{Json, Router};
use scopeboard_reader::{Kind, MediaSeries, Run, Tag};
use serde::{Deserialize, Serialize, Serializer};

use super::stream::{JSON, streamed};
use super::{App, HttpError};
use crate::query::media::sample_evenly;
use crate::query::media::text::markdown;

pub(super) fn routes() -> Router<App> {
    let not_served = async || {
        HttpError::not_found(
            "Scopeboard does not serve this route, which is for TensorBoard's own page",
        )
    };
    Router::new()
        .merge(about::routes())
        .merge(scalars::routes())
        .merge(media::routes())
        .route("/data/{*rest}", any(not_served))
}

/// `--samples_per_plugin`: the maximum number of values that these routes return for one series.
#[derive(Clone, Debug, Default)]
pub struct SampleLimits(HashMap<Kind, usize>);

impl FromStr for SampleLimits {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let limit = |item: &str| {
            let (plugin, limit) = item.split_once('=')?;
            Some((Kind::of_plugin(plugin.trim()), limit.trim().parse().ok()?))
        };
        let limits: Option<_> =
            text.split(',').filter(|item| !item.is_empty()).map(limit).collect();
        limits.map(Self).ok_or("give whole numbers by plugin, as in scalars=1000,images=0")
    }
}

impl SampleLimits {
    /// A limit of 0 keeps all values. `all` is called twice if there is a limit.
    fn apply<T, I: Iterator<Item = T>>(
        &self,
        kind: &Kind,
        all: impl Fn() -> I,
    ) -> impl Iterator<Item = T> {
        let limit = self.0.get(kind).copied().filter(|&limit| limit > 0);
        let count = limit.map_or(usize::MAX, |_| all().count());
        sample_evenly(all(), count, limit.unwrap_or(usize::MAX))
    }
}

#[derive(Deserialize)]
struct SeriesName {
    run: String,
    tag: String,
}

impl SeriesName {
    /// Returns the run, or a 404 error if the run or the tag does not exist.
    fn find(&self, app: &App, kind: &Kind) -> Result<Arc<Run>, HttpError> {
        let (Self { run: name, tag }, run) = (self, app.run(&self.run)?);
        if !has_tag(&run, kind, tag) {
            let plugin = kind.plugin();
            return Err(HttpError::not_found(format!(
                "run {name:?} has no tag {tag:?} of {plugin}"
            )));
        }
        Ok(run)
    }
}

fn has_tag(run: &Run, kind: &Kind, tag: &str) -> bool {
    run.tags(kind).binary_search_by(|known| (**known).cmp(tag)).is_ok()
}

/// A route that lists the tags of one kind, for each run that has some.
fn tags(kind: Kind) -> MethodRouter<App> {
    get(async move |State(app): State<App>| {
        app.query(move |app| {
            let (runs, kind) = (app.store.runs(), &kind);
            let listing = runs.iter().filter(|run| !run.tags(kind).is_empty()).map(|run| {
                let describe = move |tag| (tag, TagListing::new(app, run, kind, tag));
                (run.name(), AsMap(run.tags(kind).iter().map(describe)))
            });
            Ok(Json(AsMap(listing)).into_response())
        })
        .await
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TagListing<'a> {
    display_name: &'a str,
    /// HTML.
    description: String,
    /// The maximum number of images or clips at any step.
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<u32>,
}

impl<'a> TagListing<'a> {
    fn new(app: &App, run: &'a Run, kind: &Kind, tag: &Tag) -> Self {
        let info = run.tag_info(tag);
        let described = info.filter(|info| !info.description.is_empty());
        let samples = matches!(kind, Kind::Images | Kind::Audio).then(|| {
            let values = MediaSeries::of(run, kind, tag, app.restarts).kept();
            values.map(|located| located.item.samples).max().unwrap_or(0)
        });
        Self {
            display_name: info.map_or("", |info| &info.display_name),
            description: described.map(|info| markdown(&info.description)).unwrap_or_default(),
            samples,
        }
    }
}

/// Serializes pairs as an object, without collecting them first.
struct AsMap<I>(I);

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for AsMap<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}

type JsonWriter<'a> = serde_json::Serializer<&'a mut dyn std::io::Write>;

fn streamed_json(
    write: impl FnOnce(&mut JsonWriter<'_>) -> serde_json::Result<()> + Send + 'static,
) -> Result<Response, HttpError> {
    let body = streamed(|out| Ok(write(&mut serde_json::Serializer::new(out))?))?;
    Ok(([(CONTENT_TYPE, JSON)], body).into_response())
}
