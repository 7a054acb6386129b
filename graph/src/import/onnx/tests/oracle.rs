//! Compares shapes, types and weights with what the `onnx` package and ONNX Runtime gave.

use std::collections::HashMap;
use std::fs;

use serde::Deserialize;

use super::fixture;
use crate::import::DiskFile;
use crate::ops::{Op, OpGraph, Role, Shape};

type TypeAndShape = (String, Vec<i64>);

#[derive(Deserialize)]
struct Expected {
    symbols: HashMap<String, i64>,
    parameters: u64,
    /// By node, and then by output.
    nodes: Vec<Vec<Option<TypeAndShape>>>,
}

fn open(name: &str) -> OpGraph {
    super::super::import(&DiskFile::open(&fixture(&format!("{name}.onnx"))).unwrap()).unwrap()
}

/// The sizes in a run. A name is a product of numbers, symbols and sums of those.
fn evaluate(shape: &Shape, symbols: &HashMap<String, i64>) -> Option<Vec<i64>> {
    let term = |term: &str| symbols.get(term).copied().or_else(|| term.parse().ok());
    let factor = |sum: &str| sum.trim_matches(['(', ')']).split('+').map(term).sum::<Option<i64>>();
    let text = shape.to_string();
    let sizes = text.split('×').take(shape.sizes.len());
    sizes.map(|size| size.split('*').map(factor).product()).collect()
}

#[test]
fn counts_types_and_shapes_are_those_of_a_real_run() {
    let files = fs::read_dir(fixture("")).unwrap().map(|file| file.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension().unwrap() == "json").collect();
    assert_eq!(files.len(), 12);
    for path in files {
        let expected: Expected = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let graph = open(name);
        let parameters: u64 = graph.ops.node_weights().map(Op::parameters).sum();
        assert_eq!(parameters, expected.parameters, "{name}");
        let nodes: Vec<_> =
            graph.ops.node_weights().filter(|op| !op.uncounted && !op.inlined).collect();
        assert_eq!(nodes.len(), expected.nodes.len(), "{name}");
        for (op, outputs) in nodes.into_iter().zip(expected.nodes) {
            for (port, output) in (0..).zip(outputs) {
                let found = op.shape(port).map(|shape| {
                    (op.dtypes[port as usize].to_owned(), evaluate(shape, &expected.symbols))
                });
                let output = output.map(|(dtype, sizes)| (dtype, Some(sizes)));
                assert_eq!(found, output, "output {port} of {} in {name}", op.name);
            }
        }
    }
}

#[test]
fn a_weight_is_located_in_the_model_or_in_external_data() {
    let values = |model: &str, expected_file: Option<&str>| {
        let graph = open(model);
        let op = graph.ops.node_weights().find(|op| op.name == "head.weight").unwrap();
        let location = op.weights[0].location.clone().unwrap();
        assert_eq!(location.file.as_deref(), expected_file);
        let bytes = fs::read(fixture(expected_file.unwrap_or("residual.onnx"))).unwrap();
        bytes[location.bytes.start as usize..location.bytes.end as usize].to_vec()
    };
    let inside = values("residual", None);
    assert_eq!(inside.len(), 5 * 4 * size_of::<f32>());
    assert_eq!(inside, values("residual_dynamo", Some("residual_dynamo.data")));
}

#[test]
fn a_dequantised_weight_shows_the_tensor_that_is_stored() {
    let graph = open("qdq");
    let gemm = graph.ops.node_indices().find(|&op| graph.ops[op].name == "/head/Gemm").unwrap();
    let sources = graph.sources(gemm).map(|op| &graph.ops[op]);
    let mut weights: Vec<_> = (sources.filter(|op| op.role == Role::Weight))
        .map(|op| (&*op.value, op.weights[0].dtype, op.parameters()))
        .collect();
    weights.sort_unstable();
    assert_eq!(weights, [("bias", "int32", 5), ("weight", "int8", 20)]);
}
