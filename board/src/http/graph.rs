//! The routes of the graph view. The browser gets drawings and answers, and never the graph itself.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use axum::{Extension, Json, Router, extract::State};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{App, Refusal};
use crate::graph::logged::{self, Choice, Recent};
use crate::graph::{Colouring, Graph, View};

/// "Open all" stops here, as a browser slows down with more.
const MOST_NODES: usize = 4_000;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/graph/choices", post(choices))
        .route("/api/graph/draw", on_graph(draw))
        .route("/api/graph/details", on_graph(details))
        .route("/api/graph/connections", on_graph(connections))
        .route("/api/graph/search", on_graph(search))
        .layer(Extension(Arc::new(Recent::default())))
}

/// Each route reads the fields that it needs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Question {
    run: String,
    /// The name of a choice. If the run has none of that name, it is the first.
    graph: String,
    view: View,
    node: String,
    trace: bool,
    text: String,
}

async fn choices(
    State(app): State<App>,
    Json(question): Json<Question>,
) -> Result<Response, Refusal> {
    let describe = |choice: &Choice| {
        let (mut version, item) = (DefaultHasher::new(), choice.graph.located.item);
        format!("{choice:?}").hash(&mut version);
        let version = version.finish().to_string();
        json!({ "name": choice.name, "version": version, "time": item.wall_time })
    };
    app.query(move |app| {
        let choices = logged::choices(&*app.run(&question.run)?);
        Ok(Json(choices.iter().map(describe).collect::<Vec<_>>()).into_response())
    })
    .await
}

/// A route that answers from the chosen graph, with null if that lacks the node asked about.
fn on_graph(answer: fn(&Graph, &Question) -> Response) -> MethodRouter<App> {
    post(
        async move |State(app): State<App>,
                    Extension(recent): Extension<Arc<Recent>>,
                    Json(mut question): Json<Question>| {
            question.view.most_nodes = Some(MOST_NODES);
            app.query(move |app| Ok(answer(&*load(app, &recent, &question)?, &question))).await
        },
    )
}

fn load(app: &App, recent: &Recent, question: &Question) -> Result<Arc<Graph>, Refusal> {
    let run = app.run(&question.run)?;
    let choices = logged::choices(&run);
    let choice = choices.iter().find(|choice| choice.name == question.graph).or(choices.first());
    let choice = choice.ok_or_else(|| Refusal::not_found("the run has no graph"))?;
    recent.load(&run, choice).map_err(Refusal::unreadable)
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
    let (data, legend) = (drawing.json(), drawing.legend());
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
