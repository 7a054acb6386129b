//! Graphs that are odd, broken or huge.

use prost::Message;
use scopeboard_graph::import::GRAPH_DEF;
use scopeboard_graph::{Graph, MAX_DEPTH, MAX_NODES, View};
use scopeboard_writer::proto::{
    ArgDef, Attr, FunctionDef, FunctionDefLibrary, GraphDef, NameAttrList, NodeDef, OpDef,
};

use crate::support::*;

#[test]
fn cycles_between_ops_and_between_closed_scopes() {
    let drawn = draw(&parse("a Op c; b Op a; c Op b"), &View::default());
    assert_eq!(
        (drawn.edges.len(), drawn.edges.iter().filter(|edge| edge.runs_upwards()).count()),
        (3, 1)
    );

    let graph = parse("conv1/a Op; relu/b Op conv1/a; conv2/c Op relu/b; relu/d Op conv2/c");
    let closed = draw(&graph, &View::default());
    assert!(
        !closed.edge("relu", "conv2").runs_upwards() && closed.edge("conv2", "relu").runs_upwards()
    );
    assert!(draw(&graph, &all_open()).edge("conv2/c", "relu/d").runs_upwards());
}

#[test]
fn what_cannot_be_drawn_is_noted() {
    let drawn =
        draw(&parse("a Op gone ^lost:1 a; b First a; b Second a; c Op b"), &View::default());
    assert_eq!(
        drawn.nodes.iter().map(|node| &*node.label).collect::<Vec<_>>(),
        ["a", "b", "b", "c"]
    );
    let notes = [
        "Left out 2 inputs naming no node, such as \"gone\".",
        "Left out 1 edge from an op to itself: \"a\".",
        "Nothing can refer to 1 op with the name of another: \"b\".",
    ];
    assert_eq!(drawn.notes, notes);
}

#[test]
fn a_name_that_is_both_op_and_scope() {
    let drawn = draw(&parse("a/b Op; a/b/c Op a/b; z Op a/b"), &all_open());
    assert_eq!(drawn.ids(), ["a", "a/b", "a/b/(b)", "a/b/c", "z"]);
    drawn.edge("a/b/(b)", "z");
}

#[test]
fn empty_segments_make_no_nameless_scopes() {
    let mut graph = nodes("/a Op; b//c Op /a; b/d/ Op b//c; / Op");
    graph.push(node("", "Op", &["b/d/"]));
    let drawn = draw(&build(&graph_def(graph)), &all_open());
    assert_eq!((drawn.ids(), drawn.edges.len()), (vec!["", "/", "/a", "b", "b//c", "b/d/"], 3));
}

#[test]
fn markup_and_control_characters_in_names_are_escaped() {
    let mut graph = nodes("length Op; __proto__ Op length; <script>alert(1)</x> \"&\" __proto__");
    graph.push(node("bell\u{7}\n\u{1b}[2J", "Op", &["length"]));
    let graph = build(&graph_def(graph));
    draw(&graph, &all_open()).edge("length", "__proto__");
    let svg = svg(&graph, &all_open());
    assert!(!svg.contains("<script") && svg.contains("&#60;script&#62;"));
    assert!(!(svg + &outline(&graph, &all_open())).contains(['\u{7}', '\u{1b}']));
}

#[test]
fn an_empty_graph_says_so() {
    let graph = parse("");
    assert_eq!(draw(&graph, &all_open()).notes, ["The graph has no nodes."]);
    assert!(svg(&graph, &all_open()).contains(">The graph has no nodes.<"));
}

fn call(name: &str, function: &str, input: &str) -> NodeDef {
    let function = Attr::Func(NameAttrList { name: function.into(), ..Default::default() });
    with_attr(node(name, "PartitionedCall", &[input]), "f", function)
}

/// A graph that calls `f0`. Each function takes `x`, and returns its node `last`.
fn calling(bodies: Vec<Vec<NodeDef>>) -> Graph {
    let argument = |name: &str| vec![ArgDef { name: name.into(), r#type: 1 }];
    let functions = bodies.into_iter().zip(0..).map(|(node_def, number)| FunctionDef {
        signature: Some(OpDef {
            name: format!("f{number}"),
            input_arg: argument("x"),
            output_arg: argument("y"),
        }),
        ret: [("y".into(), "last:output:0".into())].into(),
        node_def,
        ..Default::default()
    });
    let library = Some(FunctionDefLibrary { function: functions.collect() });
    build(&GraphDef {
        library,
        ..graph_def(vec![node("x", "Placeholder", &[]), call("top", "f0", "x")])
    })
}

#[test]
fn a_function_that_calls_itself_opens_once() {
    let graph = calling(vec![vec![call("last", "f1", "x")], vec![call("last", "f0", "x")], vec![]]);
    let drawn = draw(&graph, &all_open());
    drawn.edge("top/last/x", "top/last/last");
    let notes = [
        "Left closed 1 call from a function to itself: \"f0\".",
        "Left out 1 function that nothing drawn calls: \"f2\".",
    ];
    assert_eq!(drawn.notes, notes);
}

#[test]
fn calls_that_multiply_stop_at_a_limit() {
    let twice =
        |next: String| vec![call("first", &next, "x"), call("last", &next, "first:output:0")];
    let drawn =
        draw(&calling((1..60).map(|next| twice(format!("f{next}"))).collect()), &opened(&["top"]));
    assert!(drawn.notes[0].contains("past the limit on function bodies"), "{:?}", drawn.notes);
    assert_eq!(drawn.node("top").ops, 1);
}

/// Draws the path to `name`, and returns the most children that any scope on it has.
fn max_children_on_path(graph: &Graph, name: &str) -> usize {
    let open = graph.path_to(name).unwrap();
    let drawn = draw(graph, &View { open, ..View::default() });
    drawn.node(name);
    let children =
        |parent: &Option<String>| drawn.nodes.iter().filter(|n| n.parent == *parent).count();
    drawn.nodes.iter().map(|node| children(&node.parent)).max().unwrap()
}

#[test]
fn a_chain_of_50_000_ops_in_one_scope_folds_into_groups() {
    for pattern in ["s/op_#", "s/#x"] {
        let name = |number: i32| pattern.replace('#', &number.to_string());
        let chain = (0..50_000).map(|i| node(&name(i), "Op", &[&name((i - 1).max(0))]));
        let graph = build(&graph_def(chain.collect()));
        assert!(max_children_on_path(&graph, &name(31_415)) <= 100);
        let everything = graph.show(&all_open()).draw(Default::default());
        let edges = everything.json([]).edges;
        assert_eq!(edges.len(), 49_999);
        assert!(
            edges.iter().all(|edge| edge.points[0][1] < edge.points[1][1]),
            "every edge runs downwards"
        );
    }
}

#[test]
fn a_node_with_10_000_consumers() {
    let consumers = (0..10_000).map(|i| node(&format!("use{i}x"), "Op", &["hub"]));
    let graph = build(&graph_def(consumers.chain(nodes("hub Op")).collect()));
    assert_eq!(draw(&graph, &View::default()).node("hub").parent, None);
    assert!(max_children_on_path(&graph, "use777x") <= 101);
    assert_eq!(graph.show(&all_open()).draw(Default::default()).json([]).edges.len(), 10_000);
    let outputs = graph.details("hub").unwrap().outputs;
    assert_eq!((outputs.shown.len(), outputs.total), (100, 10_000));
}

#[test]
fn a_tangled_scope_loses_its_longest_edges_with_a_note() {
    let name = |number: usize| format!("n{number}x");
    let tangle =
        (1..300).map(|i| node(&name(i), "Op", &[&name(i - 1), &name((299 - i).min(i - 1))]));
    let graph = build(&graph_def(tangle.chain(nodes("n0x Op")).collect()));
    let drawn = draw(&graph, &View::default());
    assert!(drawn.notes[0].contains("long edges"), "{:?}", drawn.notes);
    assert!(!drawn.edges.iter().any(|edge| edge.from == "n0x" && edge.to == "n299x"));
    assert!(
        graph
            .show(&View::default())
            .connections("n0x", false)
            .unwrap()
            .edges
            .contains(&("n0x", "n299x", false))
    );
}

#[test]
fn a_complete_bipartite_scope_keeps_every_edge() {
    let sources: Vec<String> = (0..60).map(|i| format!("a{i}x")).collect();
    let inputs: Vec<&str> = sources.iter().map(String::as_str).collect();
    let pairs = inputs
        .iter()
        .flat_map(|name| [node(name, "Op", &[]), node(&format!("b{name}"), "Op", &inputs)]);
    assert_eq!(draw(&build(&graph_def(pairs.collect())), &View::default()).edges.len(), 3600);
}

#[test]
fn past_the_limits_there_is_a_message() {
    let nested = |depth: usize| graph_def(nodes(&format!("{}x Op; y Op {0}x", "s/".repeat(depth))));
    assert_eq!(draw(&build(&nested(MAX_DEPTH)), &all_open()).nodes.len(), MAX_DEPTH + 2);
    let refusal = |bytes| Graph::from_bytes(&GRAPH_DEF, bytes).err().unwrap().to_string();
    assert!(refusal(nested(MAX_DEPTH + 1).encode_to_vec()).contains("257 deep"));
    let crowd = graph_def(nodes("a Op")).encode_to_vec().repeat(MAX_NODES + 1);
    assert!(refusal(crowd).contains("1,000,001 nodes"));
}
