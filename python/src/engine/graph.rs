//! Builds and inspects a graph.

use std::cell::RefCell;
use std::collections::BTreeMap;

use pyo3::prelude::*;
use scopeboard_core::bindings::{self, Change, Outer};
use scopeboard_core::{Error, ErrorKind, Graph, Index, Operation, Result, Tensor, gradients};

use super::refused;
use super::values::{Attribute, Dims, Input, TensorId, operands, shape};

#[pyclass(frozen, module = "scopeboard._native")]
pub(super) struct EngineGraph(pub Graph);

#[pyclass(frozen, module = "scopeboard._native")]
struct OuterScope(Outer);

/// The variables that one optimizer has added to one graph.
#[derive(Default)]
#[pyclass(frozen, module = "scopeboard._native")]
struct OptimizerSlots(bindings::Slots);

/// An entry of a slice. A bound is a number, a tensor or nothing.
#[derive(FromPyObject)]
enum Entry {
    At(Position),
    Slice(Option<Position>, Option<Position>, Position),
    IsEllipsis { is_ellipsis: bool },
}

#[derive(Clone, Copy, FromPyObject)]
enum Position {
    Number(i64),
    Tensor(usize, usize),
}

/// Keeps the exception of a Python function that Rust called, while the Rust code returns.
#[derive(Default)]
struct Callbacks(RefCell<Option<PyErr>>);

impl Callbacks {
    fn catch<T>(&self, outcome: PyResult<T>) -> Result<T> {
        outcome.map_err(|exception| {
            self.0.borrow_mut().get_or_insert(exception);
            Error::from(ErrorKind::Interrupted)
        })
    }

    fn raise<T>(self, outcome: PyResult<T>) -> PyResult<T> {
        self.0.into_inner().map_or(outcome, Err)
    }
}

fn ids(tensors: &[Tensor]) -> Result<Vec<TensorId>> {
    tensors.iter().map(bindings::place_of).collect()
}

impl EngineGraph {
    fn build<T>(&self, build: impl FnOnce(&Graph) -> Result<T>) -> PyResult<T> {
        let outcome = self.0.as_default(|| build(&self.0));
        bindings::forget_errors(&self.0);
        outcome.map_err(refused)
    }

    fn operation(&self, node: usize) -> Operation {
        bindings::operation_at(&self.0, node)
    }

    fn tensor(&self, id: TensorId) -> Result<Tensor> {
        bindings::tensor_at(&self.0, id)
    }

    fn tensors(&self, ids: Vec<TensorId>) -> Result<Vec<Tensor>> {
        ids.into_iter().map(|id| self.tensor(id)).collect()
    }

    fn enter(&self, change: Change) -> PyResult<(OuterScope, String)> {
        let (outer, prefix) = bindings::enter(&self.0, change).map_err(refused)?;
        Ok((OuterScope(outer), prefix))
    }
}

#[pymethods]
impl EngineGraph {
    #[new]
    fn new() -> Self {
        Self(Graph::new())
    }

    fn __len__(&self) -> usize {
        bindings::node_count(&self.0)
    }

    fn finalize(&self) {
        self.0.finalize();
    }

    fn is_finalized(&self) -> bool {
        bindings::is_finalized(&self.0)
    }

    fn set_seed(&self, seed: i64) {
        self.0.set_seed(seed);
    }

    fn export(&self) -> PyResult<Vec<u8>> {
        self.0.export().map_err(refused)
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.0.operation(name).and_then(|operation| bindings::index_of(&operation)).ok()
    }

    /// A node's name, op and device, and its number of outputs.
    fn describe(&self, node: usize) -> PyResult<(String, &'static str, String, usize)> {
        let node = self.operation(node);
        self.build(|_| Ok((node.name()?, node.op()?, node.device()?, node.outputs()?.len())))
    }

    /// A node's inputs and control inputs.
    fn sources(&self, node: usize) -> PyResult<(Vec<TensorId>, Vec<usize>)> {
        let node = self.operation(node);
        let controls =
            || node.control_inputs()?.iter().map(bindings::index_of).collect::<Result<_>>();
        self.build(|_| Ok((ids(&node.inputs()?)?, controls()?)))
    }

    fn dtype(&self, id: TensorId) -> PyResult<i32> {
        self.build(|_| self.tensor(id)?.dtype().map(bindings::code_of))
    }

    fn shape(&self, id: TensorId) -> PyResult<Dims> {
        self.build(|_| Ok(self.tensor(id)?.shape()?.dims().map(<[_]>::to_vec)))
    }

    fn set_shape(&self, id: TensorId, dims: Dims) -> PyResult<()> {
        self.build(|_| self.tensor(id)?.with_shape(shape(dims)).check().map(drop))
    }

    /// The tensor's `str` and `repr`.
    fn show(&self, id: TensorId) -> PyResult<(String, String)> {
        self.build(|_| self.tensor(id).map(|tensor| (format!("{tensor}"), format!("{tensor:?}"))))
    }

    fn enter_name(&self, name: String) -> PyResult<(OuterScope, String)> {
        self.enter(Change::Name(name))
    }

    fn enter_device(&self, spec: String) -> PyResult<(OuterScope, String)> {
        self.enter(Change::Device(spec))
    }

    fn enter_controls(&self, nodes: Option<Vec<usize>>) -> PyResult<(OuterScope, String)> {
        self.enter(Change::Controls(
            nodes.map(|nodes| nodes.into_iter().map(|node| self.operation(node)).collect()),
        ))
    }

    fn leave(&self, outer: &OuterScope) {
        bindings::leave(&self.0, &outer.0);
    }

    fn prefix(&self) -> String {
        self.0.as_default(scopeboard_core::current_scope)
    }

    #[staticmethod]
    fn argument_names(op: &str, count: usize) -> PyResult<Vec<&'static str>> {
        bindings::argument_names(op, count).map_err(refused)
    }

    fn constant(
        &self,
        name: &str,
        value: Input,
        dtype: Option<i32>,
        dims: Dims,
    ) -> PyResult<TensorId> {
        self.build(|graph| {
            let (dtype, shape) =
                (dtype.map(bindings::dtype_of).transpose()?, dims.map(|dims| shape(Some(dims))));
            bindings::place_of(&bindings::constant(name, value.operand(graph)?, dtype, shape)?)
        })
    }

    fn add(
        &self,
        op: &str,
        name: &str,
        inputs: Vec<Input>,
        attrs: BTreeMap<String, Attribute>,
    ) -> PyResult<usize> {
        let attrs = attrs.into_iter().map(|(name, attr)| (name, attr.into())).collect();
        self.build(|graph| {
            bindings::index_of(&bindings::add(op, name, operands(graph, inputs)?, attrs)?)
        })
    }

    fn call(
        &self,
        function: &str,
        name: Option<&str>,
        inputs: Vec<Input>,
    ) -> PyResult<Vec<TensorId>> {
        self.build(|graph| ids(&bindings::call(function, name, &operands(graph, inputs)?)?))
    }

    fn slice(&self, id: TensorId, entries: Vec<Entry>) -> PyResult<TensorId> {
        // A tensor's number only says that the bound is given.
        let number = |position| if let Position::Number(number) = position { number } else { 1 };
        let tensor = |position| match position {
            Some(Position::Tensor(node, output)) => self.tensor((node, output)).map(Some),
            _ => Ok(None),
        };
        let entry = |entry| {
            let (index, [start, end, step]) = match entry {
                Entry::At(at) => (Index::At(number(at)), [Some(at), None, None]),
                Entry::Slice(start, end, step) => (
                    Index::Slice(start.map(number), end.map(number), number(step)),
                    [start, end, Some(step)],
                ),
                Entry::IsEllipsis { is_ellipsis } => {
                    (if is_ellipsis { Index::Ellipsis } else { Index::NewAxis }, [None; 3])
                }
            };
            Ok((index, [tensor(start)?, tensor(end)?, tensor(step)?]))
        };
        self.build(|_| {
            let entries = entries.into_iter().map(entry).collect::<Result<Vec<_>>>()?;
            bindings::place_of(&bindings::slice(&self.tensor(id)?, &entries)?)
        })
    }

    /// `initial` is called in the variable's scope.
    fn variable(
        &self,
        name: &str,
        validate_shape: bool,
        initial: &Bound<PyAny>,
    ) -> PyResult<usize> {
        let callbacks = Callbacks::default();
        let outcome = self.build(|graph| {
            let initial = || {
                let id = callbacks.catch(initial.call0().and_then(|id| id.extract()));
                id.and_then(|id| self.tensor(id))
                    .unwrap_or_else(|error| bindings::failed(graph, error))
                    .into()
            };
            bindings::index_of(bindings::variable(name, validate_shape, initial)?.operation())
        });
        callbacks.raise(outcome)
    }

    /// The node that initialises a variable.
    fn initializer(&self, node: usize) -> PyResult<usize> {
        self.build(|graph| bindings::index_of(&bindings::variable_at(graph, node)?.initializer()))
    }

    fn freeze(&self, node: usize) -> PyResult<()> {
        self.build(|graph| {
            bindings::variable_at(graph, node).map(|variable| drop(variable.trainable(false)))
        })
    }

    fn cond(
        &self,
        name: &str,
        condition: Input,
        then: &Bound<PyAny>,
        otherwise: &Bound<PyAny>,
    ) -> PyResult<Vec<TensorId>> {
        let callbacks = Callbacks::default();
        let outcome = self.build(|graph| {
            let branch = |build: &Bound<PyAny>| {
                operands(
                    graph,
                    callbacks.catch(build.call0().and_then(|results| results.extract()))?,
                )
            };
            ids(&bindings::cond(
                name,
                condition.operand(graph)?,
                || branch(then),
                || branch(otherwise),
            )?)
        });
        callbacks.raise(outcome)
    }

    fn while_loop(
        &self,
        name: &str,
        initial: Vec<Input>,
        invariants: Option<Vec<Dims>>,
        condition: &Bound<PyAny>,
        body: &Bound<PyAny>,
    ) -> PyResult<Vec<TensorId>> {
        let (callbacks, invariants) = (
            Callbacks::default(),
            invariants.map(|all| Vec::from_iter(all.into_iter().map(shape))),
        );
        let outcome = self.build(|graph| {
            let condition = |values: &[Tensor]| {
                self.tensor(
                    callbacks
                        .catch(condition.call1((ids(values)?,)).and_then(|id| id.extract()))?,
                )
            };
            let body = |values: &[Tensor]| {
                self.tensors(
                    callbacks.catch(body.call1((ids(values)?,)).and_then(|ids| ids.extract()))?,
                )
            };
            ids(&bindings::while_loop(
                name,
                operands(graph, initial)?,
                invariants.as_deref(),
                condition,
                body,
            )?)
        });
        callbacks.raise(outcome)
    }

    fn gradients(&self, y: TensorId, xs: Vec<TensorId>) -> PyResult<Vec<Option<TensorId>>> {
        self.build(|_| {
            let found = gradients(&self.tensor(y)?, self.tensors(xs)?)?;
            found
                .iter()
                .map(|gradient| gradient.as_ref().map(bindings::place_of).transpose())
                .collect()
        })
    }

    fn new_slots(&self) -> OptimizerSlots {
        OptimizerSlots::default()
    }

    /// Each pair is a gradient and a variable.
    fn apply_gradients(
        &self,
        optimizer: &str,
        name: Option<&str>,
        settings: Vec<Input>,
        pairs: Vec<(TensorId, usize)>,
        step: Option<usize>,
        slots: &OptimizerSlots,
    ) -> PyResult<usize> {
        self.build(|graph| {
            let optimizer = bindings::optimizer(optimizer, &operands(graph, settings)?)?;
            let mut optimizer = bindings::sharing_slots(optimizer, &slots.0);
            if let Some(step) = step {
                optimizer = optimizer.global_step(&bindings::variable_at(graph, step)?);
            }
            let pair = |(gradient, variable)| {
                Ok((self.tensor(gradient)?, bindings::variable_at(graph, variable)?))
            };
            let pairs = pairs.into_iter().map(pair).collect::<Result<Vec<_>>>()?;
            let step = optimizer.apply_gradients(
                pairs.iter().map(|(gradient, variable)| (gradient.clone(), variable)),
            )?;
            bindings::index_of(&name.into_iter().fold(step, bindings::renamed))
        })
    }
}
