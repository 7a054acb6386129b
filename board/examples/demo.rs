//! Trains a small network in three runs, and serves them live. Arguments go to `board`, as in
//! `cargo run --release --example demo -- --port=6007`.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use scopeboard_core::summary::Summary;
use scopeboard_core::writer::HParams;
use scopeboard_core::*;

const ARMS: [(&str, [f32; 3]); 3] =
    [("blue", [0.2, 0.5, 1.0]), ("orange", [1.0, 0.6, 0.1]), ("green", [0.1, 0.7, 0.5])];
const CLASSES: usize = ARMS.len();
const HIDDEN: usize = 32;
const BATCH: usize = 128;
const STEPS: usize = 1500;
const STEPS_PER_VALIDATION: usize = 10;
const STEPS_PER_PORTRAIT: usize = 25;
/// The side of the picture of what the network predicts, in pixels.
const MAP_SIDE: usize = 96;
/// The engine needs a fraction of a second for all the steps, which is too fast to watch.
const PAUSE: Duration = Duration::from_millis(40);

fn main() -> anyhow::Result<ExitCode> {
    let logdir = tempfile::Builder::new().prefix("scopeboard-demo-").tempdir()?;
    let runs = [
        ("sgd", 0.1, Optimizer::gradient_descent as fn(f64) -> Optimizer),
        ("momentum", 0.03, |rate| Optimizer::momentum(rate, 0.9)),
        ("adam", 0.01, Optimizer::adam),
    ];
    for (name, rate, optimizer) in runs {
        let folder = logdir.path().join(name);
        let hparams =
            HParams::new().with("optimizer", name).with("rate", rate).with("batch", BATCH);
        // Each thread has a default graph of its own.
        thread::spawn(move || match train(&folder, optimizer(rate), &hparams) {
            Ok(accuracy) => eprintln!("{name}: finished with {:.1}% accuracy", accuracy * 100.0),
            Err(error) => eprintln!("{name}: {error}"),
        });
    }
    eprintln!("Training three optimizers on a spiral for a minute. The board stays up afterwards.");
    let args: [OsString; 3] = ["board".into(), "--logdir".into(), logdir.path().into()];
    Ok(scopeboard::cli::run(args.into_iter().chain(env::args_os().skip(1))))
}

/// Returns the last accuracy on points that it did not train on.
fn train(logdir: &Path, optimizer: Optimizer, hparams: &HParams) -> Result<f32> {
    Graph::current().set_seed(1);
    let model = Model::new();
    let step = name_scope("train", || optimizer.minimize(&model.loss))?;
    let (on_batch, on_held_out) = (model.summaries("batch"), model.summaries("validation"));
    let (norms, portrait) = (summary::norms(&step), model.portrait()?);

    let (spiral, session) = (Spiral::new(), Session::new());
    session.run(global_variables_initializer())?;
    let writer = FileWriter::with_graph(logdir, &session)?;
    writer.add_hparams(hparams)?;
    let feed = |[points, labels]: &[Array; 2]| {
        session.feed(&model.points, points).feed(&model.labels, labels)
    };
    let (held_out, pixels) = (spiral.sample(8 * BATCH)?, pixel_centres()?);
    for index in 0..=STEPS {
        let validates = index % STEPS_PER_VALIDATION == 0;
        if validates {
            writer.add_summary(feed(&held_out).run(&on_held_out)?, index)?;
        }
        if index % STEPS_PER_PORTRAIT == 0 {
            let confusion = table(&feed(&held_out).run(&model.confusion)?.to_vec()?);
            let run = session.feed(&model.points, &pixels).feed(&model.report, confusion);
            writer.add_summary(run.run(&portrait)?, index)?;
        }
        let fetches = (&on_batch, validates.then_some(&norms), &step);
        let (summary, norms, ()) = feed(&spiral.sample(BATCH)?).run(fetches)?;
        for summary in [summary].into_iter().chain(norms) {
            writer.add_summary(summary, index)?;
        }
        thread::sleep(PAUSE);
    }
    writer.close()?;
    feed(&held_out).run(&model.accuracy)?.scalar()
}

struct Model {
    points: Tensor,
    labels: Tensor,
    /// Markdown to log.
    report: Tensor,
    logits: Tensor,
    loss: Tensor,
    accuracy: Tensor,
    /// How many points of each arm are taken for each arm.
    confusion: Tensor,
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
        let (accuracy, confusion) = name_scope("accuracy", || {
            let guesses = logits.argmax(1);
            let confusion = guesses.one_hot(CLASSES).segment_sum(&labels, CLASSES);
            (guesses.equal(&labels).cast(DType::F32).mean(), confusion)
        });
        let report = name_scope("predictions/", || placeholder(DType::String, ()).named("report"));
        Self { points, labels, report, logits, loss, accuracy, confusion }
    }

    /// A histogram of each variable, the report, and a map of the classes of the points fed.
    fn portrait(&self) -> Result<Summary> {
        let mut summaries = name_scope("predictions/", || {
            let colours = self.logits.softmax().matmul(ARMS.map(|(_, colour)| colour));
            let map = colours.reshape([1, MAP_SIDE, MAP_SIDE, 3]);
            vec![summary::image("map", map, 1), summary::text("confusion", &self.report)]
        });
        for variable in trainable_variables() {
            let name = format!("values/{}", variable.operation().name()?);
            summaries.push(summary::histogram(&name, &variable));
        }
        Ok(name_scope("predictions/", || summary::merge(&summaries)))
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
    let weights = variable(truncated_normal([inputs, outputs], 0, stddev, None)).named("weights");
    let bias = variable(zeros([outputs])).named("bias");
    x.matmul(&weights).bias_add(&bias)
}

/// The points of the map, row by row from the top.
fn pixel_centres() -> Result<Array> {
    let place = |index: usize| (2 * index + 1) as f32 / MAP_SIDE as f32 - 1.0;
    let pixels = 0..MAP_SIDE * MAP_SIDE;
    let centres = pixels.flat_map(|pixel| [place(pixel % MAP_SIDE), -place(pixel / MAP_SIDE)]);
    Array::new([MAP_SIDE * MAP_SIDE, 2], centres.collect())
}

fn table(confusion: &[f32]) -> String {
    let guesses = ARMS.map(|(name, _)| format!("Taken for {name}")).join(" | ");
    let mut table = format!("| Arm | {guesses} |\n| --- |{}\n", " ---: |".repeat(CLASSES));
    for ((name, _), counts) in ARMS.iter().zip(confusion.chunks(CLASSES)) {
        let counts: Vec<String> = counts.iter().map(f32::to_string).collect();
        table += &format!("| {name} | {} |\n", counts.join(" | "));
    }
    table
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
