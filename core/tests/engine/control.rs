//! Control dependencies, branches and loops.

use scopeboard_core::*;

use crate::support::*;

#[test]
fn b34_nodes_built_in_a_block_wait_for_its_dependencies() -> Result<()> {
    let session = fresh();
    let (v, seven) = (variable(0), constant(7));
    let bump = v.assign_add(1).named("bump");
    let (gated, free, after) = control_dependencies([&bump], || {
        (
            seven.identity().named("gated"),
            without_control_dependencies(|| seven.identity()),
            v.read_value(),
        )
    });
    assert_eq!(exported_node("gated").input, ["Const", "^bump"]);
    assert!(free.operation().control_inputs()?.is_empty());
    initialise(&session)?;
    for (fetch, count) in [(&gated, 1), (&seven, 1), (&free, 1)] {
        assert_eq!([session.run(fetch)?, session.run(&v)?], [7, count]);
    }
    assert_eq!(session.run(&after)?, 2);
    Ok(())
}

#[test]
fn b34_a_pure_op_that_is_only_a_control_dependency_is_not_computed() -> Result<()> {
    let session = fresh();
    let v = variable(4);
    let out_of_range = constant([1, 2]).gather(v.assign_add(1), 0);
    let gated = control_dependencies([&out_of_range], || v.read_value());
    initialise(&session)?;
    assert_eq!(session.run(&gated)?, 5, "the update behind it still runs");
    fails(session.run(&out_of_range.operation()), &["Gather"]);
    Ok(())
}

#[test]
fn b35_cond_runs_only_the_chosen_branch() -> Result<()> {
    let session = fresh();
    let (v, flag) = (variable(0), placeholder(DType::Bool, ()));
    let outside = v.assign_add(1);
    let (inner, outer) = (cond(&flag, || v.assign_add(10), || -1), cond(&flag, || &outside, || -1));
    initialise(&session)?;
    for (fetch, chosen, expected) in [
        (&inner, false, [-1, 0]),
        (&inner, true, [10, 10]),
        (&outer, false, [-1, 11]),
        (&outer, true, [12, 12]),
    ] {
        assert_eq!([session.feed(&flag, chosen).run(fetch)?, session.run(&v)?], expected);
    }
    assert_eq!(inner.operation().op()?, "Merge");
    fails(cond(&flag, || 1, || 1.5).check(), &["int32", "float32"]);
    fails(cond([true, false], || 1, || 2).check(), &["(2,)"]);
    assert_eq!(session.run(cond_many(true, || [1, 2], || [3, 4]))?, [1, 2]);
    Ok(())
}

#[test]
fn b36_loops_run_any_number_of_times_and_nest() -> Result<()> {
    let session = fresh();
    let limit = placeholder(DType::I32, ());
    let sums = while_loop([0, 0], |[i, _]| i.less(&limit), |[i, sum]| [&i + 1, sum + i]);
    assert_eq!(session.feed(&limit, 10).run(&sums)?, [10, 45]);
    assert_eq!(session.feed(&limit, 0).run(&sums)?, [0, 0]);

    let row = |[i, total]: [Tensor; 2]| {
        let cell = |[j, sum]: [Tensor; 2]| {
            [&j + 1, cond((&j % 2).equal(0), || &sum + &i * &j, || &sum - &limit)]
        };
        let [_, total] = while_loop([constant(0), total], |[j, _]| j.less(&i), cell);
        [i + 1, total]
    };
    let [_, total] = while_loop([0, 0], |[i, _]| i.less(&limit), row);
    let expected: i32 =
        (0..6).flat_map(|i| (0..i).map(move |j| if j % 2 == 0 { i * j } else { -6 })).sum();
    assert_eq!(session.feed(&limit, 6).run(&total)?, expected);
    Ok(())
}

#[test]
fn b36_a_loop_value_keeps_its_dtype_and_invariant() -> Result<()> {
    let session = fresh();
    let (short, grow) =
        (|[x]: [Tensor; 1]| x.size().less(4), |[x]: [Tensor; 1]| [concat([&x, &(&x * 2)], 0)]);
    fails(session.run(while_loop([[1]], short, grow)), &["invariant", "(2,)", "(1,)"]);
    assert_eq!(
        session.run(while_loop_with_invariants([[1]], [[ANY].into()], short, grow))?,
        [[1, 2, 2, 4]]
    );
    fails(session.run(while_loop([1], short, |[x]| [x.cast(DType::F32)])), &["int32", "float32"]);
    Ok(())
}

#[test]
fn b36_tensors_inside_branches_and_loops_cannot_be_fetched() {
    let session = fresh();
    let (mut in_branch, mut in_body) = (None, None);
    let _ = cond(true, || in_branch.insert(constant(1)).clone(), || 2);
    let _ = while_loop([0], |[i]| i.less(3), |[i]| [in_body.insert(i + 1).clone()]);
    fails(session.run(&in_branch), &["cond/Const", "cannot be fetched"]);
    fails(session.run(&in_body), &["while/add", "cannot be fetched"]);
    fails((in_body.unwrap() + 1).check(), &["while/add", "inside a while loop"]);

    let imported = Graph::import(&session.graph().export().unwrap()).unwrap();
    fails(Session::with_graph(&imported).run("while/add:0"), &["cannot be fetched"]);
}

#[test]
fn side_effects_in_a_loop_happen_once_an_iteration() -> Result<()> {
    let session = fresh();
    let (v, flag, outside) = (variable(0), constant(true), constant(100));
    let first = v.assign(1000);
    let body = |[i, _]: [Tensor; 2]| {
        let add = control_dependencies([&first], || cond(&flag, || v.assign_add(&outside), || 0));
        [control_dependencies([add], || i + 1), outside.clone()]
    };
    let results = while_loop([0, 0], |[i, _]| i.less(3), body);
    assert_eq!(session.run(&results)?, [3, 100]);
    assert_eq!(session.run(&v)?, 1300);
    Ok(())
}

#[test]
fn a_loop_in_a_branch_not_taken_does_not_run() -> Result<()> {
    let session = fresh();
    let flag = placeholder(DType::Bool, ());
    let count = cond(&flag, || while_loop([0], |[i]| i.less(5), |[i]| [i + 1])[0].clone(), || -1);
    assert_eq!(
        [session.feed(&flag, true).run(&count)?, session.feed(&flag, false).run(&count)?],
        [5, -1]
    );
    Ok(())
}
