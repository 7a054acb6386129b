//! The text in the drawing, which adds the shapes of weights and the telling attributes.

use petgraph::visit::EdgeRef;

use super::outline::{arguments, is_unused, op_detail, scope_detail, shown_type};
use super::sizes::{cost, sizes};
use super::{Caption, MAX_EMBEDDED, MAX_LABEL, embedded_lines, joined};
use crate::Graph;
use crate::import::key_attributes;
use crate::ops::{Op, OpId, Role, Shape, Weight};
use crate::picture::metrics::SMALL_SIZE;
use crate::text::{count, shorten, unnumbered, wrap};
use crate::tree::{Folding, Kind, Node, NodeId};

const MAX_DETAIL: usize = 72;
const MAX_RECORDED_DETAIL: usize = 100;
/// The most characters of an error that are drawn, and the width of its lines in pixels.
const MAX_ERROR: usize = 240;
const ERROR_WIDTH: i32 = 280;
const MAX_WEIGHT_NAME: usize = 16;
const MAX_RECORDED_NAME: usize = 26;
const MAX_WEIGHT_TEXT: usize = 40;
/// A scope with more ops than this is not one layer.
const MAX_LAYER_OPS: usize = 16;

impl Caption {
    pub(crate) fn new(graph: &Graph, id: NodeId, open: bool) -> Self {
        let node = &graph.tree[id];
        let mut caption = Self::outline(graph, id, open);
        caption.label = shorten(node.title(), MAX_LABEL);
        let (detail, weights) = match (node.kind, layer_ops(graph, node)) {
            (Kind::Op(op), _) if is_unused(graph, node) => {
                (joined(["unused", &op_text(node, &graph.ops.ops[op])]), Vec::new())
            }
            (Kind::Op(op), _) => (
                joined([&*op_text(node, &graph.ops.ops[op]), &op_sizes(node)]),
                weights_of(graph, op),
            ),
            (_, Some(ops)) if !open => (
                layer_text(graph, id, &ops),
                ops.iter().flat_map(|&op| layer_weights(graph, op)).collect(),
            ),
            _ if open => (scope_detail(graph, node, &graph.class(id)), Vec::new()),
            _ => (scope_text(graph, id), Vec::new()),
        };
        caption.detail =
            shorten(&detail, if graph.ops.recorded { MAX_RECORDED_DETAIL } else { MAX_DETAIL });
        if let Kind::Op(op) = node.kind {
            caption.error = error_lines(graph, op);
        }
        if graph.ops.is_list() {
            // A list has room across, and its boxes line up better with nothing beside them.
            let weights = embedded_lines(&weights, MAX_WEIGHT_TEXT);
            caption.detail = joined(weights.iter().chain([&caption.detail]).map(String::as_str));
        } else if !weights.is_empty() {
            caption.arguments = embedded_lines(&weights, MAX_WEIGHT_TEXT);
        } else if let Kind::Op(op) = node.kind
            && graph.ops.ops[op].anonymous
        {
            caption.arguments = unnamed_arguments(graph, op);
        }
        caption
    }
}

fn error_lines(graph: &Graph, id: OpId) -> Vec<String> {
    let op = &graph.ops.ops[id];
    let Some(error) = &op.error else { return Vec::new() };
    let inputs = Some(graph.ops.describe_inputs(id)).filter(|inputs| !inputs.is_empty());
    let texts = [
        Some(shorten(error, MAX_ERROR)),
        inputs.map(|inputs| format!("Inputs: {inputs}")),
        op.source_line.as_ref().map(|source| format!("At {}", source.place())),
    ];
    texts.into_iter().flatten().flat_map(|text| wrap(&text, SMALL_SIZE, ERROR_WIDTH)).collect()
}

/// An op's weights are listed beside it, so their number is left out.
fn op_sizes(node: &Node) -> String {
    let frozen = match node.totals.frozen {
        0 => "",
        frozen if frozen < node.totals.parameters => "partly frozen",
        _ => "frozen",
    };
    joined([frozen, if node.shares_weights { "shared weights" } else { "" }, &cost(node)])
}

/// The arguments that are not among an op's attributes. A trace passes every option as a bare
/// number, so a long list is left to the details panel.
fn unnamed_arguments(graph: &Graph, op: OpId) -> Vec<String> {
    let lines = arguments(graph, op, |argument| !argument.in_attribute);
    if lines.len() < MAX_EMBEDDED { lines } else { Vec::new() }
}

fn attributes(op: &Op) -> String {
    let texts: Vec<String> =
        key_attributes(op).iter().map(|(name, value)| format!("{name} {value}")).collect();
    joined(texts.iter().map(String::as_str))
}

/// Such weights are listed beside the op. The mere names of weights stay on its box.
fn holds_sized_weights(op: &Op) -> bool {
    op.role == Role::Compute && op.weights.iter().any(|weight| weight.shape.is_some())
}

fn op_text(node: &Node, op: &Op) -> String {
    match (op.role, &op.weights[..]) {
        (Role::Weight, [Weight { shape: Some(shape), dtype, .. }]) => {
            joined([&shape.to_string(), *dtype])
        }
        _ if holds_sized_weights(op) => joined([shown_type(node, op), &op.value, &attributes(op)]),
        _ => joined([&*op_detail(node, op), &attributes(op)]),
    }
}

fn heads(node: &Node) -> String {
    node.heads.map(|heads| count(heads as usize, "head")).unwrap_or_default()
}

fn scope_text(graph: &Graph, id: NodeId) -> String {
    let node = &graph.tree[id];
    match node.folding {
        Folding::Auxiliary => count(node.totals.ops + node.totals.inlined, graph.ops.noun()),
        _ => joined([&*scope_detail(graph, node, &graph.class(id)), &heads(node)]),
    }
}

/// The drawn ops of a module or group that is one layer: it holds no other module, and few ops.
fn layer_ops(graph: &Graph, node: &Node) -> Option<Vec<OpId>> {
    let children = node.children.iter().map(|&child| &graph.tree[child]);
    let ops =
        children.filter(|child| child.auxiliary.is_none() && !child.unused).map(
            |child| match child.kind {
                Kind::Op(op) => Some(op),
                _ => None,
            },
        );
    let mut ops: Vec<OpId> = ops.take(MAX_LAYER_OPS + 1).collect::<Option<_>>()?;
    ops.sort_by_key(|&op| graph.tree.depth(op));
    let weights = || ops.iter().map(|&op| layer_weights(graph, op).len()).sum();
    let is_layer = (1..=MAX_LAYER_OPS).contains(&ops.len())
        && (node.kind == Kind::Scope
            || (node.folding == Folding::Group && (1..=MAX_EMBEDDED).contains(&weights())));
    is_layer.then_some(ops)
}

/// A layer is described by its only op, or by the only op that has weights.
fn layer_text(graph: &Graph, id: NodeId, ops: &[OpId]) -> String {
    let (node, class) = (&graph.tree[id], graph.class(id));
    let weighted: Vec<OpId> =
        ops.iter().copied().filter(|&op| !layer_weights(graph, op).is_empty()).collect();
    let main = match (ops, &weighted[..]) {
        ([only], _) | (_, [only]) => Some(&graph.ops.ops[*only]),
        (_, []) => return scope_text(graph, id),
        _ => None,
    };
    let class = match main {
        _ if class == unnumbered(node.title()) => "",
        Some(op) if class.is_empty() && ops.len() == 1 && op.role == Role::Compute => {
            if op.anonymous { op.label() } else { &op.op_type }
        }
        _ => &class,
    };
    let stored = ops.iter().flat_map(|&op| &graph.ops.ops[op].weights).next();
    let attributes = main.map(attributes).unwrap_or_default();
    let says_heads = graph.ops.recorded && attributes.contains("heads");
    let text = joined([
        class,
        if is_unused(graph, node) { "unused" } else { "" },
        &attributes,
        &if says_heads { String::new() } else { heads(node) },
        &sizes(node, true),
        stored.map_or("", |weight| weight.dtype),
    ]);
    if text.is_empty() { scope_text(graph, id) } else { text }
}

/// The weights that an op brings to its layer. In a file of weights alone, the op is the weight.
fn layer_weights(graph: &Graph, id: OpId) -> Vec<String> {
    let op = &graph.ops.ops[id];
    if op.role == Role::Weight { vec![stored_text(op)] } else { weights_of(graph, id) }
}

/// Such as `weight 64×3×7×7`, for each weight that an op holds or takes.
fn weights_of(graph: &Graph, id: OpId) -> Vec<String> {
    let op = &graph.ops.ops[id];
    let sources = graph.ops.inputs(id).into_iter().map(|edge| edge.source());
    let taken = sources.filter(|&op| graph.tree.is_embedded(op)).map(|op| &graph.ops.ops[op]);
    let mut taken: Vec<&Op> = taken.filter(|op| op.role == Role::Weight).collect();
    // Only the first few are drawn, and a norm takes its running statistics first.
    taken.sort_by_key(|op| graph.ops.recorded && op.parameters() == 0);
    let taken = taken.into_iter().map(stored_text);
    let held = op.weights.iter().filter(|_| holds_sized_weights(op));
    held.map(|weight| weight_text(&weight.name, weight.shape.as_ref(), MAX_WEIGHT_NAME))
        .chain(taken)
        .collect()
}

fn stored_text(op: &Op) -> String {
    let name = if op.value.is_empty() { op.label() } else { &op.value };
    let shape = op.weights.first().and_then(|weight| weight.shape.as_ref()).or(op.shape(0));
    let is_users = op.full_names().next().is_some();
    weight_text(name, shape, if is_users { MAX_RECORDED_NAME } else { MAX_WEIGHT_NAME })
}

fn weight_text(name: &str, shape: Option<&Shape>, length: usize) -> String {
    match shape {
        Some(shape) => format!("{} {shape}", shorten(name, length)),
        None => name.to_owned(),
    }
}
