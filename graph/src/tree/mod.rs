//! The scope tree: which ops are drawn, which scopes and stacks hold them, and the links between
//! them. It is built once per graph, and does not record what is open.

mod auxiliary;
mod branches;
mod embed;
mod first_view;
mod folder;
mod groups;
mod heads;
mod housekeeping;
mod nodes;
mod repeats;
mod scopes;
mod sections;
mod sharing;
mod stacks;
mod structure;
mod telling_ops;
mod terminals;
#[cfg(test)]
mod tests;
mod unused;

use folder::Folder;
use foldhash::HashMap;
use nodes::Totals;
pub(crate) use nodes::{Folding, Kind, Link, Node, NodeId, Tree, siblings};

use crate::import::effect_of;
use crate::ops::{Effect, OpGraph, OpId, Purpose};

/// A scope of a model file with up to this many children is cut where its data flow is narrow.
const MAX_CUT_CHILDREN: usize = 20_000;

pub(crate) fn build(graph: &OpGraph) -> Tree {
    let flow = graph.flow_order();
    let hosts = embed::hosts(graph, &flow);
    let mut tree = scopes::build(graph, &hosts);
    tree.links = embed::links(graph, &hosts, &tree);
    tree.depths = depths(graph, &flow);

    add_totals(&mut tree, graph);
    housekeeping::mark(&mut tree, graph);
    let sibling_links = sibling_links(&tree, |_, _| true);
    structure::classify(&mut tree, graph, &sibling_links);
    stacks::fold(&mut tree, graph, &sibling_links);
    groups::fold(
        &mut tree,
        if graph.whole_model { MAX_CUT_CHILDREN } else { groups::MAX_CHILDREN },
    );
    mark_wrappers(&mut tree, graph);

    let is_modular = folder::is_modular(graph);
    if is_modular || tree[NodeId::ROOT].totals.parameters > 0 {
        fold_model(&mut tree, graph, &flow, is_modular);
    }
    tree
}

/// Adds the optional folds, and chooses the first view.
fn fold_model(tree: &mut Tree, graph: &OpGraph, flow: &[OpId], is_modular: bool) {
    for (node, rank) in tree.subtree(NodeId::ROOT).into_iter().zip(0..) {
        tree[node].rank = rank;
    }
    let effects = effects(graph);
    auxiliary::mark(tree, graph, &effects, flow);
    // A size is linked to its user only so that the two stay together.
    let links =
        sibling_links(tree, |link, [from, _]| !link.sizes || tree[from].auxiliary.is_some());
    let mut folder = Folder { tree, graph, links };
    if is_modular {
        folder.stack_blocks();
        if graph.recorded {
            folder.fold_unused_parameters();
        }
        folder.group_crowded_scopes();
    }
    folder.fold_auxiliary_ops();
    folder.open_failure();
    folder.choose_first_view(is_modular);
    if graph.whole_model {
        groups::fold(tree, groups::MAX_CHILDREN);
    }
    heads::count(tree, graph, &effects);
    if graph.recorded {
        sharing::mark(tree, graph);
    }
}

fn effects(graph: &OpGraph) -> Vec<Effect> {
    let effect_of = graph.effect.unwrap_or(effect_of);
    let mut known = HashMap::default();
    let types = graph.ops.node_weights().map(|op| &*op.op_type);
    types.map(|op_type| *known.entry(op_type).or_insert_with(|| effect_of(op_type))).collect()
}

fn depths(graph: &OpGraph, flow: &[OpId]) -> Vec<u32> {
    let mut depths = vec![0; flow.len()];
    for &op in flow {
        let deepest = graph.sources(op).map(|source| depths[source.index()]).max();
        depths[op.index()] = 1 + deepest.unwrap_or(0);
    }
    depths
}

fn add_totals(tree: &mut Tree, graph: &OpGraph) {
    for id in graph.ops.node_indices() {
        let (op, node) = (&graph.ops[id], tree.node_of(id));
        let parameters = if op.purpose == Purpose::Housekeeping { 0 } else { op.parameters() };
        let (ops, inlined) = (usize::from(!op.inlined) + op.joined.len(), usize::from(op.inlined));
        tree[node].totals += Totals {
            ops: ops - usize::from(op.uncounted),
            inlined,
            parameters,
            frozen: if graph.recorded && op.is_frozen() { parameters } else { 0 },
            multiply_adds: op.multiply_adds,
            failed: op.error.is_some(),
        };
    }
    for node in tree.subtree(NodeId::ROOT).into_iter().skip(1).rev() {
        let Node { parent, totals, .. } = tree[node];
        tree[parent].totals += totals;
    }
}

/// For each scope, the distinct pairs of its children that a link joins, without loops' back edges.
fn sibling_links(tree: &Tree, keep: impl Fn(&Link, [NodeId; 2]) -> bool) -> Vec<Vec<[NodeId; 2]>> {
    let mut levels = vec![0; tree.node_count()];
    for node in tree.subtree(NodeId::ROOT).into_iter().skip(1) {
        levels[node.index()] = levels[tree[node].parent.index()] + 1;
    }
    let mut pairs = vec![Vec::new(); tree.node_count()];
    for link in tree.links.iter().filter(|link| !link.edge.loops) {
        let pair = siblings([link.from, link.to], |n| tree[n].parent, |n| levels[n.index()]);
        pairs[tree[pair[0]].parent.index()].extend(keep(link, pair).then_some(pair));
    }
    for pairs in &mut pairs {
        pairs.sort_unstable();
        pairs.dedup();
    }
    pairs
}

/// Sets housekeeping and uncalled modules aside, and opens each scope that has no other siblings
/// than those and terminals.
fn mark_wrappers(tree: &mut Tree, graph: &OpGraph) {
    let is_terminal = |node: &Node| matches!(node.kind, Kind::Op(op) if graph.ops[op].terminal);
    for scope in tree.subtree(NodeId::ROOT) {
        let children = tree[scope].children.clone();
        let has_model = children.iter().any(|&child| !tree[child].housekeeping);
        let mut main = Vec::new();
        for child in children {
            let aside = (has_model && tree[child].housekeeping && !tree[scope].housekeeping)
                || (tree[child].uncalled && !tree[scope].uncalled);
            tree[child].starts_aside = aside;
            if !aside && !is_terminal(&tree[child]) {
                main.push(child);
            }
        }
        if let [only] = main[..] {
            tree[only].starts_open = tree[only].kind == Kind::Scope && !tree[only].uncalled;
        }
    }
}
