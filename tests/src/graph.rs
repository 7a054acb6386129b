//! Builds small graphs for tests.

use scopeboard_writer::proto::{Attr, AttrList, AttrValue, GraphDef, NodeDef, TensorShapeProto};

pub fn node(name: &str, op: &str, inputs: &[&str]) -> NodeDef {
    let input = inputs.iter().map(|&input| input.into()).collect();
    NodeDef { name: name.into(), op: op.into(), input, ..Default::default() }
}

pub fn with_attr(mut node: NodeDef, key: &str, value: Attr) -> NodeDef {
    node.attr.insert(key.into(), AttrValue { value: Some(value) });
    node
}

pub fn with_shapes(node: NodeDef, shapes: &[&[i64]]) -> NodeDef {
    let shape = shapes.iter().map(|sizes| TensorShapeProto::new(sizes.iter().copied())).collect();
    with_attr(node, "_output_shapes", Attr::List(AttrList { shape, ..Default::default() }))
}

/// Nodes from text such as `x Placeholder; y Add x x`: a name, an op type and inputs.
pub fn nodes(text: &str) -> Vec<NodeDef> {
    let entries = text.split(';').map(|entry| entry.split_whitespace().collect::<Vec<_>>());
    entries
        .filter(|words| !words.is_empty())
        .map(|words| node(words[0], words[1], &words[2..]))
        .collect()
}

pub fn graph_def(node: Vec<NodeDef>) -> GraphDef {
    GraphDef { node, ..Default::default() }
}
