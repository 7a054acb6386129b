//! Finds the visible nodes of a graph, and the edges between them, given which scopes are open.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::Graph;
use super::ops::{OpId, Shape};
use super::text::count;
use super::tree::{NodeId, siblings};

/// What the colours of the nodes show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Colouring {
    /// Scopes with the same structure share a colour.
    #[default]
    Structure,
    OpType,
    Device,
    Parameters,
    /// From the run's last step statistics.
    Time,
    /// From the run's last step statistics.
    Memory,
    /// What a comparison found added, removed or changed.
    Changes,
}

/// The user's choices, as node ids. Ids that the graph does not have are ignored.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[cfg_attr(feature = "typescript", ts(rename = "GraphView"))]
pub struct View {
    /// Scopes that are open, provided that their ancestors are.
    pub open: Vec<String>,
    /// Scopes that are closed, even if they would open by default or with `all`.
    pub closed: Vec<String>,
    pub all: bool,
    /// Nodes that are moved aside if they start in the main graph, and back if they start aside.
    pub moved: Vec<String>,
    pub colour: Colouring,
    /// With `all`, scopes open level by level, the model's first, until this many nodes are visible.
    #[serde(skip)]
    pub max_nodes: Option<usize>,
}

/// A visible node. Items refer to each other by their index in [`Visible::items`].
pub(crate) struct Item {
    pub node: NodeId,
    pub parent: usize,
    pub children: Vec<usize>,
    pub level: u32,
    pub open: bool,
    pub aside: bool,
}

/// All the edges from one closed item to another.
pub(crate) struct Bundle {
    pub from: usize,
    pub to: usize,
    /// The two siblings that hold its ends.
    pub between: [usize; 2],
    /// All its edges are control edges.
    pub control: bool,
    /// All its edges are back edges of loops.
    pub loops: bool,
    /// One end is set aside, so the bundle is not drawn.
    pub hidden: bool,
    /// The distinct outputs that it carries.
    pub tensors: Vec<(OpId, u32)>,
    /// How early in the flow its first edge comes.
    pub depth: u32,
}

pub struct Visible<'a> {
    pub(crate) graph: &'a Graph,
    /// The root, then each item before its children.
    pub(crate) items: Vec<Item>,
    pub(crate) bundles: Vec<Bundle>,
    pub notes: Vec<String>,
    /// For each node, its item, or the item of the closed scope that hides it.
    item_of: Vec<usize>,
}

impl Graph {
    pub fn show(&self, view: &View) -> Visible<'_> {
        Visible::within(self, NodeId::ROOT, view)
    }
}

impl<'a> Visible<'a> {
    /// The visible nodes inside `top`, and the edges that have both ends inside it.
    pub(crate) fn within(graph: &'a Graph, top: NodeId, view: &View) -> Self {
        let tree = &graph.tree;
        let mut notes = if top == NodeId::ROOT { graph.ops.notes.clone() } else { Vec::new() };
        let open = open_nodes(graph, top, view, &mut notes);
        let moved = find_all(graph, &view.moved);
        let mut items: Vec<Item> = Vec::new();
        let mut item_of = vec![0; tree.node_count()];
        for node in tree.subtree(top) {
            let parent = item_of[tree[node].parent.index()];
            if items.get(parent).is_some_and(|parent| !parent.open) {
                item_of[node.index()] = parent;
                continue;
            }
            item_of[node.index()] = items.len();
            let level = items.get_mut(parent).map_or(0, |parent| {
                parent.children.push(item_of[node.index()]);
                parent.level + 1
            });
            let (open, aside) =
                (open.contains(&node), tree[node].starts_aside != moved.contains(&node));
            items.push(Item { node, parent, children: Vec::new(), level, open, aside });
        }
        let mut visible = Self { graph, items, bundles: Vec::new(), notes, item_of };
        visible.bundles = visible.bundle_links();
        visible
    }

    pub(crate) fn item_of(&self, node: NodeId) -> usize {
        self.item_of[node.index()]
    }

    pub(crate) fn id(&self, item: usize) -> &'a str {
        &self.graph.tree[self.items[item].node].id
    }

    /// `item` and its ancestors, up to and including `top`.
    pub(crate) fn climb(&self, item: usize, top: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(item), move |&item| {
            (item != top).then(|| self.items[item].parent)
        })
    }

    pub(crate) fn shapes(&self, bundle: &Bundle) -> impl Iterator<Item = Option<&'a Shape>> {
        bundle.tensors.iter().map(|&(op, port)| self.graph.ops.ops[op].shape(port))
    }

    /// A lone tensor's shape, or the number of tensors.
    pub(crate) fn label(&self, bundle: &Bundle) -> Option<String> {
        match bundle.tensors.len() {
            0 | 1 => self.shapes(bundle).next()?.map(Shape::to_string),
            several => Some(count(several, "tensor")),
        }
    }

    fn bundle_links(&self) -> Vec<Bundle> {
        let mut bundles: HashMap<[usize; 2], Bundle> = HashMap::default();
        for link in &self.graph.tree.links {
            let ends = [link.from, link.to].map(|node| self.item_of(node));
            if ends[0] == ends[1] || ends.contains(&0) {
                continue;
            }
            let bundle = bundles.entry(ends).or_insert_with(|| self.empty_bundle(ends));
            bundle.control &= link.edge.control;
            bundle.loops &= link.edge.loops;
            bundle.depth = bundle.depth.min(self.graph.tree.depth(link.source));
            if !link.edge.control {
                bundle.tensors.push((link.source, link.edge.port));
            }
        }
        let mut bundles: Vec<Bundle> = bundles.into_values().collect();
        bundles.sort_unstable_by_key(|bundle| (bundle.from, bundle.to));
        for bundle in &mut bundles {
            bundle.tensors.sort_unstable();
            bundle.tensors.dedup();
        }
        bundles
    }

    fn empty_bundle(&self, ends: [usize; 2]) -> Bundle {
        let between = siblings(ends, |item| self.items[item].parent, |item| self.items[item].level);
        let mut passed = (0..2).flat_map(|end| self.climb(ends[end], between[end]));
        Bundle {
            from: ends[0],
            to: ends[1],
            between,
            control: true,
            loops: true,
            hidden: passed.any(|item| self.items[item].aside),
            tensors: Vec::new(),
            depth: u32::MAX,
        }
    }
}

fn find_all(graph: &Graph, ids: &[String]) -> HashSet<NodeId> {
    ids.iter().filter_map(|id| graph.tree.find(id)).collect()
}

fn open_nodes(graph: &Graph, top: NodeId, view: &View, notes: &mut Vec<String>) -> HashSet<NodeId> {
    let tree = &graph.tree;
    let (asked, closed) = (find_all(graph, &view.open), find_all(graph, &view.closed));
    let mut open = HashSet::from_iter([top]);
    let mut pending = VecDeque::from(tree[top].children.clone());
    let mut postponed = VecDeque::new();
    let (mut shown, mut refused) = (pending.len(), 0);
    while let Some(node) = pending.pop_front().or_else(|| postponed.pop_front()) {
        if tree[node].starts_aside && !pending.is_empty() {
            postponed.push_back(node);
            continue;
        }
        let children = &tree[node].children;
        if children.is_empty() || closed.contains(&node) {
            continue;
        }
        let fits = view.max_nodes.is_none_or(|most| shown + children.len() <= most);
        if asked.contains(&node) || tree[node].starts_open || (view.all && fits) {
            open.insert(node);
            shown += children.len();
            pending.extend(children);
        } else {
            refused += usize::from(view.all);
        }
    }
    if refused > 0 {
        let (scopes, nodes) = (count(refused, "scope"), count(shown, "node"));
        notes.push(format!(
            "Left closed {scopes}, as {nodes} are showing. Each can still be opened."
        ));
    }
    open
}
