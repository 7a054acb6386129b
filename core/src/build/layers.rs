//! Layers with weights.
//!
//! Each layer opens a [`variable_scope`](crate::variable_scope) of its name, so the page draws it as
//! one box, and [`Reuse`] shares its weights. The size of the input's last axis must be known.
//!
//! A `kernel` starts as [`Init::GlorotUniform`], an embedding as `Init::Normal(0.02)`, `gamma` at 1,
//! and `bias` and `beta` at 0. The two norms add 1e-5 to the variance, which is the biased one.
//!
//! ```
//! use scopeboard_core::*;
//!
//! let x = placeholder(DType::F32, [ANY, 784]);
//! let hidden = layers::dense("hidden", &x, 100).relu();
//! let logits = layers::dense("output", &layers::layer_norm("norm", &hidden), 10);
//! assert_eq!(logits.shape()?.to_string(), "(?, 10)");
//! assert_eq!(trainable_variables()[0].name()?, "hidden/kernel:0");
//! # Ok::<(), scopeboard_core::Error>(())
//! ```

use std::panic::Location;

use super::shared::enter_variable_scope;
use super::{assert_none, concat, cond_many, control_dependencies, failed, get_variable, range};
use crate::error::{invalid, require};
use crate::{DType, Init, Operand, Padding, Result, Reuse, Size2, Tensor, Variable, s};

/// The share of a moving average that each training step of [`batch_norm`] replaces.
const BATCH_NORM_UPDATE: f64 = 0.01;
/// Added to a variance before its root is taken.
const EPSILON: f64 = 1e-5;

/// `x * kernel + bias` along the last axis, for an input of any rank.
#[track_caller]
pub fn dense(name: &str, x: &Tensor, units: usize) -> Tensor {
    layer(name, x, || {
        let (inputs, dtype) = (channels(x)?, x.dtype()?);
        let kernel = get_variable("kernel", dtype, [inputs, units], Init::GlorotUniform);
        let bias = get_variable("bias", dtype, [units], Init::Constant(0.0));
        if x.shape()?.rank() == Some(2) {
            return Ok(x.matmul(kernel).bias_add(bias));
        }
        // One large product is faster than a batch of them, above all for the kernel's gradient.
        let rows = x.reshape([-1, inputs as i64]).matmul(kernel).bias_add(bias);
        Ok(rows.reshape(with_last_axes(x, 1, &[units])))
    })
}

/// A [convolution](Tensor::conv2d) with the weights `kernel`, plus `bias`.
#[track_caller]
pub fn conv2d(
    name: &str,
    x: &Tensor,
    filters: usize,
    size: impl Into<Size2>,
    strides: impl Into<Size2>,
    padding: Padding,
) -> Tensor {
    layer(name, x, || {
        let ([height, width], dtype) = (size.into().0, x.dtype()?);
        let kernel = get_variable(
            "kernel",
            dtype,
            [height, width, channels(x)?, filters],
            Init::GlorotUniform,
        );
        let bias = get_variable("bias", dtype, [filters], Init::Constant(0.0));
        Ok(x.conv2d(kernel, strides, padding).bias_add(bias))
    })
}

/// For each of `ids`, which are below `count`, its row of `width` in the float32 table `embeddings`.
#[track_caller]
pub fn embedding(name: &str, ids: &Tensor, count: usize, width: usize) -> Tensor {
    layer(name, ids, || {
        Ok(get_variable("embeddings", DType::F32, [count, width], Init::Normal(0.02))
            .gather(ids, 0))
    })
}

/// Gives the last axis mean 0 and variance 1, then multiplies by `gamma` and adds `beta`.
#[track_caller]
pub fn layer_norm(name: &str, x: &Tensor) -> Tensor {
    layer(name, x, || {
        let centred = x - x.mean_keep_dims(-1);
        Ok(rescale(&centred, &centred.square().mean_keep_dims(-1), scale_and_shift(x)?))
    })
}

/// Like [`layer_norm`], but over all axes except the last.
///
/// While the boolean `training` is true, it uses the batch's mean and variance, and each run of the
/// result moves `moving_mean` and `moving_variance` 1% of the way to them. Otherwise it uses those.
/// An empty batch moves nothing. If `training` is a tensor, the layer has a [`cond`](crate::cond),
/// which needs soft placement on a GPU.
#[track_caller]
pub fn batch_norm(name: &str, x: &Tensor, training: impl Into<Operand>) -> Tensor {
    layer(name, x, || {
        let (channels, dtype, weights) = (channels(x)?, x.dtype()?, scale_and_shift(x)?);
        let averages = [("moving_mean", 0.0), ("moving_variance", 1.0)].map(|(name, start)| {
            get_variable(name, dtype, [channels], Init::Constant(start)).trainable(false)
        });
        let of_batch = || {
            let rows = x.reshape([-1, channels as i64]);
            let mean = rows.mean_along(0);
            let moments = [mean.clone(), rows.squared_difference(&mean).mean_along(0)];
            let has_rows = rows.size().greater(0);
            let updates = [0, 1].map(|k| {
                let change = (&moments[k] - &averages[k]) * BATCH_NORM_UPDATE;
                averages[k].assign_add(has_rows.select(change, 0))
            });
            control_dependencies(updates, || moments.map(|moment| moment.identity()))
        };
        let training = training.into();
        let known = training.literal().map(|literal| literal.array.clone());
        let training = training.into_tensor("training", None);
        let (kind, shape) = (training.dtype()?, training.shape()?);
        require!(
            kind == DType::Bool && shape.admits(&[]),
            "`training` must be one bool, but is {kind} of shape {shape}"
        );
        let stored = || averages.each_ref().map(Variable::read_value);
        let [mean, variance] = match known.map(|value| value.values()[0]) {
            Some(true) => of_batch(),
            Some(false) => stored(),
            None => cond_many(training, of_batch, stored),
        };
        Ok(rescale(&(x - mean), &variance, weights))
    })
}

/// Multi-head attention, with the dense layers `query`, `key`, `value` and `output`.
///
/// `x` and `memory` have the axes (batch, position, width), and are the same tensor for
/// self-attention. `heads` must divide the width of `x`, which the result keeps. With `causal`, no
/// position sees a later one. The last positions of `x` and `memory` are then the same, so `memory`
/// must not be shorter. A batch of 1 is broadcast against the other's batch.
#[track_caller]
pub fn attention(name: &str, x: &Tensor, memory: &Tensor, heads: usize, causal: bool) -> Tensor {
    layer(name, x, || {
        x.shape()?.with_rank::<3>("the input")?;
        memory.shape()?.with_rank::<3>("the memory")?;
        let width = channels(x)?;
        require!(heads > 0 && width % heads == 0, "{heads} heads do not divide the width {width}");
        let by_head = |name, x: &Tensor| {
            dense(name, x, width)
                .reshape(with_last_axes(x, 1, &[heads, width / heads]))
                .permute([0, 2, 1, 3])
        };
        let queries = by_head("query", x) * (heads as f64 / width as f64).sqrt();
        let mut scores = queries.matmul_transposed(by_head("key", memory), [false, true]);
        if causal {
            scores = scores + later_positions(x, memory).cast(x.dtype()?) * -1e30;
        }
        let mixed = scores.softmax().matmul(by_head("value", memory)).permute([0, 2, 1, 3]);
        Ok(dense("output", &mixed.reshape(with_last_axes(&mixed, 2, &[width])), width))
    })
}

/// For each position of `x`, which positions of `memory` come after it.
fn later_positions(x: &Tensor, memory: &Tensor) -> Tensor {
    let [own, seen] = [x, memory].map(|x| x.dynamic_shape().at(s![1]));
    let rule = "causal attention needs a memory at least as long as its input, but the lengths are";
    let message = [rule.into(), (&seen).into(), "and".into(), (&own).into()];
    control_dependencies([assert_none(&seen.less(&own), message)], || {
        range(-seen, 0, 1).greater(range(-own, 0, 1).expand_dims(1))
    })
}

#[track_caller]
fn layer(name: &str, input: &Tensor, build: impl FnOnce() -> Result<Tensor>) -> Tensor {
    let graph = input.graph();
    let _caller = graph.attribute_to(Location::caller());
    enter_variable_scope(graph, name, Reuse::Inherit, || {
        build().unwrap_or_else(|error| failed(graph, error))
    })
}

/// The size of the last axis of a layer's input.
fn channels(x: &Tensor) -> Result<usize> {
    let (shape, dtype) = (x.shape()?, x.dtype()?);
    require!(dtype.is_float(), "a layer needs floats, but its input '{}' is {dtype}", x.name()?);
    shape.dim(-1).ok_or_else(|| {
        invalid!("a layer needs the size of its input's last axis, but the shape is {shape}")
    })
}

/// The shape of `x`, with `sizes` in place of its last `count` axes.
fn with_last_axes(x: &Tensor, count: i64, sizes: &[usize]) -> Tensor {
    concat([Operand::from(x.dynamic_shape().at(s![..-count])), sizes.into()], 0)
}

/// The variables `gamma` and `beta`.
fn scale_and_shift(x: &Tensor) -> Result<[Variable; 2]> {
    let (channels, dtype) = (channels(x)?, x.dtype()?);
    Ok([("gamma", 1.0), ("beta", 0.0)]
        .map(|(name, start)| get_variable(name, dtype, [channels], Init::Constant(start))))
}

fn rescale(centred: &Tensor, variance: &Tensor, [gamma, beta]: [Variable; 2]) -> Tensor {
    (centred * (variance + EPSILON).rsqrt() * gamma).bias_add(beta)
}
