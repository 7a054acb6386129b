//! `board watch`
//!
//! The output has a thread of its own, so that a frozen terminal or a full pipe delays no alarm.

mod lines;
mod output;
mod screen;
mod session;
mod signals;

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use jiff::{SignedDuration, Span, SpanRelativeTo};
use tokio::runtime;

use super::input::Input;
use crate::answers::check::Severity;
use crate::guard::Event;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// Print each event as one line of JSON
    #[arg(long)]
    json: bool,
    /// Exit with status 1 at an error or a warning, or with 0 when all runs are done
    #[arg(long, value_name = "WHEN,…", value_delimiter = ',')]
    exit_on: Vec<ExitOn>,
    /// How long a run may log nothing, such as 90s or 10m [default: by the run's own rhythm]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    max_silence: Option<Duration>,
    /// Run this shell command for each error and warning. It gets the finding as JSON on stdin,
    /// and in SCOPEBOARD_KIND, SCOPEBOARD_TRIAL, SCOPEBOARD_MESSAGE and other variables
    #[arg(long, value_name = "COMMAND")]
    exec: Option<OsString>,
    /// Post each error and warning to this Slack or Discord webhook
    // It is parsed later, since clap would print a value that it rejects.
    #[arg(long, value_name = "URL", env = "BOARD_WEBHOOK", hide_env_values = true)]
    webhook: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ExitOn {
    Error,
    Warning,
    Done,
}

impl ExitOn {
    fn matches(self, event: &Event) -> bool {
        match self {
            Self::Error => event.alarm().is_some_and(|found| found.severity == Severity::Error),
            Self::Warning => event.alarm().is_some(),
            Self::Done => matches!(event, Event::Done { .. }),
        }
    }
}

/// A signal ended the wait for `--exit-on`. The exit status is 128 plus its number.
#[derive(Debug, thiserror::Error)]
#[error("interrupted by signal {0}")]
pub(super) struct Interrupted(pub u8);

pub(super) fn run(args: Args) -> Result<()> {
    let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let result = runtime.block_on(session::run(args));
    // A read, or a write to the terminal, may be stuck.
    runtime.shutdown_background();
    result
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let with_units =
        || text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let seconds = || SignedDuration::try_from_secs_f64(text.parse().ok()?).ok();
    let duration = seconds().or_else(with_units).filter(SignedDuration::is_positive);
    duration
        .map(SignedDuration::unsigned_abs)
        .ok_or("give a time above zero, such as 90s, 10m or 1h30m")
}
