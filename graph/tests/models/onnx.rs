//! How ONNX files from real exporters are drawn. `tests/fixtures/models/onnx/make.py` wrote them.

use std::collections::BTreeMap;
use std::fs;

use scopeboard_graph::import::ONNX;
use scopeboard_graph::{Colouring, Graph, View};

use crate::support::{fixture, open, outline};

fn model(name: &str) -> Graph {
    open(&fixture(&format!("onnx/{name}.onnx"))).unwrap()
}

/// The numbers of ops and parameters of each scope, by its id.
fn scopes(graph: &Graph) -> BTreeMap<String, (usize, u64)> {
    let drawing = graph.show(&View { all: true, ..View::default() }).draw(Colouring::default());
    let nodes = drawing.json([]).nodes.into_iter().filter(|node| node.kind == "scope");
    nodes.map(|node| (node.id.into(), (node.ops, node.parameters))).collect()
}

/// The ids at the ends of the edges, with every scope open.
fn edges(graph: &Graph) -> Vec<String> {
    let drawing = graph.show(&View { all: true, ..View::default() }).draw(Colouring::default());
    drawing.json([]).edges.iter().map(|edge| format!("{} > {}", edge.from, edge.to)).collect()
}

#[test]
fn the_top_level_adds_up_to_the_nodes_and_initializers_of_the_main_graph() {
    for name in ["bodies", "oddities", "qdq", "dynamic", "no_names", "operators", "residual_dynamo"]
    {
        let json = fs::read(fixture(&format!("onnx/{name}.json"))).unwrap();
        let expected: serde_json::Value = serde_json::from_slice(&json).unwrap();
        let graph = model(name);
        let drawing = graph.show(&View::default()).draw(Colouring::default());
        let nodes = drawing.json([]).nodes;
        let top = nodes.iter().filter(|node| node.parent.is_none());
        let ops: usize = top.clone().map(|node| node.ops).sum();
        assert_eq!(ops, expected["nodes"].as_array().unwrap().len(), "{name}");
        assert_eq!(top.map(|node| node.parameters).sum::<u64>(), expected["parameters"], "{name}");
    }
}

#[test]
fn both_of_pytorchs_exporters_give_the_same_modules_and_calls() {
    let blocks = ["shared", "shared #2", "stage/0", "stage/1"].into_iter();
    let inside = blocks
        .flat_map(|b| ["", "/conv", "/mix", "/relu", "/relu #2"].map(|it| format!("{b}{it}")));
    let mut expected: Vec<_> =
        inside.chain(["head", "head_1", "stage", "stem"].map(Into::into)).collect();
    expected.sort_unstable();
    for name in ["residual", "residual_dynamo"] {
        let scopes = scopes(&model(name));
        assert_eq!(scopes.keys().cloned().collect::<Vec<_>>(), expected, "{name}");
        let block = (4 * 4 * 3 * 3 + 4) + (4 * 4 + 4);
        assert_eq!([scopes["shared"], scopes["shared #2"]], [(5, block), (5, 0)], "{name}");
    }
}

#[test]
fn metadata_gives_classes_and_places_the_nodes_that_have_none() {
    let graph = open(&fixture("gpt_dynamo.onnx")).unwrap();
    let block = graph.details("m/transformer/h.1").unwrap();
    assert!(block.facts.contains(&("Class", "GPT2Block".into())), "{:?}", block.facts);
    let split = graph.details("node_Split_326").unwrap();
    assert!(split.ancestors.contains(&"m/transformer/h.0/attn".into()));
    assert!(!split.ancestors.contains(&"m/transformer/h.0/attn/c_attn".into()));
}

#[test]
fn the_names_of_weights_give_the_modules_that_the_nodes_had() {
    let (named, recovered) = (scopes(&model("transformer")), scopes(&model("named_weights")));
    for id in ["embed", "layers.0", "layers.4", "layers.2/norm", "layers.2/qkv", "norm"] {
        assert_eq!(recovered[id], named[id], "{id}");
    }
}

#[test]
fn a_graph_with_no_names_is_cut_where_its_layers_were() {
    let graph = model("no_names");
    let (named, recovered) = (scopes(&model("transformer")), scopes(&graph));
    for (block, module) in [(0, "embed"), (1, "layers.0"), (5, "layers.4"), (6, "norm")] {
        assert_eq!(recovered[&format!("block_{block}")], named[module], "{module}");
    }
    assert!(graph.details("block_[1-5]").is_some());
}

#[test]
fn dynamic_quantisation_goes_into_the_layer_that_needs_it() {
    let (plain, quantised) = (scopes(&model("transformer")), scopes(&model("dynamic")));
    assert!(plain.keys().eq(quantised.keys()));
    for id in ["layers.0/norm", "layers.0/mlp/1"] {
        assert_eq!(quantised[id].0, plain[id].0, "{id}");
    }
}

#[test]
fn bodies_take_outer_values_and_feed_their_callers() {
    let edges = edges(&model("bodies"));
    for edge in [
        "x > choose/then_branch/scale",
        "choose/else_branch/shift > choose/(choose)",
        "flag > choose/(choose)",
        "choose/(choose) > repeat/body/state",
        "repeat/body/grow > repeat/body/state",
        "repeat/(repeat) > sweep/body/item",
        "first/offset > first/inner/join",
        "first/(first) > second/offset",
    ] {
        assert!(edges.contains(&edge.into()), "{edge} is not in {edges:#?}");
    }
}

#[test]
fn constants_and_aliases_are_drawn_beside_their_consumers() {
    let text = outline(&model("oddities"));
    for line in ["Clip with 0.5", "aliased (Add) with bias", "widen (MatMul) with matrix"] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
    assert!(text.contains("8 stored values in Constant nodes and bodies do not count"));
    assert!(!text.contains("Identity") && !text.contains("naming no value"), "{text}");
}

#[test]
fn missing_external_data_gives_a_note_and_the_same_scopes() {
    let bytes = fs::read(fixture("onnx/residual_dynamo.onnx")).unwrap();
    let (alone, whole) = (Graph::from_bytes(&ONNX, bytes).unwrap(), model("residual_dynamo"));
    assert_eq!(scopes(&alone), scopes(&whole));
    let note = r#"1 file that cannot be found: "residual_dynamo.data""#;
    assert!(outline(&alone).contains(note) && !outline(&whole).contains(note));
}
