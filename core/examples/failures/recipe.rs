//! The settings of one run, drawn from its kind and seed.

use clap::ValueEnum;
use scopeboard_core::writer::HParams;
use scopeboard_core::{Graph, Result, Session, random_uniform};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Kind {
    /// Ordinary noisy training, which may reach a plateau or follow a schedule
    Healthy,
    /// A learning rate so high that the loss grows, in some runs to NaN
    Diverged,
    /// Too little data
    Overfitting,
    /// A deep stack of sigmoids
    Vanishing,
    /// One corrupted batch
    Spike,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Descent,
    Momentum,
    Adam,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    Relu,
    Tanh,
    Sigmoid,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    Constant,
    Cosine,
    /// The rate is divided by 5 after each third of the steps.
    Steps,
    /// The rate rises exponentially by this factor between the first and the last step.
    Runaway(f64),
}

pub struct Recipe {
    pub seed: i64,
    /// Whether the task is classification rather than regression.
    pub classifies: bool,
    /// The scale of the noise in the targets, which sets the level of the plateau.
    pub noise: f64,
    pub examples: usize,
    pub width: usize,
    pub depth: usize,
    pub activation: Activation,
    pub rule: Rule,
    pub rate: f64,
    pub schedule: Schedule,
    pub batch: usize,
    pub steps: usize,
    pub log_every: usize,
    pub validate_every: usize,
    /// A step, and the factor by which its inputs are scaled.
    pub corruption: Option<(usize, f64)>,
}

struct Draws(std::vec::IntoIter<f64>);

impl Draws {
    fn new(seed: i64) -> Result<Self> {
        let draws =
            Graph::new().as_default(|| Session::new().run(random_uniform([32], 0, 1, seed)));
        Ok(Self(draws?.to_vec::<f64>()?.into_iter()))
    }

    fn share(&mut self) -> f64 {
        self.0.next().expect("a recipe needs fewer draws")
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[(self.share() * options.len() as f64) as usize]
    }

    /// A log-uniform value.
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.share())
    }
}

impl Recipe {
    pub fn draw(kind: Kind, seed: u32) -> Result<Self> {
        let seed = i64::from(seed) * Kind::value_variants().len() as i64 + kind as i64;
        let draws = &mut Draws::new(seed)?;
        let mut recipe = Self::healthy(seed, draws);
        match kind {
            Kind::Healthy => {}
            Kind::Diverged => recipe.raise_the_rate(draws),
            Kind::Overfitting => {
                (recipe.examples, recipe.noise) =
                    (draws.pick(&[48, 64, 96, 128]), draws.between(0.6, 1.2));
                (recipe.width, recipe.depth) = (draws.pick(&[48, 64]), draws.pick(&[2, 3]));
                (recipe.rate, recipe.steps) = (recipe.rule.usual_rate(), recipe.steps.max(1000));
            }
            Kind::Vanishing => {
                (recipe.activation, recipe.depth) =
                    (Activation::Sigmoid, draws.pick(&[8, 10, 12, 16]));
                (recipe.width, recipe.steps) = (draws.pick(&[16, 24]), recipe.steps.min(1000));
            }
            Kind::Spike => {
                let step = (draws.between(0.3, 0.9) * recipe.steps as f64) as usize;
                let logged_step = step / recipe.log_every * recipe.log_every;
                recipe.corruption = Some((logged_step, draws.between(8.0, 30.0)));
                // Tanh would limit the effect of the batch, and only Adam reliably recovers from
                // the batch.
                (recipe.activation, recipe.rule) =
                    (Activation::Relu, if recipe.classifies { recipe.rule } else { Rule::Adam });
                recipe.rate = recipe.rule.usual_rate() * draws.between(0.3, 1.0);
            }
        }
        Ok(recipe)
    }

    fn healthy(seed: i64, draws: &mut Draws) -> Self {
        let rule = draws.pick(&[Rule::Descent, Rule::Momentum, Rule::Adam]);
        let schedules = [Schedule::Constant, Schedule::Constant, Schedule::Cosine, Schedule::Steps];
        Self {
            seed,
            classifies: draws.pick(&[false, true]),
            noise: draws.between(0.05, 1.0),
            examples: 1 << 15,
            width: draws.pick(&[16, 32, 48]),
            depth: draws.pick(&[1, 2, 3, 4]),
            activation: draws.pick(&[Activation::Relu, Activation::Tanh]),
            rule,
            rate: rule.usual_rate() * draws.between(0.2, 1.0),
            schedule: draws.pick(&schedules),
            batch: draws.pick(&[8, 16, 32, 64, 128]),
            steps: draws.pick(&[400, 1000, 2000, 3000]),
            log_every: draws.pick(&[1, 1, 5, 10]),
            validate_every: draws.pick(&[10, 20, 40]),
            corruption: None,
        }
    }

    /// Makes the learning rate too high from the start, or makes it rise until it is too high.
    /// Adam's steps are bounded, so Adam needs a larger factor.
    fn raise_the_rate(&mut self, draws: &mut Draws) {
        let excess = match self.rule {
            Rule::Adam => draws.between(2e3, 3e4),
            _ => draws.between(200.0, 2e3),
        };
        self.rate = self.rule.usual_rate();
        if draws.share() < 0.3 {
            (self.rate, self.schedule) = (self.rate * excess, Schedule::Constant);
        } else {
            self.schedule = Schedule::Runaway(excess);
        }
    }

    pub fn rate_at(&self, step: usize) -> f64 {
        let progress = step as f64 / self.steps as f64;
        self.rate
            * match self.schedule {
                Schedule::Constant => 1.0,
                Schedule::Cosine => (1.0 + (progress * std::f64::consts::PI).cos()) / 2.0,
                Schedule::Steps => 0.2_f64.powf((progress * 3.0).floor()),
                Schedule::Runaway(factor) => factor.powf(progress),
            }
    }

    pub fn hparams(&self) -> HParams {
        let rounded = |value: f64| (value * 1e4).round() / 1e4;
        HParams::new()
            .with("task", if self.classifies { "classification" } else { "regression" })
            .with("noise", rounded(self.noise))
            .with("examples", self.examples)
            .with("width", self.width)
            .with("depth", self.depth)
            .with("activation", format!("{:?}", self.activation))
            .with("optimizer", format!("{:?}", self.rule))
            .with("rate", rounded(self.rate))
            .with("schedule", format!("{:.0?}", self.schedule))
            .with("batch", self.batch)
    }
}

impl Rule {
    fn usual_rate(self) -> f64 {
        match self {
            Self::Descent => 0.05,
            Self::Momentum => 0.01,
            Self::Adam => 0.004,
        }
    }
}
