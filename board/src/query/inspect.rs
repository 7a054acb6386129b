//! A summary of each trial and run, for `board inspect`.

use std::collections::BTreeMap;
use std::sync::Arc;

use scopeboard_graph::import::GraphDigest;
use scopeboard_reader::{
    GraphKind, Kind, MediaSeries, Number, Problem, Restarts, Run, RunName, Series, Settings,
    Status, Step, Store, Tag, Trial, WallTime, path_text,
};
use serde::Serialize;
use serde_json::Value;

use super::facts::Facts;
use super::graphs;
use super::liveness::now;
use super::media::{UnsupportedData, unsupported_data};
use crate::words::natural_order;

/// How many values each tag has, superseded ones included.
pub type Counts = BTreeMap<Tag, usize>;

#[derive(Debug, Serialize)]
pub struct Inspection {
    pub runs: BTreeMap<RunName, RunDigest>,
    pub trials: Vec<TrialDigest>,
    pub problems: Vec<TrialProblem>,
    pub undrawn: BTreeMap<String, UnsupportedData>,
}

#[derive(Debug, Serialize)]
pub struct TrialDigest {
    pub name: String,
    pub runs: Vec<RunName>,
    pub settings: Settings,
    pub status: Option<Status>,
    /// Whether the workspace hides it from the other commands.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    #[serde(flatten)]
    pub facts: Facts,
    #[serde(skip)]
    pub formats: Vec<&'static str>,
    #[serde(skip)]
    pub progress: Progress,
}

#[derive(Debug, Serialize)]
pub struct TrialProblem {
    #[serde(flatten)]
    pub problem: Problem,
    pub trial: Option<String>,
}

/// How far a trial has got.
#[derive(Debug)]
pub struct Progress {
    pub last_step: Option<Step>,
    pub last_wall_time: Option<WallTime>,
    /// Each metric's last value that is not superseded. With no metric, the tracker's final values.
    pub latest: BTreeMap<Tag, Number>,
    pub stale: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct RunDigest {
    /// The name of the trial that the run is a part of.
    pub trial: String,
    pub format: &'static str,
    pub scalars: Counts,
    pub histograms: Counts,
    pub images: Counts,
    pub text: Counts,
    pub audio: Counts,
    pub embeddings: Counts,
    /// The traces of each worker.
    pub profiles: Counts,
    /// By name. `other` has the tags of their vertices, faces and colours.
    pub meshes: Counts,
    pub tables: Counts,
    /// Every other kind of summary, by plugin.
    pub other: BTreeMap<String, Counts>,
    pub hparams: BTreeMap<String, Value>,
    pub graph: Option<GraphDigest>,
    /// The highest last step of any scalar tag. Without scalars, the highest step of any summary.
    pub last_step: Option<Step>,
    pub last_wall_time: Option<WallTime>,
    /// Each scalar tag's last value that is not superseded.
    pub latest: BTreeMap<Tag, Number>,
    pub stale: bool,
}

/// This blocks, as it reads the graphs from their files.
pub fn inspect(store: &Store, restarts: Restarts) -> Inspection {
    let mut problems = store.problems();
    let digest = |(trial, run): (&Trial, &Arc<Run>)| {
        let mut digest = RunDigest { trial: trial.name().into(), ..RunDigest::of(run, restarts) };
        if let Some(graph) = run.op_graph() {
            match graphs::digest(run, &graph) {
                Ok(read) => digest.graph = Some(read),
                Err(error) => problems.push(Problem {
                    file: path_text(&graph.located.file),
                    offset: graph.located.item.offset,
                    bytes: graph.located.item.length.into(),
                    message: format!("the graph cannot be read: {error}"),
                    run: Some(run.name().clone()),
                    is_in_settings: false,
                }),
            }
        }
        (run.name().clone(), digest)
    };
    let trials = store.all_trials();
    let runs = trials.iter().flat_map(|trial| trial.runs().map(move |run| (trial, run)));
    let runs: BTreeMap<_, _> = runs.map(digest).collect();
    let mut trials: Vec<_> =
        trials.iter().map(|trial| TrialDigest::of(trial, &runs, restarts)).collect();
    trials.sort_by(|a, b| natural_order(&a.name, &b.name));
    let with_trial = |problem: Problem| {
        let trial = problem.run.as_ref().and_then(|run| Some(runs.get(run)?.trial.clone()));
        TrialProblem { problem, trial }
    };
    let problems = problems.into_iter().map(with_trial).collect();
    Inspection { runs, trials, problems, undrawn: unsupported_data(store) }
}

impl TrialDigest {
    fn of(trial: &Trial, runs: &BTreeMap<RunName, RunDigest>, restarts: Restarts) -> Self {
        let last =
            |metric: &str| Some((Tag::from(metric), trial.series(metric, restarts)?.last()?));
        let points: Vec<_> = trial.metrics().iter().filter_map(|metric| last(metric)).collect();
        let of_runs = || trial.runs().filter_map(|run| runs[run.name()].last_step).max();
        let last_step = match trial.has_other_formats() {
            true => trial.current_step(),
            false => points.iter().map(|(_, point)| point.step).max(),
        };
        let mut latest: BTreeMap<_, _> =
            points.into_iter().map(|(tag, point)| (tag, Number(point.value))).collect();
        if latest.is_empty() {
            let number =
                |(name, value): (String, Value)| Some((Tag::from(&*name), Number(value.as_f64()?)));
            latest.extend(trial.about().summary.into_iter().filter_map(number));
        }
        let progress = Progress {
            last_step: last_step.or_else(of_runs),
            last_wall_time: trial.last_write(),
            latest,
            stale: trial.is_stale(),
        };
        let (name, settings) = (trial.name().into(), trial.settings().clone());
        let (status, facts, formats) = (trial.status(now()), Facts::of(trial), trial.formats());
        let hidden = trial.entry().hidden;
        Self { name, runs: trial.run_ids(), settings, status, hidden, facts, formats, progress }
    }
}

impl RunDigest {
    fn of(run: &Run, restarts: Restarts) -> Self {
        let mut digest = Self {
            hparams: run
                .hparams()
                .into_iter()
                .map(|(name, value)| (name.into(), value.clone()))
                .collect(),
            last_wall_time: run.last_time().or(run.start_time()),
            stale: run.is_stale(),
            format: run.format(),
            ..Self::default()
        };
        for tag in run.tags(&Kind::Scalars) {
            let series = Series::of(run, tag, restarts);
            digest.scalars.insert(tag.clone(), series.count());
            if let Some(last) = series.last() {
                digest.last_step = digest.last_step.max(run.counts_steps(tag).then_some(last.step));
                digest.latest.insert(tag.clone(), Number(last.value));
            }
        }
        let mut highest_step = None;
        for (kind, tags) in run.tags_by_kind().iter().filter(|(kind, _)| **kind != Kind::Scalars) {
            for tag in tags {
                let count = digest.counts_mut(kind).entry(tag.clone()).or_default();
                for located in MediaSeries::of(run, kind, tag, Restarts::KeepAll).kept() {
                    *count += 1;
                    let step = Some(located.item.step).filter(|_| *kind != Kind::Profiles);
                    highest_step = highest_step.max(step);
                }
            }
        }
        for (tag, name) in run.meshes() {
            digest.meshes.insert(name.into(), digest.other[Kind::Meshes.plugin()][tag]);
        }
        digest.last_step = digest.last_step.or(highest_step);
        for graph in run.graphs() {
            if let GraphKind::StepStats(tag) = graph.kind
                && run.selects(&tag)
            {
                let kind = Kind::of_plugin("graph_tagged_run_metadata");
                *digest.counts_mut(&kind).entry(tag).or_default() += 1;
            }
        }
        digest
    }

    fn counts_mut(&mut self, kind: &Kind) -> &mut Counts {
        match kind {
            Kind::Scalars => &mut self.scalars,
            Kind::Histograms => &mut self.histograms,
            Kind::Images => &mut self.images,
            Kind::Text => &mut self.text,
            Kind::Audio => &mut self.audio,
            Kind::Embeddings => &mut self.embeddings,
            Kind::Profiles => &mut self.profiles,
            Kind::Tables => &mut self.tables,
            _ => self.other.entry(kind.plugin().into()).or_default(),
        }
    }

    /// The counts of every kind, under its plugin's name.
    pub fn counts(&self) -> impl Iterator<Item = (&str, &Counts)> {
        let known = [
            ("scalars", &self.scalars),
            ("histograms", &self.histograms),
            ("images", &self.images),
            ("text", &self.text),
            ("audio", &self.audio),
            ("embeddings", &self.embeddings),
            ("profiles", &self.profiles),
            ("meshes", &self.meshes),
            ("tables", &self.tables),
        ];
        let other = self.other.iter().map(|(plugin, counts)| (plugin.as_str(), counts));
        known.into_iter().chain(other.filter(|(plugin, _)| *plugin != Kind::Meshes.plugin()))
    }
}
