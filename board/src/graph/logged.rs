//! The graphs that a run has logged: which there are to choose from, and reading one.

use std::io;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use indexmap::IndexMap;
use prost::Message;
use scopeboard_writer::proto::RunMetadata;

pub use super::import::GraphDigest;
use super::import::{graph_def_of_trace, parameters};
use super::profile::Profile;
use super::{Error, Graph};
use crate::store::{Carrier, Kind, LoggedGraph, Run, Tag};

/// How many of a run's latest step statistics are tried, in case some are empty.
const PROFILES_TRIED: usize = 3;
/// How many graphs a server keeps built.
const KEPT: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// `graph`, `trace:TAG` or `keras:TAG` for the latest of each; an earlier one adds `@1`, `@2`….
    /// A run that logged none may have `parameters`.
    pub name: String,
    origin: Origin,
    /// Where its step statistics may be, the latest first.
    profiles: Vec<LoggedGraph>,
}

#[derive(Clone, Debug, PartialEq)]
enum Origin {
    Logged(LoggedGraph),
    /// Tags that name a module's parameter, in the order in which they were first logged.
    Tags(Vec<Tag>),
}

/// A run's graphs. The first is the one to show unless another is asked for.
pub fn choices(run: &Run) -> Vec<Choice> {
    let logged = run.graphs();
    // TensorFlow 1 logs each graph twice, the second time within a `meta_graph_def`.
    let has_own = logged.iter().any(|graph| graph.carrier == Carrier::GraphDef);
    let mut choices: Vec<Choice> = Vec::new();
    // By name: how many there have been, and the index of the last.
    let mut kinds: HashMap<String, (usize, usize)> = HashMap::default();
    for graph in logged {
        let name = match &graph.carrier {
            Carrier::MetaGraphDef if has_own => continue,
            Carrier::GraphDef | Carrier::MetaGraphDef => "graph".to_owned(),
            Carrier::Trace(tag) => format!("trace:{tag}"),
            Carrier::Keras(tag) => format!("keras:{tag}"),
            Carrier::StepStats(_) => {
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
        let is_trace = matches!(graph.carrier, Carrier::Trace(_));
        let profiles = is_trace.then(|| graph.clone()).into_iter().collect();
        choices.push(Choice { name, origin: Origin::Logged(graph), profiles });
    }
    choices.reverse();
    choices.sort_by_key(|choice| match choice.logged().map(|graph| &graph.carrier) {
        Some(Carrier::Keras(_)) => 2,
        Some(Carrier::Trace(_)) => 1,
        _ => 0,
    });
    if choices.is_empty() {
        choices.extend(from_tags(run));
    }
    choices
}

/// One parameter alone makes no picture.
fn from_tags(run: &Run) -> Option<Choice> {
    let mut tags = IndexMap::new();
    for (_, attempt) in run.attempts() {
        let histograms = attempt.items.keys().filter(|(kind, _)| *kind == Kind::Histograms);
        for tag in attempt.scalars.keys().chain(histograms.map(|(_, tag)| tag)) {
            parameters::in_tag(tag).map(|parameter| tags.entry(parameter).or_insert(tag));
        }
    }
    let origin = (tags.len() > 1).then(|| Origin::Tags(tags.into_values().cloned().collect()))?;
    Some(Choice { name: "parameters".into(), origin, profiles: Vec::new() })
}

impl Choice {
    /// `None` if it is made from tags.
    pub fn logged(&self) -> Option<&LoggedGraph> {
        if let Origin::Logged(graph) = &self.origin { Some(graph) } else { None }
    }

    /// Reads the graph from its file, and builds it. This blocks.
    pub fn load(&self, run: &Run) -> Result<Graph, Error> {
        let logged = match &self.origin {
            Origin::Logged(logged) => logged,
            Origin::Tags(tags) => {
                return Graph::new(parameters::from_tags(tags.iter().map(|tag| &**tag)));
            }
        };
        let mut graph = match logged.carrier {
            Carrier::Keras(_) => Graph::from_keras(&run.read_graph(logged).map_err(Error::Read)?)?,
            _ => Graph::from_graph_def(read_graph_def(run, logged).map_err(Error::Read)?)?,
        };
        // A graph is worth showing even if its statistics cannot be read.
        graph.profile = self.profiles.iter().find_map(|logged| {
            let (Carrier::StepStats(tag) | Carrier::Trace(tag)) = &logged.carrier else {
                return None;
            };
            let metadata = RunMetadata::decode(run.read_graph(logged).ok()?.as_slice()).ok()?;
            Profile::new(tag, metadata.step_stats?)
        });
        Ok(graph)
    }
}

/// Counts the nodes and edges of an op graph. This blocks.
pub fn digest(run: &Run, graph: &LoggedGraph) -> io::Result<GraphDigest> {
    Ok(GraphDigest::count(&read_graph_def(run, graph)?)?)
}

fn read_graph_def(run: &Run, graph: &LoggedGraph) -> io::Result<Vec<u8>> {
    let bytes = run.read_graph(graph)?;
    match graph.carrier {
        Carrier::Trace(_) => Ok(graph_def_of_trace(&bytes)?),
        _ => Ok(bytes),
    }
}

pub type Loaded = Result<Arc<Graph>, Arc<Error>>;

/// The graphs last asked for. Requests that come together build a graph once.
#[derive(Default)]
pub struct Recent(Mutex<Vec<Entry>>);

/// One choice, or the two that were compared.
type Entry = (Vec<Choice>, Arc<OnceLock<Loaded>>);

impl Recent {
    /// This blocks.
    pub fn load(&self, run: &Run, choice: &Choice) -> Loaded {
        self.get_or_build(vec![choice.clone()], || Ok(choice.load(run)?.into()))
    }

    /// Both graphs in one: see [`Graph::compare`]. This blocks.
    pub fn compare(&self, [a, b]: [(&Run, &Choice); 2]) -> Loaded {
        self.get_or_build(vec![a.1.clone(), b.1.clone()], || {
            Ok(Graph::compare(&*self.load(a.0, a.1)?, &*self.load(b.0, b.1)?)?.into())
        })
    }

    fn get_or_build(&self, key: Vec<Choice>, build: impl FnOnce() -> Loaded) -> Loaded {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = {
            let mut entries = entries();
            let known = entries.iter().position(|entry| entry.0 == key);
            let slot = known.map_or_else(Arc::default, |index| entries.remove(index).1);
            entries.insert(0, (key.clone(), Arc::clone(&slot)));
            entries.truncate(KEPT);
            slot
        };
        let loaded = slot.get_or_init(build);
        if loaded.as_ref().is_err_and(|error| matches!(**error, Error::Read(_))) {
            entries().retain(|entry| entry.0 != key);
        }
        loaded.clone()
    }
}
