//! Layers, losses, schedules and optimizers give what Keras gives, and share variables by name.

use std::collections::HashMap;

use scopeboard_core::Padding::Same;
use scopeboard_core::*;
use serde::Deserialize;

use crate::support::*;

const VALUES: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/engine/layer-values.json");

#[derive(Deserialize)]
struct Recorded {
    given: Vec<Values>,
    expect: Vec<Values>,
}

#[derive(Deserialize)]
struct Values {
    shape: Vec<usize>,
    values: Vec<f32>,
}

impl Values {
    fn array(&self) -> Array {
        Array::new(&self.shape, self.values.clone()).unwrap()
    }
}

fn recorded(name: &str) -> Recorded {
    let all = std::fs::read_to_string(VALUES).unwrap();
    serde_json::from_str::<HashMap<String, Recorded>>(&all).unwrap().remove(name).unwrap()
}

#[track_caller]
fn assert_all_close(found: &[Array], expected: &[Values]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert_close(found, &expected.array().to_vec().unwrap(), 3e-5);
    }
}

/// Compares the result, its gradients, and then the variables that are not trained. Only the last
/// axis of each input has a known size.
fn check(name: &str, count: usize, function: fn(&[Tensor]) -> Tensor) -> Result<()> {
    let (session, Recorded { given, expect }) = (fresh(), recorded(name));
    let vague =
        |shape: &[usize]| [vec![ANY; shape.len() - 1], vec![shape[shape.len() - 1]]].concat();
    let inputs: Vec<Tensor> =
        given[..count].iter().map(|x| placeholder(DType::F32, vague(&x.shape))).collect();
    let y = function(&inputs).check()?;
    let (variables, trained) = (global_variables(), trainable_variables());
    assert_eq!(variables.len(), given.len() - count);
    for (variable, value) in variables.iter().zip(&given[count..]) {
        session.run(variable.assign(constant(value.array()).reshape(variable.dynamic_shape())))?;
    }
    let xs = inputs.iter().chain(trained.iter().map(AsRef::as_ref));
    let fetches: Vec<Tensor> =
        [y.clone()].into_iter().chain(gradients(&y.sin(), xs)?.into_iter().flatten()).collect();
    let run = inputs
        .iter()
        .zip(&given)
        .fold(session.prepare(), |run, (x, value)| run.feed(x, value.array()));
    let mut found = run.run(fetches)?;
    assert_eq!(found[0].shape(), expect[0].shape);
    found.extend(session.run(&variables[trained.len()..])?);
    assert_all_close(&found, &expect);
    Ok(())
}

macro_rules! functions {
    ($($name:ident, $inputs:literal: $function:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            check(stringify!($name), $inputs, $function)
        }
    )*};
}

functions! {
    dense, 1: |x| layers::dense("a", &x[0], 3);
    dense_of_sequences, 1: |x| layers::dense("a", &x[0], 3);
    conv2d, 1: |x| layers::conv2d("a", &x[0], 3, [3, 2], 2, Same);
    layer_norm, 1: |x| layers::layer_norm("a", &x[0]);
    batch_norm_training, 1: |x| layers::batch_norm("a", &x[0], true);
    batch_norm, 1: |x| layers::batch_norm("a", &x[0], false);
    causal_attention, 1: |x| layers::attention("a", &x[0], &x[0], 2, true);
    attention, 2: |x| layers::attention("a", &x[0], &x[1], 3, false);
    embedding, 1: |x| layers::embedding("a", &constant([[4, 0], [4, 2]]), 5, 3) * &x[0];
    gelu, 1: |x| (&x[0] * 4).gelu();
    conv1d, 2: |x| x[0].conv1d(&x[1], 2, Same);
    cross_entropy, 2: |x| x[0].softmax_cross_entropy(x[1].softmax());
    sparse_cross_entropy, 1: |x| x[0].sparse_softmax_cross_entropy([[0, 3, 1], [2, 2, 0]]);
}

#[test]
fn five_steps_of_adamw_and_of_clipped_descent() -> Result<()> {
    let optimizers = [
        ("adamw", Optimizer::adamw(0.1, 0.3)),
        ("clipped", Optimizer::gradient_descent(0.1).clip_norm(4)),
    ];
    for (name, optimizer) in optimizers {
        let (session, Recorded { given, expect }) = (fresh(), recorded(name));
        let [a, b] = [0, 1].map(|index| variable(given[index].array()));
        let train = optimizer.minimize(&(&a * 3 - &b).square().sum())?;
        initialise(&session)?;
        (0..5).try_for_each(|_| session.run(&train))?;
        assert_all_close(&session.run([&a, &b])?, &expect);
    }
    Ok(())
}

#[test]
fn schedules() -> Result<()> {
    let session = fresh();
    let step = constant(recorded("cosine").given[0].array()).cast(DType::I64);
    for (name, rate) in [
        ("exponential", schedule::exponential(0.1, &step, 10, 0.5)),
        ("cosine", schedule::cosine(0.1, &step, 30, 0.02)),
        ("piecewise", schedule::piecewise(0.1, &step, &[(9, 0.05), (21, 0.01)])),
    ] {
        assert_all_close(&[session.run(rate)?], &recorded(name).expect);
    }
    assert_eq!(session.run(schedule::warmup(2, &constant([0, 1, 3, 9]), 4))?, [0.5, 1.0, 2.0, 2.0]);
    fails(schedule::cosine(0.1, &step, 0, 0.0).check(), &["at least one step"]);
    fails(schedule::piecewise(0.1, &step, &[(5, 0.1), (5, 0.2)]).check(), &["must increase"]);
    Ok(())
}

#[test]
fn clipping_keeps_small_tensors_survives_huge_ones_and_shows_infinite_ones() -> Result<()> {
    let session = fresh();
    for (scale, first, norm) in [(0.0, 0.0, 0.0), (0.1, 0.3, 0.5), (1e30, 0.6, 5e30)] {
        let (clipped, found) =
            clip_by_global_norm(&[constant(3.0 * scale), constant([4.0 * scale])], 1)?;
        assert_close(&session.run(&clipped[0])?, &[first], 1e-6);
        assert_close(&session.run(found)?, &[norm], norm * 1e-6);
    }
    let (clipped, _) = clip_by_global_norm(&[constant(1.0), constant(f32::INFINITY)], 1)?;
    assert!(session.run(&clipped[0])?.scalar::<f32>()?.is_nan());
    fails(clip_by_global_norm(&clipped, 0), &["must be positive"]);
    Ok(())
}

#[test]
fn a_scope_makes_or_shares_variables_as_it_is_told() -> Result<()> {
    fresh();
    let x = placeholder(DType::F32, [ANY, 3]);
    let model = |reuse| {
        variable_scope("model", reuse, || name_scope("ignored", || layers::dense("out", &x, 2)))
    };
    fails(model(Reuse::Always).check(), &["'model/out/kernel' does not exist"]);
    assert_eq!(shape_of(&model(Reuse::Auto)), "(?, 2)");
    fails(model(Reuse::Inherit).check(), &["'model/out/kernel' already exists", "layers.rs"]);
    assert_eq!(model(Reuse::Always).name()?, "model_3/ignored/out/BiasAdd:0");
    let names: Vec<String> = global_variables().iter().map(|v| v.name().unwrap()).collect();
    assert_eq!(names, ["model/out/kernel:0", "model/out/bias:0"]);
    let wider = variable_scope("model", Reuse::Always, || layers::dense("out", &x, 4));
    fails(wider.check(), &["(3, 2)", "(3, 4)"]);
    fails(get_variable("v", DType::F32, [ANY], Init::HeNormal).check(), &["complete shape"]);
    fails(get_variable("v", DType::I32, [2], Init::HeNormal).check(), &["floats", "int32"]);
    fails(layers::dense("vague", &anything(), 2).check(), &["last axis"]);
    let sequences = zeros([1, 2, 6]);
    fails(layers::attention("a", &sequences, &sequences, 4, true).check(), &["4 heads", "width 6"]);
    Ok(())
}

#[test]
fn initial_weights_have_the_stated_variance() -> Result<()> {
    let session = fresh();
    Graph::current().set_seed(1);
    for (init, variance) in [
        (Init::GlorotUniform, 2.0 / 900.0),
        (Init::HeNormal, 2.0 / 360.0),
        (Init::Normal(0.1), 0.01),
    ] {
        let weights = get_variable(&format!("v{variance}"), DType::F64, [3, 3, 40, 60], init);
        session.run(weights.initializer())?;
        assert_close(&session.run(weights.square().mean())?, &[variance], variance * 0.03);
    }
    Ok(())
}

#[test]
fn labels_of_another_shape_are_refused_even_with_as_many_elements() {
    let session = fresh();
    let (logits, labels) = (anything(), placeholder(DType::I32, Shape::UNKNOWN));
    let loss = logits.sparse_softmax_cross_entropy(&labels);
    for wrong in [&[3, 2][..], &[6], &[2, 3, 1]] {
        let run = session
            .feed(&logits, noise(&[2, 3, 4], 0.0..1.0, 1))
            .feed(&labels, noise(wrong, 0.0..1.0, 1));
        fails(run.run(&loss), &["without its last axis", "[2 3]"]);
    }
    fails(
        zeros([2, 3, 4]).sparse_softmax_cross_entropy([[0, 0], [0, 0], [0, 0]]).check(),
        &["(3, 2)", "(2, 3)"],
    );
}

#[test]
fn a_dropout_rate_outside_its_range_is_an_error() -> Result<()> {
    let session = fresh();
    let (x, fed) = (ones([4]), placeholder(DType::F32, ()));
    let dropped = x.dropout(&fed, 1);
    for (rate, shown) in [(1.0, "is 1"), (-0.5, "is -0.5"), (f32::NAN, "is ")] {
        fails(x.dropout(rate, 1).check(), &["must be in [0, 1)", shown]);
        fails(session.feed(&fed, rate).run(&dropped), &["must be in [0, 1)", shown, "layers.rs"]);
    }
    assert_eq!(session.feed(&fed, 0).run(&dropped)?, [1, 1, 1, 1]);
    Ok(())
}

#[test]
fn nan_is_cast_to_zero_leads_top_k_and_cannot_be_sampled() -> Result<()> {
    let session = fresh();
    let x = constant([1.9, f32::NAN, 1e20, f32::NEG_INFINITY]);
    assert_eq!(session.run(x.cast(DType::I32))?, [1, 0, i32::MAX, i32::MIN]);
    assert_eq!(session.run(x.top_k(3).1)?, [1, 2, 0]);
    fails(session.run(multinomial(x.expand_dims(0), 1, 1)), &["no class can be drawn", "NaN"]);
    fails(
        session.run(multinomial([[f32::NEG_INFINITY; 2]], 1, 1)),
        &["no class can be drawn", "-inf"],
    );
    Ok(())
}

#[test]
fn a_limit_that_is_not_reached_changes_no_step_of_an_embedding() -> Result<()> {
    for optimizer in [Optimizer::momentum(0.1, 0.9), Optimizer::rms_prop_with(0.1, 0.5, 0.9, 1e-3)]
    {
        for lookups in [1, 2] {
            let trained = |optimizer: Optimizer| {
                let session = fresh();
                let (table, id) = (variable([[1.0], [1.0]]), placeholder(DType::I32, [1]));
                let loss = add_n((0..lookups).map(|_| table.gather(&id, 0).sum()));
                let train = optimizer.minimize(&loss)?;
                initialise(&session)?;
                [0, 1, 1].into_iter().try_for_each(|row| session.feed(&id, [row]).run(&train))?;
                session.run(&table)
            };
            assert_eq!(trained(optimizer.clone().clip_norm(1e9))?, trained(optimizer.clone())?);
        }
    }
    Ok(())
}

#[test]
fn a_row_that_is_used_twice_counts_once_in_the_clipped_norm() -> Result<()> {
    let session = fresh();
    let table = variable([[0.0], [0.0], [0.0]]);
    let loss = (table.gather([0, 2, 0], 0) * [[1.0], [4.0], [2.0]]).sum();
    let train = Optimizer::momentum(1.0, 0.9).clip_norm(1).minimize(&loss)?;
    initialise(&session)?;
    session.run(&train)?;
    assert_close(&session.run(&table)?, &[-0.6, 0.0, -0.8], 1e-6);
    Ok(())
}

#[test]
fn a_setting_outside_its_range_is_named_with_the_line() -> Result<()> {
    let session = fresh();
    let loss = variable([1.0, 2.0]).square().sum();
    for (optimizer, rule) in [
        (Optimizer::gradient_descent(f64::NAN), "learning_rate must be finite"),
        (Optimizer::adam([0.1, 0.2]), "learning_rate must be a scalar"),
        (Optimizer::adam_with(0.1, 1.0, 0.999, 1e-8), "beta1 must be in [0, 1)"),
        (Optimizer::adam_with(0.1, 0.9, 0.999, -1.0), "epsilon must be 0 or more"),
        (Optimizer::rms_prop_with(0.1, 2, 0, 1e-3), "decay must be in [0, 1]"),
        (Optimizer::adamw(0.1, -1), "weight_decay must be 0 or more"),
        (Optimizer::adam(0.1).clip_norm(-1), "clip_norm must be positive"),
        (Optimizer::adam(0.1).clip_norm([1, 2]), "clip_norm must be a scalar"),
    ] {
        fails(optimizer.minimize(&loss), &[rule, file!()]);
    }
    let limit = placeholder(DType::F32, ());
    let climb = Optimizer::gradient_descent(-1).clip_norm(&limit).minimize(&loss)?;
    initialise(&session)?;
    fails(session.feed(&limit, -1).run(&climb), &["clip_norm must be positive, but is -1"]);
    session.feed(&limit, 100).run(&climb)?;
    assert_eq!(session.run(&loss)?, 45);
    fails(schedule::exponential(0.1, &constant(1), 2, -0.5).check(), &["0 or more"]);
    assert_eq!(session.run(clip_by_global_norm(&[], 1)?.1)?, 0);
    Ok(())
}

#[test]
fn causal_attention_refuses_a_memory_that_starts_after_its_input() -> Result<()> {
    let session = fresh();
    let memory = placeholder(DType::F32, [1, ANY, 2]);
    let y = layers::attention("a", &ones([1, 3, 2]), &memory, 1, true);
    initialise(&session)?;
    let with = |length| session.feed(&memory, noise(&[1, length, 2], 0.0..1.0, 1)).run(&y);
    fails(with(2), &["at least as long", "2 and 3"]);
    assert_eq!(with(4)?.shape(), [1, 3, 2]);
    Ok(())
}

#[test]
fn only_a_training_batch_with_rows_moves_the_averages() -> Result<()> {
    let session = fresh();
    let (x, training) = (placeholder(DType::F32, [ANY, 1]), placeholder(DType::Bool, ()));
    let y = layers::batch_norm("b", &x, &training);
    initialise(&session)?;
    for (rows, trains) in [(vec![], true), (vec![9.0], false), (vec![1.0, 5.0], true)] {
        let batch = Array::new([rows.len(), 1], rows)?;
        session.feed(&x, batch).feed(&training, trains).run(&y)?;
    }
    assert_close(&session.run(concat(&global_variables()[2..], 0))?, &[0.03, 1.03], 1e-6);
    Ok(())
}

#[test]
fn a_mistake_is_told_in_the_terms_of_the_call() {
    fresh();
    let (ids, x) = (constant([[1, 2]]).named("ids"), ones([1, 2, 3]));
    let [changed] = while_loop([0.0], |[x]| x.less(1), |[x]| [x.cast(DType::I32)]);
    for (wrong, words) in [
        (ids.gelu(), "needs floats"),
        (layers::dense("a", &ids, 2), "its input 'ids:0' is int32"),
        (layers::batch_norm("b", &x, 1), "`training` must be one bool"),
        (x.conv1d(ones([1, 2, 1]), 1, Same), "(1, 2, 3) and (1, 2, 1)"),
        (changed, "must keep its dtype"),
    ] {
        fails(wrong.check(), &[words, file!()]);
    }
}
