//! Traces of random models, written as PyTorch names them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use prost::Message;
use scopeboard_graph::import::GRAPH_DEF;
use scopeboard_graph::{Colouring, Graph, View};
use scopeboard_writer::proto::{GraphDef, NodeDef};

fn node(name: String, op: &str, input: Vec<String>) -> NodeDef {
    NodeDef { name, op: op.into(), input, ..NodeDef::default() }
}

fn import(node: Vec<NodeDef>) -> Graph {
    Graph::from_bytes(&GRAPH_DEF, GraphDef { node, ..GraphDef::default() }.encode_to_vec()).unwrap()
}

/// Each call is of the item `(list, index)`, which applies `before`, a linear layer, and `after`.
fn trace(calls: &[(usize, usize)], before: &[&str], after: &[&str]) -> Vec<NodeDef> {
    let mut nodes = vec![node("input/x".into(), "IO Node", Vec::new())];
    for (list, index) in calls {
        for op in before.iter().chain(&["linear"]).chain(after) {
            let (mut inputs, at) = (vec![nodes[nodes.len() - 1].name.clone()], nodes.len());
            if *op == "linear" {
                inputs.push(format!("N/ModuleList[l{list}]/Block[{index}]/Linear[fc]/w{at}"));
                nodes.push(node(inputs[1].clone(), "prim::GetAttr", vec!["module".into()]));
            }
            let layer = if *op == "linear" { "/Linear[fc]" } else { "" };
            nodes.push(node(
                format!("N/Block[{index}]{layer}/{at}"),
                &format!("aten::{op}"),
                inputs,
            ));
        }
    }
    nodes
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn each_item_of_each_list_holds_the_ops_of_its_own_calls(
        calls in vec((0..3usize, 0..2usize), 1..12),
        [before, after] in proptest::array::uniform2(vec(select(&["relu", "mul", "add"][..]), 0..4)),
    ) {
        let graph = import(trace(&calls, &before, &after));
        for item @ (list, index) in &calls {
            let name = format!("l{list}.{index}");
            let block = graph.matcher().attach(&format!("activation/{name}")).unwrap().node;
            let facts = graph.details(&block).unwrap().facts;
            let ops = calls.iter().filter(|call| *call == item).count() * (before.len() + after.len() + 2);
            prop_assert!(facts.contains(&("Name", name)), "{facts:?}");
            prop_assert!(facts.contains(&("Holds", format!("{ops} ops"))), "{facts:?}");
        }
    }

    /// The inputs are arbitrary, so these graphs have cycles, and tuples that contain themselves.
    #[test]
    fn a_senseless_trace_is_drawn_with_all_its_nodes(
        ops in vec((
            vec(select(&["N", "A[0]", "A[1]", "ModuleList[a]", "B[a]", "a", "ReLU[0]"][..]), 0..4),
            select(&["prim::GetAttr", "prim::TupleConstruct", "prim::TupleUnpack", "prim::ListUnpack",
                "prim::ListConstruct", "prim::Constant", "aten::lstm", "aten::relu", "aten::cat"][..]),
            vec(select(&[0, 1, 2, 3][..]), 0..3),
            any::<Index>(),
        ), 1..30),
    ) {
        let name = |at: usize| format!("{}/{at}", ops[at].0.join("/"));
        let nodes = ops.iter().enumerate().map(|(at, (_, op, inputs, far))| {
            let source = |&near: &usize| if near == 3 { far.index(ops.len()) } else { near % ops.len() };
            node(name(at), op, inputs.iter().map(source).map(name).collect())
        });
        let graph = import(nodes.collect());
        let drawing = graph.show(&View { all: true, ..View::default() }).draw(Colouring::default());
        let drawn = drawing.json([]).nodes;
        let top_level = drawn.iter().filter(|node| node.parent.is_none());
        prop_assert_eq!(top_level.map(|node| node.ops).sum::<usize>(), ops.len());
        for node in &drawn {
            prop_assert!(graph.details(node.id).is_some() && graph.path_to(node.id).is_some());
        }
        graph.matcher().attach("g/a.0.weight");
    }
}
