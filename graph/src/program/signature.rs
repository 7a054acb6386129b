//! The inputs and outputs of a model file, where a caller may go by their order.

use crate::ops::{OpGraph, OpId, Role};

/// A signature of TensorFlow goes by names alone, and its ops keep their own types.
pub(super) fn is_positional(graph: &OpGraph, op: OpId) -> bool {
    let op = &graph.ops[op];
    graph.whole_model && op.terminal && matches!(&*op.op_type, "input" | "output")
}

/// The inputs or the outputs, in the order of the file.
pub(crate) fn positions(graph: &OpGraph, role: Role) -> Vec<OpId> {
    let all = graph.ops.node_indices();
    all.filter(|&op| graph.ops[op].role == role && is_positional(graph, op)).collect()
}

/// Such as `889`, `input.1` and `onnx::Gemm_0`, or `linear_3` after the node that gives it.
pub(crate) fn has_generated_name(graph: &OpGraph, op: OpId) -> bool {
    let name = graph.ops[op].short_name();
    let rest = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let names_it =
        |source: OpId| graph.ops[source].short_name().strip_prefix("node_") == Some(name);
    rest.is_empty() || rest.ends_with('.') || name.contains("::") || graph.sources(op).any(names_it)
}
