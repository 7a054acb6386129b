//! The scope tree: which ops are drawn, what holds them, and the links between them.
//!
//! It is built once for a graph. What is open is no part of it.

mod embed;
mod groups;
mod housekeeping;
mod scopes;
mod stacks;
mod structure;

use std::ops::{AddAssign, Index, IndexMut};

use foldhash::HashMap;

use super::Error;
use super::ops::{Edge, OpGraph, OpId};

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

/// What a node stands for, embedded ops included.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    /// The graph's own nodes.
    pub ops: usize,
    /// Ops from function bodies.
    pub inlined: usize,
    pub parameters: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.ops += other.ops;
        self.inlined += other.inlined;
        self.parameters = self.parameters.saturating_add(other.parameters);
    }
}

#[derive(Debug, Default)]
pub(crate) struct Node {
    /// Unique, and the full name wherever that is.
    pub id: String,
    pub label: String,
    /// A module's class, a call's op type, or what a stack holds.
    pub class: String,
    pub kind: Kind,
    pub parent: NodeId,
    pub children: Vec<NodeId>,
    /// The op that has this scope's name.
    pub own_op: Option<OpId>,
    /// Summaries to show beside it.
    pub summaries: Vec<OpId>,
    pub totals: Totals,
    /// It serves training or saving, and is no part of the model.
    pub housekeeping: bool,
    pub starts_aside: bool,
    pub starts_open: bool,
    /// Equal for nodes that are built alike.
    signature: u64,
    /// Numbers each signature that several scopes, or several Keras layers, share.
    pub structure: Option<usize>,
}

/// An edge between two drawn ops.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub from: NodeId,
    pub to: NodeId,
    /// The op whose output it carries.
    pub source: OpId,
    pub edge: Edge,
}

#[derive(Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    by_id: HashMap<String, NodeId>,
    /// By op: its node, or that of the op in which it is embedded.
    homes: Vec<NodeId>,
    /// By op: the length of the longest path that leads to it.
    depths: Vec<u32>,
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
    pub(crate) fn new(graph: &OpGraph) -> Result<Self, Error> {
        let flow = graph.flow_order();
        let hosts = embed::hosts(graph, &flow);
        let mut tree = scopes::build(graph, &hosts)?;
        tree.links = embed::links(graph, &hosts, &tree);
        tree.depths = depths(graph, &flow);

        let chores = housekeeping::chores(graph);
        tree.count(graph, &chores);
        housekeeping::mark(&mut tree, graph, &chores);
        let sibling_links = tree.sibling_links();
        structure::classify(&mut tree, graph, &sibling_links);
        stacks::fold(&mut tree, graph, &sibling_links);
        groups::fold(&mut tree);
        tree.choose_start(graph);
        Ok(tree)
    }

    pub(crate) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn find(&self, id: &str) -> Option<NodeId> {
        self.by_id.get(id).copied()
    }

    pub(crate) fn home(&self, op: OpId) -> NodeId {
        self.homes[op.index()]
    }

    pub(crate) fn is_embedded(&self, op: OpId) -> bool {
        self[self.home(op)].kind != Kind::Op(op)
    }

    pub(crate) fn depth(&self, op: OpId) -> u32 {
        self.depths[op.index()]
    }

    /// From the parent outwards, without the root.
    pub(crate) fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let parents = std::iter::successors(Some(node), |&node| Some(self[node].parent));
        parents.skip(1).take_while(|&node| node != NodeId::ROOT)
    }

    /// `top` and all within it, each before its children.
    pub(crate) fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let (mut order, mut pending) = (Vec::new(), vec![top]);
        while let Some(node) = pending.pop() {
            order.push(node);
            pending.extend(self[node].children.iter().rev());
        }
        order
    }

    /// Adds a node, under the id that it asks for unless that is taken. Its parent does not list it yet.
    fn add(&mut self, mut node: Node) -> NodeId {
        let added = NodeId(self.nodes.len() as u32);
        if self.by_id.contains_key(&node.id) {
            node.id = format!("{} #{}", node.id, added.0);
            while self.by_id.contains_key(&node.id) {
                node.id.push('#');
            }
        }
        self.by_id.insert(node.id.clone(), added);
        self.nodes.push(node);
        added
    }

    /// Moves siblings into a new stack. The caller puts that in their place.
    fn add_stack(&mut self, label: String, class: String, members: Vec<NodeId>) -> NodeId {
        let parent = self[members[0]].parent;
        let scope = self.ancestors(members[0]).find(|&node| self[node].kind == Kind::Scope);
        let id = scope.map_or(label.clone(), |scope| format!("{}/{label}", self[scope].id));
        let housekeeping = members.iter().all(|&member| self[member].housekeeping);
        let stack =
            Node { id, label, class, parent, housekeeping, kind: Kind::Stack, ..Node::default() };
        let stack = self.add(stack);
        for &member in &members {
            self[member].parent = stack;
            let totals = self[member].totals;
            self[stack].totals += totals;
        }
        self[stack].children = members;
        stack
    }

    fn count(&mut self, graph: &OpGraph, chores: &[bool]) {
        for (index, op) in graph.ops.node_weights().enumerate() {
            let parameters = if chores[index] { 0 } else { op.elements };
            let (ops, inlined) = (usize::from(!op.inlined), usize::from(op.inlined));
            self.nodes[self.homes[index].index()].totals += Totals { ops, inlined, parameters };
        }
        for node in self.subtree(NodeId::ROOT).into_iter().skip(1).rev() {
            let Node { parent, totals, .. } = self[node];
            self[parent].totals += totals;
        }
    }

    /// By scope, the distinct pairs of its children that a link joins. Loops are left out.
    fn sibling_links(&self) -> Vec<Vec<[NodeId; 2]>> {
        let mut levels = vec![0; self.nodes.len()];
        for node in self.subtree(NodeId::ROOT).into_iter().skip(1) {
            levels[node.index()] = levels[self[node].parent.index()] + 1;
        }
        let mut pairs = vec![Vec::new(); self.nodes.len()];
        for link in self.links.iter().filter(|link| !link.edge.loops) {
            let pair = siblings([link.from, link.to], |n| self[n].parent, |n| levels[n.index()]);
            pairs[self[pair[0]].parent.index()].push(pair);
        }
        for pairs in &mut pairs {
            pairs.sort_unstable();
            pairs.dedup();
        }
        pairs
    }

    /// Sets housekeeping aside, and opens each scope that is all there is to see beside it.
    fn choose_start(&mut self, graph: &OpGraph) {
        let is_terminal = |node: &Node| match node.kind {
            Kind::Op(op) => graph.is_terminal(op),
            _ => false,
        };
        for scope in self.subtree(NodeId::ROOT) {
            let children = self[scope].children.clone();
            let has_model = children.iter().any(|&child| !self[child].housekeeping);
            let mut main = Vec::new();
            for child in children {
                let aside = has_model && self[child].housekeeping && !self[scope].housekeeping;
                self[child].starts_aside = aside;
                if !aside && !is_terminal(&self[child]) {
                    main.push(child);
                }
            }
            if let [only] = main[..] {
                self[only].starts_open = self[only].kind == Kind::Scope;
            }
        }
    }
}

/// The two children of one parent that hold `ends`, of which neither may hold the other.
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

fn depths(graph: &OpGraph, flow: &[OpId]) -> Vec<u32> {
    let mut depths = vec![0; flow.len()];
    for &op in flow {
        let deepest = graph.sources(op).map(|source| depths[source.index()]).max();
        depths[op.index()] = 1 + deepest.unwrap_or(0);
    }
    depths
}
