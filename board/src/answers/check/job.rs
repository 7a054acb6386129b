//! A training job: a trial, or the few trials that hold its data splits. A job is judged as a whole.

use std::collections::{BTreeMap, HashMap};

use scopeboard_reader::{Part, PartKind, Restarts, Run, RunName, Stamp, Trial, Workspace};

use super::rules::origin::{Origin, Origins};
use super::summary::{Logged, Tags};
use super::verdict::{self, Verdict};
use crate::query::roles::Words;
use crate::words::split_id;

/// Groups the trials whose folders look like the data splits of one training job: `train` and
/// `test`, or a run and its `eval`. That is too weak a reason to join them into one trial.
pub fn group(trials: &[Trial]) -> Vec<Vec<&Trial>> {
    let mut groups = BTreeMap::<(&str, Words), Vec<(&Trial, bool)>>::new();
    for trial in trials {
        let (parent, folder) = split_id(trial.id());
        let words = Words::new(folder);
        let is_plain = trial.members().len() == 1 && !trial.has_other_formats();
        let split = words.is_validation().filter(|_| is_plain);
        let key = match split {
            Some(_) => (parent, words.without_split()),
            None => (&**trial.id(), Words::default()),
        };
        groups.entry(key).or_default().push((trial, split == Some(true)));
    }
    let mut jobs = Vec::with_capacity(groups.len());
    for group in groups.into_values() {
        let trials = group.iter().map(|&(trial, _)| trial);
        // With no training beside them, `lr_eval` and `lr_test` are trainings themselves.
        match group.iter().all(|&(_, is_held_out)| is_held_out) {
            true => jobs.extend(trials.map(|trial| vec![trial])),
            false => jobs.push(trials.collect()),
        }
    }
    jobs
}

/// What the rules read.
pub struct Job<'a> {
    pub trials: &'a [&'a Trial],
    pub sources: Vec<Source<'a>>,
    pub restarts: Restarts,
}

/// A part of one of the job's trials.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub trial: &'a Trial,
    pub part: &'a Part,
    pub run: &'a Run,
    pub tags: &'a Tags,
    pub origin: Option<&'a Origin>,
    /// Whether its folder's name says that it holds the job's held-out data.
    pub is_held_out: bool,
}

impl<'a> Job<'a> {
    /// The tags that may be curves, so not the final results of `add_hparams`.
    pub fn logged(&self) -> impl Iterator<Item = (&Source<'a>, &'a Logged)> + Clone {
        let sources = self.sources.iter().filter(|source| source.part.kind != PartKind::Results);
        sources.flat_map(|source| source.tags.iter().map(move |logged| (source, logged)))
    }
}

/// What is remembered of a job between two checks.
#[derive(Default)]
pub struct Memory {
    /// `None` if the job must be judged again even if it has not changed.
    version: Option<Version>,
    tags: HashMap<(RunName, PartKind), Tags>,
    /// One for each trial.
    pub verdicts: Vec<Verdict>,
}

#[derive(PartialEq)]
struct Version {
    runs: Vec<(RunName, u64, PartKind)>,
    settings_files: Vec<Stamp>,
    expected: Vec<String>,
    /// A tracker's run that holds others has no ending of its own.
    is_parent: bool,
}

impl Version {
    fn of(trials: &[&Trial]) -> Self {
        let runs = trials.iter().flat_map(|trial| trial.members());
        Self {
            runs: runs
                .map(|(run, kind)| (run.name().clone(), run.revision(), kind.clone()))
                .collect(),
            settings_files: trials.iter().flat_map(|trial| trial.companion_stamps()).collect(),
            expected: trials.iter().flat_map(|trial| trial.entry().expected.clone()).collect(),
            is_parent: trials[0].is_parent(),
        }
    }
}

impl Memory {
    pub fn is_current(&self, trials: &[&Trial]) -> bool {
        self.version.as_ref().is_some_and(|version| *version == Version::of(trials))
    }

    pub fn expire(&mut self) {
        self.version = None;
    }

    pub fn update(
        &mut self,
        trials: &[&Trial],
        workspace: &Workspace,
        origins: &Origins<'_>,
        restarts: Restarts,
    ) {
        // A derived series would only repeat the findings of its inputs.
        let is_judged = |part: &Part| match &part.kind {
            PartKind::Derived(name) => workspace.tags.contains_key(&**name),
            _ => true,
        };
        let parts =
            trials.iter().flat_map(|&trial| trial.parts().iter().map(move |it| (trial, it)));
        let parts: Vec<_> = parts.filter(|(_, part)| is_judged(part)).collect();
        let key = |part: &Part| (part.run.name().clone(), part.kind.clone());
        let update = |(_, part): &(_, &Part)| {
            let mut tags = self.tags.remove(&key(part)).unwrap_or_default();
            tags.update(&part.run, workspace, restarts);
            (key(part), tags)
        };
        self.tags = Vec::from_iter(parts.iter().map(update)).into_iter().collect();

        let mut is_complete = true;
        let mut sources = Vec::new();
        for (trial, part) in parts {
            let is_split = trials.len() > 1 && part.kind == PartKind::Main;
            let origin = origins.get(part.run.name()).filter(|_| !part.kind.is_derived());
            is_complete &= origin.is_some() || !Origin::is_logged(&part.run);
            sources.push(Source {
                trial,
                part,
                run: &part.run,
                tags: &self.tags[&key(part)],
                origin,
                is_held_out: is_split
                    && Words::new(split_id(part.run.name()).1).is_validation() == Some(true),
            });
        }
        self.verdicts = verdict::reach(&Job { trials, sources, restarts });
        self.version = is_complete.then(|| Version::of(trials));
    }
}
