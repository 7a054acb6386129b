//! Gradients, optimizers and summaries.

use std::fs;

use prost::Message;
use scopeboard_core::*;
use scopeboard_writer::proto::{Event, Payload, What};

use crate::support::*;

#[test]
fn b39_gradients_are_of_the_sum_and_absent_without_a_path() -> Result<()> {
    let session = fresh();
    let (x, v, unused) = (constant([1.0, 2.0]), variable(3.0), constant(0.0));
    let y = &x * &x * &v + unused.stop_gradient();
    let found = gradients(&y, [&x, &v, &unused, &y])?;
    initialise(&session)?;
    assert!(found[2].is_none());
    let found: Vec<Array> = session.run(found)?.into_iter().flatten().collect();
    assert!(found[0] == [6, 12] && found[1] == 5 && found[2] == [1, 1]);
    assert!(node_names().iter().any(|name| name.starts_with("gradients/mul_grad/")));
    Ok(())
}

#[test]
fn b40_minimize_updates_the_trainable_variables() -> Result<()> {
    let session = fresh();
    let (v, frozen) = (variable(1.0).named("v"), variable(2.0).named("frozen").trainable(false));
    fails(Optimizer::adam(0.1).minimize(&frozen.square()), &["No gradients"]);
    let train = Optimizer::adam(0.25).global_step(&global_step()).minimize(&(&v * &frozen))?;
    let names: Vec<String> =
        global_variables().iter().map(|v| v.operation().name().unwrap()).collect();
    assert_eq!(
        names,
        ["v", "frozen", "global_step", "v/Adam", "v/Adam_1", "beta1_power", "beta2_power"]
    );
    assert_eq!((train.name()?, trainable_variables().len()), ("Adam".into(), 1));
    initialise(&session)?;
    session.run(&train)?;
    assert_close(&session.run(&v)?, &[0.75], 1e-5);
    assert_eq!(session.run([&frozen, &global_step()])?, [2, 1]);
    Ok(())
}

#[test]
fn b41_a_step_yields_the_new_count_and_the_old_loss() -> Result<()> {
    let session = fresh();
    let (w, step) = (variable(8.0), global_step());
    let train = Optimizer::gradient_descent(0.25).global_step(&step).minimize(&w.square())?;
    let built_later = w.square();
    assert_eq!(
        (step.dtype()?, step.shape()?, trainable_variables().len()),
        (DType::I64, ().into(), 1)
    );
    initialise(&session)?;
    for (count, loss) in [(1, 64), (2, 16), (3, 4)] {
        assert_eq!(session.run((&train, [&step, &built_later]))?.1, [count, loss]);
    }
    Ok(())
}

#[test]
fn b45_a_writer_logs_the_graph_and_summaries() -> anyhow::Result<()> {
    let (session, folder) = (fresh(), tempfile::tempdir()?);
    fails(session.run(summary::merge_all()), &["no summaries"]);
    let _ = [
        summary::scalar("loss", 0.5),
        summary::scalar("loss", 2),
        name_scope("s", || summary::scalar("top 1", 3)),
    ];
    let merged = summary::merge_all();
    let writer = FileWriter::with_graph(folder.path().join("new"), &session)?;
    writer.add_summary(session.run(&merged)?, 7)?;
    writer.flush()?;
    assert!(
        writer.path().file_name().unwrap().to_str().unwrap().starts_with("events.out.tfevents.")
    );

    let (file, mut events) = (fs::read(writer.path())?, Vec::new());
    let mut rest = &file[..];
    while let Some((length, _)) = rest.split_first_chunk() {
        let length = u64::from_le_bytes(*length) as usize;
        events.push(Event::decode(&rest[12..][..length])?);
        rest = &rest[length + 16..];
    }
    let whats: Vec<_> = events.iter().filter_map(|event| event.what.as_ref()).collect();
    let [
        What::FileVersion(version),
        What::GraphDef(graph),
        What::MetaGraphDef(_),
        What::Summary(summary),
    ] = whats[..]
    else {
        panic!("{whats:?}")
    };
    assert_eq!(
        (version.as_str(), graph, events[3].step),
        ("brain.Event:2", &session.graph().export()?, 7)
    );
    let points: Vec<_> =
        summary.value.iter().map(|value| (value.tag.as_str(), value.payload.clone())).collect();
    assert_eq!(
        points,
        [("loss", 0.5), ("loss_1", 2.0), ("s/top_1", 3.0)]
            .map(|(tag, value)| (tag, Some(Payload::SimpleValue(value))))
    );
    fails(session.run(summary::scalar("many", [1, 2])), &["ScalarSummary", "(2,)"]);
    Ok(())
}

/// Steps with gradients of 1 on rows 0, 0 and 1 of an embedding, and then on row 1 alone.
fn embedding_after_two_steps(optimizer: Optimizer, dtype: DType) -> Result<Array> {
    let session = fresh();
    let (table, ids) =
        (variable(constant_as([[0], [0], [0]], dtype)), placeholder(DType::I32, [ANY]));
    let train = optimizer.minimize(&table.gather(&ids, 0))?;
    initialise(&session)?;
    session.feed(&ids, [0, 0, 1]).run(&train)?;
    session.feed(&ids, [1]).run(&train)?;
    session.run(&table)
}

#[test]
fn only_adam_updates_embedding_rows_that_are_not_in_the_batch() -> Result<()> {
    for dtype in [DType::F32, DType::F64] {
        assert_eq!(
            embedding_after_two_steps(Optimizer::gradient_descent(1), dtype)?,
            [[-2], [-2], [0]]
        );
        assert_eq!(
            embedding_after_two_steps(Optimizer::momentum(1, 0.5), dtype)?,
            [[-2.0], [-2.5], [0.0]]
        );
        assert_eq!(
            embedding_after_two_steps(Optimizer::nesterov(1, 0.5), dtype)?,
            [[-3.0], [-3.25], [0.0]]
        );
        assert_close(
            &embedding_after_two_steps(Optimizer::adam(1), dtype)?,
            &[-1.670058, -2.0, 0.0],
            1e-4,
        );
    }
    Ok(())
}

#[test]
fn momentum_takes_a_fed_rate_and_clipped_gradients() -> Result<()> {
    let session = fresh();
    let (v, rate) = (variable(0.0), placeholder(DType::F32, ()));
    let clipped = gradients(&(&v * 100), [&v])?.remove(0).unwrap().minimum(1);
    let train = Optimizer::momentum(&rate, 0.5).apply_gradients([(clipped, &v)])?;
    initialise(&session)?;
    session.feed(&rate, 1).run(&train)?;
    session.feed(&rate, 2).run(&train)?;
    assert_eq!(session.run(&v)?, -4);
    Ok(())
}

/// The engine's own execution order would be enough, but another runtime follows only the edges.
#[test]
fn no_variable_is_updated_until_every_gradient_is_known() -> Result<()> {
    fresh();
    let (a, b) = (variable(2.0), variable(3.0));
    let slopes: Vec<Tensor> = gradients(&(&a * &b), [&a, &b])?.into_iter().flatten().collect();
    let pairs = slopes.iter().cloned().zip([&a, &b]);
    let updates = Optimizer::gradient_descent(0.1).apply_gradients(pairs)?.control_inputs()?;
    assert_eq!(updates.len(), 2);
    for update in updates {
        let awaited = update.control_inputs()?.remove(0).control_inputs()?;
        let awaited = awaited.iter().map(Operation::name).collect::<Result<Vec<_>>>()?;
        assert!(slopes.iter().all(|slope| awaited.contains(&slope.operation().name().unwrap())));
        assert_eq!(awaited.len(), 2);
    }
    Ok(())
}
