//! The op graph, which every model format produces and every later pass reads.
//!
//! Whatever a later pass needs to know of a framework's habits is a field here.

mod attribute;
mod effect;
mod modules;
mod op;
mod shape;
mod tag_rules;
mod weight;

pub(crate) use attribute::{Attribute, AttributeValue, Decoder, MAX_TEXT, abridge};
pub(crate) use effect::Effect;
pub(crate) use modules::{Module, ModuleId, Modules};
pub use op::SourceLine;
pub(crate) use op::{Op, Purpose, Role, TypeDisplay};
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, EdgeReference, NodeIndex};
use petgraph::visit::EdgeRef;
pub(crate) use shape::{Shape, describe_tensor};
pub(crate) use tag_rules::{PathStart, TagRules, is_parameter_name};
pub(crate) use weight::{DType, Encoding, Location, Weight};

use crate::text::shorten;

pub(crate) type OpId = NodeIndex;

/// The port of an output whose number the file does not give.
pub(crate) const UNKNOWN_PORT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Edge {
    /// Which output of the source op it carries.
    pub port: u32,
    pub control: bool,
    /// It carries a value to a loop's next iteration.
    pub loops: bool,
}

/// What one op of a graph stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Granularity {
    #[default]
    Op,
    Layer,
    Module,
    /// A stored tensor, in a file that holds no ops.
    Tensor,
}

/// An importer adds ops in an order that does not depend on the file's, where that order has no
/// meaning. It adds the edges into an op in the order of the op's inputs.
#[derive(Clone, Default)]
pub(crate) struct OpGraph {
    pub ops: DiGraph<Op, Edge>,
    pub modules: Modules,
    /// Such as "an ONNX model". Ops are compared only between graphs of one format.
    pub format: &'static str,
    pub granularity: Granularity,
    /// It is a model with all its weights and nothing of its training: a model file or a recording.
    pub whole_model: bool,
    /// It is one forward pass as it ran, so it tells what is frozen, shared or never called.
    pub recorded: bool,
    /// What an op of some type does. `None` if the types are the usual ones.
    pub effect: Option<fn(&str) -> Effect>,
    pub tag_rules: TagRules,
    /// Takes the name of a module or the identity of an op, and gives its stem: the name without
    /// any number that may shift when the model is edited. `None` if names have no such numbers.
    pub stem: Option<fn(&str) -> String>,
    /// Sentences that tell the user what was left out.
    pub notes: Vec<String>,
    /// The ops as they ran, if that is known and is not the order of their ids.
    pub execution: Option<Vec<OpId>>,
}

impl OpGraph {
    /// The edges into an op, in the order of its inputs.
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

    pub(crate) fn is_unused_weight(&self, op: OpId) -> bool {
        self.ops[op].role == Role::Weight && self.consumers(op).next().is_none()
    }

    /// Whether it is a file that lists a model's parts without any data flow.
    pub(crate) fn is_list(&self) -> bool {
        self.whole_model && self.ops.edge_count() == 0
    }

    /// Such as `2×8 float32, weight 4×6 float32`.
    pub(crate) fn describe_inputs(&self, op: OpId) -> String {
        let describe = |edge: EdgeReference<'_, Edge>| {
            let (source, port) = (&self.ops[edge.source()], edge.weight().port);
            let name = if source.role == Role::Weight { &*source.value } else { "" };
            format!("{name} {}", source.describe_output(port)).trim().to_owned()
        };
        let operands = self.inputs(op).into_iter().filter(|edge| !edge.weight().control);
        shorten(&operands.map(describe).collect::<Vec<_>>().join(", "), 200)
    }

    /// What the user calls an op of this graph.
    pub(crate) fn noun(&self) -> &'static str {
        match self.granularity {
            Granularity::Op => "op",
            Granularity::Layer => "layer",
            Granularity::Module => "module",
            Granularity::Tensor => "tensor",
        }
    }

    /// The name by which the user's code knows a module, such as `layer1.0.conv1`.
    pub(crate) fn module_name(&self, module: ModuleId) -> String {
        if let Some(path) = &self.modules[module].path {
            return path.clone();
        }
        let name = |id| self.modules[id].name_in_tags.as_deref();
        let mut names: Vec<&str> = (self.modules.lineage(module))
            .map(|id| name(id).unwrap_or(&self.modules.place(id).name))
            .collect();
        if self.tag_rules.path_start == PathStart::InsideModel && names.len() > 1 {
            names.pop();
        }
        names.retain(|name| !name.is_empty());
        names.reverse();
        names.join(if self.tag_rules.dotted { "." } else { "/" })
    }

    /// A topological order. A loop is cut at its back edge, and any other cycle at an arbitrary edge.
    pub(crate) fn flow_order(&self) -> Vec<OpId> {
        use petgraph::visit::DfsPostOrder;
        // A copy without the ops is small enough for the processor's cache.
        let forward = self.ops.filter_map(|_, _| Some(()), |_, edge| (!edge.loops).then_some(()));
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
