//! Forward passes that the Python package recorded. `expected.json` has what PyTorch says of them.

use std::fs;

use scopeboard_graph::{Colouring, Graph, View};
use serde_json::{Value, json};

use crate::files::expected;
use crate::support::{drawn, fixture, labelled, nodes, open};

fn recorded(name: &str) -> Graph {
    open(&fixture(&format!("recorded/{name}.pb"))).unwrap()
}

fn first_view(name: &str) -> Value {
    drawn(&recorded(name), &View::default())
}

fn fact(graph: &Graph, node: &str, name: &str) -> Option<String> {
    let facts = graph.details(node).unwrap().facts;
    facts.into_iter().find(|fact| fact.0 == name).map(|fact| fact.1)
}

/// The node and the family of a tag.
fn place(graph: &Graph, tag: &str) -> Option<(String, String)> {
    graph.matcher().attach(tag).map(|at| (at.node, at.family.unwrap()))
}

#[test]
fn the_totals_are_those_of_pytorch() {
    for (name, expected) in expected("recorded").as_object().unwrap() {
        let first = first_view(name);
        let top = || nodes(&first).iter().filter(|node| node["parent"].is_null());
        let total = |key: &str| top().filter_map(|node| node[key].as_u64()).sum::<u64>();
        assert_eq!(total("parameters"), expected["parameters"], "{name}");
        assert_eq!(total("frozen_parameters"), expected["frozen"], "{name}");
        if !expected["multiply_adds"].is_null() {
            assert_eq!(total("multiply_adds"), expected["multiply_adds"], "{name}");
        }
    }
}

#[test]
fn every_module_is_found_by_its_name_and_gets_its_tags() {
    for (name, expected) in expected("recorded").as_object().unwrap() {
        let graph = recorded(name);
        let modules = expected["modules"].as_object().unwrap();
        for (module, class) in modules.iter().filter(|(_, class)| *class != "ModuleList") {
            let (node, family) = place(&graph, &format!("activation_norm/{module}")).expect(module);
            assert_eq!(family, "activation_norm/*");
            assert_eq!(fact(&graph, &node, "Name").as_ref(), Some(module), "{name}");
            assert_eq!(fact(&graph, &node, "Class").unwrap(), *class, "{name} {module}");
            assert_eq!(graph.locate(module).unwrap().node, node, "{name}");
            assert_eq!(graph.search(module).matches[0].name, *module, "{name}");
            assert!(graph.path_to(module).unwrap().contains(&node), "{name} {module}");
        }
        for weight in expected["weights"].as_array().unwrap().iter().filter_map(Value::as_str) {
            let (node, family) = place(&graph, &format!("grad_norm/{weight}")).expect(weight);
            assert_eq!(family, "grad_norm/*");
            let owner = weight.rsplit_once('.').map(|(module, _)| module.to_owned());
            assert_eq!(fact(&graph, &node, "Name"), owner, "{name} {weight}");
            assert!(graph.search(weight).total > 0, "{name} {weight}");
        }
    }
}

#[test]
fn a_tag_may_add_or_leave_out_a_wrapper() {
    let node = |name, tag| place(&recorded(name), tag).map(|at| at.0);
    assert_eq!(node("wrapper", "grad_norm/4.0.weight").unwrap(), "Wrapper/net/4/0");
    assert_eq!(node("wrapper", "dead_units/2").unwrap(), "Wrapper/net/2");
    assert_eq!(node("text", "grad_norm/module._orig_mod.refine.bias").unwrap(), "Text/refine");
    for other in ["accuracy/0", "grad_norm/9.weight", "activation_norm/4.7", "loss"] {
        assert_eq!(node("layers", other), None, "{other}");
    }
    let graph = recorded("text");
    assert_eq!(["Text", ""].map(|root| graph.locate(root).unwrap().node), ["Text"; 2]);
    assert!(graph.locate("decoder.0").is_none());
}

#[test]
fn the_first_view_tells_what_is_stacked_shared_frozen_and_never_called() {
    let first = first_view("text");
    let node = |label| labelled(&first, label).expect(label);
    let flow = ["ids", "embed", "blocks.[0-3]", "refine", "refine #2", "head", "logits"];
    assert!(flow.map(|label| node(label)["y"].as_i64()).is_sorted());
    let details = ["blocks.[0-3]", "places", "refine #2", "head", "cache"];
    assert_eq!(
        details.map(|label| node(label)["detail"].as_str().unwrap()),
        [
            "4 × Block · 2.0k params · 21.1k MACs · 2 heads",
            "Embedding · 40 params frozen",
            "Linear · shared weights · 640 MACs",
            "Linear · shared weights · 880 MACs",
            "4 tensors",
        ]
    );
    assert_eq!(node("masks and positions")["ops"], 4);
    let sharing = nodes(&first).iter().filter(|node| node["shared_weights"] == true);
    assert_eq!(sharing.count(), 2);
    assert_eq!([&node("never called")["aside"], &node("aux")["uncalled"]], [true; 2]);
    let note = "The forward pass never called 1 module, with 27 of the 2,179 parameters: aux.";
    assert_eq!(first["notes"], json!([note]));

    let graph = recorded("text");
    assert_eq!(fact(&graph, "Text", "Trainable").unwrap(), "2,112");
    assert_eq!(fact(&graph, "Text/places", "Settings").unwrap(), "5, 8");
    assert!(Colouring::available(&graph).contains(&Colouring::MultiplyAdds));
}

#[test]
fn no_edge_runs_upwards_to_a_box_of_masks() {
    let first = first_view("wrapper");
    for edge in first["edges"].as_array().unwrap() {
        let points = edge["points"].as_array().unwrap();
        assert!(points[0][1].as_i64() < points[points.len() - 1][1].as_i64(), "{edge}");
    }
    assert_eq!(nodes(&first).iter().filter(|node| node["auxiliary"] == true).count(), 2);
}

#[test]
fn an_op_and_its_layer_have_the_line_that_made_them() {
    let script = fs::read_to_string(fixture("recorded/make.py")).unwrap();
    let code = "x = self.refine(self.refine(x))";
    let line = 1 + script.lines().position(|line| line.trim() == code).unwrap();
    let all = drawn(&recorded("text"), &View { all: true, ..View::default() });
    let source = |id: &str| &nodes(&all).iter().find(|node| node["id"] == id).unwrap()["source"];
    for id in ["Text/refine #2", "Text/refine #2/linear"] {
        assert_eq!(*source(id), json!({"file": "make.py", "line": line, "code": code}));
    }
    assert!(source("Text/blocks.0").is_null());
}

#[test]
fn the_op_that_failed_is_in_the_first_view() {
    let graph = recorded("failed");
    let drawing = graph.show(&View::default()).draw(Colouring::Structure);
    let picture = drawing.picture();
    let ringed: Vec<_> = picture.nodes.iter().filter(|node| node.failed).collect();
    let [op] = ringed[..] else { panic!("{} nodes are ringed", ringed.len()) };
    assert_eq!(op.id, "Sequential/4/0/linear");
    let text = op.error.join(" ");
    assert!(text.starts_with("RuntimeError: ") && text.contains("2×36 float32, weight 6×30"));
    assert!(drawing.notes()[0].starts_with("The forward pass failed in 4.0, at linear(2×36"));

    let closed = drawn(&graph, &View { closed: vec!["Sequential/4".into()], ..View::default() });
    assert!(labelled(&closed, "4").unwrap()["error"].as_str().unwrap().contains("2x36 and 30x6"));
    assert_eq!(labelled(&closed, "not reached").unwrap()["parameters"], 14);
}
