//! Trains a small network in three runs, and serves them live. Arguments go to `board`, as in
//! `cargo run --release --example demo -- --port=6007`.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use scopeboard_core::summary::Summary;
use scopeboard_core::*;

const CLASSES: usize = 3;
const HIDDEN: usize = 32;
const BATCH: usize = 128;
const STEPS: usize = 1500;
const STEPS_PER_VALIDATION: usize = 10;
/// The engine needs a fraction of a second for all the steps, which is too fast to watch.
const PAUSE: Duration = Duration::from_millis(40);

fn main() -> anyhow::Result<ExitCode> {
    let logdir = tempfile::Builder::new().prefix("scopeboard-demo-").tempdir()?;
    let runs = [
        ("sgd", Optimizer::gradient_descent(0.1)),
        ("momentum", Optimizer::momentum(0.03, 0.9)),
        ("adam", Optimizer::adam(0.01)),
    ];
    for (name, optimizer) in runs {
        let folder = logdir.path().join(name);
        // Each thread has a default graph of its own.
        thread::spawn(move || match train(&folder, optimizer) {
            Ok(accuracy) => eprintln!("{name}: finished with {:.1}% accuracy", accuracy * 100.0),
            Err(error) => eprintln!("{name}: {error}"),
        });
    }
    eprintln!("Training three optimizers on a spiral for a minute. The board stays up afterwards.");
    let args: [OsString; 3] = ["board".into(), "--logdir".into(), logdir.path().into()];
    Ok(scopeboard::cli::run(args.into_iter().chain(env::args_os().skip(1))))
}

/// Returns the last accuracy on points that it did not train on.
fn train(logdir: &Path, optimizer: Optimizer) -> Result<f32> {
    Graph::current().set_seed(1);
    let model = Model::new();
    let step = name_scope("train", || optimizer.minimize(&model.loss))?;
    let (on_batch, on_held_out) = (model.summaries("training"), model.summaries("validation"));

    let (spiral, session) = (Spiral::new(), Session::new());
    session.run(global_variables_initializer())?;
    let writer = FileWriter::with_graph(logdir, &session)?;
    let feed = |[points, labels]: &[Array; 2]| {
        session.feed(&model.points, points).feed(&model.labels, labels)
    };
    let held_out = spiral.sample(8 * BATCH)?;
    for index in 0..=STEPS {
        if index % STEPS_PER_VALIDATION == 0 {
            writer.add_summary(feed(&held_out).run(&on_held_out)?, index)?;
        }
        let (summary, ()) = feed(&spiral.sample(BATCH)?).run((&on_batch, &step))?;
        writer.add_summary(summary, index)?;
        thread::sleep(PAUSE);
    }
    writer.close()?;
    feed(&held_out).run(&model.accuracy)?.scalar()
}

struct Model {
    points: Tensor,
    labels: Tensor,
    loss: Tensor,
    accuracy: Tensor,
}

impl Model {
    fn new() -> Self {
        let points = placeholder(DType::F32, [ANY, 2]).named("points");
        let labels = placeholder(DType::I64, [ANY]).named("labels");
        let logits = name_scope("network", || {
            let hidden = name_scope("hidden1", || dense(&points, 2, HIDDEN).relu());
            let hidden = name_scope("hidden2", || dense(&hidden, HIDDEN, HIDDEN).relu());
            name_scope("output", || dense(&hidden, HIDDEN, CLASSES))
        });
        let loss = name_scope("loss", || logits.sparse_softmax_cross_entropy(&labels).mean());
        let accuracy =
            name_scope("accuracy", || logits.argmax(1).equal(&labels).cast(DType::F32).mean());
        Self { points, labels, loss, accuracy }
    }

    fn summaries(&self, scope: &str) -> Summary {
        name_scope(scope, || {
            summary::merge(&[
                summary::scalar("loss", &self.loss),
                summary::scalar("accuracy", &self.accuracy),
            ])
        })
    }
}

fn dense(x: &Tensor, inputs: usize, outputs: usize) -> Tensor {
    let stddev = (2.0 / inputs as f64).sqrt();
    let weights =
        name_scope("weights", || variable(truncated_normal([inputs, outputs], 0, stddev, None)));
    let bias = name_scope("bias", || variable(zeros([outputs])));
    x.matmul(&weights).bias_add(&bias)
}

/// Draws noisy points on the arms of a spiral, in a graph of its own. A point's label is its arm.
struct Spiral {
    session: Session,
    count: Tensor,
    draws: [Tensor; 2],
}

impl Spiral {
    fn new() -> Self {
        Graph::new().as_default(|| {
            let count = placeholder(DType::I32, [1]);
            let draws = [random_uniform(&count, 0.05, 1, 1), random_normal(&count, 0, 0.4, 2)];
            Self { session: Session::new(), count, draws }
        })
    }

    fn sample(&self, count: usize) -> Result<[Array; 2]> {
        let [radii, noise] = self.session.feed(&self.count, [count]).run(&self.draws)?;
        let (mut points, mut labels) = (Vec::new(), Vec::new());
        for (index, (radius, noise)) in
            radii.as_slice::<f32>()?.iter().zip(noise.as_slice::<f32>()?).enumerate()
        {
            let arm = index % CLASSES;
            let angle =
                std::f32::consts::TAU * (arm as f32 / CLASSES as f32 + 1.25 * radius) + noise;
            points.extend([radius * angle.cos(), radius * angle.sin()]);
            labels.push(arm as i64);
        }
        Ok([Array::new([count, 2], points)?, Array::new([count], labels)?])
    }
}
