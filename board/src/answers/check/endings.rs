//! Reports the runs that failed, were killed, or fell silent before they had ended.

use scopeboard_reader::{Number, Status, Trial};

use super::{Finding, Severity};
use crate::words::{integer, span};

pub fn check(trial: &Trial, now: f64) -> Option<Finding> {
    let status = trial.status(now)?;
    let (step, written) = (trial.current_step(), trial.last_write());
    let total = trial.about().total_steps.map(|total| format!(" of {}", integer(total.0)));
    let at = step.map_or("before it logged a step".into(), |step| {
        format!("after step {}{}", integer(step.0), total.unwrap_or_default())
    });
    let silence = written.map_or(0.0, |time| now - time.0);
    let (severity, message) = match status {
        Status::Finished | Status::Running => return None,
        Status::Failed => (Severity::Error, format!("The run failed {at}.")),
        Status::Killed => (Severity::Warning, format!("The run was killed {at}.")),
        Status::Died => {
            let cause = format!("its log has no ending, and nothing new for {}", span(silence));
            (Severity::Warning, format!("The run died {at}: {cause}."))
        }
    };
    let mut own_runs = trial.members().iter().filter(|(_, kind)| !kind.is_other_logger());
    Some(Finding {
        kind: status.word(),
        severity,
        run: Some(own_runs.next_back().unwrap_or(&trial.members()[0]).0.name().clone()),
        trial: None,
        trial_id: None,
        expected: false,
        summary: message.clone(),
        tag: None,
        step,
        wall_time: trial.last_time(),
        message,
        evidence: (status == Status::Died)
            .then_some(("seconds", Number(silence)))
            .into_iter()
            .collect(),
    })
}
