//! The life of one trial under the guard. All times are in seconds.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use scopeboard_reader::{Status, Trial, WallTime};

use super::ledger::Ledger;
use super::progress::{End, Pace, Progress};
use super::rhythm::{Flushes, MIN_SILENCE, Rhythm};
use super::{Event, Options, State, Subject, TrialStatus, launches, silent};
use crate::answers::check::Finding;
use crate::query::roles::Words;
use crate::words::split_id;

/// How long a trial rests at its last step before it counts as finished.
const SETTLE_TIME: f64 = 3.0;
/// A log that is dated later than this shows nothing about when it was written.
const MAX_CLOCK_LEAD: f64 = 60.0;

pub(super) struct Watched {
    options: Options,
    pub status: TrialStatus,
    /// When to judge its silence next.
    due: f64,
    last_time: Option<WallTime>,
    ending: Option<Status>,
    fingerprints: Vec<u64>,
    /// How many launches it had when it was found to be over.
    old_launches: usize,
    flushes: Flushes,
    pace: Pace,
    has_told_unjudged: bool,
    ledger: Ledger,
    silence: Option<Finding>,
}

impl Watched {
    pub fn new(trial: &Trial, options: Options) -> Self {
        let status = TrialStatus {
            id: trial.id().clone(),
            name: trial.name().into(),
            automatic_name: trial.automatic_name().into(),
            revision: 0,
            state: State::Quiet,
            is_armed: false,
            step: None,
            last_logged: options.started,
            observed_speed: None,
            findings: [].into(),
            unjudged: None,
        };
        let (due, last_time, ending, fingerprints, old_launches) = Default::default();
        let (flushes, pace, has_told_unjudged, ledger, silence) = Default::default();
        Self {
            options,
            status,
            due,
            last_time,
            ending,
            fingerprints,
            old_launches,
            flushes,
            pace,
            has_told_unjudged,
            ledger,
            silence,
        }
    }

    pub fn due(&self) -> Option<f64> {
        (!self.status.state.is_over()).then_some(self.due)
    }

    pub fn fingerprint(&self) -> Option<u64> {
        self.fingerprints.first().copied()
    }

    /// Takes over what is known of the `vanished` trials that this one was, or now includes.
    pub fn recognise(&mut self, trial: &Trial, vanished: &mut HashMap<u64, Self>) {
        let fingerprints = launches::fingerprints(trial);
        let is_same = self.fingerprints.iter().any(|known| fingerprints.contains(known));
        if !is_same && self.status.step.is_some() && trial.current_step() <= self.status.step {
            *self = Self::new(trial, self.options);
        }
        for earlier in fingerprints.iter().filter_map(|key| vanished.remove(key)) {
            match self.status.step {
                None => *self = earlier,
                Some(_) => self.ledger.merge(earlier.ledger),
            }
        }
        (self.status.id, self.fingerprints) = (trial.id().clone(), fingerprints);
    }

    /// Follows a change in the trial's logs. `is_first` is set for what was there at the start.
    pub fn advance(&mut self, trial: &Trial, is_first: bool, now: f64) -> Vec<Event> {
        let (step, last_time, ending) = (trial.current_step(), trial.last_time(), trial.ending());
        let step_before = mem::replace(&mut self.status.step, step);
        let has_logged = mem::replace(&mut self.last_time, last_time) < last_time;
        let had_ended = mem::replace(&mut self.ending, ending).is_some();
        let has_ended = !had_ended && ending.is_some();
        let is_known = mem::replace(&mut self.status.revision, trial.revision()) > 0;
        let is_awaited = matches!(self.status.state, State::Running | State::Silent);
        let mut events = Vec::new();
        if had_ended && ending.is_some() && !self.status.is_armed {
            // More of an old log has been copied.
        } else if has_ended && is_known && step == step_before {
            self.arm(trial);
        } else if step_before.is_none() {
            self.place(trial, is_first, now);
            if self.status.is_armed && !is_first && step.is_some() {
                self.flushes.note(now);
                events.push(Event::Started(Subject::of(trial)));
            }
        } else if step != step_before || (has_logged && is_awaited) {
            if self.status.state.is_over() && ending.is_none() {
                events.push(Event::Resumed(Subject::of(trial)));
                if launches::count(trial) > self.old_launches {
                    self.flushes.interrupt();
                }
            }
            self.arm(trial);
            self.run_from(now);
            self.flushes.note(now);
            if self.pace.advance(now, step.unwrap_or_default()) {
                let progress = Progress::of(trial, self.pace.speed());
                events.push(Event::Progress { subject: Subject::of(trial), progress });
            }
            self.status.observed_speed = self.pace.speed();
        }
        if let Some(status) = ending {
            (self.status.state, self.silence) = (State::Ended(status), None);
            let ended = || Event::Ended { subject: Subject::of(trial), status };
            events.extend((has_ended && self.status.is_armed).then(ended));
        }
        events
    }

    /// Keeps the trial's current findings, and returns those to report.
    pub fn judge(
        &mut self,
        trial: &Trial,
        mut findings: Vec<Finding>,
        has_restarted: bool,
    ) -> Vec<Event> {
        if [&*self.status.name, &*self.status.automatic_name] != trial.names() {
            [self.status.name, self.status.automatic_name] = trial.names().map(Into::into);
        }
        if self.status.is_armed || !self.status.state.is_over() {
            findings.retain(|finding| !silent::replaces(finding, trial));
        }
        if has_restarted {
            self.ledger.keep_only(&findings);
        }
        let events = match self.status.is_armed {
            true => self.ledger.admit(&findings).map(Event::finding).collect(),
            false => {
                self.ledger.set_old(&findings);
                Vec::new()
            }
        };
        self.status.findings = self.silence.iter().cloned().chain(findings).collect();
        events
    }

    /// Keeps why the trial cannot be judged. That is reported once, when it has had time to log.
    pub fn note_unjudged(&mut self, trial: &Trial, reason: Option<Arc<str>>) -> Option<Event> {
        self.status.unjudged = reason;
        let is_settled =
            self.flushes.are_known() || (self.status.is_armed && self.ending.is_some());
        let reason =
            self.status.unjudged.clone().filter(|_| is_settled && !self.has_told_unjudged)?;
        self.has_told_unjudged = true;
        Some(Event::Unjudged { subject: Subject::of(trial), reason })
    }

    /// Judges its silence. `has_company` says whether any other trial is armed.
    pub fn tick(&mut self, trial: &Trial, has_company: bool, now: f64) -> Option<Event> {
        let (end, since) = (End::of(trial), self.status.last_logged);
        let least = self.options.max_silence.unwrap_or(MIN_SILENCE);
        if end != End::Reached && now < since + least {
            self.due = since + least;
            return None;
        }
        let rhythm = Rhythm::of(trial, self.flushes);
        let limit = self.options.max_silence.unwrap_or_else(|| rhythm.max_silence());
        if end != End::Reached && now < since + limit {
            self.due = since + limit;
            return None;
        }
        if end != End::NotInSight {
            self.status.state = State::Ended(Status::Finished);
            let ended = || Event::Ended { subject: Subject::of(trial), status: Status::Finished };
            return self.status.is_armed.then(ended);
        }
        // Trainers leave empty logs, and logs of a single evaluation, beside the one that matters.
        let is_evaluation = || Words::new(split_id(trial.id()).1).is_validation() == Some(true);
        let is_sideline = self.status.step.is_none() || (!rhythm.is_known() && is_evaluation());
        if !self.status.is_armed || (is_sideline && has_company) {
            self.status.state = State::Stopped;
            return None;
        }
        let finding = silent::finding(trial, &rhythm, now - since);
        (self.status.state, self.old_launches) = (State::Silent, launches::count(trial));
        self.status.findings =
            [&finding].into_iter().chain(&*self.status.findings).cloned().collect();
        Some(Event::finding(self.silence.insert(finding)))
    }

    /// Decides from the log's own times whether a trial was over before watching began.
    fn place(&mut self, trial: &Trial, is_first: bool, now: f64) {
        let written = trial.last_write().map(|time| time.0).filter(|time| time.is_finite());
        let is_postdated = is_first && written.is_some_and(|time| time > now + MAX_CLOCK_LEAD);
        let age = written.map(|time| self.options.started - time);
        let is_due = |age: f64| {
            let overdue_after = || Rhythm::of(trial, self.flushes).overdue_after();
            age <= 0.0 || age <= overdue_after()
        };
        let has_ended = || self.ending.is_some() || End::of(trial) == End::Reached;
        let is_over = is_postdated || (age > Some(0.0) && has_ended());
        self.status.is_armed = !is_over && age.is_some_and(is_due);
        match self.status.is_armed && !is_first {
            true => self.run_from(now),
            false => self.run_from(written.map_or(now, |time| time.min(now))),
        }
        self.pace = Pace::new(now, self.status.step.unwrap_or_default());
        if !self.status.is_armed {
            (self.status.state, self.old_launches) = (State::Quiet, launches::count(trial));
        }
    }

    fn arm(&mut self, trial: &Trial) {
        let was_armed = mem::replace(&mut self.status.is_armed, true);
        // The same launch goes on, so its findings are not old after all.
        if !was_armed && launches::count(trial) <= self.old_launches {
            self.ledger.set_old(&[]);
        }
    }

    fn run_from(&mut self, time: f64) {
        (self.status.state, self.status.last_logged, self.silence) = (State::Running, time, None);
        self.due = time + SETTLE_TIME.min(self.options.max_silence.unwrap_or(SETTLE_TIME));
    }
}
