//! Gradients of the first three orders agree with finite differences, with known and unknown static
//! shapes. Loops have only the first.

use std::cell::{Cell, RefCell};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use scopeboard_core::Padding::{Same, Valid};
use scopeboard_core::*;

use crate::support::*;

const STEP: f64 = 1e-6;

/// Makes the inputs of one function.
struct Inputs {
    seed: Cell<i64>,
    /// How much of a placeholder's shape is known: all sizes, only the rank, or nothing.
    vagueness: usize,
    fed: RefCell<Vec<(Tensor, Array)>>,
}

impl Inputs {
    fn noise(&self, shape: &[usize], range: std::ops::Range<f64>) -> Array {
        noise(shape, range, self.seed.replace(self.seed.get() + 1))
    }

    fn within(&self, shape: &[usize], range: std::ops::Range<f64>) -> Tensor {
        let known = [shape.into(), vec![ANY; shape.len()].into(), Shape::UNKNOWN];
        let x = placeholder(DType::F64, known[self.vagueness].clone());
        self.fed.borrow_mut().push((x.clone(), self.noise(shape, range)));
        x
    }

    fn any(&self, shape: &[usize]) -> Tensor {
        self.within(shape, -1.0..1.0)
    }

    fn positive(&self, shape: &[usize]) -> Tensor {
        self.within(shape, 0.5..2.0)
    }

    /// An operand of a batched product. Its rank must be known, since the rank selects the op.
    fn ranked(&self, shape: &[usize]) -> Tensor {
        self.any(shape).with_shape(vec![ANY; shape.len()])
    }

    /// Computes `fetch` with each input moved by `distance` along its direction.
    fn run(
        &self,
        session: &Session,
        fetch: &Tensor,
        directions: &[Array],
        distance: f64,
    ) -> Result<Array> {
        let mut run = session.prepare();
        for (index, (x, value)) in self.fed.borrow().iter().enumerate() {
            let mut moved = value.to_vec::<f64>()?;
            let direction = directions.get(index).map_or(Ok(&[][..]), Array::as_slice::<f64>)?;
            moved.iter_mut().zip(direction).for_each(|(x, direction)| *x += distance * direction);
            run = run.feed(x, Array::new(value.shape(), moved)?);
        }
        run.run(fetch)
    }
}

fn check(name: &str, function: Function, seed: i64, vagueness: usize) -> Result<()> {
    let orders = if name.starts_with("loop") { 1 } else { 3 };
    let session = fresh();
    let inputs = Inputs { seed: seed.into(), vagueness, fed: RefCell::default() };
    let y = function(&inputs);
    let weights = inputs.noise(inputs.run(&session, &y, &[], 0.0)?.shape(), 0.2..0.7);
    let mut f = (y * weights).tanh().sum();
    let (xs, values): (Vec<Tensor>, Vec<Array>) = inputs.fed.borrow().iter().cloned().unzip();
    for order in 1..=orders {
        let directions: Vec<Array> =
            values.iter().map(|value| inputs.noise(value.shape(), -1.0..1.0)).collect();
        let mut slopes = Vec::new();
        for (gradient, direction) in gradients(&f, &xs)?.into_iter().zip(&directions) {
            let gradient =
                gradient.unwrap_or_else(|| panic!("{name}: no gradient of order {order}"));
            assert_eq!(
                inputs.run(&session, &gradient, &[], 0.0)?.shape(),
                direction.shape(),
                "{name}"
            );
            slopes.push((gradient * direction).sum());
        }
        let slope = add_n(slopes);
        let at =
            |fetch, distance| inputs.run(&session, fetch, &directions, distance)?.scalar::<f64>();
        let (exact, estimate) = (at(&slope, 0.0)?, (at(&f, STEP)? - at(&f, -STEP)?) / (2.0 * STEP));
        assert!(
            (exact - estimate).abs() < 1e-5 * (1.0 + exact.abs()),
            "{name}, order {order}: {exact} is not {estimate}"
        );
        f = slope;
    }
    Ok(())
}

/// A random nest of loops and branches around smooth functions of `x` and `y`.
fn nested(depth: u32, x: &Tensor, y: &Tensor, seed: u64) -> Tensor {
    let next = |salt: u64| (seed ^ salt).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20;
    let inner = |x: &Tensor, salt| nested(depth - 1, x, y, next(salt));
    match (depth, next(0) % 4) {
        (0, _) => (x * y + 0.3).sin(),
        (_, 0) => cond(x.sum().greater(0), || inner(x, 1), || inner(&(x + y), 2)),
        (_, 1) => inner(&inner(x, 1), 2) * x,
        _ => {
            let turn =
                |[k, a]: [Tensor; 2]| [&k + 1, cond(k.equal(1), || &a * y, || inner(&a, 1) + x)];
            let (count, shapes) = ((next(3) % 4) as i32, [().into(), Shape::UNKNOWN]);
            while_loop_with_invariants([constant(0), x + y], shapes, |[k, _]| k.less(count), turn)
                [1]
            .clone()
        }
    }
}

#[test]
fn loops_and_branches_nest_in_any_way() {
    let function = |i: &Inputs| nested(3, &i.any(&[2]), &i.any(&[2]), i.seed.get() as u64);
    (0..60).for_each(|seed| check("loops", function, seed, seed as usize % 3).unwrap());
}

type Function = fn(&Inputs) -> Tensor;

macro_rules! functions {
    ($($name:ident: $function:expr;)*) => {$(
        proptest! {
            #![proptest_config(Config { cases: 2, max_shrink_iters: 0, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default() })]
            #[test]
            fn $name(seed in 0..1_000_000_i64) {
                for vagueness in 0..3 {
                    check(stringify!($name), $function, seed, vagueness).unwrap();
                }
            }
        }
    )*};
}

functions! {
    signs: |i| { let x = i.any(&[2, 3]); -x.abs() + x.sign() * x.square() + x.relu() };
    roots: |i| { let x = i.positive(&[3]); x.sqrt() + x.rsqrt() - x.reciprocal() };
    logarithms: |i| { let x = i.positive(&[3]); x.log() + x.log1p() - (-x).exp() };
    squashes: |i| i.any(&[3]).tanh() * i.any(&[3]).sigmoid();
    arithmetic: |i| (i.any(&[2, 1, 3]) + i.any(&[4, 1])) * i.any(&[]) - i.any(&[3]) / i.positive(&[1, 1]);
    power: |i| i.positive(&[2, 1]).pow(i.any(&[3]));
    remainder: |i| (i.any(&[2, 3]) * 5) % i.positive(&[3]);
    extremes: |i| i.any(&[2, 3]).maximum(i.any(&[3])).minimum(i.any(&[2, 1]));
    differences: |i| i.any(&[2, 1]).squared_difference(i.any(&[3]));
    sums_of_many: |i| { let x = i.any(&[2]); add_n([&x, &x.identity(), &identity_n([&x, &i.any(&[2])]).into_iter().reduce(|a, b| a * b).unwrap()]) };
    defaults: |i| placeholder_with_default(i.any(&[2]), [ANY]).cast(DType::F64);
    choices: |i| constant([true, false]).select(i.any(&[3, 1]), i.any(&[])) * constant([true, false, true]).select_rows(i.any(&[3, 2]), i.any(&[3, 2]));
    sum: |i| i.any(&[2, 3, 2]).sum_along([0, -1]) * i.any(&[3, 2]).sum_keep_dims(1) + i.any(&[2]).sum();
    mean: |i| i.any(&[2, 3, 2]).mean_along(1) * i.any(&[2, 3]).mean_keep_dims([-1_i64]) + i.any(&[2]).mean();
    max_and_min: |i| i.any(&[2, 3]).max_along(0) * i.any(&[2, 3]).min_keep_dims(1) + i.any(&[4]).max();
    product: |i| i.any(&[2, 3]).prod_along(1) + i.any(&[3]).prod();
    matmul: |i| [[false, false], [false, true], [true, false], [true, true]].iter().fold(i.any(&[2, 2]), |x, &flags| x.matmul_transposed(i.any(&[2, 2]), flags));
    batched_matmul: |i| i.ranked(&[2, 1, 3, 2]).matmul_transposed(i.ranked(&[3, 4, 3]), [true, true]).matmul(i.ranked(&[4, 1]));
    reshaping: |i| i.any(&[2, 1, 3]).squeeze([1]).expand_dims(0).permute([2, 0, 1]).reshape([2, -1]).transpose();
    concat_and_split: |i| { let parts = concat([i.any(&[2, 1]), i.any(&[2, 0]), i.any(&[2, 5])], -1).split(3, 1); &parts[0] * &parts[2] };
    stack_and_unstack: |i| stack([i.any(&[3, 2]), i.any(&[3, 2])], -1).unstack(3, 0).remove(1);
    slices: |i| i.any(&[3, 4]).slice([1, 0], [-1, 3]).pad([[1, 0], [0, 2]]);
    strided_slices: |i| i.any(&[2, 3, 4]).at(s![-1, Index::NewAxis, Index::Ellipsis, Index::Slice(None, None, -2)]);
    copies: |i| i.any(&[2, 1]).tile([2, 3]) * i.any(&[1, 3]).broadcast_to([2, 4, 3]) + fill([3], i.any(&[]));
    gather: |i| i.any(&[4, 2]).gather([[1, 1], [3, 0]], 0) * i.any(&[2, 3, 2]).gather([2, 2], -2);
    one_hot: |i| constant([2, -1, 0]).one_hot_with(3, i.any(&[]), i.any(&[]), 0);
    segments: |i| i.any(&[4, 2]).segment_sum([2, 0, -1, 2], 3);
    stitching: |i| dynamic_stitch([([2, 0], i.any(&[2, 3])), ([1, 3], i.any(&[2, 3]))]);
    densifying: |i| SparseTensor::new([[0, 1, 1], [1, 2, 0]], i.any(&[2]), [2, 3, 2]).to_dense(i.any(&[]));
    sparse_matmul: |i| { let a = SparseTensor::new([[0, 1], [2, 0], [2, 3]], i.any(&[3]), [3, 4]); a.matmul(a.matmul_transposed(i.any(&[2, 3]), [true, true])) };
    bias: |i| i.any(&[2, 2, 3]).bias_add(i.any(&[3]));
    softmax: |i| i.any(&[2, 3]).softmax() * i.any(&[2, 2, 3]).log_softmax();
    cross_entropy: |i| i.any(&[2, 3]).softmax_cross_entropy(i.any(&[2, 3]).softmax());
    sparse_cross_entropy: |i| i.any(&[2, 3]).sparse_softmax_cross_entropy([2, 0]);
    sigmoid_cross_entropy: |i| i.any(&[4]).sigmoid_cross_entropy(i.any(&[4]));
    convolution: |i| i.any(&[2, 5, 4, 2]).conv2d(i.any(&[3, 2, 2, 2]), [2, 1], Same).conv2d(i.any(&[2, 2, 2, 1]), 2, Valid);
    deep_convolution: |i| i.any(&[1, 3, 4, 12]).conv2d(i.any(&[4, 2, 12, 1]), 1, Same);
    deep_valid_convolution: |i| i.any(&[1, 3, 4, 12]).conv2d(i.any(&[2, 3, 12, 2]), 1, Valid);
    transposed_convolution: |i| i.any(&[1, 2, 2, 2]).conv2d_transpose(i.any(&[3, 3, 1, 2]), [1, 4, 3, 1], 2, Same);
    pooling: |i| i.any(&[2, 5, 4, 2]).max_pool([3, 2], 1, Same).avg_pool(2, [2, 3], Same);
    waves: |i| { let x = i.any(&[3]) * 3; x.sin() * x.cos() + x.erf() + x.softplus() + x.gelu() };
    kinks: |i| { let x = i.any(&[5]) * 3; x.floor() * x.leaky_relu(0.25) + x.clip(-1, 1.5) };
    running_sums: |i| i.any(&[2, 3]).cumsum(0) * i.any(&[2, 3]).cumsum(-1);
    largest: |i| i.any(&[2, 2, 5]).top_k(3).0;
    cross_entropy_of_sequences: |i| i.any(&[2, 2, 3]).softmax_cross_entropy(i.any(&[2, 2, 3]).softmax()) * i.any(&[2, 2, 3]).sparse_softmax_cross_entropy([[2, 0], [1, 1]]);
    loop_of_several_values: |i| { let (x, y, z) = (i.any(&[2]), i.any(&[2]), i.any(&[2])); let [_, a, _] = while_loop_with_invariants([constant(0), x, y], [().into(), Shape::UNKNOWN, Shape::UNKNOWN], |[k, _, _]| k.less(3), |[k, a, b]| [k + 1, (&b * &z).sin(), a + b.square()]); a };
    branches: |i| { let (x, y) = (i.any(&[2]), i.any(&[2])); let z = cond(x.sum().greater(0), || cond(y.sum().less(0), || &x * &y, || y.exp()), || x.square()); z * cond(false, || &x, || constant_as(2, DType::F64)) };
}

#[test]
fn a_product_with_zeros_has_exact_first_and_second_derivatives() -> Result<()> {
    let session = fresh();
    let x = constant([[0.0, 2.0, 3.0], [0.0, 0.0, 3.0]]);
    let first = gradients(&x.prod_along(1), [&x])?.remove(0).unwrap();
    let second = gradients(&first, [&x])?.remove(0).unwrap();
    assert_eq!(session.run([first, second])?, [[[6, 0, 0], [0, 0, 0]], [[5, 3, 2], [3, 3, 0]]]);
    Ok(())
}
