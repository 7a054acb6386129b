//! The programs of `docs/engine-tutorial.md` run as doc tests. These tests check further details.

use scopeboard_core::*;

use crate::support::*;

#[test]
fn b46_constants() -> Result<()> {
    let session = fresh();
    let (a, b) = (constant(1), constant(2));
    assert_eq!(session.run((&a + &b) + &a * &b)?, 5);
    assert_eq!(node_names().len(), 5);
    assert_eq!(session.run(constant([[3, 3]]).matmul([[2], [2]]))?, Array::new([1, 1], vec![12])?);
    Ok(())
}

#[test]
fn b47_counter() -> Result<()> {
    let session = fresh();
    let (counter, three) = (variable(0), variable(3.0));
    let bump = counter.assign(&counter + 1);
    initialise(&session)?;
    assert_eq!([(); 3].map(|()| session.run(&bump).unwrap()), [1, 2, 3]);
    assert_eq!(session.run(&three)?, 3.0);
    Ok(())
}

#[test]
fn b48_placeholders() -> Result<()> {
    let session = fresh();
    let (p, q) = (anything(), anything());
    let _tripled = (&p + &q) * 3;
    assert_eq!(session.feed(&p, 1).feed(&q, 3).run("add:0")?.unwrap(), 4);
    let both = session.feed(&p, [1, 2]).feed(&q, [3, 4]).run(["add:0", "mul:0"])?;
    assert_eq!(both.map(Option::unwrap), [[4, 6], [12, 18]]);
    Ok(())
}

#[test]
fn b49_square_matrix() -> Result<()> {
    let session = fresh();
    let x = placeholder(DType::F32, [1024, 1024]);
    let square = x.matmul(&x);
    fails(session.run(&square), &["must feed"]);
    let product =
        session.feed(&x, Array::new([1024, 1024], vec![0.5_f64; 1 << 20])?).run(&square)?;
    assert_eq!(product, Array::new([1024, 1024], vec![256_f32; 1 << 20])?);
    Ok(())
}

#[test]
fn b50_relu_layer() -> Result<()> {
    let session = fresh();
    let (w, b, x) =
        (variable(random_uniform([784, 100], -1, 1, None)), variable(zeros([100])), anything());
    let y = (w.matmul(&x) + &b).relu();
    initialise(&session)?;
    assert_eq!(
        session.run(w.min().greater_equal(-1) & w.max().less(1) & w.min().less(-0.9))?,
        true
    );
    fails(session.feed(&x, [1; 100]).run(&y), &["MatMul", "rank 2", "(100,)"]);
    assert_eq!(session.feed(&x, [[1]; 100]).run(&y)?.shape(), [784, 100]);
    Ok(())
}

#[test]
fn b51_seeded_network() -> Result<()> {
    let session = fresh();
    let x = placeholder(DType::F32, [1, 2]);
    let y = [[2, 3], [3, 1]]
        .iter()
        .fold(x.clone(), |y, shape| y.matmul(variable(random_normal(shape, 0, 1, 1))));
    initialise(&session)?;
    assert_close(&session.feed(&x, [[0.7, 0.5]]).run(&y)?, &[3.0904665], 1e-6);
    assert_close(&session.feed(&x, [[0.7, 0.9]]).run(&y)?, &[3.957578], 1e-6);
    Ok(())
}

#[test]
fn b52_scoped_line() -> Result<()> {
    let session = fresh();
    let (weight, bias, input) = (variable(2.0), variable(1.0), anything());
    let _output = name_scope("output", || &weight * &input + &bias);
    initialise(&session)?;
    assert_eq!(
        session.feed(&input, 3).run(["output/mul:0", "output/add:0"])?.map(Option::unwrap),
        [6, 7]
    );
    Ok(())
}

#[test]
fn b53_linear_model_matches_tensorflow_bit_for_bit() -> Result<()> {
    let session = fresh();
    let (w, b) = (variable([1.0, 3.0, 5.0]), variable([1.0]));
    let prediction = &w * [1, 2, 3] + &b;
    let loss = (&prediction - [3, 6, 15]).square().sum();
    let train = Optimizer::gradient_descent(0.01).minimize(&loss)?;
    initialise(&session)?;
    assert!(session.run(&prediction)? == [2, 7, 16] && session.run(&loss)? == 3);
    let slopes: Vec<Array> =
        session.run(gradients(&loss, [&w, &b])?)?.into_iter().flatten().collect();
    assert_eq!(slopes, [vec![-2, 4, 6], vec![2]]);
    session.run(&train)?;
    assert_eq!(session.run([&w, &b])?, [vec![1.02, 2.96, 4.94], vec![0.98]]);
    (1..1000).try_for_each(|_| session.run(&train))?;
    assert_eq!(session.run([&w, &b])?, [vec![1.7294136, 2.3647099, 4.576473], vec![1.2705834]]);
    assert_eq!(session.run(&loss)?.scalar::<f64>()?, 2.4556356947869062e-11);
    Ok(())
}
