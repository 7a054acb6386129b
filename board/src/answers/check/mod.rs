//! Finds problems in training runs. `docs/answers.md` states each rule.
//!
//! A false positive costs more than a missed problem, so every rule requires a change that is large
//! both in absolute terms and relative to the curve's noise.

mod curve;
mod divergence;
mod endings;
mod gradients;
mod interruptions;
mod losses;
mod non_finite;
mod origin;
mod overfitting;
mod spikes;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use scopeboard_reader::{
    Number, Part, PartKind, Point, Problem, Restarts, Run, RunName, Step, Store, Tag, Trial,
    WallTime,
};
use serde::Serialize;
use ts_rs::TS;

use self::origin::Origin;
use crate::query::roles::Words;
use crate::words::split_id;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Finding {
    pub kind: &'static str,
    pub severity: Severity,
    /// `None` for a path that cannot be read.
    pub run: Option<RunName>,
    /// The name of the trial that `run` is a part of.
    pub trial: Option<String>,
    pub trial_id: Option<RunName>,
    /// As `run` logged it.
    pub tag: Option<Tag>,
    pub step: Option<Step>,
    pub wall_time: Option<WallTime>,
    /// What happened, what usually causes it, and how the run differs from healthy ones.
    pub message: String,
    /// The beginning of `message`, which says only what happened.
    pub summary: String,
    /// Whether the workspace says that it is no cause for alarm.
    pub expected: bool,
    /// The numbers that the message is based on.
    pub evidence: BTreeMap<&'static str, Number>,
}

impl Finding {
    /// It stays the same while the run grows, though the step, the tag and the message may change.
    pub fn identity(&self) -> String {
        let instance = match self.kind {
            "spike" | "restart" | "stall" => self.step.unwrap_or_default().0.to_string(),
            "damaged" => self.summary.split(": ").next().unwrap_or_default().into(),
            _ => String::new(),
        };
        let trial = self.trial_id.as_deref().unwrap_or_default();
        format!("{}:{}:{instance}:{trial}", self.severity.word(), self.kind)
    }
}

/// What a check found.
pub struct Diagnosis {
    /// Sorted by severity (errors first), run and step.
    pub findings: Vec<Finding>,
}

/// The point that a finding refers to.
#[derive(Clone, Copy)]
struct Location<'a> {
    run: &'a Run,
    tag: &'a Tag,
    point: Point,
}

impl<'a> Location<'a> {
    /// The tag's name in its trial, for messages.
    fn metric(self) -> Cow<'a, str> {
        self.run.metric(self.tag)
    }

    fn finding<const N: usize>(
        self,
        (severity, kind): (Severity, &'static str),
        message: String,
        evidence: [(&'static str, f64); N],
    ) -> Finding {
        Finding {
            kind,
            severity,
            run: Some(self.run.name().clone()),
            trial: None,
            trial_id: None,
            expected: false,
            summary: message.clone(),
            tag: Some(self.tag.clone()),
            step: Some(self.point.step),
            wall_time: self.point.wall_time.known(),
            message,
            evidence: evidence.into_iter().map(|(name, value)| (name, Number(value))).collect(),
        }
    }
}

/// Runs the checks, and caches the findings of each training job until one of the job's runs
/// changes.
#[derive(Default)]
pub struct Checker(Mutex<HashMap<Revisions, Vec<Finding>>>);

/// The cache key: for each run of one training job, its id, its revision, its role, and whether the
/// origin of its non-finite values could be read.
type Revisions = Vec<(RunName, u64, PartKind, bool)>;

/// By part.
type Origins<'a> = HashMap<&'a RunName, Origin>;

impl Checker {
    /// Checks `trials`, which are the store's, and forgets any others. This reads files.
    pub fn update(
        &self,
        store: &Store,
        trials: &[Trial],
        restarts: Restarts,
        now: f64,
    ) -> Diagnosis {
        let problems = &store.problems();
        // Files can hang, so they are read before the lock is taken and outside rayon's pool.
        let parts: Vec<&Run> =
            trials.iter().flat_map(Trial::parts).map(|part| &*part.run).collect();
        let origins = parts.iter().zip(Origin::read(&parts, restarts));
        let origins: Origins = origins.filter_map(|(run, at)| Some((run.name(), at?))).collect();
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let check = |job: Vec<&Trial>| {
            let key = job.iter().flat_map(|trial| trial.members()).map(|(run, kind)| {
                (run.name().clone(), run.revision(), kind.clone(), origins.contains_key(run.name()))
            });
            let key: Vec<_> = key.collect();
            let found =
                cache.get(&key).cloned().unwrap_or_else(|| check_job(&job, &origins, restarts));
            (key, found)
        };
        *cache = jobs(trials).into_par_iter().map(check).collect();
        let mut all: Vec<_> = cache.values().flatten().cloned().chain(damage(problems)).collect();
        // Silence grows while nothing changes, so these are not cached.
        all.extend(trials.iter().filter_map(|trial| endings::check(trial, now)));
        // Names change as other trials appear, so they are not cached.
        let names =
            trials.iter().flat_map(|trial| trial.runs().map(move |run| (run.name(), trial)));
        let names: HashMap<_, _> = names.collect();
        for finding in &mut all {
            let trial = finding.run.as_ref().and_then(|run| names.get(run));
            (finding.trial, finding.trial_id) =
                trial.map(|trial| (trial.name().into(), trial.id().clone())).unzip();
        }
        all.sort_by(|a, b| (a.severity, &a.run, a.step).cmp(&(b.severity, &b.run, b.step)));
        Diagnosis { findings: all }
    }
}

/// Groups the trials whose folders look like the data splits of one training job: `train` and
/// `test`, or a run and its `eval`. That is too weak a reason to join them into one trial.
fn jobs(trials: &[Trial]) -> Vec<Vec<&Trial>> {
    let mut jobs = BTreeMap::<(&str, Words), Vec<&Trial>>::new();
    for trial in trials {
        let (parent, folder) = split_id(trial.id());
        let words = Words::new(folder);
        let key = match words
            .is_validation()
            .filter(|_| trial.members().len() == 1 && !trial.has_other_formats())
        {
            Some(_) => (parent, words.without_split()),
            None => (&**trial.id(), Words::default()),
        };
        jobs.entry(key).or_default().push(trial);
    }
    jobs.into_values().collect()
}

fn check_job(trials: &[&Trial], origins: &Origins<'_>, restarts: Restarts) -> Vec<Finding> {
    let losses = losses::Losses::new(trials, restarts);
    let mut found = losses.findings();
    let parts = || {
        trials.iter().flat_map(|&trial| {
            trial
                .parts()
                .iter()
                .filter(|part| !part.kind.is_derived())
                .map(move |part| (trial, part))
        })
    };
    for (trial, Part { kind, run }) in parts() {
        let mut non_finite = non_finite::check(run, restarts);
        if let Some(origin) = origins.get(run.name()) {
            found.push(origin.finding(run));
            non_finite.retain(|finding| !origin.explains(finding));
        }
        // A final result, or the same tag in another part, only repeats an error of the trial.
        non_finite.retain(|new| {
            let is_same = |old: &Finding| {
                *kind == PartKind::Results || (old.kind, &old.tag) == (new.kind, &new.tag)
            };
            let is_in_trial =
                |old: &Finding| trial.runs().any(|run| Some(run.name()) == old.run.as_ref());
            !found
                .iter()
                .any(|old| old.severity == Severity::Error && is_same(old) && is_in_trial(old))
        });
        found.extend(non_finite);
        found.extend(gradients::check(run, losses.has_learned(), restarts));
        if !kind.is_other_logger() {
            found.extend(interruptions::check(run, restarts));
        }
    }
    // A part has the id of its first launch, and a finding names the launch that logged its point.
    for finding in &mut found {
        let part = parts().find(|(_, part)| finding.run.as_ref() == Some(part.run.name()));
        if let Some(((trial, part), time)) = part.zip(finding.wall_time) {
            finding.run = Some(trial.run_at(part, time).clone());
        }
    }
    found
}

/// One finding for each damaged file.
fn damage(problems: &[Problem]) -> impl Iterator<Item = Finding> {
    problems.chunk_by(|a, b| a.file == b.file).map(|in_file| {
        let Problem { file, message, run, offset, is_in_settings, .. } = &in_file[0];
        let more = match in_file.len() - 1 {
            0 => String::new(),
            others => format!(", and is damaged in {}", crate::words::count(others, "more place")),
        };
        let bytes: u64 = in_file.iter().map(|problem| problem.bytes).sum();
        Finding {
            kind: "damaged",
            severity: if *is_in_settings { Severity::Note } else { Severity::Warning },
            run: run.clone(),
            trial: None,
            trial_id: None,
            expected: false,
            summary: format!("{file}: {message}{more}."),
            tag: None,
            step: None,
            wall_time: None,
            message: format!("{file}: {message}{more}."),
            evidence: [("offset", Number(*offset as f64)), ("bytes", Number(bytes as f64))].into(),
        }
    })
}

/// Counts the findings by severity, as in `2 errors, 1 warning`.
pub fn tally(findings: &[Finding]) -> String {
    let counts =
        [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(|severity| {
            let count = findings.iter().filter(|finding| finding.severity == severity).count();
            (count > 0).then(|| crate::words::count(count, severity.word()))
        });
    Some(counts.collect::<Vec<_>>().join(", "))
        .filter(|text| !text.is_empty())
        .unwrap_or("no findings".into())
}
