//! The inputs and outputs of a node.

use foldhash::HashSet;
use petgraph::visit::EdgeRef;

use super::{MAX_ROWS, Members, Neighbour, Neighbours};
use crate::Graph;
use crate::ops::{Edge, OpId, Role, UNKNOWN_PORT};
use crate::text::natural_order;
use crate::tree::{Kind, NodeId};

/// An edge as seen from one end.
#[derive(Clone, Copy)]
struct Adjacent {
    other: OpId,
    source: OpId,
    edge: Edge,
}

impl Graph {
    /// An op's inputs are all listed, in order. A scope's are the tensors that enter it.
    pub(super) fn inputs_of(&self, at: NodeId, members: &Members) -> Neighbours {
        let inputs = |op: OpId| {
            let edges = self.ops.inputs(op).into_iter();
            edges.map(|e| Adjacent { other: e.source(), source: e.source(), edge: *e.weight() })
        };
        match self.tree[at].kind {
            Kind::Op(op) => self.rows(at, &inputs(op).collect::<Vec<_>>()),
            _ => {
                let enters = |&op: &OpId| self.ops.sources(op).any(|op| !members.contains(op));
                let all = members.ops.iter().copied().filter(enters).flat_map(inputs);
                self.sorted_rows(at, all.filter(|one| self.crosses(one, members)))
            }
        }
    }

    pub(super) fn outputs_of(&self, at: NodeId, members: &Members) -> Neighbours {
        let outputs = |source: OpId| {
            let edges = self.ops.outputs(source);
            edges.map(move |e| Adjacent { other: e.target(), source, edge: *e.weight() })
        };
        match self.tree[at].kind {
            Kind::Op(op) => self.sorted_rows(at, outputs(op)),
            _ => {
                let all = members.ops.iter().flat_map(|&op| outputs(op));
                self.sorted_rows(at, all.filter(|one| self.crosses(one, members)))
            }
        }
    }

    /// Whether the edge crosses a scope's border and is more than an argument.
    fn crosses(&self, one: &Adjacent, members: &Members) -> bool {
        let is_argument = |op| self.tree.is_embedded(op) && self.ops.ops[op].role != Role::Summary;
        !members.contains(one.other) && !is_argument(one.source)
    }

    /// Lists each tensor once for each op, the model before housekeeping and data before control.
    fn sorted_rows(&self, at: NodeId, adjacent: impl Iterator<Item = Adjacent>) -> Neighbours {
        let mut seen = HashSet::default();
        let tensor = |one: &Adjacent| (!one.edge.control).then_some((one.source, one.edge.port));
        let mut all: Vec<_> =
            adjacent.filter(|one| seen.insert((one.other, tensor(one)))).collect();
        all.retain(|one| {
            let is_sole = || !seen.contains(&(one.other, Some((one.source, 0))));
            !one.edge.control || is_sole()
        });
        // What only reads a tensor's size is listed last.
        let rank = |one: &Adjacent| {
            let is_minor = self.ops.ops[one.other].role == Role::Argument;
            (self.tree[self.tree.node_of(one.other)].housekeeping, one.edge.control, is_minor)
        };
        let name = |one: &Adjacent| &self.ops.ops[one.other].name;
        let order = |a: &Adjacent, b: &Adjacent| {
            let by_name = || natural_order(name(a), name(b));
            rank(a).cmp(&rank(b)).then_with(by_name).then(tensor(a).cmp(&tensor(b)))
        };
        if all.len() > MAX_ROWS {
            all.select_nth_unstable_by(MAX_ROWS, order);
        }
        let shown = all.len().min(MAX_ROWS);
        all[..shown].sort_by(order);
        self.rows(at, &all)
    }

    fn rows(&self, at: NodeId, adjacent: &[Adjacent]) -> Neighbours {
        let row = |&Adjacent { other, source, edge }: &Adjacent| {
            let (op, node) = (&self.ops.ops[other], self.tree.node_of(other));
            let embedded = self.tree.is_embedded(other);
            let mut name = match op.role {
                Role::Weight if embedded => self.ops.weight_name(other).into(),
                _ if !op.anonymous => op.name.clone(),
                _ if embedded => op.op_type.clone(),
                _ if self.ops.tag_rules.dotted => self.user_name(node).into(),
                _ => self.title_path(node),
            };
            if other == source && (1..UNKNOWN_PORT).contains(&edge.port) {
                name += &format!(":{}", edge.port);
            }
            let has_value = embedded && other == source && op.role != Role::Weight;
            let note = match edge.control {
                _ if has_value && !op.value.is_empty() => op.value.clone(),
                true => String::new(),
                false => self.ops.ops[source].describe_output(edge.port),
            };
            let is_elsewhere = node != at && (!embedded || other != source);
            let id = is_elsewhere.then(|| self.tree[node].id.clone());
            Neighbour { id, name, note, control: edge.control }
        };
        Neighbours {
            shown: adjacent.iter().take(MAX_ROWS).map(row).collect(),
            total: adjacent.len(),
        }
    }

    /// Such as `encoder/layer_0/MatMul`.
    fn title_path(&self, node: NodeId) -> String {
        let scopes =
            self.tree.ancestors(node).filter(|&scope| self.tree[scope].kind == Kind::Scope);
        let mut titles: Vec<&str> =
            [node].into_iter().chain(scopes).map(|node| self.tree[node].title()).collect();
        titles.reverse();
        titles.join("/")
    }
}
