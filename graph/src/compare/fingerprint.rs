//! Fingerprints of ops, which ignore the counters in generated names.

use petgraph::visit::EdgeRef;

use crate::hash::hash;
use crate::ops::{Attribute, Op, OpGraph};

/// Hashes of one op. Each is equal for ops that agree in that respect.
#[derive(Clone, Copy, Default)]
pub(super) struct OpFingerprint {
    /// Its module's path, and its identity within the module.
    pub name: u64,
    /// The same without the numbers that could have shifted. `scope` covers the module's part alone.
    pub stem: u64,
    pub scope: u64,
    pub op_type: u64,
    /// Its shapes and attributes.
    pub content: u64,
    /// The stems of its inputs, with their ports.
    pub inputs: u64,
    /// The stems and connections of all the ops upstream, and of all the ops downstream.
    pub upstream: u64,
    pub downstream: u64,
}

/// Indexed by op.
pub(super) fn fingerprints(graph: &OpGraph) -> Vec<OpFingerprint> {
    let modules = module_hashes(graph);
    let mut all: Vec<OpFingerprint> = graph
        .ops
        .node_weights()
        .map(|op| own_fingerprint(graph, op, modules[op.module.index()]))
        .collect();
    let flow = graph.flow_order();
    for &op in &flow {
        let of_inputs = |all: &[OpFingerprint], part: fn(&OpFingerprint) -> u64| {
            let (mut control, data): (Vec<_>, Vec<_>) = (graph.inputs(op).iter())
                .map(|edge| {
                    (edge.weight().control, edge.weight().port, part(&all[edge.source().index()]))
                })
                .partition(|input| input.0);
            control.sort_unstable();
            hash((data, control))
        };
        let inputs = of_inputs(&all, |source| source.stem);
        let upstream = hash((all[op.index()].stem, of_inputs(&all, |source| source.upstream)));
        (all[op.index()].inputs, all[op.index()].upstream) = (inputs, upstream);
    }
    for &op in flow.iter().rev() {
        let consumers = graph.consumers(op).map(|consumer| all[consumer.index()].downstream);
        all[op.index()].downstream =
            hash((all[op.index()].stem, consumers.fold(0, u64::wrapping_add)));
    }
    all
}

fn stem(graph: &OpGraph, name: &str) -> String {
    graph.stem.map_or_else(|| name.into(), |stem| stem(name))
}

/// For each module, a hash of its path and a hash of the stems in its path.
fn module_hashes(graph: &OpGraph) -> Vec<[u64; 2]> {
    let mut hashes = vec![[0; 2]];
    for place in graph.modules.places().skip(1) {
        let [path, stems] = hashes[place.parent.index()];
        hashes.push([hash((path, &place.name)), hash((stems, stem(graph, &place.name)))]);
    }
    hashes
}

/// The parts of a fingerprint that do not depend on other ops.
fn own_fingerprint(graph: &OpGraph, op: &Op, [path, scope]: [u64; 2]) -> OpFingerprint {
    let attributes: Vec<_> = attributes(op).map(|one| (&one.name, one.fingerprint())).collect();
    OpFingerprint {
        name: hash((path, op.identity())),
        stem: hash((scope, stem(graph, op.identity()))),
        scope,
        op_type: hash(&op.op_type),
        content: hash((&op.shapes, attributes)),
        ..OpFingerprint::default()
    }
}

/// The attributes that a comparison looks at.
pub(crate) fn attributes(op: &Op) -> impl Iterator<Item = &Attribute> {
    op.attributes.iter().filter(|attribute| !attribute.internal)
}
