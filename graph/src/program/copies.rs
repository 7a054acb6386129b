//! An exporter stores equal tensors once, and hands them to their other users through `Identity`.
//! Which tensors are equal is an accident of their values, so this gives each user its own again.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use crate::ops::{Op, OpGraph, OpId, Role};

/// Weights that the model ties have no `Identity` between them, and stay shared.
pub(crate) fn with_own_weights(graph: &OpGraph) -> Cow<'_, OpGraph> {
    let ops = &graph.ops;
    let stored_for = |id: OpId| {
        let is_copy =
            ops[id].op_type == "Identity" && matches!(ops[id].role, Role::Weight | Role::Argument);
        let source = graph.sources(id).next().filter(|_| is_copy)?;
        (ops[source].op_type == "Initializer").then_some((id, source))
    };
    let copies: Vec<(OpId, OpId)> = ops.node_indices().filter_map(stored_for).collect();
    if copies.is_empty() {
        return Cow::Borrowed(graph);
    }
    let is_copy: HashSet<OpId> = copies.iter().map(|&(copy, _)| copy).collect();
    let mut own = graph.clone();
    // For each stored tensor, the first op that takes it directly.
    let mut users = HashMap::<OpId, Option<OpId>>::default();
    for &(copy, stored) in &copies {
        let Op { name, module, role, value, mut weights, .. } = ops[copy].clone();
        if weights.is_empty() {
            weights.clone_from(&ops[stored].weights);
        }
        own.ops[copy] = Op { name, module, role, value, weights, ..ops[stored].clone() };

        let first_user = || graph.consumers(stored).filter(|op| !is_copy.contains(op)).min();
        let Some(user) = *users.entry(stored).or_insert_with(first_user) else { continue };
        own.ops[stored].module = ops[user].module;
        let is_used_alike = graph.consumers(copy).any(|op| ops[op].op_type == ops[user].op_type);
        if ops[stored].anonymous && is_used_alike {
            own.ops[stored].value.clone_from(&ops[copy].value);
        }
    }
    // As with any weight, an op that alone transposes or dequantises it stands for it.
    for id in is_copy.iter().chain(users.keys()).copied() {
        let mut takers = graph.consumers(id).filter(|op| !is_copy.contains(op));
        if let (Some(only), None) = (takers.next(), takers.next())
            && ops[only].role == Role::Weight
            && ops[only].weights.is_empty()
            && graph.sources(only).last() == Some(id)
        {
            own.ops[id].role = Role::Argument;
            own.ops[only].weights = std::mem::take(&mut own.ops[id].weights);
        }
    }
    let is_kept = |id: &OpId| users.get(id) != Some(&None);
    own.ops = own.ops.filter_map(
        |id, op| is_kept(&id).then(|| op.clone()),
        |id, edge| ops.edge_endpoints(id).filter(|(_, to)| !is_copy.contains(to)).map(|_| *edge),
    );
    Cow::Owned(own)
}
