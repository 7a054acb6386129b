//! Finds problems in training runs. `docs/check.md` states each rule.
//!
//! `summary` folds each series into a bounded summary, `curves` says what each summary measures,
//! the `rules` read those, and `verdict` leaves one finding for each cause.
//!
//! A false positive costs more than a missed problem, so every rule requires a change that is large
//! both in absolute terms and relative to the curve's noise.

mod curves;
mod finding;
mod job;
mod judged;
mod plan;
mod rules;
mod siblings;
mod summary;
mod verdict;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use scopeboard_reader::{Problem, Restarts, RunName, Store, Trial, Workspace};

pub use self::finding::{Finding, Severity, is_expected, tally};
use self::job::Memory;
pub use self::judged::{Judged, JudgedAlike};
pub use self::plan::Plan;
use self::rules::origin;
use self::siblings::Siblings;
use crate::words::count;

/// What a check found, and what it looked at.
pub struct Diagnosis {
    /// Sorted by severity (errors first), run and step. Those that are expected come last.
    pub findings: Vec<Finding>,
    pub trials: Vec<Judged>,
}

/// Runs the checks. It remembers what it has read, so a later call reads only the new points, and
/// gives what a new `Checker` would. It holds no snapshot, which would make ingest copy a run.
#[derive(Default)]
pub struct Checker(Mutex<State>);

#[derive(Default)]
struct State {
    workspace: Arc<Workspace>,
    restarts: Restarts,
    /// By the id of each job's first trial.
    jobs: HashMap<RunName, Memory>,
    siblings: Siblings,
}

impl Checker {
    /// Checks `trials`, which are the store's, and forgets any others. This reads files.
    pub fn update(
        &self,
        store: &Store,
        trials: &[Trial],
        restarts: Restarts,
        now: f64,
    ) -> Diagnosis {
        let (jobs, workspace) = (job::group(trials), store.workspace());
        // Files can hang, so they are read with no lock held and outside rayon's pool.
        let mut changed: Vec<&Vec<&Trial>> = jobs.iter().collect();
        let state = self.lock(&workspace, restarts);
        changed.retain(|job| state.jobs.get(job[0].id()).is_none_or(|it| !it.is_current(job)));
        drop(state);
        let origins = origin::read(changed.into_iter().flatten().copied(), restarts);

        let state = &mut *self.lock(&workspace, restarts);
        let recall = |job: &Vec<&Trial>| state.jobs.remove(job[0].id()).unwrap_or_default();
        let mut memories: Vec<Memory> = jobs.iter().map(recall).collect();
        let all = jobs.iter().zip(&mut memories);
        let changed: Vec<_> = all.filter(|(job, memory)| !memory.is_current(job)).collect();
        changed
            .into_par_iter()
            .for_each(|(job, it)| it.update(job, &workspace, &origins, restarts));

        let all = jobs.iter().zip(&memories);
        let verdicts = all.flat_map(|(job, it)| job.iter().copied().zip(&it.verdicts));
        let verdicts: Vec<_> = verdicts.collect();
        state.siblings.update(&verdicts, now);
        let mut findings = damage(&store.problems(), trials);
        for &(trial, verdict) in &verdicts {
            let mut found = verdict.findings(now).cloned().collect::<Vec<_>>();
            state.siblings.explain(trial, &mut found);
            findings.extend(found.into_iter().map(|finding| named(finding, trial)));
        }
        findings.sort_by(|a, b| {
            (a.expected, a.severity, &a.run, a.step).cmp(&(b.expected, b.severity, &b.run, b.step))
        });
        let mut trials: Vec<_> = verdicts.iter().map(|(trial, it)| it.judged.of(trial)).collect();
        trials.sort_by(|a, b| a.id.cmp(&b.id));
        state.jobs = jobs.iter().map(|job| job[0].id().clone()).zip(memories).collect();
        Diagnosis { findings, trials }
    }

    /// The state, without what no longer holds under these arguments.
    fn lock(&self, workspace: &Arc<Workspace>, restarts: Restarts) -> MutexGuard<'_, State> {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !Arc::ptr_eq(&state.workspace, workspace) || state.restarts != restarts {
            if state.workspace.tags != workspace.tags {
                state.jobs.clear();
            }
            state.jobs.values_mut().for_each(Memory::expire);
            (state.workspace, state.restarts) = (workspace.clone(), restarts);
        }
        state
    }
}

/// Names change as other trials appear, so they are not remembered.
fn named(finding: Finding, trial: &Trial) -> Finding {
    Finding { trial: Some(trial.name().into()), trial_id: Some(trial.id().clone()), ..finding }
}

/// One finding for each damaged file.
fn damage(problems: &[Problem], trials: &[Trial]) -> Vec<Finding> {
    let with_damage = trials.iter().filter(|_| !problems.is_empty());
    let owners = with_damage.flat_map(|trial| trial.runs().map(move |run| (run.name(), trial)));
    let owners: HashMap<_, _> = owners.collect();
    let describe = |in_file: &[Problem]| {
        let Problem { file, message, run, offset, is_in_settings, .. } = &in_file[0];
        let more = match in_file.len() - 1 {
            0 => String::new(),
            others => format!(", and is damaged in {}", count(others, "more place")),
        };
        let bytes: u64 = in_file.iter().map(|problem| problem.bytes).sum();
        let severity = match () {
            _ if *is_in_settings => Severity::Note,
            _ if in_file[0].is_stand_in() => Severity::Error,
            _ => Severity::Warning,
        };
        let kind = (severity, "damaged");
        let evidence = [("offset", *offset as f64), ("bytes", bytes as f64)];
        let finding = Finding::new(kind, format!("{file}: {message}{more}."), evidence);
        let finding = Finding { run: run.clone(), ..finding };
        let Some(trial) = run.as_ref().and_then(|run| owners.get(run)) else { return finding };
        Finding { expected: is_expected(trial, kind.1, None), ..named(finding, trial) }
    };
    problems.chunk_by(|a, b| a.file == b.file).map(describe).collect()
}
