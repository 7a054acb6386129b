//! Cuts a long scope of a model into groups, at the places where the fewest tensors pass.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::branches::{Sources, by_branch};
use super::folder::Folder;
use super::groups::{MAX_CHILDREN, range_label};
use super::nodes::{Folding, Kind, NodeId};
use super::telling_ops;
use crate::text::shorten;

/// A scope with more boxes than this is cut into groups.
const CROWDED: usize = 64;
/// About how many boxes go into a group, and the most groups in one cut.
const GROUP_SIZE: usize = 12;
const MAX_GROUPS: usize = 10;
/// The fewest ops between two modules that are worth a group.
const MIN_RUN: usize = 3;
/// The label of a group this small lists its members.
const MAX_LISTED: usize = 3;
/// In a recording, it does so only if their whole names are this short together.
const MAX_LIST: usize = 36;
/// Fewer stored values than this are an exporter's constants.
const MIN_PARAMETERS: u64 = 16;

impl Folder<'_> {
    pub(super) fn group_crowded_scopes(&mut self) {
        let mut pending = self.tree.subtree(NodeId::ROOT);
        pending
            .retain(|&node| self.tree[node].kind == Kind::Scope && !self.tree[node].housekeeping);
        while let Some(parent) = pending.pop() {
            // Without its groups, a larger scope would take too long to lay out.
            let optional = self.tree[parent].children.len() <= MAX_CHILDREN;
            let mut groups = Vec::new();
            if self.boxes(parent) > CROWDED {
                groups = self.fold_loose_ops(parent);
            }
            if self.boxes(parent) > CROWDED {
                let parts = self.boxes(parent).div_ceil(GROUP_SIZE).min(MAX_GROUPS);
                groups.extend(self.cut(parent, parts));
            }
            groups.iter().for_each(|&group| self.tree[group].optional = optional);
            pending.extend(groups);
        }
    }

    /// Folds each run of ops between the modules of a scope into a group, and returns the groups.
    pub(super) fn fold_loose_ops(&mut self, parent: NodeId) -> Vec<NodeId> {
        let is_module = |node: NodeId| !self.tree[node].children.is_empty() && self.counts(node);
        if self.tree[parent].kind != Kind::Scope
            || !self.tree[parent].children.iter().any(|&child| is_module(child))
        {
            return Vec::new();
        }
        let order = self.flow_order(parent);
        let modules: Vec<NodeId> = order.iter().copied().filter(|&node| is_module(node)).collect();
        let mut sources = Sources::default();
        for &[from, to] in self.links[parent.index()].iter().filter(|_| self.graph.recorded) {
            sources.entry(to).or_default().push(from);
        }
        let mut runs = Vec::new();
        for (at, run) in order.split(|&node| is_module(node)).enumerate() {
            match modules.get(at.saturating_sub(1)..=at) {
                Some(&[before, after]) => runs.extend(by_branch(run, [before, after], &sources)),
                _ => runs.push(run.to_vec()),
            }
        }
        runs.retain(|run| run.iter().filter(|&&op| self.counts(op)).count() >= MIN_RUN);
        let groups = runs.iter().filter_map(|run| self.add_group(run)).collect();
        self.settle(parent);
        groups
    }

    pub(super) fn boxes(&self, parent: NodeId) -> usize {
        self.tree[parent].children.iter().filter(|&&child| self.counts(child)).count()
    }

    /// Whether a node is a box of the model proper.
    fn counts(&self, node: NodeId) -> bool {
        !self.folds_away(node) && self.can_move(node)
    }

    fn can_move(&self, node: NodeId) -> bool {
        !self.tree[node].starts_aside
            && !self.tree[node].totals.failed
            && !self.tree[node].unused
            && self.tree[node].folding != Folding::Auxiliary
            && self.terminal_role(node).is_none()
    }

    /// Folds the children of `parent` into at most `parts` groups, which it returns.
    pub(super) fn cut(&mut self, parent: NodeId, parts: usize) -> Vec<NodeId> {
        let order = self.flow_order(parent);
        let passing = self.passing_tensors(parent, &order);
        let boxes: Vec<usize> = (0..order.len()).filter(|&at| self.counts(order[at])).collect();
        let parts = parts.min(boxes.len() / 2);
        if parts < 2 {
            return Vec::new();
        }
        // An auxiliary op comes just before its first user, and stays with it.
        let start_of = |index: usize| boxes[index - 1] + 1;
        let node = |index: usize| &self.tree[order[boxes[index.min(boxes.len() - 1)]]];
        let starts_layer = |index: usize| {
            let [before, own, after] =
                [index - 1, index, index + 1].map(|at| node(at).totals.parameters);
            (own > before && own >= after)
                || (own == 0 && node(index).signature == node(0).signature)
        };
        // `block_3_add` and `block_4_expand` have fewer words in common than the layers of one block.
        let shared_name = |index: usize| {
            let [before, own] =
                [index - 1, index].map(|at| node(at).title().split_inclusive(['_', '.', '/']));
            before.zip(own).take_while(|(a, b)| a == b).count()
        };
        let mut starts = vec![0];
        for part in 1..parts {
            let at = |halves: usize| (boxes.len() * halves).div_ceil(2 * parts);
            let cost = |&index: &usize| {
                (
                    passing[start_of(index)],
                    shared_name(index),
                    !starts_layer(index),
                    index.abs_diff(at(2 * part)),
                )
            };
            starts.extend((at(2 * part - 1)..at(2 * part + 1)).min_by_key(cost).map(start_of));
        }
        starts.push(order.len());
        let sections = starts.windows(2).map(|ends| &order[ends[0]..ends[1]]);
        let groups = sections.filter_map(|members| self.add_group(members)).collect();
        self.settle(parent);
        groups
    }

    fn add_group(&mut self, members: &[NodeId]) -> Option<NodeId> {
        let boxes: Vec<NodeId> =
            members.iter().copied().filter(|&node| self.counts(node)).collect();
        if boxes.len() < 2 {
            return None;
        }
        // Its modules, or else its ops with weights, say more than the ops around them.
        let weight = |&node: &NodeId| {
            let node = &self.tree[node];
            (
                !node.children.is_empty() && node.folding != Folding::Group,
                node.totals.parameters >= MIN_PARAMETERS,
            )
        };
        let most = boxes.iter().map(weight).max()?;
        let is_named = |node: &NodeId| if most.0 { weight(node).0 } else { weight(node) == most };
        let main: Vec<NodeId> = boxes.iter().copied().filter(is_named).collect();
        let is_listed = boxes.len() <= MAX_LISTED
            && boxes.iter().all(|&node| self.tree[node].folding != Folding::Group);
        let list =
            || boxes.iter().map(|&node| self.tree[node].title()).collect::<Vec<_>>().join(", ");
        let is_op = |&node: &NodeId| self.tree[node].children.is_empty();
        let (label, class) = match main[..] {
            _ if is_listed && self.graph.recorded && list().len() <= MAX_LIST => {
                (list(), if most.0 { self.main_types(&main) } else { String::new() })
            }
            _ if is_listed && !self.graph.recorded => {
                let titles = boxes.iter().map(|&node| shorten(self.tree[node].title(), 12));
                (titles.collect::<Vec<_>>().join(", "), String::new())
            }
            _ if self.graph.recorded && most == (false, false) && boxes.iter().all(is_op) => {
                let ops = boxes.iter().map(|&node| self.tree[node].title());
                (telling_ops::label(ops), String::new())
            }
            [first, .., last] => (
                range_label([self.end_title(first, 0), self.end_title(last, 1)]),
                self.main_types(&main),
            ),
            _ => (format!("{} …", self.end_title(main[0], 0)), String::new()),
        };
        Some(self.add(Folding::Group, label, class, members.to_vec()))
    }

    /// A node's title. For a group, that is the title of its first (0) or last (1) part.
    fn end_title(&self, node: NodeId, end: usize) -> &str {
        let node = &self.tree[node];
        if node.folding != Folding::Group {
            return node.title();
        }
        let mut parts = node.label.split([',', '…']).map(str::trim).filter(|part| !part.is_empty());
        if end == 0 { parts.next() } else { parts.next_back() }.unwrap_or(&node.label)
    }

    /// Such as `4 Conv, 4 Relu`: the types with the most parameters, or else the most common.
    fn main_types(&self, members: &[NodeId]) -> String {
        let mut totals: HashMap<&str, (u64, usize)> = HashMap::default();
        for node in members.iter().map(|&member| &self.tree[member]) {
            let class = match node.kind {
                Kind::Op(op) if self.graph.ops[op].anonymous => &node.label,
                Kind::Op(op) => &self.graph.ops[op].op_type,
                Kind::Scope => self.graph.modules[node.module].known_class(),
                Kind::Stack => "",
            };
            let total = totals.entry(class).or_default();
            *total = (total.0.saturating_add(node.totals.parameters), total.1 + 1);
        }
        let mut totals: Vec<_> =
            totals.into_iter().filter(|(class, _)| !class.is_empty()).collect();
        totals.sort_unstable_by_key(|&(class, total)| (Reverse(total), class));
        let main = totals
            .iter()
            .take(2)
            .map(|(class, (_, count))| format!("{count} {}", shorten(class, 20)));
        main.collect::<Vec<_>>().join(", ")
    }

    /// The children that may go into groups, each as soon before its first user as it can be.
    fn flow_order(&self, parent: NodeId) -> Vec<NodeId> {
        let mut children = self.tree[parent].children.clone();
        children.retain(|&child| self.can_move(child));
        let depths: HashMap<NodeId, u32> =
            children.iter().map(|&child| (child, self.tree.median_depth(child))).collect();
        let mut sources: HashMap<NodeId, Vec<NodeId>> = HashMap::default();
        let mut used = HashSet::default();
        for &[from, to] in &self.links[parent.index()] {
            if depths.contains_key(&from) && depths.contains_key(&to) {
                sources.entry(to).or_default().push(from);
                used.insert(from);
            }
        }
        // The main path is the deepest, and is followed first.
        for list in sources.values_mut() {
            list.sort_by_key(|&source| (!self.folds_away(source), depths[&source]));
        }
        children.sort_by_key(|child| (used.contains(child), depths[child]));
        let (mut order, mut seen) = (Vec::new(), HashSet::default());
        for child in children {
            let mut path = Vec::from_iter(seen.insert(child).then_some(child));
            while let Some(&node) = path.last() {
                match sources.get_mut(&node).and_then(Vec::pop) {
                    Some(source) => path.extend(seen.insert(source).then_some(source)),
                    None => order.extend(path.pop()),
                }
            }
        }
        order
    }

    /// For each place in `order`, how many nodes before it have a user from there on.
    fn passing_tensors(&self, parent: NodeId, order: &[NodeId]) -> Vec<i32> {
        let places: HashMap<NodeId, usize> = order.iter().copied().zip(0..).collect();
        let mut last_uses: Vec<usize> = (0..order.len()).collect();
        for link in self.links[parent.index()].iter().filter(|link| !self.folds_away(link[0])) {
            if let [Some(&from), Some(&to)] = link.map(|end| places.get(&end)) {
                last_uses[from] = last_uses[from].max(to);
            }
        }
        let mut passing = vec![0; order.len() + 1];
        for (place, last) in last_uses.into_iter().enumerate() {
            passing[place + 1] += 1;
            passing[last + 1] -= 1;
        }
        (1..passing.len()).for_each(|place| passing[place] += passing[place - 1]);
        passing
    }
}
