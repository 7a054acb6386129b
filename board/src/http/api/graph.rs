//! The routes of the graph view. The browser gets drawings and answers, and never the graph itself.

use std::sync::Arc;

use scopeboard_graph::{
    Colouring, Connections, Details, Found, Graph, JsonNode, View, WeightStatistics,
};
use scopeboard_reader::{Kind, Run, Trial, WallTime};
use scopeboard_web::graph::{css_colour, svg};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::route::{Answer, Api, Reply};
use crate::answers::diff::merged_graph;
use crate::answers::overlay::{self, AttachedTag, Family};
use crate::http::{App, HttpError};
use crate::query::graphs::{self, Choice, StoredFile};
use crate::query::profile;

/// "Open all" stops at this many nodes, since a browser slows down with more.
const MAX_VISIBLE_NODES: usize = 4_000;

pub(super) fn add(api: Api) -> Api {
    api.post("graph/choices", choices)
        .post("graph/draw", draw)
        .post("graph/details", details)
        .post("graph/weights", weights)
        .post("graph/connections", connections)
        .post("graph/search", search)
        .post("graph/tags", tags)
        .post("graph/family", family)
}

/// Which graph a request is about.
#[derive(Deserialize, TS)]
struct GraphTarget {
    run: String,
    /// The name of a `GraphChoice`. If the run has no graph of that name, its first is used.
    #[ts(optional)]
    graph: Option<String>,
    /// Another run. The two runs' first graphs are drawn as one, with the changes marked.
    #[ts(optional = nullable)]
    against: Option<String>,
    /// The name of one of the run's traces, whose costs the graph then has. Any other name stands for
    /// the latest. A trace is read only if this is given, since that can take seconds.
    #[ts(optional = nullable)]
    profile: Option<String>,
}

impl GraphTarget {
    fn choose<'a>(&self, trial: &'a Trial) -> Option<(&'a Run, Choice)> {
        let (run, mut choices) = graphs::of_trial(trial)?;
        let named = choices.iter().position(|one| Some(&one.name) == self.graph.as_ref());
        Some((run, choices.swap_remove(named.unwrap_or(0))))
    }

    fn load(&self, app: &App) -> Result<Arc<Graph>, HttpError> {
        let cache = &app.caches.graphs;
        let loaded = match &self.against {
            Some(other) => merged_graph([&app.trial(other)?, &app.trial(&self.run)?], cache),
            None => {
                let trial = app.trial(&self.run)?;
                let trace = self.profile.as_ref().and_then(|name| profile::choose(&trial, name));
                self.choose(&trial).map(|(run, choice)| match trace {
                    Some(trace) => cache.load_profiled(run, &choice, &trace, &app.caches.profiles),
                    None => cache.load(run, &choice),
                })
            }
        };
        let loaded = loaded.ok_or_else(|| HttpError::not_found("the run has no graph"))?;
        loaded.map_err(HttpError::unreadable)
    }
}

/// The part whose tags are placed on the trial's graph.
fn graph_part(trial: &Trial) -> &Run {
    graphs::of_trial(trial).map_or(&trial.parts()[0].run, |(run, _)| run)
}

#[derive(Deserialize, TS)]
struct ChoicesRequest {
    run: String,
}

#[derive(Serialize, TS)]
struct GraphChoice {
    /// Such as `graph` or `trace:TAG`, with `@N` if a later graph has replaced this one.
    name: String,
    /// Changes whenever the drawing would.
    version: String,
    time: Option<WallTime>,
}

fn choices(app: &App, ChoicesRequest { run }: ChoicesRequest) -> Reply<Vec<GraphChoice>> {
    let trial = app.trial(&run)?;
    let trace = profile::traces(&trial).pop().map_or(0, |latest| latest.version());
    let describe = |choice: Choice| {
        let time = choice.logged().map(|graph| graph.located.item.wall_time);
        GraphChoice { version: (choice.version() ^ trace).to_string(), name: choice.name, time }
    };
    let choices = graphs::of_trial(&trial).map(|(_, choices)| choices);
    Ok(Answer::json(choices.into_iter().flatten().map(describe).collect()))
}

#[derive(Deserialize, TS)]
struct DrawRequest {
    #[serde(flatten)]
    target: GraphTarget,
    #[serde(default)]
    view: View,
}

#[derive(Serialize, TS)]
struct GraphDrawing<'a> {
    svg: String,
    /// The width and the height.
    size: [i32; 2],
    /// Each comes before its children. An element's `data-node` is an index into this list.
    nodes: Vec<JsonNode<'a>>,
    /// The two ends of each edge, in the order of the SVG's elements.
    edges: Vec<[&'a str; 2]>,
    /// The title, then the colour and text of each entry.
    legend: (&'a str, Vec<(String, &'a str)>),
    notes: &'a [String],
    colourings: Vec<Colouring>,
}

fn limited(view: View) -> View {
    View { max_nodes: Some(MAX_VISIBLE_NODES), ..view }
}

fn draw(app: &App, DrawRequest { target, view }: DrawRequest) -> Reply<GraphDrawing<'static>> {
    let (graph, view) = (target.load(app)?, limited(view));
    let mut colourings = Colouring::available(&graph);
    if !colourings.contains(&Colouring::Time)
        && !profile::traces(&app.trial(&target.run)?).is_empty()
    {
        colourings.extend([Colouring::Time, Colouring::Memory]);
    }
    let colouring = Some(view.colour).filter(|asked| colourings.contains(asked));
    let drawing = graph.show(&view).draw(colouring.unwrap_or_default());
    let (data, legend) = (drawing.json([]), drawing.legend());
    let swatches = legend.entries.iter().map(|entry| (css_colour(entry.tint), &*entry.text));
    Ok(Answer::json(GraphDrawing {
        svg: svg(&drawing),
        size: drawing.graph_size(),
        nodes: data.nodes,
        edges: data.edges.iter().map(|edge| [edge.from, edge.to]).collect(),
        legend: (&legend.title, swatches.collect()),
        notes: data.notes,
        colourings,
    }))
}

#[derive(Deserialize, TS)]
struct DetailsRequest {
    #[serde(flatten)]
    target: GraphTarget,
    node: String,
}

/// The answer is null if the graph has no such node.
fn details(app: &App, DetailsRequest { target, node }: DetailsRequest) -> Reply<Option<Details>> {
    Ok(Answer::json(target.load(app)?.details(&node)))
}

/// The answer is empty unless the graph is that of a model file, and the node has weights there.
fn weights(app: &App, request: DetailsRequest) -> Reply<Vec<WeightStatistics>> {
    let trial = app.trial(&request.target.run)?;
    let chosen = request.target.choose(&trial);
    let Some(((run, choice), model)) = chosen.as_ref().and_then(|one| Some((one, one.1.file()?)))
    else {
        return Ok(Answer::json(Vec::new()));
    };
    let graph = app.caches.graphs.load(run, choice).map_err(HttpError::unreadable)?;
    let file = StoredFile::open(run, model).map_err(HttpError::unreadable)?;
    Ok(Answer::json(graph.weight_statistics(&request.node, &file)))
}

#[derive(Deserialize, TS)]
struct ConnectionsRequest {
    #[serde(flatten)]
    target: GraphTarget,
    #[serde(default)]
    view: View,
    node: String,
    /// Whether to list everything upstream and downstream too.
    #[serde(default)]
    trace: bool,
}

/// The answer is null if the graph has no such node.
fn connections(app: &App, request: ConnectionsRequest) -> Reply<Option<Connections<'static>>> {
    let graph = request.target.load(app)?;
    let visible = graph.show(&limited(request.view));
    Ok(Answer::json(visible.connections(&request.node, request.trace)))
}

#[derive(Deserialize, TS)]
struct SearchRequest {
    #[serde(flatten)]
    target: GraphTarget,
    text: String,
}

fn search(app: &App, SearchRequest { target, text }: SearchRequest) -> Reply<Found> {
    Ok(Answer::json(target.load(app)?.search(&text)))
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct GraphTags<'a> {
    tags: Vec<AttachedTag<'a>>,
    non_finite: Option<NonFiniteOp>,
}

/// The op that first gave a value that is not finite.
#[derive(Serialize, TS)]
struct NonFiniteOp {
    op: String,
    node: String,
    ancestors: Vec<String>,
    /// Exact digits.
    step: String,
}

fn tags(app: &App, target: GraphTarget) -> Reply<GraphTags<'static>> {
    let (trial, graph) = (app.trial(&target.run)?, target.load(app)?);
    let run = graph_part(&trial);
    let non_finite =
        overlay::first_non_finite(&[run], app.restarts).remove(0).and_then(|(op, located)| {
            let (at, step) = (graph.locate(&op)?, located.item.step.0.to_string());
            Some(NonFiniteOp { op, node: at.node, ancestors: at.ancestors, step })
        });
    Ok(Answer::json(GraphTags { tags: overlay::attached_tags(run, &graph), non_finite }))
}

#[derive(Deserialize, TS)]
struct FamilyRequest {
    #[serde(flatten)]
    target: GraphTarget,
    family: String,
    #[serde(default)]
    histograms: bool,
}

fn family(app: &App, request: FamilyRequest) -> Reply<Family<'static>> {
    let (trial, graph) = (app.trial(&request.target.run)?, request.target.load(app)?);
    let kind = if request.histograms { Kind::Histograms } else { Kind::Scalars };
    Ok(Answer::json(Family::new(graph_part(&trial), &graph, &kind, &request.family, app.restarts)))
}
