//! Gradients of arithmetic, reductions and products.

use std::f64::consts::FRAC_2_SQRT_PI;
use std::iter;

use super::{Backward, Gradients, as_i32, reshape_like, wanted};
use crate::build::{add_op, node};
use crate::op::{Binary, Layout, Math, Reduce, Unary, reduced_axes};
use crate::shape::padded;
use crate::{Result, Tensor, dynamic_stitch, range};

pub(super) fn gradients(op: Math, node: &Backward) -> Result<Gradients> {
    let (g, x) = (&node.gradient_of(0), &node.inputs[0]);
    Ok(match op {
        Math::Unary(op) => wanted!(node; 0 => unary(op, x, &node.outputs[0], g)),
        Math::Binary(Binary::FloorDiv) => Vec::new(),
        Math::Binary(op) => {
            node.each(|input| unbroadcast_among(binary(op, input, node, g), input, &node.inputs))
        }
        Math::AddN => node.each(|_| g.clone()),
        Math::Cast { .. } => wanted!(node; 0 => g.cast(x.dtype()?)),
        Math::Select { broadcast: false } => {
            wanted!(node; 1 => x.select_rows(g, g.zeros_like()), 2 => x.select_rows(g.zeros_like(), g))
        }
        Math::Select { broadcast: true } => node.each(|input| {
            unbroadcast_among(
                if input == 1 { x.select(g, 0) } else { x.select(0, g) },
                input,
                &node.inputs,
            )
        }),
        Math::Reduce { kind, keep_dims } => wanted!(node; 0 => reduce(kind, keep_dims, node, g)?),
        Math::Cumsum { exclusive, reverse } => {
            wanted!(node; 0 => node!(Math::Cumsum { exclusive, reverse: !reverse }, g, &node.inputs[1]))
        }
        Math::MatMul { transpose_a, transpose_b, batched } => {
            matmul(node, g, [transpose_a, transpose_b], batched)
        }
        Math::Compare(_) | Math::Logical(_) | Math::Not | Math::Extreme { .. } | Math::Range => {
            Vec::new()
        }
    })
}

fn unary(op: Unary, x: &Tensor, y: &Tensor, g: &Tensor) -> Tensor {
    match op {
        Unary::Neg => -g,
        Unary::Abs => g * x.sign(),
        Unary::Sign | Unary::Floor => g.zeros_like(),
        Unary::Sin => g * x.cos(),
        Unary::Cos => -g * x.sin(),
        Unary::Erf => g * FRAC_2_SQRT_PI * (-x.square()).exp(),
        Unary::Softplus => g * x.sigmoid(),
        Unary::Square => g * (x * 2),
        Unary::Exp => g * y,
        Unary::Log => g / x,
        Unary::Log1p => g / (x + 1),
        Unary::Relu => node!(Binary::ReluGrad, g, y),
        Unary::Sqrt => node!(Binary::SqrtGrad, y, g),
        Unary::Rsqrt => node!(Binary::RsqrtGrad, y, g),
        Unary::Reciprocal => node!(Binary::ReciprocalGrad, y, g),
        Unary::Tanh => node!(Binary::TanhGrad, y, g),
        Unary::Sigmoid => node!(Binary::SigmoidGrad, y, g),
    }
}

/// The gradient of one input of z = op(x, y), still in the shape of z.
fn binary(op: Binary, input: usize, node: &Backward, g: &Tensor) -> Tensor {
    use Binary::*;
    let (x, y, z) = (&node.inputs[0], &node.inputs[1], &node.outputs[0]);
    match (op, input) {
        (Add | AddV2, _) | (Sub | FloorMod, 0) => g.clone(),
        (Sub, _) => -g,
        (Mul, 0) => g * y,
        (Mul, _) => g * x,
        (RealDiv, 0) => g / y,
        (RealDiv, _) => g * (-z / y),
        (FloorDiv, _) | (ReluGrad, 1) => g.zeros_like(),
        (FloorMod, _) => g * -x.floor_div(y),
        (Pow, 0) => g * y * x.pow(y - 1),
        (Pow, _) => g * z * x.greater(0).select(x, 1).log(),
        (Maximum, 0) => x.greater_equal(y).select(g, 0),
        (Maximum, _) => x.greater_equal(y).select(0, g),
        (Minimum, 0) => x.less_equal(y).select(g, 0),
        (Minimum, _) => x.less_equal(y).select(0, g),
        (SquaredDifference, 0) => g * 2 * (x - y),
        (SquaredDifference, _) => g * 2 * (y - x),
        (ReluGrad, _) | (SoftplusGrad, 0) => node!(op, g, y),
        (SoftplusGrad, _) => g * z * (-y).sigmoid(),
        // For these ops, x is the output of the original function, and y is the gradient, in which
        // the op is linear.
        (SqrtGrad | RsqrtGrad | ReciprocalGrad | TanhGrad | SigmoidGrad, 1) => node!(op, x, g),
        (SqrtGrad, _) => g * (-z / x),
        (RsqrtGrad, _) => g * y * x.square() * -1.5,
        (ReciprocalGrad | TanhGrad, _) => g * y * x * -2,
        (SigmoidGrad, _) => g * y * (1 - x * 2),
    }
}

/// Like [`unbroadcast`], but adds no node if the static shapes show that this input was not
/// broadcast.
fn unbroadcast_among(gradient: Tensor, input: usize, inputs: &[Tensor]) -> Tensor {
    let own = inputs[input].known_shape();
    let leaves_alone = |other: &Tensor| match (own.dims(), other.known_shape().dims()) {
        (_, Some([])) => true,
        (Some(own), Some(other)) if other.len() <= own.len() => {
            iter::zip(own, padded(other, own.len()))
                .all(|(own, other)| other == Some(1) || own.is_some_and(|size| size != 1))
        }
        _ => false,
    };
    let unstretched =
        inputs.iter().enumerate().all(|(position, other)| position == input || leaves_alone(other));
    if unstretched { gradient } else { unbroadcast(gradient, &inputs[input]) }
}

/// Sums `gradient` over the axes along which `x` was broadcast.
pub(super) fn unbroadcast(gradient: Tensor, x: &Tensor) -> Tensor {
    let (own, stretched) = (x.known_shape(), gradient.known_shape());
    let summed = match (own.sizes().and(own.dims()), stretched.dims()) {
        (Some([]), None) => return gradient.sum(),
        (Some(own), Some(stretched)) => {
            let added = stretched.len().saturating_sub(own.len());
            let pairs = iter::zip(padded(own, stretched.len()), stretched).enumerate();
            let axes = pairs
                .filter(|&(axis, (own, &size))| axis < added || (own == Some(1) && size != own));
            let axes: Vec<usize> = axes.map(|(axis, _)| axis).collect();
            if axes.is_empty() { gradient } else { gradient.sum_along(axes) }
        }
        _ => {
            let shapes = vec![x.dynamic_shape().into(), gradient.dynamic_shape().into()];
            gradient.sum_along(add_op(Layout::BroadcastGradientArgs.into(), shapes).output(0))
        }
    };
    reshape_like(summed, x)
}

/// A reduction's result, or its gradient, with the reduced axes put back at size 1.
fn with_kept_axes(reduced: &Tensor, x: &Tensor, axes: &Tensor) -> Result<Tensor> {
    let known = axes.spec().and_then(|axes| axes.known_ints());
    Ok(match (x.known_shape().rank(), known) {
        _ if reduced.known_shape().rank() == Some(0) => reduced.clone(),
        (Some(rank), Some(axes)) => {
            let marked = (0..rank).zip(reduced_axes(&axes, rank)?).filter(|&(_, marked)| marked);
            marked.fold(reduced.clone(), |kept, (axis, _)| kept.expand_dims(axis))
        }
        _ => {
            let (rank, axes) = (x.rank(), as_i32(axes).reshape([-1]));
            let sizes =
                [(range(0, &rank, 1), x.dynamic_shape()), (&axes % &rank, axes.ones_like())];
            reduced.reshape(dynamic_stitch(sizes))
        }
    })
}

fn reduce(kind: Reduce, keep_dims: bool, node: &Backward, g: &Tensor) -> Result<Tensor> {
    let (x, axes, y) = (&node.inputs[0], &node.inputs[1], &node.outputs[0]);
    let kept = |reduced: &Tensor| {
        if keep_dims { Ok(reduced.clone()) } else { with_kept_axes(reduced, x, axes) }
    };
    let (g, dtype) = (kept(g)?, x.dtype()?);
    Ok(match kind {
        Reduce::Sum => g.broadcast_to(x.dynamic_shape()),
        Reduce::Mean => {
            let share = match (x.known_shape().elements(), y.known_shape().elements()) {
                (Some(inputs), Some(outputs)) => g / (inputs / outputs.max(1)),
                _ => g / x.size().floor_div(y.size().maximum(1)).cast(dtype),
            };
            share.broadcast_to(x.dynamic_shape())
        }
        Reduce::Max | Reduce::Min => {
            let chosen = x.equal(kept(y)?).cast(dtype);
            &chosen / chosen.sum_keep_dims(axes) * g
        }
        Reduce::Prod => g * product_of_the_others(x, axes)?,
    })
}

/// The gradient of a product. Zeros are excluded from the division. If exactly one other factor is
/// zero, that factor is multiplied in rather than replaced by a constant, so that the second
/// derivative is correct too.
fn product_of_the_others(x: &Tensor, axes: &Tensor) -> Result<Tensor> {
    let is_zero = x.equal(0);
    let of_the_others = |terms: Tensor| terms.sum_keep_dims(axes) - terms;
    let (count, zero) =
        (of_the_others(is_zero.cast(x.dtype()?)), of_the_others(is_zero.select(x, 0)));
    let nonzero = is_zero.select(1, x);
    Ok(nonzero.prod_keep_dims(axes) / nonzero
        * count.equal(0).select(1, count.equal(1).select(zero, 0)))
}

fn matmul(node: &Backward, g: &Tensor, [flip_a, flip_b]: [bool; 2], batched: bool) -> Gradients {
    let (a, b) = (&node.inputs[0], &node.inputs[1]);
    let product = |left: &Tensor, transpose_a, right: &Tensor, transpose_b| node!("MatMul": Math::MatMul { transpose_a, transpose_b, batched }, left, right);
    node.each(|input| {
        let gradient = match input {
            0 if flip_a => product(b, flip_b, g, true),
            0 => product(g, false, b, !flip_b),
            _ if flip_b => product(g, true, a, flip_a),
            _ => product(a, !flip_a, g, false),
        };
        if batched { unbroadcast(gradient, &node.inputs[input]) } else { gradient }
    })
}
