//! How long a training is meant to be, as its tracker or its settings declare.

use scopeboard_reader::{Point, Restarts, Series, Step, Trial};

const STEPS: &str = "max_steps total_steps num_training_steps max_train_steps num_train_steps \
    train_steps training_steps max_iters max_iter max_iterations total_iters";
const EPOCHS: &str = "num_train_epochs max_epochs epochs num_epochs n_epochs";
/// Where such a setting is the trainer's, and not a scheduler's or an environment's.
const OWNERS: &str = "args trainer train training config cfg hparams";
/// In reinforcement learning, `max_steps` limits an episode and `n_epochs` an update.
const AGENT: &str = "env env_id env_name gae_lambda total_timesteps";
const AGENT_STEPS: &str = "total_timesteps total_env_steps";

#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    /// The step at which it will end: as declared, or estimated from its epochs.
    pub total_steps: Option<Step>,
    /// Whether it has reached its end, or has logged its trainer's final summary.
    pub is_done: bool,
    pub(super) step: Option<Step>,
    pub(super) declared_steps: Option<f64>,
    pub declared_epochs: Option<f64>,
    /// The last value of its `epoch` tag.
    pub epoch: Option<f64>,
    /// Whether it is a Hugging Face Trainer, which logs a summary however it stops.
    pub(super) is_hugging_face: bool,
    pub(super) counts_timesteps: bool,
}

impl Plan {
    pub fn of(trial: &Trial) -> Self {
        let last = |tags: [&str; 2]| -> Option<Point> {
            let parts = trial.parts().iter().filter(|part| !part.kind.is_derived());
            let mut all = parts.flat_map(|part| tags.map(|tag| (&part.run, tag)));
            all.find_map(|(run, tag)| {
                Series::ignoring_selection(run, tag, Restarts::Supersede).last()
            })
        };
        let is_hugging_face = trial.formats().contains(&"trainer-state")
            || last(["train/epoch", "eval/samples_per_second"]).is_some()
                && last(["train/learning_rate", "train/total_flos"]).is_some();
        let is_agent = trial.settings().keys().any(|name| is_in(AGENT, last_word(name)));
        let timesteps = declared(trial, AGENT_STEPS);
        let (steps, epochs) = match is_agent && !is_hugging_face {
            true => (timesteps, None),
            false => (declared(trial, STEPS), declared(trial, EPOCHS)),
        };
        let declared_steps = trial.about().total_steps.map(|total| total.0 as f64).or(steps);
        // The Trainer's `max_steps` overrides its epochs.
        let declared_epochs = epochs.filter(|_| !(is_hugging_face && declared_steps.is_some()));
        let (step, epoch) = (trial.current_step(), last(["train/epoch", "epoch"]));
        let estimate = || {
            // Only the Trainer logs fractions of an epoch.
            let Point { step, value, .. } = epoch.filter(|it| is_hugging_face && it.value > 0.0)?;
            Some(step.0 as f64 * declared_epochs? / value)
        };
        let total_steps = declared_steps.or_else(estimate).map(|total| Step(total.round() as i64));
        let summary = last(["train/total_flos", "total_flos"]).map(|point| point.step);
        Self {
            total_steps,
            is_done: step.is_some_and(|step| {
                [summary.map(|at| step <= at), total_steps.map(|total| step >= total)]
                    .contains(&Some(true))
            }),
            step,
            declared_steps,
            declared_epochs,
            epoch: epoch.map(|point| point.value),
            is_hugging_face,
            counts_timesteps: timesteps.is_some(),
        }
    }
}

pub(super) fn last_word(setting: &str) -> &str {
    setting.rsplit(['.', '/']).next().unwrap_or(setting)
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The lowest positive value of the trainer's settings with one of these names.
fn declared(trial: &Trial, names: &str) -> Option<f64> {
    let is_limit = |name: &str| {
        let mut path = name.rsplit(['.', '/']);
        path.next().is_some_and(|last| is_in(names, last)) && path.all(|it| is_in(OWNERS, it))
    };
    let numbers =
        trial.settings().iter().filter(|(_, value)| value.is_number() || value.is_string());
    let limits = numbers.filter(|(name, _)| is_limit(name));
    let limits = limits.filter_map(|(_, it)| it.as_f64().or_else(|| it.as_str()?.parse().ok()));
    limits.filter(|limit| (f64::MIN_POSITIVE..1e15).contains(limit)).reduce(f64::min)
}
