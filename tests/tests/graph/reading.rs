//! What makes a graph readable: bundles, embedded ops, housekeeping, stacks, colours and search.

use scopeboard_graph::{Colouring, Graph, View};
use scopeboard_tests::{fixture, stdout_of};
use scopeboard_writer::proto::{Attr, TensorProto, TensorShapeProto, data_type};

use crate::support::*;

fn repeated(numbers: std::ops::RangeInclusive<usize>, text: impl Fn(usize) -> String) -> String {
    numbers.map(|number| text(number) + ";").collect()
}

#[test]
fn edges_are_bundled_and_show_their_shape_or_count() {
    let mut graph = nodes("one Op split:1; both Op split split:1; after Op ^split; none Op empty");
    graph.push(with_shapes(node("split", "Split", &[]), &[&[1], &[-1, 4096, 4096]]));
    graph.push(with_shapes(node("empty", "Op", &[]), &[&[0]]));
    let graph = build(&graph_def(graph));
    let drawn = draw(&graph, &View::default());
    assert_eq!(drawn.edge("split", "one").label.as_deref(), Some("?×4096×4096"));
    assert_eq!(drawn.edge("split", "both").label.as_deref(), Some("2 tensors"));
    assert_eq!(drawn.edge("empty", "none").label.as_deref(), Some("0"));
    let control = drawn.edge("split", "after");
    assert!(control.control && control.label.is_none());

    let svg = svg(&graph, &View::default());
    let width = |marker: &str| -> f64 {
        let line = svg.lines().find(|line| line.contains(marker)).unwrap();
        line.split("stroke-width=\"").nth(1).unwrap()[..3].parse().unwrap()
    };
    assert!(width("<title>?×4096×4096<") > 3.0 * width("<title>0<"));
    assert!(width("edge control") < 1.5);
}

#[test]
fn a_loops_back_edges_run_upwards() {
    let drawn = drawn_by_command(&fixture("tf1-control-flow"), &["--expand=loop/inner"]);
    let upwards = drawn.edges.iter().filter(|edge| edge.runs_upwards());
    let sources: Vec<&str> = upwards.map(|edge| edge.from.rsplit('/').next().unwrap()).collect();
    assert_eq!(sources, ["NextIteration", "NextIteration_1", "NextIteration", "NextIteration_1"]);
}

#[test]
fn only_literals_and_summaries_are_embedded() {
    let graph = parse(
        "rate Const; Const_1 Const; Const_2 Const; add/y Const; add Add rate add/y; mul Mul add rate Const_1;
         filled ConstantOfShape mul; loss/tags Const; loss ScalarSummary loss/tags mul",
    );
    let drawn = draw(&graph, &all_open());
    assert_eq!(drawn.ids(), ["Const_2", "add", "filled", "mul", "rate"]);
    assert_eq!((drawn.node("add").ops, drawn.node("mul").ops), (2, 4));
    assert!(outline(&graph, &all_open()).contains("mul with Const_1 logs loss"));
}

#[test]
fn housekeeping_is_set_aside_and_can_be_moved_back() {
    let drawn = drawn_by_command(&fixture("tf1-big-graph"), &[]);
    let state = ["Adam", "beta1_power", "beta2_power", "global_step", "gradients", "init", "save"];
    assert_eq!(drawn.aside(), state);

    let graph = parse("x Placeholder; y Square x; gradients/dx Mul x y; step Op gradients/dx");
    let drawn = draw(&graph, &View::default());
    assert_eq!(
        (drawn.aside(), drawn.edges.len(), drawn.hidden_edges.len()),
        (vec!["gradients", "step"], 1, 3)
    );
    let hidden = graph.show(&View::default()).connections("gradients", false).unwrap().edges;
    assert_eq!(
        hidden,
        [("gradients", "step", false), ("x", "gradients", false), ("y", "gradients", false)]
    );

    let moved =
        draw(&graph, &View { moved: vec!["gradients".into(), "y".into()], ..View::default() });
    assert_eq!(moved.aside(), ["step", "y"]);
    moved.edge("x", "gradients");
}

#[test]
fn a_concat_of_many_branches_stays_in_the_picture() {
    let chain = repeated(1..=30, |i| format!("c{i}x Op c{}x", i - 1));
    let branches = repeated(1..=8, |i| format!("b{i}x Op c30x"));
    let graph =
        parse(&format!("c0x Op; {chain}{branches} concat Concat b1x b2x b3x b4x b5x b6x b7x b8x"));
    let drawn = draw(&graph, &View::default());
    assert_eq!((drawn.aside().len(), drawn.edges.len()), (0, 46));
}

#[test]
fn parameters_leave_out_an_optimizers_state() {
    let drawn = drawn_by_command(&fixture("tf1-mnist-cnn"), &["--run=train"]);
    assert_eq!(drawn.node("conv1").parameters, 5 * 5 * 4 + 4);
    assert_eq!(drawn.node("fc1").detail, "45 ops · 6.3k params");
    assert_eq!(drawn.node("train").parameters, 0);
}

#[test]
fn repeated_ops_and_scopes_fold_into_stacks_that_open() {
    let adds = repeated(2..=6, |i| format!("add_{i} Add add_{}", i - 1));
    let graph = parse(&format!("add Add; add_1 Add add; {adds}"));
    assert_eq!(draw(&graph, &View::default()).ids(), ["add_[0-6]"]);
    assert_eq!(
        draw(&graph, &opened(&["add_[0-6]"])).node("add_3").parent.as_deref(),
        Some("add_[0-6]")
    );

    let drawn = drawn_by_command(&fixture("tf1-big-graph"), &["--expand=encoder"]);
    let stack = drawn.node("encoder/layer_[0-23]");
    assert_eq!((&*stack.kind, &*stack.label, stack.ops), ("stack", "layer_[0-23]", 8352));
}

#[test]
fn alternating_series_share_a_stack() {
    let drawn = drawn_by_command(&fixture("tf1-control-flow"), &[]);
    assert!(drawn.node("layer_[1-30]").detail.starts_with("with tanh_[1-30]"));
    assert!(!drawn.edges.iter().any(Edge::runs_upwards));
}

#[test]
fn no_stack_is_made_of_unlike_or_unrelated_nodes() {
    let unlike = repeated(1..=6, |i| format!("s_{i}/op Type{i} s_{}/op", i - 1));
    let unrelated = repeated(1..=6, |i| format!("w_{i} Weight; use{i}x Op w_{i}"));
    let would_cycle = repeated(1..=6, |i| format!("r_{i} Reshape m{i}x; m{}x Op r_{i}", i + 1));
    for text in [unlike, unrelated, would_cycle] {
        assert!(
            draw(&parse(&text), &View::default()).nodes.iter().all(|node| node.kind != "stack"),
            "{text}"
        );
    }
}

#[test]
fn a_lone_wrapper_opens_by_itself_and_can_be_closed() {
    let graph = parse("net/body/a/x Op; net/body/b/x Op net/body/a/x; init NoOp");
    let drawn = draw(&graph, &View::default());
    assert_eq!(drawn.ids(), ["init", "net", "net/body", "net/body/a", "net/body/b"]);
    let closed = View { closed: vec!["net".into()], ..View::default() };
    assert_eq!(draw(&graph, &closed).ids(), ["init", "net"]);
}

fn tint_of(svg: &str, id: &str) -> Option<String> {
    let line = svg.lines().find(|line| line.contains(&format!("data-id=\"{id}\""))).unwrap();
    Some(line.split_once("class=\"tint\"")?.1.split_once("fill=")?.1.split_once('/')?.0.to_owned())
}

#[test]
fn only_scopes_with_the_same_structure_share_a_colour() {
    let twins = repeated(0..=14, |i| {
        format!("p{i}x/a T{i}; p{i}x/b Op p{i}x/a; q{i}x/z T{i}; q{i}x/y Op q{i}x/z")
    });
    let svg = svg(&parse(&format!("{twins} turned/a Op; turned/b T0 turned/a")), &View::default());
    let mut colours: Vec<_> = (0..15).map(|i| tint_of(&svg, &format!("p{i}x")).unwrap()).collect();
    assert_eq!(
        colours,
        (0..15).map(|i| tint_of(&svg, &format!("q{i}x")).unwrap()).collect::<Vec<_>>()
    );
    colours.sort();
    colours.dedup();
    assert_eq!((colours.len(), tint_of(&svg, "turned")), (15, None));
}

#[test]
fn each_colouring_has_its_legend() {
    let coloured =
        |case: &str, by: &str| stdout_of(&mut board_graph(&fixture(case), &["--color", by]));
    for (case, by, words) in [
        ("tf1-mnist-cnn/train", "structure", ["Built alike", ">conv1, conv2<"]),
        ("tf1-mnist-cnn/train", "op-type", ["Op type", ">Relu<"]),
        ("tf1-mnist-cnn/train", "parameters", ["Parameters", ">6.3k params<"]),
        ("tf1-mnist-cnn/train", "time", ["Time in step199", "s<"]),
        ("tf1-mnist-cnn/train", "memory", ["Memory in step199", "B<"]),
        ("tf1-control-flow", "device", ["Device", "CPU:0<"]),
    ] {
        let svg = coloured(case, by);
        let legend = svg.split_once("class=\"footer\"").unwrap().1;
        assert!(words.iter().all(|word| legend.contains(word)), "{by}: {legend}");
    }
    let by_parameters = coloured("tf1-mnist-cnn/train", "parameters");
    assert!(tint_of(&by_parameters, "fc1") > tint_of(&by_parameters, "conv1"));
    assert_eq!(tint_of(&by_parameters, "pool1"), None);
    assert_eq!(Colouring::available(&parse("a Op")), [Colouring::Structure, Colouring::OpType]);
}

#[test]
fn search_finds_names_and_op_types_with_the_model_first() {
    let graph = parse(
        "gradients/conv Conv2D; a/b/filter Conv2D; a/conv/x Relu; a/conv/x/y Const; z Op a/conv/x/y",
    );
    let names =
        |text| graph.search(text).matches.into_iter().map(|found| found.name).collect::<Vec<_>>();
    assert_eq!(names("CONV2d"), ["a/b/filter", "gradients/conv"]);
    assert_eq!(names("conv")[0], "a/conv");
    assert_eq!(names("a/b conv2d"), ["a/b/filter"]);
    assert!(names(" ").is_empty());
}

#[test]
fn a_trace_follows_ops_through_a_closed_scope() {
    let graph = parse("a Op; b Op; box/a Op a; box/b Op b; c Op box/a; d Op box/b");
    let visible = graph.show(&View::default());
    assert_eq!(visible.connections("c", true).unwrap().upstream, [["a", "box"], ["box", "c"]]);
    assert_eq!(visible.connections("b", true).unwrap().downstream, [["b", "box"], ["box", "d"]]);
}

#[test]
fn details_cut_a_large_constant_short() {
    let tensor = TensorProto {
        dtype: data_type::FLOAT,
        tensor_shape: Some(TensorShapeProto::new([1000, 1000])),
        tensor_content: 1.5_f32.to_le_bytes().repeat(1_000_000),
        ..Default::default()
    };
    let mut graph = nodes("x Placeholder; y MatMul x weights ^x");
    graph.push(with_attr(node("weights", "Const", &[]), "value", Attr::Tensor(tensor)));
    let graph: Graph = build(&graph_def(graph));
    let (_, value) = &graph.details("weights").unwrap().attributes[0];
    assert_eq!(
        *value,
        format!("float32 1000×1000 [{}… 1,000,000 values in all]", "1.5, ".repeat(16))
    );
    let inputs = graph.details("y").unwrap().inputs.shown;
    let inputs: Vec<_> =
        inputs.iter().map(|input| (&*input.name, &*input.note, input.control)).collect();
    assert_eq!(inputs, [("x", "", false), ("weights", "1000×1000", false), ("x", "", true)]);
}
