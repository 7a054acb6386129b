//! Adds the folds that make a model readable to a finished tree: stacks of blocks that are nearly
//! alike, groups, and boxes of auxiliary ops.
//!
//! These folds are optional. They give way to their members when everything is opened, and in the
//! outline of a logged graph, so their rules can improve without changing anyone's snapshot.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

use super::auxiliary::Auxiliary;
use super::nodes::{Folding, Kind, NodeId, Tree};
use crate::ops::{Granularity, OpGraph, Role};

pub(super) struct Folder<'a> {
    pub tree: &'a mut Tree,
    pub graph: &'a OpGraph,
    /// For each scope or stack, the distinct pairs of its children that data flows between.
    pub links: Vec<Vec<[NodeId; 2]>>,
}

/// Whether a graph is a network made of modules or layers, rather than ops that a person named.
pub(super) fn is_modular(graph: &OpGraph) -> bool {
    graph.whole_model
        || graph.granularity == Granularity::Layer
        || graph.ops.node_weights().any(|op| op.role == Role::Weight)
}

impl Folder<'_> {
    /// Moves siblings into a new fold. Call [`settle`](Self::settle) on their parent afterwards.
    pub(super) fn add(
        &mut self,
        folding: Folding,
        label: String,
        class: String,
        members: Vec<NodeId>,
    ) -> NodeId {
        let fold = self.tree.add_stack(folding, label, class, members);
        self.tree[fold].optional = true;
        self.links.push(Vec::new());
        fold
    }

    /// Replaces the children of `parent` that were moved by their folds, and hands out their links.
    pub(super) fn settle(&mut self, parent: NodeId) {
        let tree = &*self.tree;
        let holder =
            |node: NodeId| if tree[node].parent == parent { node } else { tree[node].parent };
        let mut seen = HashSet::default();
        let children = tree[parent].children.iter().map(|&child| holder(child));
        let children = children.filter(|&child| seen.insert(child)).collect();
        let mut outer = Vec::new();
        for link in std::mem::take(&mut self.links[parent.index()]) {
            match link.map(holder) {
                [from, to] if from == to => self.links[from.index()].push(link),
                lifted => outer.push(lifted),
            }
        }
        outer.sort_unstable();
        outer.dedup();
        self.links[parent.index()] = outer;
        self.tree[parent].children = children;
    }

    /// The children of `parent`, and the links between them.
    pub(super) fn flow(&self, parent: NodeId) -> DiGraph<NodeId, ()> {
        let mut graph = DiGraph::new();
        let children = self.tree[parent].children.iter();
        let indices: HashMap<NodeId, _> =
            children.map(|&node| (node, graph.add_node(node))).collect();
        let links = self.links[parent.index()].iter();
        graph.extend_with_edges(links.map(|[from, to]| (indices[from], indices[to])));
        graph
    }

    /// Whether a node is an input or output of the model, or a stack of them.
    pub(super) fn terminal_role(&self, mut node: NodeId) -> Option<Role> {
        while self.tree[node].kind == Kind::Stack {
            node = self.tree[node].children[0];
        }
        let Kind::Op(op) = self.tree[node].kind else { return None };
        Some(self.graph.ops[op].role).filter(|_| self.graph.ops[op].terminal)
    }

    /// Whether a node goes into its parent's box of auxiliary ops. A module that makes masks or
    /// positions has a name that says so, and keeps its own box.
    pub(super) fn folds_away(&self, node: NodeId) -> bool {
        let node = &self.tree[node];
        match node.auxiliary {
            Some(Auxiliary::Masks | Auxiliary::DeadEnd) => node.kind != Kind::Scope,
            other => other.is_some(),
        }
    }

    pub(super) fn fold_auxiliary_ops(&mut self) {
        for parent in self.tree.subtree(NodeId::ROOT) {
            if self.tree[parent].auxiliary.is_some() {
                continue;
            }
            let children = self.tree[parent].children.iter().copied();
            let (members, dead_ends): (Vec<NodeId>, Vec<NodeId>) = children
                .filter(|&child| self.folds_away(child))
                .partition(|&child| self.tree[child].only_prepares());
            let boxes = match self.graph.recorded && members.len() > 1 {
                true => self.stages(parent, members),
                false => vec![members],
            };
            let added = boxes
                .into_iter()
                .chain([dead_ends])
                .filter_map(|members| self.add_auxiliary(members));
            if added.count() > 0 {
                self.settle(parent);
            }
        }
    }

    fn add_auxiliary(&mut self, members: Vec<NodeId>) -> Option<NodeId> {
        let made = members.iter().filter_map(|&member| self.tree[member].auxiliary).max()?;
        let label = match made {
            Auxiliary::Sizes if !self.graph.recorded => "sizes",
            _ if members.len() == 1 => return None,
            Auxiliary::Sizes => "constants",
            Auxiliary::DeadEnd => "unused results",
            Auxiliary::Masks => "masks and positions",
        };
        let fold = self.add(Folding::Auxiliary, label.into(), String::new(), members);
        self.tree[fold].auxiliary = Some(made);
        Some(fold)
    }

    /// Parts `members` so that no data leaves a part and comes back to it through another child.
    fn stages(&self, parent: NodeId, members: Vec<NodeId>) -> Vec<Vec<NodeId>> {
        let flow = self.flow(parent);
        let Ok(order) = toposort(&flow, None) else { return vec![members] };
        let mut stage_of = HashMap::<NodeId, usize>::default();
        for at in order {
            let node = flow[at];
            let after = |source: NodeId| {
                stage_of[&source] + usize::from(self.folds_away(source) && !self.folds_away(node))
            };
            let stage =
                flow.neighbors_directed(at, petgraph::Incoming).map(|it| after(flow[it])).max();
            stage_of.insert(node, stage.unwrap_or(0));
        }
        let mut stages = BTreeMap::<usize, Vec<NodeId>>::new();
        for member in members {
            stages.entry(stage_of[&member]).or_default().push(member);
        }
        stages.into_values().collect()
    }
}
