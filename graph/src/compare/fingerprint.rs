//! What an op is, apart from the numbers that a framework hands out as it goes.

use petgraph::visit::EdgeRef;

use crate::hash::hash;
use crate::ops::{Attribute, Modules, Op, OpGraph};

/// Hashes of one op. Each is equal for ops that agree in what it covers.
#[derive(Clone, Copy, Default)]
pub(super) struct Print {
    /// Its module's path, and its identity within the module.
    pub name: u64,
    /// Its name, and that of its scope, with no numbers that could have shifted.
    pub stem: u64,
    pub scope: u64,
    pub op_type: u64,
    /// Its shapes and attributes.
    pub content: u64,
    /// The stems of its inputs, with their ports.
    pub inputs: u64,
    /// The stems and wiring of all that leads to it, and of all that it leads to.
    pub upstream: u64,
    pub downstream: u64,
}

/// By op.
pub(super) fn prints(graph: &OpGraph) -> Vec<Print> {
    let modules = module_hashes(&graph.modules);
    let mut all: Vec<Print> =
        graph.ops.node_weights().map(|op| own_print(op, modules[op.module.index()])).collect();
    let flow = graph.flow_order();
    for &op in &flow {
        let of_inputs = |all: &[Print], part: fn(&Print) -> u64| {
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

/// For each module, a hash of its path and a hash of the stems in its path.
fn module_hashes(modules: &Modules) -> Vec<[u64; 2]> {
    let mut hashes = vec![[0; 2]];
    for (place, module) in modules.iter().skip(1) {
        let [path, stems] = hashes[place.parent.index()];
        let stem = module.stem.as_deref().unwrap_or(&place.name);
        hashes.push([hash((path, &place.name)), hash((stems, stem))]);
    }
    hashes
}

/// The parts of a fingerprint that do not depend on other ops.
fn own_print(op: &Op, [path, scope]: [u64; 2]) -> Print {
    let attributes: Vec<_> = attributes(op).map(|one| (&one.name, one.fingerprint())).collect();
    Print {
        name: hash((path, op.identity())),
        stem: hash((scope, op.stem.as_deref().unwrap_or(op.identity()))),
        scope,
        op_type: hash(&op.op_type),
        content: hash((&op.shapes, attributes)),
        ..Print::default()
    }
}

/// The attributes that a comparison looks at.
pub(crate) fn attributes(op: &Op) -> impl Iterator<Item = &Attribute> {
    op.attributes.iter().filter(|attribute| !attribute.internal)
}
