//! Limits the size of a training step.

use std::panic::Location;

use super::scaled_gradient;
use super::settings::check_setting;
use super::update::converted;
use crate::build::assert_none;
use crate::{DType, Operand, Result, Tensor, add_n, constant, control_dependencies, stack};

/// Scales all the tensors by one factor, so that together their Euclidean norm is at most `limit`.
/// Also returns their norm before that, as float32.
///
/// If the norm is not finite, the results are NaN. [`Optimizer::clip_norm`](crate::Optimizer::clip_norm)
/// does this to a step's gradients.
#[track_caller]
pub fn clip_by_global_norm(
    tensors: &[Tensor],
    limit: impl Into<Operand>,
) -> Result<(Vec<Tensor>, Tensor)> {
    let graph = tensors.first().map_or_else(crate::Graph::current, |first| first.graph().clone());
    let caller = Location::caller();
    let _scope = graph.enter_composite("clip_by_global_norm", caller);
    let limit = limit.into();
    check_setting("clip_norm", &limit).map_err(|error| error.called_from(Some(caller)))?;
    if tensors.is_empty() {
        return Ok((Vec::new(), constant(0.0)));
    }
    let dtypes = tensors.iter().map(Tensor::dtype).collect::<Result<Vec<_>>>()?;
    let dtype = if dtypes.contains(&DType::F64) { DType::F64 } else { DType::F32 };
    let is_checked = limit.literal().is_some();
    let mut limit = converted(&limit.into_tensor("limit", Some(dtype)), dtype)?;
    if !is_checked {
        let message = ["the setting clip_norm must be positive, but is".into(), (&limit).into()];
        limit =
            control_dependencies([assert_none(&!limit.greater(0), message)], || limit.identity());
    }
    let alike = tensors.iter().map(|x| converted(x, dtype)).collect::<Result<Vec<_>>>()?;
    // The square of an exploding gradient would overflow, so the largest element is the unit.
    let largest = stack(alike.iter().map(|x| x.abs().max()), 0).max().stop_gradient();
    let (unit, is_finite) = (largest.maximum(1e-30), largest.less(f64::INFINITY));
    let in_units = add_n(alike.iter().map(|x| (x / &unit).square().sum())).sqrt();
    let norm = is_finite.select(&in_units * &unit, &largest).named("global_norm");
    let factor = is_finite.select((limit / unit / in_units).minimum(1), f64::NAN);
    let scaled = tensors.iter().map(|x| scaled_gradient(x, &converted(&factor, x.dtype()?)?));
    Ok((scaled.collect::<Result<_>>()?, converted(&norm, DType::F32)?))
}
