//! Interprets a graph that TensorFlow or the engine wrote: roles, labels, literals and summaries.

use foldhash::HashSet;

use super::{attributes, housekeeping};
use crate::Error;
use crate::import::names::{self, OUTPUT_SUFFIXES};
use crate::ops::{OpGraph, OpId, Role, TagRules, TypeDisplay};
use crate::text::unnumbered;

/// The names of the constants that TensorFlow creates implicitly.
const AUTOMATIC_NAMES: [&str; 10] = [
    "Const",
    "Constant",
    "HostConst",
    "zeros",
    "ones",
    "zeros_like",
    "ones_like",
    "Shape",
    "Rank",
    "Size",
];

pub(super) fn role(op_type: &str) -> Role {
    match op_type {
        "Const" | "HostConst" | "Constant" => Role::Constant,
        "Placeholder" | "PlaceholderV2" | "PlaceholderWithDefault" => Role::Input,
        "Variable" | "VariableV2" | "VarHandleOp" => Role::Variable,
        "MergeSummary" | "Summary" => Role::Compute,
        _ if op_type.trim_end_matches("V2").ends_with("Summary") => Role::Summary,
        _ => Role::Compute,
    }
}

pub(crate) fn interpret(graph: &mut OpGraph) -> Result<(), Error> {
    names::assign_numbered_names(graph)?;
    mark_literals(graph);
    housekeeping::assign_purposes(graph);
    for id in graph.ops.node_indices() {
        if graph.ops[id].role == Role::Summary {
            let tag = graph.sources(id).find_map(|op| attributes::sole_string(&graph.ops[op]));
            graph.ops[id].tag = tag.map(Into::into);
        }
        // An op that the user did not name is named after its type: `add_1` is an `AddV2`.
        let op = &mut graph.ops[id];
        if unnumbered(op.short_name()).eq_ignore_ascii_case(op.op_type.trim_end_matches("V2")) {
            op.type_display = TypeDisplay::InLabel;
        }
    }
    graph.tag_rules = TagRules {
        ignored_suffixes: OUTPUT_SUFFIXES,
        needs_parameters: true,
        match_prefix: true,
        // TensorFlow 1 adds `/image` or `/image/0` to an image summary's tag.
        summary_suffix: Some("/image"),
        ..TagRules::default()
    };
    Ok(())
}

/// Turns each constant that the user did not name into an argument.
fn mark_literals(graph: &mut OpGraph) {
    let constants = graph.ops.node_indices().filter(|&op| graph.ops[op].role == Role::Constant);
    let owners = constants.clone().filter_map(|op| Some(graph.ops[op].name.rsplit_once('/')?.0));
    let owners: HashSet<&str> = owners.collect();
    let names = graph.ops.node_weights().map(|op| &*op.name);
    let names: HashSet<&str> = names.filter(|name| owners.contains(name)).collect();
    let literals: Vec<OpId> = constants.filter(|&op| is_literal(graph, op, &names)).collect();
    for op in literals {
        graph.ops[op].role = Role::Argument;
    }
}

/// A Python value becomes a constant under the name of the op that it was passed to: `add/y`.
fn is_literal(graph: &OpGraph, constant: OpId, names: &HashSet<&str>) -> bool {
    let op = &graph.ops[constant];
    let passed_to = |owner: &str| {
        names.contains(owner)
            && graph.consumers(constant).any(|consumer| {
                let rest = graph.ops[consumer].name.strip_prefix(owner);
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            })
    };
    AUTOMATIC_NAMES.contains(&unnumbered(op.short_name()))
        || op.name.rsplit_once('/').is_some_and(|(owner, _)| passed_to(owner))
}
