//! Finds scopes with the same structure: the same children, connected in the same way. Names,
//! shapes and the order of nodes are ignored.

use foldhash::HashMap;

use super::nodes::{Kind, Node, NodeId, Tree};
use crate::hash::hash;
use crate::ops::{Granularity, OpGraph};

pub(super) fn classify(tree: &mut Tree, graph: &OpGraph, sibling_links: &[Vec<[NodeId; 2]>]) {
    let order = tree.subtree(NodeId::ROOT);
    for &id in order.iter().rev() {
        let node = &tree[id];
        let signature = |child: NodeId| tree[child].signature;
        // Sums, so that order does not matter.
        let children = node.children.iter().map(|&child| hash(signature(child)));
        let links = sibling_links[id.index()].iter().map(|pair| hash(pair.map(signature)));
        tree[id].signature = match node.kind {
            Kind::Op(op) => hash(&graph.ops[op].op_type),
            _ => hash((&node.class, children.chain(links).fold(0, u64::wrapping_add))),
        };
    }

    let has_structure =
        |node: &Node| node.kind == Kind::Scope || graph.granularity == Granularity::Layer;
    let mut candidates: Vec<NodeId> =
        order.into_iter().skip(1).filter(|&node| has_structure(&tree[node])).collect();
    // The lowest numbers, and so the best colours, go to what is seen first.
    candidates.sort_by_cached_key(|&node| (tree[node].housekeeping, tree.ancestors(node).count()));
    let mut counts: HashMap<u64, usize> = HashMap::default();
    candidates.iter().for_each(|&node| *counts.entry(tree[node].signature).or_default() += 1);
    let mut numbers = HashMap::default();
    for node in candidates {
        let (signature, next) = (tree[node].signature, numbers.len());
        if counts[&signature] > 1 {
            tree[node].structure = Some(*numbers.entry(signature).or_insert(next));
        }
    }
}
