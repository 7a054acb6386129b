//! Variables.

use scopeboard_core::*;

use crate::support::*;

#[test]
fn b30_a_variable_is_four_nodes_and_is_usable_as_a_tensor() -> Result<()> {
    let session = fresh();
    let v = variable([1_i64, 2]).named("v");
    assert_eq!(node_names(), ["v/initial_value", "v", "v/Assign", "v/read"]);
    assert_eq!(["v", "v/read"].map(|name| exported_node(name).op), ["VariableV2", "Identity"]);
    assert_eq!((v.name()?, v.dtype()?, v.shape()?), ("v:0".into(), DType::I64, [2].into()));
    let double = &v + &v;
    assert_eq!(double.operation().inputs()?[0].name()?, "v/read:0");
    initialise(&session)?;
    assert_eq!(session.run(concat([&double, &v], 0))?, [2, 4, 1, 2]);
    Ok(())
}

#[test]
fn b31_each_session_has_its_own_values() -> Result<()> {
    let (first, second) = (fresh(), Session::new());
    let counter = variable(0).named("counter");
    initialise(&first)?;
    for read in [(*counter).clone(), &counter + 1, counter.assign_add(1)] {
        fails(second.run(read), &["Attempting to use uninitialized value counter"]);
    }
    assert_eq!(
        [first.run(counter.is_initialized())?, second.run(counter.is_initialized())?],
        [true, false]
    );
    second.run(counter.assign(5))?;
    assert_eq!([first.run(&counter)?, second.run(&counter)?], [0, 5]);
    Ok(())
}

#[test]
fn b32_the_initializer_covers_the_variables_that_exist() -> Result<()> {
    let session = fresh();
    let early = variable(1.0);
    let derived = variable(&early * 2);
    let init = global_variables_initializer();
    let train = Optimizer::adam(0.1).minimize(&early.square())?;
    assert_eq!((init.name()?, init.op()?), ("init".into(), "NoOp"));
    session.run(&init)?;
    fails(session.run(&train), &["uninitialized"]);
    assert_eq!(session.run(early.assign(9))?, 9);
    session.run(&init)?;
    assert_eq!(session.run([&early, &derived])?, [1, 2]);
    Ok(())
}

#[test]
fn b33_assign_checks_dtype_and_shape_unless_told_not_to() -> Result<()> {
    let session = fresh();
    let (v, x) = (variable([1.0, 2.0]), anything());
    fails(session.feed(&x, [1]).run(v.assign(&x)), &["(2,)", "(1,)"]);
    assert_eq!(session.run(v.assign([3, 4]))?, [3, 4]);
    fails(v.assign(constant([1, 2])).check(), &["Assign", "int32", "float32"]);
    fails(v.assign([1, 2, 3]).check(), &["Assign", "(2,)", "(3,)"]);
    fails(session.feed(&x, [1, 2, 3]).run(v.assign(&x)), &["Assign", "(2,)", "(3,)"]);
    assert_eq!(session.run(&v)?, [3, 4]);

    session.run(v.assign_any_shape([[1, 2, 3]]))?;
    assert_eq!(session.run(&v)?, [[1, 2, 3]]);
    assert_eq!(shape_of(&v), "(2,)");
    assert_eq!(session.run(v.dynamic_shape())?, [2]);
    fails(session.run(v.initializer()), &["(1, 3)", "(2,)"]);

    fails(variable(&x).check(), &["known shape"]);
    let free = unshaped_variable(&x);
    assert_eq!(free.shape()?, Shape::UNKNOWN);
    session.feed(&x, [[7]]).run(free.initializer())?;
    assert_eq!(session.run(&free)?, [[7]]);
    Ok(())
}

#[test]
fn variables_take_every_dtype() -> Result<()> {
    let session = fresh();
    let numbers = [DType::F32, DType::F64, DType::I32, DType::I64]
        .map(|dtype| variable(constant_as(1, dtype)));
    let (flag, text) = (variable(true), variable("a"));
    initialise(&session)?;
    assert_eq!(session.run(numbers.map(|v| v.assign_sub(3)))?, [-2; 4]);
    assert_eq!(session.run(flag.assign(!&flag))?, false);
    assert_eq!(session.run(text.assign(&text + "b"))?, "ab");
    Ok(())
}

#[test]
fn a_failed_scatter_changes_nothing() -> Result<()> {
    let session = fresh();
    let v = variable([1, 2, 3]);
    initialise(&session)?;
    fails(session.run(v.scatter_add([0, 3], [10, 10])), &["index 3"]);
    assert_eq!(session.run(v.scatter_sub([2, 2], 1))?, [1, 2, 1]);
    Ok(())
}
