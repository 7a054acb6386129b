//! Says which tags of a trial were taken for what, or why the trial could not be judged.

use std::sync::Arc;

use indexmap::IndexMap;
use scopeboard_reader::{Better, RunName, Trial};
use serde::Serialize;
use ts_rs::TS;

use super::curves::{Curves, MIN_POINTS};
use super::job::Job;
use crate::query::roles::layer_of;
use crate::words::count;

/// How many tags of one role are listed.
const MAX_LISTED: usize = 24;
const MAX_EXAMPLES: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Judged {
    pub name: String,
    pub id: RunName,
    /// Whether it has a curve that shows how well it trains. Any trial is checked for NaN.
    pub judged: bool,
    /// Why it was not judged.
    pub reason: Option<Arc<str>>,
    pub tags: Arc<Vec<JudgedTag>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct JudgedTag {
    /// Its name in the trial. `grad_norm/*` stands for the tag of each layer.
    pub tag: String,
    /// `loss`, `metric`, `reward`, `running_sum`, `loss_term`, `gradient_norm` or `layers`.
    pub role: &'static str,
    pub better: Option<Better>,
    pub held_out: bool,
}

impl JudgedTag {
    /// Such as `held-out metric, higher is better`.
    fn description(&self) -> String {
        let data = if self.held_out { "held-out" } else { "training" };
        let direction = if self.better == Some(Better::Lower) { "lower" } else { "higher" };
        match self.role {
            "loss" => format!("{data} loss"),
            "metric" => format!("{data} metric, {direction} is better"),
            "loss_term" => "loss that need not fall".into(),
            "running_sum" => "running sum of losses".into(),
            role => role.replace('_', " "),
        }
    }
}

/// Trials that were judged by the same tags, or not judged for the same reason.
#[derive(Debug, Serialize, TS)]
pub struct JudgedAlike {
    pub names: Vec<String>,
    pub reason: Option<String>,
    /// The words for each role, and its tags.
    pub roles: Vec<(String, Vec<String>)>,
}

impl JudgedAlike {
    /// Those that were not judged come last.
    pub fn group(trials: &[Judged]) -> Vec<Self> {
        let mut groups = IndexMap::<_, Vec<String>>::new();
        for Judged { name, reason, tags, .. } in trials {
            groups
                .entry((reason, reason.is_none().then_some(tags)))
                .or_default()
                .push(name.clone());
        }
        groups.sort_by_cached_key(|(reason, _), _| reason.is_some());
        let alike = groups.into_iter().map(|((reason, tags), names)| {
            let mut roles = IndexMap::<_, Vec<_>>::new();
            for tag in tags.iter().flat_map(|tags| tags.iter()) {
                roles.entry(tag.description()).or_default().push(tag.tag.clone());
            }
            let reason = reason.as_deref().map(Into::into);
            Self { names, reason, roles: roles.into_iter().collect() }
        });
        alike.collect()
    }
}

/// What is remembered of a `Judged`.
pub struct Basis {
    reason: Option<Arc<str>>,
    tags: Arc<Vec<JudgedTag>>,
}

impl Basis {
    pub(super) fn new(job: &Job<'_>, trial: &Trial, curves: &Curves<'_>) -> Self {
        let mut tags = Vec::<JudgedTag>::new();
        let own = || curves.judged.iter().filter(|curve| curve.source.trial.id() == trial.id());
        for curve in own() {
            let (tag, held_out) = (curve.metric().into(), curve.is_held_out);
            let listed =
                JudgedTag { tag, role: curve.role(), better: Some(curve.better), held_out };
            tags.extend((!tags.contains(&listed)).then_some(listed));
        }
        let logged = || job.logged().filter(|(source, _)| source.trial.id() == trial.id());
        let (curve_count, mut families) = (tags.len(), Vec::new());
        for (source, one) in logged() {
            let family = layer_of(&one.tag).filter(|_| one.is_of_layer).map(|(family, _)| family);
            let (tag, role) = match family {
                Some(family) if families.contains(&family) => continue,
                Some(family) => (format!("{family}/*"), "layers"),
                None if tags.len() >= curve_count + MAX_LISTED || one.count < 2 => continue,
                None if one.is_gradient_norm => {
                    (source.run.metric(&one.tag).into(), "gradient_norm")
                }
                None if one.meaning.is_loss()
                    && one.tracks.iter().all(|it| it.recent.count == 0) =>
                {
                    (source.run.metric(&one.tag).into(), "loss")
                }
                None if one.meaning.is_loss() => (source.run.metric(&one.tag).into(), "loss_term"),
                None => continue,
            };
            families.extend(family);
            if tags[..curve_count].iter().all(|curve| curve.tag != tag) {
                tags.push(JudgedTag { tag, role, better: None, held_out: one.meaning.held_out });
            }
        }
        let reason = || {
            let unknown = logged().filter(|(_, it)| it.meaning.role.is_none() && !it.is_of_layer);
            let mut names: Vec<_> =
                unknown.map(|(source, it)| source.run.metric(&it.tag)).collect();
            if names.len() > MAX_EXAMPLES {
                let rest = names.drain(MAX_EXAMPLES..).len();
                names.push(count(rest, "more tag").into());
            }
            let examples =
                if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
            let results = || logged().filter(|(_, it)| it.meaning.is_result());
            match () {
                _ if logged().next().is_none() => "It has no curves.".into(),
                _ if results().next().is_none() => format!(
                    "None of its tags{examples} is named like a loss or a metric. Declare one, as in \
                     --role TAG=loss."
                ),
                _ if own().next().is_none() && results().any(|(_, it)| it.count >= MIN_POINTS) => {
                    "Its losses need not fall, as in a GAN or in reinforcement learning, and it has no \
                     reward or metric. They were checked only for NaN and extreme growth."
                        .into()
                }
                _ => format!("None of its losses and metrics has {MIN_POINTS} finite values yet."),
            }
        };
        let is_judged = own().any(|curve| curve.count() >= MIN_POINTS);
        Self { reason: (!is_judged).then(|| reason().into()), tags: tags.into() }
    }

    pub(super) fn of(&self, trial: &Trial) -> Judged {
        let Self { reason, tags } = self;
        let (name, id) = (trial.name().into(), trial.id().clone());
        Judged { name, id, judged: reason.is_none(), reason: reason.clone(), tags: tags.clone() }
    }

    pub(super) fn is_judged(&self) -> bool {
        self.reason.is_none()
    }

    /// The first loss or metric.
    pub(super) fn main_tag(&self) -> Option<&str> {
        Some(&self.tags.first()?.tag)
    }
}
