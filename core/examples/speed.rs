//! Prints steps per second for the graphs in a folder. `bench/engine` compares them with
//! TensorFlow's and PyTorch's.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::Parser;
use scopeboard_core::{Array, DType, Graph, Session, constant, random_uniform};

const WINDOW: Duration = Duration::from_secs(1);

#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value = "/cpu:0")]
    device: String,
    #[arg(long, default_value_t = 2)]
    threads: usize,
    /// The number of measurements whose median is reported. One more is made first, as a warm-up.
    #[arg(long, default_value_t = 5)]
    windows: usize,
    folder: PathBuf,
    #[arg(default_values = ["linear", "mlp", "cnn", "transformer", "transformer-evaluation"])]
    models: Vec<String>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    for name in &arguments.models {
        let (model, fetch) = name
            .strip_suffix("-evaluation")
            .map_or((&name[..], "train"), |model| (model, "loss:0"));
        let path = arguments.folder.join(format!("{model}.pb"));
        let graph_def =
            fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let session = Session::with_graph(&Graph::import(&graph_def)?)
            .threads(arguments.threads)
            .default_device(&arguments.device);
        // Two copies take turns, so that a GPU has to upload each batch.
        let batches = [batch(model)?, batch(model)?];
        let rates = (0..=arguments.windows).map(|_| steps_per_second(&session, &batches, fetch));
        let mut rates = rates.collect::<Result<Vec<_>>>()?.split_off(1);
        rates.sort_by(f64::total_cmp);
        println!("{name} {:.1}", rates[rates.len() / 2]);
    }
    Ok(())
}

fn batch(model: &str) -> Result<[Array; 2]> {
    let labels = |count: usize| random_uniform([count], 0, 10, 2).cast(DType::I64);
    let labelled = |shape: &[usize]| [random_uniform(shape, 0, 1, 1), labels(shape[0])];
    let tensors = match model {
        "linear" => [constant([1.0, 2.0, 3.0]), constant([3.0, 6.0, 15.0])],
        "mlp" => labelled(&[128, 784]),
        "large_mlp" => labelled(&[2048, 784]),
        "cnn" => labelled(&[64, 28, 28, 1]),
        "large_cnn" => labelled(&[128, 32, 32, 3]),
        "transformer" => [random_uniform([16, 64], 0, 65, 1).cast(DType::I64), labels(16 * 64)],
        _ => bail!("{model} is not a model"),
    };
    Ok(Session::new().run(tensors)?)
}

fn steps_per_second(session: &Session, batches: &[[Array; 2]; 2], fetch: &str) -> Result<f64> {
    let (x, y) = (session.graph().tensor("x:0")?, session.graph().tensor("y:0")?);
    let fed = |step: usize| session.feed(&x, &batches[step % 2][0]).feed(&y, &batches[step % 2][1]);
    session.run("init")?;
    let (start, mut steps) = (Instant::now(), 0);
    while start.elapsed() < WINDOW {
        fed(steps).run(fetch)?;
        steps += 1;
    }
    // This waits for a GPU to finish.
    fed(steps).run("loss:0")?;
    Ok(steps as f64 / start.elapsed().as_secs_f64())
}
