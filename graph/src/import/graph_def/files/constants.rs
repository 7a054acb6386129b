//! Finds the constants that were variables before a graph was frozen.

use super::slim;
use crate::import::ModelFile;
use crate::import::constant_digests::{Reader, attribute};
use crate::ops::{OpGraph, OpId, Purpose, Role, Weight};

/// In a graph without variables, the weights are the large constants and all arrays of floats.
pub(super) fn mark_weights(graph: &mut OpGraph, file: &dyn ModelFile) {
    let mut reader = Reader::new(file);
    let is_frozen = graph.ops.node_weights().all(|op| op.role != Role::Variable);
    let mut constants = Vec::new();
    for id in graph.ops.node_indices() {
        let op = &mut graph.ops[id];
        let stored = slim::take_stored(op);
        let is_large = stored.as_ref().is_some_and(|stored| stored.left_out);
        if is_large {
            op.attributes.retain(|attribute| &*attribute.name != "value");
        }
        if op.op_type != "Const" {
            continue;
        }
        let (shape, dtype) = (op.shape(0).cloned(), super::dtype(op));
        let is_array = shape.as_ref().is_some_and(|shape| !shape.sizes.is_empty());
        if is_large || (is_frozen && is_array && dtype.contains("float")) {
            let location = stored.map(|stored| stored.location());
            if !is_frozen || matches!(dtype, "int32" | "int64" | "bool" | "string") {
                op.attributes
                    .extend(location.as_ref().and_then(|at| reader.digest(at)).map(attribute));
            }
            op.dtypes = vec![dtype];
            op.weights =
                vec![Weight { shape, dtype, location, buffer: !is_frozen, ..Weight::default() }];
            constants.push(id);
        }
    }
    if is_frozen {
        drop_ordering_of_reads(graph);
        constants.into_iter().for_each(|constant| embed(graph, constant));
    }
}

/// TensorFlow 2 has a `NoOp` wait for every read of a variable, which means nothing once it is frozen.
fn drop_ordering_of_reads(graph: &mut OpGraph) {
    let is_read =
        |op: OpId| graph.ops[op].op_type == "Identity" || graph.ops[op].op_type == "Const";
    let waits = |&op: &OpId| graph.ops[op].op_type == "NoOp" && graph.sources(op).all(is_read);
    let waiting: Vec<OpId> = graph.ops.node_indices().filter(waits).collect();
    waiting.into_iter().for_each(|op| graph.ops[op].purpose = Purpose::Housekeeping);
    graph.ops.retain_edges(|ops, edge| {
        let (from, to) = ops.edge_endpoints(edge).expect("the edge is in the graph");
        let is_ordering = [from, to]
            .iter()
            .any(|&op| ops[op].op_type == "NoOp" && ops[op].purpose == Purpose::Housekeeping);
        !is_ordering
    });
}

/// Draws a weight beside the ops that use it. If they take it through ops of the type `Identity`,
/// which were the variable's reads, those stand for it, and the first holds it.
fn embed(graph: &mut OpGraph, constant: OpId) {
    let op = &graph.ops[constant];
    let is_unnamed = op.name.contains("ReadVariableOp") || op.short_name().starts_with("unknown");
    let name = if is_unnamed { "weight" } else { op.short_name() }.to_owned();
    let is_read =
        |&op: &OpId| graph.ops[op].op_type == "Identity" && graph.consumers(op).next().is_some();
    let mut reads: Vec<OpId> = graph.consumers(constant).collect();
    reads.sort_unstable();
    if reads.is_empty() || !reads.iter().all(is_read) {
        (graph.ops[constant].role, graph.ops[constant].value) = (Role::Weight, name);
        return;
    }
    for read in reads {
        let (constant, read) = graph.ops.index_twice_mut(constant, read);
        read.weights.append(&mut constant.weights);
        (read.shapes, read.dtypes) = (constant.shapes.clone(), constant.dtypes.clone());
        (constant.role, read.role, read.value) = (Role::Argument, Role::Weight, name.clone());
    }
}
