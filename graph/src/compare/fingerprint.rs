//! Fingerprints of ops, which ignore the counters in generated names.

use petgraph::visit::EdgeRef;

use crate::hash::hash;
use crate::import::op_defaults::is_default;
use crate::ops::{Attribute, DType, Op, OpGraph, OpId, Role, Shape};
use crate::program::{Program, has_generated_name, positions};
use crate::text::unnumbered;

/// Hashes of one op. Each is equal for ops that agree in that respect.
#[derive(Clone, Copy, Default)]
pub(super) struct OpFingerprint {
    /// Its module's path, and its identity within the module.
    pub name: u64,
    /// The same without the numbers that could have shifted. `scope` covers the module's part alone.
    pub stem: u64,
    pub scope: u64,
    /// The name by which the user knows its module.
    pub module: u64,
    pub op_type: u64,
    /// Its shapes and attributes.
    pub content: u64,
    /// The stems of its inputs, with their ports.
    pub inputs: u64,
    /// The stems and connections of all the ops upstream, and of all the ops downstream.
    pub upstream: u64,
    pub downstream: u64,
    /// The same within its own module, which a change in another module does not affect.
    pub before: u64,
    pub after: u64,
    /// Its position among the statements.
    pub rank: u32,
}

/// Indexed by op.
pub(super) fn fingerprints(program: &Program<'_>) -> Vec<OpFingerprint> {
    let graph = program.graph;
    let modules = module_hashes(graph);
    let mut all: Vec<OpFingerprint> = graph
        .ops
        .node_weights()
        .map(|op| own_fingerprint(graph, op, modules[op.module.index()]))
        .collect();
    for role in [Role::Input, Role::Output] {
        for (position, op) in positions(graph, role).into_iter().enumerate() {
            if has_generated_name(graph, op) {
                let own = &mut all[op.index()];
                (own.name, own.stem) = (hash((own.op_type, position)), own.op_type);
            }
        }
    }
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
    add_neighbourhoods(program, &mut all);
    all
}

fn add_neighbourhoods(program: &Program<'_>, all: &mut [OpFingerprint]) {
    let ops = &program.graph.ops;
    for op in all.iter_mut() {
        op.before = hash((op.content, op.inputs));
    }
    let near = |op: OpId| {
        let is_near = move |source: &OpId| ops[*source].module == ops[op].module;
        program
            .inputs(op)
            .iter()
            .map(|input| input.source)
            .enumerate()
            .filter(move |it| is_near(&it.1))
    };
    for &op in &program.statements {
        let sources: Vec<_> =
            near(op).map(|(at, source)| (at, all[source.index()].before)).collect();
        all[op.index()].before = hash((all[op.index()].stem, sources));
    }
    for &op in program.statements.iter().rev() {
        let own = hash((all[op.index()].stem, all[op.index()].after));
        all[op.index()].after = own;
        for (at, source) in near(op) {
            all[source.index()].after = all[source.index()].after.wrapping_add(hash((at, own)));
        }
    }
    // A folded op has no neighbourhood, so what it holds stands for that.
    for (op, &rank) in all.iter_mut().zip(&program.ranks) {
        op.rank = rank;
        op.after = if rank == u32::MAX { op.before } else { op.after };
    }
}

fn stem(graph: &OpGraph, name: &str) -> String {
    graph.stem.map_or_else(|| name.into(), |stem| stem(name))
}

/// For each module, hashes of its path, of the stems in that, and of the user's name for it.
fn module_hashes(graph: &OpGraph) -> Vec<[u64; 3]> {
    let mut hashes = vec![[0; 3]];
    for (id, place) in graph.modules.ids().zip(graph.modules.places()).skip(1) {
        if graph.recorded {
            // A module stays the same if its model is renamed, or if it is no longer called.
            let path = graph.modules[id].path.as_deref().unwrap_or_default();
            let stems: Vec<_> =
                path.split('.').map(unnumbered).filter(|it| it.parse::<u64>().is_err()).collect();
            hashes.push([hash(path), hash(stems), hash(path)]);
            continue;
        }
        let [path, stems, known] = hashes[place.parent.index()];
        let name = graph.modules[id].name_in_tags.as_deref().unwrap_or(&place.name);
        hashes.push([
            hash((path, &place.name)),
            hash((stems, stem(graph, &place.name))),
            hash((known, name)),
        ]);
    }
    hashes
}

/// The parts of a fingerprint that do not depend on other ops.
fn own_fingerprint(graph: &OpGraph, op: &Op, [path, scope, module]: [u64; 3]) -> OpFingerprint {
    let telling = attributes(op).filter(|one| !is_default(op, one));
    let attributes: Vec<_> = telling.map(|one| (&one.name, one.fingerprint())).collect();
    // An exporter may keep or make up the name of a stored tensor, but its use stays.
    let is_stored = op.op_type == "Initializer" && op.attribute("value").is_none();
    let identity = if is_stored { &op.value } else { op.identity() };
    OpFingerprint {
        name: op.full_names().next().map_or_else(|| hash((path, identity)), hash),
        stem: hash((scope, stem(graph, identity))),
        scope,
        module,
        op_type: hash(&op.op_type),
        content: hash((&op.shapes, &op.dtypes, attributes, stored(op).collect::<Vec<_>>())),
        ..OpFingerprint::default()
    }
}

/// What a comparison looks at in each of an op's weights.
pub(super) fn stored(op: &Op) -> impl Iterator<Item = (&str, &Option<Shape>, DType, bool, bool)> {
    let weights = op.weights.iter();
    weights.map(|it| (&*it.name, &it.shape, it.dtype, it.buffer, it.trainable == Some(false)))
}

/// The attributes that a comparison looks at.
pub(crate) fn attributes(op: &Op) -> impl Iterator<Item = &Attribute> {
    op.attributes.iter().filter(|attribute| !attribute.internal)
}
