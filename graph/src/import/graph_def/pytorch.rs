//! Interprets a graph that PyTorch traced. Its scopes are named like `Conv2d[conv1]`, its ops are
//! named by number, and most of its ops only prepare arguments.

use foldhash::HashMap;
use petgraph::visit::EdgeRef;
use scopeboard_writer::proto::Attr;

use super::wire;
use crate::Error;
use crate::import::names::{self, OUTPUT_SUFFIXES, WRAPPER_MODULES};
use crate::ops::{Module, ModuleId, Op, OpGraph, OpId, PathStart, Role, TagRules, TypeDisplay};
use crate::text::shorten;

/// The value of an argument that is worked out from the sizes of tensors.
const COMPUTED: &str = "n";

pub(super) fn wrote(graph: &OpGraph) -> bool {
    let is_torch = |op: &Op| op.op_type.starts_with("aten::") || op.op_type.starts_with("prim::");
    graph.ops.node_weights().any(|op| op.op_type == "IO Node" || is_torch(op))
}

pub(crate) fn interpret(graph: &mut OpGraph) -> Result<(), Error> {
    names::assign_modules(graph, module)?;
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
    split_calls(graph, &flow);
    graph.stem = Some(stem);
    graph.tag_rules = TagRules {
        path_start: PathStart::InsideModel,
        dotted: true,
        ignored_names: WRAPPER_MODULES,
        ignored_suffixes: OUTPUT_SUFFIXES,
        // A trace has no scope for a `ModuleList`, only for its items.
        lists_are_flattened: true,
        ..TagRules::default()
    };
    Ok(())
}

/// Splits `Conv2d[conv1]` into the class and the attribute's name or index.
fn class_and_attribute(scope: &str) -> Option<(&str, &str)> {
    scope.strip_suffix(']')?.split_once('[')
}

fn is_index(attribute: &str) -> bool {
    attribute.bytes().all(|byte| byte.is_ascii_digit())
}

/// An item of a list, such as `Linear[0]`, keeps its whole name as its label.
fn module(scope: &str) -> Module {
    let parts = class_and_attribute(scope);
    let named = parts.filter(|(_, attribute)| !is_index(attribute));
    Module {
        label: named.map(|(_, attribute)| attribute.into()),
        title: None,
        class: named.map_or("", |(class, _)| class).into(),
        name_in_tags: parts.map(|(_, attribute)| attribute.into()),
    }
}

/// `Linear[2]` becomes `Linear`, and `x.1` becomes `x`. `Sequential[net]` becomes `net`, because a
/// module that has a name stays the same module when its class changes.
fn stem(name: &str) -> String {
    let stem = match class_and_attribute(name) {
        Some((class, index)) if is_index(index) => class,
        Some((_, attribute)) => attribute,
        None => name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()),
    };
    stem.into()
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

/// A `ReLU` that a block applies twice would be drawn as a loop. So where a module is a single op,
/// each of its ops is taken to be one call, and gets a box of its own.
fn split_calls(graph: &mut OpGraph, flow: &[OpId]) {
    let mut by_module: HashMap<ModuleId, Vec<OpId>> = HashMap::default();
    for &id in flow.iter().filter(|&&id| graph.ops[id].role == Role::Compute) {
        by_module.entry(graph.ops[id].module).or_default().push(id);
    }
    by_module.retain(|&module, ops| {
        let scope = &graph.modules.place(module).name;
        module != ModuleId::ROOT
            && ops.len() > 1
            && ops.iter().all(|&id| is_whole_module(scope, &graph.ops[id]))
    });
    for (module, ops) in by_module {
        for (id, call) in ops.into_iter().zip(0..) {
            graph.ops[id].module = graph.modules.add_call(module, call);
        }
    }
}

/// The modules of `torch.nn` are named after their op: `MaxPool2d` after `aten::max_pool2d`.
fn is_whole_module(scope: &str, op: &Op) -> bool {
    let class = scope.split('[').next().unwrap_or("");
    let (class, op_type) = (class.to_lowercase(), op.op_type.replace('_', ""));
    let Some(op_type) = op_type.strip_prefix("aten::") else { return false };
    let stem = class.trim_end_matches("1d").trim_end_matches("2d").trim_end_matches("3d");
    op_type == class || op_type == stem || (stem == "conv" && op_type == "convolution")
}

/// An op's role and value. Its sources must be classified already.
fn classify(graph: &OpGraph, id: OpId) -> (Role, String) {
    let op = &graph.ops[id];
    let sources: Vec<&Op> = graph.inputs(id).iter().map(|edge| &graph.ops[edge.source()]).collect();
    let only_arguments = sources.iter().all(|source| source.role == Role::Argument);
    match &*op.op_type {
        "IO Node" if op.name.starts_with("output/") => (Role::Output, String::new()),
        "IO Node" => (Role::Input, "input".into()),
        "prim::Constant" => (Role::Argument, sole_attribute(op).unwrap_or_else(|| "None".into())),
        "prim::GetAttr" => {
            (Role::Weight, sole_attribute(op).unwrap_or_else(|| op.short_name().into()))
        }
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_stem_has_no_index_and_no_class_of_a_named_module() {
        let stems = ["Net", "Sequential[layer1]", "Linear[12]", "x.1"].map(super::stem);
        assert_eq!(stems, ["Net", "layer1", "Linear", "x"]);
    }
}
