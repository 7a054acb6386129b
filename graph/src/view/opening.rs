//! Decides which scopes are open in a view, and which optional folds give way to their members.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::View;
use crate::Graph;
use crate::text::count;
use crate::tree::{Folding, NodeId, Tree};

pub(super) struct Opening<'a> {
    tree: &'a Tree,
    open: HashSet<NodeId>,
    /// Folds whose members take their place.
    dissolved: HashSet<NodeId>,
    shown: usize,
    /// How many scopes stay closed because of [`View::max_nodes`].
    refused: usize,
}

pub(super) fn find_all(graph: &Graph, ids: &[String]) -> HashSet<NodeId> {
    ids.iter().filter_map(|id| graph.tree.find(id)).collect()
}

impl<'a> Opening<'a> {
    /// A `plain` view has no optional folds, and opens only wrappers by itself.
    pub(super) fn new(graph: &'a Graph, top: NodeId, view: &View, plain: bool) -> Self {
        let tree = &graph.tree;
        let (mut asked, closed) = (find_all(graph, &view.open), find_all(graph, &view.closed));
        // An address need not name the optional folds around a scope that it opens.
        let folds =
            |&node: &NodeId| tree.ancestors(node).take_while(|&around| tree[around].optional);
        asked.extend(asked.iter().flat_map(folds).collect::<Vec<_>>());
        let (mut open, mut dissolved) = (HashSet::from_iter([top]), HashSet::default());
        let mut pending = VecDeque::from(tree[top].children.clone());
        let mut postponed = VecDeque::new();
        let (mut shown, mut refused) = (pending.len(), 0);
        while let Some(id) = pending.pop_front().or_else(|| postponed.pop_front()) {
            let (node, children) = (&tree[id], &tree[id].children);
            if node.starts_aside && !pending.is_empty() {
                postponed.push_back(id);
                continue;
            }
            if children.is_empty() {
                continue;
            }
            let fits = view.max_nodes.is_none_or(|most| shown + children.len() <= most);
            let in_place = view.auxiliary && node.folding == Folding::Auxiliary;
            let may_open = !closed.contains(&id);
            if node.optional && (plain || in_place || (view.all && fits && may_open)) {
                dissolved.insert(id);
                shown += children.len() - 1;
                children.iter().rev().for_each(|&child| pending.push_front(child));
                continue;
            }
            let by_default = if plain { node.starts_open } else { node.is_open_at_first() };
            if may_open && (asked.contains(&id) || by_default || (view.all && fits)) {
                open.insert(id);
                shown += children.len();
                pending.extend(children);
            } else {
                refused += usize::from(view.all && may_open);
            }
        }
        Self { tree, open, dissolved, shown, refused }
    }

    pub(super) fn is_open(&self, node: NodeId) -> bool {
        self.open.contains(&node)
    }

    /// The nodes that are drawn directly inside an open node.
    pub(super) fn children(&self, parent: NodeId) -> Vec<NodeId> {
        let own = &self.tree[parent].children;
        if !own.iter().any(|child| self.dissolved.contains(child)) {
            return own.clone();
        }
        let (mut children, mut pending) = (Vec::new(), own.clone());
        while let Some(node) = pending.pop() {
            match self.dissolved.contains(&node) {
                true => pending.extend(&self.tree[node].children),
                false => children.push(node),
            }
        }
        children.sort_by_key(|&child| self.tree[child].rank);
        children
    }

    pub(super) fn note(&self) -> Option<String> {
        let (scopes, nodes) = (count(self.refused, "scope"), count(self.shown, "node"));
        (self.refused > 0).then(|| {
            format!("Left closed {scopes}, as {nodes} are showing. Each can still be opened.")
        })
    }
}
