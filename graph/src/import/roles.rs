//! Tells TensorFlow's ops apart: inputs, variables, summaries, literals and named constants.

use foldhash::HashSet;

use crate::ops::{OpGraph, OpId, Role};
use crate::text::unnumbered;

/// What TensorFlow calls a constant that it makes by itself.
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

pub(super) fn of_type(op_type: &str) -> Role {
    match op_type {
        "Const" | "HostConst" | "Constant" => Role::Constant,
        "Placeholder" | "PlaceholderV2" | "PlaceholderWithDefault" => Role::Input,
        "Variable" | "VariableV2" | "VarHandleOp" => Role::Variable,
        "MergeSummary" | "Summary" => Role::Compute,
        _ if op_type.trim_end_matches("V2").ends_with("Summary") => Role::Summary,
        _ => Role::Compute,
    }
}

/// Turns each constant that the user did not name into an argument.
pub(super) fn assign(graph: &mut OpGraph) {
    let names: HashSet<&str> = graph.ops.node_weights().map(|op| &*op.name).collect();
    let constants = graph.ops.node_indices().filter(|&op| graph.ops[op].role == Role::Constant);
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
    AUTOMATIC_NAMES.contains(&unnumbered(op.leaf()))
        || op.name.rsplit_once('/').is_some_and(|(owner, _)| passed_to(owner))
}
