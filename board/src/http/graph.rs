//! The routes of the graph view. The browser gets drawings and answers, and never the graph itself.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use axum::{Json, Router, extract::State};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{App, Refusal};
use crate::answers::diff::both_graphs;
use crate::answers::overlay::{self, Family};
use crate::graph::logged::{self, Choice};
use crate::graph::{Colouring, Graph, View};
use crate::store::Kind;

/// "Open all" stops here, as a browser slows down with more.
const MOST_NODES: usize = 4_000;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/graph/choices", post(choices))
        .route("/api/graph/draw", on_graph(draw))
        .route("/api/graph/details", on_graph(details))
        .route("/api/graph/connections", on_graph(connections))
        .route("/api/graph/search", on_graph(search))
        .route("/api/graph/tags", post(tags))
        .route("/api/graph/family", post(family))
}

/// Each route reads the fields that it needs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Question {
    run: String,
    /// The name of a choice. If the run has none of that name, it is the first.
    graph: String,
    /// With another run's name, the graph is both runs' first in one, marked with what changed since.
    against: Option<String>,
    view: View,
    node: String,
    trace: bool,
    text: String,
    family: String,
    histograms: bool,
}

async fn choices(
    State(app): State<App>,
    Json(question): Json<Question>,
) -> Result<Response, Refusal> {
    let describe = |choice: &Choice| {
        let mut version = DefaultHasher::new();
        format!("{choice:?}").hash(&mut version);
        let version = version.finish().to_string();
        let time = choice.logged().map(|graph| graph.located.item.wall_time);
        json!({ "name": choice.name, "version": version, "time": time })
    };
    app.query(move |app| {
        let choices = logged::choices(&*app.run(&question.run)?);
        Ok(Json(choices.iter().map(describe).collect::<Vec<_>>()).into_response())
    })
    .await
}

/// A route that answers from the chosen graph, with null if that lacks the node asked about.
fn on_graph(answer: fn(&Graph, &Question) -> Response) -> MethodRouter<App> {
    post(async move |State(app): State<App>, Json(mut question): Json<Question>| {
        question.view.most_nodes = Some(MOST_NODES);
        app.query(move |app| Ok(answer(&*load(app, &question)?, &question))).await
    })
}

fn load(app: &App, question: &Question) -> Result<Arc<Graph>, Refusal> {
    let recent = &app.memory.graphs;
    let loaded = match &question.against {
        Some(other) => both_graphs([&app.trial(other)?, &app.trial(&question.run)?], recent),
        None => {
            let run = app.run(&question.run)?;
            let choices = logged::choices(&run);
            let choice = choices.iter().find(|choice| choice.name == question.graph);
            choice.or(choices.first()).map(|choice| recent.load(&run, choice))
        }
    };
    loaded.ok_or_else(|| Refusal::not_found("the run has no graph"))?.map_err(Refusal::unreadable)
}

/// Where the run's tags belong, and the op that first gave a value that is not finite.
async fn tags(State(app): State<App>, Json(question): Json<Question>) -> Result<Response, Refusal> {
    app.query(move |app| {
        let (run, graph) = (app.run(&question.run)?, load(app, &question)?);
        let non_finite = overlay::first_non_finite(&run, app.restarts).and_then(|(op, located)| {
            let at = graph.locate(&op)?;
            let step = located.item.step.0.to_string();
            Some(json!({"op": op, "node": at.node, "ancestors": at.ancestors, "step": step}))
        });
        Ok(Json(json!({"tags": overlay::placed(&run, &graph), "nonFinite": non_finite}))
            .into_response())
    })
    .await
}

async fn family(
    State(app): State<App>,
    Json(question): Json<Question>,
) -> Result<Response, Refusal> {
    app.query(move |app| {
        let (run, graph) = (app.run(&question.run)?, load(app, &question)?);
        let kind = if question.histograms { Kind::Histograms } else { Kind::Scalars };
        Ok(Json(Family::new(&run, &graph, &kind, &question.family, app.restarts)).into_response())
    })
    .await
}

fn draw(graph: &Graph, question: &Question) -> Response {
    #[derive(Serialize)]
    struct Answer<'a, Nodes> {
        svg: String,
        size: [i32; 2],
        nodes: Nodes,
        /// In the order of the SVG's.
        edges: Vec<[&'a str; 2]>,
        legend: (&'a str, Vec<(String, &'a str)>),
        notes: &'a [String],
        colourings: Vec<Colouring>,
    }
    let colourings = Colouring::available(graph);
    let colouring = Some(question.view.colour).filter(|asked| colourings.contains(asked));
    let drawing = graph.show(&question.view).draw(colouring.unwrap_or_default());
    let (data, legend) = (drawing.json([]), drawing.legend());
    let swatches = legend.entries.iter().map(|entry| (entry.tint.css(), &*entry.text));
    let answer = Answer {
        svg: drawing.svg(),
        size: drawing.graph_size(),
        nodes: data.nodes,
        edges: data.edges.iter().map(|edge| [edge.from, edge.to]).collect(),
        legend: (&legend.title, swatches.collect()),
        notes: data.notes,
        colourings,
    };
    Json(answer).into_response()
}

fn details(graph: &Graph, question: &Question) -> Response {
    Json(graph.details(&question.node)).into_response()
}

fn connections(graph: &Graph, question: &Question) -> Response {
    let visible = graph.show(&question.view);
    Json(visible.connections(&question.node, question.trace)).into_response()
}

fn search(graph: &Graph, question: &Question) -> Response {
    Json(graph.search(&question.text)).into_response()
}
