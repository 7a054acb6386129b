//! TensorFlow's functions that are several ops, by name.

use std::iter;

use super::renamed;
use crate::build::{assert_none, composite, node};
use crate::error::{invalid, require};
use crate::op::{Math, Reduce, State, range_len};
use crate::{
    Array, DType, Graph, Operand, Padding, Result, Shape, Tensor, add_n, clip_by_global_norm,
    concat, cond, constant_as, control_dependencies, multinomial, random_normal, random_uniform,
    range, s, schedule, summary, truncated_normal,
};

/// The value of a setting that cannot be a tensor.
pub(super) fn number(setting: &Operand) -> Result<f64> {
    let literal =
        setting.literal().ok_or_else(|| invalid!("a setting must be a number, not a tensor"))?;
    literal.array.cast(DType::F64)?.scalar()
}

fn count(setting: &Operand) -> Result<usize> {
    let value = number(setting)?;
    require!(
        value >= 0.0 && value.fract() == 0.0,
        "a count must be a whole number, but is {value}"
    );
    Ok(value as usize)
}

fn seed(rest: &[Operand]) -> Result<Option<i64>> {
    let literal = |seed: &Operand| {
        seed.literal().ok_or_else(|| invalid!("a seed cannot be a tensor"))?.array.scalar()
    };
    rest.first().map(literal).transpose()
}

fn tensor(operand: &Operand) -> Tensor {
    operand.clone().into_tensor("x", None)
}

/// Calls a function. Its first result gets `name`, or else TensorFlow's default name.
pub fn call(function: &str, name: Option<&str>, inputs: &[Operand]) -> Result<Vec<Tensor>> {
    if let ("clip_by_global_norm", [limit, tensors @ ..]) = (function, inputs) {
        let (clipped, norm) =
            clip_by_global_norm(&Vec::from_iter(tensors.iter().map(tensor)), limit.clone())?;
        return Ok(iter::once(norm).chain(clipped).collect());
    }
    if let Some(summary) = summarise(function, name.unwrap_or_default(), inputs)? {
        return Ok(vec![summary.tensor().clone().check()?]);
    }
    let result = match existing(function, inputs)? {
        Some(result) => match name {
            Some(name) => renamed(result.check()?.operation().clone(), name).output(0),
            None => result,
        },
        None => {
            composite(&Graph::current(), name.unwrap_or(function), || composed(function, inputs))
        }
    };
    Ok(vec![result.check()?])
}

fn summarise(function: &str, tag: &str, inputs: &[Operand]) -> Result<Option<summary::Summary>> {
    Ok(Some(match (function, inputs) {
        ("ScalarSummary", [x]) => summary::scalar(tag, x.clone()),
        ("HistogramSummary", [x]) => summary::histogram(tag, x.clone()),
        ("ImageSummary", [x, most]) => summary::image(tag, x.clone(), count(most)?),
        ("TextSummary", [x]) => summary::text(tag, x.clone()),
        _ => return Ok(None),
    }))
}

/// The functions that the Rust API has, and which name their own nodes.
fn existing(function: &str, inputs: &[Operand]) -> Result<Option<Tensor>> {
    let x = || tensor(&inputs[0]);
    let other = |index: usize| inputs[index].clone();
    Ok(Some(match (function, inputs) {
        ("add", [left, right]) => crate::build::add(left.clone(), right.clone()),
        ("truediv", [left, right]) => crate::build::divide(left.clone(), right.clone()),
        ("clip_by_value", [_, _, _]) => x().clip(other(1), other(2)),
        ("ones_like", [_]) => x().ones_like(),
        ("transpose", [_]) => x().transpose(),
        ("Shape", [_]) => x().dynamic_shape(),
        ("Size", [_]) => x().size(),
        ("Rank", [_]) => x().rank(),
        ("MatMul", [_, _, a, b]) => {
            x().matmul_transposed(other(1), [number(a)? != 0.0, number(b)? != 0.0])
        }
        ("initialized_value", [_, _]) => {
            cond(node!(State::IsInitialized, x()), || x().identity(), || other(1))
        }
        ("range", [_, _, _]) => measured_range(inputs)?,
        ("Gelu", [_]) => x().gelu(),
        ("dropout", [_, _, rest @ ..]) => x().dropout(other(1), seed(rest)?),
        ("conv1d", [_, _, stride, same]) => x().conv1d(
            other(1),
            count(stride)?,
            if number(same)? != 0.0 { Padding::Same } else { Padding::Valid },
        ),
        ("softmax_cross_entropy", [_, _]) => x().softmax_cross_entropy(other(1)),
        ("sparse_softmax_cross_entropy", [_, _]) => x().sparse_softmax_cross_entropy(other(1)),
        ("logistic_loss", [_, _]) => x().sigmoid_cross_entropy(other(1)),
        ("random_uniform", [_, _, _, rest @ ..]) => {
            random_uniform(other(0), other(1), other(2), seed(rest)?)
        }
        ("random_normal", [_, _, _, rest @ ..]) => {
            random_normal(other(0), other(1), other(2), seed(rest)?)
        }
        ("truncated_normal", [_, _, _, rest @ ..]) => {
            truncated_normal(other(0), other(1), other(2), seed(rest)?)
        }
        ("Multinomial", [_, _, rest @ ..]) => multinomial(other(0), other(1), seed(rest)?),
        _ => return Ok(None),
    }))
}

/// The shape rule knows the length of a range of integers, but not of floats.
fn measured_range(bounds: &[Operand]) -> Result<Tensor> {
    let numbers = range(bounds[0].clone(), bounds[1].clone(), bounds[2].clone());
    let (dtype, Ok(&[start, limit, delta])) =
        (numbers.dtype()?, bounds.iter().map(number).collect::<Result<Vec<_>>>().as_deref())
    else {
        return Ok(numbers);
    };
    let steps = match dtype {
        DType::F32 => ((limit as f32 - start as f32) / delta as f32).into(),
        DType::F64 => (limit - start) / delta,
        _ => return Ok(numbers),
    };
    Ok(numbers.with_shape([range_len(steps)?]))
}

/// The functions that only Python has. Each is built in a scope of its name.
fn composed(function: &str, inputs: &[Operand]) -> Result<Tensor> {
    let Some(first) = inputs.first() else { return Err(invalid!("{function} needs an input")) };
    let (x, other) = (&tensor(first), |index: usize| inputs[index].clone());
    let like = |index: usize| other(index).into_tensor("y", x.dtype().ok());
    let reduced = |kind, x: &Tensor, keep_dims: &Operand| -> Result<Tensor> {
        Ok(node!(Math::Reduce { kind, keep_dims: number(keep_dims)? != 0.0 }, x, other(1)))
    };
    Ok(match (function, inputs) {
        ("Ceil", [_]) => -(-x).floor(),
        ("Round", [_]) if x.dtype()?.is_integer() => x.identity(),
        ("Round", [_]) => {
            let (low, rest) = (x.floor(), x - x.floor());
            (rest.greater(0.5) | (rest.equal(0.5) & (&low % 2).equal(1))).select(&low + 1, low)
        }
        ("Tan", [_]) => x.sin() / x.cos(),
        ("IsNan", [_]) => x.not_equal(x),
        ("IsFinite", [_]) => x.abs().less(f64::INFINITY),
        ("LogicalXor", [_, _]) => (x | other(1)) & !(x & other(1)),
        ("Relu6", [_]) => x.less(6).select(x.relu(), x.minimum(6).stop_gradient()),
        ("Elu", [_]) => x.greater(0).select(x, x.minimum(0).exp() - 1),
        ("Softsign", [_]) => x / (x.abs() + 1),
        ("L2Loss", [_]) => x.square().sum() * 0.5,
        ("All", [_, _, keep]) => reduced(Reduce::Sum, &(!x).cast(DType::I32), keep)?.equal(0),
        ("Any", [_, _, keep]) => reduced(Reduce::Sum, &(!!x).cast(DType::I32), keep)?.greater(0),
        ("norm", [_, _, keep]) => reduced(Reduce::Sum, &x.square(), keep)?.sqrt(),
        ("variance", [_, _, keep]) => reduced(
            Reduce::Mean,
            &x.squared_difference(x.mean_keep_dims(other(1)).stop_gradient()),
            keep,
        )?,
        ("ReduceLogSumExp", [_, _, keep]) => {
            let largest = x.max_keep_dims(other(1));
            let shift = largest.abs().less(f64::INFINITY).select(&largest, 0).stop_gradient();
            reduced(Reduce::Sum, &((x - &shift).exp().sum_keep_dims(other(1)).log() + shift), keep)?
        }
        ("l2_normalize", [_, _, _]) => {
            x * x.square().sum_keep_dims(other(1)).maximum(other(2)).rsqrt()
        }
        ("clip_by_norm", [_, _, _]) => {
            let norms = x.square().sum_keep_dims(other(1)).maximum(like(2).square()).sqrt();
            crate::train::scaled_gradient(x, &(like(2) / norms))?
        }
        ("global_norm", _) => add_n(inputs.iter().map(|x| tensor(x).square().sum())).sqrt(),
        ("batchnorm", [_, _, _, _, _, _]) => {
            (x - other(1)) * ((like(2) + other(5)).rsqrt() * other(4)) + other(3)
        }
        ("in_top_k", [_, _, _]) => {
            let (targets, sizes) = (tensor(&inputs[1]).cast(DType::I32), x.dynamic_shape());
            let is_target = range(0, sizes.at(s![1]), 1).equal(targets.expand_dims(1));
            let own = is_target.select(x, f64::NEG_INFINITY).max_keep_dims(1);
            let is_finite = x.abs().max_along(1).less(f64::INFINITY)
                & own.squeeze([1]).greater(f64::NEG_INFINITY);
            x.greater(own).cast(DType::I32).sum_along(1).less(other(2)) & is_finite
        }
        ("zero_fraction", [_]) => x.equal(0).cast(DType::F32).mean(),
        ("count_nonzero", [_, _, keep]) => {
            reduced(Reduce::Sum, &x.not_equal(x.zeros_like()).cast(DType::I64), keep)?
        }
        ("SequenceMask", [_, _]) => range(0, other(1), 1).cast(x.dtype()?).less(x.expand_dims(-1)),
        ("Diag", [_]) => range(0, x.size(), 1).one_hot_with(x.size(), true, false, -1).select(x, 0),
        ("boolean_mask", [_, _]) => {
            let mask = other(1).into_tensor("mask", None);
            let (rank, kept) = (mask.rank(), mask.reshape([-1]).select(1, 0));
            let places =
                range(0, kept.size(), 1).segment_sum(kept.cumsum(0) * &kept - 1, kept.sum());
            let rows = concat(
                [mask.size().expand_dims(0), x.dynamic_shape().slice(rank.expand_dims(0), [-1])],
                0,
            );
            let aligned = x.dynamic_shape().slice([0], rank.expand_dims(0));
            let message = [
                "the mask must have the tensor's first sizes, but has".into(),
                mask.dynamic_shape().into(),
            ];
            let fits = assert_none(&aligned.not_equal(mask.dynamic_shape()), message);
            let known = match (x.shape()?.dims(), mask.shape()?.rank()) {
                (Some(dims), Some(rank)) => {
                    Shape::new([None].into_iter().chain(dims.iter().copied().skip(rank)))
                }
                _ => Shape::UNKNOWN,
            };
            control_dependencies([fits], || x.reshape(rows)).gather(places, 0).with_shape(known)
        }
        ("linspace", [_, _, _]) => {
            let count = other(2).into_tensor("num", None);
            let share =
                range(0, &count, 1).cast(x.dtype()?) / (count - 1).maximum(1).cast(x.dtype()?);
            x * (1 - &share) + like(1) * share
        }
        ("eye", [_, _, _]) => range(0, other(1), 1).one_hot_with(other(2), x, x.zeros_like(), -1),
        ("StringJoin", [_, head, rest @ ..]) => {
            rest.iter().fold(tensor(head).identity(), |joined, part| joined + x + part.clone())
        }
        ("random_integers", [_, _, _, rest @ ..]) => {
            let [low, high] = [1, 2].map(|index| tensor(&inputs[index]));
            let share = random_uniform(x, 0, Array::from_scalar(1.0_f64), seed(rest)?);
            (share * (high - &low).cast(DType::F64)).cast(low.dtype()?) + low
        }
        ("weighted_sum", _) => {
            let term = |pair: &[Operand]| {
                let weight = pair[1]
                    .tensor()
                    .map_or(pair[1].clone(), |weight| weight.stop_gradient().into());
                (tensor(&pair[0]) * weight).sum().cast(DType::F64)
            };
            add_n(inputs.chunks_exact(2).map(term))
        }
        ("weighted_loss", [_, _]) => {
            let weights = tensor(&inputs[1]).cast(x.dtype()?).broadcast_to(x.dynamic_shape());
            (x * &weights).sum() / weights.not_equal(0).cast(x.dtype()?).sum().maximum(1)
        }
        ("AssignMovingAvg", [_, _, _, updates @ ..]) => {
            let early = |count: &Operand| tensor(count).cast(x.dtype().unwrap_or(DType::F32));
            let decay = updates
                .iter()
                .map(early)
                .fold(like(2), |decay, count| decay.minimum((&count + 1) / (count + 10)));
            node!(State::AssignSub, x, (x - other(1)) * (1 - decay))
        }
        ("ExponentialDecay", [_, _, steps, factor, staircase]) => {
            let steps = number(steps)?;
            let progress = x.cast(DType::F32) / steps;
            let progress = if number(staircase)? != 0.0 { progress.floor() } else { progress };
            other(1).into_tensor("learning_rate", None)
                * constant_as(number(factor)?, DType::F32).pow(progress)
        }
        ("CosineDecay", [_, _, steps, share]) => {
            schedule::cosine(1, x, count(steps)?, number(share)?) * other(1)
        }
        ("PiecewiseConstant", [_, _, changes @ ..]) => {
            let change = |pair: &[Operand]| Ok((count(&pair[0])? + 1, number(&pair[1])?));
            schedule::piecewise(
                other(1),
                x,
                &changes.chunks_exact(2).map(change).collect::<Result<Vec<_>>>()?,
            )
            .identity()
        }
        _ => return Err(invalid!("there is no function {function} of {} inputs", inputs.len())),
    })
}
