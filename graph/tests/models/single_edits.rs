//! One edit at a time, of the models that `tests/fixtures/models/edits/make_single.py` wrote.

use scopeboard_graph::{Graph, Model};

use crate::support::{fixture, open};

fn compare(a: &str, b: &str) -> Graph {
    let [a, b] = [a, b].map(|name| open(&fixture("edits/single").join(name)).unwrap());
    Graph::compare(&a, &b)
}

fn lines(a: &str, b: &str) -> Vec<String> {
    compare(a, b).comparison().modules.iter().map(ToString::to_string).collect()
}

fn detail(name: &str) -> String {
    Model::open(fixture("edits/single").join(name)).unwrap().detailed_outline()
}

#[test]
fn outputs_that_are_only_numbered_anew_are_no_change() {
    assert_eq!(compare("numbered.onnx", "renumbered.onnx").changes().len(), 0);
    assert_eq!(lines("numbered.onnx", "renumbered.onnx"), [""; 0]);
    assert_eq!(detail("numbered.onnx"), detail("renumbered.onnx"));
}

#[test]
fn the_order_of_inputs_and_outputs_counts() {
    for (file, expected) in [
        (
            "inputs_swapped.onnx",
            ["y: was input 2, is now input 1", "x: was input 1, is now input 2"],
        ),
        (
            "outputs_swapped.onnx",
            ["q: was output 2, is now output 1", "p: was output 1, is now output 2"],
        ),
    ] {
        assert_eq!(lines("plain.onnx", file), expected);
        let changes = compare("plain.onnx", file).changes();
        assert_eq!(changes[0].differences[0].what, "position");
        assert_ne!(detail("plain.onnx"), detail(file));
    }
}

#[test]
fn a_kernel_that_a_stride_hides_is_no_change() {
    assert_eq!(lines("base.trace.pb", "stride.trace.pb"), ["0: stride 1 → 2"]);
}

#[test]
fn a_weight_that_is_stored_once_counts_at_each_user() {
    // The exporter folds the batch normalisation into the convolution, which so has a bias again.
    assert_eq!(lines("base.onnx", "no_bias.onnx"), [""; 0]);
    assert_eq!(detail("base.onnx"), detail("no_bias.onnx"));
    assert_eq!(detail("deeper.onnx").matches("Softmax(").count(), 1);
    // A block has 2 × 8 in its norm, and 4 × (8 × 8 + 8) in its attention.
    assert_eq!(lines("base.onnx", "deeper.onnx"), ["blocks.2: added, 304 more parameters"]);
}

#[test]
fn heads_are_told_in_place_of_the_sizes_of_views() {
    assert_eq!(lines("base.pt2", "heads.pt2"), ["blocks.[0-1].att: 4 → 2 heads"]);
    assert_eq!(lines("base.onnx", "heads.onnx"), ["blocks.[0-1].att: 4 → 2 heads"]);
}

#[test]
fn a_default_that_is_spelt_out_is_no_change() {
    assert_eq!(lines("plain.onnx", "default.onnx"), [""; 0]);
    assert_eq!(lines("plain.onnx", "transposed.onnx"), ["Gemm_0: transA none → 1"]);
    assert_eq!(lines("default.onnx", "transposed.onnx"), ["Gemm_0: transA 0 → 1"]);
    assert_eq!(lines("base.pt2", "no_bias.pt2"), ["stem: removed bias, 8 fewer parameters"]);
}
