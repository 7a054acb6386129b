//! Limits the size of a training step.

use std::panic::Location;

use super::update::converted;
use crate::{DType, Operand, Result, Tensor, add_n, stack};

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
    let dtypes = tensors.iter().map(Tensor::dtype).collect::<Result<Vec<_>>>()?;
    let dtype = if dtypes.contains(&DType::F64) { DType::F64 } else { DType::F32 };
    let limit = converted(&limit.into_tensor("limit", Some(dtype)), dtype)?;
    let alike = tensors.iter().map(|x| converted(x, dtype)).collect::<Result<Vec<_>>>()?;
    // The square of an exploding gradient would overflow, so the largest element is the unit.
    let largest = stack(alike.iter().map(|x| x.abs().max()), 0).max().stop_gradient();
    let (unit, is_finite) = (largest.maximum(1e-30), largest.less(f64::INFINITY));
    let in_units = add_n(alike.iter().map(|x| (x / &unit).square().sum())).sqrt();
    let norm = is_finite.select(&in_units * &unit, &largest).named("global_norm");
    let factor = is_finite.select((limit / unit / in_units).minimum(1), f64::NAN);
    let scaled = tensors.iter().map(|x| (x * converted(&factor, x.dtype()?)?).check());
    Ok((scaled.collect::<Result<_>>()?, converted(&norm, DType::F32)?))
}
