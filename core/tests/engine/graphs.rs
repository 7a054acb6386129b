//! Graphs, names and devices.

use scopeboard_core::*;
use scopeboard_writer::proto::Attr;

use crate::support::*;

#[test]
fn b01_building_gives_handles_and_computes_nothing() -> Result<()> {
    fresh();
    let never_computable = constant([[1, 2], [3, 4]]).floor_div(0);
    let halves = never_computable.split(2, 1);
    assert_eq!([halves[0].name()?, halves[1].name()?], ["split:0", "split:1"]);
    assert_eq!((halves[1].dtype()?, halves[1].shape()?), (DType::I32, [2, 1].into()));
    assert_eq!(halves[0].operation().inputs()?.len(), 2);
    assert_eq!(halves[0].operation().outputs()?.len(), 2);
    Ok(())
}

#[test]
fn b02_nodes_are_named_by_the_caller_or_after_their_op() -> Result<()> {
    fresh();
    let (t, p) = (constant([[1.0]]), anything());
    let v = variable(1);
    let built = [
        &t,
        &p,
        &v,
        &t.matmul(&p),
        &t.sum(),
        &(&t + &p),
        &(&t - &p),
        &(&t * 3),
        &(&t / &p),
        &t.pow(&p),
        &-&t,
    ];
    let names = [
        "Const",
        "Placeholder",
        "Variable",
        "MatMul",
        "Sum",
        "add",
        "sub",
        "mul",
        "truediv",
        "pow",
        "Neg",
    ];
    assert_eq!(built.map(|tensor| tensor.operation().name().unwrap()), names);
    assert_eq!(Graph::current().operation("mul/y")?.op()?, "Const");
    assert_eq!((&t * 3).named("triple").operation().inputs()?[1].name()?, "triple/y:0");
    assert_eq!((&t * 3).name()?, "mul_1:0", "a renamed node frees its first name");
    Ok(())
}

#[test]
fn b03_taken_names_get_the_next_free_suffix_ignoring_case() {
    fresh();
    let t = constant(1);
    let _ = [&t + &t, &t + &t, (&t * &t).named("Add"), (&t * &t).named("add_3"), &t + &t];
    assert_eq!(node_names(), ["Const", "add", "add_1", "Add_2", "add_3", "add_4"]);
}

#[test]
fn b04_bad_names_are_refused() -> Result<()> {
    fresh();
    for name in ["a b", "a:0", "_x", "-a", "", "größe"] {
        fails(constant(1).named(name).check(), &[name, "not a valid name"]);
    }
    fails(name_scope("a b", || constant(1)).check(), &["a b"]);
    assert_eq!(constant(1).named("7up").name()?, "7up:0");
    assert_eq!(constant(1).named(".a").name()?, ".a:0");
    assert_eq!(name_scope("s", || constant(1).named("_x")).name()?, "s/_x:0");
    Ok(())
}

#[test]
fn b05_scopes_nest_repeat_and_share_the_namespace() -> Result<()> {
    fresh();
    let t = constant(1);
    let captured = name_scope("s", || {
        let _ =
            [&t + &t, &t + &t, name_scope("t", || (&t * &t).named("v")), name_scope("", || -&t)];
        current_scope()
    });
    let _ = [name_scope("s", || &t + &t), name_scope(&captured, || &t + &t), (&t * &t).named("s")];
    assert_eq!(captured, "s/");
    assert_eq!(
        node_names()[1..],
        ["s/add", "s/add_1", "s/t/v", "Neg", "s_1/add", "s/add_2", "s_2"]
    );
    Ok(())
}

#[test]
fn b06_the_default_graph_can_be_overridden_for_a_block() -> Result<()> {
    fresh();
    let (outer, inner) = (Graph::current(), Graph::new());
    let (a, b) = (constant(1), inner.as_default(|| constant(2)));
    assert_eq!((a.graph(), b.graph(), &Graph::current()), (&outer, &inner, &outer));
    assert_eq!(a.name()?, b.name()?);
    assert_eq!((&b + 1).graph(), &inner);
    assert_eq!(b.cast(DType::F32).dropout(0.5, 1).graph(), &inner);
    assert_eq!(node_names(), ["Const"]);

    let panicked = std::panic::catch_unwind(|| {
        Graph::new().as_default(|| name_scope("s", || panic!("on purpose")))
    });
    assert!(panicked.is_err());
    assert_eq!((Graph::current(), current_scope()), (outer, String::new()));
    Ok(())
}

#[test]
fn b07_tensors_of_different_graphs_cannot_be_combined() {
    let session = fresh();
    let (own, foreign) = (constant(1), Graph::new().as_default(|| constant(2)));
    fails((&own + &foreign).check(), &["must be from the same graph"]);
    fails(gradients(&own, [&foreign]), &["must be from the same graph"]);
    fails(session.run(&foreign), &["not an element of this graph"]);
    fails(session.feed(&foreign, 1).run(&own), &["not an element of this graph"]);
}

#[test]
fn b08_a_finalized_graph_still_runs() -> Result<()> {
    let session = fresh();
    let one = constant(1);
    session.graph().finalize();
    fails((&one + 1).check(), &["Graph is finalized and cannot be modified"]);
    fails(variable(1).check(), &["Graph is finalized"]);
    assert_eq!(session.run(&one)?, 1);
    assert_eq!(node_names(), ["Const"]);
    Ok(())
}

#[test]
fn b09_device_scopes_merge_field_by_field() -> Result<()> {
    let session = fresh();
    let placed = || constant(1).operation().device();
    let on_cpu = device("/cpu:0", || constant(1) + 1);
    assert_eq!(device("/gpu:0", || session.run(&on_cpu))?, 2);
    assert_eq!(exported_node("add").device, "/device:CPU:0");
    assert_eq!(device("/gpu:0", placed)?, "/device:GPU:0");
    assert_eq!(device("/job:w", || device("/cpu:0", placed))?, "/job:w/device:CPU:0");
    assert_eq!(
        device("/job:w/gpu:1", || device("/task:2/device:CPU", placed))?,
        "/job:w/task:2/device:CPU:1"
    );
    assert_eq!(device("/gpu:0", || device("", placed))?, "");
    fails(device("/foo/bar", placed), &["/foo/bar"]);
    Ok(())
}

#[test]
fn b10_an_absent_device_fails_every_run_unless_placement_is_soft() -> Result<()> {
    for (spec, canonical) in [("/gpu:1", "/device:GPU:1"), ("/cpu:1", "/device:CPU:1")] {
        let session = fresh();
        let elsewhere = constant(1);
        assert_eq!(session.run(&elsewhere)?, 1);
        let placed = device(spec, || constant(2).named("far"));
        fails(session.run(&elsewhere), &["'far'", canonical, "/device:CPU:0"]);
        assert_eq!(session.soft_placement(true).run(&placed)?, 2);
    }
    Ok(())
}

#[test]
fn an_export_has_output_shapes_and_imports_again() -> Result<()> {
    fresh();
    let x = placeholder(DType::F32, [ANY, 3]).named("x");
    let _ = (x * variable([1.0, 2.0, 3.0])).sum_along(1).named("y");
    global_variables_initializer();
    let Some(Attr::List(list)) = exported_node("mul").attr["_output_shapes"].value.clone() else {
        panic!()
    };
    assert_eq!(list.shape[0].dim.iter().map(|dim| dim.size).collect::<Vec<_>>(), [-1, 3]);

    let exported = Graph::current().export()?;
    let session = Session::with_graph(&Graph::import(&exported)?);
    session.run("init")?;
    assert_eq!(session.feed("x:0", [[1, 1, 1]]).run("y:0")?.unwrap(), [6]);
    assert_eq!(session.graph().export()?, exported);
    assert_eq!(session.graph().as_default(trainable_variables)[0].name()?, "Variable:0");
    Ok(())
}

#[test]
fn a_build_error_names_its_line_and_is_always_reported() -> Result<()> {
    let session = fresh();
    let (bad, line) = (constant([1.0, 2.0]).matmul([[1.0]]), line!());
    let loss = name_scope("later", || (bad.relu() + 1).dropout(0.5, 1).sum());
    let (other, other_line) = (constant(1.0).dropout("half", 1), line!());
    fails(session.graph().export(), &["MatMul", "(2,)", "(1, 1)"]);

    for error in [session.run(&loss).unwrap_err(), gradients(&loss, [&bad]).unwrap_err()] {
        assert_eq!((error.node(), error.op()), (Some("MatMul"), Some("MatMul")));
        assert_eq!(error.location().map(|at| (at.file(), at.line())), Some((file!(), line)));
        assert!(
            matches!(error.kind(), ErrorKind::ShapeMismatch { left, .. } if *left == [2].into())
        );
    }
    fails(session.graph().export(), &["string", "float32"]);
    assert_eq!(other.check().unwrap_err().location().unwrap().line(), other_line);
    session.graph().export().map(drop)
}
