//! The invariants, over random graphs with cycles, clashing names, literals and housekeeping.

use std::collections::{BTreeSet, HashMap};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use scopeboard_graph::import::GRAPH_DEF;
use scopeboard_graph::{Graph, View};
use scopeboard_writer::proto::NodeDef;

use crate::support::{all_open, build, draw, graph_def, node, outline, svg, with_shapes};

const SEGMENTS: [&str; 14] = [
    "a",
    "b",
    "block_1",
    "block_2",
    "gradients",
    "Const",
    "層の名前",
    "",
    "(a)",
    "<i>&",
    "x",
    "y",
    "z",
    "a_name_that_is_far_too_long_to_be_written_out_in_full",
];
const OP_TYPES: [&str; 10] = [
    "Add",
    "Add",
    "Add",
    "Mul",
    "Const",
    "NoOp",
    "ScalarSummary",
    "VariableV2",
    "NextIteration",
    "Placeholder",
];

/// With `plain`, names are unique and every op is drawn.
fn graphs(plain: bool) -> impl Strategy<Value = Vec<NodeDef>> {
    let path =
        prop::collection::vec(select(&SEGMENTS[..if plain { 4 } else { SEGMENTS.len() }]), 0..4);
    let op_type = select(&OP_TYPES[..if plain { 4 } else { OP_TYPES.len() }]);
    let inputs = prop::collection::vec((any::<Index>(), 0..12), 0..4);
    prop::collection::vec((path, op_type, inputs, any::<bool>()), 1..60).prop_map(move |specs| {
        let name = |index: usize| {
            let (path, .., numbered) = &specs[index];
            let leaf = (plain || *numbered).then(|| format!("op_{index}"));
            path.iter().copied().chain(leaf.as_deref()).collect::<Vec<_>>().join("/")
        };
        let nodes = specs.iter().enumerate().map(|(index, (_, op_type, inputs, _))| {
            let inputs = inputs.iter().map(|(source, form)| match form {
                0 => name(source.index(specs.len())),
                1 => format!("^{}", name(source.index(index + 1))),
                2 => format!("{}:1", name(source.index(index + 1))),
                _ => name(source.index(index + 1)),
            });
            let node = NodeDef { input: inputs.collect(), ..node(&name(index), op_type, &[]) };
            with_shapes(node, &[&[-1, 1 << (index % 20)]])
        });
        nodes.collect()
    })
}

/// Opens the scopes, and moves the nodes, that `picks` choose.
fn some_view(graph: &Graph, picks: &[Index]) -> View {
    let everything = draw(graph, &all_open());
    let ids: Vec<String> =
        picks.iter().map(|pick| pick.get(&everything.nodes).id.clone()).collect();
    let open = ids.iter().flat_map(|id| graph.path_to(id).unwrap()).collect();
    View { open, moved: ids.into_iter().skip(3).collect(), ..View::default() }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_view_is_valid_and_accounts_for_every_op(
        nodes in graphs(false),
        picks in prop::collection::vec(any::<Index>(), 0..6),
    ) {
        let graph = build(&graph_def(nodes.clone()));
        let drawn = draw(&graph, &some_view(&graph, &picks));
        let top_level = drawn.nodes.iter().filter(|node| node.parent.is_none());
        prop_assert_eq!(top_level.map(|node| node.ops).sum::<usize>(), nodes.len());
        for node in &drawn.nodes {
            prop_assert!(graph.details(&node.id).is_some());
        }
    }

    #[test]
    fn the_output_does_not_depend_on_the_order_of_nodes(
        (nodes, shuffled) in graphs(false).prop_flat_map(|nodes| (Just(nodes.clone()), Just(nodes).prop_shuffle())),
    ) {
        let [first, second] = [nodes, shuffled].map(|nodes| build(&graph_def(nodes)));
        for view in [View::default(), all_open()] {
            prop_assert_eq!(svg(&first, &view), svg(&second, &view));
            prop_assert_eq!(outline(&first, &view), outline(&second, &view));
        }
    }

    #[test]
    fn edges_join_exactly_the_visible_nodes_that_inputs_join(
        nodes in graphs(true),
        picks in prop::collection::vec(any::<Index>(), 0..6),
    ) {
        let graph = build(&graph_def(nodes.clone()));
        let drawn = draw(&graph, &some_view(&graph, &picks));
        let closed: HashMap<&str, bool> = drawn.nodes.iter().map(|node| (&*node.id, !node.open)).collect();
        let shown_as = |name: &str| {
            let name = name.trim_start_matches('^').trim_end_matches(":1");
            graph.path_to(name).unwrap().into_iter().find(|id| closed.get(&**id) == Some(&true)).unwrap()
        };
        let inputs = nodes.iter().flat_map(|node| node.input.iter().map(|input| (shown_as(input), shown_as(&node.name))));
        let expected: BTreeSet<_> = inputs.filter(|(from, to)| from != to).collect();
        let edges = drawn.edges.iter().chain(&drawn.hidden_edges);
        prop_assert_eq!(edges.map(|edge| (edge.from.clone(), edge.to.clone())).collect::<BTreeSet<_>>(), expected);
    }

    #[test]
    fn a_tree_is_drawn_downwards_with_no_crossing(parents in prop::collection::vec(any::<Index>(), 1..40)) {
        let name = |index: usize| format!("n{}x", index * 7919 % 1000);
        let children = parents.iter().enumerate().map(|(i, parent)| node(&name(i + 1), "Op", &[&name(parent.index(i + 1))]));
        let drawn = draw(&build(&graph_def(children.chain([node(&name(0), "Op", &[])]).collect())), &all_open());
        let steps: Vec<&[[i64; 2]]> = drawn.edges.iter().flat_map(|edge| edge.points.windows(2)).collect();
        for a in &steps {
            prop_assert!(a[0][1] < a[1][1]);
            for b in steps.iter().filter(|b| b[0][1] == a[0][1] && b[1][1] == a[1][1]) {
                prop_assert!((a[0][0] - b[0][0]) * (a[1][0] - b[1][0]) >= 0, "{a:?} crosses {b:?}");
            }
        }
    }

    #[test]
    fn damaged_bytes_give_an_error_or_a_valid_drawing(nodes in graphs(false), at in any::<Index>(), byte in any::<u8>()) {
        let mut bytes = prost::Message::encode_to_vec(&graph_def(nodes));
        *at.get_mut(&mut bytes) = byte;
        match Graph::from_bytes(&GRAPH_DEF, bytes) {
            Ok(graph) => drop(draw(&graph, &all_open())),
            Err(error) => prop_assert!(error.to_string().contains("not a valid GraphDef")),
        }
    }
}
