//! Finds problems in training runs. `docs/answers.md` states each rule.
//!
//! A false positive costs more than a missed problem, so every rule requires a change that is large
//! both in absolute terms and relative to the curve's noise.

mod curve;
mod divergence;
mod gradients;
mod interruptions;
mod losses;
mod non_finite;
mod overfitting;
mod spikes;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use scopeboard_reader::{
    Located, Number, Point, Problem, Restarts, Run, RunName, Step, Tag, WallTime,
};
use serde::Serialize;
use ts_rs::TS;

use super::names::Words;
use super::overlay::first_non_finite;
use crate::query::trials::split_name;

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
    pub tag: Option<Tag>,
    pub step: Option<Step>,
    pub wall_time: Option<WallTime>,
    /// One sentence for the user.
    pub message: String,
    /// The numbers that the message is based on.
    pub evidence: BTreeMap<&'static str, Number>,
}

/// The point that a finding refers to.
#[derive(Clone, Copy)]
struct Location<'a> {
    run: &'a Run,
    tag: &'a Tag,
    point: Point,
}

impl Location<'_> {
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
            tag: Some(self.tag.clone()),
            step: Some(self.point.step),
            wall_time: Some(self.point.wall_time),
            message,
            evidence: evidence.into_iter().map(|(name, value)| (name, Number(value))).collect(),
        }
    }
}

/// Runs the checks, and caches the findings of each training job until one of the job's runs
/// changes.
#[derive(Default)]
pub struct Checker(Mutex<HashMap<Revisions, Vec<Finding>>>);

/// The cache key: for each run of one training job, its name, its revision, and whether the name of
/// its first non-finite op could be read.
type Revisions = Vec<(RunName, u64, bool)>;

/// By run: the op that first gave a non-finite value, and where the engine logged its name.
type NonFiniteOps<'a> = HashMap<&'a RunName, (String, Located)>;

impl Checker {
    /// Returns the findings, sorted by severity (errors first), run and step. This reads files.
    pub fn check(
        &self,
        runs: &[Arc<Run>],
        problems: &[Problem],
        restarts: Restarts,
    ) -> Vec<Finding> {
        // Files can hang, so they are read before the lock is taken and outside rayon's pool.
        let ops = first_non_finite(&Vec::from_iter(runs.iter().map(|run| &**run)), restarts);
        let ops: NonFiniteOps =
            runs.iter().zip(ops).filter_map(|(run, op)| Some((run.name(), op?))).collect();
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let check = |job: Vec<&Run>| {
            let version =
                |run: &&Run| (run.name().clone(), run.revision(), ops.contains_key(run.name()));
            let key: Vec<_> = job.iter().map(version).collect();
            let found = cache.get(&key).cloned().unwrap_or_else(|| check_job(&job, &ops, restarts));
            (key, found)
        };
        *cache = jobs(runs).into_par_iter().map(check).collect();
        let mut all: Vec<_> = cache.values().flatten().cloned().chain(damage(problems)).collect();
        all.sort_by(|a, b| (a.severity, &a.run, a.step).cmp(&(b.severity, &b.run, b.step)));
        all
    }
}

/// Groups the runs that one training job wrote: `train` and `validation`, `Loss_train` and
/// `Loss_val`, or a run and its `eval`.
fn jobs(runs: &[Arc<Run>]) -> Vec<Vec<&Run>> {
    let mut jobs = BTreeMap::<(&str, Words), Vec<&Run>>::new();
    for run in runs {
        let (parent, folder) = split_name(run.name());
        let words = Words::new(folder);
        let key = match words.is_validation() {
            Some(_) => (parent, words.without_split()),
            None => (&**run.name(), Words::default()),
        };
        jobs.entry(key).or_default().push(run);
    }
    jobs.into_values().collect()
}

fn check_job(runs: &[&Run], ops: &NonFiniteOps<'_>, restarts: Restarts) -> Vec<Finding> {
    let losses = losses::Losses::new(runs, restarts);
    let mut found = losses.findings();
    for run in runs {
        found.extend(ops.get(run.name()).map(|(op, at)| non_finite::first_op(run, op, at)));
        found.extend(non_finite::check(run, restarts));
        found.extend(gradients::check(run, losses.has_learned(), restarts));
        found.extend(interruptions::check(run, restarts));
    }
    found
}

/// One finding for each damaged file.
fn damage(problems: &[Problem]) -> impl Iterator<Item = Finding> {
    problems.chunk_by(|a, b| a.file == b.file).map(|in_file| {
        let Problem { file, message, run, offset, .. } = &in_file[0];
        let more = match in_file.len() - 1 {
            0 => String::new(),
            others => format!(", and is damaged in {}", crate::words::count(others, "more place")),
        };
        let bytes: u64 = in_file.iter().map(|problem| problem.bytes).sum();
        Finding {
            kind: "damaged",
            severity: Severity::Warning,
            run: run.clone(),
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
