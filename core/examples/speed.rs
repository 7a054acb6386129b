//! Prints steps per second, on two threads, for the graphs in a folder.
//! Usage: `speed DIR [NAME]...`. `bench/engine.py` compares it with TensorFlow and PyTorch.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result};
use scopeboard_core::{Array, DType, Graph, Session, constant, random_uniform};

const THREADS: usize = 2;
const WINDOW: Duration = Duration::from_secs(1);
/// The number of measurements whose median is reported. One more is made first, as a warm-up.
const WINDOWS: usize = 5;

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).context("usage: speed DIR [NAME]...")?);
    let chosen: Vec<String> = env::args().skip(2).collect();
    let batches = [
        ("linear", Session::new().run([constant([1.0, 2.0, 3.0]), constant([3.0, 6.0, 15.0])])?),
        ("mlp", labelled(&[128, 784])?),
        ("cnn", labelled(&[64, 28, 28, 1])?),
        ("transformer", text()?),
        ("transformer-evaluation", text()?),
    ];
    for (name, batch) in batches {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            let (model, fetch) =
                name.strip_suffix("-evaluation").map_or((name, "train"), |model| (model, "loss:0"));
            let path = folder.join(format!("{model}.pb"));
            let graph_def =
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            println!("{name} {:.1}", steps_per_second(&Graph::import(&graph_def)?, &batch, fetch)?);
        }
    }
    Ok(())
}

/// Random inputs of this shape, and one of ten labels for each.
fn labelled(shape: &[usize]) -> Result<[Array; 2]> {
    let labels = random_uniform([shape[0]], 0, 10, 2).cast(DType::I64);
    Ok(Session::new().run([random_uniform(shape, 0, 1, 1), labels])?)
}

/// 16 sequences of 64 characters, and a label for each character.
fn text() -> Result<[Array; 2]> {
    let ids = random_uniform([16, 64], 0, 65, 1).cast(DType::I64);
    Ok([Session::new().run(ids)?, labelled(&[16 * 64])?[1].clone()])
}

fn steps_per_second(graph: &Graph, [inputs, labels]: &[Array; 2], fetch: &str) -> Result<f64> {
    let session = Session::with_graph(graph).threads(THREADS);
    let (x, y) = (graph.tensor("x:0")?, graph.tensor("y:0")?);
    let mut rates = Vec::new();
    for _ in 0..=WINDOWS {
        session.run("init")?;
        let (start, mut steps) = (Instant::now(), 0.0);
        while start.elapsed() < WINDOW {
            session.feed(&x, inputs).feed(&y, labels).run(fetch)?;
            steps += 1.0;
        }
        rates.push(steps / start.elapsed().as_secs_f64());
    }
    rates[1..].sort_by(f64::total_cmp);
    Ok(rates[1 + WINDOWS / 2])
}
