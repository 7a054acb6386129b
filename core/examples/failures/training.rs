//! Trains a dense network to imitate a random teacher network with noisy outputs.

use std::path::Path;

use scopeboard_core::*;

use crate::recipe::{Activation, Recipe, Rule};

const FEATURES: usize = 12;
const OUTPUTS: usize = 4;
const HELD_OUT: usize = 512;

/// Trains and logs one run, and returns a description of its result.
pub fn train(recipe: &Recipe, logdir: &Path) -> Result<String> {
    Graph::current().set_seed(recipe.seed);
    let inputs = placeholder(DType::F32, [ANY, FEATURES]).named("inputs");
    let targets = placeholder(DType::F32, [ANY, OUTPUTS]).named("targets");
    let rate = placeholder(DType::F32, ()).named("rate");
    let outputs = network(recipe, &inputs);
    let loss = name_scope("loss", || match recipe.classifies {
        true => outputs.softmax_cross_entropy(&targets).mean(),
        false => outputs.squared_difference(&targets).mean(),
    });
    let optimizer = match recipe.rule {
        Rule::Descent => Optimizer::gradient_descent(&rate),
        Rule::Momentum => Optimizer::momentum(&rate, 0.9),
        Rule::Adam => Optimizer::adam(&rate),
    };
    let update = name_scope("optimizer", || optimizer.minimize(&loss))?;
    let on_batch = summary::merge(&[summary::scalar("train/loss", &loss), summary::norms(&update)]);
    let on_held_out = summary::scalar("validation/loss", &loss);

    let session = Session::new().threads(1).watch_non_finite(true);
    session.run(global_variables_initializer())?;
    let writer = FileWriter::with_graph(logdir, &session)?;
    writer.add_hparams(&recipe.hparams())?;
    let feed = |[x, y]: &[Array; 2]| session.feed(&inputs, x).feed(&targets, y);
    let data = Graph::new().as_default(|| Examples::new(recipe))?;
    let (first, mut culprit) = (feed(&data.held_out).run(&loss)?, String::new());
    for step in 0..recipe.steps {
        if step % recipe.validate_every == 0 {
            writer.add_summary(feed(&data.held_out).run(&on_held_out)?, step)?;
        }
        let scale = recipe.corruption.filter(|&(at, _)| at == step).map_or(1.0, |(_, by)| by);
        let batch = feed(&data.batch(scale)?).feed(&rate, recipe.rate_at(step));
        let logged = (step % recipe.log_every == 0).then_some(&on_batch);
        if let (Some(summary), ()) = batch.run((logged, &update))? {
            writer.add_summary(summary, step)?;
        }
        if let Some(op) = session.report_non_finite(&writer, step)? {
            culprit = format!("; {} was first not finite, at step {step}", op.name()?);
        }
    }
    writer.close()?;
    Ok(format!("validation loss from {first} to {}{culprit}", feed(&data.held_out).run(&loss)?))
}

fn network(recipe: &Recipe, inputs: &Tensor) -> Tensor {
    let dense = |x: &Tensor, from: usize, to: usize| {
        let weights = variable(truncated_normal([from, to], 0, (from as f64).powf(-0.5), None));
        x.matmul(weights.named("weights")).bias_add(variable(zeros([to])).named("bias"))
    };
    let layer = |x: Tensor, index: usize| {
        name_scope(&format!("layer{index}"), || {
            let sum = dense(&x, if index == 1 { FEATURES } else { recipe.width }, recipe.width);
            match recipe.activation {
                Activation::Relu => sum.relu(),
                Activation::Tanh => sum.tanh(),
                Activation::Sigmoid => sum.sigmoid(),
            }
        })
    };
    let hidden = (1..=recipe.depth).fold(inputs.clone(), layer);
    name_scope("output", || dense(&hidden, recipe.width, OUTPUTS))
}

/// A fixed data set, and random batches from it, in a separate graph.
struct Examples {
    session: Session,
    held_out: [Array; 2],
    scale: Tensor,
    batch: [Tensor; 2],
}

impl Examples {
    fn new(recipe: &Recipe) -> Result<Self> {
        Graph::current().set_seed(-1 - recipe.seed);
        let normal = |rows: usize, columns: usize, spread: f64| {
            random_normal([rows, columns], 0, spread, None)
        };
        let count = HELD_OUT + recipe.examples;
        let inputs = normal(count, FEATURES, 1.0);
        let answers =
            inputs.matmul(normal(FEATURES, 16, 0.4)).tanh().matmul(normal(16, OUTPUTS, 0.35));
        let noisy = answers + normal(count, OUTPUTS, recipe.noise);
        let targets = if recipe.classifies { noisy.argmax(1).one_hot(OUTPUTS) } else { noisy };
        let [inputs, targets] = [inputs, targets].map(variable);

        let rows = random_uniform([recipe.batch], 0, recipe.examples, None).cast(DType::I32);
        let scale = placeholder(DType::F32, ());
        let batch = [inputs.gather(&rows, 0) * &scale, targets.gather(&rows, 0)];
        let session = Session::new().threads(1);
        session.run(global_variables_initializer())?;
        let held_out = session.run([&inputs, &targets].map(|all| all.at(s![recipe.examples..])))?;
        Ok(Self { session, held_out, scale, batch })
    }

    fn batch(&self, scale: f64) -> Result<[Array; 2]> {
        self.session.feed(&self.scale, scale).run(&self.batch)
    }
}
