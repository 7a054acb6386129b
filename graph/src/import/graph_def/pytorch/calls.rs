//! Divides the ops of a trace into the calls of its modules.
//!
//! An op's name has a scope for each module that was being called, and none for a list that only
//! holds modules. So `enc.0` and `dec.0` are both `Net/Linear[0]`. The name of a weight has the whole
//! path, `Net/ModuleList[enc]/Linear[0]`, which tells whose call the op that takes the weight is in.

use std::ops::Range;

use super::scope_names::index;
use crate::ops::{ModuleId, Modules, OpGraph, OpId, Role};

/// The most ops that are compared to find where one call ends and the next begins.
const MAX_COMPARED: usize = 64;

/// An op that computes. Its modules are those that the names in the trace spell.
pub(super) struct Step {
    pub op: OpId,
    /// From the outermost scope inwards.
    pub scopes: Vec<ModuleId>,
    /// The whole paths of the first few of `scopes`, as far as the op's weights reveal them.
    paths: Vec<ModuleId>,
}

pub(super) struct Call {
    pub scope: ModuleId,
    /// The whole path of the module, if it uses a weight of its own.
    pub path: Option<ModuleId>,
    pub steps: Range<usize>,
}

/// `order` has the ops in the order in which they ran.
pub(super) fn steps(graph: &OpGraph, order: &[OpId]) -> Vec<Step> {
    let step = |&op: &OpId| {
        let scopes = descent(&graph.modules, graph.ops[op].module);
        // The tracer gives no scope to the tuples in which it returns a call's results.
        let is_scopeless = scopes.len() <= 1 && graph.ops[op].op_type.starts_with("prim::");
        (graph.ops[op].role == Role::Compute && !is_scopeless).then(|| {
            let paths = weights(graph, op).map(|weight| {
                align(&graph.modules, &scopes, &descent(&graph.modules, owner(graph, weight)))
            });
            // A tied weight has the path of another module, which fits fewer of the scopes.
            let paths = paths.max_by_key(Vec::len).unwrap_or_default();
            Step { op, scopes, paths }
        })
    };
    order.iter().filter_map(step).collect()
}

fn descent(modules: &Modules, module: ModuleId) -> Vec<ModuleId> {
    let mut lineage: Vec<ModuleId> = modules.lineage(module).collect();
    lineage.reverse();
    lineage
}

/// The weights that an op takes, singly or in a list.
fn weights(graph: &OpGraph, op: OpId) -> impl Iterator<Item = OpId> {
    let sources = graph.sources(op).filter(|&source| graph.ops[source].role == Role::Weight);
    let items = sources.flat_map(|source| graph.sources(source).chain([source]));
    items.filter(|&item| graph.ops[item].op_type == super::GET_ATTR)
}

/// The trace puts a weight in a scope of its own, under the module that holds the weight.
pub(super) fn owner(graph: &OpGraph, weight: OpId) -> ModuleId {
    let op = &graph.ops[weight];
    let place = graph.modules.place(op.module);
    let is_own = super::sole_attribute(op).is_some_and(|name| name == *place.name);
    if is_own { place.parent } else { op.module }
}

/// Finds the longest beginning of `scopes` among the modules of `path`. Where a name occurs twice,
/// the inner module is the one that was called, and the outer is a list.
fn align(modules: &Modules, scopes: &[ModuleId], path: &[ModuleId]) -> Vec<ModuleId> {
    let same = |a: ModuleId, b: ModuleId| modules.place(a).name == modules.place(b).name;
    let mut rest = path.iter();
    let length = scopes.iter().take_while(|&&scope| rest.any(|&part| same(scope, part))).count();
    let mut rest = path.iter().copied();
    let found = scopes[..length].iter().rev().filter_map(|&scope| rest.rfind(|&p| same(scope, p)));
    let mut found: Vec<ModuleId> = found.collect();
    found.reverse();
    found
}

/// The calls that are made at `level` within one call of the module with the whole path `caller`.
pub(super) fn within(
    graph: &OpGraph,
    steps: &[Step],
    range: Range<usize>,
    (level, caller): (usize, Option<ModuleId>),
) -> Vec<Call> {
    let path_of = |step: &Step| {
        let path = step.paths.get(level).copied();
        path.filter(|_| level == 0 || Some(step.paths[level - 1]) == caller)
    };
    let (mut calls, mut end) = (Vec::new(), range.start);
    for run in steps[range].chunk_by(|a, b| a.scopes.get(level) == b.scopes.get(level)) {
        let mut start = end;
        end += run.len();
        let Some(&scope) = run[0].scopes.get(level) else { continue };
        let mut known = (start..end).filter_map(|at| Some((at, path_of(&steps[at])?)));
        let Some((mut first, mut path)) = known.next() else {
            calls.push(Call { scope, path: None, steps: start..end });
            continue;
        };
        let mut last = first;
        for (at, next) in known {
            if next != path {
                let cut = boundary(graph, &steps[..end], level, start..first + 1, last + 1..at + 1);
                calls.push(Call { scope, path: Some(path), steps: start..cut });
                (start, first, path) = (cut, at, next);
            }
            last = at;
        }
        calls.push(Call { scope, path: Some(path), steps: start..end });
    }
    calls
}

/// Two modules with one name were called in a row. The second call begins at one of `candidates`.
/// Being of one class, it most likely begins as the first did: with the steps of `opening`.
fn boundary(
    graph: &OpGraph,
    steps: &[Step],
    level: usize,
    opening: Range<usize>,
    candidates: Range<usize>,
) -> usize {
    let kind = |step: &Step| (step.scopes.last().copied(), &graph.ops[step.op].op_type);
    let child = |at: usize| steps[at].scopes.get(level + 1).copied();
    let position = |at: usize| index(&graph.modules.place(child(at)?).name);
    let opening = &steps[opening];
    let opening = &opening[..opening.len().min(MAX_COMPARED)];
    let fitness = |&at: &usize| {
        let alike = opening.iter().zip(&steps[at..]).take_while(|(a, b)| kind(a) == kind(b));
        let alike = alike.count();
        let restarts = position(at).zip(position(at - 1)).is_some_and(|(now, before)| now < before);
        (alike == opening.len(), restarts, alike, child(at) != child(at - 1))
    };
    candidates.max_by_key(fitness).expect("the second call's first weight is a candidate")
}
