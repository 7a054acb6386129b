//! Finds the plumbing in a graph that PyTorch traced, where arguments outnumber the real ops.

use scopeboard_writer::proto::Attr;

use super::wire;
use crate::graph::ops::{Attribute, Dialect, Op, OpGraph, OpId, Role};
use crate::graph::words::shorten;

/// The value of an argument that is worked out from the sizes of tensors.
const COMPUTED: &str = "n";

pub fn wrote(graph: &OpGraph) -> bool {
    let is_torch = |op: &Op| op.op_type.starts_with("aten::") || op.op_type.starts_with("prim::");
    graph.ops.node_weights().any(|op| op.op_type == "IO Node" || is_torch(op))
}

pub fn assign_roles(graph: &mut OpGraph) {
    graph.dialect = Dialect::PyTorch;
    for id in graph.flow_order() {
        let (role, value) = classify(graph, id);
        let op = &mut graph.ops[id];
        (op.role, op.value) = (role, shorten(&value, 24));
        if printed_attributes(op).is_some_and(|text| text == "{}") {
            op.attributes.retain(|(key, _)| key != "attr");
        }
    }
}

/// The op's sources must have their roles already.
fn classify(graph: &OpGraph, id: OpId) -> (Role, String) {
    use petgraph::visit::EdgeRef;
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
