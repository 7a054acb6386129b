//! Chooses what is open at first: as much of a model's main parts as fits a window legibly.

use std::cmp::Reverse;

use foldhash::HashMap;
use petgraph::graph::DiGraph;
use petgraph::visit::DfsPostOrder;

use super::folder::Folder;
use super::nodes::{Folding, Kind, Node, NodeId};
use super::stacks::numbered;

/// The size of a view. Heights are in pixels, estimated without a layout.
#[derive(Clone, Copy)]
struct Size {
    boxes: usize,
    height: u32,
}

/// A first view that is larger with only its wrappers open is cut into groups.
const MAX: Size = Size { boxes: 39, height: 1560 };
/// A dominant scope is opened only while the view stays this small.
const LIMIT: Size = Size { boxes: 39, height: 1220 };
/// The same for any other scope.
const BUDGET: Size = Size { boxes: 34, height: 1120 };
/// In a recording, a scope is opened up to this size to show a stack, or to spare it being cut.
const GENEROUS: Size = Size { boxes: 38, height: 1480 };
/// The height of a box with the gap below it, in a graph and in a list without edges.
const ROW: u32 = 72;
const LIST_ROW: u32 = 54;
/// What an open scope adds to the height of its children.
const FRAME: u32 = 52;
/// A scope is a main part from this percentage of the model's ops, parameters or multiply-adds on.
const MAIN_SHARE: u64 = 10;
/// From this percentage on, a scope is cut into groups if it cannot be opened otherwise.
const DOMINANT_SHARE: u64 = 50;
/// A scope with fewer ops says all there is to say when it is closed.
const MIN_OPS: u64 = 4;
/// The most uncalled modules that are shown without a click.
const MAX_UNCALLED: usize = 6;

impl Size {
    fn fits(self, limit: Self) -> bool {
        self.boxes <= limit.boxes && self.height <= limit.height
    }
}

impl Folder<'_> {
    /// Unless the graph `is_modular`, only its number of boxes is limited, and less is opened.
    pub(super) fn choose_first_view(&mut self, is_modular: bool) {
        self.group_terminals();
        let limit = if is_modular { MAX } else { Size { height: u32::MAX, ..MAX } };
        self.tidy(if is_modular { BUDGET } else { limit });
        for parent in self.open_nodes().into_iter().rev() {
            self.shrink(parent, limit);
        }
        let mut tried = Vec::new();
        while let Some((share, scope)) = self.next_main_part(&tried) {
            tried.push(scope);
            let is_dominant = share >= DOMINANT_SHARE;
            if !is_modular && (!is_dominant || self.tree[scope].totals.ops < 100) {
                continue;
            }
            let has_room = self
                .size()
                .fits(Size { boxes: BUDGET.boxes - 6, height: BUDGET.height - 3 * ROW - FRAME });
            self.tree[scope].opens_first = true;
            let is_generous = self.graph.recorded && (is_dominant || self.holds_stack(scope));
            if is_modular && is_dominant {
                self.tidy(BUDGET);
            }
            if is_generous && self.size().fits(GENEROUS) {
                continue;
            }
            if is_modular && is_dominant && has_room {
                if self.spares_modules(scope) {
                    continue;
                }
                self.shrink(scope, LIMIT);
            }
            self.tree[scope].opens_first =
                self.size().fits(if is_dominant { LIMIT } else { BUDGET });
        }
        if self.graph.is_list() {
            self.open_first_blocks();
        }
        self.open_uncalled();
    }

    /// Opens the scopes around the op that failed. The rest of the first view gets the room that is left.
    pub(super) fn open_failure(&mut self) {
        let mut next = Some(NodeId::ROOT).filter(|&top| self.tree[top].totals.failed);
        while let Some(node) = next {
            self.tree[node].opens_first = !self.tree[node].children.is_empty();
            next = self.tree.failed_child(node);
        }
    }

    /// Shows which modules were never called, if they are few and the forward pass got to its end.
    fn open_uncalled(&mut self) {
        let top = &self.tree[NodeId::ROOT];
        let holder = top.children.iter().copied().find(|&node| self.tree[node].uncalled);
        if let Some(holder) = holder.filter(|_| !top.totals.failed) {
            let boxes = self.tree[holder].children.len();
            self.tree[holder].opens_first =
                boxes <= MAX_UNCALLED && self.size().boxes + boxes <= MAX.boxes;
        }
    }

    /// A list has little else to show, so it shows the layers of the first block of each stack, or
    /// else of its first block.
    fn open_first_blocks(&mut self) {
        let visible = self.open_nodes().into_iter().flat_map(|node| &self.tree[node].children);
        let closed: Vec<NodeId> =
            visible.copied().filter(|&node| !self.tree[node].is_open_at_first()).collect();
        let mut has_stack = false;
        for &stack in &closed {
            let members = self.tree[stack].children.clone();
            if self.tree[stack].folding == Folding::Series && self.is_composite(members[0]) {
                has_stack = true;
                if members.len() > 2 {
                    self.stack_rest(stack, &members[1..]);
                }
                self.tree[stack].opens_first = true;
                self.tree[stack].opens_first = self.open_block(members[0]);
            }
        }
        if let Some(&block) = closed.iter().find(|&&node| !has_stack && self.is_composite(node)) {
            self.open_block(block);
        }
    }

    /// Opens a block and its parts as far as they fit. Returns whether the block did.
    fn open_block(&mut self, block: NodeId) -> bool {
        for node in [vec![block], self.tree[block].children.clone()].concat() {
            self.tree[node].opens_first = self.is_composite(node);
            self.tree[node].opens_first &= self.size().fits(BUDGET);
            if !self.tree[block].opens_first {
                return false;
            }
        }
        true
    }

    fn holds_stack(&self, scope: NodeId) -> bool {
        self.tree[scope].children.iter().any(|&child| self.tree[child].folding == Folding::Series)
    }

    /// Whether a node is a scope that is made of modules.
    fn is_composite(&self, node: NodeId) -> bool {
        let is_module = |node: &Node| !node.children.is_empty() && node.auxiliary.is_none();
        let node = &self.tree[node];
        node.kind == Kind::Scope && node.children.iter().any(|&child| is_module(&self.tree[child]))
    }

    /// Folds the ops between modules, from the outside in, while the view is larger than `limit`.
    fn tidy(&mut self, limit: Size) {
        for parent in self.open_nodes() {
            if self.size().fits(limit) {
                return;
            }
            self.fold_loose_ops(parent);
        }
    }

    /// The nodes that are open at first, each before its children.
    fn open_nodes(&self) -> Vec<NodeId> {
        let (mut open, mut next) = (vec![NodeId::ROOT], 0);
        while let Some(&node) = open.get(next) {
            let children = self.tree[node].children.iter();
            open.extend(children.filter(|&&child| self.tree[child].is_open_at_first()));
            next += 1;
        }
        open
    }

    /// The largest closed scope in view that is made of modules. One of a numbered series, such as
    /// `layer4`, is not opened ahead of the others.
    fn next_main_part(&self, tried: &[NodeId]) -> Option<(u64, NodeId)> {
        let tree = &*self.tree;
        let open = self.open_nodes();
        let visible = || open.iter().flat_map(|&parent| &tree[parent].children).copied();
        let closed =
            || visible().filter(|&node| !tree[node].is_open_at_first() && !tree[node].starts_aside);
        let ops = |node: NodeId| (tree[node].totals.ops + tree[node].totals.inlined) as u64;
        let (all_ops, all) = (closed().map(ops).sum::<u64>(), tree[NodeId::ROOT].totals);
        let percent =
            |part: u64, whole: u64| (u128::from(part) * 100 / u128::from(whole.max(1))) as u64;
        let share = |node: NodeId| {
            let own = tree[node].totals;
            // Deeper down, they would lead to a stem that is costly only because its input is large.
            let multiply_adds =
                if tree.ancestors(node).count() > 1 { 0 } else { own.multiply_adds };
            (percent(ops(node), all_ops).max(percent(own.parameters, all.parameters)))
                .max(percent(multiply_adds, all.multiply_adds))
        };
        let is_in_series = |node: NodeId| {
            let family = |node: NodeId| numbered(tree[node].title()).0;
            let mut siblings =
                tree[tree[node].parent].children.iter().filter(|&&other| other != node);
            siblings.any(|&other| tree[other].kind == Kind::Scope && family(other) == family(node))
        };
        let parts = closed().filter(|node| !tried.contains(node)).map(|node| (share(node), node));
        let parts = parts.filter(|&(share, node)| {
            share >= MAIN_SHARE
                && ops(node) >= MIN_OPS
                && self.is_composite(node)
                && !is_in_series(node)
        });
        parts.max_by_key(|&(share, node)| (share, Reverse(node)))
    }

    /// A recording's modules are not grouped only to make the view less tall.
    fn spares_modules(&self, parent: NodeId) -> bool {
        let mut children = self.tree[parent].children.iter().map(|&child| &self.tree[child]);
        self.graph.recorded
            && children.any(|child| child.kind == Kind::Scope && child.auxiliary.is_none())
            && self.size().boxes <= MAX.boxes
    }

    /// Cuts an open node into groups if the view is larger than `limit`.
    fn shrink(&mut self, parent: NodeId, limit: Size) {
        let size = self.size();
        let boxes = self.boxes(parent);
        if size.fits(limit) || boxes < 6 || self.spares_modules(parent) {
            return;
        }
        let own_height = self.heights()[&parent];
        let terminals = if parent == NodeId::ROOT { 2 * ROW } else { 0 };
        let rows = BUDGET.height.saturating_sub(size.height - own_height + terminals) / ROW;
        let spare_boxes = (BUDGET.boxes + boxes).saturating_sub(size.boxes);
        let least = if self.graph.recorded { 2 } else { 3 };
        self.cut(parent, (rows as usize).min(spare_boxes).min(boxes / least).clamp(2, 10));
    }

    fn size(&self) -> Size {
        let visible = self.open_nodes().into_iter().flat_map(|node| &self.tree[node].children);
        let counts = |node: &Node| !node.starts_aside || node.uncalled;
        let boxes = visible.filter(|&&node| counts(&self.tree[node])).count();
        Size { boxes, height: self.heights()[&NodeId::ROOT] }
    }

    /// For each open node, the height of the longest path through its children.
    fn heights(&self) -> HashMap<NodeId, u32> {
        let mut heights = HashMap::default();
        let is_list = self.graph.is_list();
        for parent in self.open_nodes().into_iter().rev() {
            let row = if is_list { LIST_ROW } else { ROW };
            let own = |node: NodeId| heights.get(&node).map_or(row, |inner| inner + FRAME);
            let children = &self.tree[parent].children;
            let height = match is_list {
                true => children.iter().map(|&child| own(child)).sum(),
                false => longest_path(self.flow(parent), own),
            };
            heights.insert(parent, height);
        }
        heights
    }
}

/// A cycle is entered where the search reaches it first.
fn longest_path(graph: DiGraph<NodeId, ()>, height: impl Fn(NodeId) -> u32) -> u32 {
    let mut below = vec![0; graph.node_count()];
    let mut search = DfsPostOrder::empty(&graph);
    for start in graph.node_indices() {
        search.move_to(start);
        while let Some(node) = search.next(&graph) {
            let rest = graph.neighbors(node).map(|next| below[next.index()]).max();
            below[node.index()] = height(graph[node]) + rest.unwrap_or(0);
        }
    }
    below.into_iter().max().unwrap_or(0)
}
