//! The details of one node, for the panel beside the graph.

mod neighbours;
mod weights;

use serde::Serialize;

use super::Graph;
use super::ops::{DType, Granularity, Op, OpId, SourceLine};
use super::text::{self, count, shorten};
use super::tree::{Kind, NodeId};

/// The most rows in any one list.
const MAX_ROWS: usize = 100;

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Details {
    pub id: String,
    pub label: String,
    #[cfg_attr(feature = "typescript", ts(type = r#""op" | "scope" | "stack""#))]
    pub kind: &'static str,
    /// The scopes that must be open for the node to be visible.
    pub ancestors: Vec<String>,
    pub facts: Vec<(&'static str, String)>,
    /// What the forward pass raised in it.
    pub error: Option<String>,
    pub source: Option<SourceLine>,
    pub attributes: Vec<(String, String)>,
    /// The note of each has its shape and element type, as far as they are known.
    pub weights: Neighbours,
    pub inputs: Neighbours,
    pub outputs: Neighbours,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Neighbours {
    pub shown: Vec<Neighbour>,
    pub total: usize,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Neighbour {
    /// The neighbour's node. It is missing if the neighbour is embedded in this node.
    pub id: Option<String>,
    pub name: String,
    /// An embedded op's value, or else the shape and element type of the tensor.
    pub note: String,
    pub control: bool,
}

/// The ops in a node, including embedded ones.
struct Members {
    ops: Vec<OpId>,
    /// Indexed by op.
    is_member: Vec<bool>,
}

impl Members {
    fn of(graph: &Graph, node: NodeId) -> Self {
        let mut within = vec![false; graph.tree.node_count()];
        graph.tree.subtree(node).into_iter().for_each(|node| within[node.index()] = true);
        let all = graph.ops.ops.node_indices();
        let is_member: Vec<bool> =
            all.clone().map(|op| within[graph.tree.node_of(op).index()]).collect();
        Self { ops: all.filter(|op| is_member[op.index()]).collect(), is_member }
    }

    fn contains(&self, op: OpId) -> bool {
        self.is_member[op.index()]
    }
}

/// The element types of an op's outputs. Each is named once.
fn describe_dtypes(op: &Op) -> String {
    let mut dtypes: Vec<DType> = op.dtypes.iter().copied().take(MAX_ROWS).collect();
    dtypes.retain(|dtype| !dtype.is_empty());
    dtypes.dedup();
    dtypes.join(", ")
}

impl Graph {
    pub fn details(&self, id: &str) -> Option<Details> {
        let at = self.tree.find(id)?;
        let node = &self.tree[at];
        let members = Members::of(self, at);
        let own_op = if let Kind::Op(op) = node.kind { Some(op) } else { node.own_op };
        let weights = self.weights_of(at, &members);
        let attributes = own_op.iter().flat_map(|&op| &self.ops.ops[op].attributes).take(MAX_ROWS);
        Some(Details {
            id: node.id.clone(),
            label: node.title().into(),
            kind: node.kind.name(),
            ancestors: self.tree.ancestors(at).map(|node| self.tree[node].id.clone()).collect(),
            facts: self.facts(at, own_op, &members.ops, weights.total),
            error: self.error(at).map(String::from),
            source: self.source_line(at).cloned(),
            attributes: attributes
                .map(|attribute| (shorten(&attribute.name, 60), attribute.describe()))
                .collect(),
            weights,
            inputs: self.inputs_of(at, &members),
            outputs: self.outputs_of(at, &members),
        })
    }

    fn facts(
        &self,
        at: NodeId,
        own_op: Option<OpId>,
        members: &[OpId],
        weights: usize,
    ) -> Vec<(&'static str, String)> {
        let node = &self.tree[at];
        let mut facts = Vec::new();
        if self.ops.tag_rules.dotted && (own_op.is_none() || node.kind == Kind::Scope) {
            facts.push(("Name", self.user_name(at).into()));
        }
        if let Some(id) = own_op {
            let op = &self.ops.ops[id];
            facts.push((
                if self.ops.granularity == Granularity::Layer { "Layer" } else { "Op" },
                op.op_type.clone(),
            ));
            facts.push(("Shape", op.describe_shapes()));
            facts.push(("Type", describe_dtypes(op)));
            facts.push(("Device", self.device(id).into()));
        } else {
            facts.push((
                if node.kind == Kind::Stack { "Stack" } else { "Class" },
                self.class(at).into(),
            ));
        }
        facts.push(("Settings", self.ops.modules[node.module].settings.clone()));
        if node.uncalled {
            facts.push(("Called", "Never".into()));
        } else if !node.children.is_empty() {
            facts.push(("Holds", count(node.totals.ops + node.totals.inlined, self.ops.noun())));
        }
        if node.totals.parameters > 0 {
            facts.push(("Parameters", text::with_commas(node.totals.parameters)));
        } else if self.tree[NodeId::ROOT].totals.parameters == 0
            && !self.ops.recorded
            && (weights > 0 || self.ops.granularity == Granularity::Layer)
        {
            facts.push(("Parameters", "Unknown: the log has no sizes".into()));
        } else if node.kind == Kind::Scope && self.ops.tag_rules.dotted {
            facts.push(("Parameters", if weights > 0 { "None of its own" } else { "None" }.into()));
        }
        let totals = node.totals;
        if totals.frozen > 0 {
            facts.push(("Trainable", text::with_commas(totals.parameters - totals.frozen)));
            facts.push(("Frozen", text::with_commas(totals.frozen)));
        }
        if node.shares_weights {
            facts.push(("Shared", "It uses weights that are counted elsewhere".into()));
        }
        if totals.multiply_adds > 0 {
            facts.push(("Multiply-adds", text::with_commas(totals.multiply_adds)));
        }
        if let Some(cost) = self.cost(at, members) {
            facts.push(("Time", text::duration(cost.nanoseconds)));
            facts.push(("Memory", text::bytes(cost.bytes)));
        }
        let own_marks = members.iter().filter(|_| node.children.is_empty());
        let marks = own_marks.filter_map(|op| self.op_changes.get(op.index())?.as_ref());
        let differences = marks.flat_map(|mark| &mark.differences).take(MAX_ROWS);
        facts.extend(differences.map(|difference| ("Changed", difference.to_string())));
        facts.retain(|(_, text)| !text.is_empty());
        facts
    }
}
