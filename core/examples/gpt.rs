//! Trains a small GPT on the characters of a text file. Run it again to resume.

use std::collections::BTreeSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use scopeboard_core::*;

const CONTEXT: usize = 64;
const WIDTH: usize = 96;
const HEADS: usize = 4;
const BLOCKS: usize = 3;
const DECAY_STEPS: usize = 5000;

/// Trains a small GPT on the characters of a text file. Run it again to resume.
#[derive(Parser)]
struct Args {
    /// The text, in UTF-8
    text: PathBuf,
    /// The folder for the log and the checkpoints
    #[arg(long, default_value = "log/gpt")]
    logdir: PathBuf,
    /// The step to train up to. Every 250 steps, a sample and a checkpoint are saved
    #[arg(long, default_value_t = DECAY_STEPS)]
    steps: usize,
    /// The batch size
    #[arg(long, default_value = "16")]
    batch: NonZeroUsize,
    /// The number of characters in a sample
    #[arg(long, default_value_t = 200)]
    sample: usize,
}

/// For each position of `ids`, the logits of the next character.
fn model(ids: &Tensor, characters: usize) -> Tensor {
    let positions = range(0, ids.dynamic_shape().at(s![1]), 1);
    let mut x = layers::embedding("characters", ids, characters, WIDTH)
        + layers::embedding("positions", &positions, CONTEXT, WIDTH);
    for block in 0..BLOCKS {
        x = variable_scope(&format!("block_{block}"), Reuse::Inherit, || {
            let normed = layers::layer_norm("norm_1", &x);
            let x = &x + layers::attention("attention", &normed, &normed, HEADS, true);
            let hidden = layers::dense("expand", &layers::layer_norm("norm_2", &x), 4 * WIDTH);
            x + layers::dense("project", &hidden.gelu(), WIDTH)
        });
    }
    layers::dense("logits", &layers::layer_norm("norm", &x), characters)
}

/// Random windows of `text`, each one character longer than the context.
fn batch(text: &Tensor, size: usize) -> Tensor {
    let count = (text.size() - CONTEXT).cast(DType::F64);
    let starts = random_uniform([size, 1], 0, count, None).cast(DType::I32);
    text.gather(starts + range(0, CONTEXT + 1, 1), 0)
}

fn main() -> Result<()> {
    let args = Args::parse();
    let path = args.text.display();
    let source = fs::read_to_string(&args.text).with_context(|| format!("cannot read {path}"))?;
    let alphabet = Vec::from_iter(BTreeSet::from_iter(source.chars()));
    let id = |character| alphabet.partition_point(|&other| other < character) as i32;
    let all: Vec<i32> = source.chars().map(id).collect();
    ensure!(all.len() > 10 * (CONTEXT + 1), "{path} needs over {} characters", 10 * (CONTEXT + 1));
    let (training, held_out) = all.split_at(all.len() / 10 * 9);
    let training = Array::new([training.len()], training.into())?;
    let held_out: Vec<Vec<i32>> =
        held_out.chunks_exact(CONTEXT + 1).take(64).map(Vec::from).collect();

    Graph::current().set_seed(1);
    let text = placeholder(DType::I32, [ANY]).named("text");
    let windows = name_scope("batch", || batch(&text, args.batch.get()));
    let windows = placeholder_with_default(windows, [ANY, ANY]).named("windows");
    let (ids, targets) =
        (windows.at(s![.., ..-1]).named("ids"), windows.at(s![.., 1..]).named("targets"));
    let logits = model(&ids, alphabet.len());
    let loss = name_scope("loss", || logits.sparse_softmax_cross_entropy(targets).mean());
    let next = name_scope("sample", || multinomial(logits.at(s![.., -1]), 1, None));
    let step = global_step();
    let rate = schedule::warmup(schedule::cosine(3e-3, &step, DECAY_STEPS, 3e-4), &step, 100);
    let train = Optimizer::adamw(&rate, 0.01).clip_norm(1).global_step(&step).minimize(&loss)?;
    let curves = [summary::scalar("train/loss", &loss), summary::scalar("learning_rate", &rate)];
    let (curves, norms) = (summary::merge(&curves), summary::norms(&train));

    let (session, mut saver) = (Session::new(), Saver::new()?);
    let checkpoints = args.logdir.join("checkpoints");
    fs::create_dir_all(&checkpoints)?;
    let (listed, characters) = (checkpoints.join("alphabet.txt"), String::from_iter(&alphabet));
    if let Some(checkpoint) = latest_checkpoint(&checkpoints)? {
        let known = fs::read_to_string(&listed).context("cannot read the checkpoints' alphabet")?;
        ensure!(known == characters, "{path} has another alphabet than before: use a new --logdir");
        saver.restore(&session, checkpoint)?;
    } else {
        fs::write(listed, characters)?;
        session.run(global_variables_initializer())?;
    }
    let start = usize::try_from(session.run(&step)?.scalar::<i64>()?)?;
    let writer = FileWriter::options().resume_at(start).open(&args.logdir)?;
    writer.add_graph(&session)?;
    eprintln!("From step {start}. To see it: board --logdir={}", args.logdir.display());

    for step in start..args.steps {
        let fetches = (&curves, (step % 25 == 0).then_some(&norms), &train);
        let (curves, norms, ()) = session.feed(&text, &training).run(fetches)?;
        norms.into_iter().chain([curves]).try_for_each(|found| writer.add_summary(found, step))?;
        if (step + 1) % 250 != 0 && step + 1 != args.steps {
            continue;
        }
        let held_out_loss: f64 = session.feed(&windows, held_out.clone()).run(&loss)?.scalar()?;
        let mut written = vec![all[0]];
        for _ in 0..args.sample {
            let context = written[written.len().saturating_sub(CONTEXT)..].to_vec();
            written.push(session.feed(&ids, [context]).run(&next)?.scalar()?);
        }
        let sample: String = written.iter().map(|&id| alphabet[id as usize]).collect();
        println!("step {}: validation loss {held_out_loss:.3}\n{sample}\n", step + 1);
        writer.add_scalar("validation/loss", held_out_loss, step)?;
        // Indented lines are a code block in Markdown.
        writer.add_text("sample", format!("    {}", sample.replace('\n', "\n    ")), step)?;
        // With the checkpoint ahead of the log, a killed process would leave a gap in the curve.
        writer.flush()?;
        saver.save_at_step(&session, checkpoints.join("model"), step + 1)?;
    }
    Ok(writer.close()?)
}
