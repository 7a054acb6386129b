//! Name scopes, device scopes and control dependencies. Each applies to the default graph.

use std::panic::Location;

use super::add_node;
use crate::op::Flow;
use crate::{DType, Graph, Operand, Operation, Result, Tensor};

/// Prefixes the names of the nodes that `build` adds. The page draws a scope as one box.
///
/// A name that is already in use gets a suffix. A name that ends in a slash, as [`current_scope`]
/// returns, re-enters that existing scope. An empty name returns to the top level.
///
/// ```
/// use scopeboard_core::{constant, name_scope};
///
/// let sum = name_scope("layer", || constant(1) + 2);
/// assert_eq!(sum.name()?, "layer/add:0");
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
#[track_caller]
pub fn name_scope<T>(name: &str, build: impl FnOnce() -> T) -> T {
    let graph = Graph::current();
    let _scope = graph.enter(Location::caller(), |data, scope| {
        data.claim_scope(&scope.prefix, name).map(|prefix| scope.prefix = prefix)
    });
    build()
}

/// The prefix that new nodes get, such as `layer/`.
pub fn current_scope() -> String {
    Graph::current().lock().scope().prefix.clone()
}

/// Requests a device, such as `/cpu:0`, for the nodes that `build` adds.
///
/// A nested call overrides the fields that it names, and an empty `spec` clears the request. The devices
/// are `/cpu:0` and, with the Cargo feature `gpu`, `/gpu:0`. A session rejects any other device, and
/// an op that the GPU has no kernel for, unless it has [soft placement](crate::Session::soft_placement).
#[track_caller]
pub fn device<T>(spec: &str, build: impl FnOnce() -> T) -> T {
    let graph = Graph::current();
    let _scope = graph.enter(Location::caller(), |_, scope| {
        scope.device.with(spec).map(|device| scope.device = device)
    });
    build()
}

/// Makes the nodes that `build` adds run after `first`. Tensors that were built earlier are not
/// affected, even if `build` uses them. A variable that `build` uses is read after `first`.
#[track_caller]
pub fn control_dependencies<T>(
    first: impl IntoIterator<Item = impl Into<Operation>>,
    build: impl FnOnce() -> T,
) -> T {
    let first: Vec<Operation> = first.into_iter().map(Into::into).collect();
    let graph = first.first().map_or_else(Graph::current, |first| first.graph().clone());
    let ids: Result<Vec<_>> = first.iter().map(|operation| operation.id_in(&graph)).collect();
    let _scope =
        graph.enter(Location::caller(), |_, scope| ids.map(|ids| scope.controls.extend(ids)));
    build()
}

/// Clears the enclosing [`control_dependencies`] for the nodes that `build` adds.
#[track_caller]
pub fn without_control_dependencies<T>(build: impl FnOnce() -> T) -> T {
    let graph = Graph::current();
    let _scope = graph.enter(Location::caller(), |_, scope| {
        scope.controls.clear();
        Ok(())
    });
    build()
}

/// One operation that runs all of these.
#[track_caller]
pub fn group(operations: impl IntoIterator<Item = impl Into<Operation>>) -> Operation {
    let operations: Vec<Operation> = operations.into_iter().map(Into::into).collect();
    add_node("group_deps", Flow::NoOp.into(), Vec::new(), &operations)
}

/// An operation that only waits for its control dependencies.
#[track_caller]
pub fn no_op() -> Operation {
    super::add_op(Flow::NoOp.into(), Vec::new())
}

/// An operation that fails a run in which any element of `wrong` is true, with `message` as its words.
#[track_caller]
pub(crate) fn assert_none(wrong: &Tensor, message: impl IntoIterator<Item = Operand>) -> Operation {
    let none = wrong.cast(DType::I32).sum().equal(0);
    // The message's strings cannot be on a GPU.
    device("", || {
        super::add_op(Flow::Assert.into(), [none.into()].into_iter().chain(message).collect())
    })
}
