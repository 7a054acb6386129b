//! The values that an optimizer's settings may have.

use crate::error::require;
use crate::{Operand, Result};

/// A setting must be a scalar. A number must also be in its range, outside which training gives NaN.
pub(super) fn check_setting(name: &str, setting: &Operand) -> Result<()> {
    let shape = match (setting.tensor(), setting.literal()) {
        (Some(tensor), _) => tensor.shape()?,
        (_, Some(literal)) => literal.array.static_shape(),
        _ => return Ok(()),
    };
    require!(shape.admits(&[]), "the setting {name} must be a scalar, but has shape {shape}");
    let Some(literal) = setting.literal() else { return Ok(()) };
    let value: f64 = literal.array.scalar()?;
    let (is_valid, rule) = match name {
        "beta1" | "beta2" => ((0.0..1.0).contains(&value), "in [0, 1)"),
        "decay" | "rho" => ((0.0..=1.0).contains(&value), "in [0, 1]"),
        "epsilon" | "weight_decay" => (value >= 0.0, "0 or more"),
        "clip_norm" => (value > 0.0, "positive"),
        _ => (value.is_finite(), "finite"),
    };
    require!(is_valid, "the setting {name} must be {rule}, but is {value}");
    Ok(())
}
