//! A model's graph, with everything that is computed once and shared by all views of it.

use crate::change::{Comparison, OpChange};
use crate::layout::LayoutCache;
use crate::ops::{OpGraph, OpId, SourceLine};
use crate::profile::{Cost, Profile};
use crate::tree::{self, Kind, NodeId, Tree};

/// Roughly the memory that an op and an edge take, with their parts of the scope tree.
const BYTES_PER_OP: u64 = 1000;
const BYTES_PER_EDGE: u64 = 50;

pub struct Graph {
    pub(crate) ops: OpGraph,
    pub(crate) tree: Tree,
    pub(crate) profile: Option<Profile>,
    /// Indexed by op. Empty unless this graph is a comparison of two graphs.
    pub(crate) op_changes: Vec<Option<OpChange>>,
    pub(crate) comparison: Comparison,
    pub(crate) layouts: LayoutCache,
}

impl Graph {
    pub(crate) fn new(mut ops: OpGraph) -> Self {
        if ops.ops.node_count() == 0 {
            ops.notes.push("The graph has no nodes.".into());
        }
        let (profile, op_changes, comparison, layouts) = Default::default();
        Self { tree: tree::build(&ops), ops, profile, op_changes, comparison, layouts }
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

    /// The device that an op was assigned to, or else the device on which it was measured.
    pub(crate) fn device(&self, op: OpId) -> &str {
        let op = &self.ops.ops[op];
        let measured = self.profile.as_ref().and_then(|profile| profile.device(&op.name));
        measured.filter(|_| op.device.is_empty()).unwrap_or(&op.device)
    }

    /// The line that made an op. For a module, it is the line that made all its ops, if one did.
    pub(crate) fn source_line(&self, node: NodeId) -> Option<&SourceLine> {
        let of_op = |node: &NodeId| match self.tree[*node].kind {
            Kind::Op(op) => self.ops.ops[op].source_line.as_deref(),
            _ => None,
        };
        if self.tree[node].kind != Kind::Scope {
            return of_op(&node);
        }
        let mut lines = self.tree[node].children.iter().map(of_op);
        let first = lines.next()??;
        lines.all(|line| line == Some(first)).then_some(first)
    }

    /// What the forward pass raised, if it failed in this node.
    pub(crate) fn error(&self, mut node: NodeId) -> Option<&str> {
        while self.tree[node].totals.failed {
            if let Kind::Op(op) = self.tree[node].kind {
                return self.ops.ops[op].error.as_deref();
            }
            node = self.tree.failed_child(node)?;
        }
        None
    }

    /// Each measured cost, with its node.
    pub(crate) fn costs(&self) -> impl Iterator<Item = (NodeId, Cost)> {
        self.profile.iter().flat_map(move |profile| {
            let of_op =
                move |op| Some((self.tree.node_of(op), profile.cost(&self.ops.ops[op].name)?));
            self.ops.ops.node_indices().filter_map(of_op).chain(profile.nodes.iter().copied())
        })
    }

    /// What the ops `members` of `node` cost, with what was measured for the scopes in it.
    pub(crate) fn cost(&self, node: NodeId, members: &[OpId]) -> Option<Cost> {
        let profile = self.profile.as_ref()?;
        let of_ops = members.iter().filter_map(|&op| profile.cost(&self.ops.ops[op].name));
        let is_inside = |&&(at, _): &&_| at == node || self.tree.ancestors(at).any(|it| it == node);
        Some(of_ops.chain(profile.nodes.iter().filter(is_inside).map(|&(_, cost)| cost)).sum())
    }
}
