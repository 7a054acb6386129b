//! The op graph: what every kind of logged graph is first turned into.

use std::fmt;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, EdgeReference, NodeIndex};
use prost::bytes::Bytes;

use super::text::shorten;

pub(crate) type OpId = NodeIndex;

/// Who wrote a graph, which decides how its names are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    #[default]
    TensorFlow,
    PyTorch,
    Keras,
    /// No graph was logged, and the ops are the modules that tags name.
    Parameters,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Compute,
    Input,
    Output,
    Variable,
    /// A constant that the user named.
    Constant,
    /// A literal, or other plumbing that only prepares an argument.
    Argument,
    /// A weight that a PyTorch module looks up.
    Weight,
    Summary,
    /// It runs functions whose bodies are drawn under its name.
    Call,
}

/// Sizes, of which a negative one is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape(pub Vec<i64>);

impl Shape {
    /// The number of elements, with an unknown size taken as 1.
    pub(crate) fn elements(&self) -> u64 {
        self.0.iter().fold(1, |count, &size| count.saturating_mul(u64::try_from(size).unwrap_or(1)))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("scalar");
        }
        for (index, size) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "×" })?;
            if *size < 0 { f.write_str("?")? } else { write!(f, "{size}")? }
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Attribute {
    /// An `AttrValue`, decoded only if someone looks at it.
    Encoded(Bytes),
    Text(String),
}

impl Attribute {
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Encoded(bytes) => bytes.len(),
            Self::Text(text) => text.len(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Op {
    /// As logged, so not always unique. In a function's body, the caller's name comes first.
    pub name: String,
    pub op_type: String,
    pub device: String,
    pub role: Role,
    /// A few characters that say what a constant, an argument or a weight is.
    pub value: String,
    /// By output.
    pub shapes: Vec<Option<Shape>>,
    pub attributes: Vec<(String, Attribute)>,
    /// The number of elements in a variable.
    pub elements: u64,
    /// Copied from a function's body, and so not one of the graph's own nodes.
    pub inlined: bool,
    /// How many calls of its PyTorch module came before the one that it belongs to.
    pub earlier_calls: u32,
}

impl Op {
    pub(crate) fn shape(&self, port: u32) -> Option<&Shape> {
        self.shapes.get(port as usize)?.as_ref()
    }

    /// The shapes of its outputs, cut short if there are many.
    pub(crate) fn describe_shapes(&self) -> String {
        let describe =
            |shape: &Option<Shape>| shape.as_ref().map_or("unknown".into(), Shape::to_string);
        shorten(&self.shapes.iter().take(100).map(describe).collect::<Vec<_>>().join(", "), 400)
    }

    /// The parts of its name. Stray slashes make no nameless scopes.
    pub(crate) fn segments(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.name.split('/').filter(|segment| !segment.is_empty())
    }

    /// The last part of its name.
    pub(crate) fn leaf(&self) -> &str {
        self.segments().next_back().unwrap_or("")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Edge {
    /// Which output of the source.
    pub port: u32,
    pub control: bool,
    /// It carries a value to a loop's next turn.
    pub loops: bool,
}

/// Ops and edges are numbered in an order that does not depend on the file's.
#[derive(Default)]
pub(crate) struct OpGraph {
    pub ops: DiGraph<Op, Edge>,
    pub dialect: Dialect,
    /// What was left out, in words for the user.
    pub notes: Vec<String>,
}

impl OpGraph {
    /// In the order in which the op takes them.
    pub(crate) fn inputs(&self, op: OpId) -> Vec<EdgeReference<'_, Edge>> {
        let mut inputs: Vec<_> = self.ops.edges_directed(op, Incoming).collect();
        inputs.reverse();
        inputs
    }

    pub(crate) fn outputs(&self, op: OpId) -> impl Iterator<Item = EdgeReference<'_, Edge>> {
        self.ops.edges_directed(op, Outgoing)
    }

    pub(crate) fn sources(&self, op: OpId) -> impl Iterator<Item = OpId> {
        self.ops.neighbors_directed(op, Incoming)
    }

    pub(crate) fn consumers(&self, op: OpId) -> impl Iterator<Item = OpId> {
        self.ops.neighbors(op)
    }

    /// What the user calls an op of this graph.
    pub(crate) fn noun(&self) -> &'static str {
        match self.dialect {
            Dialect::Keras => "layer",
            Dialect::Parameters => "module",
            _ => "op",
        }
    }

    /// An input or output of a whole PyTorch model.
    pub(crate) fn is_terminal(&self, op: OpId) -> bool {
        self.dialect == Dialect::PyTorch && matches!(self.ops[op].role, Role::Input | Role::Output)
    }

    /// Every op, each after its sources. A loop is cut where it turns, any other cycle anywhere.
    pub(crate) fn flow_order(&self) -> Vec<OpId> {
        use petgraph::visit::{DfsPostOrder, EdgeFiltered};
        let forward = EdgeFiltered::from_fn(&self.ops, |edge| !edge.weight().loops);
        let mut search = DfsPostOrder::empty(&forward);
        let mut order = Vec::with_capacity(self.ops.node_count());
        for start in self.ops.externals(Incoming).chain(self.ops.node_indices()) {
            search.move_to(start);
            order.extend(std::iter::from_fn(|| search.next(&forward)));
        }
        order.reverse();
        order
    }
}
