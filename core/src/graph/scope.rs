//! The name prefix, device, control dependencies and region that apply to the nodes a thread
//! builds.

use std::sync::Arc;
use std::thread;

use super::{Device, Graph, GraphData, NodeId, RegionId, Restore};
use crate::error::Caller;
use crate::{Error, Result, Reuse};

#[derive(Clone, Default)]
pub(crate) struct Scope {
    /// Empty, or ending in a slash.
    pub prefix: String,
    /// The prefix of the names in `get_variable`.
    pub variable_prefix: String,
    pub reuse: Reuse,
    pub device: Device,
    pub controls: Vec<NodeId>,
    pub region: RegionId,
    /// The source line of the user's call, while the engine builds several nodes for that call.
    pub caller: Option<Caller>,
    /// The error from entering a block. Every node built in the block fails with this error.
    pub failure: Option<Error>,
}

impl GraphData {
    pub(crate) fn scope(&self) -> Arc<Scope> {
        self.scopes.get(&thread::current().id()).cloned().unwrap_or_default()
    }

    pub(crate) fn set_scope(&mut self, scope: Option<Arc<Scope>>) -> Option<Arc<Scope>> {
        match scope {
            Some(scope) => self.scopes.insert(thread::current().id(), scope),
            None => self.scopes.remove(&thread::current().id()),
        }
    }
}

impl Graph {
    /// Makes this the default graph, with its scope changed by `edit`, until the result is dropped.
    pub(crate) fn enter(
        &self,
        caller: Caller,
        edit: impl FnOnce(&mut GraphData, &mut Scope) -> Result<()>,
    ) -> impl Drop {
        let mut data = self.lock();
        let mut scope = Scope::clone(&data.scope());
        if let Err(error) = edit(&mut data, &mut scope) {
            scope.failure.get_or_insert_with(|| data.defer(error.called_from(Some(caller))));
        }
        self.restoring(data.set_scope(Some(Arc::new(scope))))
    }

    fn restoring(&self, mut outer: Option<Arc<Scope>>) -> impl Drop {
        let previous = super::DEFAULT.replace(self.clone());
        Restore(move || {
            self.lock().set_scope(outer.take());
            super::DEFAULT.set(previous.clone());
        })
    }

    /// Attributes the nodes that the engine builds to the source line `caller`, until the result is
    /// dropped.
    pub(crate) fn attribute_to(&self, caller: Caller) -> impl Drop {
        self.enter(caller, move |_, scope| {
            scope.caller.get_or_insert(caller);
            Ok(())
        })
    }

    /// Opens a name scope for the nodes that one call by the user builds.
    pub(crate) fn enter_composite(&self, name: &str, caller: Caller) -> impl Drop {
        self.enter(caller, move |data, scope| {
            scope.caller.get_or_insert(caller);
            scope.prefix = data.claim_scope(&scope.prefix, name)?;
            Ok(())
        })
    }
}
