//! Interprets a graph that PyTorch traced. Its scopes are named like `Conv2d[conv1]`, its ops are
//! named by number, and most of its ops only prepare arguments.

mod arguments;
mod callees;
mod calls;
mod modules;
mod outputs;
mod scope_names;
mod sizes;

use foldhash::HashMap;
use petgraph::visit::EdgeRef;
use scopeboard_writer::proto::Attr;

use super::wire;
use crate::Error;
use crate::import::names::{self, OUTPUT_SUFFIXES, WRAPPER_MODULES};
use crate::ops::{Op, OpGraph, OpId, PathStart, Role, TagRules, TypeDisplay};
use crate::text::shorten;

/// The value of an argument that is worked out from the sizes of tensors.
const COMPUTED: &str = "n";
/// The type of an op that gets a parameter or a buffer from its module.
const GET_ATTR: &str = "prim::GetAttr";
const TERMINAL: &str = "IO Node";

/// The position of each node in the file, by name.
pub(super) struct FileOrder(HashMap<String, usize>);

impl FileOrder {
    /// `None` unless PyTorch wrote the nodes.
    pub(super) fn of(nodes: &[wire::Node]) -> Option<Self> {
        let is_torch =
            |op: &str| op == TERMINAL || op.starts_with("aten::") || op.starts_with("prim::");
        let positions = nodes.iter().enumerate().map(|(at, node)| (node.name.clone(), at));
        nodes.iter().any(|node| is_torch(&node.op)).then(|| Self(positions.collect()))
    }

    /// The ops as they ran, unless another tool has reordered the file. Outputs are logged first.
    fn execution(&self, graph: &OpGraph) -> Option<Vec<OpId>> {
        let position = |op: &Op| (is_output(op), self.0.get(&op.name).copied());
        let positions: Vec<_> = graph.ops.node_weights().map(position).collect();
        let mut order: Vec<OpId> = graph.ops.node_indices().collect();
        order.sort_by_key(|op| positions[op.index()]);
        let mut edges = graph.ops.edge_references();
        edges
            .all(|e| positions[e.source().index()] < positions[e.target().index()])
            .then_some(order)
    }
}

/// Whether the op takes a module or packed weights, for which PyTorch logs no node.
pub(super) fn takes_objects(op_type: &str) -> bool {
    matches!(op_type, GET_ATTR | "prim::SetAttr" | "prim::CallMethod" | "prim::CallFunction")
        || op_type.starts_with("quantized::")
        || op_type.starts_with("aten::quantized_")
}

fn is_output(op: &Op) -> bool {
    op.op_type == TERMINAL && op.name.starts_with("output/")
}

pub(super) fn interpret(graph: &mut OpGraph, file_order: &FileOrder) -> Result<(), Error> {
    names::assign_modules(graph, scope_names::module)?;
    let execution = file_order.execution(graph);
    let ordered = execution.is_some();
    let order = execution.unwrap_or_else(|| graph.flow_order());
    let order = outputs::join(graph, &order);
    let flow = graph.flow_order();
    for &id in &flow {
        let (role, value) = classify(graph, id);
        let op = &mut graph.ops[id];
        (op.role, op.value) = (role, shorten(&value, 24));
        (op.anonymous, op.terminal) = (true, matches!(role, Role::Input | Role::Output));
        (op.label, op.type_display) = (Some(label(op).into()), TypeDisplay::Hidden);
        if printed_attributes(op).is_some_and(|text| text == "{}") {
            op.attributes.retain(|attribute| &*attribute.name != "attr");
        }
    }
    arguments::name_arguments(graph, &order);
    sizes::infer(graph);
    modules::recover(graph, &order, ordered);
    modules::split_calls(graph, &flow);
    graph.execution = Some(order);
    graph.stem = Some(scope_names::stem);
    graph.tag_rules = TagRules {
        path_start: PathStart::InsideModel,
        dotted: true,
        ignored_names: WRAPPER_MODULES,
        ignored_suffixes: OUTPUT_SUFFIXES,
        ..TagRules::default()
    };
    Ok(())
}

/// PyTorch names values, often by a bare number, so most ops are labelled with their type.
fn label(op: &Op) -> &str {
    match op.role {
        Role::Weight => &op.value,
        Role::Input | Role::Output => {
            let name = op.short_name().strip_suffix(".1").unwrap_or(op.short_name());
            if name.parse::<u64>().is_ok() { &op.name } else { name }
        }
        _ => op.op_type.rsplit("::").next().unwrap_or("").trim_matches('_'),
    }
}

/// An op's role and value. Its sources must be classified already.
fn classify(graph: &OpGraph, id: OpId) -> (Role, String) {
    let op = &graph.ops[id];
    let sources: Vec<&Op> = graph.inputs(id).iter().map(|edge| &graph.ops[edge.source()]).collect();
    let only_arguments = sources.iter().all(|source| source.role == Role::Argument);
    match &*op.op_type {
        _ if is_output(op) => (Role::Output, String::new()),
        TERMINAL => (Role::Input, "input".into()),
        "prim::Constant" => (Role::Argument, sole_attribute(op).unwrap_or_else(|| "None".into())),
        GET_ATTR => (Role::Weight, sole_attribute(op).unwrap_or_else(|| op.short_name().into())),
        "aten::size" | "aten::dim" | "aten::numel" => (Role::Argument, COMPUTED.into()),
        "prim::ListConstruct" | "prim::TupleConstruct" if only_arguments => {
            let items: Vec<&str> = sources.iter().map(|source| &*source.value).collect();
            (Role::Argument, format!("[{}]", items.join(", ")))
        }
        "prim::ListConstruct" if sources.iter().all(|source| source.role == Role::Weight) => {
            (Role::Weight, "weights".into())
        }
        _ if only_arguments
            && sources.iter().any(|source| source.value == COMPUTED)
            && op.shape(0).is_none_or(|shape| shape.sizes.is_empty()) =>
        {
            (Role::Argument, COMPUTED.into())
        }
        _ => (Role::Compute, String::new()),
    }
}

/// PyTorch fingerprints all attributes into one string, such as `{ value : 1}`.
fn printed_attributes(op: &Op) -> Option<String> {
    let Attr::S(text) = wire::decode(op.attribute("attr")?.bytes())? else { return None };
    String::from_utf8(text).ok()
}

fn sole_attribute(op: &Op) -> Option<String> {
    let text = printed_attributes(op)?;
    Some(text.split_once(':')?.1.strip_suffix('}')?.trim().to_owned())
}
