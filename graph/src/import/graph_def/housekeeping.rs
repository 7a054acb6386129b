//! Finds the ops of a TensorFlow graph that serve training and saving: gradients, optimizers and
//! their state, savers and initializers.

use foldhash::HashSet;

use crate::ops::{Op, OpGraph, OpId, Purpose, Role};
use crate::text::unnumbered;

pub(crate) fn assign_purposes(graph: &mut OpGraph) {
    let housekeeping = find(graph);
    for (op, is_housekeeping) in graph.ops.node_weights_mut().zip(housekeeping) {
        if is_housekeeping {
            op.purpose = Purpose::Housekeeping;
        } else if op.op_type == "Placeholder" {
            op.purpose = Purpose::Feed;
        }
    }
}

/// Indexed by op.
fn find(graph: &OpGraph) -> Vec<bool> {
    let mut housekeeping = vec![false; graph.ops.node_count()];
    let owned: HashSet<&str> = graph.ops.node_weights().filter_map(owner_scope).collect();
    let is_housekeeping_scope = |(scope, last): (&str, &str)| {
        matches!(unnumbered(last), "gradients" | "gradient_tape") || owned.contains(scope)
    };
    // Neighbouring ops mostly have the same scopes, which are then checked once.
    let (mut last_prefix, mut in_housekeeping_scope) = ("", false);
    let mut is_seed = |id: OpId| {
        let op = &graph.ops[id];
        let prefix = &op.name[..op.name.rfind('/').map_or(0, |slash| slash + 1)];
        if prefix != last_prefix {
            (last_prefix, in_housekeeping_scope) = (prefix, scopes(op).any(is_housekeeping_scope));
        }
        in_housekeeping_scope || is_housekeeping_type(&op.op_type)
    };
    // Everything downstream is housekeeping too, except for a call, which may also run the model.
    let mut pending: Vec<OpId> = graph.ops.node_indices().filter(|&op| is_seed(op)).collect();
    while let Some(op) = pending.pop() {
        if !std::mem::replace(&mut housekeeping[op.index()], true) {
            pending.extend(graph.consumers(op).filter(|&next| graph.ops[next].role != Role::Call));
        }
    }
    for op in graph.flow_order() {
        if graph.ops[op].role == Role::Variable {
            mark_if_state(graph, op, &mut housekeeping);
        } else if graph.ops[op].op_type == "NoOp" && !housekeeping[op.index()] {
            housekeeping[op.index()] = is_initializer(graph, op, &housekeeping);
        }
    }
    housekeeping
}

fn is_update(op_type: &str) -> bool {
    op_type.trim_start_matches("Resource").trim_start_matches("Sparse").starts_with("Apply")
}

fn is_housekeeping_type(op_type: &str) -> bool {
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

fn is_initializer(graph: &OpGraph, no_op: OpId, housekeeping: &[bool]) -> bool {
    let assigns =
        |op: OpId| housekeeping[op.index()] || graph.ops[op].op_type.starts_with("Assign");
    unnumbered(graph.ops[no_op].short_name()) == "init"
        || (graph.consumers(no_op).next().is_none()
            && graph.sources(no_op).next().is_some()
            && graph.sources(no_op).all(assigns))
}

/// A variable that only housekeeping uses is an optimizer's state, not a parameter.
fn mark_if_state(graph: &OpGraph, variable: OpId, housekeeping: &mut [bool]) {
    let is_access = |op: &OpId| {
        let access =
            ["Identity", "ReadVariableOp", "Assign", "AssignVariableOp", "VarIsInitializedOp"];
        access.contains(&&*graph.ops[*op].op_type)
    };
    let (accesses, mut users): (Vec<OpId>, Vec<OpId>) =
        graph.consumers(variable).partition(is_access);
    let reads = accesses.iter().filter(|&&op| !graph.ops[op].op_type.starts_with("Assign"));
    users.extend(reads.flat_map(|&read| graph.consumers(read)));
    if !users.is_empty() && users.iter().all(|user| housekeeping[user.index()]) {
        accesses.into_iter().chain([variable]).for_each(|op| housekeeping[op.index()] = true);
    }
}
