//! The first views of the recordings that `make_unusual.py` made.

use scopeboard_graph::{Colouring, Graph, View};
use serde_json::Value;

use crate::support::{drawn, fixture, labelled, nodes, open};

fn recorded(name: &str) -> Graph {
    open(&fixture(&format!("recorded/{name}.pb"))).unwrap()
}

fn first_view(name: &str) -> Value {
    drawn(&recorded(name), &View::default())
}

/// Whether an op or a weight lies in a fold whose id has these words.
fn is_in(graph: &Graph, op: &str, words: &str) -> bool {
    graph.locate(op).expect(op).ancestors.iter().any(|id| id.contains(words))
}

#[test]
fn unused_parameters_are_named_and_stay_out_of_groups_of_ops() {
    let graph = recorded("leftovers");
    assert_eq!(graph.locate("Leftovers/token").unwrap().ancestors, ["Leftovers"]);
    assert!(is_in(&graph, "Leftovers/sin", "sin, cos, tanh"));
    assert!(is_in(&graph, "Leftovers/encode/sss", "encode/parameters"));
    let first = first_view("leftovers");
    assert!(labelled(&first, "token").unwrap()["detail"].as_str().unwrap().starts_with("unused"));
    let mut text = Vec::new();
    graph.show(&View::default()).write_outline(&mut text).unwrap();
    assert!(
        String::from_utf8(text).unwrap().contains("70 params · 32 MACs) with weight 4×4; bias 4\n")
    );
    let note = "The forward pass never used 51 weights: token, encode.s, encode.ss and 48 more.";
    assert_eq!(first["notes"][0], note);
    assert_eq!(first_view("leftovers_failed")["notes"].as_array().unwrap().len(), 1);
}

#[test]
fn dead_ends_fold_away_unless_they_write_a_buffer_or_the_pass_failed() {
    let [whole, failed] = ["leftovers", "leftovers_failed"].map(recorded);
    let is_folded = |graph, op| is_in(graph, &format!("Leftovers/{op}"), "unused results");
    for op in ["clone", "std", "is_all_true", "item"] {
        assert!(is_folded(&whole, op) && !is_folded(&failed, op), "{op}");
    }
    for op in ["mean", "lerp_", "abs", "sum", "exp"] {
        assert!(!is_folded(&whole, op), "{op}");
    }
}

#[test]
fn a_branch_has_a_dotted_edge_even_to_a_constant_and_a_check_has_none() {
    let graph = recorded("leftovers");
    let open = ["item_2", "ones"].map(|op| graph.locate(&format!("Leftovers/{op}")).unwrap());
    let open = open.into_iter().flat_map(|at| at.ancestors).collect();
    for view in [View { open, ..View::default() }, View { all: true, ..View::default() }] {
        let mut text = Vec::new();
        graph.show(&view).write_outline(&mut text).unwrap();
        assert_eq!(String::from_utf8(text).unwrap().matches("(control)").count(), 1);
    }
}

#[test]
fn experts_lie_side_by_side_between_groups_that_are_named_by_their_work() {
    let graph = recorded("experts");
    let group = |op: &str| graph.locate(&format!("Experts/{op}")).unwrap().ancestors[0].clone();
    assert_eq!(group("topk"), "Experts/softmax, topk, where …");
    assert!(group("mul").starts_with("Experts/mul, add_ …"), "{}", group("mul"));
    assert_ne!(group("mul"), group("where_1"));
}

#[test]
fn modules_are_not_grouped_while_they_fit_under_forty_boxes() {
    let first = first_view("deep");
    assert!((0..26).all(|layer| labelled(&first, &layer.to_string()).is_some()));
    assert!(nodes(&first).len() < 40);
}

#[test]
fn the_legend_lists_no_box_that_has_no_like_in_view() {
    let graph = recorded("text");
    let drawing = graph.show(&View::default()).draw(Colouring::Structure);
    let picture = drawing.picture();
    let texts: Vec<&str> = picture.legend.entries.iter().map(|entry| &*entry.text).collect();
    assert!(texts.contains(&"blocks.[0-3]"), "{texts:?}");
    assert!(texts.iter().all(|text| text.contains([',', '['])), "{texts:?}");
}
