//! A model's graph, with everything that is computed once and shared by all views of it.

use crate::change::OpChange;
use crate::layout::LayoutCache;
use crate::ops::{OpGraph, OpId};
use crate::profile::{Cost, Profile};
use crate::tree::{self, NodeId, Tree};

/// Roughly the memory that an op and an edge take, with their parts of the scope tree.
const BYTES_PER_OP: u64 = 1000;
const BYTES_PER_EDGE: u64 = 50;

pub struct Graph {
    pub(crate) ops: OpGraph,
    pub(crate) tree: Tree,
    pub(crate) profile: Option<Profile>,
    /// Indexed by op. Empty unless this graph is a comparison of two graphs.
    pub(crate) op_changes: Vec<Option<OpChange>>,
    pub(crate) layouts: LayoutCache,
}

impl Graph {
    pub(crate) fn new(mut ops: OpGraph) -> Self {
        if ops.ops.node_count() == 0 {
            ops.notes.push("The graph has no nodes.".into());
        }
        let (profile, op_changes, layouts) = Default::default();
        Self { tree: tree::build(&ops), ops, profile, op_changes, layouts }
    }

    /// Adds measured times and memory, by which the graph can then be coloured.
    pub fn with_profile(self, profile: Option<Profile>) -> Self {
        Self { profile, ..self }
    }

    /// An estimate of the memory that the graph takes, for caches that are bounded by size.
    pub fn estimated_bytes(&self) -> u64 {
        let attributes = self.ops.ops.node_weights().flat_map(|op| &op.attributes);
        attributes.map(|attribute| attribute.bytes().len() as u64).sum::<u64>()
            + self.ops.ops.node_count() as u64 * BYTES_PER_OP
            + self.ops.ops.edge_count() as u64 * BYTES_PER_EDGE
    }

    /// The ids of the scopes to open so that the node called `name` and its children are visible.
    pub fn path_to(&self, name: &str) -> Option<Vec<String>> {
        let node = self.tree.find(name).or_else(|| self.find_by_op_name(name))?;
        let path = self.tree.ancestors(node).chain([node]);
        Some(path.map(|node| self.tree[node].id.clone()).collect())
    }

    /// For a name that has no node: the node of the first op with that name, or under that name.
    fn find_by_op_name(&self, name: &str) -> Option<NodeId> {
        let name = name.trim_end_matches('/');
        let is_under = |&op: &OpId| {
            let rest = self.ops.ops[op].name.strip_prefix(name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.tree
            .find(name)
            .or_else(|| Some(self.tree.node_of(self.ops.ops.node_indices().find(is_under)?)))
    }

    /// The device that an op was assigned to, or else the device on which it was measured.
    pub(crate) fn device(&self, op: OpId) -> &str {
        let op = &self.ops.ops[op];
        let measured = self.profile.as_ref().and_then(|profile| profile.device(&op.name));
        measured.filter(|_| op.device.is_empty()).unwrap_or(&op.device)
    }

    pub(crate) fn cost(&self, op: OpId) -> Cost {
        let name = &self.ops.ops[op].name;
        self.profile.as_ref().and_then(|profile| profile.cost(name)).unwrap_or_default()
    }
}
