//! Dtypes, static shapes, and how things print.

use scopeboard_core::*;

use crate::support::*;

#[test]
fn b11_tensors_print_as_in_tensorflow() {
    fresh();
    assert_eq!(
        (constant([1.0, 2.0]) + 1).to_string(),
        r#"Tensor("add:0", shape=(2,), dtype=float32)"#
    );
    assert_eq!(constant(1).to_string(), r#"Tensor("Const_1:0", shape=(), dtype=int32)"#);
    let rows = placeholder(DType::F64, [ANY, 3]).named("rows");
    assert_eq!(rows.to_string(), r#"Tensor("rows:0", shape=(?, 3), dtype=float64)"#);
    let unknown = anything().named("any");
    assert_eq!(unknown.to_string(), r#"Tensor("any:0", dtype=float32)"#);
    assert_eq!(format!("{unknown:?}"), "<tf.Tensor 'any:0' shape=<unknown> dtype=float32>");
    assert_eq!(
        format!("{:?}", variable(0).named("counter")),
        "<tf.Variable 'counter:0' shape=() dtype=int32_ref>"
    );
}

#[test]
fn b12_static_shapes_need_no_session() -> Result<()> {
    reset_default_graph();
    let shape = constant([1, 2]).shape()?;
    assert_eq!(format!("{shape} {shape:?}"), "(2,) TensorShape([Dimension(2)])");
    let images = placeholder(DType::F32, [ANY, 4, 5]);
    let flat =
        images.reshape(stack([Operand::from(images.dynamic_shape().at(s![0])), 20.into()], 0));
    assert_eq!((shape_of(&flat), flat.shape()?.dim(-1)), ("(?, 20)".into(), Some(20)));
    Ok(())
}

#[test]
fn b13_literals_have_a_default_dtype_and_adapt_to_tensors() -> Result<()> {
    let session = fresh();
    let literals = [
        constant(1),
        constant(1_usize),
        constant(1_usize << 40),
        constant(1_i64 << 40),
        constant([1.0, 2.5]),
    ];
    let dtypes = [DType::I32, DType::I32, DType::I64, DType::I64, DType::F32];
    assert_eq!(literals.map(|literal| literal.dtype().unwrap()), dtypes);
    assert_eq!(range(0, 1, 0.5).dtype()?, DType::F32);
    assert_eq!(session.run(2 * constant(1.5) * 2)?, 6.0);
    assert_eq!(session.run(constant_as(1, DType::F64) * 0.1)?.scalar::<f64>()?, 0.1);
    assert_eq!(session.run(constant([1, 7]) / 2)?, Array::new([2], vec![0.5_f64, 3.5])?);
    fails((constant(1) * 1.5).check(), &["(Mul)", "int32"]);
    fails((constant(1) * (1_i64 << 40)).check(), &["int64", "int32"]);
    Ok(())
}

#[test]
fn b14_tensors_are_never_promoted() {
    fresh();
    let (int, float, double) = (constant(1), constant(1.0), constant_as(1, DType::F64));
    let message =
        "Input 'y' of 'AddV2' Op has type float32 that does not match type int32 of argument 'x'";
    let error = fails((&int + &float).check(), &[message]);
    assert!(matches!(
        error.kind(),
        ErrorKind::DTypeMismatch { found: DType::F32, expected: DType::I32, .. }
    ));
    fails((&float + &int).check(), &["'AddV2'", "int32", "float32"]);
    fails((&float + &double).check(), &["'AddV2'", "float64", "float32"]);
    fails((&int / constant(1_i64)).check(), &["'RealDiv'", "int64", "int32"]);
    fails((constant("a") + &int).check(), &["'Add'", "string", "int32"]);
    fails(int.sqrt().check(), &["Sqrt", "int32", "float32 or float64"]);
}

#[test]
fn b15_a_constant_may_be_given_a_shape() -> Result<()> {
    let session = fresh();
    assert_eq!(
        session.run(constant_shaped([1, 2], DType::F32, [1, 2]))?,
        Array::new([1, 2], vec![1_f32, 2.0])?
    );
    assert_eq!(session.run(constant_shaped([1, 2], DType::F32, [2, 3]))?, [[1, 2, 2], [2, 2, 2]]);
    fails(constant_shaped([1, 2, 3], DType::F32, [2]).check(), &["Too many elements"]);
    fails(constant(vec![vec![1], vec![2, 3]]).check(), &["ragged"]);
    fails(constant([1, 2]).with_shape([1, 2]).check(), &["(2,)", "(1, 2)"]);
    Ok(())
}

#[test]
fn b16_strings_are_bytes_and_concatenate() -> Result<()> {
    let session = fresh();
    assert_eq!(session.run(constant("größe"))?.text()?, "größe");
    assert_eq!(session.run(constant(["a", ""]) + "!")?, ["a!", "!"]);
    let bytes = session.run(constant(Array::new([], vec![vec![0xFF, 0]])?))?;
    assert_eq!(bytes.scalar::<Vec<u8>>()?, [0xFF, 0]);
    fails(bytes.text(), &["not UTF-8"]);
    Ok(())
}

#[test]
fn b17_broadcasting_aligns_trailing_axes() {
    let session = fresh();
    let of = |shape: &[usize]| placeholder(DType::F32, shape);
    assert_eq!(shape_of(&(of(&[3]) + of(&[1]))), "(3,)");
    assert_eq!(shape_of(&(of(&[2, 1]) + of(&[3]))), "(2, 3)");
    assert_eq!(shape_of(&(of(&[ANY, 1]) + of(&[4, 5]))), "(4, 5)");
    assert_eq!(shape_of(&(of(&[0, 3]) + of(&[1, 3]))), "(0, 3)");
    fails((of(&[2, 3]) + of(&[2])).check(), &["AddV2", "(2, 3)", "(2,)"]);
    fails(of(&[2, 3]).matmul(of(&[2, 4])).check(), &["MatMul", "(2, 3)", "(2, 4)"]);

    let (p, q) = (anything(), anything());
    let run = session.feed(&p, [[0; 3]; 2]);
    fails(
        run.clone().feed(&q, [0; 2]).run((&p + &q).named("late")),
        &["'late'", "AddV2", "(2, 3)", "(2,)"],
    );
    fails(run.feed(&q, [[0; 4]; 2]).run(p.matmul(&q)), &["MatMul", "(2, 3)", "(2, 4)"]);
}

#[test]
fn b18_convolution_and_pooling_infer_shapes() {
    use Padding::{Same, Valid};
    fresh();
    let images = |side| placeholder(DType::F32, [ANY, side, side, 1]);
    let filters = zeros([5, 5, 1, 32]);
    for (stride, padding, side) in [(1, Same, 28), (1, Valid, 24), (2, Same, 14), (2, Valid, 12)] {
        assert_eq!(
            shape_of(&images(28).conv2d(&filters, stride, padding)),
            format!("(?, {side}, {side}, 32)")
        );
    }
    for (before, padding, side) in [(28, Valid, 14), (7, Same, 4), (7, Valid, 3)] {
        assert_eq!(
            shape_of(&images(before).max_pool(2, 2, padding)),
            format!("(?, {side}, {side}, 1)")
        );
    }
    fails(
        images(28).conv2d(zeros([5, 5, 3, 8]), 1, Same).check(),
        &["channels", "(?, 28, 28, 1)", "(5, 5, 3, 8)"],
    );
    fails(images(4).conv2d(&filters, 1, Valid).check(), &["VALID window of 5"]);
}

#[test]
fn b19_a_sparse_tensor_is_three_tensors() -> Result<()> {
    let session = fresh();
    let sparse = SparseTensor::new([[0, 0], [1, 2]], [1, 2], [3, 4]);
    let fetched = session.run(&sparse)?;
    assert_eq!(fetched.indices, Array::new([2, 2], vec![0_i64, 0, 1, 2])?);
    assert_eq!([fetched.values, fetched.dense_shape], [[1, 2], [3, 4]]);
    assert_eq!(session.run(sparse.to_dense(0))?, [[1, 0, 0, 0], [0, 0, 2, 0], [0, 0, 0, 0]]);
    for (second, cause) in [
        ([0, 0], "[0, 0] is out of order"),
        ([1, 2], "[1, 2] is repeated"),
        ([3, 0], "[3, 0] is out of bounds"),
    ] {
        fails(
            session.run(SparseTensor::new([[1, 2], second], [1, 2], [3, 4]).to_dense(0)),
            &["indices[1]", cause],
        );
    }
    fails(session.run(SparseTensor::new([[0, 0]], [1, 2], [3, 4])), &["(1, 2)", "(2, 2)"]);
    Ok(())
}

#[test]
fn fetched_values_print_readably() -> Result<()> {
    let session = fresh();
    let printed = |tensor| session.run::<Tensor>(tensor).unwrap().to_string();
    assert_eq!(printed(constant([7.0, 100.0, 0.5, 2.5e-11, f32::NAN])), "[7 100 0.5 2.5e-11 NaN]");
    assert_eq!(printed(constant([[[true]], [[false]]])), "[[[true]]\n\n [[false]]]");
    assert_eq!([printed(constant("a b")), printed(constant(["a b"]))], ["a b", "[\"a b\"]"]);
    assert_eq!(printed(range(0, 2000, 1)), "[0 1 2 ... 1997 1998 1999]");
    assert_eq!(printed(zeros([0, 3])), "[]");
    let third = session.run(constant([1.0]) / 3)?;
    assert_eq!(
        format!("{third:.2} {third:?}"),
        "[0.33] Array([0.33333334], shape=(1,), dtype=float32)"
    );
    Ok(())
}

#[test]
fn fetched_values_convert_to_rust_types() -> Result<()> {
    let session = fresh();
    let [ints, half] = session.run([constant([1, 2]), constant(0.5)])?;
    assert_eq!((ints.as_slice::<i32>()?, ints.to_vec::<f64>()?), (&[1, 2][..], vec![1.0, 2.0]));
    assert_eq!(half.scalar::<f64>()?, 0.5);
    fails(half.scalar::<i32>(), &["float32", "int32"]);
    fails(ints.scalar::<i32>(), &["(2,)"]);
    fails(ints.as_slice::<i64>(), &["int32", "int64"]);
    fails(Array::new([2, 2], vec![1, 2, 3]), &["3 values", "(2, 2)"]);
    assert!(ints != [1, 3] && ints != [[1, 2]] && ints != [1.0, 2.0]);
    Ok(())
}
