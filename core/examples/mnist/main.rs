//! Trains a convolutional network on handwritten digits. Run it again to resume.

mod digits;
mod generate;
mod idx;
mod model;

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use digits::Digits;
use indicatif::{ProgressBar, ProgressStyle};
use model::Model;
use scopeboard_core::{
    FileWriter, Graph, Saver, Session, global_variables_initializer, latest_checkpoint,
};

/// The test set is run in parts of this many images, to bound memory.
const TEST_BATCH: usize = 500;

/// Trains a convolutional network on handwritten digits. Run it again to resume.
#[derive(Parser)]
struct Args {
    /// The folder with MNIST's four IDX files, gzipped or not [default: generated digits]
    data: Option<PathBuf>,
    /// The folder for the log and the checkpoints
    #[arg(long, default_value = "log/mnist")]
    logdir: PathBuf,
    /// The step to train up to
    #[arg(long, default_value_t = 1000)]
    steps: usize,
    /// The batch size
    #[arg(long, default_value = "64")]
    batch: NonZeroUsize,
    /// The number of steps between evaluations, each of which also saves a checkpoint
    #[arg(long, default_value = "100")]
    save_every: NonZeroUsize,
    /// The seed for the initial weights, the batches and dropout
    #[arg(long, default_value_t = 1)]
    seed: u32,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let [mut training, test] = match &args.data {
        Some(folder) => [idx::read(folder, "train")?, idx::read(folder, "t10k")?],
        None => {
            eprintln!(
                "No folder of IDX files was named, so this trains on generated digits, not MNIST."
            );
            [generate::digits(20_000, 1)?, generate::digits(500, 2)?]
        }
    };
    Graph::current().set_seed(args.seed.into());
    let model = Model::new()?;
    let (session, mut saver) = (Session::new(), Saver::new()?);
    let checkpoints = args.logdir.join("checkpoints");
    fs::create_dir_all(&checkpoints)
        .with_context(|| format!("cannot create {}", checkpoints.display()))?;
    let initializer = global_variables_initializer();
    session.graph().finalize();
    match latest_checkpoint(&checkpoints)? {
        Some(checkpoint) => {
            saver.restore(&session, &checkpoint)?;
            eprintln!("Resuming from {}.", checkpoint.display());
        }
        None => session.run(initializer)?,
    }
    let start = usize::try_from(session.run(&model.step)?.scalar::<i64>()?)?;
    let writer = FileWriter::options().resume_at(start).open(&args.logdir)?;
    writer.add_graph(&session)?;

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta:>4} {msg}")?;
    let bar = ProgressBar::new(args.steps as u64).with_style(style).with_position(start as u64);
    bar.reset_eta();
    let mut accuracy = None;
    for step in start..args.steps {
        let [images, labels] = training.batch(args.seed, step, args.batch.get())?;
        let batch = session
            .feed(&model.images, images)
            .feed(&model.labels, labels)
            .feed(&model.training, true);
        let (summary, ()) = batch.run((&model.summary, &model.train))?;
        writer.add_summary(summary, step)?;
        let done = step + 1;
        if done % args.save_every == 0 || done == args.steps {
            let accuracy = *accuracy.insert(test_accuracy(&session, &model, &test)?);
            bar.set_message(format!("test accuracy {:.1}%", accuracy * 100.0));
            writer.add_scalar("test/accuracy", accuracy, step)?;
            writer.add_summary(session.run(&model.weights_summary)?, step)?;
            // Flush first: if the process were killed with the checkpoint ahead of the log, the
            // curve would have a gap.
            writer.flush()?;
            saver.save_at_step(&session, checkpoints.join("model"), done)?;
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    let accuracy = accuracy.map_or_else(|| test_accuracy(&session, &model, &test), Ok)?;
    println!("step {}: test accuracy {:.2}%", args.steps.max(start), accuracy * 100.0);
    eprintln!("To see it: board --logdir={}", args.logdir.display());
    Ok(writer.close()?)
}

fn test_accuracy(session: &Session, model: &Model, test: &Digits) -> Result<f64> {
    let mut correct = 0.0;
    for part in Vec::from_iter(0..test.len()).chunks(TEST_BATCH) {
        let [images, labels] = test.select(part)?;
        let accuracy =
            session.feed(&model.images, images).feed(&model.labels, labels).run(&model.accuracy)?;
        correct += (accuracy.scalar::<f64>()? * part.len() as f64).round();
    }
    Ok(correct / test.len() as f64)
}
