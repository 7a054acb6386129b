//! The values of media cards, and layouts.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
};
use axum::response::{IntoResponse, Response};
use axum::routing::MethodRouter;
use scopeboard_reader::{Kind, MediaSeries, RunName, WallTime};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::route::{Answer, Api, Download, NoParameters, Reply, from_query};
use crate::http::{App, CACHE_IMMUTABLE, HttpError};
use crate::query::media::layout::Layout;
use crate::query::media::mesh::PackedMesh;
use crate::query::media::pr_curve::PrCurve;
use crate::query::media::ridges::{Ridges, RidgesRequest};
use crate::query::media::samples::content_type;
use crate::query::media::tables::{Grid, GridRequest, Side, steps_within};
use crate::query::media::text::{Style, Text};
use crate::query::media::{self, Logged};

pub(super) fn add(api: Api) -> Api {
    api.post("media/steps", steps)
        .get("media/value", value)
        .post("media/histograms", histograms)
        .get("media/layout", layout)
        .post("media/table", table)
}

/// TensorBoard's routes for one image or clip take the same query.
pub(in crate::http) fn value_route() -> MethodRouter<App> {
    from_query(value)
}

#[derive(Deserialize, TS)]
struct StepsRequest {
    kind: Kind,
    tag: String,
    runs: Vec<String>,
}

/// A run's values of one tag, in the order of writing.
#[derive(Default, Serialize, TS)]
struct MediaSteps {
    /// Exact digits.
    steps: Vec<String>,
    times: Vec<WallTime>,
    keys: Vec<String>,
    /// How many images or clips each holds.
    samples: Vec<u32>,
    /// The indexes of the values that a restart superseded.
    superseded: Vec<usize>,
}

fn steps(
    app: &App,
    StepsRequest { kind, tag, runs }: StepsRequest,
) -> Reply<BTreeMap<RunName, MediaSteps>> {
    let mut all = BTreeMap::new();
    for trial in app.store.trials_named(&runs) {
        let mut steps = MediaSteps::default();
        let found = trial.find(&kind, &tag);
        let series = found.map(|(part, tag)| MediaSeries::of(&part.run, &kind, tag, app.restarts));
        for (located, superseded) in series.iter().flat_map(MediaSeries::marked) {
            steps.superseded.extend(superseded.then_some(steps.keys.len()));
            steps.steps.push(located.item.step.0.to_string());
            steps.times.push(located.item.wall_time);
            steps.keys.push(media::key(&located));
            steps.samples.push(located.item.samples);
        }
        if let (Kind::Tables, [key]) = (&kind, &steps.keys[..]) {
            let logged = Logged::find(&trial, &kind, &tag, key);
            steps = logged.and_then(|logged| steps_of_rows(app, &logged)).unwrap_or(steps);
        }
        all.insert(trial.id().clone(), steps);
    }
    Ok(Answer::json(all))
}

/// A table that is logged once can have the steps in a column. Each key then ends in `@STEP`.
fn steps_of_rows(app: &App, logged: &Logged) -> Option<MediaSteps> {
    let steps = steps_within(&*app.caches.tables.load(logged).ok()?);
    let key = media::key(&logged.located);
    (!steps.is_empty()).then(|| MediaSteps {
        steps: steps.iter().map(i64::to_string).collect(),
        times: vec![logged.located.item.wall_time; steps.len()],
        keys: steps.iter().map(|step| format!("{key}@{step}")).collect(),
        samples: vec![1; steps.len()],
        superseded: Vec::new(),
    })
}

/// One value of a kind that the route implies.
#[derive(Deserialize, TS)]
pub(super) struct ValueId {
    run: String,
    tag: String,
    /// One of the `keys` of `MediaSteps`.
    key: String,
}

impl ValueId {
    pub(super) fn find(&self, app: &App, kind: &Kind) -> Result<Logged, HttpError> {
        let key = self.key.split('@').next().unwrap_or_default();
        let found = Logged::find(&app.trial(&self.run)?, kind, &self.tag, key);
        found.ok_or_else(|| HttpError::not_found("the log no longer holds this value"))
    }
}

#[derive(Deserialize, TS)]
struct LoggedTableRequest {
    table: ValueId,
    /// The table to show beside it.
    other: Option<ValueId>,
    grid: GridRequest,
}

fn table(app: &App, LoggedTableRequest { table, other, grid }: LoggedTableRequest) -> Reply<Grid> {
    let load = |id: ValueId| -> Result<_, HttpError> {
        let step = id.key.split_once('@').and_then(|(_, step)| step.parse().ok());
        Ok((app.caches.tables.load(&id.find(app, &Kind::Tables)?)?, step))
    };
    let (own, other) = (load(table)?, other.map(load).transpose()?);
    let other = other.as_ref().map(|(table, step)| Side::new(table, *step));
    Ok(Answer::json(Grid::new(&Side::new(&own.0, own.1), other.as_ref(), &grid)))
}

#[derive(Deserialize, TS)]
struct ValueRequest {
    kind: Kind,
    run: String,
    tag: String,
    /// One of the `keys` of `MediaSteps`.
    key: String,
    /// Which of the step's images, clips or meshes. The default is the first.
    #[ts(optional)]
    sample: Option<usize>,
    /// Whether a text is sent as it was logged, and not as HTML.
    #[ts(optional)]
    plain: Option<bool>,
    /// Whether a text is sent whole, as a file to save.
    #[ts(optional)]
    download: Option<bool>,
}

/// An image or a clip is sent as its bytes, and the other kinds as JSON.
#[derive(TS)]
#[ts(untagged)]
#[expect(dead_code, reason = "it only describes the answer")]
enum MediaValue {
    Sample(Download),
    Text(TextValue),
    PlainText(PlainText),
    PrCurve(PrCurve),
    Mesh(PackedMesh),
}

#[derive(Serialize, TS)]
struct TextValue {
    html: String,
    /// The size of the whole text in bytes, if this is only its start.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    whole: Option<usize>,
}

/// One string is a table with one cell.
#[derive(Serialize, TS)]
struct PlainText {
    /// The number of dimensions. Above 2, `rows` is only the first table.
    rank: usize,
    rows: Vec<Vec<String>>,
    /// The size of the whole text in bytes, if this is only its start.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    whole: Option<usize>,
}

fn value(app: &App, request: ValueRequest) -> Reply<MediaValue> {
    let id = ValueId { run: request.run, tag: request.tag, key: request.key };
    let Logged { run, tag, located } = id.find(app, &request.kind)?;
    let response = match request.kind {
        Kind::Meshes => {
            let mesh = run.read_mesh(&tag, &located)?;
            Json(PackedMesh::new(&mesh, request.sample.unwrap_or(0))).into_response()
        }
        Kind::Images | Kind::Audio | Kind::Video | Kind::Embeddings => {
            let mut samples = run.values().samples(&request.kind, &located)?.into_iter();
            let missing = || HttpError::not_found("this step has no such sample");
            sandboxed(samples.nth(request.sample.unwrap_or(0)).ok_or_else(missing)?)
        }
        Kind::Text if request.download == Some(true) => {
            let headers =
                [(CONTENT_TYPE, "text/plain; charset=utf-8"), (CONTENT_DISPOSITION, "attachment")];
            (headers, Text(run.values().text(&located)?).into_file()).into_response()
        }
        Kind::Text => {
            let mut text = Text(run.values().text(&located)?);
            let whole = text.shorten();
            match request.plain {
                Some(true) => {
                    Json(PlainText { rank: text.0.rank, rows: text.0.rows, whole }).into_response()
                }
                _ => Json(TextValue { html: text.html(Style::Page), whole }).into_response(),
            }
        }
        Kind::PrCurves => Json(PrCurve::new(&run.values().pr_curve(&located)?)).into_response(),
        _ => return Err(HttpError::bad_request("values of this kind are not served one by one")),
    };
    Ok(Answer::encoded(([(CACHE_CONTROL, CACHE_IMMUTABLE)], response)))
}

/// Logged bytes, served so that they run nothing even if a browser is pointed straight at them.
fn sandboxed(sample: Vec<u8>) -> Response {
    let headers = [
        (CONTENT_TYPE, content_type(&sample).unwrap_or("application/octet-stream")),
        (
            CONTENT_SECURITY_POLICY,
            "default-src 'none'; media-src 'self'; style-src 'unsafe-inline'",
        ),
    ];
    (headers, sample).into_response()
}

#[derive(Deserialize, TS)]
struct HistogramsRequest {
    run: String,
    #[serde(flatten)]
    request: RidgesRequest,
}

fn histograms(app: &App, HistogramsRequest { run, request }: HistogramsRequest) -> Reply<Ridges> {
    let trial = app.trial(&run)?;
    let found = trial.find(&Kind::Histograms, &request.tag);
    let (part, tag) = found.unwrap_or((&trial.parts()[0], &request.tag));
    let request = RidgesRequest { tag: tag.into(), ..request.clone() };
    Ok(Answer::json(Ridges::new(&part.run, &request, app.restarts)))
}

fn layout(app: &App, _: NoParameters) -> Reply<Layout> {
    Ok(Answer::json(Layout::new(&app.store.runs())))
}
