//! The details of one node, for the panel beside the graph.

use foldhash::HashSet;
use petgraph::visit::EdgeRef;
use serde::Serialize;

use super::Graph;
use super::ops::{Edge, Granularity, OpId, Role, UNKNOWN_PORT};
use super::text::{self, count, natural_order, shorten};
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
    pub attributes: Vec<(String, String)>,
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
    /// An embedded op's value, or else the shape of the tensor.
    pub note: String,
    pub control: bool,
}

/// An edge as seen from one end: the op at the other end, the edge's source, and the edge.
type Adjacent = (OpId, OpId, Edge);

impl Graph {
    pub fn details(&self, id: &str) -> Option<Details> {
        let at = self.tree.find(id)?;
        let node = &self.tree[at];
        let within: HashSet<NodeId> = self.tree.subtree(at).into_iter().collect();
        let is_within = |op: OpId| within.contains(&self.tree.node_of(op));
        let members: Vec<OpId> = self.ops.ops.node_indices().filter(|&op| is_within(op)).collect();
        let own_op = if let Kind::Op(op) = node.kind { Some(op) } else { node.own_op };

        let (mut inputs, mut outputs): (Vec<Adjacent>, Vec<Adjacent>) = Default::default();
        let ends = if let Kind::Op(op) = node.kind { vec![op] } else { members.clone() };
        for op in ends {
            inputs
                .extend(self.ops.inputs(op).iter().map(|e| (e.source(), e.source(), *e.weight())));
            outputs.extend(self.ops.outputs(op).map(|e| (e.target(), op, *e.weight())));
        }
        self.sort(&mut outputs);
        if node.kind == Kind::Scope || node.kind == Kind::Stack {
            self.sort(&mut inputs);
            let is_argument =
                |op| self.tree.is_embedded(op) && self.ops.ops[op].role != Role::Summary;
            inputs.retain(|&(other, ..)| !is_within(other) && !is_argument(other));
            outputs.retain(|&(other, source, _)| !is_within(other) && !is_argument(source));
        }

        let attributes = own_op.iter().flat_map(|&op| &self.ops.ops[op].attributes).take(MAX_ROWS);
        Some(Details {
            id: node.id.clone(),
            label: node.label.clone(),
            kind: node.kind.name(),
            ancestors: self.tree.ancestors(at).map(|node| self.tree[node].id.clone()).collect(),
            facts: self.facts(at, own_op, &members),
            attributes: attributes
                .map(|attribute| (shorten(&attribute.name, 60), attribute.describe()))
                .collect(),
            inputs: self.neighbours(at, &inputs),
            outputs: self.neighbours(at, &outputs),
        })
    }

    /// Sorts the model before housekeeping and data before control, and lists each op once.
    fn sort(&self, adjacent: &mut Vec<Adjacent>) {
        let key = |&(op, _, edge): &Adjacent| {
            (self.tree[self.tree.node_of(op)].housekeeping, edge.control)
        };
        let name = |one: &Adjacent| &self.ops.ops[one.0].name;
        adjacent.sort_by(|a, b| key(a).cmp(&key(b)).then_with(|| natural_order(name(a), name(b))));
        adjacent.dedup_by_key(|one| one.0);
    }

    fn facts(
        &self,
        at: NodeId,
        own_op: Option<OpId>,
        members: &[OpId],
    ) -> Vec<(&'static str, String)> {
        let node = &self.tree[at];
        let mut facts = Vec::new();
        if let Some(id) = own_op {
            let op = &self.ops.ops[id];
            facts.push((
                if self.ops.granularity == Granularity::Layer { "Layer" } else { "Op" },
                op.op_type.clone(),
            ));
            facts.push(("Shape", op.describe_shapes()));
            facts.push(("Device", self.device(id).into()));
        } else {
            facts.push((
                if node.kind == Kind::Stack { "Stack" } else { "Class" },
                node.class.clone(),
            ));
        }
        if !node.children.is_empty() {
            facts.push(("Holds", count(members.len(), self.ops.noun())));
        }
        if node.totals.parameters > 0 {
            facts.push(("Parameters", text::with_commas(node.totals.parameters)));
        }
        if self.profile.is_some() {
            let costs = members.iter().map(|&op| self.cost(op));
            facts.push((
                "Time",
                text::duration(costs.clone().map(|c| c.micros).fold(0, u64::saturating_add)),
            ));
            facts.push((
                "Memory",
                text::bytes(costs.map(|cost| cost.bytes).fold(0, u64::saturating_add)),
            ));
        }
        let own_marks = members.iter().filter(|_| node.children.is_empty());
        let marks = own_marks.filter_map(|op| self.op_changes.get(op.index())?.as_ref());
        let differences = marks.flat_map(|mark| &mark.differences).take(MAX_ROWS);
        facts.extend(differences.map(|difference| ("Changed", difference.to_string())));
        facts.retain(|(_, text)| !text.is_empty());
        facts
    }

    fn neighbours(&self, at: NodeId, adjacent: &[Adjacent]) -> Neighbours {
        let shown = adjacent.iter().take(MAX_ROWS).map(|&(other, source, edge)| {
            let (op, node) = (&self.ops.ops[other], self.tree.node_of(other));
            let embedded = self.tree.is_embedded(other);
            let mut name = match op.anonymous {
                true if embedded => op.op_type.clone(),
                true => self.label_path(node),
                false => op.name.clone(),
            };
            if other == source && (1..UNKNOWN_PORT).contains(&edge.port) {
                name += &format!(":{}", edge.port);
            }
            let shape = self.ops.ops[source].shape(edge.port).filter(|_| !edge.control);
            let note = match embedded && !op.value.is_empty() {
                true => op.value.clone(),
                false => shape.map(|shape| shorten(&shape.to_string(), 40)).unwrap_or_default(),
            };
            let is_elsewhere = node != at && (!embedded || op.role == Role::Summary);
            Neighbour {
                id: is_elsewhere.then(|| self.tree[node].id.clone()),
                name,
                note,
                control: edge.control,
            }
        });
        Neighbours { shown: shown.collect(), total: adjacent.len() }
    }

    /// Such as `layer1/BasicBlock[0]/conv1/convolution`.
    fn label_path(&self, node: NodeId) -> String {
        let scopes =
            self.tree.ancestors(node).filter(|&scope| self.tree[scope].kind == Kind::Scope);
        let mut labels: Vec<&str> =
            [node].into_iter().chain(scopes).map(|n| &*self.tree[n].label).collect();
        labels.reverse();
        labels.join("/")
    }
}
