//! Kernels on inputs large enough to be split into blocks and threads, against plain loops.

use scopeboard_core::*;

use crate::support::*;

/// Runs on one thread and on three, which must agree exactly.
fn run(tensor: &Tensor) -> Array {
    let [alone, shared] = [1, 3].map(|count| Session::new().threads(count).run(tensor).unwrap());
    assert_eq!(alone, shared);
    alone
}

/// A value that planning cannot fold, as a tensor and as numbers.
fn input(shape: &[usize], seed: i64) -> (Tensor, Vec<f64>) {
    let values = noise(shape, -1.0..1.0, seed);
    (cond(true, || &values, || &values), values.to_vec().unwrap())
}

fn tabulate(len: usize, element: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..len).map(element).collect()
}

#[test]
fn broadcasting_and_selection() {
    fresh();
    let ((a, xs), (b, ys)) = (input(&[37, 1, 53], 1), input(&[41, 1], 2));
    let pair = |i: usize| (xs[i / (41 * 53) * 53 + i % 53], ys[i / 53 % 41]);
    let len = 37 * 41 * 53;
    assert_close(
        &run(&(&b - (&a - &b))),
        &tabulate(len, |i| pair(i).1 - (pair(i).0 - pair(i).1)),
        0.0,
    );
    assert_close(
        &run(&a.greater(&b).select(&a, &b)),
        &tabulate(len, |i| pair(i).0.max(pair(i).1)),
        0.0,
    );
}

#[test]
fn reductions_along_every_set_of_axes() {
    fresh();
    let (sizes, strides) = ([3, 301, 131], [301 * 131, 131, 1]);
    let (x, values) = input(&sizes, 1);
    for mask in 1..8 {
        let (axes, kept): (Vec<usize>, Vec<usize>) = (0..3).partition(|axis| mask >> axis & 1 == 1);
        let len = kept.iter().map(|&axis| sizes[axis]).product();
        let (mut sums, mut largest) = (vec![0.0; len], vec![f64::MIN; len]);
        for (index, &value) in values.iter().enumerate() {
            let place = kept
                .iter()
                .fold(0, |place, &axis| place * sizes[axis] + index / strides[axis] % sizes[axis]);
            (sums[place], largest[place]) = (sums[place] + value, value.max(largest[place]));
        }
        assert_close(&run(&x.sum_along(&axes)), &sums, 1e-9);
        assert_close(&run(&x.max_along(&axes)), &largest, 0.0);
    }
    assert_close(&run(&fill([1 << 21], 0.1).mean()), &[0.1], 1e-6);
}

#[test]
fn matrix_products_in_every_layout() {
    fresh();
    for [m, k, n] in [[67, 301, 133], [130, 25, 16], [9, 1100, 3], [1, 1, 70], [7, 260, 192]] {
        let ((a, xs), (b, ys)) = (input(&[m, k], 1), input(&[k, n], 2));
        let expected =
            tabulate(m * n, |i| (0..k).map(|j| xs[i / n * k + j] * ys[j * n + i % n]).sum());
        for flags in [[false, false], [false, true], [true, false], [true, true]] {
            for (dtype, tolerance) in [(DType::F32, 1e-4), (DType::F64, 1e-12)] {
                let stored = |x: &Tensor, flipped| {
                    if flipped { x.transpose().cast(dtype) } else { x.cast(dtype) }
                };
                assert_close(
                    &run(&stored(&a, flags[0]).matmul_transposed(stored(&b, flags[1]), flags)),
                    &expected,
                    tolerance,
                );
            }
        }
    }
}

#[test]
fn convolution_and_its_gradients_over_many_patches() -> Result<()> {
    // With many channels, the input's gradient uses a different code path.
    [7, 13].into_iter().try_for_each(convolution_of_depth)
}

fn convolution_of_depth(depth: usize) -> Result<()> {
    fresh();
    let (batch, side, filters) = (3, 21, 5);
    let ((x, xs), (w, ws)) =
        (input(&[batch, side, side, depth], 1), input(&[5, 5, depth, filters], 2));
    let (g, gs) = input(&[batch, side, side, filters], 3);
    let (mut ys, mut dxs, mut dws) =
        (vec![0.0; gs.len()], vec![0.0; xs.len()], vec![0.0; ws.len()]);
    for (pixel, tap) in
        (0..batch * side * side).flat_map(|pixel| (0..25).map(move |tap| (pixel, tap)))
    {
        let (row, column) = (
            (pixel / side % side + tap / 5).wrapping_sub(2),
            (pixel % side + tap % 5).wrapping_sub(2),
        );
        for pair in (0..depth * filters).filter(|_| row < side && column < side) {
            let from =
                ((pixel / (side * side) * side + row) * side + column) * depth + pair / filters;
            let (weight, to) = (tap * depth * filters + pair, pixel * filters + pair % filters);
            ys[to] += xs[from] * ws[weight];
            dxs[from] += gs[to] * ws[weight];
            dws[weight] += gs[to] * xs[from];
        }
    }
    for (dtype, tolerance) in [(DType::F32, 1e-3), (DType::F64, 1e-10)] {
        let (x, w) = (x.cast(dtype), w.cast(dtype));
        let y = x.conv2d(&w, 1, Padding::Same);
        let found = gradients(&(&y * g.cast(dtype)), [&x, &w])?;
        for (actual, expected) in [Some(y)].iter().chain(&found).flatten().zip([&ys, &dxs, &dws]) {
            assert_close(&run(actual), expected, tolerance);
        }
    }
    Ok(())
}

#[test]
fn a_long_random_draw_starts_like_a_short_one() -> Result<()> {
    fresh();
    for sample in [random_uniform, random_normal, truncated_normal] {
        let [long, short] =
            [9001, 4100].map(|len| run(&sample([len], 0, 1, 5)).to_vec::<f32>().unwrap());
        assert_eq!(long[..4100], short);
        assert_ne!(long[..4], long[4096..4100]);
    }
    Ok(())
}

#[test]
fn pooling_many_channels_equals_pooling_each_alone() -> Result<()> {
    fresh();
    let (x, _) = input(&[2, 5, 4, 27], 1);
    // Rounding creates ties for the maximum.
    let x = (x * 2).floor_div(1);
    let pools: [fn(&Tensor) -> Tensor; 2] = [
        |x| x.max_pool([3, 2], [2, 1], Padding::Same),
        |x| x.avg_pool([3, 2], [2, 1], Padding::Same),
    ];
    for pool in pools {
        let [together, alone] = [pool(&x), concat(x.split(27, 3).iter().map(pool), 3)].map(|y| {
            let slope = gradients(&y.square(), [&x]).unwrap().remove(0).unwrap();
            let curvature = gradients(&slope.square(), [&x]).unwrap().remove(0).unwrap();
            [y, slope, curvature].map(|result| run(&result))
        });
        assert_eq!(together, alone);
    }
    Ok(())
}

#[test]
fn large_broadcasts_and_small_powers_agree_with_plain_loops() -> Result<()> {
    let session = fresh();
    let x = noise(&[30, 7, 50], -2.0..2.0, 1);
    let (xs, fed) = (x.to_vec::<f64>()?, placeholder(DType::F64, Shape::UNKNOWN));
    for (shape, period, run) in
        [(&[][..], 1, 1), (&[50], 50, 1), (&[1, 7, 50], 350, 1), (&[7, 1], 7, 50)]
    {
        let y = noise(shape, 1.0..2.0, 2);
        let (ys, y) = (y.to_vec::<f64>()?, constant(y));
        let expected = |f: fn(f64, f64) -> f64| {
            Vec::from_iter(xs.iter().enumerate().map(|(at, &x)| f(x, ys[at / run % period])))
        };
        let found = session.feed(&fed, &x).run([&y * &fed, &y - fed.pow(3), fed.pow(2) / &y])?;
        assert_close(&found[0], &expected(|x, y| y * x), 0.0);
        assert_close(&found[1], &expected(|x, y| y - x.powf(3.0)), 1e-14);
        assert_close(&found[2], &expected(|x, y| x.powf(2.0) / y), 1e-14);
    }
    Ok(())
}

#[test]
fn a_nan_anywhere_in_a_long_row_spoils_its_softmax() -> Result<()> {
    let session = fresh();
    for place in [0, 15, 16, 36] {
        let mut row = vec![0.5_f32; 37];
        row[place] = f32::NAN;
        assert!(session.run(constant(row).softmax())?.to_vec::<f32>()?.iter().all(|x| x.is_nan()));
    }
    Ok(())
}

/// The gradients are linear, so those of a mostly zero `g` are those of `g + h` less those of `h`,
/// which are dense.
#[test]
fn mostly_zero_gradients_of_a_convolution_equal_the_dense_ones() -> Result<()> {
    let cases = [
        ([5, 5, 16, 32], 1, Padding::Same),
        ([3, 4, 11, 37], 2, Padding::Same),
        ([2, 2, 35, 3], 3, Padding::Valid),
    ];
    for (seed, (filter, stride, padding)) in (0..).step_by(4).zip(cases) {
        let session = fresh();
        let x = placeholder_with_default(
            noise(&[9, 10, 11, filter[2]], -1.0..1.0, seed),
            Shape::UNKNOWN,
        );
        let w = constant(noise(&filter, -1.0..1.0, seed + 1));
        let y = x.conv2d(&w, stride, padding);
        let sizes = session.run(&y)?.shape().to_vec();
        let (g, h) = (
            (constant(noise(&sizes, -9.0..1.0, seed + 2))).relu(),
            constant(noise(&sizes, 1.0..2.0, seed + 3)),
        );
        let of = |g: &Tensor| {
            gradients(&(&y * g), [&x, &w]).map(|all| Vec::from_iter(all.into_iter().flatten()))
        };
        let (sparse, both, dense) = (of(&g)?, of(&(&g + &h))?, of(&h)?);
        for k in 0..2 {
            assert_close(
                &session.run(&sparse[k])?,
                &session.run(&both[k] - &dense[k])?.to_vec()?,
                1e-10,
            );
        }
        // An infinity times a zero is NaN.
        let infinite = session.run(x.abs() * f64::INFINITY)?;
        assert!(
            session.feed(&x, infinite).run(&sparse[1])?.to_vec::<f64>()?.iter().all(|x| x.is_nan())
        );
    }
    Ok(())
}

#[test]
fn a_long_sum_of_products_is_the_same_on_any_number_of_threads() -> Result<()> {
    fresh();
    let [a, b] =
        [(37, 1), (50, 2)].map(|(width, seed)| constant(noise(&[1300, width], -1.0..1.0, seed)));
    let expected = Session::new().run(a.transpose().matmul(&b))?.to_vec()?;
    let [a, b] = [a, b].map(|x| x.cast(DType::F32));
    let products = [
        a.matmul_transposed(&b, [true, false]),
        b.matmul_transposed(&a, [true, false]).transpose(),
    ];
    let alone = Session::new().threads(1).run(&products)?;
    alone.iter().for_each(|product| assert_close(product, &expected, 1e-4));
    assert_eq!(Session::new().threads(5).run(&products)?, alone);
    Ok(())
}

#[test]
fn a_wide_product_equals_its_halves_on_any_number_of_threads() -> Result<()> {
    fresh();
    let [a, b] = [[61, 300], [300, 192]].map(|shape| input(&shape, 1).0.cast(DType::F32));
    let narrow = [b.at(s![.., ..96]), b.at(s![.., 96..])].map(|half| a.matmul(half));
    let expected = Session::new().run(concat(narrow, 1))?.to_vec()?;
    let alone = Session::new().threads(1).run(a.matmul(&b))?;
    assert_close(&alone, &expected, 1e-4);
    assert_eq!(Session::new().threads(7).run(a.matmul(&b))?, alone);
    Ok(())
}
