//! Finds what serves training and saving rather than the model: gradients, optimizers and their
//! state, savers and initializers.

use foldhash::HashSet;

use super::{Kind, NodeId, Tree};
use crate::ops::{Dialect, Op, OpGraph, OpId, Role};
use crate::text::unnumbered;

/// By op, whether it is a chore.
pub(super) fn chores(graph: &OpGraph) -> Vec<bool> {
    let mut chores = vec![false; graph.ops.node_count()];
    if graph.dialect != Dialect::TensorFlow {
        return chores;
    }
    let owned: HashSet<&str> = graph.ops.node_weights().filter_map(owner_scope).collect();
    let is_seed = |op: &Op| {
        is_chore_type(&op.op_type)
            || scopes(op).any(|(scope, last)| {
                matches!(unnumbered(last), "gradients" | "gradient_tape") || owned.contains(scope)
            })
    };
    // What follows from a chore is one too, but a call that trains is also the model's.
    let mut pending: Vec<OpId> =
        graph.ops.node_indices().filter(|&op| is_seed(&graph.ops[op])).collect();
    while let Some(op) = pending.pop() {
        if !std::mem::replace(&mut chores[op.index()], true) {
            pending.extend(graph.consumers(op).filter(|&next| graph.ops[next].role != Role::Call));
        }
    }
    for op in graph.flow_order() {
        if graph.ops[op].role == Role::Variable {
            mark_if_state(graph, op, &mut chores);
        } else if graph.ops[op].op_type == "NoOp" && !chores[op.index()] {
            chores[op.index()] = is_initializer(graph, op, &chores);
        }
    }
    chores
}

fn is_update(op_type: &str) -> bool {
    op_type.trim_start_matches("Resource").trim_start_matches("Sparse").starts_with("Apply")
}

fn is_chore_type(op_type: &str) -> bool {
    is_update(op_type)
        || matches!(op_type, "Save" | "SaveV2" | "Restore" | "RestoreV2" | "MergeSummary")
}

/// The scopes around an op, from the outermost: each one's full name, and the last part of that.
fn scopes(op: &Op) -> impl Iterator<Item = (&str, &str)> {
    let names = op.name.match_indices('/').map(|(at, _)| &op.name[..at]);
    names.map(|scope| (scope, scope.rsplit('/').next().unwrap_or(scope)))
}

/// The scope of the saver or the optimizer that made an op: `save` for `save/SaveV2`, and `Adam`
/// for `Adam/update_w/ApplyAdam`.
fn owner_scope(op: &Op) -> Option<&str> {
    if is_update(&op.op_type) {
        return op.name.split_once("/update_").map(|(scope, _)| scope);
    }
    let mut scopes = scopes(op).take_while(|_| matches!(&*op.op_type, "Save" | "SaveV2"));
    scopes.find(|(_, last)| unnumbered(last) == "save").map(|(scope, _)| scope)
}

fn is_initializer(graph: &OpGraph, no_op: OpId, chores: &[bool]) -> bool {
    let assigns = |op: OpId| chores[op.index()] || graph.ops[op].op_type.starts_with("Assign");
    unnumbered(graph.ops[no_op].leaf()) == "init"
        || (graph.consumers(no_op).next().is_none()
            && graph.sources(no_op).next().is_some()
            && graph.sources(no_op).all(assigns))
}

/// A variable that only chores use is an optimizer's state, and no parameter.
fn mark_if_state(graph: &OpGraph, variable: OpId, chores: &mut [bool]) {
    let is_access = |op: &OpId| {
        let access =
            ["Identity", "ReadVariableOp", "Assign", "AssignVariableOp", "VarIsInitializedOp"];
        access.contains(&&*graph.ops[*op].op_type)
    };
    let (accesses, mut users): (Vec<OpId>, Vec<OpId>) =
        graph.consumers(variable).partition(is_access);
    let reads = accesses.iter().filter(|&&op| !graph.ops[op].op_type.starts_with("Assign"));
    users.extend(reads.flat_map(|&read| graph.consumers(read)));
    if !users.is_empty() && users.iter().all(|user| chores[user.index()]) {
        accesses.into_iter().chain([variable]).for_each(|op| chores[op.index()] = true);
    }
}

/// A scope is housekeeping if its own op is a chore, or three quarters of its ops are, unless the
/// model's parameters or inputs are in it.
pub(super) fn mark(tree: &mut Tree, graph: &OpGraph, chores: &[bool]) {
    #[derive(Clone, Copy, Default)]
    struct Tally {
        ops: usize,
        chores: usize,
        inputs: usize,
    }
    let mut tallies = vec![Tally::default(); tree.node_count()];
    for id in tree.subtree(NodeId::ROOT).into_iter().skip(1).rev() {
        let node = &mut tree[id];
        let mut tally = tallies[id.index()];
        if let Kind::Op(op) = node.kind {
            let inputs = usize::from(graph.ops[op].op_type == "Placeholder" && !chores[op.index()]);
            tally = Tally { ops: 1, chores: usize::from(chores[op.index()]), inputs };
        }
        let own_chore = node.own_op.is_some_and(|op| chores[op.index()]);
        node.housekeeping = (own_chore || 4 * tally.chores >= 3 * tally.ops)
            && node.totals.parameters == 0
            && tally.inputs == 0;
        let parent = &mut tallies[node.parent.index()];
        parent.ops += tally.ops;
        parent.chores += tally.chores;
        parent.inputs += tally.inputs;
    }
}
