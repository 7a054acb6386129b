//! Lists the graphs that a trial has logged or saved as model files, and loads them.

mod cache;
pub mod export;
mod file;
pub mod select;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

pub use cache::{GraphCache, Loaded};
pub use file::StoredFile;
use foldhash::HashMap;
use indexmap::IndexMap;
use scopeboard_graph::import::{self, GraphDigest};
use scopeboard_graph::{Error, Graph};
use scopeboard_reader::{GraphKind, Kind, LoggedGraph, Run, StoredModel, Tag, Trial};

/// How many of a run's latest step statistics are tried, in case some are empty.
const PROFILES_TRIED: usize = 3;

/// A graph that the user can choose to see.
#[derive(Clone, Debug)]
pub struct Choice {
    /// `graph`, `trace:TAG` or `keras:TAG` for the latest of each; an earlier one adds `@1`, `@2`….
    /// A model file is `file:PATH`. A run that logged none may have `parameters`.
    pub name: String,
    origin: Origin,
    /// The records that may hold its step statistics, latest first.
    profiles: Vec<LoggedGraph>,
}

#[derive(Clone, Debug)]
enum Origin {
    Logged(LoggedGraph),
    File(StoredModel),
    /// Tags that name a module's parameter, in the order in which they were first logged.
    Tags(Vec<Tag>),
}

/// A run's graphs. The first is the one to show unless another is asked for.
fn choices(run: &Run) -> Vec<Choice> {
    let logged = run.graphs();
    // TensorFlow 1 logs each graph twice, the second time within a `meta_graph_def`.
    let has_own = logged.iter().any(|graph| graph.kind == GraphKind::Ops);
    let mut choices: Vec<Choice> = Vec::new();
    // For each name, the number of graphs so far and the index of the last one.
    let mut kinds: HashMap<String, (usize, usize)> = HashMap::default();
    for graph in logged {
        let name = match &graph.kind {
            GraphKind::SavedOps if has_own => continue,
            GraphKind::Ops | GraphKind::SavedOps => "graph".to_owned(),
            GraphKind::Trace(tag) => format!("trace:{tag}"),
            GraphKind::Keras(tag) => format!("keras:{tag}"),
            GraphKind::StepStats(_) => {
                if let Some(&(_, last)) = kinds.get("graph") {
                    choices[last].profiles.insert(0, graph);
                    choices[last].profiles.truncate(PROFILES_TRIED);
                }
                continue;
            }
        };
        let (number, last) = kinds.entry(name.clone()).or_default();
        if *number > 0 {
            choices[*last].name += &format!("@{number}");
        }
        (*number, *last) = (*number + 1, choices.len());
        let is_trace = matches!(graph.kind, GraphKind::Trace(_));
        let profiles = is_trace.then(|| graph.clone()).into_iter().collect();
        choices.push(Choice { name, origin: Origin::Logged(graph), profiles });
    }
    choices.reverse();
    choices.sort_by_key(|choice| match choice.logged().map(|graph| &graph.kind) {
        Some(GraphKind::Keras(_)) => 2,
        Some(GraphKind::Trace(_)) => 1,
        _ => 0,
    });
    if choices.is_empty() {
        choices.extend(from_tags(run));
    }
    choices
}

/// The part of a trial that has its graphs, with those graphs: the logged ones, then its model
/// files, then the one that is made from tags.
pub fn of_trial(trial: &Trial) -> Option<(&Run, Vec<Choice>)> {
    let parts = trial.parts().iter().map(|part| (&*part.run, choices(&part.run)));
    let (run, mut all) = parts.min_by_key(|(_, all)| all.first().map_or(u8::MAX, Choice::rank))?;
    all.extend(trial.as_model().into_iter().chain(trial.models()).map(|model| Choice {
        name: format!("file:{}", model.name),
        origin: Origin::File(model),
        profiles: Vec::new(),
    }));
    all.sort_by_key(Choice::rank);
    (!all.is_empty()).then_some((run, all))
}

/// A graph of the modules that the run's tags name, if they name at least two parameters.
fn from_tags(run: &Run) -> Option<Choice> {
    let mut tags = IndexMap::new();
    for (kind, tag) in run.logged_tags() {
        if matches!(kind, Kind::Scalars | Kind::Histograms) {
            import::parameter_in_tag(tag).map(|parameter| tags.entry(parameter).or_insert(tag));
        }
    }
    let origin = (tags.len() > 1).then(|| Origin::Tags(tags.into_values().cloned().collect()))?;
    Some(Choice { name: "parameters".into(), origin, profiles: Vec::new() })
}

impl Choice {
    /// A graph with a lower rank says more about the training.
    pub fn rank(&self) -> u8 {
        match self.origin {
            Origin::Logged(_) => 0,
            Origin::File(_) => 1,
            Origin::Tags(_) => 2,
        }
    }

    pub fn is_from_tags(&self) -> bool {
        matches!(self.origin, Origin::Tags(_))
    }

    pub fn file(&self) -> Option<&StoredModel> {
        if let Origin::File(model) = &self.origin { Some(model) } else { None }
    }

    pub fn logged(&self) -> Option<&LoggedGraph> {
        if let Origin::Logged(graph) = &self.origin { Some(graph) } else { None }
    }

    /// Identifies the records that the graph is built from, so it changes whenever the drawing would.
    pub fn version(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        format!("{self:?}").hash(&mut hasher);
        hasher.finish()
    }

    /// Reads the graph from its file, and builds it. This blocks.
    pub fn load(&self, run: &Run) -> Result<Graph, Error> {
        let logged = match &self.origin {
            Origin::Logged(logged) => logged,
            Origin::File(model) => {
                return Graph::from_file(&StoredFile::open(run, model).map_err(Error::Read)?);
            }
            Origin::Tags(tags) => return Graph::from_tags(tags.iter().map(|tag| &**tag)),
        };
        let format = match logged.kind {
            GraphKind::Ops | GraphKind::SavedOps => import::GRAPH_DEF,
            GraphKind::Trace(_) | GraphKind::StepStats(_) => import::TRACE,
            GraphKind::Keras(_) => import::KERAS_JSON,
        };
        let graph = Graph::from_bytes(&format, run.read_graph(logged).map_err(Error::Read)?)?;
        // A graph is worth showing even if its statistics cannot be read.
        let profile = self.profiles.iter().find_map(|logged| {
            let (GraphKind::StepStats(tag) | GraphKind::Trace(tag)) = &logged.kind else {
                return None;
            };
            import::step_stats(tag, &run.read_graph(logged).ok()?)
        });
        Ok(graph.with_profile(profile))
    }
}

/// Counts the nodes and edges of an op graph. This blocks.
pub fn digest(run: &Run, graph: &LoggedGraph) -> io::Result<GraphDigest> {
    let bytes = run.read_graph(graph)?;
    match graph.kind {
        GraphKind::Trace(_) => GraphDigest::of_trace(&bytes),
        _ => GraphDigest::of_graph_def(&bytes),
    }
}
