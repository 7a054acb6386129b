//! Feeds the guard until something ends watching, and then finishes the deliveries.

use std::time::{Duration, Instant};
use std::{io, mem};

use anyhow::{Context, Error, Result};
use scopeboard_reader::{Follow, Store, WorkspaceStatus};
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::time::{sleep, timeout};

use super::output::Output;
use super::{Args, Interrupted, screen, signals};
use crate::cli::CheckFailed;
use crate::cli::terminal::print_stderr;
use crate::guard::alarms::{Alarms, CommandOutput, Webhook};
use crate::guard::{Event, Guard, Options};
use crate::query::liveness::now;
use crate::query::view::View;

/// After a check, the next one waits for a multiple of the time that it took, within these bounds.
const REST_PER_WORK: u32 = 10;
const MIN_REST: Duration = Duration::from_millis(100);
const MAX_REST: Duration = Duration::from_millis(400);
const MAX_SLEEP: f64 = 5.0;
/// Some findings hold only once a run has stopped, so unchanged logs are checked too.
const RECHECK: f64 = 30.0;
/// If a pass is this many seconds late, we were suspended, and the store needs as long to catch up.
const CATCH_UP: f64 = 5.0;

pub(super) async fn run(args: Args) -> Result<()> {
    let webhook = args.webhook.as_deref().filter(|url| !url.is_empty());
    let webhook = webhook.map(Webhook::new).transpose()?;
    let guard = Guard::new(Options {
        restarts: args.input.restarts(),
        max_silence: args.max_silence.map(|time| time.as_secs_f64()),
        started: now(),
    });
    let (store, _ingest, _) = args.input.follow(Follow::PollAndNotify, None)?;
    let view = args.input.view(&store)?;
    let has_screen = !args.json && screen::is_possible();
    let mut signals = signals::listen(has_screen)?;
    let output = match has_screen {
        true => Output::screen(store.clone(), args.input.restarts())
            .context("cannot use the terminal; pipe the output to get lines")?,
        false => Output::lines(args.json),
    };
    let stands_guard = webhook.is_some() || args.exec.is_some() || !args.exit_on.is_empty();
    let command_output = if has_screen { CommandOutput::Hidden } else { CommandOutput::Stderr };
    let (failed, mut failures) = mpsc::unbounded_channel();
    let alarms =
        Alarms::start(args.exec.clone().map(|line| (line, command_output)), webhook, failed);
    let mut session = Session {
        args: &args,
        store: &store,
        view,
        guard,
        alarms,
        output,
        stands_guard,
        workspace_problem: None,
        waits_for_column: false,
    };

    let outcome = session.watch(&mut signals, &mut failures).await;
    let Session { alarms, output, .. } = session;
    let causes = match &outcome {
        Ok(Outcome::Met(causes)) => &causes[..],
        _ => &[],
    };
    tokio::select! {
        _ = async { tokio::join!(alarms.finish(), report(output, causes, failures)) } => {}
        _ = signals.recv() => {}
    }
    match outcome? {
        Outcome::Met(causes) if causes.iter().any(|event| event.alarm().is_some()) => {
            Err(CheckFailed.into())
        }
        Outcome::Left(Some(signal)) if !args.exit_on.is_empty() => Err(Interrupted(signal).into()),
        _ => Ok(()),
    }
}

/// Closes the output, and then tells of the last deliveries until they have ended.
async fn report(output: Output, causes: &[Event], mut failures: UnboundedReceiver<String>) {
    output.close(causes).await;
    let mut next = timeout(Duration::from_secs(1), failures.recv()).await.ok();
    if next.is_none() {
        print_stderr("note: waiting for --exec or --webhook (Press CTRL+C to quit)");
        next = Some(failures.recv().await);
    }
    while let Some(Some(failure)) = next {
        print_stderr(format_args!("warning: {failure}"));
        next = Some(failures.recv().await);
    }
}

enum Outcome {
    /// These events are what `--exit-on` waited for.
    Met(Vec<Event>),
    /// The user quit, perhaps with a signal.
    Left(Option<u8>),
}

struct Session<'a> {
    args: &'a Args,
    store: &'a Store,
    view: Option<View>,
    guard: Guard,
    alarms: Alarms,
    output: Output,
    /// Whether there is more to do than to print.
    stands_guard: bool,
    workspace_problem: Option<String>,
    /// Whether the view's rule names a column that no run has yet.
    waits_for_column: bool,
}

impl Session<'_> {
    async fn watch(
        &mut self,
        signals: &mut UnboundedReceiver<u8>,
        failures: &mut UnboundedReceiver<String>,
    ) -> Result<Outcome> {
        let (mut revisions, mut has_changed) = (self.store.subscribe(), true);
        let (mut due, mut wake_by) = (f64::INFINITY, f64::INFINITY);
        let mut checked = now();
        loop {
            let (began, time) = (Instant::now(), now());
            if time > wake_by + CATCH_UP {
                self.guard.postpone(time + CATCH_UP);
            }
            has_changed |= revisions.has_changed()? || time >= checked + RECHECK;
            revisions.mark_unchanged();
            if (has_changed || time >= due) && self.store.progress().loaded {
                let causes = self.pass(has_changed, time)?;
                if !causes.is_empty() {
                    return Ok(Outcome::Met(causes));
                }
                if mem::take(&mut has_changed) {
                    checked = time;
                }
            }
            let rest = (REST_PER_WORK * began.elapsed()).clamp(MIN_REST, MAX_REST);
            due = self.guard.due(time).unwrap_or(f64::INFINITY);
            let idle = (due - time).clamp(0.0, MAX_SLEEP);
            wake_by = now() + idle;
            let next_pass = async {
                sleep(rest).await;
                let idle = Duration::from_secs_f64(idle).saturating_sub(rest);
                timeout(idle, revisions.changed()).await.is_ok()
            };
            tokio::select! {
                changed = next_pass => has_changed |= changed,
                signal = signals.recv() => return Ok(Outcome::Left(signal)),
                Some(failure) = failures.recv() => self.output.warn(&failure),
                ended = self.output.ended() => match ended {
                    Ok(signal) => return Ok(Outcome::Left(signal)),
                    Err(error) => self.survive(error)?,
                },
            }
        }
    }

    /// Returns the events that `--exit-on` waits for.
    fn pass(&mut self, has_changed: bool, time: f64) -> Result<Vec<Event>> {
        let mut events = if has_changed { self.check(time)? } else { Vec::new() };
        events.extend(self.guard.tick(self.store, time));
        events.iter().for_each(|event| self.alarms.raise(event));
        self.output.show(&self.guard, &events, time);
        events.retain(|event| self.args.exit_on.iter().any(|when| when.matches(event)));
        Ok(events)
    }

    fn check(&mut self, time: f64) -> Result<Vec<Event>> {
        self.warn_of_workspace();
        let mut trials = self.store.trials();
        if let Some(view) = &self.view {
            let (workspace, restarts) = (self.store.workspace(), self.args.input.restarts());
            let selected = view.select_so_far(&trials, &workspace, restarts)?;
            if let (Err(why), false) = (&selected, self.waits_for_column) {
                self.output.warn(&format!("{why} Waiting for a run that has it."));
            }
            self.waits_for_column = selected.is_err();
            trials = selected.unwrap_or_default();
        }
        Ok(self.guard.observe(self.store, &trials, time))
    }

    fn warn_of_workspace(&mut self) {
        let WorkspaceStatus { path, problem, warning, .. } = self.store.workspace_status();
        let problem = problem.or(warning);
        if let Some(new) = problem.as_ref().filter(|_| problem != self.workspace_problem) {
            self.output.warn(&format!("{path}: {new}"));
        }
        self.workspace_problem = problem;
    }

    /// A closed pipe or a full disk must not end the guard.
    fn survive(&self, error: io::Error) -> Result<()> {
        if !self.stands_guard {
            return Err(Error::new(error).context("cannot write to stdout"));
        }
        print_stderr(format_args!("warning: cannot write to stdout ({error}), but still watching"));
        Ok(())
    }
}
