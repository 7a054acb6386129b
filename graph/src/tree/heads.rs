//! Finds the number of attention heads in each scope, from attributes or from shapes.

use super::nodes::{NodeId, Tree};
use crate::import::key_attributes;
use crate::ops::{Effect, OpGraph, OpId};

/// How many ops, such as a dropout and a cast, may lie between a softmax and the product with the values.
const MAX_STEPS: usize = 4;

/// A scope gets a number only if all the attentions in it agree.
pub(super) fn count(tree: &mut Tree, graph: &OpGraph, effects: &[Effect]) {
    let mut mixed = vec![false; tree.node_count()];
    for op in graph.ops.node_indices() {
        let Some(heads) = heads(graph, effects, op) else { continue };
        let mut node = tree.node_of(op);
        while node != NodeId::ROOT && !mixed[node.index()] && tree[node].heads != Some(heads) {
            mixed[node.index()] = tree[node].heads.is_some();
            tree[node].heads = Some(heads);
            node = tree[node].parent;
        }
    }
    for node in tree.subtree(NodeId::ROOT).into_iter().skip(1).rev() {
        if mixed[node.index()] {
            tree[node].heads = None;
            mixed[tree[node].parent.index()] = true;
        }
    }
}

fn heads(graph: &OpGraph, effects: &[Effect], id: OpId) -> Option<u32> {
    let op = &graph.ops[id];
    // Scores and results are batch × heads × queries × something.
    let from_shape = || match op.shape(0)?.sizes[..] {
        [_, heads, _, _] => u32::try_from(heads).ok(),
        _ => None,
    };
    match effects[id.index()] {
        Effect::Attention => {
            match key_attributes(op).into_iter().find(|(name, _)| *name == "heads") {
                Some((_, heads)) => heads.parse().ok(),
                None => from_shape(),
            }
        }
        Effect::Softmax => {
            let is_step = |op: &OpId| effects[op.index()] != Effect::ReadsSize;
            let next = |&op: &OpId| graph.consumers(op).take(MAX_STEPS).find(is_step);
            let mut after = std::iter::successors(next(&id), next).take(MAX_STEPS);
            from_shape().filter(|_| after.any(|op| effects[op.index()] == Effect::Product))
        }
        _ => None,
    }
}
