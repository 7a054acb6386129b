//! Source ops: constants, placeholders and ranges.

use super::{composite, failed, graph_of, node};
use crate::op::{Flow, Layout, Math, Op};
use crate::{DType, Data, Graph, Operand, Shape, Tensor};

/// A constant. [`Data`] describes how its dtype is chosen.
#[track_caller]
pub fn constant(value: impl Data) -> Tensor {
    Operand::from(value).into_tensor("Const", None)
}

/// A constant of the given dtype.
#[track_caller]
pub fn constant_as(value: impl Data, dtype: DType) -> Tensor {
    Operand::from(value).into_tensor("Const", Some(dtype))
}

/// A constant of the given dtype and shape. If there are too few values, the last value repeats.
#[track_caller]
pub fn constant_shaped(value: impl Data, dtype: DType, shape: impl Into<Shape>) -> Tensor {
    match value
        .literal()
        .and_then(|literal| literal.array.converted(dtype)?.padded_to(&shape.into()))
    {
        Ok(array) => constant(array),
        Err(error) => failed(&Graph::current(), error),
    }
}

/// A tensor that must be fed. Its shape may contain [`ANY`](crate::ANY), or be [`Shape::UNKNOWN`].
#[track_caller]
pub fn placeholder(dtype: DType, shape: impl Into<Shape>) -> Tensor {
    node!(Op::Placeholder { dtype, shape: shape.into() })
}

/// A tensor that may be fed, and is `default` otherwise.
#[track_caller]
pub fn placeholder_with_default(default: impl Into<Operand>, shape: impl Into<Shape>) -> Tensor {
    node!(Flow::PlaceholderWithDefault { shape: shape.into() }, default)
}

/// A tensor of this shape, filled with the scalar `value`.
#[track_caller]
pub fn fill(shape: impl Into<Operand>, value: impl Into<Operand>) -> Tensor {
    node!(Layout::Fill, shape, value)
}

/// Float32 zeros. For another dtype, use [`fill`].
#[track_caller]
pub fn zeros(shape: impl Into<Operand>) -> Tensor {
    filled("zeros", shape.into(), 0.0)
}

/// Float32 ones. For another dtype, use [`fill`].
#[track_caller]
pub fn ones(shape: impl Into<Operand>) -> Tensor {
    filled("ones", shape.into(), 1.0)
}

#[track_caller]
fn filled(name: &str, shape: Operand, value: f32) -> Tensor {
    /// A larger tensor is built with a Fill op at run time, so that the graph does not store its
    /// elements.
    const MAX_CONSTANT_ELEMENTS: usize = 1000;
    let listed = shape.literal().filter(|literal| literal.array.shape().len() == 1);
    let sizes = listed.and_then(|literal| literal.array.to_vec::<i64>().ok());
    let known =
        sizes.map(|sizes| Shape::new(sizes.into_iter().map(|size| usize::try_from(size).ok())));
    composite(&graph_of([&shape]), name, || {
        Ok(
            match known.filter(|shape| {
                shape.elements().is_some_and(|len| (1..=MAX_CONSTANT_ELEMENTS).contains(&len))
            }) {
                Some(shape) => constant_shaped(value, DType::F32, shape),
                None => {
                    let shape = shape.into_tensor("shape", None);
                    fill(shape, constant(value))
                }
            },
        )
    })
}

/// The numbers from `start` (inclusive) to `limit` (exclusive), in steps of `delta`.
#[track_caller]
pub fn range(
    start: impl Into<Operand>,
    limit: impl Into<Operand>,
    delta: impl Into<Operand>,
) -> Tensor {
    node!("range": Math::Range, start, limit, delta)
}
