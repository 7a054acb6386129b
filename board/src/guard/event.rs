//! What the guard reports. The JSON of an event is public.

use std::fmt;
use std::sync::Arc;

use scopeboard_reader::{RunName, Status, Step, Trial};
use serde::Serialize;

use super::progress::Progress;
use crate::answers::check::Finding;
use crate::words::{count, integer, printable, span};

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// The logs have been read for the first time.
    Watching {
        logdir: String,
        trials: usize,
        running: usize,
    },
    /// A trial has logged its first step.
    Started(Subject),
    Progress {
        #[serde(flatten)]
        subject: Subject,
        #[serde(flatten)]
        progress: Progress,
    },
    Finding(Box<Finding>),
    /// No rule can tell how well a running trial trains.
    Unjudged {
        #[serde(flatten)]
        subject: Subject,
        reason: Arc<str>,
    },
    /// A trial that was silent or over logs again.
    Resumed(Subject),
    Ended {
        #[serde(flatten)]
        subject: Subject,
        status: Status,
    },
    /// No trial is running.
    Done {
        trials: usize,
    },
}

/// The trial that an event is about, and how far it has got.
#[derive(Clone, Debug, Serialize)]
pub struct Subject {
    trial: String,
    trial_id: RunName,
    step: Option<Step>,
}

impl Subject {
    pub(super) fn of(trial: &Trial) -> Self {
        Self {
            trial: trial.name().into(),
            trial_id: trial.id().clone(),
            step: trial.current_step(),
        }
    }
}

impl Event {
    pub(super) fn finding(finding: &Finding) -> Self {
        Self::Finding(finding.clone().into())
    }

    /// The finding, if this event calls for a person's attention.
    pub fn alarm(&self) -> Option<&Finding> {
        match self {
            Self::Finding(finding) if finding.is_alarming() => Some(finding),
            _ => None,
        }
    }
}

/// Such as `error[non_finite]`.
pub fn heading(Finding { severity, kind, expected, .. }: &Finding) -> String {
    format!("{}{}[{kind}]", if *expected { "expected " } else { "" }, severity.word())
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "run {}", self.trial)?;
        self.step.map_or(Ok(()), |step| write!(f, " at step {}", integer(step.0)))
    }
}

/// One line, with no control characters.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = match self {
            Self::Watching { logdir, trials: 0, .. } => {
                format!("watching {logdir}: waiting for the first run")
            }
            Self::Watching { logdir, trials, running } => {
                format!("watching {logdir}: {}, {running} running", count(*trials, "run"))
            }
            Self::Started(subject) => format!("started: {subject}"),
            Self::Progress { subject, progress } => {
                let total = progress.total_steps.map(|total| format!(" of {}", integer(total.0)));
                let speed = progress.speed().map(|speed| format!(", {speed}"));
                let left = progress.seconds_left.map(|left| format!(", {} left", span(left)));
                let details: String = [total, speed, left].into_iter().flatten().collect();
                format!("progress: {subject}{details}")
            }
            Self::Finding(finding) => {
                let run = finding.trial.as_ref().map(|name| format!(" in run {name}"));
                format!("{}{}: {}", heading(finding), run.unwrap_or_default(), finding.message)
            }
            Self::Unjudged { subject, reason } => format!("not judged: {subject}: {reason}"),
            Self::Resumed(subject) => format!("resumed: {subject}"),
            Self::Ended { subject, status } => format!("{}: {subject}", status.word()),
            Self::Done { .. } => "done: no run is still running".into(),
        };
        f.write_str(&printable(&line))
    }
}
