//! Keras layers and models that are applied more than once.

use scopeboard_graph::import::KERAS_JSON;
use scopeboard_graph::{Colouring, Graph, View};
use serde_json::{Value, json};

use crate::support::{fixture, open};

fn edges(graph: &Graph) -> Vec<String> {
    let drawing = graph.show(&View { all: true, ..View::default() }).draw(Colouring::default());
    let edges = drawing.json([]).edges.into_iter();
    let mut edges: Vec<String> =
        edges.map(|e| format!("{} > {} {}", e.from, e.to, e.label.unwrap_or_default())).collect();
    edges.sort();
    edges
}

fn import(model: &Value) -> Result<Graph, scopeboard_graph::Error> {
    Graph::from_bytes(&KERAS_JSON, model.to_string().into())
}

#[test]
fn each_call_has_its_own_edges_and_shapes() {
    let graph = open(&fixture("shared_layers/model.json")).unwrap();
    let expected = [
        "m/a > m/dense ?×8",
        "m/b > m/dense #2 ?×5×8",
        "m/dense #2 > m/relu #2 ?×5×4",
        "m/dense > m/relu ?×4",
        "m/pool > m/tower #2/i ?×4",
        "m/relu #2 > m/pool ?×5×4",
        "m/relu > m/tower/i ?×4",
        "m/tower #2/i > m/tower #2/core ?×4",
        "m/tower/i > m/tower/core ?×4",
    ];
    assert_eq!(edges(&graph), expected);
}

#[test]
fn calls_say_that_they_share_weights_and_the_first_has_the_tags() {
    let graph = open(&fixture("shared_layers/model.json")).unwrap();
    let partner = |id: &str| {
        let mut attributes = graph.details(id).unwrap().attributes.into_iter();
        attributes.find(|(name, _)| name == "shares weights with").map(|(_, other)| other)
    };
    assert_eq!(partner("m/dense").unwrap(), "m/dense #2");
    assert_eq!(partner("m/tower #2/core").unwrap(), "m/tower/core");
    assert_eq!([partner("m/relu #2"), partner("m/pool")], [None, None]);
    let drawing = graph.show(&View::default()).draw(Colouring::default());
    let nodes = drawing.json([]).nodes;
    let marked = nodes.iter().filter(|node| node.detail.contains("shared weights"));
    assert_eq!(marked.map(|node| node.label).collect::<Vec<_>>(), ["dense", "dense #2"]);

    let node = |tag| graph.matcher().attach(tag).unwrap().node;
    assert_eq!([node("dense/kernel"), node("core/bias")], ["m/dense", "m/tower/core"]);
}

fn layer(class: &str, name: &str, sources: &[(&str, u64)]) -> Value {
    let calls: Vec<Value> =
        sources.iter().map(|(from, call)| json!([[from, call, 0, {}]])).collect();
    json!({ "class_name": class, "name": name, "config": {}, "inbound_nodes": calls })
}

#[test]
fn keras_2_numbers_the_calls_of_a_nested_model_from_1() {
    let mut tower = layer("Functional", "tower", &[("a", 0), ("b", 0)]);
    tower["config"] = json!({ "layers": [layer("Dense", "core", &[])] });
    let layers = [
        layer("InputLayer", "a", &[]),
        layer("InputLayer", "b", &[]),
        tower,
        layer("Flatten", "x", &[("tower", 1)]),
        layer("Flatten", "y", &[("tower", 2)]),
    ];
    let model = json!({ "class_name": "Model", "config": { "name": "m", "layers": layers } });
    let expected = [
        "m/a > m/tower/core ",
        "m/b > m/tower #2/core ",
        "m/tower #2/core > m/y ",
        "m/tower/core > m/x ",
    ];
    assert_eq!(edges(&import(&model).unwrap()), expected);
}

#[test]
fn calls_that_multiply_past_the_limit_are_refused() {
    let mut model = layer("Dense", "d", &[]);
    for _ in 0..30 {
        let inner = std::mem::replace(&mut model, layer("Functional", "m", &[("x", 0); 4]));
        model["config"] = json!({ "layers": [inner] });
    }
    model["name"] = "m".repeat(100_000).into();
    assert!(import(&model).err().unwrap().to_string().contains("shares too many layers"));
}
