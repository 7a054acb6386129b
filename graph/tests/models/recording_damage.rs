//! Recordings that were changed after they were made: moved lines, other versions and damage.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use prost::Message;
use scopeboard_graph::import::GRAPH_DEF;
use scopeboard_graph::{Colouring, Error, Graph, View};
use scopeboard_writer::proto::{Attr, AttrList, AttrValue, GraphDef, NodeDef};

use crate::support::{drawn, fixture, labelled, nodes, outline};

fn changed(name: &str, change: impl FnOnce(&mut Vec<NodeDef>)) -> Result<Graph, Error> {
    let bytes = fs::read(fixture(&format!("recorded/{name}.pb"))).unwrap();
    let mut graph = GraphDef::decode(&*bytes).unwrap();
    change(&mut graph.node);
    Graph::from_bytes(&GRAPH_DEF, graph.encode_to_vec())
}

fn set(node: &mut NodeDef, key: &str, value: Attr) {
    node.attr.insert(key.into(), AttrValue { value: Some(value) });
}

fn detail(graph: &Graph) -> String {
    let mut text = Vec::new();
    graph.write_detail(&View::default(), &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn moved_lines_and_another_pytorch_change_no_snapshot() {
    let before = changed("text", |_| ()).unwrap();
    let after = changed("text", |nodes| {
        set(&mut nodes[0], "framework", Attr::S("torch 9.0".into()));
        for node in nodes.iter_mut().filter(|node| node.attr.contains_key("_source")) {
            set(node, "_source", Attr::S("other.py:7".into()));
            set(node, "_code", Attr::S("pass".into()));
        }
    });
    let after = after.unwrap();
    assert_eq!((detail(&before), outline(&before)), (detail(&after), outline(&after)));
    assert!(Graph::compare(&before, &after).changes().is_empty());
    let line = "places: Embedding = embedding(arange, weight float32 5×8 frozen,";
    assert!(detail(&after).contains(line), "{}", detail(&after));
}

#[test]
fn another_version_or_a_damaged_marker_is_drawn_with_a_note() {
    let short = Attr::List(AttrList { s: vec!["Text".into()], ..AttrList::default() });
    for (key, value, words) in [
        ("version", Attr::I(2), "A newer Scopeboard recorded this graph, in version 2"),
        ("version", Attr::S("1".into()), "no valid version"),
        ("classes", short, "list of modules is damaged"),
        ("scopes", Attr::I(3), "list of modules is damaged"),
    ] {
        let graph = changed("text", |nodes| set(&mut nodes[0], key, value)).unwrap();
        let first = drawn(&graph, &View::default());
        assert!(first["notes"][0].as_str().unwrap().contains(words), "{}", first["notes"]);
        assert_eq!(labelled(&first, "embed").unwrap()["parameters"], 88);
    }
}

#[test]
fn a_failure_at_the_end_of_many_like_layers_leaves_the_first_view_small() {
    let graph = changed("layers", |nodes| {
        nodes.truncate(2);
        for index in 0..200 {
            let input = vec![nodes[index + 1].name.clone()];
            let name = format!("Sequential/act.{index}/relu");
            nodes.push(NodeDef { name, op: "relu".into(), input, ..NodeDef::default() });
        }
        set(&mut nodes[201], "_error", Attr::S("MemoryError".into()));
    });
    let first = drawn(&graph.unwrap(), &View::default());
    assert!(nodes(&first).len() < 10, "{first}");
    assert_eq!(labelled(&first, "relu").unwrap()["error"], "MemoryError");
}

/// Gives the node `at` a part of the node `from`, or takes a part away.
fn damage(nodes: &mut Vec<NodeDef>, (kind, at, from, part): (u8, Index, Index, Index)) {
    let (at, from) = (at.index(nodes.len()), from.get(nodes).clone());
    let node = &mut nodes[at];
    match kind {
        0 => node.name = from.name,
        1 => node.name = format!("{}/{}#4294967295/", from.name, node.op),
        2 => node.op = from.op,
        3 => node.input.push(format!("{}:{}", from.name, part.index(3))),
        4 => node.attr.extend(from.attr),
        5 => node.attr.values_mut().zip(from.attr).for_each(|(own, other)| *own = other.1),
        6 => set(node, "_error", Attr::S("<\0>".into())),
        7 => set(node, "_multiply_adds", Attr::F(f32::INFINITY)),
        8 => {
            let lists = nodes[0].attr.values_mut().filter_map(|value| match &mut value.value {
                Some(Attr::List(list)) if list.s.len() > 1 => Some(&mut list.s),
                _ => None,
            });
            lists.skip(part.index(4)).take(1).for_each(|list| list.rotate_left(1));
        }
        _ => drop(nodes.remove(at)),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_nodes_give_a_graph_that_answers_everything(
        name in prop::sample::select(&["text", "wrapper", "failed"][..]),
        edits in prop::collection::vec((0..10_u8, any::<Index>(), any::<Index>(), any::<Index>()), 1..6),
    ) {
        let graph = changed(name, |nodes| edits.into_iter().for_each(|edit| damage(nodes, edit))).unwrap();
        graph.show(&View::default()).draw(Colouring::MultiplyAdds).picture();
        for node in nodes(&drawn(&graph, &View::default())) {
            prop_assert!(graph.details(node["id"].as_str().unwrap()).is_some());
        }
        prop_assert!(!detail(&graph).is_empty());
        graph.locate("blocks.0.mlp.2.weight");
        let merged = Graph::compare(&changed(name, |_| ()).unwrap(), &graph);
        prop_assert!(!outline(&merged).is_empty());
    }
}
