//! Follows trainings, and turns what they do into events. `docs/guard.md` states the rules.
//!
//! The [`Guard`] reads no clock and keeps no [`Trial`], which ingest would have to copy at each append.

pub mod alarms;
mod event;
mod launches;
mod ledger;
pub mod progress;
mod rhythm;
mod silent;
mod status;
mod watched;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;

use scopeboard_reader::{Restarts, RunName, Store, Trial};

pub use self::event::{Event, Subject, heading};
use self::ledger::Ledger;
pub use self::status::{State, TrialStatus};
use self::watched::Watched;
use crate::answers::check::{Checker, Finding};

/// How many vanished trials are remembered, in case they come back under another path.
const MAX_VANISHED: usize = 10_000;
/// The seconds that a vanished trial has to come back before the others can count as all done.
const MOVE_TIME: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct Options {
    pub restarts: Restarts,
    /// In seconds. `None` to judge each trial by its own rhythm.
    pub max_silence: Option<f64>,
    /// When watching began, in Unix seconds.
    pub started: f64,
}

pub struct Guard {
    options: Options,
    checker: Checker,
    watched: BTreeMap<RunName, Watched>,
    /// By the fingerprint of their first run.
    vanished: HashMap<u64, Watched>,
    /// For the findings about paths that belong to no trial.
    unowned: Ledger,
    /// Nothing is concluded from silence before this time.
    postponed_until: f64,
    /// When to give up on the first run, until one has appeared.
    first_run_due: Option<f64>,
    has_begun: bool,
    is_done: bool,
}

impl Guard {
    pub fn new(options: Options) -> Self {
        let (checker, watched, vanished, unowned) = Default::default();
        let (postponed_until, has_begun, is_done) = Default::default();
        let first_run_due = options.max_silence.map(|limit| options.started + limit);
        Self {
            options,
            checker,
            watched,
            vanished,
            unowned,
            postponed_until,
            first_run_due,
            has_begun,
            is_done,
        }
    }

    /// Takes in the trials to watch, once they are loaded and after each change. This reads files.
    pub fn observe(&mut self, store: &Store, trials: &[Trial], now: f64) -> Vec<Event> {
        let diagnosis = self.checker.update(store, trials, self.options.restarts, now);
        let mut reasons: HashMap<_, _> =
            diagnosis.trials.into_iter().filter_map(|one| Some((one.id, one.reason?))).collect();
        let mut findings = HashMap::<Option<RunName>, Vec<Finding>>::new();
        for finding in diagnosis.findings {
            findings.entry(finding.trial_id.clone()).or_default().push(finding);
        }
        self.first_run_due.take_if(|_| !trials.is_empty());
        let has_vanished = self.set_aside_vanished(trials, now);
        let (is_first, mut events) = (!mem::replace(&mut self.has_begun, true), Vec::new());
        for trial in trials {
            let found = findings.remove(&Some(trial.id().clone())).unwrap_or_default();
            let new = || Watched::new(trial, self.options);
            let watched = self.watched.entry(trial.id().clone()).or_insert_with(new);
            let mut has_restarted = false;
            if watched.status.revision != trial.revision()
                || (has_vanished && watched.status.step.is_some())
            {
                watched.recognise(trial, &mut self.vanished);
                has_restarted = trial.current_step() < watched.status.step;
                events.extend(watched.advance(trial, is_first, now));
            }
            events.extend(watched.judge(trial, found, has_restarted));
            events.extend(watched.note_unjudged(trial, reasons.remove(trial.id())));
        }
        let unowned = findings.remove(&None).unwrap_or_default();
        events.extend(self.unowned.admit(&unowned).map(Event::finding));
        if is_first {
            let running = self.watched.values().filter(|one| one.status.is_armed).count();
            let logdir = store.logdir().to_string();
            events.insert(0, Event::Watching { logdir, trials: trials.len(), running });
        }
        events
    }

    /// Concludes what follows from the time that has passed.
    pub fn tick(&mut self, store: &Store, now: f64) -> Vec<Event> {
        if now < self.postponed_until {
            return Vec::new();
        }
        if self.first_run_due.take_if(|due| *due <= now).is_some() {
            let finding = silent::without_run(store.logdir(), now - self.options.started);
            return vec![Event::finding(&finding), Event::Done { trials: 0 }];
        }
        let has_company = self.watched.values().filter(|one| one.status.is_armed).nth(1).is_some();
        let due = self.watched.iter_mut().filter(|(_, one)| one.due().is_some_and(|at| at <= now));
        let tick =
            |(id, one): (&RunName, &mut Watched)| one.tick(&store.trial(id)?, has_company, now);
        let mut events: Vec<_> = due.filter_map(tick).collect();
        // An empty log that was there before is not waited for.
        let statuses = self.watched.values().map(|one| &one.status);
        let mut real = statuses
            .filter(|one| one.is_armed || one.step.is_some() || one.state.is_over())
            .peekable();
        let is_done = real.peek().is_some() && real.all(|one| one.state.is_over());
        if !mem::replace(&mut self.is_done, is_done) && is_done {
            events.push(Event::Done { trials: self.watched.len() });
        }
        events
    }

    /// When [`tick`](Self::tick) next has something to do, unless the logs change.
    pub fn due(&self, now: f64) -> Option<f64> {
        let of_trials = || self.watched.values().filter_map(Watched::due).reduce(f64::min);
        Some(self.postponed_until)
            .filter(|&until| until > now)
            .or(self.first_run_due)
            .or_else(of_trials)
    }

    /// For when the logs may be ahead of the store, as after this process was suspended.
    pub fn postpone(&mut self, until: f64) {
        self.postponed_until = self.postponed_until.max(until);
    }

    pub fn statuses(&self) -> Vec<TrialStatus> {
        self.watched.values().map(|one| one.status.clone()).collect()
    }

    /// Returns whether there were any.
    fn set_aside_vanished(&mut self, trials: &[Trial], now: f64) -> bool {
        if self.watched.keys().eq(trials.iter().map(Trial::id)) {
            return false;
        }
        if self.vanished.len() > MAX_VANISHED {
            self.vanished.clear();
        }
        let present: HashSet<_> = trials.iter().map(Trial::id).collect();
        let gone: Vec<_> = self.watched.extract_if(.., |id, _| !present.contains(id)).collect();
        if gone.is_empty() {
            return false;
        }
        self.vanished
            .extend(gone.into_iter().filter_map(|(_, one)| Some((one.fingerprint()?, one))));
        self.postpone(now + MOVE_TIME);
        true
    }
}
