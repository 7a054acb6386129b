//! Handles to the outputs of nodes.

use std::fmt;

use super::failed;
use crate::graph::Output;
use crate::op::Spec;
use crate::{Array, DType, Graph, Operation, Result, Session, Shape};

/// One output of a node: a name, a dtype and a static shape, but no value. Cloning is cheap.
///
/// A tensor that could not be built carries the error and the source line that caused it, so `&w *
/// &x + &b` needs no `?`. The error propagates to every tensor built from this tensor. It is
/// returned when the tensor is [checked](Self::check), inspected, run or differentiated, or when
/// its graph is exported.
///
/// ```
/// use scopeboard_core::constant;
///
/// let sum = constant([1.0, 2.0]) + constant([2.0, 3.0]);
/// assert_eq!(sum.to_string(), r#"Tensor("add:0", shape=(2,), dtype=float32)"#);
///
/// let error = (sum + constant([1.0, 2.0, 3.0])).exp().check().unwrap_err();
/// assert!(error.to_string().contains("cannot broadcast: shapes (2,) and (3,)"));
/// ```
///
/// The operators are `+ - * /`, `%` (with the sign of the divisor) and `-`, and for booleans `& |
/// !`. They broadcast. `+` also joins strings, and `/` on integers gives float64.
#[derive(Clone)]
#[must_use = "building a tensor computes nothing until a session runs it"]
pub struct Tensor {
    pub(super) operation: Operation,
    pub(super) index: usize,
}

impl Tensor {
    /// Gives the node this name, in the current name scope, as Python's `name=` does.
    ///
    /// Helper nodes are renamed too: `(&x * 3).named("triple")` has the constant `triple/y`. A name
    /// that is already in use gets the next free suffix.
    #[track_caller]
    pub fn named(self, name: &str) -> Self {
        Self { operation: self.operation.named(name), index: self.index }
    }

    /// The tensor, or the error that it carries.
    pub fn check(self) -> Result<Self> {
        self.id()?;
        Ok(self)
    }

    /// The tensor's full name, such as `output/add:0`.
    pub fn name(&self) -> Result<String> {
        self.operation.read(|_, node| format!("{}:{}", node.name, self.index))
    }

    /// The type of the tensor's elements.
    pub fn dtype(&self) -> Result<DType> {
        self.operation.read(|_, node| node.outputs[self.index].dtype)
    }

    /// The tensor's static shape. [`dynamic_shape`](Self::dynamic_shape) gives the shape at run
    /// time.
    pub fn shape(&self) -> Result<Shape> {
        self.operation.read(|_, node| node.outputs[self.index].shape.clone())
    }

    /// Refines the static shape with `shape`. An incompatible shape is a build error.
    #[track_caller]
    pub fn with_shape(self, shape: impl Into<Shape>) -> Self {
        let shape = shape.into();
        let merged = self.shape().and_then(|known| {
            shape.check_limits()?;
            known.merge(&shape, "the tensor does not have the stated shape")
        });
        match merged.and_then(|merged| merged.check_limits().map(|()| merged)) {
            Ok(merged) => self.with_static_shape(merged),
            Err(error) => {
                let annotated =
                    self.operation.read(|_, node| error.clone().at(&node.name, node.op.name()));
                failed(self.graph(), annotated.unwrap_or(error))
            }
        }
    }

    /// The node that computes the tensor.
    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    /// The graph that the tensor belongs to.
    pub fn graph(&self) -> &Graph {
        self.operation.graph()
    }

    /// Computes the tensor in the default session, which [`Session::as_default`] sets.
    pub fn eval(&self) -> Result<Array> {
        Session::current()?.run(self)
    }

    pub(crate) fn new(graph: &Graph, output: Output) -> Self {
        Operation::new(graph, Ok(output.node)).output(output.index)
    }

    pub(crate) fn id(&self) -> Result<Output> {
        Ok(self.operation.id()?.output(self.index))
    }

    pub(crate) fn id_in(&self, graph: &Graph) -> Result<Output> {
        Ok(self.operation.id_in(graph)?.output(self.index))
    }

    /// The static information about the tensor, or `None` if it carries an error. The error is not
    /// marked as reported.
    pub(crate) fn spec(&self) -> Option<Spec> {
        let id = self.operation.outcome().as_ref().ok()?;
        Some(self.graph().lock().spec(id.output(self.index)).clone())
    }

    /// The static shape, or an unknown shape if the tensor carries an error.
    pub(crate) fn known_shape(&self) -> Shape {
        self.spec().map_or(Shape::UNKNOWN, |spec| spec.shape)
    }

    /// Replaces the static shape, unchecked.
    pub(crate) fn with_static_shape(self, shape: Shape) -> Self {
        if let Ok(id) = self.operation.outcome() {
            self.graph().lock().spec_mut(id.output(self.index)).shape = shape;
        }
        self
    }

    pub(crate) fn named_after_scope(self) -> Self {
        Self { operation: self.operation.named_after_scope(), index: self.index }
    }

    /// The name, shape and dtype, as TensorFlow prints them.
    pub(super) fn describe(
        &self,
        f: &mut fmt::Formatter<'_>,
        format: impl FnOnce(String, Shape, String) -> String,
    ) -> fmt::Result {
        let parts = || -> Result<_> {
            let suffix = if self.operation.read(|_, node| node.op.yields_reference())? {
                "_ref"
            } else {
                ""
            };
            Ok(format(self.name()?, self.shape()?, format!("{}{suffix}", self.dtype()?)))
        };
        f.write_str(&parts().unwrap_or_else(|error| format!("<failed: {error}>")))
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe(f, |name, shape, dtype| match shape.rank() {
            Some(_) => format!("Tensor(\"{name}\", shape={shape}, dtype={dtype})"),
            None => format!("Tensor(\"{name}\", dtype={dtype})"),
        })
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe(f, |name, shape, dtype| {
            format!("<tf.Tensor '{name}' shape={shape} dtype={dtype}>")
        })
    }
}

impl AsRef<Tensor> for Tensor {
    fn as_ref(&self) -> &Tensor {
        self
    }
}
