//! Handles to nodes.

use std::fmt;
use std::panic::Location;

use crate::graph::{GraphData, Node, NodeId};
use crate::{ErrorKind, Graph, Result, Session, Tensor, Variable};

/// A node of a graph. Running an operation, such as an initialiser or a training step, returns no
/// value.
///
/// Like a [`Tensor`], an operation that could not be built carries the error.
#[derive(Clone)]
pub struct Operation {
    graph: Graph,
    id: Result<NodeId>,
}

impl Operation {
    /// Gives the node this name, in the current name scope. See [`Tensor::named`].
    #[track_caller]
    pub fn named(self, name: &str) -> Self {
        let Ok(id) = self.id else { return self };
        let (mut data, caller) = (self.graph.lock(), Location::caller());
        let scope = data.scope();
        let renamed = data.rename(id, &scope.prefix, name).map(|()| id);
        Self::new(&self.graph, renamed.map_err(|error| data.defer(error.called_from(Some(caller)))))
    }

    /// The operation, or the error that it carries.
    pub fn check(self) -> Result<Self> {
        self.id()?;
        Ok(self)
    }

    /// The graph that the operation belongs to.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The operation's full name, such as `output/add`.
    pub fn name(&self) -> Result<String> {
        self.read(|_, node| node.name.clone())
    }

    /// TensorFlow's name for the op type, such as `AddV2`.
    pub fn op(&self) -> Result<&'static str> {
        self.read(|_, node| node.op.name())
    }

    /// The requested device in canonical form, or an empty string.
    pub fn device(&self) -> Result<String> {
        self.read(|_, node| node.device.to_string())
    }

    /// The operation's input tensors.
    pub fn inputs(&self) -> Result<Vec<Tensor>> {
        self.read(|_, node| {
            node.inputs.iter().map(|&input| Tensor::new(&self.graph, input)).collect()
        })
    }

    /// The operation's control dependencies.
    pub fn control_inputs(&self) -> Result<Vec<Self>> {
        self.read(|_, node| {
            node.controls.iter().map(|&id| Self::new(&self.graph, Ok(id))).collect()
        })
    }

    /// The operation's output tensors.
    pub fn outputs(&self) -> Result<Vec<Tensor>> {
        self.read(|_, node| (0..node.outputs.len()).map(|index| self.output(index)).collect())
    }

    /// Runs the operation in the default session, which [`Session::as_default`] sets.
    pub fn run(&self) -> Result<()> {
        Session::current()?.run(self)
    }

    pub(crate) fn new(graph: &Graph, id: Result<NodeId>) -> Self {
        Self { graph: graph.clone(), id }
    }

    pub(crate) fn output(&self, index: usize) -> Tensor {
        Tensor { operation: self.clone(), index }
    }

    /// The node, or its build error, which is then marked as reported.
    pub(crate) fn id(&self) -> Result<NodeId> {
        self.id.as_ref().copied().map_err(|error| self.graph.lock().report(error))
    }

    /// Like `id`, and also checks that the node belongs to `graph`.
    pub(crate) fn id_in(&self, graph: &Graph) -> Result<NodeId> {
        if self.graph == *graph {
            self.id()
        } else {
            Err(ErrorKind::NotInGraph(self.name()?).into())
        }
    }

    /// The node, or its build error, without marking the error as reported.
    pub(crate) fn outcome(&self) -> &Result<NodeId> {
        &self.id
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&GraphData, &Node) -> T) -> Result<T> {
        let id = self.id()?;
        let data = self.graph.lock();
        Ok(read(&data, &data[id]))
    }

    pub(crate) fn require_one_graph(operations: &[&Self]) -> Result<()> {
        match operations.iter().find(|other| other.graph != operations[0].graph) {
            Some(other) => Err(ErrorKind::DifferentGraphs {
                first: operations[0].name()?,
                second: other.name()?,
            }
            .into()),
            None => Ok(()),
        }
    }

    /// Renames this node, the last of a composite op, after the current scope.
    pub(crate) fn named_after_scope(self) -> Self {
        let mut data = self.graph.lock();
        let scope = data.scope();
        if let Ok(id) = self.id
            && data[id].name.starts_with(&scope.prefix)
        {
            data.name_after_scope(id, &scope.prefix);
        }
        drop(data);
        self
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.read(|_, node| (node.name.clone(), node.op.name())) {
            Ok((name, op)) => write!(f, "<tf.Operation '{name}' type={op}>"),
            Err(error) => write!(f, "<failed: {error}>"),
        }
    }
}

impl From<&Operation> for Operation {
    fn from(operation: &Operation) -> Self {
        operation.clone()
    }
}

macro_rules! from_tensor {
    ($($type:ty),*) => {$(
        /// The node that computes the tensor.
        impl From<$type> for Operation {
            fn from(tensor: $type) -> Self {
                tensor.operation().clone()
            }
        }
    )*};
}

from_tensor!(Tensor, &Tensor, &Variable);
