//! Folds numbered siblings with the same structure into stacks, such as `layer_[1-30]`.
//!
//! Series that alternate (`layer_1`, `tanh_1`, `layer_2`, …) share a stack. A series is not folded
//! if its stack would create a cycle, or if its members share no neighbours.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use smallvec::SmallVec;

use super::nodes::{Folding, Kind, NodeId, Tree};
use crate::ops::OpGraph;
use crate::text::count;

const MIN_LENGTH: usize = 5;

/// A numbered series of siblings, or a single sibling. Only a series has a label.
pub(super) struct Unit {
    pub members: Vec<NodeId>,
    pub label: Option<String>,
}

pub(super) fn fold(tree: &mut Tree, graph: &OpGraph, sibling_links: &[Vec<[NodeId; 2]>]) {
    for scope in tree.subtree(NodeId::ROOT) {
        if tree[scope].children.len() < MIN_LENGTH {
            continue;
        }
        let units = units(tree, graph, scope);
        if units.iter().all(|unit| unit.label.is_none()) {
            continue;
        }
        let mut links = sibling_links[scope.index()].clone();
        links.retain(|&[from, to]| tree[from].housekeeping == tree[to].housekeeping);
        for stack in choose(tree, &units, &links) {
            add(tree, graph, &stack);
        }
        let mut seen = HashSet::default();
        let children = tree[scope].children.iter().filter_map(|&child| match tree[child].parent {
            parent if parent == scope => Some(child),
            stack => seen.insert(stack).then_some(stack),
        });
        tree[scope].children = children.collect();
    }
}

/// Splits a label at its last number, into prefix, number and suffix. `add` counts as `add_0`.
pub(super) fn numbered(label: &str) -> (String, u64, &str) {
    let end = label.rfind(|c: char| c.is_ascii_digit()).map_or(0, |at| at + 1);
    let prefix = label[..end].trim_end_matches(|c: char| c.is_ascii_digit());
    let (number, suffix) = (label[prefix.len()..end].parse(), &label[end..]);
    match number {
        // The digit in `Conv2D` or `conv2d` is part of a word, and so is the one in `AddV2`.
        Ok(number) if !suffix.starts_with(char::is_alphabetic) && !prefix.ends_with('V') => {
            (prefix.to_owned(), number, suffix)
        }
        _ => (format!("{label}_"), 0, ""),
    }
}

pub(super) fn range_name(prefix: &str, [first, last]: [u64; 2], suffix: &str) -> String {
    format!("{}[{first}-{last}]{}", prefix.trim_end_matches('['), suffix.trim_start_matches(']'))
}

/// Such as `h.[0-5]`, if the members have titles.
fn title(tree: &Tree, members: &[NodeId]) -> Option<String> {
    let (first, last) = (tree[members[0]].title.as_ref()?, tree[*members.last()?].title.as_ref()?);
    let ((prefix, from, suffix), (last_prefix, to, _)) = (numbered(first), numbered(last));
    (prefix == last_prefix).then(|| range_name(&prefix, [from, to], suffix))
}

fn units(tree: &Tree, graph: &OpGraph, scope: NodeId) -> Vec<Unit> {
    let mut families: HashMap<_, Vec<(u64, NodeId)>> = HashMap::default();
    let mut units = Vec::new();
    let lone = |member| Unit { members: vec![member], label: None };
    let family_of = |child: NodeId| {
        let node = &tree[child];
        let is_named = !matches!(node.kind, Kind::Op(op) if graph.ops[op].anonymous);
        let (prefix, number, suffix) = is_named.then(|| numbered(&node.label))?;
        Some(((prefix, suffix, node.signature, node.housekeeping), number))
    };
    // Any label without a number counts as 0, so only a higher number starts a family.
    let mut others = Vec::new();
    for &child in &tree[scope].children {
        match family_of(child) {
            Some((key, number @ 1..)) => families.entry(key).or_default().push((number, child)),
            _ => others.push(child),
        }
    }
    if families.values().all(|family| family.len() + 1 < MIN_LENGTH) {
        return units;
    }
    for child in others {
        match family_of(child).and_then(|(key, _)| families.get_mut(&key)) {
            Some(family) => family.push((0, child)),
            None => units.push(lone(child)),
        }
    }
    for ((prefix, suffix, ..), mut family) in families {
        family.sort_unstable();
        for run in family.chunk_by(|a, b| a.0.checked_add(1) == Some(b.0)) {
            let members = run.iter().map(|&(_, member)| member);
            if run.len() < MIN_LENGTH {
                units.extend(members.map(lone));
                continue;
            }
            let label = range_name(&prefix, [run[0].0, run[run.len() - 1].0], suffix);
            units.push(Unit { members: members.collect(), label: Some(label) });
        }
    }
    units.sort_unstable_by_key(|unit| unit.members[0]);
    units
}

/// The units of each stack to make, with the series that names it first.
pub(super) fn choose<'a>(
    tree: &Tree,
    units: &'a [Unit],
    links: &[[NodeId; 2]],
) -> Vec<Vec<&'a Unit>> {
    let mut folded = DiGraph::<(), ()>::new();
    // Each member's unit, and its index in `neighbours`.
    let mut places: HashMap<NodeId, (NodeIndex, u32)> = HashMap::default();
    places.reserve(units.iter().map(|unit| unit.members.len()).sum());
    for unit in units {
        let (index, next) = (folded.add_node(()), places.len() as u32);
        places.extend(unit.members.iter().zip(next..).map(|(&member, at)| (member, (index, at))));
    }
    let mut neighbours = vec![SmallVec::<[NodeIndex; 4]>::new(); places.len()];
    for [from, to] in links {
        let ((from_unit, from), (to_unit, to)) = (places[from], places[to]);
        if from_unit != to_unit {
            folded.add_edge(from_unit, to_unit, ());
        }
        neighbours[from as usize].push(to_unit);
        neighbours[to as usize].push(from_unit);
    }
    neighbours.iter_mut().for_each(|units| units.sort_unstable());
    // Members of a chain have their own series for a neighbour.
    let related = |pair: &[NodeId]| {
        let [a, b] = [pair[0], pair[1]].map(|member| &neighbours[places[&member].1 as usize]);
        (a.is_empty() && b.is_empty()) || a.iter().any(|unit| b.binary_search(unit).is_ok())
    };

    let mut stacks = Vec::new();
    for mut cycle in kosaraju_scc(&folded) {
        cycle.sort_unstable();
        let mut stack: Vec<&Unit> = cycle.iter().map(|index| &units[index.index()]).collect();
        stack.sort_by_key(|unit| {
            let ops = unit.members.iter().map(|&member| tree[member].totals.ops).sum::<usize>();
            (unit.label.is_none(), Reverse(ops))
        });
        let lead = stack[0];
        let strays = stack.iter().filter(|unit| unit.label.is_none()).count();
        let sound = match stack.len() {
            1 => lead.members.windows(2).all(related),
            _ => 4 * strays <= lead.members.len(),
        };
        if lead.label.is_some() && sound {
            stacks.push(stack);
        }
    }
    stacks
}

/// What a stack holds. Its first series has `length` members like `example`.
pub(super) fn describe(
    tree: &Tree,
    graph: &OpGraph,
    units: &[&Unit],
    example: NodeId,
    length: usize,
) -> String {
    let example = &tree[example];
    match (units, example.kind) {
        ([_], Kind::Op(op)) => format!("{length} × {}", graph.ops[op].op_type),
        ([_], _) if example.class.is_empty() => {
            count(length, if graph.whole_model { "block" } else { "scope" })
        }
        ([_], _) => format!("{length} × {}", example.class),
        ([_, Unit { label: Some(other), .. }], _) => format!("with {other}"),
        _ => format!("with {}", count(units[1..].iter().map(|u| u.members.len()).sum(), "other")),
    }
}

fn add(tree: &mut Tree, graph: &OpGraph, units: &[&Unit]) {
    let (lead, first) = (units[0], &tree[units[0].members[0]]);
    let class = describe(tree, graph, units, lead.members[0], lead.members.len());
    let structure = first.structure;
    let members = units.iter().flat_map(|unit| &unit.members).copied().collect();
    let folding = if units.len() == 1 { Folding::Series } else { Folding::Alternating };
    let stack = tree.add_stack(folding, lead.label.clone().unwrap_or_default(), class, members);
    tree[stack].structure = structure;
    tree[stack].title = title(tree, &lead.members);
}
