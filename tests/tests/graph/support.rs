//! Draws graphs, and reads the drawings back.

use std::path::Path;
use std::process::Command;

use prost::Message;
use scopeboard_graph::import::GRAPH_DEF;
use scopeboard_graph::{Colouring, Graph, View};
pub use scopeboard_tests::graph::{graph_def, node, nodes, with_attr, with_shapes};
use scopeboard_tests::log::Log;
use scopeboard_tests::{board, stdout_of};
use scopeboard_writer::proto::GraphDef;
use serde::Deserialize;
use tempfile::TempDir;

/// Every distinct graph among the fixtures: its logdir and its run.
pub const FIXTURES: [(&str, &str); 10] = [
    ("tf1-linear", "."),
    ("tf1-mnist-cnn", "train"),
    ("tf1-control-flow", "."),
    ("tf1-big-graph", "."),
    ("tf2-summary", "graph"),
    ("tf2-summary", "trace"),
    ("keras3-fit", "train"),
    ("lightning", "lightning_logs/version_0"),
    ("torch-resnet18-graph", "."),
    ("torch-transformer-graph", "."),
];

#[derive(Debug, Deserialize)]
pub struct Drawn {
    pub width: i64,
    pub height: i64,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub hidden_edges: Vec<Edge>,
    pub notes: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub struct Node {
    pub id: String,
    pub kind: String,
    pub parent: Option<String>,
    pub label: String,
    pub detail: String,
    pub open: bool,
    pub aside: bool,
    pub ops: usize,
    pub parameters: u64,
    pub x: i64,
    pub y: i64,
    pub width: i64,
    pub height: i64,
}

#[derive(Debug, Deserialize)]
pub struct Edge {
    pub from: String,
    pub to: String,
    pub control: bool,
    pub label: Option<String>,
    pub points: Vec<[i64; 2]>,
}

impl Drawn {
    #[track_caller]
    pub fn node(&self, id: &str) -> &Node {
        self.nodes
            .iter()
            .find(|node| node.id == id)
            .unwrap_or_else(|| panic!("no {id} in {:?}", self.ids()))
    }

    #[track_caller]
    pub fn edge(&self, from: &str, to: &str) -> &Edge {
        let found = self.edges.iter().find(|edge| edge.from == from && edge.to == to);
        found.unwrap_or_else(|| panic!("no edge from {from} to {to} in {:#?}", self.edges))
    }

    pub fn ids(&self) -> Vec<&str> {
        self.nodes.iter().map(|node| &*node.id).collect()
    }

    pub fn aside(&self) -> Vec<&str> {
        self.nodes.iter().filter(|node| node.aside).map(|node| &*node.id).collect()
    }
}

impl Edge {
    pub fn runs_upwards(&self) -> bool {
        self.points[0][1] > self.points[self.points.len() - 1][1]
    }
}

pub fn build(graph: &GraphDef) -> Graph {
    Graph::from_bytes(&GRAPH_DEF, graph.encode_to_vec()).unwrap()
}

pub fn parse(text: &str) -> Graph {
    build(&graph_def(nodes(text)))
}

pub fn all_open() -> View {
    View { all: true, ..View::default() }
}

pub fn opened(ids: &[&str]) -> View {
    View { open: ids.iter().map(|&id| id.into()).collect(), ..View::default() }
}

/// Draws a graph, and checks every invariant of the drawing.
#[track_caller]
pub fn draw(graph: &Graph, view: &View) -> Drawn {
    let json =
        serde_json::to_string(&graph.show(view).draw(Colouring::default()).json([])).unwrap();
    let drawn = serde_json::from_str(&json).unwrap();
    crate::invariants::check(&drawn);
    drawn
}

pub fn svg(graph: &Graph, view: &View) -> String {
    scopeboard_web::graph::svg(&graph.show(view).draw(view.colour))
}

pub fn outline(graph: &Graph, view: &View) -> String {
    let mut text = Vec::new();
    graph.show(view).write_outline(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

pub fn logdir_with(graph: &GraphDef) -> TempDir {
    let logdir = tempfile::tempdir().unwrap();
    Log::new(1.0).graph(1.0, graph).append_to(logdir.path().join("events.out.tfevents.1"));
    logdir
}

pub fn board_graph(logdir: &Path, args: &[&str]) -> Command {
    let mut command = board();
    command.arg("graph").arg("--logdir").arg(logdir).args(args);
    command
}

/// What `board graph --format json` prints, with every invariant checked.
pub fn drawn_by_command(logdir: &Path, args: &[&str]) -> Drawn {
    let json = stdout_of(board_graph(logdir, args).arg("--format=json"));
    let drawn = serde_json::from_str(&json).unwrap();
    crate::invariants::check(&drawn);
    drawn
}
