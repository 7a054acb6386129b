//! Stacks the numbered blocks of a model from three on. Auxiliary ops are ignored, and the first and
//! the last block may have more ops: an exporter computes in the first what all of them share.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::folder::Folder;
use super::nodes::{Folding, Kind, NodeId, Tree};
use super::stacks::{Unit, choose, describe, numbered, range_name};
use crate::hash::hash;

const MIN_LENGTH: u64 = 3;
/// A scope with fewer ops is a layer, and a few layers in a row read better than a stack.
const MIN_BLOCK_OPS: usize = 4;

/// What a node computes, without its auxiliary ops.
#[derive(Clone, Copy, Default)]
struct Profile {
    ops: usize,
    /// A sum of its ops' signatures.
    types: u64,
    /// A sum of hashes of the links within it.
    wiring: u64,
    /// The depth of its last op, and a hash of that op's shape.
    result: (u32, u64),
}

/// A numbered scope, or a stack of them.
struct Entry {
    node: NodeId,
    /// The scope that stands for all.
    example: NodeId,
    range: [u64; 2],
}

fn profiles(Folder { tree, graph, links }: &Folder<'_>) -> Vec<Profile> {
    let mut profiles = vec![Profile::default(); tree.node_count()];
    for id in tree.subtree(NodeId::ROOT).into_iter().skip(1).rev() {
        let node = &tree[id];
        if let (Kind::Op(op), false) = (node.kind, node.only_prepares()) {
            let result = (tree.depth(op), hash(graph.ops[op].shape(0).map(|shape| &shape.sizes)));
            profiles[id.index()] = Profile { ops: 1, types: node.signature, wiring: 0, result };
        }
        for link in &links[id.index()] {
            let ends = link.map(|end| profiles[end.index()]);
            if ends.iter().all(|end| end.ops > 0) {
                let wiring = &mut profiles[id.index()].wiring;
                *wiring = wiring.wrapping_add(hash(ends.map(|end| end.types)));
            }
        }
        let (own, parent) = (profiles[id.index()], &mut profiles[node.parent.index()]);
        parent.ops += own.ops;
        parent.types = parent.types.wrapping_add(own.types);
        parent.wiring = parent.wiring.wrapping_add(own.wiring);
        parent.result = parent.result.max(own.result);
    }
    profiles
}

impl Folder<'_> {
    pub(super) fn stack_blocks(&mut self) {
        let profiles = profiles(self);
        for parent in self.tree.subtree(NodeId::ROOT) {
            if self.tree[parent].children.len() < 2 || self.tree[parent].kind != Kind::Scope {
                continue;
            }
            let mut units = series(self.tree, &profiles, parent);
            if units.iter().all(|unit| unit.members.len() == 1) {
                continue;
            }
            let taken: HashSet<NodeId> =
                units.iter().flat_map(|unit| &unit.members).copied().collect();
            let others = self.tree[parent].children.iter().filter(|child| !taken.contains(child));
            units.extend(others.map(|&child| Unit { members: vec![child], label: None }));
            let mut links = self.links[parent.index()].clone();
            links.retain(|link| {
                link.iter()
                    .all(|&end| !self.tree[end].only_prepares() && !self.tree[end].housekeeping)
            });
            for stack in choose(self.tree, &units, &links) {
                let example = example(self.tree, stack[0].members[0]);
                let is_block =
                    profiles[example.index()].ops >= MIN_BLOCK_OPS || self.graph.is_list();
                if is_block && stack[0].members.len() > 1 {
                    self.add_stack(&stack, example);
                }
            }
            self.settle(parent);
        }
    }

    /// Stacks the members of a stack that follow its first.
    pub(super) fn stack_rest(&mut self, stack: NodeId, rest: &[NodeId]) {
        let [first, last] = [rest[0], rest[rest.len() - 1]].map(|end| example(self.tree, end));
        let (prefix, from, suffix) = numbered(self.tree[first].title());
        let to = numbered(self.tree[last].title()).1
            + length(self.tree, &rest[rest.len() - 1..]) as u64
            - 1;
        let label = Some(range_name(&prefix, [from, to], suffix));
        self.add_stack(&[&Unit { members: rest.to_vec(), label }], first);
        self.settle(stack);
    }

    fn add_stack(&mut self, units: &[&Unit], example: NodeId) {
        let tree = &*self.tree;
        let length = length(tree, &units[0].members);
        let class = match (units, self.graph.modules[tree[example].module].known_class()) {
            ([_], class) if !class.is_empty() => format!("{length} × {class}"),
            _ => describe(tree, self.graph, units, example, length),
        };
        let structure = units[0].members.iter().find_map(|&member| tree[member].structure);
        let members = units.iter().flat_map(|unit| &unit.members).copied().collect();
        let stack =
            self.add(Folding::Series, units[0].label.clone().unwrap_or_default(), class, members);
        self.tree[stack].structure = structure;
    }
}

/// The number of blocks in some scopes and stacks.
fn length(tree: &Tree, members: &[NodeId]) -> usize {
    let blocks =
        |&node: &NodeId| if tree[node].kind == Kind::Stack { tree[node].children.len() } else { 1 };
    members.iter().map(blocks).sum()
}

fn example(tree: &Tree, node: NodeId) -> NodeId {
    if tree[node].kind == Kind::Stack { tree[node].children[0] } else { node }
}

/// The runs of blocks among the children of `parent`.
fn series(tree: &Tree, profiles: &[Profile], parent: NodeId) -> Vec<Unit> {
    let mut families: BTreeMap<_, Vec<Entry>> = BTreeMap::new();
    for &node in &tree[parent].children {
        let example = example(tree, node);
        let is_series = tree[node].kind == Kind::Scope || tree[node].folding == Folding::Series;
        if !is_series || tree[example].kind != Kind::Scope || tree[node].housekeeping {
            continue;
        }
        let (prefix, first, suffix) = numbered(tree[example].title());
        let more = if node == example { 0 } else { tree[node].children.len() as u64 - 1 };
        let entry = Entry { node, example, range: [first, first.saturating_add(more)] };
        families.entry((prefix, suffix, &tree[example].class)).or_default().push(entry);
    }
    let mut units = Vec::new();
    for ((prefix, suffix, _), mut family) in families {
        family.sort_unstable_by_key(|entry| (entry.range, entry.node));
        for run in runs(tree, profiles, &family) {
            let range = [run[0].range[0], run[run.len() - 1].range[1]];
            if range[1] - range[0] >= MIN_LENGTH - 1 {
                let members = run.iter().map(|entry| entry.node).collect();
                units.push(Unit { members, label: Some(range_name(&prefix, range, suffix)) });
            }
        }
    }
    units
}

/// Cuts a family into runs of blocks that are the same. The first and the last of similar blocks
/// join the run beside them if they only have more ops.
fn runs<'a>(tree: &Tree, profiles: &[Profile], family: &'a [Entry]) -> Vec<&'a [Entry]> {
    let profile = |entry: &Entry| profiles[entry.example.index()];
    let is_similar = |a: &Entry, b: &Entry| {
        let [x, y] = [a, b].map(|entry| tree[entry.example].totals.parameters);
        let ops = [profile(a).ops, profile(b).ops];
        a.range[1].checked_add(1) == Some(b.range[0])
            && x.abs_diff(y) <= x.max(y) / 20
            && (x > 0 || profile(a).result.1 == profile(b).result.1)
            && ops[0].abs_diff(ops[1]) <= ops[0].max(ops[1]) / 3
    };
    let is_same = |a: &Entry, b: &Entry| {
        (profile(a).types, profile(a).wiring) == (profile(b).types, profile(b).wiring)
    };
    let is_lone = |run: &[Entry]| run.len() == 1 && run[0].node == run[0].example;
    let joins = |end: &[Entry], run: &[Entry]| {
        is_lone(end) && !is_lone(run) && only_adds_ops(tree, end[0].example, run[0].example)
    };
    let mut runs = Vec::new();
    for similar in family.chunk_by(is_similar) {
        let mut same: Vec<&[Entry]> = similar.chunk_by(is_same).collect();
        let last_joins = matches!(same[..], [.., run, last] if joins(last, run));
        if let [first, run, ..] = same[..]
            && joins(first, run)
        {
            same.splice(..2, [&similar[..=run.len()]]);
        }
        if let ([.., run, _], true) = (&same[..], last_joins) {
            let joined = &similar[similar.len() - run.len() - 1..];
            same.splice(same.len() - 2.., [joined]);
        }
        runs.extend(same);
    }
    runs
}

/// Whether `block` has every op that `usual` has, and more.
fn only_adds_ops(tree: &Tree, block: NodeId, usual: NodeId) -> bool {
    let mut surplus: HashMap<u64, i64> = HashMap::default();
    for (top, step) in [(block, 1), (usual, -1)] {
        for node in tree.subtree(top).into_iter().map(|node| &tree[node]) {
            if let (Kind::Op(_), false) = (node.kind, node.only_prepares()) {
                *surplus.entry(node.signature).or_default() += step;
            }
        }
    }
    surplus.values().all(|&count| count >= 0) && surplus.values().any(|&count| count > 0)
}
