//! Comparisons see what a model computes with, and not the values of its weights.

use super::{field, import, model, node, varint};
use crate::ops::{Attribute, Op};

const FLOAT32: u64 = 1;
const BOOL: u64 = 9;

/// The attributes that a comparison sees, where `op_type` takes a constant `c` among `inputs`.
fn compared(op_type: &str, inputs: &[&str], element: u64, bytes: &[u8]) -> Vec<String> {
    let length = bytes.len() / if element == FLOAT32 { 4 } else { 1 };
    let tensor = [varint(1, length as u64), varint(2, element), field(9, bytes)].concat();
    let value = field(5, [field(1, "value"), field(5, tensor)].concat());
    let constant = [node("", "Constant", &[], "c"), value].concat();
    let graph = import(model(&[constant, node("", op_type, inputs, "y")])).unwrap();
    let attributes = graph.ops.node_weights().flat_map(|op: &Op| &op.attributes);
    attributes.filter(|one| !one.internal).map(Attribute::exact).collect()
}

#[test]
fn a_few_floats_are_a_constant_unless_a_layer_takes_them() {
    let floats = [0.5f32, 0.25].map(f32::to_le_bytes).concat();
    assert_eq!(compared("Sub", &["x", "c"], FLOAT32, &floats), ["[0.5, 0.25]"]);
    assert!(compared("MatMul", &["x", "c"], FLOAT32, &floats).is_empty());
}

#[test]
fn a_long_mask_is_compared_by_its_digest() {
    let mask = |last| compared("And", &["x", "c"], BOOL, &[&[1; 99][..], &[last]].concat());
    assert_ne!(mask(0), mask(1));
}

#[test]
fn a_skipped_input_is_recorded() {
    let clip = |inputs| compared("Clip", inputs, FLOAT32, &[0; 4]);
    assert_eq!(clip(&["x", "c", ""]), ["[0.0]"]);
    assert_eq!(clip(&["x", "", "c"]), ["[0.0]", "[1]"]);
}
