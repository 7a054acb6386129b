//! Reports a run that failed, was killed, or fell silent before it had ended.

use scopeboard_reader::{Number, Status, Trial};

use super::curves::{Curve, Curves};
use super::finding::{Finding, Severity};
use super::job::Job;
use super::plan::{Plan, last_word};
use crate::answers::statistics::argmin;
use crate::query::liveness::Liveness;
use crate::words::{integer, number};

const KILLED: &str = "This usually comes from a time limit, pre-emption, or running out of memory.";
/// A run is over when it has been silent for this many times its longest pause.
const SILENT_PAUSES: f64 = 2.0;
/// A run that has done this share of its steps has finished.
const NEARLY: f64 = 0.98;

/// The finding, and the time from which it holds.
pub fn check(
    job: &Job<'_>,
    trial: &Trial,
    plan: &Plan,
    curves: &Curves<'_>,
) -> Option<(Finding, f64)> {
    let total = plan.declared_steps.map(|total| format!(" of {}", integer(total as i64)));
    let at = plan.step.map_or("before it logged a step".into(), |step| {
        format!("after step {}{}", integer(step.0), total.unwrap_or_default())
    });
    let always = f64::NEG_INFINITY;
    let (severity, summary, cause, from) = match (trial.ending(), trial.dies_at()) {
        (Some(Status::Failed), _) => (
            Severity::Error,
            format!("The run failed {at}."),
            "Its own output should show the exception.",
            always,
        ),
        (Some(Status::Killed), _) => {
            (Severity::Warning, format!("The run was killed {at}."), KILLED, always)
        }
        (None, Some(from)) if !plan.is_done => {
            (Severity::Warning, format!("The run died {at}: its log has no ending."), KILLED, from)
        }
        (None, None) => {
            let summary = format!("The run stopped {at}{}.", shortfall(job, trial, plan, curves)?);
            (Severity::Warning, summary, KILLED, silent_from(job, trial)?)
        }
        _ => return None,
    };
    let mut own_runs = trial.members().iter().filter(|(_, kind)| !kind.is_other_logger());
    let mut finding = Finding {
        run: Some(own_runs.next_back().unwrap_or(&trial.members()[0]).0.name().clone()),
        step: plan.step,
        wall_time: trial.last_time(),
        ..Finding::new((severity, "unfinished"), summary, [])
    };
    finding.evidence.extend(plan.declared_steps.map(|it| ("total_steps", Number(it))));
    Some((finding.with(cause), from))
}

/// The time from which the trial is no longer live, if it logs nothing more.
pub fn silent_from(job: &Job<'_>, trial: &Trial) -> Option<f64> {
    let mut liveness = Liveness::default();
    liveness.observe(trial, f64::INFINITY, true);
    let own = job.sources.iter().filter(|source| source.trial.id() == trial.id());
    let pauses = own.filter_map(|source| source.tags.busiest()?.tracks.first()?.pauses.last());
    let longest = pauses.map(|pauses| pauses.longest).fold(0.0, f64::max);
    let written = trial.last_write().map_or(0.0, |time| time.0);
    Some(liveness.live_until().max(written + SILENT_PAUSES * longest))
}

/// If the trial is short of what it declares: the rest of the sentence that says so.
fn shortfall(job: &Job<'_>, trial: &Trial, plan: &Plan, curves: &Curves<'_>) -> Option<String> {
    // A checkpoint's state is short of its steps by nature, and says nothing of what came after.
    let is_checkpoint = trial.formats() == ["trainer-state"];
    let is_agent = curves.is_reinforcement && !plan.counts_timesteps && !plan.is_hugging_face;
    let has_limit = plan.declared_steps.or(plan.declared_epochs).is_some();
    if plan.is_done || !has_limit || is_checkpoint || is_agent || job.trials.len() > 1 {
        return None;
    }
    let step = plan.step?.0 as f64;
    let busiest = job.sources.iter().filter_map(|source| source.tags.busiest());
    let recent = &busiest.max_by_key(|it| it.count)?.tracks.first()?.recent;
    let first = recent.start.map_or(0.0, |point| point.step.0 as f64);
    let interval = if recent.count > 1 { (step - first) / (recent.count - 1) as f64 } else { step };
    if !is_short(plan, step, interval)
        || (!plan.is_hugging_face && may_have_stopped_early(trial, curves, step))
    {
        return None;
    }
    Some(match (plan.declared_steps, plan.declared_epochs, plan.epoch) {
        (None, Some(total), Some(at)) => format!(", at epoch {} of {}", number(at), number(total)),
        (None, Some(total), None) => format!(", short of its {} epochs", number(total)),
        _ => String::new(),
    })
}

/// Whether it has reached none of its limits. `interval` is the number of steps between two values.
fn is_short(plan: &Plan, step: f64, interval: f64) -> bool {
    // The last steps may fall between two logged ones, and may count from 0.
    let reached = step + interval + 1.0;
    let lacks_steps = plan.declared_steps.map(|total| reached < NEARLY * total);
    let lacks_epochs = plan.declared_epochs.and_then(|total| match plan.epoch {
        Some(epoch) => {
            let begun = if plan.is_hugging_face { epoch } else { epoch + 1.0 };
            Some(begun * reached / step.max(1.0) < NEARLY * total)
        }
        // Its steps may count epochs. If there are many more of them, they tell nothing.
        None => (step <= total).then_some(reached < total),
    });
    let may_count_epochs = !plan.is_hugging_face && interval <= 1.0 && step < 100.0;
    match (lacks_steps, lacks_epochs) {
        (Some(steps), Some(epochs)) => steps && epochs,
        (Some(steps), None) => {
            steps && !(may_count_epochs && plan.declared_steps > Some(10.0 * step))
        }
        (None, epochs) => epochs == Some(true),
    }
}

/// Early stopping ends a run just after an evaluation that was not the best.
fn may_have_stopped_early(trial: &Trial, curves: &Curves<'_>, step: f64) -> bool {
    let is_declared = trial.settings().iter().any(|(name, value)| {
        let is_on = !value.is_null() && *value != false && value.as_f64().is_none_or(|it| it > 0.0);
        is_on && (last_word(name).ends_with("patience") || name.contains("early_stop"))
    });
    let has_stalled = |curve: &Curve<'_>| {
        let has_ended_there =
            curve.last().step.0 as f64 >= step || curve.last().step.0 as f64 <= step / 4.0;
        has_ended_there && argmin(&curve.values) + 2 < curve.values.len()
    };
    is_declared || curves.of(true).take(2).any(has_stalled)
}
