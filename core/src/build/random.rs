//! Random tensors, seeded as TensorFlow seeds them.

use super::{composite, graph_of, node};
use crate::op::{Distribution, Op};
use crate::{DType, Graph, Operand, Tensor};

/// Uniformly distributed values from `low` (inclusive) to `high` (exclusive).
///
/// Each run draws new values. With a seed here or [on the graph](Graph::set_seed), every session
/// draws the same sequence as TensorFlow does. The dtype is float32, unless a parameter is a
/// float64 tensor or [`Array`](crate::Array).
#[track_caller]
pub fn random_uniform(
    shape: impl Into<Operand>,
    low: impl Into<Operand>,
    high: impl Into<Operand>,
    seed: impl Into<Option<i64>>,
) -> Tensor {
    sample(Distribution::RandomUniform, [shape.into(), low.into(), high.into()], seed.into())
}

/// Normally distributed values. Seeds and dtypes are as for [`random_uniform`].
#[track_caller]
pub fn random_normal(
    shape: impl Into<Operand>,
    mean: impl Into<Operand>,
    stddev: impl Into<Operand>,
    seed: impl Into<Option<i64>>,
) -> Tensor {
    sample(
        Distribution::RandomStandardNormal,
        [shape.into(), mean.into(), stddev.into()],
        seed.into(),
    )
}

/// Like [`random_normal`], but values two standard deviations or more from the mean are drawn again.
#[track_caller]
pub fn truncated_normal(
    shape: impl Into<Operand>,
    mean: impl Into<Operand>,
    stddev: impl Into<Operand>,
    seed: impl Into<Option<i64>>,
) -> Tensor {
    sample(Distribution::TruncatedNormal, [shape.into(), mean.into(), stddev.into()], seed.into())
}

/// For each row of `logits`, `count` classes drawn with the probabilities of its softmax, as int64.
///
/// A logit of -∞ is never drawn. A row with NaN or +∞, or with only -∞, fails the run.
#[track_caller]
pub fn multinomial(
    logits: impl Into<Operand>,
    count: impl Into<Operand>,
    seed: impl Into<Option<i64>>,
) -> Tensor {
    let (logits, distribution) = (logits.into(), Distribution::Multinomial);
    let (seed, seed2) = seeds(&graph_of([&logits]), seed.into());
    node!(Op::Random { distribution, dtype: DType::I64, seed, seed2 }, logits, count)
}

#[track_caller]
fn sample(distribution: Distribution, operands: [Operand; 3], seed: Option<i64>) -> Tensor {
    let (name, offset_name, spread_name) = match distribution {
        Distribution::RandomUniform => ("random_uniform", "min", "max"),
        Distribution::RandomStandardNormal => ("random_normal", "mean", "stddev"),
        _ => ("truncated_normal", "mean", "stddev"),
    };
    let graph = graph_of(&operands);
    let [shape, offset, spread] = operands;
    composite(&graph, name, || {
        let dtype = if [offset.dtype()?, spread.dtype()?].contains(&DType::F64) {
            DType::F64
        } else {
            DType::F32
        };
        let shape = shape.into_tensor("shape", None);
        let offset = offset.into_tensor(offset_name, Some(dtype));
        let spread = spread.into_tensor(spread_name, Some(dtype));
        let (seed, seed2) = seeds(&graph, seed);
        let standard = node!(Op::Random { distribution, dtype, seed, seed2 }, shape);
        let scale =
            if distribution == Distribution::RandomUniform { spread - &offset } else { spread };
        Ok(standard * scale + offset)
    })
}

fn seeds(graph: &Graph, op_seed: Option<i64>) -> (i64, i64) {
    const MODULUS: i64 = i32::MAX as i64;
    const DEFAULT_GRAPH_SEED: i64 = 87_654_321;
    let (graph_seed, op_seed) = match (&mut graph.lock().seed, op_seed) {
        (None, None) => return (0, 0),
        (None, Some(op_seed)) => (DEFAULT_GRAPH_SEED, op_seed),
        (Some((graph_seed, _)), Some(op_seed)) => (*graph_seed, op_seed),
        (Some((graph_seed, count)), None) => (*graph_seed, std::mem::replace(count, *count + 1)),
    };
    match (graph_seed.rem_euclid(MODULUS), op_seed.rem_euclid(MODULUS)) {
        (0, 0) => (0, MODULUS),
        seeds => seeds,
    }
}
