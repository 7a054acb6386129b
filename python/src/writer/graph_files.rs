//! Turns the graph of an ONNX or OpenVINO file into a `GraphDef`, which is what a log can hold.

use std::collections::HashMap;

use prost::Message;
use pyo3::prelude::*;
use scopeboard_graph::Model;
use scopeboard_writer::proto::{
    Attr, AttrList, AttrValue, GraphDef, NodeDef, TensorShapeProto, fields,
};

use super::invalid;

/// Each layer has a name, a type, and the names of its inputs.
#[pyfunction]
pub(super) fn encode_layers(layers: Vec<(String, String, Vec<String>)>) -> Vec<u8> {
    let node = |(name, op, inputs): (String, _, Vec<String>)| {
        let input = inputs.iter().map(|input| node_name(input)).collect();
        NodeDef { name: node_name(&name), op, input, ..Default::default() }
    };
    GraphDef { node: layers.into_iter().map(node).collect(), ..Default::default() }.encode_to_vec()
}

/// As with PyTorch's writer, a node is named after its first output.
#[pyfunction]
pub(super) fn encode_onnx_graph(py: Python<'_>, model: &[u8]) -> PyResult<Vec<u8>> {
    py.detach(|| {
        let model = OnnxModel::decode(model).ok().and_then(|model| model.graph);
        let graph = model.ok_or_else(|| invalid("this is not an ONNX model"))?;
        Ok(GraphDef { node: onnx_nodes(&graph), ..Default::default() }.encode_to_vec())
    })
}

/// Every op of a `GraphDef`, as `board graph --format text --expand-all` lists them.
#[pyfunction]
pub(super) fn graph_outline(py: Python<'_>, graph_def: &[u8]) -> PyResult<String> {
    py.detach(|| Ok(Model::from_graph_def(graph_def)?.expand_all().outline()))
}

fn onnx_nodes(graph: &OnnxGraph) -> Vec<NodeDef> {
    let (mut nodes, mut sources) = (Vec::new(), HashMap::new());
    let weights = graph.initializer.iter().map(|it| (&it.name, "Variable", Some(it.dims.clone())));
    let inputs = graph.input.iter().map(|it| (&it.name, "Placeholder", it.sizes()));
    for (name, op, sizes) in weights.chain(inputs) {
        // Old files list the weights among the inputs too.
        if sources.insert(name, node_name(name)).is_none() {
            let attr = sizes.into_iter().flat_map(shape_attributes).collect();
            nodes.push(NodeDef {
                name: node_name(name),
                op: op.into(),
                attr,
                ..Default::default()
            });
        }
    }
    let ops = graph.node.iter().filter_map(|op| {
        Some((node_name(op.output.iter().find(|output| !output.is_empty())?), op))
    });
    for (name, op) in ops.clone() {
        let outputs = op.output.iter().enumerate().filter(|(_, output)| !output.is_empty());
        let source = |port| if port == 0 { name.clone() } else { format!("{name}:{port}") };
        sources.extend(outputs.map(|(port, output)| (output, source(port))));
    }
    nodes.extend(ops.map(|(name, op)| NodeDef {
        name,
        op: op.op_type.clone(),
        input: op.input.iter().filter_map(|input| sources.get(input).cloned()).collect(),
        attr: op.attribute.iter().filter_map(OnnxAttribute::entry).collect(),
        ..Default::default()
    }));
    nodes
}

/// In a `GraphDef`, a colon introduces a port, and a leading slash makes a scope with no name.
fn node_name(name: &str) -> String {
    name.trim_start_matches(['/', '^']).replace(':', "_")
}

fn shape_attributes(sizes: Vec<i64>) -> [(String, AttrValue); 2] {
    let shape = TensorShapeProto::new(sizes);
    let list = AttrList { shape: vec![shape.clone()], ..Default::default() };
    [("shape", Attr::Shape(shape)), ("_output_shapes", Attr::List(list))]
        .map(|(name, attr)| (name.into(), AttrValue { value: Some(attr) }))
}

// Only the fields that are drawn are declared, so decoding skips the values of weights.

#[derive(Message)]
struct OnnxModel {
    #[prost(message, optional, tag = "7")]
    graph: Option<OnnxGraph>,
}

#[derive(Message)]
struct OnnxGraph {
    #[prost(message, repeated, tag = "1")]
    node: Vec<OnnxNode>,
    #[prost(message, repeated, tag = "5")]
    initializer: Vec<OnnxTensor>,
    #[prost(message, repeated, tag = "11")]
    input: Vec<OnnxValue>,
}

#[derive(Message)]
struct OnnxNode {
    #[prost(string, repeated, tag = "1")]
    input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    output: Vec<String>,
    #[prost(string, tag = "4")]
    op_type: String,
    #[prost(message, repeated, tag = "5")]
    attribute: Vec<OnnxAttribute>,
}

#[derive(Message)]
struct OnnxAttribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(float, optional, tag = "2")]
    float: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    int: Option<i64>,
    #[prost(bytes = "vec", optional, tag = "4")]
    text: Option<Vec<u8>>,
    #[prost(int64, repeated, tag = "8")]
    ints: Vec<i64>,
}

impl OnnxAttribute {
    fn entry(&self) -> Option<(String, AttrValue)> {
        let ints = || Attr::List(AttrList { i: self.ints.clone(), ..Default::default() });
        let value = (self.float.map(Attr::F).or(self.int.map(Attr::I)))
            .or_else(|| self.text.clone().map(Attr::S))
            .or_else(|| (!self.ints.is_empty()).then(ints))?;
        Some((self.name.clone(), AttrValue { value: Some(value) }))
    }
}

#[derive(Message)]
struct OnnxTensor {
    #[prost(int64, repeated, tag = "1")]
    dims: Vec<i64>,
    #[prost(string, tag = "8")]
    name: String,
}

#[derive(Message)]
struct OnnxValue {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(bytes = "vec", tag = "2")]
    type_proto: Vec<u8>,
}

#[derive(Message)]
struct OnnxDimension {
    #[prost(int64, optional, tag = "1")]
    size: Option<i64>,
}

impl OnnxValue {
    /// The sizes in `type.tensor_type.shape.dim`, with -1 for a size that is not known.
    fn sizes(&self) -> Option<Vec<i64>> {
        let tensor_type = fields(&self.type_proto, 1).next()?.ok()?;
        let shape = fields(tensor_type, 2).next()?.ok()?;
        let size = |dimension| Some(OnnxDimension::decode(dimension).ok()?.size.unwrap_or(-1));
        fields(shape, 1).map(|dimension| size(dimension.ok()?)).collect()
    }
}
