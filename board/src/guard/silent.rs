//! The finding `silent`.

use scopeboard_reader::{Logdir, Number, Trial};

use super::progress::Progress;
use super::rhythm::Rhythm;
use crate::answers::check::{Finding, Severity, is_expected};
use crate::words::{integer, span};

const KIND: &str = "silent";

/// Whether `check` concluded this from silence alone, which the guard judges for itself.
pub(super) fn replaces(finding: &Finding, trial: &Trial) -> bool {
    finding.kind == "unfinished" && trial.ending().is_none()
}

/// For a job that has written no log at all.
pub(super) fn without_run(logdir: &Logdir, seconds: f64) -> Finding {
    let summary = format!("No run has appeared in {logdir} for {}.", span(seconds));
    Finding {
        kind: KIND,
        severity: Severity::Error,
        run: None,
        trial: None,
        trial_id: None,
        tag: None,
        step: None,
        wall_time: None,
        message: format!("{summary} Usually the job crashed as it started, or logs elsewhere."),
        summary,
        expected: false,
        evidence: [("seconds", Number(seconds))].into(),
    }
}

pub(super) fn finding(trial: &Trial, rhythm: &Rhythm, seconds: f64) -> Finding {
    let (step, total) = (trial.current_step(), Progress::of(trial, None).total_steps);
    let of_total = total.map(|total| format!(" of {}", integer(total.0))).unwrap_or_default();
    let at = step.map_or("before its first step".into(), |step| {
        format!("after step {}{of_total}", integer(step.0))
    });
    let summary = format!("The run has logged nothing for {} {at}.", span(seconds));
    let cause = match total.is_some() || step.is_none() || trial.about().reports_status {
        true => "Usually the job crashed, hangs or was preempted.",
        false => {
            "It crashed, hangs or has finished: its log gives no total of steps to tell which."
        }
    };
    let evidence = [("seconds", seconds), ("longest_pause", rhythm.longest_pause())];
    Finding {
        kind: KIND,
        severity: Severity::Error,
        run: trial.runs().next_back().map(|run| run.name().clone()),
        trial: Some(trial.name().into()),
        trial_id: Some(trial.id().clone()),
        tag: None,
        step,
        wall_time: trial.last_time(),
        message: format!("{summary} {cause}"),
        summary,
        expected: is_expected(trial, KIND, None),
        evidence: evidence.map(|(name, value)| (name, Number(value))).into(),
    }
}
