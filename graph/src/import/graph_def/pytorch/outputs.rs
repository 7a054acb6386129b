//! Joins the nodes of an op with several outputs. PyTorch logs a copy of the op for each output.

use std::mem;

use foldhash::HashMap;
use petgraph::graph::DiGraph;
use petgraph::visit::EdgeRef;

use crate::ops::{Edge, Op, OpGraph, OpId};

const TWO_OUTPUTS: &str = "gru rnn_tanh rnn_relu lstm_cell mode kthvalue topk sort cummax cummin \
    var_mean std_mean aminmax frexp histogram qr slogdet linalg_qr linalg_eig linalg_eigh \
    linalg_slogdet linalg_lu_factor linalg_inv_ex linalg_cholesky_ex triangular_solve geqrf \
    _native_multi_head_attention _pack_padded_sequence _pad_packed_sequence _unique native_dropout";
const THREE_OUTPUTS: &str = "lstm svd linalg_svd linalg_lu lu_unpack _unique2 unique_dim \
    unique_consecutive native_layer_norm native_batch_norm native_group_norm";

/// The most outputs of an op, if it is known to have several.
fn output_count(op_type: &str, inputs: usize) -> Option<usize> {
    let name = op_type.rsplit("::").next()?;
    let among = |names: &str| names.split(' ').any(|other| other == name);
    match name {
        "ListUnpack" | "TupleUnpack" | "ConstantChunk" | "PythonOp" => Some(usize::MAX),
        "embedding_bag" | "linalg_lstsq" => Some(4),
        // With a dimension and `keepdim`, these give the indices too.
        "max" | "min" | "median" | "nanmedian" => (inputs == 3).then_some(2),
        _ if name.ends_with("_with_indices") || name.contains("_max_pool") => Some(2),
        _ if among(TWO_OUTPUTS) => Some(2),
        _ => among(THREE_OUTPUTS).then_some(3),
    }
}

/// Where an op goes, and which output stands for it there.
#[derive(Clone, Copy)]
struct Target {
    op: OpId,
    port: u32,
}

/// `order` is a topological order, in which an op's outputs come in turn. Returns the new order.
pub(super) fn join(graph: &mut OpGraph, order: &[OpId]) -> Vec<OpId> {
    let mut targets: Vec<Target> =
        graph.ops.node_indices().map(|op| Target { op, port: 0 }).collect();
    let mut latest: HashMap<_, Target> = HashMap::default();
    for &id in order {
        let op = &graph.ops[id];
        let Some(count) = output_count(&op.op_type, graph.sources(id).count()) else { continue };
        let sources: Vec<OpId> = graph.inputs(id).iter().map(|edge| edge.source()).collect();
        let next = |last: &mut Target| match last.port as usize + 1 < count {
            true => last.port += 1,
            false => *last = Target { op: id, port: 0 },
        };
        let entry = latest.entry((&op.op_type, op.module, sources));
        targets[id.index()] = *entry.and_modify(next).or_insert(Target { op: id, port: 0 });
    }
    let mut unpacked: Vec<_> = latest.into_iter().map(|((.., from), last)| (from, last)).collect();
    unpacked.sort_unstable_by_key(|(_, last)| last.op);
    let bypasses = skip_unpacking(graph, &unpacked, &mut targets);
    if graph.ops.node_indices().all(|op| targets[op.index()].op == op) {
        return order.to_vec();
    }
    let kept = rebuild(graph, order, &targets, &bypasses);
    order.iter().filter_map(|op| kept[op.index()]).collect()
}

/// The items of the list that `split` returns are its outputs. And the items of a tuple that is built
/// only to be unpacked come straight from their sources, which this returns by tuple.
fn skip_unpacking(
    graph: &OpGraph,
    joined: &[(Vec<OpId>, Target)],
    targets: &mut [Target],
) -> HashMap<OpId, Vec<OpId>> {
    let mut bypasses = HashMap::default();
    for (sources, last) in joined.iter().filter(|(_, last)| last.port > 0) {
        let &[packed] = &sources[..] else { continue };
        if graph.consumers(packed).any(|op| targets[op.index()].op != last.op) {
            continue;
        }
        let items: Vec<OpId> = graph.inputs(packed).iter().map(|edge| edge.source()).collect();
        match (&*graph.ops[packed].op_type, &*graph.ops[last.op].op_type) {
            ("prim::TupleConstruct", "prim::TupleUnpack")
                if items.len() == last.port as usize + 1 =>
            {
                bypasses.insert(packed, items);
            }
            (op_type, "prim::ListUnpack") if op_type.starts_with("aten::") => {}
            _ => continue,
        }
        graph.consumers(packed).for_each(|op| targets[op.index()].op = packed);
    }
    bypasses
}

/// Returns the new id of each op that remains.
fn rebuild(
    graph: &mut OpGraph,
    order: &[OpId],
    targets: &[Target],
    bypasses: &HashMap<OpId, Vec<OpId>>,
) -> Vec<Option<OpId>> {
    let mut ends = targets.to_vec();
    let output = graph.ops.node_indices().find(|&op| super::is_output(&graph.ops[op]));
    let mut joined: HashMap<OpId, Vec<Box<str>>> = HashMap::default();
    for &id in order {
        let Target { op: into, port } = targets[id.index()];
        let holder = if let Some(items) = bypasses.get(&into) {
            ends[id.index()] = ends[items[port as usize].index()];
            // The tuple is no part of any module, so it counts with the model's output.
            output.unwrap_or(ends[id.index()].op)
        } else if into != id {
            let shape = graph.ops[id].shape(0).cloned();
            let shapes = &mut graph.ops[into].shapes;
            shapes.resize(shapes.len().max(port as usize + 1), None);
            shapes[port as usize] = shape;
            into
        } else {
            continue;
        };
        joined.entry(holder).or_default().push(graph.ops[id].name.as_str().into());
    }
    let (nodes, edges) = mem::take(&mut graph.ops).into_nodes_edges();
    let mut ops = DiGraph::with_capacity(nodes.len(), edges.len());
    let keep = |(index, node): (usize, petgraph::graph::Node<Op>)| {
        let id = OpId::new(index);
        let joined = joined.remove(&id).unwrap_or_default().into();
        (ends[index].op == id).then(|| ops.add_node(Op { joined, ..node.weight }))
    };
    let kept: Vec<Option<OpId>> = nodes.into_iter().enumerate().map(keep).collect();
    for edge in edges {
        let Target { op, port } = ends[edge.source().index()];
        if let Some((from, to)) = kept[op.index()].zip(kept[edge.target().index()]) {
            ops.add_edge(from, to, Edge { port, ..edge.weight });
        }
    }
    graph.ops = ops;
    kept
}
