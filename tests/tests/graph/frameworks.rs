//! PyTorch's modules, Keras's layers and TensorFlow 2's functions.

use scopeboard_graph::import::KERAS_JSON;
use scopeboard_graph::{Graph, View};
use scopeboard_tests::{fault, fixture, stdout_of};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn pytorch_graphs_read_as_their_modules() {
    let resnet = drawn_by_command(&fixture("torch-resnet18-graph"), &["--expand-all"]);
    let conv = resnet.node("ResNet/Conv2d[conv1]");
    assert_eq!((&*conv.label, &*conv.detail), ("conv1", "Conv2d · 13 ops"));
    let within = resnet.nodes.iter().filter(|node| node.parent.as_ref() == Some(&conv.id));
    assert_eq!(within.map(|node| &*node.label).collect::<Vec<_>>(), ["convolution"]);

    let transformer = drawn_by_command(&fixture("torch-transformer-graph"), &["--expand-all"]);
    for node in resnet.nodes.iter().chain(&transformer.nodes) {
        let plumbing = ["Constant", "ListConstruct", "GetAttr", "NumToTensor", "Int", "size"];
        assert!(
            !plumbing.contains(&&*node.label) && node.label.parse::<u64>().is_err(),
            "{node:?}"
        );
    }
}

#[test]
fn a_traced_transformer_shows_its_layers_and_folds_its_masks() {
    let log = fixture("../models/tb/wrapped");
    let first = drawn_by_command(&log, &[]);
    let labels: Vec<&str> = first.nodes.iter().map(|node| &*node.label).collect();
    assert!(labels.len() < 20, "{labels:?}");
    for label in ["wte", "wpe", "masks and positions", "ln_f", "lm_head"] {
        assert!(labels.contains(&label), "{labels:?}");
    }
    assert!(first.height < 1400 && !first.edges.iter().any(Edge::runs_upwards));
    let all = drawn_by_command(&log, &["--expand-all"]);
    assert!(all.nodes.iter().any(|node| node.label == "arange"));
    assert!(all.nodes.iter().all(|node| node.label != "masks and positions"));
}

#[test]
fn a_module_that_is_called_twice_makes_no_loop() {
    let resnet = drawn_by_command(&fixture("torch-resnet18-graph"), &["--expand-all"]);
    let again = resnet.node("ResNet/Sequential[layer1]/BasicBlock[0]/ReLU[relu] #2");
    assert_eq!((&*again.label, again.ops), ("relu #2", 1));
    assert!(!resnet.edges.iter().any(Edge::runs_upwards));
    let one_call = parse("N/ReluNet[a]/1 aten::relu; N/ReluNet[a]/2 aten::relu N/ReluNet[a]/1");
    assert_eq!(draw(&one_call, &View::default()).node("N/ReluNet[a]").ops, 2);
}

#[test]
fn the_two_halves_of_a_unet_do_not_share_boxes() {
    let unet = drawn_by_command(&fault("unet"), &[]);
    let blocks = unet.nodes.iter().filter(|node| node.detail.starts_with("DoubleConv"));
    let mut blocks: Vec<&Node> = blocks.collect();
    blocks.sort_by_key(|block| block.y);
    let labels: Vec<&str> = blocks.iter().map(|block| &*block.label).collect();
    assert_eq!(labels, ["downs.0", "downs.1", "mid", "ups.0", "ups.1"]);
    assert!(!unet.edges.iter().any(Edge::runs_upwards) && unet.notes.is_empty());

    let opened = |name: &str| {
        let nodes = drawn_by_command(&fault("unet"), &["--expand", name]).nodes.into_iter();
        nodes.filter(|node| node.open).skip(1).map(|node| node.label).collect::<Vec<_>>()
    };
    assert_eq!(opened("UNet/DoubleConv[1]"), ["downs.1", "conv", "ups.1", "conv"]);
    assert_eq!(opened("ups.0.conv"), ["ups.0", "conv"]);
}

#[test]
fn the_drawing_has_a_lists_name_and_the_outline_keeps_the_traces() {
    let gpt = drawn_by_command(&fault("module-dict"), &[]);
    let stack = gpt.node("GPT/Block[0-5]");
    assert_eq!(stack.label, "transformer.h.[0-5]");
    assert!(stack.detail.starts_with("6 × Block"), "{}", stack.detail);
    let outline = stdout_of(&mut board_graph(&fault("module-dict"), &["--format=text"]));
    assert!(outline.contains("\n  Block[0-5]/ (6 scopes · 72 ops)\n"), "{outline}");
}

#[test]
fn a_stack_of_two_lists_opens_by_the_name_that_the_trace_gives_it() {
    let layer = |at: usize| {
        let (list, index) = (["enc", "dec"][at / 5], at % 5);
        let weight = format!("N/ModuleList[{list}]/Block[{index}]/w{at}");
        let input =
            at.checked_sub(1).map_or(String::new(), |at| format!("N/Block[{}]/{at}", at % 5));
        format!("{weight} prim::GetAttr; N/Block[{index}]/{at} aten::mul {weight} {input};")
    };
    let graph = parse(&(0..10).map(layer).collect::<String>());
    assert_eq!(draw(&graph, &View::default()).ids(), ["N", "N/dec.[0-4]", "N/enc.[0-4]"]);
    let mut opened = graph.path_to("N/Block[0-4]").unwrap();
    opened.sort();
    assert_eq!(opened, ["N", "N/dec.[0-4]", "N/enc.[0-4]"]);
}

#[test]
fn a_pytorch_list_of_tensors_is_data_flow() {
    let graph = parse(
        "N/1 aten::relu; N/2 aten::tanh; N/3 prim::ListConstruct N/1 N/2; N/4 prim::Constant; N/5 aten::cat N/3 N/4;
         N/6 aten::relu N/5; N/7 aten::relu N/6; N/8 aten::relu N/7; N/9 aten::relu N/8; N/10 aten::relu N/9",
    );
    let drawn = draw(&graph, &View::default());
    assert_eq!(drawn.ids(), ["N", "N/1", "N/2", "N/3", "N/5", "N/6", "N/7", "N/8", "N/9", "N/10"]);
    drawn.edge("N/3", "N/5");
}

#[test]
fn a_list_of_pytorch_modules_folds() {
    let blocks: String = (0..12)
        .map(|i| format!("N/Block[{i}]/x{i} aten::relu N/Block[{}]/x{};", i - 1, i - 1))
        .collect();
    assert_eq!(draw(&parse(&blocks), &View::default()).ids(), ["N", "N/Block[0-11]"]);
}

#[test]
fn calls_ifs_and_whiles_open_into_their_bodies() {
    for (run, prefix) in [("graph", ""), ("trace", "graph_4/")] {
        let drawn = drawn_by_command(&fixture("tf2-summary").join(run), &["--expand-all"]);
        let edge =
            |from: &str, to: &str| drawn.edge(&format!("{prefix}{from}"), &format!("{prefix}{to}"));
        let node = |id: &str| drawn.node(&format!("{prefix}{id}"));
        edge("while/(while)", "PartitionedCall/x");
        edge("PartitionedCall/Identity", "PartitionedCall/(PartitionedCall)");
        node("while/body/cond/then/PartitionedCall/block/MatMul");
        node("while/body/cond/else/truediv");
        node("while/cond/Less");
        assert!(edge("while/body/Identity_3", "while/body/while_placeholder_1").runs_upwards());
        assert_eq!((node("while/body").ops, drawn.notes.len()), (0, 0));
    }
}

fn keras(model: Value) -> Drawn {
    draw(&Graph::from_bytes(&KERAS_JSON, model.to_string().into()).unwrap(), &all_open())
}

fn edges(drawn: &Drawn) -> Vec<String> {
    let describe =
        |edge: &Edge| format!("{} {} {}", edge.from, edge.label.as_deref().unwrap_or("-"), edge.to);
    drawn.edges.iter().map(describe).collect()
}

#[test]
fn a_keras_3_model_has_nested_models_keywords_and_shapes() {
    let tensor = |layer: &str, width: u32| {
        let config = json!({ "shape": [null, width], "keras_history": [layer, 0, 0] });
        json!({ "class_name": "__keras_tensor__", "config": config })
    };
    let layer = |class: &str, name: &str, calls: Value| json!({ "class_name": class, "name": name, "config": { "name": name }, "inbound_nodes": calls });
    let mut inner =
        layer("Functional", "inner", json!([{ "args": [tensor("x", 8)], "kwargs": {} }]));
    inner["config"] = json!({
        "layers": [layer("InputLayer", "in", json!([])), layer("Custom", "core", json!([{ "args": [tensor("in", 8), 3] }]))],
        "input_layers": ["in", 0, 0],
        "output_layers": [["core", 0, 0]],
    });
    let attend =
        json!([{ "args": [[tensor("inner", 4)], "text"], "kwargs": { "mask": tensor("x", 8) } }]);
    let layers = [layer("InputLayer", "x", json!([])), inner, layer("Attention", "attend", attend)];
    let drawn =
        keras(json!({ "class_name": "Functional", "config": { "name": "m", "layers": layers } }));
    assert_eq!(
        edges(&drawn),
        [
            "m/inner/core ?×4 m/attend",
            "m/inner/in ?×8 m/inner/core",
            "m/x ?×8 m/attend",
            "m/x ?×8 m/inner/in"
        ]
    );
    assert_eq!((drawn.node("m").ops, &*drawn.node("m/attend").detail), (4, "Attention"));
}

#[test]
fn a_keras_2_model_gets_edges_and_shapes() {
    let layer = |class: &str, name: &str, config: Value, sources: &[&str]| {
        let call: Vec<Value> = sources.iter().map(|source| json!([source, 0, 0, {}])).collect();
        json!({ "class_name": class, "name": name, "config": config, "inbound_nodes": [call] })
    };
    let conv =
        json!({ "filters": 6, "kernel_size": [5, 5], "strides": [1, 1], "padding": "valid" });
    let layers = [
        layer("InputLayer", "a", json!({ "batch_input_shape": [null, 28, 28, 1] }), &[]),
        layer("Conv2D", "b", conv, &["a"]),
        layer(
            "MaxPooling2D",
            "c",
            json!({ "pool_size": [2, 2], "strides": [2, 2], "padding": "valid" }),
            &["b"],
        ),
        layer("Flatten", "d", json!({}), &["c"]),
        layer("Dense", "e", json!({ "units": 10 }), &["d"]),
        layer("Concatenate", "f", json!({ "axis": -1 }), &["d", "e"]),
        layer("Custom", "g", json!({}), &["f"]),
        layer("Dropout", "h", json!({}), &["g", "missing"]),
    ];
    let drawn =
        keras(json!({ "class_name": "Model", "config": { "name": "m", "layers": layers } }));
    let expected = [
        "m/a ?×28×28×1 m/b",
        "m/b ?×24×24×6 m/c",
        "m/c ?×12×12×6 m/d",
        "m/d ?×864 m/e",
        "m/d ?×864 m/f",
        "m/e ?×10 m/f",
        "m/f ?×874 m/g",
        "m/g - m/h",
    ];
    assert_eq!(edges(&drawn), expected);
    assert_eq!(drawn.notes, ["Left out 1 input naming no layer: \"missing\"."]);
}

#[test]
fn odd_keras_json_is_one_node_or_an_error() {
    assert_eq!(keras(json!({ "class_name": "Mine", "config": {} })).ids(), ["Mine"]);
    let masking = br#"{"class_name": "Masking", "config": {"name": "\"NaN", "mask_value": NaN}}"#;
    let details = Graph::from_bytes(&KERAS_JSON, masking.into()).unwrap().details("\"NaN").unwrap();
    assert_eq!(details.attributes, [("mask_value".into(), "NaN".into())]);
    assert!(
        Graph::from_bytes(&KERAS_JSON, "{".into())
            .err()
            .unwrap()
            .to_string()
            .contains("not valid JSON")
    );
}
