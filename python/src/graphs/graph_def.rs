//! Encodes a list of nodes as a `GraphDef`.

use std::collections::BTreeMap;

use prost::Message;
use pyo3::prelude::*;
use scopeboard_writer::proto::{Attr, AttrList, AttrValue, GraphDef, NodeDef, TensorShapeProto};

/// It is read from the attributes of a Python object.
#[derive(FromPyObject)]
pub(super) struct Node {
    name: String,
    op: String,
    inputs: Vec<String>,
    device: String,
    /// One for each output.
    shapes: Vec<Vec<i64>>,
    attributes: BTreeMap<String, Value>,
}

/// The variants are tried in order, and a Python `bool` is also an `int`.
#[derive(FromPyObject)]
enum Value {
    Bool(bool),
    Int(i64),
    Float(f32),
    Text(String),
    Ints(Vec<i64>),
    Floats(Vec<f32>),
    Texts(Vec<String>),
}

#[pyfunction]
pub(super) fn encode_graph_def(py: Python<'_>, nodes: Vec<Node>) -> Vec<u8> {
    py.detach(|| {
        let node = nodes.into_iter().map(NodeDef::from).collect();
        GraphDef { node, ..Default::default() }.encode_to_vec()
    })
}

impl From<Node> for NodeDef {
    fn from(Node { name, op, inputs, device, shapes, attributes }: Node) -> Self {
        let shape: Vec<_> = shapes.into_iter().map(TensorShapeProto::new).collect();
        let shapes = (!shape.is_empty()).then(|| {
            ("_output_shapes".into(), Attr::List(AttrList { shape, ..Default::default() }))
        });
        let attr = (attributes.into_iter().map(|(name, value)| (name, value.into())).chain(shapes))
            .map(|(name, attr)| (name, AttrValue { value: Some(attr) }))
            .collect();
        Self { name, op, input: inputs, device, attr }
    }
}

impl From<Value> for Attr {
    fn from(value: Value) -> Self {
        let empty = AttrList::default();
        match value {
            Value::Bool(value) => Self::B(value),
            Value::Int(value) => Self::I(value),
            Value::Float(value) => Self::F(value),
            Value::Text(value) => Self::S(value.into()),
            Value::Ints(i) => Self::List(AttrList { i, ..empty }),
            Value::Floats(f) => Self::List(AttrList { f, ..empty }),
            Value::Texts(texts) => {
                Self::List(AttrList { s: texts.into_iter().map(Vec::from).collect(), ..empty })
            }
        }
    }
}
