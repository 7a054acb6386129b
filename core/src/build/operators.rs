//! Rust's operators on tensors and variables.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Rem, Sub};

use super::{composite, graph_of, node};
use crate::op::{Binary, Logical, Math, Unary};
use crate::{DType, Operand, Tensor, Variable};

/// The dtype of the first operand that is a tensor.
fn dtype(x: &Operand, y: &Operand) -> Option<DType> {
    Some(x.tensor().or(y.tensor())?.spec()?.dtype)
}

#[track_caller]
pub(crate) fn add(x: Operand, y: Operand) -> Tensor {
    let op = if dtype(&x, &y) == Some(DType::String) { Binary::Add } else { Binary::AddV2 };
    node!("add": op, x, y)
}

#[track_caller]
pub(crate) fn divide(x: Operand, y: Operand) -> Tensor {
    let same_type = |dtype| {
        [&x, &y]
            .iter()
            .all(|side| side.tensor().and_then(Tensor::spec).is_none_or(|spec| spec.dtype == dtype))
    };
    let Some(integers) = dtype(&x, &y).filter(|&dtype| dtype.is_integer() && same_type(dtype))
    else {
        return node!("truediv": Binary::RealDiv, x, y);
    };
    composite(&graph_of([&x, &y]), "truediv", || {
        let [x, y] = [(x, "x"), (y, "y")]
            .map(|(side, name)| side.into_tensor(name, Some(integers)).cast(DType::F64));
        Ok(node!(Binary::RealDiv, x, y))
    })
}

/// `Trait::method(x, y) = body, [literal types that may stand on the left];`
macro_rules! binary {
    ($($trait:ident::$method:ident($x:ident, $y:ident) = $body:expr, [$($literal:ty),*];)*) => {$(
        binary!(@each $trait::$method($x, $y) = $body, [Tensor, &Tensor, Variable, &Variable]);
        $(binary!(@left $trait::$method($x, $y) = $body, $literal, [Tensor, &Tensor, Variable, &Variable]);)*
    )*};
    (@each $trait:ident::$method:ident($x:ident, $y:ident) = $body:expr, [$($left:ty),*]) => {$(
        binary!(@impl [R: Into<Operand>] $left, R, $trait::$method($x, $y) = $body);
    )*};
    (@left $trait:ident::$method:ident($x:ident, $y:ident) = $body:expr, $left:ty, [$($right:ty),*]) => {$(
        binary!(@impl [] $left, $right, $trait::$method($x, $y) = $body);
    )*};
    (@impl [$($generics:tt)*] $left:ty, $right:ty, $trait:ident::$method:ident($x:ident, $y:ident) = $body:expr) => {
        impl<$($generics)*> $trait<$right> for $left {
            type Output = Tensor;

            #[track_caller]
            fn $method(self, other: $right) -> Tensor {
                let ($x, $y): (Operand, Operand) = (self.into(), other.into());
                $body
            }
        }
    };
}

// Only one float type and one integer type may be on the left, so that `2.0 * &x` needs no type
// annotation.
binary! {
    Add::add(x, y) = add(x, y), [f64, i32];
    Sub::sub(x, y) = node!("sub": Binary::Sub, x, y), [f64, i32];
    Mul::mul(x, y) = node!("mul": Binary::Mul, x, y), [f64, i32];
    Div::div(x, y) = divide(x, y), [f64, i32];
    Rem::rem(x, y) = node!("mod": Binary::FloorMod, x, y), [f64, i32];
    BitAnd::bitand(x, y) = node!("and": Logical::LogicalAnd, x, y), [];
    BitOr::bitor(x, y) = node!("or": Logical::LogicalOr, x, y), [];
}

macro_rules! unary {
    ($trait:ident::$method:ident = $op:expr, [$($type:ty),*]) => {$(
        impl $trait for $type {
            type Output = Tensor;

            #[track_caller]
            fn $method(self) -> Tensor {
                node!($op, self)
            }
        }
    )*};
}

unary!(Neg::neg = Unary::Neg, [Tensor, &Tensor, Variable, &Variable]);
unary!(Not::not = Math::Not, [Tensor, &Tensor, Variable, &Variable]);
