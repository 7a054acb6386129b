//! Scopes that are entered and left in separate calls, as `with` does.

use std::sync::Arc;

use crate::graph::Scope;
use crate::{Graph, Operation, Result};

pub enum Change {
    Name(String),
    Device(String),
    /// `None` clears the control dependencies.
    Controls(Option<Vec<Operation>>),
}

/// The scope to return to.
pub struct Outer(Option<Arc<Scope>>);

/// Changes this thread's scope in `graph`. Also returns the new prefix of names.
pub fn enter(graph: &Graph, change: Change) -> Result<(Outer, String)> {
    let mut scope = Scope::clone(&graph.lock().scope());
    match change {
        Change::Name(name) => scope.prefix = graph.lock().claim_scope(&scope.prefix, &name)?,
        Change::Device(spec) => scope.device = scope.device.with(&spec)?,
        Change::Controls(None) => scope.controls.clear(),
        Change::Controls(Some(first)) => {
            for operation in first {
                scope.controls.push(operation.id_in(graph)?);
            }
        }
    }
    let prefix = scope.prefix.clone();
    Ok((Outer(graph.lock().set_scope(Some(Arc::new(scope)))), prefix))
}

pub fn leave(graph: &Graph, outer: &Outer) {
    graph.lock().set_scope(outer.0.clone());
}
