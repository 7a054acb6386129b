//! Checks how cycles, which a layout cannot take, are broken before it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Scene;
use crate::ops::{Edge, Op, OpGraph, OpId};
use crate::{Graph, View};

const OPS: usize = 9;

/// The edges that run upwards when the ops are joined by `edges`, each with its `loops` flag.
fn upward_edges(edges: &[(usize, usize, bool)]) -> Vec<(usize, usize)> {
    let mut ops = OpGraph::default();
    for index in 0..OPS {
        // Each op has its own type, so that none are stacked.
        let name = index.to_string();
        ops.ops.add_node(Op { op_type: name.clone(), name, ..Op::default() });
    }
    for &(from, to, loops) in edges {
        ops.ops.add_edge(OpId::new(from), OpId::new(to), Edge { loops, ..Edge::default() });
    }
    let graph = Graph::new(ops);
    let visible = graph.show(&View::default());
    let scene = Scene::new(&visible);
    assert_eq!(scene.edges.len(), visible.bundles.len(), "every edge is drawn");
    let mut upward = Vec::new();
    for edge in scene.edges {
        assert!(edge.points.windows(2).all(|step| (step[0].y > step[1].y) == edge.reversed));
        let op = |item| visible.id(item).parse().unwrap();
        let bundle = &visible.bundles[edge.bundle];
        upward.extend(edge.reversed.then(|| (op(bundle.from), op(bundle.to))));
    }
    upward
}

#[test]
fn a_cycle_is_broken_where_it_returns_to_its_entry() {
    assert_eq!(
        upward_edges(&[(8, 2, false), (2, 0, false), (0, 1, false), (1, 2, false)]),
        [(1, 2)]
    );
}

#[test]
fn a_loop_is_broken_at_its_back_edge() {
    assert_eq!(upward_edges(&[(0, 1, true), (1, 2, false), (2, 0, false)]), [(0, 1)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn only_edges_on_a_cycle_run_upwards(
        edges in prop::collection::vec((0..OPS, 0..OPS, Just(false)), 0..16),
    ) {
        let mut reaches = [[false; OPS]; OPS];
        edges.iter().for_each(|&(from, to, _)| reaches[from][to] = true);
        for (via, from, to) in (0..OPS.pow(3)).map(|n| (n / OPS / OPS, n / OPS % OPS, n % OPS)) {
            reaches[from][to] |= reaches[from][via] && reaches[via][to];
        }
        for (from, to) in upward_edges(&edges) {
            prop_assert!(reaches[to][from], "{from} to {to}");
        }
    }

    /// Back edges may contradict the other edges.
    #[test]
    fn any_edges_can_be_drawn(edges in prop::collection::vec((0..OPS, 0..OPS, any::<bool>()), 0..16)) {
        upward_edges(&edges);
    }
}
