//! Folds the children of a crowded scope into groups, so that no layout is large.

use super::nodes::{Folding, Kind, NodeId, Tree};
use crate::text::shorten;

pub(super) const MAX_CHILDREN: usize = 400;
const GROUP_SIZE: usize = 100;

pub(super) fn fold(tree: &mut Tree, max_children: usize) {
    let order = tree.subtree(NodeId::ROOT);
    if order.iter().all(|&node| tree[node].children.len() <= max_children) {
        return;
    }
    let mut depths = vec![0; tree.node_count()];
    let mut degrees = vec![0_usize; tree.node_count()];
    for link in &tree.links {
        degrees[link.from.index()] += 1;
        degrees[link.to.index()] += 1;
    }
    for &node in order.iter().rev() {
        let deepest = tree[node].children.iter().map(|child| depths[child.index()]).max();
        depths[node.index()] = match tree[node].kind {
            Kind::Op(op) => tree.depth(op),
            _ => deepest.unwrap_or(0),
        };
    }
    for &scope in &order {
        if tree[scope].children.len() <= max_children {
            continue;
        }
        let mut children = std::mem::take(&mut tree[scope].children);
        // A few ops with very many edges stay outside the groups, where they can be seen.
        let hubs = children.extract_if(.., |child| degrees[child.index()] > GROUP_SIZE);
        let mut kept: Vec<NodeId> = hubs.take(GROUP_SIZE / 4).collect();
        // In the order of the flow, so that groups of ops form no cycle.
        children.sort_by_cached_key(|&child| (tree[child].housekeeping, depths[child.index()]));
        kept.extend(group(tree, children));
        tree[scope].children = kept;
    }
}

pub(super) fn range_label(ends: [&str; 2]) -> String {
    ends.map(|end| shorten(end, 18)).join(" … ")
}

fn group(tree: &mut Tree, children: Vec<NodeId>) -> Vec<NodeId> {
    // Each entry is a node, with the first and the last of the scope's children that it holds.
    let mut level: Vec<[NodeId; 3]> = children.into_iter().map(|child| [child; 3]).collect();
    while level.len() > GROUP_SIZE {
        let size = level.len().div_ceil(level.len().div_ceil(GROUP_SIZE));
        let groups = level.chunks(size).map(|chunk| {
            let (first, last) = (chunk[0][1], chunk[chunk.len() - 1][2]);
            let label = range_label([first, last].map(|end| &*tree[end].label));
            let members = chunk.iter().map(|member| member[0]).collect();
            [tree.add_stack(Folding::Group, label, "group".into(), members), first, last]
        });
        level = groups.collect();
    }
    level.into_iter().map(|group| group[0]).collect()
}
