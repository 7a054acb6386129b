//! Draws graphs, in pure and deterministic passes, none of which recurses:
//!
//! `GraphDef` or Keras JSON ▸ op graph (`import`, `ops`) ▸ scope tree (`tree`) ▸ what is visible
//! (`view`) ▸ boxes and routes (`scene`, over `layout`) ▸ SVG, JSON or an outline (`render`).
//!
//! A [`Graph`] never changes. What is open is an input, the [`View`].

mod attach;
mod caption;
mod colour;
mod compare;
mod details;
mod import;
mod layout;
pub mod logged;
mod ops;
mod profile;
mod render;
mod scene;
mod search;
mod trace;
mod tree;
mod view;
mod words;

pub use attach::{Attachment, Matcher};
pub use colour::Colouring;
use compare::Mark;
pub use compare::{Change, Difference, Fate};
pub use details::Details;
use ops::{OpGraph, OpId};
use profile::{Cost, Profile};
pub use render::{Drawing, Node};
use scene::LayoutCache;
pub use search::Found;
pub use trace::Connections;
use tree::Tree;
pub use view::{View, Visible};

pub const MAX_NODES: usize = 1_000_000;
/// Of scopes within scopes.
pub const MAX_DEPTH: usize = 256;

/// Why a graph cannot be drawn.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the graph has {}, and at most {} can be drawn", words::count(*.0, "node"), words::count(MAX_NODES, "node"))]
    TooManyNodes(usize),
    #[error("the graph's scopes are {0} deep, and at most {MAX_DEPTH} levels can be drawn")]
    TooDeep(usize),
    #[error("the graph is not a valid GraphDef: {0}")]
    Protobuf(prost::DecodeError),
    #[error("the Keras model is not valid JSON: {0}")]
    Json(serde_json::Error),
    #[error("cannot read the graph: {0}")]
    Read(std::io::Error),
}

pub struct Graph {
    ops: OpGraph,
    tree: Tree,
    profile: Option<Profile>,
    /// By op, if this is two graphs in one.
    marks: Vec<Option<Mark>>,
    layouts: LayoutCache,
}

impl Graph {
    /// From an encoded `GraphDef`.
    pub fn from_graph_def(bytes: Vec<u8>) -> Result<Self, Error> {
        Self::new(import::graph_def(bytes.into())?)
    }

    /// From a model's JSON.
    pub fn from_keras(json: &[u8]) -> Result<Self, Error> {
        Self::new(import::keras(json)?)
    }

    fn new(mut ops: OpGraph) -> Result<Self, Error> {
        if ops.ops.node_count() == 0 {
            ops.notes.push("The graph has no nodes.".into());
        }
        let (profile, marks, layouts) = Default::default();
        Ok(Self { tree: Tree::new(&ops)?, ops, profile, marks, layouts })
    }

    pub fn show(&self, view: &View) -> Visible<'_> {
        Visible::within(self, tree::NodeId::ROOT, view)
    }

    /// The ids to open so that the node called `name`, and its children, can be seen.
    pub fn path_to(&self, name: &str) -> Option<Vec<String>> {
        let node = self.tree.find(name).or_else(|| self.find_by_op_name(name))?;
        let path = self.tree.ancestors(node).chain([node]);
        Some(path.map(|node| self.tree[node].id.clone()).collect())
    }

    /// The node of an op with this name, or of one under it, where no scope is drawn for that name.
    fn find_by_op_name(&self, name: &str) -> Option<tree::NodeId> {
        let name = name.trim_end_matches('/');
        let is_under = |&op: &OpId| {
            let rest = self.ops.ops[op].name.strip_prefix(name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.tree
            .find(name)
            .or_else(|| Some(self.tree.home(self.ops.ops.node_indices().find(is_under)?)))
    }

    /// Where an op was asked to run, or else where it did.
    fn device(&self, op: OpId) -> &str {
        let op = &self.ops.ops[op];
        let measured = self.profile.as_ref().and_then(|profile| profile.device(&op.name));
        measured.filter(|_| op.device.is_empty()).unwrap_or(&op.device)
    }

    fn cost(&self, op: OpId) -> Cost {
        let name = &self.ops.ops[op].name;
        self.profile.as_ref().and_then(|profile| profile.cost(name)).unwrap_or_default()
    }
}
