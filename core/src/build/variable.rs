//! Variables: the state that a session keeps between runs.

use std::fmt;
use std::ops::Deref;
use std::panic::Location;

use super::{add_node, failed, graph_of, node};
use crate::error::invalid;
use crate::graph::{NodeId, VariableParts};
use crate::op::{Flow, State};
use crate::{Graph, Operand, Operation, Result, Shape, Tensor};

/// A tensor whose value each session keeps between runs. A variable can be used wherever a
/// [`Tensor`] can.
///
/// ```
/// use scopeboard_core::{Session, variable};
///
/// let counter = variable(0).named("counter");
/// let increment = counter.assign_add(1);
/// let session = Session::new();
/// session.run(counter.initializer())?;
/// session.run(&increment)?;
/// assert_eq!(session.run(&counter)?, 1);
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a variable that nothing uses still has to be initialised and saved"]
pub struct Variable(Tensor);

/// A trainable variable with the dtype and shape of its initial value, which must be known.
#[track_caller]
pub fn variable(initial: impl Into<Operand>) -> Variable {
    let initial = initial.into();
    Variable::build(&graph_of([&initial]), "Variable", true, || initial)
}

/// A trainable variable of unknown static shape, as with Python's `validate_shape=False`.
#[track_caller]
pub fn unshaped_variable(initial: impl Into<Operand>) -> Variable {
    let initial = initial.into();
    Variable::build(&graph_of([&initial]), "Variable", false, || initial)
}

/// The default graph's count of training steps: an int64 scalar, created on first use.
#[track_caller]
pub fn global_step() -> Variable {
    let graph = Graph::current();
    if let Some(id) = graph.lock().global_step {
        return Variable::new(&graph, id);
    }
    let _caller = graph.attribute_to(Location::caller());
    let step =
        super::name_scope("", || Variable::build(&graph, "global_step", true, || 0_i64.into()));
    graph.lock().global_step = step.operation().outcome().clone().ok();
    step.trainable(false)
}

/// The variables of the default graph, in order of creation.
pub fn global_variables() -> Vec<Variable> {
    Graph::current().variables(|_| true)
}

/// The variables of the default graph that optimizers update.
pub fn trainable_variables() -> Vec<Variable> {
    Graph::current().variables(|parts| parts.trainable)
}

/// An operation `init`, which initialises the variables that have been added to the default graph
/// so far.
#[track_caller]
pub fn global_variables_initializer() -> Operation {
    let variables = Graph::current().variables(|parts| parts.initializer.is_some());
    let initializers: Vec<_> = variables.iter().map(Variable::initializer).collect();
    add_node("init", Flow::NoOp.into(), Vec::new(), &initializers)
}

impl Graph {
    pub(crate) fn variables(&self, wanted: impl Fn(&VariableParts) -> bool) -> Vec<Variable> {
        let data = self.lock();
        data.variables
            .iter()
            .filter(|(_, parts)| wanted(parts))
            .map(|(&id, _)| Variable::new(self, id))
            .collect()
    }
}

impl Variable {
    pub(crate) fn new(graph: &Graph, id: NodeId) -> Self {
        Self(Tensor::new(graph, id.output(0)))
    }

    /// A variable that could not be built. `tensor` has the error.
    pub(super) fn carrying(tensor: Tensor) -> Self {
        Self(tensor)
    }

    /// A variable is built outside any branch or loop, and without control dependencies, wherever
    /// it is declared.
    #[track_caller]
    pub(crate) fn build(
        graph: &Graph,
        name: &str,
        validate_shape: bool,
        initial: impl FnOnce() -> Operand,
    ) -> Self {
        let caller = Location::caller();
        let _top_level = graph.enter(caller, |_, scope| {
            (scope.region, scope.controls) = (None, Vec::new());
            Ok(())
        });
        let _scope = graph.enter_composite(name, caller);
        let initial = initial().into_tensor("initial_value", None);
        Self::with_parts(&initial, validate_shape)
            .unwrap_or_else(|error| Self(failed(graph, error)))
    }

    fn with_parts(initial: &Tensor, validate_shape: bool) -> Result<Self> {
        let (dtype, shape) =
            (initial.dtype()?, if validate_shape { initial.shape()? } else { Shape::UNKNOWN });
        if validate_shape && shape.sizes().is_none() {
            return Err(invalid!(
                "a variable's initial value must have a known shape, but has {shape}"
            ));
        }
        if initial.operation().read(|_, node| node.region.is_some())? {
            return Err(invalid!(
                "a variable's initial value must be built outside any branch or loop"
            ));
        }
        let variable = node!(State::Variable { dtype, shape }).named_after_scope();
        let initializer =
            Some(node!(State::Assign { validate_shape }, &variable, initial).id()?.node);
        let read = Some(node!("read": Flow::Identity, &variable).id()?.node);
        let id = variable.id()?.node;
        variable
            .graph()
            .lock()
            .variables
            .insert(id, VariableParts { initializer, read, trainable: true });
        Ok(Self(variable))
    }

    /// Gives the variable this name, in the current name scope. See [`Tensor::named`].
    #[track_caller]
    pub fn named(self, name: &str) -> Self {
        Self(self.0.named(name))
    }

    /// Sets whether optimizers update the variable.
    pub fn trainable(self, trainable: bool) -> Self {
        if let Ok(id) = self.operation().outcome() {
            self.graph().lock().variables.entry(*id).or_default().trainable = trainable;
        }
        self
    }

    /// The variable, or the error that it carries.
    pub fn check(self) -> Result<Self> {
        self.0.check().map(Self)
    }

    /// The operation that assigns the variable's initial value.
    #[track_caller]
    pub fn initializer(&self) -> Operation {
        let initializer = self.id().and_then(|id| {
            let data = self.graph().lock();
            data.variables[&id.node]
                .initializer
                .ok_or_else(|| invalid!("'{}' has no initializer", data[id.node].name))
        });
        match initializer {
            Ok(id) => Operation::new(self.graph(), Ok(id)),
            Err(error) => failed(self.graph(), error).into(),
        }
    }

    /// Whether the variable has a value in the session.
    #[track_caller]
    pub fn is_initialized(&self) -> Tensor {
        node!(State::IsInitialized, self)
    }

    /// A new read, in a node of its own.
    #[track_caller]
    pub fn read_value(&self) -> Tensor {
        node!("read": Flow::Identity, Operand::reference(self))
    }

    /// When run, stores a value of the same dtype and shape, and returns that value.
    #[track_caller]
    pub fn assign(&self, value: impl Into<Operand>) -> Tensor {
        node!(State::Assign { validate_shape: true }, self, value)
    }

    /// Like [`assign`](Self::assign), but the value may have any shape. The static shape does not
    /// change.
    #[track_caller]
    pub fn assign_any_shape(&self, value: impl Into<Operand>) -> Tensor {
        node!(State::Assign { validate_shape: false }, self, value)
    }

    /// When run, adds `value`, and returns the result.
    #[track_caller]
    pub fn assign_add(&self, value: impl Into<Operand>) -> Tensor {
        node!(State::AssignAdd, self, value)
    }

    /// When run, subtracts `value`, and returns the result.
    #[track_caller]
    pub fn assign_sub(&self, value: impl Into<Operand>) -> Tensor {
        node!(State::AssignSub, self, value)
    }

    /// When run, adds `updates` to the rows at `indices`, and returns the whole variable.
    #[track_caller]
    pub fn scatter_add(&self, indices: impl Into<Operand>, updates: impl Into<Operand>) -> Tensor {
        node!(State::ScatterAdd, self, indices, updates)
    }

    /// When run, subtracts `updates` from the rows at `indices`, and returns the whole variable.
    #[track_caller]
    pub fn scatter_sub(&self, indices: impl Into<Operand>, updates: impl Into<Operand>) -> Tensor {
        node!(State::ScatterSub, self, indices, updates)
    }
}

impl Deref for Variable {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.0
    }
}

impl AsRef<Tensor> for Variable {
    fn as_ref(&self) -> &Tensor {
        self
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe(f, |name, shape, dtype| {
            format!("<tf.Variable '{name}' shape={shape} dtype={dtype}>")
        })
    }
}

impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
