//! A read of a variable sees the writes that it waits for.

use scopeboard_core::*;
use serde::Deserialize;

use crate::support::*;

const PROGRAMS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/engine/ordered-programs.jsonl");

#[derive(Deserialize)]
struct Recorded {
    start: Vec<f64>,
    program: Vec<Statement>,
    expect: Vec<f64>,
}

#[derive(Deserialize)]
struct Statement {
    kind: String,
    source: usize,
    target: Option<usize>,
    number: f64,
    after: Vec<usize>,
}

fn then_read(write: impl Into<Operation>, variable: &Variable) -> Tensor {
    control_dependencies([write], || variable * 2)
}

fn build(statement: &Statement, variables: &[Variable]) -> Result<Tensor> {
    let (source, target) =
        (&variables[statement.source], &variables[statement.target.unwrap_or(0)]);
    let number = statement.number;
    Ok(match statement.kind.as_str() {
        "read" => source * number,
        "gradient" => gradients(&(source.square() * number).tanh(), [source])?.remove(0).unwrap(),
        "train" => {
            let loss = (target * number + source).tanh().square();
            then_read(Optimizer::gradient_descent(0.1).minimize_over(&loss, [target])?, target)
        }
        "branch" => cond(
            (source * number).greater(0),
            || then_read(target.assign_add(source * number), target),
            || target * number,
        ),
        "loop" => {
            let body = |[i, total]: [Tensor; 2]| {
                let write = control_dependencies([&total], || target.assign_sub(source * number));
                [i + 1, total + then_read(write, target)]
            };
            while_loop([constant(0), constant(0.0)], |[i, _]| i.less(3), body)[1].clone()
        }
        "assign" => then_read(target.assign(source * number), target),
        "assign_add" => then_read(target.assign_add(source * number), target),
        "assign_sub" => then_read(target.assign_sub(source * number), target),
        other => panic!("unknown statement {other}"),
    })
}

#[test]
fn random_programs_give_tensorflows_results() -> Result<()> {
    let lines = std::fs::read_to_string(PROGRAMS).unwrap();
    assert_eq!(lines.lines().count(), 200);
    for line in lines.lines() {
        let Recorded { start, program, expect } = serde_json::from_str(line).unwrap();
        let session = fresh();
        let variables: Vec<Variable> = start.into_iter().map(|x| variable(x as f32)).collect();
        let mut values: Vec<Tensor> = Vec::new();
        for statement in &program {
            let after = statement.after.iter().map(|&earlier| &values[earlier]);
            values.push(control_dependencies(after, || build(statement, &variables))?);
        }
        initialise(&session)?;
        let found =
            [session.run(&values)?, session.run(&values)?, session.run(&variables)?].concat();
        assert_eq!(found.len(), expect.len());
        for (found, expected) in found.iter().zip(expect) {
            let error = (found.scalar::<f64>()? - expected).abs();
            assert!(error < 1e-4 * (1.0 + expected.abs()), "{found} is not {expected} in {line}");
        }
    }
    Ok(())
}

#[test]
fn weights_are_clipped_after_the_step() -> Result<()> {
    let session = fresh();
    let w = variable(2.0);
    let train = Optimizer::gradient_descent(0.1).minimize(&w.square())?;
    let halved = control_dependencies([train], || w.assign(&w * 0.5));
    initialise(&session)?;
    assert_close(&session.run(&halved)?, &[0.8], 1e-7);
    Ok(())
}

#[test]
fn a_gradient_uses_the_value_that_its_op_read() -> Result<()> {
    let session = fresh();
    let w = variable(2.0);
    let square = control_dependencies([w.assign(3)], || w.square());
    let later = control_dependencies([&square], || w.assign(10));
    let slope = gradients(&square, [&w])?.remove(0).unwrap();
    initialise(&session)?;
    assert_eq!(session.run([square, later, slope])?, [9, 10, 6]);
    Ok(())
}

#[test]
fn a_branch_sees_the_write_in_its_condition_and_a_loop_its_own_writes() -> Result<()> {
    let session = fresh();
    let count = variable(0);
    let seen = cond(count.assign_add(1).greater(0), || &count, || -1);
    let add = |[i]: [Tensor; 1]| [control_dependencies([count.assign_add(2)], || i + 1)];
    let [turns] = while_loop([0], |[i]| control_dependencies([i], || count.less(7)), add);
    initialise(&session)?;
    assert_eq!(session.run(&seen)?, 1);
    assert_eq!(session.run(&turns)?, 3);
    Ok(())
}

#[test]
fn a_variable_is_read_after_its_first_assignment_or_takes_its_feed() -> Result<()> {
    let session = fresh();
    let w = variable(2.0).named("w");
    let doubled = control_dependencies([w.assign(5)], || &w * 2);
    assert_eq!(session.run(&doubled)?, 10);
    let tripled = control_dependencies([no_op()], || &w * 3);
    assert_eq!(session.feed(&w, 4).run(&tripled)?, 12);
    assert_eq!(session.feed("w/read:0", 6).run(&tripled)?, 18);
    Ok(())
}
