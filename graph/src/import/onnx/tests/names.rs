//! Names and metadata as various exporters write them.

use super::{field, import, model, node, varint};
use crate::ops::OpGraph;

/// The path of each node's module, with classes.
fn paths(graph: &OpGraph) -> Vec<String> {
    let nodes = graph.ops.node_weights().filter(|op| !op.uncounted);
    let class = |module| &graph.modules[module].class;
    let path = |module| format!("{} {}", graph.modules.path(module).join("/"), class(module));
    nodes.map(|op| path(op.module).trim().into()).collect()
}

fn chain(names: &[&str]) -> Vec<Vec<u8>> {
    let value = |at: usize| if at == 0 { "x".into() } else { format!("v{at}") };
    let nodes = names.iter().enumerate();
    nodes.map(|(at, name)| node(name, "Relu", &[&value(at)], &value(at + 1))).collect()
}

#[test]
fn nodes_that_a_converter_added_go_with_their_neighbours() {
    let names = [
        "Transpose__5",
        "StatefulPartitionedCall/net/a/conv/Conv2D",
        "Cast__7",
        "net/a/norm/mul;net/a/norm/add",
        "/net/b/MatMul/MatMulAddFusion",
        "",
    ];
    let graph = import(model(&chain(&names))).unwrap();
    assert_eq!(
        paths(&graph),
        ["net/a/conv", "net/a/conv", "net/a", "net/a/norm", "net/b", "net/b"]
    );
}

#[test]
fn the_namespace_alone_gives_modules_and_classes() {
    let value = ": my.Net/body.h.0: my.Block/body.h.0.act: torch.nn.ReLU/relu: aten.relu.default";
    let metadata = field(9, [field(1, "namespace"), field(2, value)].concat());
    let graph = import(model(&[[node("node_relu", "Relu", &["x"], "y"), metadata].concat()]));
    assert_eq!(paths(&graph.unwrap()), ["body.h.0/act ReLU"]);
}

#[test]
fn an_item_of_a_dictionary_is_named_with_it() {
    let item = |key: &str, input: &str| {
        let value = format!(": my.Net/heads.{key}: torch.nn.ReLU/relu: aten.relu.default");
        let metadata = field(9, [field(1, "namespace"), field(2, value)].concat());
        [node("", "Relu", &[input], key), metadata].concat()
    };
    let graph = import(model(&[item("a", "x"), item("b", "a")])).unwrap();
    assert_eq!(paths(&graph), ["heads.a ReLU", "heads.b ReLU"]);

    let weight = |name: &str| {
        let tensor = [varint(1, 8), varint(1, 8), varint(2, 1), field(8, name), field(9, [0; 256])];
        field(5, tensor.concat())
    };
    let nodes = [
        node("/net/a/fc/Gemm", "Gemm", &["x", "net.heads.a.fc.weight"], "v1"),
        node("/net/a/act/Relu", "Relu", &["v1"], "v2"),
        node("/net/tied/Gemm", "Gemm", &["v2", "net.heads.a.fc.weight"], "v3"),
    ];
    let nodes = nodes.map(|node| field(1, node)).concat();
    let traced = [nodes, field(11, field(1, "x")), weight("net.heads.a.fc.weight")].concat();
    let graph = import(field(7, traced)).unwrap();
    assert_eq!(paths(&graph), ["net/heads.a/fc", "net/heads.a/act", "net/tied"]);
}

#[test]
fn nodes_may_share_a_name_come_in_any_order_and_name_nothing() {
    let nodes = [node("same", "Add", &["a", "lost"], "b"), node("same", "Relu", &["x"], "a")];
    let graph = import(model(&nodes)).unwrap();
    assert_eq!((graph.ops.node_count(), graph.ops.edge_count()), (3, 2));
    assert_eq!(graph.notes, [r#"Left out 1 input naming no value: "lost"."#]);
}

#[test]
fn a_model_is_recognised_without_its_extension() {
    let head = std::fs::read(super::fixture("residual.onnx")).unwrap();
    assert!(super::super::recognises("blob", &head));
    assert!(!super::super::recognises("saved_model.pb", b"\x08\x01\x12\x40\x0a"));
}
