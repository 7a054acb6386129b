//! Compares the settings, graphs and curves of two trials.

mod direction;
mod divergence;
mod gap;
mod pair;
mod spellings;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use scopeboard_graph::{Change, Comparison, Graph, ModuleChange};
use scopeboard_reader::{
    Better, Number, Point, Restarts, Run, Series, SortedSeries, Step, Trial, Workspace,
    is_same_setting,
};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

pub use self::direction::BestIs;
pub use self::pair::find;
use crate::query::graphs::{self, GraphCache, Loaded};
use crate::query::roles::Meaning;

#[derive(Serialize, TS)]
pub struct Diff {
    /// The ids of the two runs.
    pub a: String,
    pub b: String,
    pub trial: TrialNames,
    /// Whether nothing differs.
    pub same: bool,
    pub logged: Logged,
    /// Both are model files, and not trainings.
    #[serde(skip)]
    pub of_models: bool,
    pub hparams: Vec<HparamDiff>,
    /// `None` if neither run has a graph.
    pub graph: Option<GraphDiff>,
    /// The tags that both runs have.
    pub tags: Vec<TagDiff>,
    pub only_in_a: Vec<String>,
    pub only_in_b: Vec<String>,
}

#[derive(Serialize, TS)]
pub struct TrialNames {
    pub a: String,
    pub b: String,
}

/// What at least one of the two runs logged. Where neither did, there was nothing to compare.
#[derive(Serialize, TS)]
#[ts(rename = "LoggedByEither")]
pub struct Logged {
    pub hparams: bool,
    /// A graph that is made from the names of tags does not count.
    pub graph: bool,
}

/// A hyperparameter that differs. `a` or `b` is absent if that run lacks the hyperparameter.
#[derive(Serialize, TS)]
#[ts(rename = "Setting")]
pub struct HparamDiff {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "string | number | boolean | null")]
    pub a: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "string | number | boolean | null")]
    pub b: Option<Value>,
}

#[derive(Default, Serialize, TS)]
pub struct GraphDiff {
    /// Each op that differs.
    pub changes: Vec<Change>,
    /// The same changes by module, without those that follow from others.
    pub modules: Vec<ModuleChange>,
    pub parameters: ParameterCounts,
    /// What could not be compared, because the formats differ.
    pub note: Option<String>,
    /// Why the graphs could not be compared.
    pub problem: Option<String>,
    /// The two graphs merged into one.
    #[serde(skip)]
    pub drawing: Option<Arc<Graph>>,
}

/// A count is 0 if the graph does not give the sizes of its weights.
#[derive(Default, Serialize, TS)]
pub struct ParameterCounts {
    #[ts(type = "number")]
    pub a: u64,
    #[ts(type = "number")]
    pub b: u64,
}

#[derive(Serialize, TS)]
pub struct TagDiff {
    pub tag: String,
    /// The tag in the second run, if another tool spelt it differently there.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub tag_in_b: Option<String>,
    pub a: CurveSummary,
    pub b: CurveSummary,
    pub best_is: BestIs,
    /// Whether all steps and values are equal.
    pub same: bool,
    /// The step at which the main gap between the curves starts. `None` if they differ only by
    /// noise over the steps that both cover, or if either has only one step.
    pub parts_at: Option<Step>,
}

#[derive(Serialize, TS)]
#[ts(rename = "Outcome")]
pub struct CurveSummary {
    pub last: Number,
    pub last_step: Step,
    pub best: Number,
    pub best_step: Step,
    pub points: usize,
}

/// Merges the first graphs of the two trials. Returns `None` unless both have a graph. This blocks.
pub fn merged_graph(trials: [&Trial; 2], cache: &GraphCache) -> Option<Loaded> {
    let [a, b] = trials.map(first_graph);
    let ((run_a, choice_a), (run_b, choice_b)) = a.zip(b)?;
    Some(cache.compare([(run_a, &choice_a), (run_b, &choice_b)]))
}

fn first_graph(trial: &Trial) -> Option<(&Run, graphs::Choice)> {
    let (run, choices) = graphs::of_trial(trial)?;
    Some((run, choices.into_iter().next()?))
}

impl Diff {
    /// This blocks.
    pub fn new(
        [a, b]: [&Trial; 2],
        workspace: &Workspace,
        cache: &GraphCache,
        restarts: Restarts,
    ) -> Self {
        let mut settings = BTreeMap::<String, [Option<Value>; 2]>::new();
        let is_across_tools = a.formats()[0] != b.formats()[0];
        for (side, (trial, other)) in [(a, b), (b, a)].into_iter().enumerate() {
            let renamed = is_across_tools
                .then(|| spellings::longer_names(trial.settings(), other.settings()));
            for (name, value) in trial.settings() {
                let value = if value.is_array() { value.to_string().into() } else { value.clone() };
                let name =
                    renamed.as_ref().and_then(|all| all.get(&**name)).map_or(&**name, |name| name);
                settings.entry(name.into()).or_default()[side] = Some(value);
            }
        }
        let has_graph = |trial| first_graph(trial).is_some_and(|(_, it)| !it.is_from_tags());
        let logged = Logged { hparams: !settings.is_empty(), graph: has_graph(a) || has_graph(b) };
        settings.retain(|_, [a, b]| {
            !a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| is_same_setting(a, b))
        });
        let hparams: Vec<_> =
            settings.into_iter().map(|(name, [a, b])| HparamDiff { name, a, b }).collect();

        let [in_a, in_b] = [a, b]
            .map(|trial| trial.metrics().into_iter().map(String::from).collect::<BTreeSet<_>>());
        let shared: Vec<[&String; 2]> = match is_across_tools {
            true => spellings::tags([a, b], [&in_a, &in_b]),
            false => in_a.intersection(&in_b).map(|tag| [tag; 2]).collect(),
        };
        let compare = |&[of_a, of_b]: &[&String; 2]| {
            let series = [a.series(of_a, restarts)?, b.series(of_b, restarts)?];
            TagDiff::new([of_a, of_b], series, Meaning::of(workspace, of_a).better, is_across_tools)
        };
        let tags: Vec<_> = shared.par_iter().filter_map(compare).collect();
        let [only_in_a, only_in_b] = [(0, &in_a), (1, &in_b)].map(|(side, all)| {
            let paired: BTreeSet<_> = shared.iter().map(|pair| pair[side]).collect();
            Vec::from_iter(all.iter().filter(|tag| !paired.contains(tag)).cloned())
        });

        let graph = GraphDiff::new([a, b], cache);
        let same = hparams.is_empty()
            && graph.as_ref().is_none_or(GraphDiff::is_same)
            && only_in_a.is_empty()
            && only_in_b.is_empty()
            && tags.iter().all(|tag| tag.same);
        Self {
            a: a.id().to_string(),
            b: b.id().to_string(),
            trial: TrialNames { a: a.name().into(), b: b.name().into() },
            same,
            logged,
            of_models: a.as_model().is_some() && b.as_model().is_some(),
            hparams,
            graph,
            tags,
            only_in_a,
            only_in_b,
        }
    }
}

impl GraphDiff {
    fn is_same(&self) -> bool {
        self.modules.is_empty() && self.problem.is_none() && self.note.is_none()
    }

    fn new(trials: [&Trial; 2], cache: &GraphCache) -> Option<Self> {
        let problem = match merged_graph(trials, cache) {
            Some(Ok(merged)) => {
                let Comparison { modules, parameters: [a, b], note } = merged.comparison().clone();
                return Some(Self {
                    changes: merged.changes(),
                    modules,
                    parameters: ParameterCounts { a, b },
                    note,
                    problem: None,
                    drawing: Some(merged),
                });
            }
            Some(Err(error)) => error.to_string(),
            None => format!(
                "only {} has a graph",
                trials.iter().find(|trial| first_graph(trial).is_some())?.name()
            ),
        };
        Some(Self { problem: Some(problem), ..Self::default() })
    }
}

impl TagDiff {
    /// Tools keep 32 or 64 bits of a value, so across tools only 32 are compared.
    fn new(
        [tag, in_b]: [&str; 2],
        [a, b]: [Series<'_>; 2],
        better: Option<Better>,
        is_across_tools: bool,
    ) -> Option<Self> {
        let identity = |Point { step, value, .. }| {
            let value = if is_across_tools { (value as f32).into() } else { value };
            (step, Some(value).filter(|value: &f64| !value.is_nan()))
        };
        let same = a.kept().map(identity).eq(b.kept().map(identity));
        // The direction and the divergence need statistics over all points of both curves.
        let [of_a, of_b] =
            [&a, &b].map(|series| SortedSeries::new(series).points().collect::<Vec<_>>());
        let best_is = BestIs::new(better, [&of_a, &of_b]);
        let sign = if best_is == BestIs::Lowest { 1.0 } else { -1.0 };
        let summarize = |series: &Series<'_>, points| {
            let (last, numbers) =
                (series.last()?, series.kept().filter(|point| !point.value.is_nan()));
            let best = numbers
                .min_by(|a, b| (sign * a.value).total_cmp(&(sign * b.value)))
                .unwrap_or(last);
            Some(CurveSummary {
                last: Number(last.value),
                last_step: last.step,
                best: Number(best.value),
                best_step: best.step,
                points,
            })
        };
        let parts_at = if same { None } else { divergence::step(&of_a, &of_b) };
        let (a, b) = (summarize(&a, of_a.len())?, summarize(&b, of_b.len())?);
        let tag_in_b = (in_b != tag).then(|| in_b.into());
        Some(Self { tag: tag.into(), tag_in_b, a, b, best_is, same, parts_at })
    }
}
