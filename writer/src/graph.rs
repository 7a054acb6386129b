//! Graphs to log: the trait for exported graphs, and a builder for describing a model.

use std::collections::HashSet;

use prost::Message;

use crate::Setting;
use crate::proto::{Attr, AttrList, AttrValue, GraphDef, NodeDef, TensorShapeProto};

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// A type whose graph can be logged: a [`ModelGraph`], or the engine's graphs and sessions.
pub trait GraphSource {
    /// The graph as an encoded `tensorflow.GraphDef` message.
    fn encode_graph_def(&self) -> Result<Vec<u8>, BoxedError>;
}

/// A model's graph, described node by node. Slashes in names define scopes, which the page draws as
/// boxes that can be expanded and collapsed.
///
/// ```
/// use scopeboard_writer::{FileWriter, ModelGraph};
///
/// let mut graph = ModelGraph::new();
/// graph.node("image", "Input").shape([-1, 784]);
/// graph.node("encoder/dense", "Linear").inputs(["image"]).attr("bias", true);
/// graph.node("encoder/relu", "Relu").inputs(["encoder/dense"]);
///
/// # let logdir = tempfile::tempdir()?;
/// let writer = FileWriter::with_graph(&logdir, &graph)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Nodes may be added in any order. Logging the graph fails if a name is repeated or an input is
/// missing.
#[derive(Clone, Debug, Default)]
pub struct ModelGraph {
    nodes: Vec<Node>,
}

/// A node of a [`ModelGraph`].
#[derive(Clone, Debug)]
pub struct Node(NodeDef);

impl ModelGraph {
    /// A graph with no nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a node. `op` is any name for the node's operation, such as `Linear`.
    pub fn node(&mut self, name: impl Into<String>, op: impl Into<String>) -> &mut Node {
        self.nodes.push_mut(Node(NodeDef {
            name: name.into(),
            op: op.into(),
            ..Default::default()
        }))
    }
}

impl Node {
    /// Adds an input edge from each of the named nodes.
    pub fn inputs(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        self.0.input.extend(names.into_iter().map(|name| name.as_ref().to_owned()));
        self
    }

    /// Sets the shape of the node's output, which is shown on its edges. A size of -1 is unknown.
    pub fn shape(&mut self, sizes: impl IntoIterator<Item = impl TryInto<i64>>) -> &mut Self {
        let sizes = sizes.into_iter().map(|size| size.try_into().unwrap_or(-1).max(-1));
        let shape = vec![TensorShapeProto::new(sizes)];
        self.set("_output_shapes", Attr::List(AttrList { shape, ..Default::default() }))
    }

    /// Sets an attribute, which is shown when the node is selected.
    pub fn attr(&mut self, name: &str, value: impl Into<Setting>) -> &mut Self {
        self.set(name, value.into().to_attr())
    }

    fn set(&mut self, name: &str, attr: Attr) -> &mut Self {
        self.0.attr.insert(name.into(), AttrValue { value: Some(attr) });
        self
    }
}

impl GraphSource for ModelGraph {
    fn encode_graph_def(&self) -> Result<Vec<u8>, BoxedError> {
        let node: Vec<NodeDef> = self.nodes.iter().map(|node| node.0.clone()).collect();
        let mut names = HashSet::new();
        for NodeDef { name, .. } in &node {
            // In the name of an input, `:` introduces an output index and `^` marks a control edge.
            if name.is_empty() || name.contains(':') || name.starts_with('^') {
                let rule = "a name must not be empty, contain a colon or start with ^";
                return Err(format!("{name:?} cannot name a node: {rule}").into());
            }
            if !names.insert(name) {
                return Err(format!("two nodes are named {name:?}").into());
            }
        }
        for NodeDef { name, input, .. } in &node {
            if let Some(missing) = input.iter().find(|input| !names.contains(input)) {
                return Err(format!(
                    "node {name:?} has the input {missing:?}, which is not a node of the graph"
                )
                .into());
            }
        }
        Ok(GraphDef { node, ..Default::default() }.encode_to_vec())
    }
}
