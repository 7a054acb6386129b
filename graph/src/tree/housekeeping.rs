//! Decides which nodes are housekeeping, from the purposes of their ops.

use super::nodes::{Kind, NodeId, Tree};
use crate::ops::{OpGraph, OpId, Purpose};

#[derive(Clone, Copy, Default)]
struct Counts {
    ops: usize,
    housekeeping: usize,
    feeds: usize,
}

/// A scope is housekeeping if its own op is, or if three quarters of its ops are, unless it holds
/// any of the model's parameters or inputs.
pub(crate) fn mark(tree: &mut Tree, graph: &OpGraph) {
    let has = |op: OpId, purpose| graph.ops[op].purpose == purpose;
    let mut counts = vec![Counts::default(); tree.node_count()];
    for id in tree.subtree(NodeId::ROOT).into_iter().skip(1).rev() {
        let node = &mut tree[id];
        let own = match node.kind {
            Kind::Op(op) => Counts {
                ops: 1,
                housekeeping: has(op, Purpose::Housekeeping).into(),
                feeds: has(op, Purpose::Feed).into(),
            },
            _ => counts[id.index()],
        };
        let by_own_op = node.own_op.is_some_and(|op| has(op, Purpose::Housekeeping));
        node.housekeeping = (by_own_op || 4 * own.housekeeping >= 3 * own.ops)
            && node.totals.parameters == 0
            && own.feeds == 0;
        let parent = &mut counts[node.parent.index()];
        parent.ops += own.ops;
        parent.housekeeping += own.housekeeping;
        parent.feeds += own.feeds;
    }
}
