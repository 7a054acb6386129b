//! Applies the rules to a job, and leaves one finding for each cause.

use std::hash::{BuildHasher, Hash};

use scopeboard_reader::{PartKind, Trial};

use super::curves::Curves;
use super::finding::{Finding, is_expected};
use super::job::{Job, Source};
use super::judged::Basis;
use super::plan::Plan;
use super::rules::{
    degradation, divergence, endings, gradients, interruptions, layers, non_finite, overfitting,
    progress, spikes, zero,
};

/// What the rules say of one trial.
pub struct Verdict {
    /// Each with the time from which it holds, if the trial logs nothing more.
    findings: Vec<(Finding, f64)>,
    pub judged: Basis,
    /// Changes with its settings.
    pub fingerprint: u64,
}

impl Verdict {
    pub fn findings(&self, now: f64) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |(_, from)| now >= *from).map(|(finding, _)| finding)
    }
}

pub fn fingerprint(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// One for each of the job's trials.
pub fn reach(job: &Job<'_>) -> Vec<Verdict> {
    let curves = Curves::new(job);
    let plans: Vec<_> = job.trials.iter().map(|trial| Plan::of(trial)).collect();
    let mut found = of_training(job, &curves, &plans);
    let sources = job.sources.iter().map(|source| (source, &source.part.kind));
    for (source, _) in sources.filter(|(_, kind)| !kind.is_other_logger() && !kind.is_derived()) {
        found.extend(interruptions::check(source, job.restarts).into_iter().map(at_once));
    }
    let verdict = |(&trial, plan): (&&Trial, &Plan)| {
        let own = found.iter().filter_map(|(finding, from)| {
            let source =
                source_of(job, finding).filter(|source| source.trial.id() == trial.id())?;
            // A part has the id of its first launch. A finding names the launch that logged it.
            let launch = finding.wall_time.map(|time| trial.run_at(source.part, time).clone());
            Some((Finding { run: launch.or(finding.run.clone()), ..finding.clone() }, *from))
        });
        let mut findings: Vec<_> = own.chain(endings::check(job, trial, plan, &curves)).collect();
        for (Finding { kind, tag, expected, .. }, _) in &mut findings {
            *expected = is_expected(trial, kind, tag.as_deref());
        }
        let judged = Basis::new(job, trial, &curves);
        Verdict { findings, judged, fingerprint: fingerprint(trial.settings()) }
    };
    job.trials.iter().zip(&plans).map(verdict).collect()
}

fn at_once(finding: Finding) -> (Finding, f64) {
    (finding, f64::NEG_INFINITY)
}

fn source_of<'a>(job: &'a Job<'_>, finding: &Finding) -> Option<&'a Source<'a>> {
    let mut sources = job.sources.iter().filter(|it| Some(it.run.name()) == finding.run.as_ref());
    sources.clone().find(|source| source.part.kind == PartKind::Main).or_else(|| sources.next())
}

/// A failure shows in many tags. The first rule that applies reports it, and what the later rules
/// see is added to its message.
fn of_training(job: &Job<'_>, curves: &Curves<'_>, plans: &[Plan]) -> Vec<(Finding, f64)> {
    let (mut broken, mut found) = non_finite::check(job);
    let mut worsened = zero::check(curves)
        .or_else(|| divergence::check(curves))
        .or_else(|| overfitting::check(curves, true))
        .or_else(|| degradation::check(curves))
        .or_else(|| overfitting::check(curves, false));
    // Overfitting has a cause of its own.
    let overfitting = worsened.take_if(|it| it.kind == overfitting::KIND);
    let has_fitted = overfitting.is_some();
    found.extend(overfitting);
    let until = worsened.iter().chain(&broken).filter_map(|it| it.step).min();
    let mut spikes = spikes::check(curves, until);
    let exploded = layers::exploded(job).or_else(|| gradients::exploded(job));
    if let Some((broken, earlier)) = broken.as_mut().zip(worsened.as_ref()) {
        broken.add_symptom(&earlier.summary);
    }
    let mut stalled = None;
    if let Some(mut failure) = broken.or(worsened) {
        // A jump that is still under way is how the failure began.
        spikes.retain(|spike| spike.evidence.contains_key("points"));
        let layer = exploded.or_else(|| layers::fastest_growing(job)).or_else(|| layers::dead(job));
        layer.inspect(|layer| failure.add_symptom(&layer.summary));
        found.push(failure);
    } else {
        stalled = progress::check(job, curves, plans).filter(|_| !has_fitted);
        let is_stalled = stalled.is_some();
        let layer = exploded
            .or_else(|| layers::dead(job))
            .or_else(|| layers::frozen(job, is_stalled))
            .or_else(|| gradients::vanished(job, curves.has_learned()));
        if let Some(mut layer) = layer {
            stalled.take().inspect(|(stalled, _)| layer.add_symptom(&stalled.summary));
            found.push(layer);
        }
    }
    found.into_iter().chain(spikes).map(at_once).chain(stalled).collect()
}
