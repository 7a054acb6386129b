//! The text on a node and beside it.

use petgraph::visit::EdgeRef;

use super::Graph;
use super::ops::{Op, OpId, Role, TypeDisplay};
use super::text::{count, parameters, shorten, unnumbered};
use super::tree::{Kind, Node, NodeId};

const MAX_LABEL: usize = 40;
const MAX_DETAIL: usize = 56;
const MAX_EMBEDDED_TEXT: usize = 24;
/// The most embedded ops listed on each side of a node.
const MAX_EMBEDDED: usize = 3;

#[derive(Default)]
pub(crate) struct Caption {
    pub label: String,
    /// A second, smaller line, which may be empty.
    pub detail: String,
    /// The embedded ops on its left.
    pub arguments: Vec<String>,
    /// The embedded ops on its right.
    pub summaries: Vec<String>,
}

impl Caption {
    /// The text in the drawing.
    pub(crate) fn new(graph: &Graph, id: NodeId, open: bool) -> Self {
        let (node, mut caption) = (&graph.tree[id], Self::outline(graph, id, open));
        if node.title.is_some() && !node.children.is_empty() {
            caption.detail = shorten(&scope_detail(graph, node, &graph.class(id)), MAX_DETAIL);
        }
        Self { label: shorten(node.title(), MAX_LABEL), ..caption }
    }

    /// The text in the plain outline. Users have committed outlines, so this text does not change.
    pub(crate) fn outline(graph: &Graph, id: NodeId, open: bool) -> Self {
        let node = &graph.tree[id];
        let (detail, arguments) = match node.kind {
            Kind::Op(op) => (op_detail(node, &graph.ops.ops[op]), arguments(graph, op)),
            _ => (scope_detail(graph, node, &node.class), Vec::new()),
        };
        let summaries =
            node.summaries.iter().filter(|_| !open).map(|&op| graph.ops.ops[op].short_name());
        Self {
            label: shorten(&node.label, MAX_LABEL),
            detail: shorten(&detail, MAX_DETAIL),
            arguments,
            summaries: embedded_lines(summaries.collect()),
        }
    }
}

fn joined<const N: usize>(parts: [&str; N]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

/// An op's type, and then its shape, its value or the names of its weights.
fn op_detail(node: &Node, op: &Op) -> String {
    let op_type = match op.type_display {
        TypeDisplay::Hidden => "",
        TypeDisplay::InLabel if node.label == op.label() => "",
        _ => &op.op_type,
    };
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
    joined([op_type, &value.unwrap_or_default()])
}

fn scope_detail(graph: &Graph, node: &Node, class: &str) -> String {
    let ops = count(node.totals.ops + node.totals.inlined, graph.ops.noun());
    let parameters = (node.totals.parameters > 0).then(|| parameters(node.totals.parameters));
    // A class such as "7 × Add" gives the count already.
    let is_counted = node.children.iter().all(|&child| graph.tree[child].kind != Kind::Scope)
        && node.kind == Kind::Stack
        && node.class.contains('×');
    let class = if class == unnumbered(&node.label) { "" } else { class };
    joined([class, if is_counted { "" } else { &ops }, &parameters.unwrap_or_default()])
}

/// The arguments to list beside an op. If it has weights, only those are listed.
fn arguments(graph: &Graph, op: OpId) -> Vec<String> {
    let sources = graph.ops.inputs(op).into_iter().map(|edge| edge.source());
    let embedded = sources.filter(|&op| graph.tree.is_embedded(op)).map(|op| &graph.ops.ops[op]);
    let mut embedded: Vec<&Op> = embedded.filter(|op| op.role != Role::Summary).collect();
    if embedded.iter().any(|op| op.role == Role::Weight) {
        embedded.retain(|op| op.role == Role::Weight);
    }
    embedded_lines(
        embedded
            .iter()
            .map(|op| if op.value.is_empty() { op.short_name() } else { &op.value })
            .collect(),
    )
}

fn embedded_lines(texts: Vec<&str>) -> Vec<String> {
    let shown = if texts.len() > MAX_EMBEDDED { MAX_EMBEDDED - 1 } else { texts.len() };
    let rest = (shown < texts.len()).then(|| format!("{} more", texts.len() - shown));
    texts[..shown].iter().map(|text| shorten(text, MAX_EMBEDDED_TEXT)).chain(rest).collect()
}
