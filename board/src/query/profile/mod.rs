//! Where a training's time goes, from a profiler's trace. Times in answers are in microseconds.

pub mod comparison;
mod phases;
pub mod summary;
pub mod timeline;
mod tree;

use std::io;
use std::sync::Arc;

use foldhash::HashMap;
use scopeboard_graph::{Cost, Error, Graph, ModuleCost};
use scopeboard_reader::trace::{Span, Trace};
use scopeboard_reader::{Kind, MediaSeries, Restarts, Trial, ValueError};

use self::phases::ProfiledStep;
use self::tree::Tree;
use super::media::Logged;
use super::sized_cache::SizedCache;

const CACHE_BYTES: u64 = 256 << 20;

/// A trace, with what is derived from it once.
pub struct Profile {
    trace: Trace,
    tree: Tree,
    /// Never empty. A trace that marks no steps is one step.
    steps: Vec<ProfiledStep>,
    /// The start of the first span and the end of the last, in nanoseconds.
    extent: [i64; 2],
    has_kernels: bool,
}

impl Profile {
    fn new(mut trace: Trace) -> Self {
        trace.allocations.sort_by_key(|allocation| allocation.time);
        let widen =
            |[start, end]: [i64; 2], span: &Span| [start.min(span.start), end.max(span.end)];
        let extent = trace.spans.iter().fold([i64::MAX, i64::MIN], widen);
        let has_kernels = trace.threads.iter().any(|thread| thread.is_on_device);
        let tree = Tree::new(&trace);
        Self { steps: phases::steps(&trace, &tree.order, extent), tree, trace, extent, has_kernels }
    }
}

fn microseconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / 1000.0
}

pub struct ProfileCache(SizedCache<u64, Arc<Profile>>);

impl Default for ProfileCache {
    fn default() -> Self {
        Self(SizedCache::new(CACHE_BYTES))
    }
}

impl ProfileCache {
    /// This blocks.
    pub fn load(&self, logged: &Logged) -> Result<Arc<Profile>, ValueError> {
        self.0.get_or_build(&logged.version(), || {
            let profile = Profile::new(logged.run.values().trace(&logged.located)?);
            let bytes = size_of_val(&*profile.trace.spans) + profile.tree.bytes();
            Ok((profile.into(), bytes as u64))
        })
    }
}

/// A trial's traces, the oldest first.
pub fn traces(trial: &Trial) -> Vec<Logged> {
    let mut all = Vec::new();
    for run in trial.runs() {
        for tag in run.tags(&Kind::Profiles) {
            let series = MediaSeries::of(run, &Kind::Profiles, tag, Restarts::KeepAll);
            all.extend(series.kept().map(|located| Logged {
                run: run.clone(),
                tag: tag.clone(),
                located,
            }));
        }
    }
    all.sort_by(|a, b| a.located.item.wall_time.0.total_cmp(&b.located.item.wall_time.0));
    all
}

/// A trace's file name, by which the page's address knows it.
pub fn name_of(trace: &Logged) -> String {
    scopeboard_reader::path_text(trace.located.file.file_name().unwrap_or_default())
}

/// The trace with this name, or else the latest.
pub fn choose(trial: &Trial, name: &str) -> Option<Logged> {
    let mut all = traces(trial);
    let named = all.iter().rposition(|trace| name_of(trace) == name);
    named.map(|at| all.swap_remove(at)).or_else(|| all.pop())
}

/// Gives the graph each module's mean cost in a step, forward and backward. Time is the device's if
/// the trace has kernels. This blocks.
pub fn put_on_graph(graph: Graph, trace: &Logged, profiles: &ProfileCache) -> Result<Graph, Error> {
    let profile = profiles.load(trace).map_err(|error| Error::Read(io::Error::other(error)))?;
    let Profile { trace, tree, steps, has_kernels, .. } = &*profile;
    let mut costs = vec![HashMap::<Option<u32>, [i64; 2]>::default(); tree.modules.len()];
    for (index, node) in tree.nodes.iter().enumerate() {
        let Some(module) = node.owner.module else { continue };
        let [time, bytes] = costs[module as usize].entry(node.owner.op).or_default();
        *time = time.saturating_add(node.own[usize::from(*has_kernels)]);
        *bytes = bytes.saturating_add(tree.memory(index).allocated);
    }
    let mean = |total: i64| total.max(0) as u64 / steps.len() as u64;
    let modules = tree.modules.iter().zip(costs).map(|(module, costs)| {
        let (name, op_type) = (module.name(trace), |op: u32| &*trace.activities[op as usize].name);
        let describe = |(op, [time, bytes]): (Option<u32>, [i64; 2])| {
            (op.map_or("", op_type), Cost { nanoseconds: mean(time), bytes: mean(bytes) })
        };
        let (parent, ops) =
            (module.parent.map(|it| it as usize), costs.into_iter().map(describe).collect());
        ModuleCost { class: &name.class, path: name.path.as_deref(), parent, ops }
    });
    let name = match (tree.modules.is_empty(), has_kernels) {
        (true, _) => "a trace that names no modules",
        (false, true) => "a step, on the device",
        (false, false) => "a step, on the CPU",
    };
    Ok(graph.with_module_costs(name, &Vec::from_iter(modules)))
}
