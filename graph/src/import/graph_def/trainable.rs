//! Finds out which of a TensorFlow graph's variables train. A `GraphDef` does not list them.

use petgraph::visit::EdgeRef;
use scopeboard_writer::proto::Attr;

use super::wire;
use crate::ops::{OpGraph, OpId, Purpose, Role};

/// If the graph has an optimizer, a variable trains if the optimizer writes to it. The engine also
/// marks the variables that are not trainable.
pub(super) fn mark(graph: &mut OpGraph) {
    let mut updated = vec![false; graph.ops.node_count()];
    for id in graph.ops.node_indices() {
        let op = &graph.ops[id];
        let writes = ["Apply", "Scatter", "AssignSub"].iter().any(|word| op.op_type.contains(word));
        if op.purpose == Purpose::Housekeeping && writes {
            written(graph, id).inspect(|variable| updated[variable.index()] = true);
        }
    }
    let has_optimizer = updated.contains(&true);
    for (op, updated) in graph.ops.node_weights_mut().zip(updated) {
        if op.role != Role::Variable || op.purpose == Purpose::Housekeeping {
            continue;
        }
        let marked = op.attribute("_trainable").and_then(|flag| wire::decode(flag.bytes()));
        let is_known = has_optimizer || marked == Some(Attr::B(false));
        for weight in &mut op.weights {
            weight.trainable = weight.trainable.or(is_known.then_some(updated));
        }
    }
}

/// The variable that an update takes first, which reaches it through any branches and loops.
fn written(graph: &OpGraph, update: OpId) -> Option<OpId> {
    const MAX_NESTING: usize = 16;
    let first_input = |&op: &OpId| Some(graph.inputs(op).first()?.source());
    let mut path = std::iter::successors(Some(update), first_input).take(MAX_NESTING);
    path.find(|&op| graph.ops[op].role == Role::Variable)
}
