//! Chains of element-wise ops, which only large tensors form.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use scopeboard_core::*;

use crate::support::*;

const ROWS: usize = 250;
const COLUMNS: usize = 70;

/// Each step applies an op to two earlier values. Returns the values that are kept.
fn program(mut values: Vec<Tensor>, steps: &[(u8, usize, usize, bool)]) -> Vec<Tensor> {
    let mut kept = Vec::new();
    for &(op, x, y, is_kept) in steps {
        // Recent values are the likeliest, as in a model.
        let (x, y) = (&values[values.len() - 1 - x % values.len()], &values[y % values.len()]);
        values.push(match op {
            0 => x + y,
            1 => y - x,
            2 => x * y,
            3 => x.maximum(y) * 0.5,
            4 => x.tanh(),
            5 => x.sigmoid().pow(3) - x.sin().pow(2),
            6 => x - (x + &values[0]).mean_keep_dims(1),
            7 => y.broadcast_to(values[0].dynamic_shape()),
            8 => (x + &values[0]).transpose().relu().transpose(),
            _ => add_n([x + &values[0], y * &values[0], values[0].zeros_like()]),
        });
        kept.extend(is_kept.then(|| values[values.len() - 1].clone() + values[0].zeros_like()));
    }
    kept
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    /// Half of the rows are too few to be fused.
    #[test]
    fn a_chain_gives_the_bits_of_its_separate_ops(
        steps in prop::collection::vec((0..10_u8, 0..3_usize, 0..100_usize, prop::bool::weighted(0.3)), 1..60),
    ) {
        let session = fresh();
        let inputs = [[ROWS, COLUMNS], [ROWS, COLUMNS], [ROWS, 1], [1, COLUMNS]].iter().zip(1..);
        let inputs: Vec<_> = inputs.map(|(shape, seed)| (anything(), noise(shape, -1.0..1.0, seed))).collect();
        let results = program(inputs.iter().map(|(x, _)| x.clone()).collect(), &steps);
        let run = |rows: std::ops::Range<usize>| {
            let feeds = inputs.iter().fold(session.prepare(), |run, (x, value)| {
                let (width, all) = (value.shape()[1], value.to_vec::<f32>().unwrap());
                let rows = if value.shape()[0] == 1 { 0..1 } else { rows.clone() };
                run.feed(x, Array::new([rows.len(), width], all[rows.start * width..rows.end * width].to_vec()).unwrap())
            });
            feeds.run(&results).unwrap().into_iter().map(|result| {
                let values = result.to_vec::<f32>().unwrap();
                values.into_iter().map(|x| if x.is_nan() { 0 } else { x.to_bits() }).collect::<Vec<_>>()
            })
        };
        for ((whole, top), bottom) in run(0..ROWS).zip(run(0..ROWS / 2)).zip(run(ROWS / 2..ROWS)) {
            prop_assert!(whole == [top, bottom].concat());
        }
    }
}

#[test]
fn a_chain_reads_a_variable_before_it_changes_and_leaves_its_feed_alone() -> Result<()> {
    let session = fresh();
    let (v, x) = (variable(ones([ROWS, COLUMNS])), anything());
    let before = &v * 2 + &x;
    let after = control_dependencies([&before], || v.assign_add(&x * 3)) + &before;
    initialise(&session)?;
    let fed = Array::new([ROWS, COLUMNS], vec![1.0_f32; ROWS * COLUMNS])?;
    assert_eq!(session.feed(&x, &fed).run([before.max(), after.min()])?, [3, 7]);
    assert_eq!(fed.as_slice::<f32>()?, [1.0; ROWS * COLUMNS]);
    Ok(())
}
