//! Finds the visible nodes of a graph, and the edges between them, given which scopes are open.

mod opening;

use foldhash::HashMap;
use opening::{Opening, find_all};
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
    /// From a recording.
    MultiplyAdds,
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
    /// Ops that only make masks, positions or sizes are drawn in place, as they are with `all`.
    pub auxiliary: bool,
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
    /// It is not drawn, because one end is set aside or it carries only sizes.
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
    view: View,
}

impl Graph {
    pub fn show(&self, view: &View) -> Visible<'_> {
        Visible::within(self, NodeId::ROOT, view)
    }
}

/// `sequence_length` becomes `sequence…`.
fn short_size(size: &str) -> String {
    const MAX_NAME: usize = 10;
    if size.chars().count() <= MAX_NAME + 1 || size.starts_with(|c: char| c.is_ascii_digit()) {
        return size.into();
    }
    let start: String = size.chars().take(MAX_NAME).collect();
    let words = start.rsplit_once('_').map(|(words, _)| words).filter(|words| words.len() > 4);
    format!("{}…", words.unwrap_or(&start))
}

impl<'a> Visible<'a> {
    /// The visible nodes inside `top`, and the edges that have both ends inside it.
    pub(crate) fn within(graph: &'a Graph, top: NodeId, view: &View) -> Self {
        Self::new(graph, top, view, false)
    }

    /// The same view as the outline shows it. For a logged graph, that is without optional folds.
    pub(crate) fn for_outline(&self) -> Self {
        Self::new(self.graph, self.items[0].node, &self.view, !self.graph.ops.whole_model)
    }

    fn new(graph: &'a Graph, top: NodeId, view: &View, plain: bool) -> Self {
        let tree = &graph.tree;
        let mut notes = if top == NodeId::ROOT { graph.ops.notes.clone() } else { Vec::new() };
        let opening = Opening::new(graph, top, view, plain);
        notes.extend(opening.note());
        let moved = find_all(graph, &view.moved);
        let mut items: Vec<Item> = Vec::new();
        let mut item_of = vec![0; tree.node_count()];
        let mut pending = vec![(top, 0)];
        while let Some((node, parent)) = pending.pop() {
            let index = items.len();
            item_of[node.index()] = index;
            let level = items.get_mut(parent).map_or(0, |parent| {
                parent.children.push(index);
                parent.level + 1
            });
            let (open, aside) =
                (opening.is_open(node), tree[node].starts_aside != moved.contains(&node));
            items.push(Item { node, parent, children: Vec::new(), level, open, aside });
            if open {
                pending
                    .extend(opening.children(node).into_iter().rev().map(|child| (child, index)));
            }
        }
        for node in tree.subtree(top).into_iter().skip(1) {
            if item_of[node.index()] == 0 {
                item_of[node.index()] = item_of[tree[node].parent.index()];
            }
        }
        let mut visible =
            Self { graph, items, bundles: Vec::new(), notes, item_of, view: view.clone() };
        visible.bundles = visible.bundle_links(plain || view.all || view.auxiliary);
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

    /// The label for the drawing, where long names of sizes are cut so that the numbers show.
    pub(crate) fn short_label(&self, bundle: &Bundle) -> Option<String> {
        let label = self.label(bundle)?;
        Some(label.split('×').map(short_size).collect::<Vec<_>>().join("×"))
    }

    /// Unless `with_sizes`, an edge about sizes is drawn only inside an open box of auxiliary ops.
    fn bundle_links(&self, with_sizes: bool) -> Vec<Bundle> {
        let tree = &self.graph.tree;
        let mut bundles: HashMap<[usize; 2], Bundle> = HashMap::default();
        let mut only_sizes = Vec::new();
        for link in &tree.links {
            let ends = [link.from, link.to].map(|node| self.item_of(node));
            if ends[0] == ends[1] || ends.contains(&0) {
                continue;
            }
            if link.sizes && !with_sizes && !self.is_among_auxiliary(ends) {
                only_sizes.push(ends);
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
        for ends in only_sizes {
            let hidden =
                || Bundle { control: false, loops: false, hidden: true, ..self.empty_bundle(ends) };
            bundles.entry(ends).or_insert_with(hidden);
        }
        let mut bundles: Vec<Bundle> = bundles.into_values().collect();
        bundles.sort_unstable_by_key(|bundle| (bundle.from, bundle.to));
        for bundle in &mut bundles {
            bundle.tensors.sort_unstable();
            bundle.tensors.dedup();
        }
        bundles
    }

    fn is_among_auxiliary(&self, ends: [usize; 2]) -> bool {
        let [top, _] =
            siblings(ends, |item| self.items[item].parent, |item| self.items[item].level);
        self.graph.tree[self.items[self.items[top].parent].node].auxiliary.is_some()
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
