//! Finds what a recorded pass had no use for: parameters that no op took, and dead ends.

use petgraph::visit::EdgeRef;

use super::folder::Folder;
use super::nodes::{Folding, Kind, NodeId};
use crate::ops::{Op, OpGraph, OpId, Role};

/// The fewest unused parameters of one scope that share a box.
const MIN_GROUP: usize = 3;

/// For each op, whether it leads to no output, and to no op that reads or writes a module's tensor.
/// A pass that failed, or that returned no tensor, has no dead ends.
pub(super) fn dead_ends(graph: &OpGraph, flow: &[OpId]) -> Vec<bool> {
    let mut dead = vec![false; flow.len()];
    let has = |test: fn(&Op) -> bool| graph.ops.node_weights().any(test);
    if !graph.recorded || has(|op| op.error.is_some()) || !has(|op| op.role == Role::Output) {
        return dead;
    }
    // A module's tensor, or what may be a view of one.
    let mut stored = vec![false; flow.len()];
    for &id in flow {
        let (op, inputs) = (&graph.ops[id], graph.inputs(id));
        let mut operands = inputs.iter().filter(|edge| !edge.weight().control);
        let from_stored = operands.next().is_some_and(|edge| stored[edge.source().index()]);
        let in_place = op.op_type.ends_with('_') || op.op_type == "setitem";
        stored[id.index()] = op.full_names().next().is_some()
            || (from_stored && (in_place || operands.next().is_none()));
    }
    for &id in flow.iter().rev() {
        dead[id.index()] = matches!(graph.ops[id].role, Role::Compute | Role::Argument)
            && graph.ops[id].op_type != "module"
            && !graph.sources(id).any(|source| stored[source.index()])
            && graph.consumers(id).all(|user| dead[user.index()]);
    }
    dead
}

impl Folder<'_> {
    /// Marks the nodes that hold only unused parameters, and groups them where there are several.
    pub(super) fn fold_unused_parameters(&mut self) {
        for id in self.tree.subtree(NodeId::ROOT).into_iter().rev() {
            let node = &self.tree[id];
            let mut unused = node.children.clone();
            unused.retain(|&child| self.tree[child].unused);
            let is_unused = match node.kind {
                Kind::Op(op) => self.graph.is_unused_weight(op) && !node.uncalled,
                _ => !unused.is_empty() && unused.len() == node.children.len(),
            };
            self.tree[id].unused = is_unused;
            if !is_unused && unused.len() >= MIN_GROUP {
                let group = self.add(Folding::Group, "parameters".into(), String::new(), unused);
                self.tree[group].unused = true;
                self.settle(id);
            }
        }
    }
}
