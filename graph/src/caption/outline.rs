//! The text in the plain outline. Users have committed outlines, so this text does not change.

use petgraph::visit::EdgeRef;

use super::sizes::sizes;
use super::{Caption, MAX_LABEL, embedded_lines, joined};
use crate::Graph;
use crate::ops::{Op, OpId, Role, TypeDisplay};
use crate::text::{count, shorten, unnumbered};
use crate::tree::{Kind, Node, NodeId};

const MAX_DETAIL: usize = 56;
const MAX_EMBEDDED_TEXT: usize = 24;

impl Caption {
    pub(crate) fn outline(graph: &Graph, id: NodeId, open: bool) -> Self {
        let node = &graph.tree[id];
        let (detail, arguments) = match node.kind {
            Kind::Op(op) => (op_detail(node, &graph.ops.ops[op]), arguments(graph, op, |_| true)),
            _ => (scope_detail(graph, node, &node.class), Vec::new()),
        };
        let summaries =
            node.summaries.iter().filter(|_| !open).map(|&op| graph.ops.ops[op].short_name());
        Self {
            label: shorten(&node.label, MAX_LABEL),
            detail: shorten(&detail, MAX_DETAIL),
            arguments,
            summaries: embedded_lines(&summaries.collect::<Vec<_>>(), MAX_EMBEDDED_TEXT),
            error: Vec::new(),
        }
    }
}

/// An op's type, and then its shape, its value or the names of its weights.
pub(super) fn op_detail(node: &Node, op: &Op) -> String {
    let value = match op.role {
        Role::Variable if op.parameters() > 0 => {
            op.shape(0).filter(|shape| !shape.sizes.is_empty()).map(|s| s.to_string())
        }
        Role::Weight => (op.weights.first().filter(|weight| !weight.dtype.is_empty()))
            .and_then(|weight| Some(format!("{} {}", weight.dtype, weight.shape.as_ref()?))),
        _ if op.value.is_empty() => {
            Some(op.weights.iter().map(|weight| &*weight.name).collect::<Vec<_>>().join(", "))
        }
        _ => Some(op.value.clone()),
    };
    joined([shown_type(node, op), &value.unwrap_or_default()])
}

pub(super) fn shown_type<'a>(node: &Node, op: &'a Op) -> &'a str {
    match op.type_display {
        TypeDisplay::Hidden => "",
        TypeDisplay::InLabel if node.label == op.label() => "",
        _ => &op.op_type,
    }
}

pub(super) fn scope_detail(graph: &Graph, node: &Node, class: &str) -> String {
    let ops = match node.totals.ops + node.totals.inlined {
        0 if graph.ops.recorded && !is_unused(graph, node) => String::new(),
        0 if is_unused(graph, node) => "unused".into(),
        // They say more about its size, and there is no room for both.
        _ if node.totals.multiply_adds > 0 => String::new(),
        ops => count(ops, graph.ops.noun()),
    };
    // A class such as "7 × Add" gives the count already.
    let is_counted = node.children.iter().all(|&child| graph.tree[child].kind != Kind::Scope)
        && node.kind == Kind::Stack
        && node.class.contains('×');
    let class = if class == unnumbered(&node.label) { "" } else { class };
    joined([class, if is_counted { "" } else { &ops }, &sizes(node, false)])
}

/// Whether a node of a model file has only weights that no op takes.
pub(super) fn is_unused(graph: &Graph, node: &Node) -> bool {
    let Graph { tree, ops, .. } = graph;
    let inner = node.children.iter().flat_map(|&child| tree.subtree(child)).map(|id| &tree[id]);
    let is_idle = |node: &Node| match node.kind {
        Kind::Op(op) => ops.is_unused_weight(op),
        _ => true,
    };
    ops.whole_model
        && !ops.is_list()
        && !node.uncalled
        && [node].into_iter().chain(inner).all(is_idle)
}

/// The arguments to list beside an op. If it has weights, only those are listed.
pub(super) fn arguments(graph: &Graph, op: OpId, keep: fn(&Op) -> bool) -> Vec<String> {
    let sources = graph.ops.inputs(op).into_iter().map(|edge| edge.source());
    let embedded = sources.filter(|&op| graph.tree.is_embedded(op)).map(|op| &graph.ops.ops[op]);
    let mut embedded: Vec<&Op> =
        embedded.filter(|op| op.role != Role::Summary && keep(op)).collect();
    if embedded.iter().any(|op| op.role == Role::Weight) {
        embedded.retain(|op| op.role == Role::Weight);
    }
    let texts =
        embedded.iter().map(|op| if op.value.is_empty() { op.short_name() } else { &op.value });
    embedded_lines(&texts.collect::<Vec<_>>(), MAX_EMBEDDED_TEXT)
}
