//! How each op differs from its partner, and the list of all that do.

use std::collections::BTreeMap;

use petgraph::visit::EdgeRef;

use super::fingerprint::{attributes, stored};
use super::pairing::Pairing;
use super::unknowns::{goes_without_saying, has_inferred_outputs, shapes_differ};
use crate::Graph;
use crate::change::{Change, ChangeKind, Difference};
use crate::ops::{Attribute, Op, OpGraph, OpId};
use crate::program::{Program, describe_weight};
use crate::text::shorten;
use crate::tree::{Kind, NodeId};

impl Graph {
    /// For each node, the kind of change that all its ops share, or `Changed` if they differ.
    pub(crate) fn change_kinds(&self) -> Vec<Option<ChangeKind>> {
        let tree = &self.tree;
        let mut kinds: Vec<Option<Option<ChangeKind>>> = vec![None; tree.node_count()];
        let merge = |all: &mut Option<Option<ChangeKind>>, one: Option<ChangeKind>| {
            *all = Some(if all.is_none_or(|all| all == one) {
                one
            } else {
                Some(ChangeKind::Changed)
            });
        };
        for (op, change) in self.ops.ops.node_indices().zip(&self.op_changes) {
            merge(&mut kinds[tree.node_of(op).index()], change.as_ref().map(|change| change.kind));
        }
        for node in tree.subtree(NodeId::ROOT).into_iter().skip(1).rev() {
            let kind = kinds[node.index()].flatten();
            merge(&mut kinds[tree[node].parent.index()], kind);
        }
        kinds.into_iter().map(Option::flatten).collect()
    }

    /// The changes in a graph that [`compare`](Self::compare) made, with housekeeping last. Ops that
    /// were added, removed or changed in type come first, and otherwise the order is the data flow's.
    pub fn changes(&self) -> Vec<Change> {
        let (tree, kinds) = (&self.tree, self.change_kinds());
        let is_whole = |node: &NodeId| {
            tree[*node].kind != Kind::Stack
                && matches!(kinds[node.index()], Some(ChangeKind::Added | ChangeKind::Removed))
        };
        let mut listed = vec![false; tree.node_count()];
        let mut changes = Vec::new();
        for id in self.ops.flow_order() {
            let Some(Some(change)) = self.op_changes.get(id.index()) else { continue };
            let (op, own) = (&self.ops.ops[id], tree.node_of(id));
            let whole = [own].into_iter().chain(tree.ancestors(own)).filter(is_whole).last();
            if whole.is_some_and(|node| std::mem::replace(&mut listed[node.index()], true)) {
                continue;
            }
            let node = &tree[whole.unwrap_or(own)];
            let (name, class) = match (node.kind, whole) {
                (Kind::Op(op), Some(_)) => {
                    (readable_name(&self.ops, op), &self.ops.ops[op].op_type)
                }
                (_, Some(_)) => (node.id.clone(), &node.class),
                (_, None) => (readable_name(&self.ops, id), &op.op_type),
            };
            changes.push(Change {
                change: change.kind,
                kind: node.kind.name(),
                name,
                class: class.clone(),
                ops: whole.map_or(1, |_| node.totals.ops + node.totals.inlined),
                differences: change.differences.clone(),
                housekeeping: tree.ancestors(own).chain([own]).any(|node| tree[node].housekeeping),
                node: node.id.clone(),
                ancestors: tree
                    .ancestors(whole.unwrap_or(own))
                    .map(|at| tree[at].id.clone())
                    .collect(),
            });
        }
        changes.sort_by_key(|Change { housekeeping, differences, .. }| {
            (*housekeeping, differences.first().is_some_and(|first| first.what != "type"))
        });
        changes
    }
}

/// An op whose name is generated goes by its module and its type.
fn readable_name(graph: &OpGraph, id: OpId) -> String {
    let op = &graph.ops[id];
    match graph.modules.path(op.module) {
        path if op.is_identified_by_type() && !path.is_empty() => {
            format!("{}/{}", path.join("/"), op.op_type)
        }
        _ => op.name.clone(),
    }
}

/// An op's expression, with the names of its inputs.
pub(super) fn definition(program: &Program<'_>, op: OpId) -> String {
    let expression = &program.expressions[op.index()];
    shorten(&expression.write(|input| readable_name(program.graph, input.source)).0, 400)
}

pub(super) fn differences(pairing: &Pairing, pair: [(&OpGraph, OpId); 2]) -> Vec<Difference> {
    let [old, new] = [0, 1].map(|side| &pairing.fingerprints[side][pair[side].1.index()]);
    if old.agrees(new) {
        return Vec::new();
    }
    let ops = pair.map(|(graph, op)| &graph.ops[op]);
    let mut found = Vec::new();
    let mut note = |what: &str, [a, b]: [Option<String>; 2]| {
        found.push(Difference { what: what.into(), a, b })
    };
    if ops[0].op_type != ops[1].op_type {
        note("type", ops.map(|op| Some(op.op_type.clone())));
    }
    if shapes_differ(ops) {
        note("shape", ops.map(|op| Some(op.describe_shapes()).filter(|text| !text.is_empty())));
    }
    let lacks_dtypes =
        |op: &Op| has_inferred_outputs(op) && op.dtypes.iter().all(|it| it.is_empty());
    if ops[0].dtypes != ops[1].dtypes && !ops.into_iter().any(lacks_dtypes) {
        note("dtype", ops.map(|op| Some(op.dtypes.join(", ")).filter(|text| !text.is_empty())));
    }
    let mut by_key = BTreeMap::<&str, [Option<_>; 2]>::new();
    for (side, op) in ops.into_iter().enumerate() {
        attributes(op).for_each(|one| by_key.entry(&one.name).or_default()[side] = Some(one));
    }
    for (key, [a, b]) in by_key {
        if a.map(Attribute::fingerprint) != b.map(Attribute::fingerprint)
            && !goes_without_saying(ops, key)
        {
            note(key, [a, b].map(|value| value.map(Attribute::describe)));
        }
    }
    // An input that was added, removed or changed in type is reported as its own change.
    let is_same = |side: usize, source: OpId| {
        let stem = |side: usize, op: OpId| pairing.fingerprints[side][op.index()].stem;
        let partner = pairing.partners[side][source.index()];
        partner.is_some_and(|partner| stem(1 - side, partner) == stem(side, source))
    };
    let is_rewired =
        (0..2).all(|side| pair[side].0.sources(pair[side].1).all(|op| is_same(side, op)));
    if old.inputs != new.inputs && is_rewired {
        let inputs = pair.map(|(graph, op)| {
            let names =
                graph.inputs(op).into_iter().map(|edge| readable_name(graph, edge.source()));
            Some(shorten(&names.collect::<Vec<_>>().join(", "), 400))
        });
        note("inputs", inputs);
    }
    let weights = ops.map(|op| op.weights.iter().map(describe_weight).collect::<Vec<_>>());
    let is_own_shape = ops[1].weights.len() == 1 && ops[0].shapes != ops[1].shapes;
    if !is_own_shape && !stored(ops[0]).eq(stored(ops[1])) {
        note("weights", weights.map(|all| Some(shorten(&all.join(", "), 400))));
    }
    // A variable's attribute `shape` repeats that of its output.
    found.dedup();
    found
}
