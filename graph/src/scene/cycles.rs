//! Chooses the edges that run upwards, so that the rest form no cycle.
//!
//! The choice is made between siblings, so opening a scope never reverses an edge.

use std::collections::BTreeMap;

use foldhash::HashSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeFiltered, EdgeRef};

use crate::view::Visible;

/// The pairs of siblings whose bundles run upwards.
pub(super) fn reversed_pairs(visible: &Visible<'_>) -> HashSet<[usize; 2]> {
    let mut only_loops: BTreeMap<[usize; 2], bool> = BTreeMap::new();
    let mut first_output = vec![u32::MAX; visible.items.len()];
    for bundle in visible.bundles.iter().filter(|bundle| !bundle.hidden) {
        *only_loops.entry(bundle.between).or_insert(true) &= bundle.loops;
        let first = &mut first_output[bundle.between[0]];
        *first = bundle.depth.min(*first);
    }
    // A loop's back edge is known to run upwards, so it is reversed before the search.
    let mut siblings = DiGraph::<(), ()>::with_capacity(visible.items.len(), only_loops.len());
    for _ in &visible.items {
        siblings.add_node(());
    }
    for (&[from, to], &loops) in &only_loops {
        let [from, to] = if loops { [to, from] } else { [from, to] }.map(NodeIndex::new);
        siblings.add_edge(from, to, ());
    }

    let mut cycles = kosaraju_scc(&siblings);
    cycles.retain(|cycle| cycle.len() > 1);
    let mut cycle_of = vec![None; visible.items.len()];
    for (index, cycle) in cycles.iter().enumerate() {
        cycle.iter().for_each(|item| cycle_of[item.index()] = Some(index));
    }
    let in_one_cycle = |a: usize, b: usize| cycle_of[a].is_some() && cycle_of[a] == cycle_of[b];

    // Each cycle is searched from the member that the flow reaches first.
    // An exporter may leave one early op in a late module, so in a file the typical op decides.
    let reached = |item: usize| match visible.graph.ops.whole_model {
        true => visible.graph.tree.median_depth(visible.items[item].node),
        false => first_output[item],
    };
    let within =
        EdgeFiltered::from_fn(&siblings, |e| in_one_cycle(e.source().index(), e.target().index()));
    let mut search = DfsPostOrder::empty(&within);
    let mut finished = vec![0; visible.items.len()];
    for cycle in &cycles {
        let entry = cycle.iter().min_by_key(|item| (reached(item.index()), item.index()));
        search.move_to(*entry.expect("a cycle has members"));
        for (turn, item) in std::iter::from_fn(|| search.next(&within)).enumerate() {
            finished[item.index()] = turn;
        }
    }
    let runs_upwards = |&([from, to], loops): &([usize; 2], bool)| {
        if in_one_cycle(from, to) { finished[from] < finished[to] } else { loops }
    };
    only_loops.into_iter().filter(runs_upwards).map(|(pair, _)| pair).collect()
}
