//! Writes graphs that the engine built, with its results, for TensorFlow to check.
//! Usage: `export DIR`. `tests/fixtures/engine/against-tensorflow` runs both sides.

mod programs;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use programs::{Inputs, PROGRAMS, Program};
use scopeboard_core::*;
use serde_json::{Map, Value, json};

const TRAINING_STEPS: usize = 3;

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).context("usage: export DIR")?);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let optimizers = [
        ("sgd", Optimizer::gradient_descent(0.05)),
        ("momentum", Optimizer::momentum(0.05, 0.9)),
        ("nesterov", Optimizer::nesterov(0.05, 0.9)),
        ("adam", Optimizer::adam_with(0.05, 0.9, 0.99, 1e-3)),
        ("rmsprop", Optimizer::rms_prop(0.05).weight_decay(0.1).clip_norm(0.05)),
    ];
    for (model, program) in PROGRAMS {
        for (rule, optimizer) in &optimizers {
            let (name, graph) = (format!("{model}_{rule}"), Graph::new());
            let steps = graph.as_default(|| record(*program, optimizer.clone()));
            let steps = steps.with_context(|| name.clone())?;
            let case = json!({"graph": format!("{name}.pb"), "steps": steps, "gradients": []});
            fs::write(folder.join(format!("{name}.pb")), graph.export()?)?;
            fs::write(folder.join(format!("{name}.json")), case.to_string())?;
        }
    }
    Ok(())
}

/// Fetches a program's results and two orders of gradients, trains it, and fetches its variables.
fn record(program: Program, optimizer: Optimizer) -> Result<Vec<Value>> {
    Graph::current().set_seed(1);
    let mut inputs = Inputs::default();
    let mut results = program(&mut inputs);
    let floats = results.iter().filter(|result| matches!(result.dtype(), Ok(DType::F32)));
    let loss = add_n(floats.map(|result| result.tanh().square().mean()));
    let variables = trainable_variables();
    let slopes: Vec<Tensor> = gradients(&loss, &variables)?.into_iter().flatten().collect();
    let steepness = add_n(slopes.iter().map(|slope| slope.square().sum()));
    results
        .extend(slopes.into_iter().chain(gradients(&steepness, &variables)?.into_iter().flatten()));
    let train = optimizer.global_step(&global_step()).minimize(&loss)?;
    summary::scalar("loss", &loss);
    summary::histogram("weights", &variables[0]);
    summary::image("picture", variables[0].cast(DType::F32).reshape([1, -1, 1, 1]), 1);
    summary::text("note", "Built by the engine");
    let summaries = summary::merge_all().tensor().operation().clone();
    let state: Vec<Tensor> = global_variables().iter().map(|v| Tensor::clone(v)).collect();

    let session = Session::new();
    let step = |fetches: &[Tensor], targets: &[Operation], repeat: usize| -> Result<Value> {
        let (mut run, mut feeds) = (session.prepare(), Map::new());
        for (tensor, value) in &inputs.fed {
            run = run.feed(tensor, value);
            feeds.insert(tensor.name()?, encode(value)?);
        }
        let run = |_, _| run.clone().run((fetches, targets)).map(|(values, _)| values);
        let values = (0..repeat).try_fold(Vec::new(), run)?;
        Ok(json!({
            "feeds": feeds,
            "fetches": fetches.iter().map(Tensor::name).collect::<Result<Vec<_>, _>>()?,
            "targets": targets.iter().map(Operation::name).collect::<Result<Vec<_>, _>>()?,
            "repeat": repeat,
            "expect": values.iter().map(encode).collect::<Result<Vec<_>>>()?,
        }))
    };
    Ok(vec![
        step(&[], &[global_variables_initializer()], 1)?,
        step(&results, &[summaries], 1)?,
        step(&[], &[train], TRAINING_STEPS)?,
        step(&state, &[], 1)?,
    ])
}

fn encode(array: &Array) -> Result<Value> {
    let text = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).into_owned();
    let values = match array.dtype() {
        DType::F32 | DType::F64 => json!(array.to_vec::<f64>()?),
        DType::Bool => json!(array.as_slice::<bool>()?),
        DType::String => array.as_slice::<Vec<u8>>()?.iter().map(text).collect(),
        _ => json!(array.to_vec::<i64>()?),
    };
    Ok(json!({"dtype": array.dtype().to_string(), "shape": array.shape(), "values": values}))
}
