//! Finds the plumbing in a graph that PyTorch traced, where arguments outnumber the real ops.

use foldhash::HashMap;
use petgraph::visit::EdgeRef;
use scopeboard_writer::proto::Attr;

use super::wire;
use crate::ops::{Attribute, Dialect, Op, OpGraph, OpId, Role};
use crate::text::shorten;

/// The value of an argument that is worked out from the sizes of tensors.
const COMPUTED: &str = "n";

pub(super) fn wrote(graph: &OpGraph) -> bool {
    let is_torch = |op: &Op| op.op_type.starts_with("aten::") || op.op_type.starts_with("prim::");
    graph.ops.node_weights().any(|op| op.op_type == "IO Node" || is_torch(op))
}

pub(super) fn assign_roles(graph: &mut OpGraph) {
    graph.dialect = Dialect::PyTorch;
    let flow = graph.flow_order();
    for &id in &flow {
        let (role, value) = classify(graph, id);
        let op = &mut graph.ops[id];
        (op.role, op.value) = (role, shorten(&value, 24));
        if printed_attributes(op).is_some_and(|text| text == "{}") {
            op.attributes.retain(|(key, _)| key != "attr");
        }
    }
    number_calls(graph, &flow);
}

/// A `ReLU` that a block applies twice would draw as a loop. Where a module is a single op, each
/// of its ops is one call, and gets a box of its own.
fn number_calls(graph: &mut OpGraph, flow: &[OpId]) {
    let mut modules: HashMap<&str, Vec<OpId>> = HashMap::default();
    for &id in flow.iter().filter(|&&id| graph.ops[id].role == Role::Compute) {
        if let Some((module, _)) = graph.ops[id].name.rsplit_once('/') {
            modules.entry(module).or_default().push(id);
        }
    }
    modules.retain(|module, ops| {
        ops.len() > 1 && ops.iter().all(|&id| is_whole_module(module, &graph.ops[id]))
    });
    let calls: Vec<(OpId, u32)> =
        modules.into_values().flat_map(|ops| ops.into_iter().zip(0..)).collect();
    for (id, earlier_calls) in calls {
        graph.ops[id].earlier_calls = earlier_calls;
    }
}

/// The modules of `torch.nn` are named after their op: `MaxPool2d` after `aten::max_pool2d`.
fn is_whole_module(module: &str, op: &Op) -> bool {
    let class = module.rsplit('/').next().and_then(|last| last.split('[').next()).unwrap_or("");
    let (class, op_type) = (class.to_lowercase(), op.op_type.replace('_', ""));
    let Some(op_type) = op_type.strip_prefix("aten::") else { return false };
    let stem = class.trim_end_matches("1d").trim_end_matches("2d").trim_end_matches("3d");
    op_type == class || op_type == stem || (stem == "conv" && op_type == "convolution")
}

/// The op's sources must have their roles already.
fn classify(graph: &OpGraph, id: OpId) -> (Role, String) {
    let op = &graph.ops[id];
    let sources: Vec<&Op> = graph.inputs(id).iter().map(|edge| &graph.ops[edge.source()]).collect();
    let only_arguments = sources.iter().all(|source| source.role == Role::Argument);
    match &*op.op_type {
        "IO Node" if op.name.starts_with("output/") => (Role::Output, String::new()),
        "IO Node" => (Role::Input, String::new()),
        "prim::Constant" => (Role::Argument, sole_attribute(op).unwrap_or_else(|| "None".into())),
        "prim::GetAttr" => (Role::Weight, sole_attribute(op).unwrap_or_else(|| op.leaf().into())),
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
            && op.shape(0).is_none_or(|shape| shape.0.is_empty()) =>
        {
            (Role::Argument, COMPUTED.into())
        }
        _ => (Role::Compute, String::new()),
    }
}

/// PyTorch prints all attributes into one string, such as `{ value : 1}`.
fn printed_attributes(op: &Op) -> Option<String> {
    let (_, Attribute::Encoded(bytes)) = op.attributes.iter().find(|(key, _)| key == "attr")?
    else {
        return None;
    };
    let Attr::S(text) = wire::decode(bytes)? else { return None };
    String::from_utf8(text).ok()
}

fn sole_attribute(op: &Op) -> Option<String> {
    let text = printed_attributes(op)?;
    Some(text.split_once(':')?.1.strip_suffix('}')?.trim().to_owned())
}
