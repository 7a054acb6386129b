//! What the guard says of a trial at one moment.

use std::sync::Arc;

use scopeboard_reader::{RunName, Status, Step};

use crate::answers::check::Finding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    /// It was overdue when watching began, and has not logged since. It may only be pausing.
    Quiet,
    Silent,
    Ended(Status),
    /// It logs no more, and that is no cause for alarm.
    Stopped,
}

impl State {
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Running | Self::Quiet)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Quiet => "quiet",
            Self::Silent => "silent",
            Self::Ended(status) => status.word(),
            Self::Stopped => "stopped",
        }
    }
}

#[derive(Clone, Debug)]
pub struct TrialStatus {
    pub id: RunName,
    pub name: Arc<str>,
    pub automatic_name: Arc<str>,
    pub revision: u64,
    pub state: State,
    /// Whether it has run since watching began. Only then can it raise an alarm.
    pub is_armed: bool,
    pub step: Option<Step>,
    /// When it last logged, in Unix seconds. Our clock is trusted over the writer's.
    pub last_logged: f64,
    /// Steps per second, by when they arrived.
    pub observed_speed: Option<f64>,
    /// The most severe first.
    pub findings: Arc<[Finding]>,
    /// Why `check` cannot tell how well it trains.
    pub unjudged: Option<Arc<str>>,
}
