//! Finds the nodes that use parameters which another node has: the further calls of a module, and
//! the layers that are tied to another.

use foldhash::HashSet;

use super::nodes::{NodeId, Tree};
use crate::ops::OpGraph;

pub(super) fn mark(tree: &mut Tree, graph: &OpGraph) {
    for weight in graph.ops.node_indices().filter(|&op| graph.ops[op].parameters() > 0) {
        let lineage = |node: NodeId| [node].into_iter().chain(tree.ancestors(node));
        let mut seen: HashSet<NodeId> = lineage(tree.node_of(weight)).collect();
        let mut borrowers = Vec::new();
        for user in graph.consumers(weight) {
            borrowers.extend(lineage(tree.node_of(user)).take_while(|&node| seen.insert(node)));
        }
        borrowers.into_iter().for_each(|node| tree[node].shares_weights = true);
    }
}
