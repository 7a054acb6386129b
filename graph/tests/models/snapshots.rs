//! Detailed outlines of real producers' files. The scripts in `tests/fixtures/models/edits` wrote them.

use std::fs;
use std::io::ErrorKind;

use prost::Message;
use prost::encoding::{bytes, int64};
use regex::bytes::{Captures, Regex};
use scopeboard_graph::Model;
use scopeboard_writer::proto::{
    Attr, AttrValue, GraphDef, NodeDef, TensorProto, TensorShapeProto, data_type,
};

use crate::support::fixture;

fn detail(name: &str) -> String {
    Model::open(fixture(name)).unwrap().detailed_outline()
}

#[test]
fn training_and_renumbering_change_nothing() {
    let trained = ["onnx", "pt2", "trace.pb", "safetensors"].map(|format| ("trained", format));
    let renumbered = ["tf.pb", "keras.json"].map(|format| ("renumbered", format));
    for (other, format) in trained.into_iter().chain(renumbered) {
        let [a, b] = ["base", other].map(|name| format!("edits/{name}.{format}"));
        assert_eq!(detail(&a), detail(&b), "{format}");
    }
}

#[test]
fn each_edit_shows() {
    let edits: [(&str, &[[&str; 2]]); 5] = [
        ("pt2", &[["other=0.5", "other=0.25"], ["ReLU", "2×4 frozen"]]),
        (
            "onnx",
            &[
                ["[3, 3]", "[5, 5]"],
                ["float32 0.5)", "float32 0.25)"],
                ["(left, right)", "(right, left)"],
            ],
        ),
        (
            "trace.pb",
            &[["aten::relu", "aten::tanh"], ["0.5000", "0.2500"], ["(left, right", "(right, left"]],
        ),
        (
            "tf.pb",
            &[["rate=0.01", "rate=0.1"], ["12×2 trainable", "8×2 frozen"], ["add, Exp", "Sub(Exp"]],
        ),
        (
            "keras.json",
            &[
                ["l2=0.01", "l2=0.1"],
                ["units=12", "trainable=false"],
                ["(left, right", "(right, left"],
            ],
        ),
    ];
    for (format, edits) in edits {
        let [base, edited] =
            ["base", "edited"].map(|name| detail(&format!("edits/{name}.{format}")));
        for [old, new] in edits {
            assert!(base.contains(old) && !base.contains(new), "{old} in {base}");
            assert!(edited.contains(new) && !edited.contains(old), "{new} in {edited}");
        }
    }
}

#[test]
fn like_blocks_are_written_once() {
    let expected = "\
parameters: 396
input = input() -> float32 1×1×8×8
stem = Conv(input, weight float32 4×1×3×3, bias float32 4, dilations=[1, 1], group=1, kernel_shape=[3, 3], pads=[0, 0, 0, 0], strides=[1, 1]) -> float32 1×4×6×6
ReduceMean = ReduceMean(stem, int64 2 [2, 3], keepdims=0) -> float32 1×4
blocks.0/ (ReduceMean)
  up = Gemm($1, weight float32 12×4, bias float32 12, alpha=1.0, beta=1.0, transB=1) -> float32 1×12
  act = Relu(up) -> float32 1×12
  down = Gemm(act, weight float32 4×12, bias float32 4, alpha=1.0, beta=1.0, transB=1) -> float32 1×4
  Mul = Mul(down, float32 0.5) -> float32 1×4
  Add = Add($1, Mul) -> float32 1×4
blocks.[1-2]/ (previous/Add) like blocks.0
left = Gemm(blocks.2/Add, weight float32 2×4, bias float32 2, alpha=1.0, beta=1.0, transB=1) -> float32 1×2
right = Gemm(blocks.2/Add, weight float32 2×4, bias float32 2, alpha=1.0, beta=1.0, transB=1) -> float32 1×2
Sub = Sub(left, right) -> float32 1×2
output = output(Sub) -> float32 1×2
";
    assert_eq!(detail("edits/base.onnx"), expected);
}

#[test]
fn an_exporters_numbers_change_nothing() {
    let numbered = Regex::new(r"(?-u)((?:node_[A-Za-z_]+|val|view|add|mul)_)(\d+)").unwrap();
    let original = fs::read(fixture("gpt_dynamo.onnx")).unwrap();
    let mirrored = numbered.replace_all(&original, |found: &Captures<'_>| {
        let digits = found[2].iter().map(|digit| b'9' - (digit - b'0'));
        found[1].iter().copied().chain(digits).collect::<Vec<u8>>()
    });
    let folder = tempfile::tempdir().unwrap();
    let data = "gpt_dynamo.onnx.data";
    fs::copy(fixture(data), folder.path().join(data)).unwrap();
    fs::write(folder.path().join("mirrored.onnx"), mirrored).unwrap();
    let outline = Model::open(folder.path().join("mirrored.onnx")).unwrap().detailed_outline();
    assert_eq!(outline, detail("gpt_dynamo.onnx"));
}

/// A message with only fields of bytes.
fn message(fields: &[(u32, &[u8])]) -> Vec<u8> {
    let mut all = Vec::new();
    fields.iter().for_each(|(number, value)| bytes::encode(*number, &value.to_vec(), &mut all));
    all
}

/// A tensor `t` of 1,000 elements, of which the last byte is `last`.
fn tensor(element_type: i64, width: usize, last: u8) -> Vec<u8> {
    let values = [vec![0; 1000 * width - 1], vec![last]].concat();
    let mut tensor = message(&[(8, b"t"), (9, &values)]);
    int64::encode(1, &1000, &mut tensor);
    int64::encode(2, &element_type, &mut tensor);
    tensor
}

/// The outline of an ONNX graph that has `more` besides a `Clip` of `x` and `t`.
fn onnx(more: (u32, &[u8])) -> String {
    let fields = [(1, &b"x"[..]), (1, b"t"), (2, b"y"), (4, b"Clip")];
    let [input, output] = [b"x", b"y"].map(|name| message(&[(1, name)]));
    let graph = message(&[more, (1, &message(&fields)), (11, &input), (12, &output)]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.onnx");
    fs::write(&path, [vec![0x08, 8], message(&[(7, &graph)])].concat()).unwrap();
    Model::open(path).unwrap().detailed_outline()
}

#[test]
fn a_large_constant_counts_and_a_weight_does_not() {
    let [float, int64] = [(1, 4), (7, 8)];
    let initializer = |(kind, width), last| onnx((5, &tensor(kind, width, last)));
    let constant = |(kind, width), last| {
        let value = message(&[(1, b"value"), (5, &tensor(kind, width, last))]);
        onnx((1, &message(&[(2, b"t"), (4, b"Constant"), (5, &value)])))
    };
    assert_eq!(initializer(float, 0), initializer(float, 1));
    assert_ne!(initializer(int64, 0), initializer(int64, 1));
    assert_ne!(constant(float, 0), constant(float, 1));
    assert_ne!(constant(int64, 0), constant(int64, 1));
}

#[test]
fn a_large_constant_in_a_graph_def_file_counts_unless_it_is_a_frozen_weight() {
    let outline =
        |other: &str, last: f32| {
            let mut values = vec![0.0; 10_000];
            values[9_999] = last;
            let tensor = TensorProto {
                dtype: data_type::FLOAT,
                tensor_shape: Some(TensorShapeProto::new([10_000])),
                tensor_content: values.into_iter().flat_map(f32::to_le_bytes).collect(),
                ..TensorProto::default()
            };
            let mut node = [("table", "Const"), ("w", other), ("y", "Add")].map(|(name, op)| {
                NodeDef { name: name.into(), op: op.into(), ..NodeDef::default() }
            });
            node[0].attr.insert("value".into(), AttrValue { value: Some(Attr::Tensor(tensor)) });
            node[0]
                .attr
                .insert("dtype".into(), AttrValue { value: Some(Attr::Type(data_type::FLOAT)) });
            node[2].input = vec!["table".into(), "w".into()];
            let file = tempfile::Builder::new().suffix(".pb").tempfile().unwrap();
            fs::write(&file, GraphDef { node: node.into(), ..GraphDef::default() }.encode_to_vec())
                .unwrap();
            Model::open(&file).unwrap().detailed_outline()
        };
    assert_ne!(outline("VariableV2", 0.0), outline("VariableV2", 1.0));
    assert_eq!(outline("Placeholder", 0.0), outline("Placeholder", 1.0));
}

#[test]
fn errors_have_their_kinds() {
    let foreign = Model::open(fixture("make.py")).unwrap_err();
    assert_eq!(foreign.kind(), ErrorKind::InvalidData);
    assert!(foreign.to_string().contains("make.py"), "{foreign}");
    assert_eq!(Model::from_graph_def(b"\xff").unwrap_err().kind(), ErrorKind::InvalidData);
    let unknown = Model::open(fixture("edits/base.onnx")).unwrap().expand("nothing").unwrap_err();
    assert_eq!(unknown.kind(), ErrorKind::InvalidInput);
}
