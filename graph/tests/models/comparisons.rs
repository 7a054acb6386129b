//! What a comparison says of real edits. The scripts in `tests/fixtures/models/edits` made them.

use std::fs;

use scopeboard_graph::Graph;
use serde_json::{Map, json};

use crate::support::{fixture, open};

fn compare(a: &str, b: &str) -> Graph {
    let [a, b] = [a, b].map(|name| open(&fixture(name)).unwrap());
    Graph::compare(&a, &b)
}

fn lines(merged: &Graph) -> Vec<String> {
    let changes = &merged.comparison().modules;
    for change in changes {
        assert!(merged.details(&change.node).is_some(), "{change:?}");
    }
    changes.iter().map(ToString::to_string).collect()
}

fn edits(format: &str) -> Vec<String> {
    lines(&compare(&format!("edits/base.{format}"), &format!("edits/edited.{format}")))
}

#[test]
fn training_and_renumbering_are_no_change() {
    let trained = ["onnx", "pt2", "trace.pb", "safetensors"].map(|format| ("trained", format));
    let renumbered = ["tf.pb", "keras.json"].map(|format| ("renumbered", format));
    for (other, format) in trained.into_iter().chain(renumbered) {
        let merged = compare(&format!("edits/base.{format}"), &format!("edits/{other}.{format}"));
        assert_eq!((lines(&merged), merged.changes().len()), (vec![], 0), "{format}");
    }
}

#[test]
fn edits_of_a_recorded_model() {
    let edits = |a, b| lines(&compare(&format!("recorded/{a}.pb"), &format!("recorded/{b}.pb")));
    let expected = [
        "blocks.[0-3].mlp.0: 16 → 32 outputs, 576 more parameters",
        "blocks.[0-3].mlp.2: 16 → 32 inputs, 512 more parameters",
        "head: weight no longer tied to embed.weight, 88 more parameters",
        "aux: added (output), now called",
    ];
    assert_eq!(edits("text", "edited"), expected);
    assert_eq!(edits("edited", "text")[3], "aux: removed (output), no longer called");
    assert_eq!(edits("wrapper", "renamed"), ["Renamed: was Wrapper"]);
    let mended = edits("failed", "layers");
    assert!(mended.contains(&"4.0: 30 → 36 inputs, no longer fails, 36 more parameters".into()));
}

#[test]
fn edits_of_an_onnx_model() {
    let expected = [
        "stem: kernel 3×3 → 5×5, 64 more parameters",
        "blocks.[0-2].up: 12 → 8 outputs, 60 fewer parameters",
        "blocks.[0-2].act: Relu → Tanh",
        "blocks.[0-2].down: 12 → 8 inputs, 48 fewer parameters",
        "blocks.[0-2]: Mul constant 0.5 → 0.25",
        "blocks.3: added, 76 more parameters",
        "Sub: takes its operands in another order",
    ];
    assert_eq!(edits("onnx"), expected);
}

#[test]
fn edits_of_a_pytorch_export() {
    let expected = [
        "stem: kernel 3×3 → 5×5, 64 more parameters",
        "blocks.[0-2].up: 12 → 8 outputs, 60 fewer parameters",
        "blocks.[0-2].act: ReLU → Tanh",
        "blocks.[0-2].down: 12 → 8 inputs, 48 fewer parameters",
        "blocks.[0-2]: mul other 0.5 → 0.25",
        "blocks.3: added (Block), 76 more parameters",
        "left: frozen",
        "sub: takes its operands in another order",
    ];
    assert_eq!(edits("pt2"), expected);
}

#[test]
fn edits_of_a_pytorch_trace() {
    let expected = [
        "stem: kernel 3×3 → 5×5",
        "blocks.[0-2].up: 12 → 8 outputs",
        "blocks.[0-2].act: ReLU → Tanh",
        "blocks.[0-2].down: 12 → 8 inputs",
        "blocks.[0-2]: mul constant 0.5000 → 0.2500",
        "blocks.3: added (Block)",
        "Net: sub takes its operands in another order",
    ];
    assert_eq!(edits("trace.pb"), expected);
}

#[test]
fn edits_of_a_keras_model() {
    let expected = [
        "net/conv2d: kernel 3×3 → 5×5",
        "net/dense: activation relu → tanh, kernel_regularizer.l2 0.01 → 0.1, units 12 → 8",
        "net/left: frozen",
        "net/subtract: takes its operands in another order",
    ];
    assert_eq!(edits("keras.json"), expected);
}

#[test]
fn edits_of_a_tensorflow_graph() {
    let expected = [
        "conv: kernel 3×3 → 5×5, 64 more parameters",
        "dense: 12 → 8 outputs, 20 fewer parameters",
        "Tanh: Relu → Tanh",
        "dense_1: 12 → 8 inputs, frozen, 8 fewer parameters",
        "dense_2: 12 → 8 inputs, 8 fewer parameters",
        "sub: takes its operands in another order",
        "the optimizer: learning_rate 0.01 → 0.1",
    ];
    assert_eq!(edits("tf.pb"), expected);
}

#[test]
fn a_stack_is_one_line_and_selects_its_first_member() {
    let merged = compare("st_a/model.safetensors", "st_b/model.safetensors");
    let expected = [
        "transformer.h.[0-1].mlp.c_fc: 128 → 64 outputs, 4,224 fewer parameters",
        "transformer.h.[0-1].mlp.c_proj: 128 → 64 inputs, 4,096 fewer parameters",
    ];
    assert_eq!(lines(&merged), expected);
    let (comparison, first) = (merged.comparison(), &merged.comparison().modules[0]);
    assert_eq!(comparison.parameters, [30_592, 30_592 - 4_224 - 4_096]);
    assert_eq!(first.names, ["transformer.h.0.mlp.c_fc", "transformer.h.1.mlp.c_fc"]);
    assert_eq!(first.node, "transformer/h.0/mlp/c_fc");
}

/// A safetensors file of vectors with two elements, each given as `name:dtype`.
fn tensors(listed: &str) -> Graph {
    let (mut header, mut end) = (Map::new(), 0);
    for (name, dtype) in listed.split(' ').filter_map(|tensor| tensor.split_once(':')) {
        let start = end;
        end += dtype[1..].parse::<usize>().unwrap() / 4;
        header.insert(
            name.into(),
            json!({"dtype": dtype, "shape": [2], "data_offsets": [start, end]}),
        );
    }
    let header = serde_json::to_vec(&header).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    fs::write(&path, [&(header.len() as u64).to_le_bytes(), &header[..], &vec![0; end]].concat())
        .unwrap();
    open(&path).unwrap()
}

#[test]
fn a_dtype_is_told_at_the_outermost_module_that_it_covers() {
    let base = "net.a.weight:F32 net.a.bias:F32 net.b.weight:F32 head.weight:F32 head.ids:I64";
    let told = |edited: String| lines(&Graph::compare(&tensors(base), &tensors(&edited)));
    let retyped = |count| told(base.replacen("F32", "F16", count));
    assert_eq!(retyped(1), ["net.a: weight float32 → float16"]);
    assert_eq!(retyped(2), ["net.a: weights float32 → float16"]);
    assert_eq!(retyped(3), ["net: weights float32 → float16"]);
    assert_eq!(retyped(4), ["the model: weights float32 → float16"]);
    assert_eq!(
        told(base.replace("net.a.bias:F32", "")),
        ["net.a: removed bias, 2 fewer parameters"]
    );
}

#[test]
fn different_formats_are_compared_by_their_weights() {
    let same = compare("edits/base.safetensors", "edits/base.onnx");
    assert_eq!(lines(&same), [""; 0]);
    let note = same.comparison().note.as_deref().unwrap();
    assert!(note.starts_with("These are a file of weights and an ONNX model, so only"), "{note}");
    assert_eq!(
        lines(&compare("edits/base.onnx", "edits/edited.safetensors")),
        edits("safetensors")
    );
}

#[test]
fn a_quantised_bias_is_not_taken_for_its_scale() {
    let told = lines(&compare("onnx/qdq.onnx", "onnx/qoperator.onnx")).join("\n");
    assert!(told.contains("QLinearConv") && !told.contains("features"), "{told}");
    assert!(!told.contains("float32 → int32"), "{told}");
}
