//! Each kernel gives the CPU's results, at sizes that reach its tiles, parts and passes. The CPU's
//! kernels and these share only the shape rules and the views.

use std::cell::{Cell, RefCell};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use scopeboard_core::*;

use crate::support::{fresh, initialise, noise};

/// Makes fed inputs, so that nothing is folded.
#[derive(Default)]
struct Inputs {
    feeds: RefCell<Vec<(Tensor, Array)>>,
    seed: Cell<i64>,
}

impl Inputs {
    fn given(&self, dtype: DType, value: Array) -> Tensor {
        let x = placeholder(dtype, value.shape());
        self.feeds.borrow_mut().push((x.clone(), value));
        x
    }

    fn within(&self, dtype: DType, shape: &[usize], range: std::ops::Range<f64>) -> Tensor {
        self.given(dtype, noise(shape, range, self.seed.replace(self.seed.get() + 1)))
    }

    fn any(&self, shape: &[usize]) -> Tensor {
        self.within(DType::F32, shape, -1.0..1.0)
    }

    fn indices(&self, shape: &[usize], count: usize) -> Tensor {
        self.within(DType::I64, shape, 0.0..count as f64)
    }
}

/// Each result may be off by `relative` times itself, plus `absolute`. Every one is computed on the GPU.
#[track_caller]
fn agree([relative, absolute]: [f64; 2], build: impl FnOnce(&Inputs) -> Vec<Tensor>) {
    let (cpu, inputs) = (fresh(), Inputs::default());
    let (outputs, gpu) = (build(&inputs), Session::new().default_device("/gpu:0"));
    let run = |session: &Session| {
        initialise(session).unwrap();
        let feeds = inputs.feeds.borrow();
        feeds
            .iter()
            .fold(session.prepare(), |run, (x, value)| run.feed(x, value))
            .run(&outputs)
            .unwrap()
    };
    for ((output, found), expected) in outputs.iter().zip(run(&gpu)).zip(run(&cpu)) {
        assert_eq!(gpu.device_of(output).unwrap(), "/device:GPU:0", "{output}");
        assert_eq!(
            (found.shape(), found.dtype()),
            (expected.shape(), expected.dtype()),
            "{output}"
        );
        if found.dtype() != DType::F32 {
            assert_eq!(found, expected, "{output}");
            continue;
        }
        let [found, expected] = [found, expected].map(|array| array.to_vec::<f64>().unwrap());
        for (index, (x, y)) in found.into_iter().zip(expected).enumerate() {
            let is_close = y.is_finite() && (x - y).abs() <= relative * y.abs() + absolute;
            assert!(
                is_close || x == y || (x.is_nan() && y.is_nan()),
                "{output}[{index}]: {x} is not {y}"
            );
        }
    }
}

const SUMS: [f64; 2] = [1e-4, 1e-3];

/// `y`, and its gradients for a weighted sum.
fn with_gradients(inputs: &Inputs, y: Tensor, xs: &[&Tensor]) -> Vec<Tensor> {
    let sizes: Vec<usize> = y.shape().unwrap().dims().unwrap().iter().flatten().copied().collect();
    let gradients = gradients(&(&y * inputs.any(&sizes)), xs).unwrap();
    gradients.into_iter().flatten().chain([y]).collect()
}

#[test]
fn functions_are_accurate_over_their_whole_range() {
    let special = [0.0, 1.0, -1.0, 0.5, 2.0, -3.0, 6.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    // A GPU may flush subnormal numbers to zero, and so also the reciprocals of the largest.
    let all = (0..=u32::MAX)
        .step_by(700_001)
        .map(f32::from_bits)
        .filter(|x| (1e-36..1e36).contains(&x.abs()));
    let values: Vec<f32> = all.chain(special).collect();
    agree([2e-5, 1e-36], |inputs| {
        let x = inputs.given(DType::F32, Array::new([values.len()], values.clone()).unwrap());
        let functions = [
            Tensor::abs,
            Tensor::sign,
            Tensor::square,
            Tensor::sqrt,
            Tensor::rsqrt,
            Tensor::reciprocal,
            Tensor::exp,
            Tensor::log,
            Tensor::log1p,
            Tensor::tanh,
            Tensor::sigmoid,
            Tensor::erf,
            Tensor::floor,
            Tensor::softplus,
            Tensor::relu,
        ];
        functions.map(|function| function(&x)).into()
    });
    agree([0.0, 3e-7], |inputs| {
        let x = inputs.given(DType::F32, Array::new([values.len()], values.clone()).unwrap());
        vec![x.sin(), x.cos()]
    });
    agree([2e-5, 1e-36], |inputs| {
        let few: Vec<f32> =
            special.into_iter().chain([0.1, -2.5, 7.0, 1e4, -65.0, 1e-3, 123_456_790.0]).collect();
        let y = inputs.given(DType::F32, Array::new([few.len()], few).unwrap());
        let x = y.expand_dims(1);
        let compared = [x.less(&y), x.less_equal(&y), x.greater(&y), x.equal(&y), x.not_equal(&y)];
        let computed = [
            x.pow(&y),
            &x / &y,
            &x % &y,
            x.floor_div(&y),
            x.maximum(&y),
            x.minimum(&y),
            &y - &y,
            &y / &y,
        ];
        compared.into_iter().chain(computed).collect()
    });
}

#[test]
fn a_chain_rounds_as_its_separate_ops_do_however_many_arrays_it_has() {
    agree([0.0, 0.0], |inputs| {
        let mut results = vec![inputs.any(&[70, 33])];
        for step in 0..60 {
            let other = inputs.any([&[70, 33][..], &[33], &[70, 1], &[]][step % 4]);
            results.push(&results[step] * other + &results[step / 2]);
        }
        results.into_iter().skip(1).step_by(2).collect()
    });
}

#[test]
fn large_products_use_large_tiles_and_long_ones_are_split() {
    agree(SUMS, |inputs| {
        let (a, b) = (inputs.any(&[64, 130, 20]), inputs.any(&[20, 131]));
        vec![a.matmul(b), inputs.any(&[3, 70_000]).matmul(inputs.any(&[70_000, 2]))]
    });
}

#[test]
fn more_elements_than_one_row_of_workgroups_has_threads() {
    agree([1e-6, 0.0], |inputs| {
        vec![(inputs.any(&[4200, 1]) * inputs.any(&[4200])).abs().max_along(1)]
    });
}

#[test]
fn empty_tensors() {
    agree(SUMS, |inputs| {
        let (empty, full) = (inputs.any(&[0, 3]), inputs.any(&[2, 3]));
        vec![
            empty.sum_along(0),
            empty.mean_along(0),
            empty.max(),
            empty.prod(),
            empty.softmax(),
            empty.matmul_transposed(&empty, [true, false]),
            concat([&empty, &full], 0),
            empty.pad([[1, 1], [0, 0]]),
            empty.segment_sum(inputs.indices(&[0], 1), 2),
            full.gather(inputs.indices(&[0], 1), 0),
        ]
    });
}

#[test]
fn random_ops_continue_the_streams_of_the_cpu() -> Result<()> {
    let sessions = [fresh(), Session::new().default_device("/gpu:0")];
    let draws = [
        random_uniform([1001], 0, 1, 1),
        random_normal([1001], 0, 1, 2),
        truncated_normal([1001], 0, 1, 3),
    ];
    for _ in 0..3 {
        let (expected, found) = (sessions[0].run(&draws)?, sessions[1].run(&draws)?);
        assert_eq!(found[0], expected[0]);
        for (found, expected) in found.iter().zip(expected) {
            crate::support::assert_close(found, &expected.to_vec()?, 1e-5);
        }
    }
    Ok(())
}

fn padding() -> impl Strategy<Value = Padding> {
    prop_oneof![Just(Padding::Same), Just(Padding::Valid)]
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn products(m in 1..150_usize, k in 1..300_usize, n in 1..90_usize, batch in 1..3_usize, flips: [bool; 2]) {
        agree(SUMS, |inputs| {
            let a = inputs.any(&if flips[0] { [batch, k, m] } else { [batch, m, k] });
            let b = inputs.any(&if flips[1] { [n, k] } else { [k, n] });
            with_gradients(inputs, a.matmul_transposed(&b, flips), &[&a, &b])
        });
    }

    #[test]
    fn convolutions(
        image in [5..14_usize, 5..14], window in [1..6_usize, 1..6], strides in [1..4_usize, 1..3],
        channels in 1..20_usize, filters in 1..40_usize, padding in padding(),
    ) {
        agree(SUMS, |inputs| {
            let x = inputs.any(&[3, image[0], image[1], channels]);
            let filter = inputs.any(&[window[0], window[1], channels, filters]);
            with_gradients(inputs, x.conv2d(&filter, strides, padding), &[&x, &filter])
        });
    }

    #[test]
    fn pools(image in [5..14_usize, 5..14], window in [1..6_usize, 1..6], strides in [1..4_usize, 1..4], padding in padding()) {
        agree([1e-5, 1e-5], |inputs| {
            // Whole numbers tie.
            let x = (inputs.any(&[2, image[0], image[1], 5]) * 3).floor();
            let y = x.max_pool(window, strides, padding).square() + x.avg_pool(window, strides, padding);
            let first = with_gradients(inputs, y, &[&x]).remove(0);
            with_gradients(inputs, first, &[&x])
        });
    }

    #[test]
    fn reductions(order in Just(vec![3, 17, 700]).prop_shuffle(), axis in 0..3) {
        agree([1e-4, 2e-3], |inputs| {
            let (x, long) = (inputs.any(&order), inputs.any(&[40_000, 2]));
            let ties = (&x * 50).floor();
            vec![
                x.sum_along(axis), x.mean_along([0, 2]), x.max_along(axis), x.min(), (&x * 0.01 + 1).prod_along(axis),
                ties.argmax(axis), ties.argmin(axis), x.cumsum(axis), long.sum_along(0), long.mean(),
            ]
        });
    }

    #[test]
    fn softmax_and_losses(rows in 1..40_usize, classes in prop_oneof![1..20_usize, 60..3000_usize]) {
        agree([1e-4, 1e-5], |inputs| {
            let x = inputs.any(&[rows, classes]) * 10;
            let dense = x.softmax_cross_entropy(inputs.any(&[rows, classes]).softmax());
            let loss = dense + x.sparse_softmax_cross_entropy(inputs.indices(&[rows], classes));
            [with_gradients(inputs, loss, &[&x]), vec![x.softmax(), x.log_softmax()]].concat()
        });
    }

    #[test]
    fn lookups(rows in 1..9_usize, width in 1..40_usize, picks in 1..6000_usize) {
        agree(SUMS, |inputs| {
            let (table, ids) = (inputs.any(&[rows, width]), inputs.indices(&[picks], rows));
            let mut results = with_gradients(inputs, table.gather(&ids, 0), &[&table]);
            let sums = [0, 1].map(|_| variable(ones([rows, width])));
            results.extend([sums[0].scatter_sub(&ids, inputs.any(&[picks, width])), sums[1].scatter_add(&ids, 0.5)]);
            results.extend([(&ids - 1).one_hot_with(rows, 2.0, -1.0, 0), table.transpose().gather(&ids, 1)]);
            results
        });
    }
}
