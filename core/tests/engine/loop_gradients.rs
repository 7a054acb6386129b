//! What is particular to gradients through loops. Their values are checked in `derivatives`.

use scopeboard_core::*;

use crate::support::*;

fn slope(y: &Tensor, x: &Tensor) -> Result<Tensor> {
    Ok(gradients(y, [x])?.remove(0).expect("y depends on x"))
}

fn repeat(count: impl Into<Operand>, start: Tensor, body: impl FnOnce(Tensor) -> Tensor) -> Tensor {
    while_loop([constant(0), start], |[i, _]| i.less(count), |[i, x]| [i + 1, body(x)])[1].clone()
}

#[test]
fn a_loop_can_be_differentiated_twice_over_and_after_export() -> Result<()> {
    let session = fresh();
    let (x, count) = (constant(2.0), placeholder(DType::I32, ()).named("count"));
    let power = repeat(&count, constant(1.0), |p| p * &x);
    assert_eq!(session.feed(&count, 3).run(&power)?, 8);
    let [first, second] = [slope(&power, &x)?, slope(&power.square(), &x)?];
    assert_eq!(session.feed(&count, 3).run([&power, &first, &second])?, [8, 12, 192]);
    assert_eq!(session.feed(&count, 0).run(&first)?, 0);
    let imported = Graph::import(&Graph::current().export()?)?;
    let first = imported.tensor(&first.name()?)?;
    assert_eq!(
        Session::with_graph(&imported).feed(&imported.tensor("count:0")?, 4).run(first)?,
        32
    );
    Ok(())
}

#[test]
fn the_gradient_uses_the_random_numbers_and_weights_of_each_iteration() -> Result<()> {
    let session = fresh();
    let (x, w) = (constant(1.0), variable(1.0));
    let noisy = repeat(5, x.clone(), |y| y * random_uniform((), 1, 2, None));
    let [value, gradient] = session.run([&noisy, &slope(&noisy, &x)?])?;
    assert_close(&gradient, &[value.scalar()?], 1e-5);
    let factorial = repeat(3, x.clone(), |y| control_dependencies([w.assign_add(1)], || y * &w));
    initialise(&session)?;
    assert_eq!(session.run(slope(&factorial, &x)?)?, 24);
    Ok(())
}

#[test]
fn a_recurrent_model_trains() -> Result<()> {
    let session = fresh();
    let w = variable(0.5);
    let loss = (repeat(3, constant(1.0), |y| y * &w) - 8).square();
    let train = Optimizer::gradient_descent(0.003).minimize(&loss)?;
    initialise(&session)?;
    (0..300).try_for_each(|_| session.run(&train))?;
    assert_close(&session.run(&w)?, &[2.0], 1e-4);
    Ok(())
}

#[test]
fn a_gradient_within_one_iteration_works_and_others_across_the_border_are_errors() -> Result<()> {
    let session = fresh();
    let (x, mut inside) = (constant(8.0), None);
    let descended = repeat(3, x.clone(), |y| {
        fails(gradients(&(&y * &x), [&x]), &["from inside a while loop"]);
        inside.insert(y.clone()).clone() - slope(&y.square(), &y).unwrap() * 0.25
    });
    assert_eq!(session.run([&descended, &slope(&descended, &x)?])?, [1.0, 0.125]);
    fails(gradients(&descended, inside), &["inside a while loop"]);
    let first = slope(&repeat(2, x.clone(), |y| y * &x), &x)?;
    fails(gradients(&first, [&x]), &["second derivative through a while loop"]);
    assert_eq!(session.run(slope(&(first.stop_gradient() * &x), &x)?)?, 192);
    Ok(())
}
