//! The scope tree: which ops are drawn, which scopes and stacks hold them, and the links between
//! them. It is built once per graph, and does not record what is open.

mod embed;
mod groups;
mod housekeeping;
mod nodes;
mod scopes;
mod stacks;
mod structure;

use nodes::Totals;
pub(crate) use nodes::{Kind, Link, Node, NodeId, Tree, siblings};

use crate::ops::{OpGraph, OpId, Purpose};

pub(crate) fn build(graph: &OpGraph) -> Tree {
    let flow = graph.flow_order();
    let hosts = embed::hosts(graph, &flow);
    let mut tree = scopes::build(graph, &hosts);
    tree.links = embed::links(graph, &hosts, &tree);
    tree.depths = depths(graph, &flow);

    add_totals(&mut tree, graph);
    housekeeping::mark(&mut tree, graph);
    let sibling_links = sibling_links(&tree);
    structure::classify(&mut tree, graph, &sibling_links);
    stacks::fold(&mut tree, graph, &sibling_links);
    groups::fold(&mut tree);
    choose_first_view(&mut tree, graph);
    tree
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
        tree[node].totals += Totals { ops: ops - usize::from(op.uncounted), inlined, parameters };
    }
    for node in tree.subtree(NodeId::ROOT).into_iter().skip(1).rev() {
        let Node { parent, totals, .. } = tree[node];
        tree[parent].totals += totals;
    }
}

/// For each scope, the distinct pairs of its children that a link joins, without loops' back edges.
fn sibling_links(tree: &Tree) -> Vec<Vec<[NodeId; 2]>> {
    let mut levels = vec![0; tree.node_count()];
    for node in tree.subtree(NodeId::ROOT).into_iter().skip(1) {
        levels[node.index()] = levels[tree[node].parent.index()] + 1;
    }
    let mut pairs = vec![Vec::new(); tree.node_count()];
    for link in tree.links.iter().filter(|link| !link.edge.loops) {
        let pair = siblings([link.from, link.to], |n| tree[n].parent, |n| levels[n.index()]);
        pairs[tree[pair[0]].parent.index()].push(pair);
    }
    for pairs in &mut pairs {
        pairs.sort_unstable();
        pairs.dedup();
    }
    pairs
}

/// Sets housekeeping aside, and opens each scope that has no siblings but housekeeping and terminals.
fn choose_first_view(tree: &mut Tree, graph: &OpGraph) {
    let is_terminal = |node: &Node| matches!(node.kind, Kind::Op(op) if graph.ops[op].terminal);
    for scope in tree.subtree(NodeId::ROOT) {
        let children = tree[scope].children.clone();
        let has_model = children.iter().any(|&child| !tree[child].housekeeping);
        let mut main = Vec::new();
        for child in children {
            let aside = has_model && tree[child].housekeeping && !tree[scope].housekeeping;
            tree[child].starts_aside = aside;
            if !aside && !is_terminal(&tree[child]) {
                main.push(child);
            }
        }
        if let [only] = main[..] {
            tree[only].starts_open = tree[only].kind == Kind::Scope;
        }
    }
}
