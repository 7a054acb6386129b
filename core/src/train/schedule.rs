//! Learning rates that change with the step. Each is a float32 scalar.
//!
//! ```
//! use scopeboard_core::*;
//!
//! let step = global_step();
//! let rate = schedule::warmup(schedule::cosine(1e-3, &step, 1000, 1e-4), &step, 100);
//! # let loss = variable(1.0).square();
//! let train = Optimizer::adamw(&rate, 0.01).global_step(&step).minimize(&loss)?;
//! assert_eq!(Session::new().feed(&step, 5000).run(&rate)?, 1e-4_f32);
//! # Ok::<(), scopeboard_core::Error>(())
//! ```

use std::f64::consts::PI;

use super::update::converted;
use crate::build::composite;
use crate::error::require;
use crate::{DType, Operand, Result, Tensor, constant_as};

/// `rate`, multiplied by `factor` in the course of every `steps` steps.
#[track_caller]
pub fn exponential(rate: impl Into<Operand>, step: &Tensor, steps: usize, factor: f64) -> Tensor {
    composite(step.graph(), "ExponentialDecay", || {
        require!(factor >= 0.0, "a schedule's factor must be 0 or more, but is {factor}");
        Ok(float(rate)? * constant_as(factor, DType::F32).pow(progress(step, steps)?))
    })
}

/// Falls from `rate` to `end` along half a cosine in `steps` steps, and stays there.
#[track_caller]
pub fn cosine(rate: impl Into<Operand>, step: &Tensor, steps: usize, end: f64) -> Tensor {
    composite(step.graph(), "CosineDecay", || {
        let left = ((progress(step, steps)?.minimum(1) * PI).cos() + 1) * 0.5;
        Ok((float(rate)? - end) * left + end)
    })
}

/// `rate` at first. Each change is a step, and the rate from that step on.
#[track_caller]
pub fn piecewise(rate: impl Into<Operand>, step: &Tensor, changes: &[(usize, f64)]) -> Tensor {
    composite(step.graph(), "PiecewiseConstant", || {
        require!(changes.is_sorted_by(|a, b| a.0 < b.0), "the steps of a schedule must increase");
        let change = |rate, &(from, next): &(usize, f64)| step.less(from).select(rate, next);
        Ok(changes.iter().fold(float(rate)?.identity(), change))
    })
}

/// Rises in a line to `rate`, which may be another schedule. Step 0 has `1 / steps` of it.
#[track_caller]
pub fn warmup(rate: impl Into<Operand>, step: &Tensor, steps: usize) -> Tensor {
    composite(
        step.graph(),
        "Warmup",
        || Ok(float(rate)? * progress(&(step + 1), steps)?.minimum(1)),
    )
}

fn float(rate: impl Into<Operand>) -> Result<Tensor> {
    converted(&rate.into().into_tensor("learning_rate", Some(DType::F32)), DType::F32)
}

fn progress(step: &Tensor, steps: usize) -> Result<Tensor> {
    require!(steps > 0, "a schedule needs at least one step");
    Ok(converted(step, DType::F32)? / steps)
}
