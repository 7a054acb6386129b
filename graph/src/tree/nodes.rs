//! The nodes of the scope tree, and ways to walk them.

use std::hash::BuildHasher;
use std::ops::{AddAssign, Index, IndexMut};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::auxiliary::Auxiliary;
use crate::ops::{Edge, ModuleId, OpId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(u32);

impl NodeId {
    /// The nameless scope that holds the top level.
    pub(crate) const ROOT: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    Op(OpId),
    #[default]
    Scope,
    /// Repeated siblings, or a group of siblings in a scope that has too many.
    Stack,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Op(_) => "op",
            Self::Scope => "scope",
            Self::Stack => "stack",
        }
    }
}

/// What a node of [`Kind::Stack`] holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Folding {
    /// Several series that alternate.
    #[default]
    Alternating,
    Series,
    /// A part of a crowded scope.
    Group,
    /// Ops that only make masks, positions or sizes, or that lead nowhere.
    Auxiliary,
}

/// The size of a node's contents, including embedded ops.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    /// Ops that are nodes in the file.
    pub ops: usize,
    /// Ops from function bodies.
    pub inlined: usize,
    pub parameters: u64,
    /// Those of its parameters that a recording says are not trained.
    pub frozen: u64,
    pub multiply_adds: u64,
    /// The forward pass failed in it.
    pub failed: bool,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.ops += other.ops;
        self.inlined += other.inlined;
        self.parameters = self.parameters.saturating_add(other.parameters);
        self.frozen = self.frozen.saturating_add(other.frozen);
        self.multiply_adds = self.multiply_adds.saturating_add(other.multiply_adds);
        self.failed |= other.failed;
    }
}

#[derive(Debug, Default)]
pub(crate) struct Node {
    /// Unique. It is the full name, unless another node has that name too.
    pub id: String,
    /// Its name in the outline. Users have committed outlines, so a label does not change.
    pub label: String,
    /// Its name in the drawing, where that is not the label.
    pub title: Option<String>,
    /// A module's class, a call's op type, or what a stack holds.
    pub class: String,
    pub kind: Kind,
    /// The module that a scope stands for.
    pub module: ModuleId,
    pub parent: NodeId,
    pub children: Vec<NodeId>,
    /// The op that has this scope's name.
    pub own_op: Option<OpId>,
    /// Summaries to show beside it.
    pub summaries: Vec<OpId>,
    pub totals: Totals,
    /// It serves training or saving, and is not part of the model.
    pub housekeeping: bool,
    pub starts_aside: bool,
    /// It is a wrapper, which is open unless the user closes it.
    pub starts_open: bool,
    /// It is open at first in the drawing, though not in the outline of a logged graph.
    pub opens_first: bool,
    pub folding: Folding,
    /// It gives way to its members when everything is opened, and in the outline of a logged graph.
    pub optional: bool,
    /// Its place in the order of the tree without optional nodes.
    pub rank: u32,
    /// What it makes, if all its ops are auxiliary.
    pub auxiliary: Option<Auxiliary>,
    /// The number of heads of each attention in it.
    pub heads: Option<u32>,
    /// In a recording, it uses parameters that are counted elsewhere.
    pub shares_weights: bool,
    /// It lies apart from the model, with the modules that were never called.
    pub uncalled: bool,
    /// In a recording, it holds only parameters that no op took.
    pub unused: bool,
    /// Equal for nodes with the same structure.
    pub(super) signature: u64,
    /// A number for its signature, if other scopes or layers have that signature too.
    pub structure: Option<usize>,
}

impl Node {
    /// Its name in the drawing.
    pub(crate) fn title(&self) -> &str {
        self.title.as_deref().unwrap_or(&self.label)
    }

    /// Whether it only makes masks, positions or sizes.
    pub(super) fn only_prepares(&self) -> bool {
        self.auxiliary.is_some_and(|made| made != Auxiliary::DeadEnd)
    }

    pub(crate) fn is_open_at_first(&self) -> bool {
        self.starts_open || self.opens_first
    }
}

/// An edge between two drawn ops.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub from: NodeId,
    pub to: NodeId,
    /// The op whose output it carries.
    pub source: OpId,
    pub edge: Edge,
    /// It carries only a size, or is read only for its size.
    pub sizes: bool,
}

#[derive(Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    /// Hashed by id. It holds no copy of the ids, which keeps it small.
    by_id: HashTable<NodeId>,
    hasher: RandomState,
    /// For each op, its node, or the node in which it is embedded.
    op_nodes: Vec<NodeId>,
    /// For each op, the length of the longest path that leads to it.
    pub(super) depths: Vec<u32>,
    pub links: Vec<Link>,
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }
}

impl IndexMut<NodeId> for Tree {
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node.index()]
    }
}

impl Tree {
    /// A tree with only a root.
    pub(super) fn new(op_count: usize) -> Self {
        let op_nodes = vec![NodeId::ROOT; op_count];
        Self { nodes: vec![Node::default()], op_nodes, ..Self::default() }
    }

    pub(super) fn reserve(&mut self, more_nodes: usize) {
        self.nodes.reserve(more_nodes);
        self.by_id.reserve(more_nodes, |node| self.hasher.hash_one(&*self.nodes[node.index()].id));
    }

    pub(crate) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn find(&self, id: &str) -> Option<NodeId> {
        self.by_id.find(self.hasher.hash_one(id), |&node| self[node].id == id).copied()
    }

    pub(crate) fn node_of(&self, op: OpId) -> NodeId {
        self.op_nodes[op.index()]
    }

    pub(super) fn set_node_of(&mut self, op: OpId, node: NodeId) {
        self.op_nodes[op.index()] = node;
    }

    pub(crate) fn is_embedded(&self, op: OpId) -> bool {
        self[self.node_of(op)].kind != Kind::Op(op)
    }

    pub(crate) fn depth(&self, op: OpId) -> u32 {
        self.depths[op.index()]
    }

    /// The ops that have a node of their own in `top`.
    fn drawn_ops(&self, top: NodeId) -> impl Iterator<Item = OpId> {
        self.subtree(top).into_iter().filter_map(|node| match self[node].kind {
            Kind::Op(op) => Some(op),
            _ => None,
        })
    }

    /// How far along the flow the typical op of a node is.
    pub(crate) fn median_depth(&self, node: NodeId) -> u32 {
        let mut depths: Vec<u32> = self.drawn_ops(node).map(|op| self.depth(op)).collect();
        let middle = depths.len().saturating_sub(1) / 2;
        if depths.is_empty() { 0 } else { *depths.select_nth_unstable(middle).1 }
    }

    /// The child in which the forward pass failed.
    pub(crate) fn failed_child(&self, node: NodeId) -> Option<NodeId> {
        self[node].children.iter().copied().find(|&child| self[child].totals.failed)
    }

    /// From the parent outwards, without the root.
    pub(crate) fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let parents = std::iter::successors(Some(node), |&node| Some(self[node].parent));
        parents.skip(1).take_while(|&node| node != NodeId::ROOT)
    }

    /// `top` and all its descendants, in preorder.
    pub(crate) fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let (mut order, mut pending) = (Vec::new(), vec![top]);
        while let Some(node) = pending.pop() {
            order.push(node);
            pending.extend(self[node].children.iter().rev());
        }
        order
    }

    /// Adds a node, with a suffix on its id if that is taken. The caller adds it to its parent's children.
    pub(super) fn add(&mut self, mut node: Node) -> NodeId {
        let added = NodeId(self.nodes.len() as u32);
        if self.find(&node.id).is_some() {
            node.id = format!("{} #{}", node.id, added.0);
            while self.find(&node.id).is_some() {
                node.id.push('#');
            }
        }
        self.nodes.push(node);
        let hash = |node: &NodeId| self.hasher.hash_one(&*self.nodes[node.index()].id);
        self.by_id.insert_unique(hash(&added), added, hash);
        added
    }

    /// Moves siblings into a new stack. The caller updates the children of their old parent.
    pub(super) fn add_stack(
        &mut self,
        folding: Folding,
        label: String,
        class: String,
        members: Vec<NodeId>,
    ) -> NodeId {
        let parent = self[members[0]].parent;
        let scope = self.ancestors(members[0]).find(|&node| self[node].kind == Kind::Scope);
        let id = scope.map_or(label.clone(), |scope| format!("{}/{label}", self[scope].id));
        let housekeeping = members.iter().all(|&member| self[member].housekeeping);
        let rank = members.iter().map(|&member| self[member].rank).min().unwrap_or(0);
        let stack =
            Node { id, label, class, parent, housekeeping, folding, rank, ..Node::default() };
        let stack = self.add(Node { kind: Kind::Stack, uncalled: self[parent].uncalled, ..stack });
        for &member in &members {
            self[member].parent = stack;
            let totals = self[member].totals;
            self[stack].totals += totals;
        }
        self[stack].children = members;
        stack
    }
}

/// The two children of the lowest common ancestor that hold `ends`. Neither end may hold the other.
pub(crate) fn siblings<T: Copy + Eq>(
    mut ends: [T; 2],
    parent: impl Fn(T) -> T,
    level: impl Fn(T) -> u32,
) -> [T; 2] {
    while parent(ends[0]) != parent(ends[1]) {
        let deeper = usize::from(level(ends[1]) > level(ends[0]));
        ends[deeper] = parent(ends[deeper]);
    }
    ends
}
