//! What an op takes as an input.

use crate::array::{Literal, ToLiteral};
use crate::graph::Input;
use crate::op::Op;
use crate::{DType, Data, Operation, Result, Tensor, Variable};

/// An input of an op: a [`Tensor`], a [`Variable`], or [`Data`], which becomes a constant.
///
/// Functions take `impl Into<Operand>`, so you need to name this type only to mix those kinds in
/// one list: `stack([Operand::from(&batch), 10.into()], 0)`.
#[derive(Clone, Debug)]
pub struct Operand(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Tensor(Tensor),
    Reference(Tensor),
    Literal(Result<Literal>),
}

impl Operand {
    /// A variable, read when its consumer runs.
    pub(crate) fn reference(variable: &Tensor) -> Self {
        Self(Kind::Reference(variable.clone()))
    }

    pub(crate) fn of_literal(literal: Literal) -> Self {
        Self(Kind::Literal(Ok(literal)))
    }

    pub(crate) fn tensor(&self) -> Option<&Tensor> {
        match &self.0 {
            Kind::Tensor(tensor) | Kind::Reference(tensor) => Some(tensor),
            Kind::Literal(_) => None,
        }
    }

    pub(crate) fn literal(&self) -> Option<&Literal> {
        match &self.0 {
            Kind::Literal(literal) => literal.as_ref().ok(),
            _ => None,
        }
    }

    pub(super) fn operation(&self) -> Option<&Operation> {
        self.tensor().map(Tensor::operation)
    }

    pub(super) fn to_input(&self) -> Result<Input> {
        match &self.0 {
            Kind::Tensor(tensor) => tensor.id().map(Input::Tensor),
            Kind::Reference(tensor) => tensor.id().map(Input::Reference),
            Kind::Literal(literal) => literal.clone().map(Input::Literal),
        }
    }

    /// The dtype to use when the context does not require a specific dtype.
    pub(crate) fn dtype(&self) -> Result<DType> {
        match &self.0 {
            Kind::Tensor(tensor) | Kind::Reference(tensor) => tensor.dtype(),
            Kind::Literal(literal) => Ok(literal.as_ref().map_err(Clone::clone)?.default_dtype()),
        }
    }

    /// The tensor itself, or a new constant called `name`, of `dtype` if one is given.
    #[track_caller]
    pub(crate) fn into_tensor(self, name: &str, dtype: Option<DType>) -> Tensor {
        let value = match self.0 {
            Kind::Tensor(tensor) | Kind::Reference(tensor) => return tensor,
            Kind::Literal(literal) => literal.and_then(|literal| {
                literal.array.converted(dtype.unwrap_or(literal.default_dtype()))
            }),
        };
        match value {
            Ok(value) => super::add_node(name, Op::Const { value }, Vec::new(), &[]).output(0),
            Err(error) => super::failed(&crate::Graph::current(), error),
        }
    }
}

impl<T: Data> From<T> for Operand {
    fn from(data: T) -> Self {
        Self(Kind::Literal(ToLiteral::literal(&data)))
    }
}

macro_rules! from_tensor {
    ($($type:ty),*) => {$(
        impl From<$type> for Operand {
            fn from(tensor: $type) -> Self {
                let tensor: &Tensor = &tensor;
                Self(Kind::Tensor(tensor.clone()))
            }
        }
    )*};
}

from_tensor!(Tensor, &Tensor, Variable, &Variable);
