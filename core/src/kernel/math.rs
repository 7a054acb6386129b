//! Element-wise arithmetic, comparisons and selection.

use std::iter;

use super::elementwise::{
    BroadcastInput, Pairs, fold, map, map_in_place, map_widely, zip_in_place,
};
use super::view::BLOCK;
use super::{Call, product, rank, reduce};
use crate::array::{Number, Real, Stored, with_any, with_float, with_number};
use crate::error::require;
use crate::op::{Binary, Compare, Logical, Math, Unary, range_len, reduced_axes};
use crate::{Array, DType, Result};

pub(super) fn compute(op: Math, call: &mut Call) -> Result<Array> {
    let dtype = call.dtypes[0];
    match op {
        Math::Unary(op @ (Unary::Neg | Unary::Abs | Unary::Sign | Unary::Square | Unary::Relu)) => {
            with_number!(dtype, T => map(call, BLOCK, 1, &|block| exact::<T>(op, block)))
        }
        Math::Unary(op) => {
            with_float!(dtype, T => map(call, BLOCK, 8, &|block| real::<T>(op, block)))
        }
        Math::Binary(_) if dtype == DType::String => fold(call, &|left: &mut [Vec<u8>], right| {
            iter::zip(left, right).for_each(|(left, right)| left.extend(right));
        }),
        Math::Binary(op) => with_number!(dtype, T => binary::<T>(op, call)),
        Math::AddN => with_number!(dtype, T => binary::<T>(Binary::AddV2, call)),
        Math::Compare(op) => with_any!(call.inputs[0].dtype(), T => compare::<T>(op, call)),
        Math::Logical(Logical::LogicalAnd) => {
            fold::<bool>(call, &|xs, ys| zip_in_place(xs, ys, |x, y| x & y))
        }
        Math::Logical(Logical::LogicalOr) => {
            fold::<bool>(call, &|xs, ys| zip_in_place(xs, ys, |x, y| x | y))
        }
        Math::Not => map::<bool>(call, BLOCK, 1, &|xs| map_in_place(xs, |x| !x)),
        Math::Cast { to } => call.inputs[0].cast(to),
        Math::Select { broadcast } => with_any!(dtype, T => select::<T>(call, broadcast)),
        Math::Reduce { kind, .. } => {
            let reduced = reduced_axes(&call.inputs[1].ints(), call.inputs[0].shape().len())?;
            with_number!(dtype, T => reduce::reduce::<T>(kind, &reduced, call))
        }
        Math::Extreme { kind, .. } => rank::extreme(kind, call),
        Math::Cumsum { exclusive, reverse } => {
            with_number!(dtype, T => reduce::cumsum::<T>(call, exclusive, reverse))
        }
        Math::MatMul { transpose_a, transpose_b, .. } => {
            with_number!(dtype, T => product::matmul::<T>(call, [transpose_a, transpose_b]))
        }
        Math::Range => with_number!(dtype, T => range::<T>(call)),
    }
}

fn exact<T: Number>(op: Unary, xs: &mut [T]) {
    let sign = |x| {
        if x > T::ZERO {
            T::ONE
        } else if x < T::ZERO {
            T::ONE.negated()
        } else {
            x
        }
    };
    match op {
        Unary::Neg => map_in_place(xs, T::negated),
        Unary::Abs => map_in_place(xs, T::magnitude),
        Unary::Sign => map_in_place(xs, sign),
        Unary::Square => map_in_place(xs, |x| x.times(x)),
        Unary::Relu => map_in_place(xs, |x| x.larger(T::ZERO)),
        _ => unreachable!("{} takes only floats", op.name()),
    }
}

pub(super) fn real<T: Real>(op: Unary, xs: &mut [T]) {
    match op {
        Unary::Sqrt => map_in_place(xs, T::sqrt),
        Unary::Rsqrt => map_in_place(xs, |x| x.sqrt().recip()),
        Unary::Reciprocal => map_in_place(xs, T::recip),
        Unary::Exp => map_widely(xs, T::exponential),
        Unary::Log => map_in_place(xs, T::ln),
        Unary::Log1p => map_in_place(xs, T::ln_1p),
        Unary::Tanh => map_widely(xs, T::hyperbolic_tangent),
        Unary::Sigmoid => map_widely(
            xs,
            #[inline(always)]
            |x| (T::ONE + (-x).exponential()).recip(),
        ),
        Unary::Sin => map_in_place(xs, T::sin),
        Unary::Cos => map_in_place(xs, T::cos),
        Unary::Erf => map_widely(xs, T::error_function),
        Unary::Floor => map_in_place(xs, T::floor),
        Unary::Softplus => map_in_place(xs, |x| x.larger(T::ZERO) + (-x.abs()).exp().ln_1p()),
        Unary::Neg | Unary::Abs | Unary::Sign | Unary::Square | Unary::Relu => exact(op, xs),
    }
}

/// With one input, the leaky ReLU. With a gradient before that input, the ReLU's gradient.
pub(super) fn leaky_relu<T: Real>(alpha: f32, call: &mut Call) -> Result<Array> {
    let alpha = T::from_f64(alpha.into());
    let scaled = |value: T, x: T| if x > T::ZERO { value } else { value * alpha };
    match call.inputs.len() {
        1 => map(call, BLOCK, 1, &|xs| map_in_place(xs, |x| scaled(x, x))),
        _ => fold(call, &|gradients, xs| zip_in_place(gradients, xs, scaled)),
    }
}

pub(super) fn binary<T: Number>(op: Binary, call: &mut Call) -> Result<Array> {
    if T::DTYPE.is_integer() {
        let mut right = call.inputs[call.inputs.len() - 1].values::<T>().iter();
        match op {
            Binary::RealDiv | Binary::FloorDiv | Binary::FloorMod => {
                require!(right.all(|&y| y != T::ZERO), "Integer division by zero");
            }
            Binary::Pow => {
                require!(
                    right.all(|&y| y >= T::ZERO),
                    "an integer cannot be raised to a negative power"
                );
            }
            _ => {}
        }
    }
    // The left operand's buffer is updated in place, or copied whole, so the better one goes there.
    let fitness = |input: &Array| (input.len(), !input.is_shared());
    if let (Binary::AddV2 | Binary::Mul, [left, right]) = (op, &mut call.inputs[..])
        && fitness(right) > fitness(left)
    {
        std::mem::swap(left, right);
    }
    match (op, call.inputs.last().map(Array::values::<T>)) {
        // GELU and its gradient have these powers, which the math library takes 20 times as long for.
        (Binary::Pow, Some(&[power])) if power == T::from_i64(2) => {
            fold(call, &|xs: &mut [T], _| map_in_place(xs, |x| x.times(x)))
        }
        (Binary::Pow, Some(&[power])) if power == T::from_i64(3) => {
            fold(call, &|xs: &mut [T], _| map_in_place(xs, |x| x.times(x).times(x)))
        }
        _ => fold(call, &|xs: &mut [T], ys| combine(op, xs, ys)),
    }
}

/// Sets each `x` to `op(x, y)`.
pub(super) fn combine<T: Number>(op: Binary, xs: &mut [T], ys: &[T]) {
    zip_with(op, (xs, ys));
}

pub(super) fn zip_with<T: Number>(op: Binary, pairs: impl Pairs<T>) {
    let half = T::from_f64(0.5);
    match op {
        Binary::Add | Binary::AddV2 => pairs.apply(T::plus),
        Binary::Sub => pairs.apply(T::minus),
        Binary::Mul => pairs.apply(T::times),
        Binary::RealDiv => pairs.apply(T::over),
        Binary::FloorDiv => pairs.apply(T::floor_over),
        Binary::FloorMod => pairs.apply(T::floor_remainder),
        Binary::Pow => pairs.apply(T::power),
        Binary::Maximum => pairs.apply(T::larger),
        Binary::Minimum => pairs.apply(T::smaller),
        Binary::SquaredDifference => pairs.apply(|x, y| x.minus(y).times(x.minus(y))),
        Binary::ReluGrad => pairs.apply(|dy, x| if x > T::ZERO { dy } else { T::ZERO }),
        Binary::SoftplusGrad => {
            pairs.apply(|dy, x| dy.over(T::from_f64(1.0 + (-x.as_f64()).exp())))
        }
        Binary::SqrtGrad => pairs.apply(|y, dy| dy.times(half).over(y)),
        Binary::RsqrtGrad => {
            pairs.apply(|y, dy| dy.times(half.negated()).times(y).times(y.times(y)))
        }
        Binary::ReciprocalGrad => pairs.apply(|y, dy| dy.negated().times(y).times(y)),
        Binary::TanhGrad => pairs.apply(|y, dy| dy.times(T::ONE.minus(y.times(y)))),
        Binary::SigmoidGrad => pairs.apply(|y, dy| dy.times(y).times(T::ONE.minus(y))),
    }
}

fn compare<T: Stored + PartialOrd>(op: Compare, call: &mut Call) -> Result<Array> {
    let mut output = call.output()?;
    let [left, right] =
        [0, 1].map(|input| BroadcastInput::<T>::new(&call.inputs[input], output.shape()));
    call.workspace.threads.chunks(output.values_mut(), BLOCK, 1, &|start, block: &mut [bool]| {
        let (xs, ys) = (left.block(start, block.len()), right.block(start, block.len()));
        let (xs, ys) = if matches!(op, Compare::Greater | Compare::GreaterEqual) {
            (ys, xs)
        } else {
            (xs, ys)
        };
        let each = iter::zip(block, iter::zip(&*xs, &*ys));
        match op {
            Compare::Equal => each.for_each(|(result, (x, y))| *result = x == y),
            Compare::NotEqual => each.for_each(|(result, (x, y))| *result = x != y),
            Compare::Less | Compare::Greater => each.for_each(|(result, (x, y))| *result = x < y),
            Compare::LessEqual | Compare::GreaterEqual => {
                each.for_each(|(result, (x, y))| *result = x <= y)
            }
        }
    });
    Ok(output)
}

fn select<T: Stored>(call: &mut Call, broadcast: bool) -> Result<Array> {
    let mut output = call.output()?;
    let mut sizes = call.inputs[0].shape().to_vec();
    if !broadcast {
        sizes.resize(output.shape().len(), 1);
    }
    let condition = call.inputs[0].reshaped(&sizes);
    let condition = BroadcastInput::<bool>::new(&condition, output.shape());
    let [then, otherwise] =
        [1, 2].map(|input| BroadcastInput::<T>::new(&call.inputs[input], output.shape()));
    call.workspace.threads.chunks(output.values_mut(), BLOCK, 2, &|start, block: &mut [T]| {
        otherwise.copy_to(start, block);
        let (condition, then) =
            (condition.block(start, block.len()), then.block(start, block.len()));
        for (result, (&chosen, then)) in iter::zip(block, iter::zip(&*condition, &*then)) {
            *result = if chosen { then } else { &*result }.clone();
        }
    });
    Ok(output)
}

fn range<T: Number>(call: &mut Call) -> Result<Array> {
    let [start, limit, delta] = [0, 1, 2].map(|input| call.inputs[input].values::<T>()[0]);
    let len = match call.shapes[0].dim(0) {
        Some(len) => len,
        // The quotient is rounded to the dtype first, so that 0.1 goes into 0.3 three times.
        None => range_len(limit.minus(start).over(delta).as_f64())?,
    };
    let mut values = call.workspace.take(len)?;
    for (step, value) in (0..).zip(&mut values) {
        *value = start.plus(T::from_i64(step).times(delta));
    }
    Ok(Array::from_parts(&[len], values))
}
