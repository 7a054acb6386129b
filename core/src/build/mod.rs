//! The functions, methods and operators with which a program builds its graph.

mod flow;
pub mod layers;
mod layout;
mod losses;
mod math;
mod nn;
mod operand;
mod operation;
mod operators;
mod random;
mod scopes;
mod shared;
mod slicing;
mod source;
mod sparse;
pub mod summary;
mod tensor;
mod variable;

use std::panic::Location;

pub use flow::*;
pub use layout::*;
pub use math::add_n;
pub use nn::Size2;
pub use operand::Operand;
pub use operation::Operation;
pub(crate) use operators::{add, divide};
pub use random::*;
pub use scopes::*;
pub use shared::{Init, Reuse, get_variable, variable_scope};
pub use slicing::Index;
pub(crate) use slicing::encode_slice;
pub use source::*;
pub use sparse::{SparseArray, SparseTensor};
pub use tensor::Tensor;
pub use variable::*;

use crate::graph::Input;
use crate::op::Op;
use crate::{Error, Graph, Result};

/// Adds a node with one output, named after its op unless a name is given.
macro_rules! node {
    ($name:literal: $op:expr $(, $input:expr)*) => {
        $crate::build::add_node($name, $op.into(), vec![$($input.into()),*], &[]).output(0)
    };
    ($op:expr $(, $input:expr)*) => {
        $crate::build::add_op($op.into(), vec![$($input.into()),*]).output(0)
    };
}

pub(crate) use node;

#[track_caller]
pub(crate) fn add_op(op: Op, inputs: Vec<Operand>) -> Operation {
    add_node(op.name(), op, inputs, &[])
}

/// Adds a node to the graph of its inputs. The result carries the first error of an input, or the
/// node's own error.
#[track_caller]
pub(crate) fn add_node(name: &str, op: Op, inputs: Vec<Operand>, after: &[Operation]) -> Operation {
    let caller = Location::caller();
    let sources: Vec<&Operation> =
        inputs.iter().filter_map(Operand::operation).chain(after).collect();
    let graph = sources.first().map_or_else(Graph::current, |first| first.graph().clone());
    let scope = graph.lock().scope();
    let inherited = sources
        .iter()
        .find_map(|source| source.outcome().as_ref().err())
        .or(scope.failure.as_ref());
    if let Some(error) = inherited {
        return Operation::new(&graph, Err(error.clone()));
    }
    let caller = scope.caller.unwrap_or(caller);
    let added = Operation::require_one_graph(&sources).and_then(|()| {
        let inputs = inputs.iter().map(Operand::to_input).collect::<Result<Vec<Input>>>()?;
        let after = after.iter().map(Operation::id).collect::<Result<Vec<_>>>()?;
        let mut data = graph.lock();
        let id = data.add(&scope, name, op, inputs, &after)?;
        data.nodes[id.0].caller = Some(caller);
        Ok(id)
    });
    let added = added.map_err(|error| graph.lock().defer(error.called_from(Some(caller))));
    Operation::new(&graph, added)
}

/// A tensor that carries `error`, for an error that refers to no specific node.
#[track_caller]
pub(crate) fn failed(graph: &Graph, error: Error) -> Tensor {
    let mut data = graph.lock();
    let error = error.called_from(data.scope().caller.or(Some(Location::caller())));
    Operation::new(graph, Err(data.defer(error))).output(0)
}

/// The graph of the first tensor among `operands`, or else the default graph.
pub(crate) fn graph_of<'a>(operands: impl IntoIterator<Item = &'a Operand>) -> Graph {
    let first = operands.into_iter().find_map(Operand::operation);
    first.map_or_else(Graph::current, |first| first.graph().clone())
}

/// Builds an op from several nodes in a new scope. The last node takes the scope's name.
#[track_caller]
pub(crate) fn composite(
    graph: &Graph,
    name: &str,
    build: impl FnOnce() -> Result<Tensor>,
) -> Tensor {
    let _scope = graph.enter_composite(name, Location::caller());
    build().unwrap_or_else(|error| failed(graph, error)).named_after_scope()
}
