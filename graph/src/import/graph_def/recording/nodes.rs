//! What one node of a recording means.

use petgraph::visit::EdgeRef;

use super::super::wire::Node;
use super::scopes::Scopes;
use super::values::{argument, attribute, list};
use crate::Error;
use crate::import::op_kinds::is_torch_convolution;
use crate::import::torch::{self, name_in, weight_op};
use crate::ops::{
    Attribute, DType, ModuleId, Op, OpGraph, OpId, Role, SourceLine, TypeDisplay, Weight,
};
use crate::text::shorten;

const MAX_ERROR: usize = 1000;
const MAX_CODE: usize = 200;
const MAX_OPERAND: usize = 24;
/// The most elements of a tensor that gets no box.
const MAX_LITERAL: u64 = 8;

/// The op for `node`. The one at `id` has only its shapes and its edges so far.
pub(super) fn op<'a>(
    graph: &mut OpGraph,
    id: OpId,
    node: &'a Node,
    scopes: &mut Scopes<'a>,
) -> Result<Op, Error> {
    let (scope, name) = node.name.rsplit_once('/').unwrap_or(("", &node.name));
    let plain = Op {
        shapes: std::mem::take(&mut graph.ops[id].shapes),
        dtypes: node.texts("_dtypes").iter().map(|name| dtype(name)).collect(),
        type_display: TypeDisplay::Hidden,
        ..Op::default()
    };
    if matches!(&*node.op, "Input" | "Output") {
        return Ok(terminal(node, plain));
    }
    let module = scopes.module(&mut graph.modules, scope)?;
    let op = match &*node.op {
        "Parameter" | "Buffer" | "Constant" => stored(graph, module, node, &plain),
        "Module" => Op {
            op_type: "module".into(),
            label: Some("no weights".into()),
            anonymous: true,
            uncounted: true,
            ..plain
        },
        _ => call(graph, id, node, plain),
    };
    let name = name_in(&graph.modules, module, name);
    Ok(Op { name, module, device: node.device.clone(), ..op })
}

fn dtype(name: &str) -> DType {
    torch::dtypes().map(|(_, known)| known).find(|&known| known == name).unwrap_or_default()
}

fn terminal(node: &Node, plain: Op) -> Op {
    // The items of a tuple are named by their positions alone.
    let is_item = |(_, name): &(&str, &str)| name.starts_with(|c: char| c.is_ascii_digit());
    let item = node.name.split_once('/').filter(is_item);
    Op {
        name: node.name.clone(),
        label: item.map(|(whole, name)| format!("{whole}.{name}").into()),
        op_type: node.op.to_lowercase(),
        role: if node.op == "Input" { Role::Input } else { Role::Output },
        terminal: true,
        uncounted: true,
        ..plain
    }
}

fn stored(graph: &OpGraph, module: ModuleId, node: &Node, plain: &Op) -> Op {
    let own = node.text("_name").filter(|name| !name.is_empty());
    let names: Vec<String> = own.into_iter().chain(node.texts("_aliases")).collect();
    // It is named from its scope on, or from the model on if another module owns it.
    let path = graph.modules[module].path.as_deref();
    let inner = names.iter().find_map(|name| name.strip_prefix(path?)?.strip_prefix('.'));
    let value = inner.or(names.first().map(String::as_str)).unwrap_or("constant").to_owned();
    let buffer = node.op != "Parameter";
    let op = weight_op(Weight {
        full_names: names.into_iter().map(Into::into).collect(),
        shape: plain.shape(0).cloned(),
        dtype: plain.dtypes.first().copied().unwrap_or_default(),
        trainable: node.flag("_trainable").filter(|_| !buffer),
        buffer,
        ..Weight::default()
    });
    Op { op_type: node.op.to_lowercase(), label: Some(value.as_str().into()), value, ..op }
}

fn call(graph: &OpGraph, id: OpId, node: &Node, plain: Op) -> Op {
    let own = node.attrs.iter().filter(|entry| !entry.key.starts_with('_'));
    let mut op = Op {
        op_type: node.op.clone(),
        label: Some(node.op.as_str().into()),
        anonymous: true,
        attributes: own.filter_map(argument).collect(),
        multiply_adds: node.number("_multiply_adds").unwrap_or(0),
        source_line: source_line(node).map(Box::new),
        error: node.text("_error").map(|error| one_line(&error).into()),
        ..plain
    };
    if is_torch_convolution(&op) && op.attribute("kernel_size").is_none() {
        op.attributes.extend(kernel_size(graph, id));
    }
    op.attributes.sort_by(|a, b| a.name.cmp(&b.name));
    if is_literal(&op, node) {
        op.role = Role::Argument;
        op.value = format!("tensor {}", op.describe_shapes());
    } else {
        op.value = shorten(&operand(&op).unwrap_or_default(), MAX_OPERAND);
    }
    op
}

/// Such as `torch.tensor(0.5)`, which is drawn beside the op that takes it.
fn is_literal(op: &Op, node: &Node) -> bool {
    let is_small = op.shape(0).is_some_and(|shape| shape.elements() <= MAX_LITERAL);
    op.op_type == "tensor" && node.inputs.is_empty() && is_small
}

/// What a plain op does its work with: an index, a number, a type or two axes.
fn operand(op: &Op) -> Option<String> {
    let value = |name| op.attribute(name).map(Attribute::describe);
    match &*op.op_type {
        "to" | "type" => value("dtype"),
        "transpose" => Some(format!("axes {},{}", value("dim0")?, value("dim1")?)),
        _ => ["index", "other", "exponent"].into_iter().find_map(value),
    }
}

fn one_line(text: &str) -> String {
    shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), MAX_ERROR)
}

fn source_line(node: &Node) -> Option<SourceLine> {
    let place = node.text("_source")?;
    let (file, line) = place.rsplit_once(':')?;
    let code = shorten(node.text("_code").unwrap_or_default().trim(), MAX_CODE);
    Some(SourceLine { file: shorten(file, MAX_CODE), line: line.parse().ok()?, code })
}

/// A convolution's second operand is its weight.
fn kernel_size(graph: &OpGraph, id: OpId) -> Option<Attribute> {
    let weight = *graph.inputs(id).get(1)?;
    let sizes = graph.ops[weight.source()].shape(weight.weight().port)?.sizes.get(2..)?;
    Some(attribute("kernel_size", list(sizes.iter().take(8).map(i64::to_string))))
}
