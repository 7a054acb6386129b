//! Limits the size of a training step.

use std::panic::Location;

use super::update::converted;
use crate::{DType, Operand, Result, Tensor, add_n};

/// Scales all the tensors by one factor, so that together their Euclidean norm is at most `limit`.
/// Also returns their norm before that, as float32.
///
/// If the norm is not finite, every result is NaN. [`Optimizer::clip_norm`](crate::Optimizer::clip_norm)
/// does this to a step's gradients.
#[track_caller]
pub fn clip_by_global_norm(
    tensors: &[Tensor],
    limit: impl Into<Operand>,
) -> Result<(Vec<Tensor>, Tensor)> {
    let graph = tensors.first().map_or_else(crate::Graph::current, |first| first.graph().clone());
    let _scope = graph.enter_composite("clip_by_global_norm", Location::caller());
    let limit = limit.into();
    if let Some(literal) = limit.literal() {
        let limit: f64 = literal.array.scalar()?;
        crate::error::require!(limit > 0.0, "a norm's limit must be positive, but is {limit}");
    }
    let limit = converted(&limit.into_tensor("limit", Some(DType::F64)), DType::F64)?;
    // The square of an exploding gradient would overflow float32.
    let squares = tensors.iter().map(|x| Ok(converted(x, DType::F64)?.square().sum()));
    let norm = add_n(squares.collect::<Result<Vec<_>>>()?).sqrt().named("global_norm");
    let factor = norm.less(f64::INFINITY).select((limit / &norm).minimum(1), f64::NAN);
    let scaled = tensors.iter().map(|x| (x * converted(&factor, x.dtype()?)?).check());
    Ok((scaled.collect::<Result<_>>()?, norm.cast(DType::F32)))
}
