//! Exports a graph as a GraphDef.

use prost::Message;
use scopeboard_writer::GraphSource;
use scopeboard_writer::proto::{Attr, AttrList, AttrValue, GraphDef, NodeDef, VersionDef};

use super::{Graph, GraphData, Node, Output};
use crate::Result;
use crate::device::Place;

/// The GraphDef version of TensorFlow 1.15, whose ops and attributes the engine uses.
const PRODUCER: i32 = 134;

/// TensorFlow accepts any attribute that begins with an underscore.
pub(super) const TRAINABLE: &str = "_trainable";

impl Graph {
    /// The graph as an encoded `tensorflow.GraphDef`, with each node's `_output_shapes`. A float
    /// variable that is not trainable has the attribute `_trainable`, which is false.
    ///
    /// # Errors
    ///
    /// Returns the first build error that has not been returned to the program yet, since the
    /// failed node is missing from the graph.
    pub fn export(&self) -> Result<Vec<u8>> {
        self.export_placed(&[])
    }

    /// The first nodes have these devices in place of those that they request.
    pub(crate) fn export_placed(&self, places: &[Place]) -> Result<Vec<u8>> {
        let data = self.lock();
        if let Some(error) = data.unreported.first() {
            return Err(error.clone());
        }
        let mut node: Vec<_> = data.nodes.iter().map(|node| node_def(&data, node)).collect();
        node.iter_mut()
            .zip(places)
            .for_each(|(node, place)| node.device = place.short_name().into());
        for (&id, parts) in &data.variables {
            if !parts.trainable && data.spec(id.output(0)).dtype.is_float() {
                let value = Some(Attr::B(false));
                node[id.0].attr.insert(TRAINABLE.into(), AttrValue { value });
            }
        }
        let versions = Some(VersionDef { producer: PRODUCER, min_consumer: 0 });
        Ok(GraphDef { node, library: None, versions }.encode_to_vec())
    }
}

impl GraphSource for Graph {
    fn encode_graph_def(&self) -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
        Ok(self.export()?)
    }
}

fn node_def(graph: &GraphData, node: &Node) -> NodeDef {
    let dtypes: Vec<_> = node.inputs.iter().map(|&input| graph.spec(input).dtype).collect();
    let mut attr = node.op.to_attrs(&dtypes);
    if !node.outputs.is_empty() {
        let shape = node.outputs.iter().map(|output| output.shape.to_proto()).collect();
        let value = Some(Attr::List(AttrList { shape, ..Default::default() }));
        attr.insert("_output_shapes".into(), AttrValue { value });
    }
    let data = node.inputs.iter().map(|&input| match input {
        Output { node, index: 0 } => graph[node].name.clone(),
        _ => graph.tensor_name(input),
    });
    let controls = node.controls.iter().map(|&control| format!("^{}", graph[control].name));
    NodeDef {
        name: node.name.clone(),
        op: node.op.name().into(),
        input: data.chain(controls).collect(),
        device: node.device.to_string(),
        attr,
    }
}
