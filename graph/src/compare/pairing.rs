//! Matches each op of one graph with its counterpart in another.
//!
//! Each pass pairs the remaining ops that agree in some parts of their fingerprints. The strictest
//! pass comes first.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::fingerprint::{OpFingerprint, fingerprints};
use crate::hash::hash;
use crate::ops::OpId;
use crate::program::Program;
use crate::text::natural_order;

type Pass = fn(&OpFingerprint) -> u64;

/// Ops that are no statements share a rank.
const BY_RANK: Pass =
    |op| hash((op.rank, (op.rank == u32::MAX).then_some((op.content, op.downstream))));
const BY_NAME: [Pass; 6] = [
    |op| hash((op.name, op.op_type, op.before, op.after)),
    |op| hash((op.name, op.op_type, op.before)),
    |op| hash((op.name, op.op_type, op.after)),
    |op| hash((op.name, op.op_type, op.content, op.inputs)),
    |op| hash((op.name, op.op_type, op.inputs)),
    |op| hash((op.name, op.op_type)),
];
const BY_POSITION: [Pass; 5] = [
    |op| hash((op.upstream, op.downstream, op.op_type, op.content)),
    |op| hash((op.upstream, op.downstream, op.op_type)),
    |op| hash((op.upstream, op.op_type, op.content)),
    |op| hash((op.downstream, op.op_type, op.content)),
    |op| hash((op.stem, op.op_type, op.content, op.inputs)),
];
/// The last three pair ops whose type has changed.
const FALLBACKS: [Pass; 5] = [
    |op| hash((op.stem, op.op_type, op.inputs)),
    |op| hash((op.stem, op.op_type)),
    |op| op.name,
    |op| hash((op.module, op.inputs)),
    |op| hash((op.scope, op.inputs)),
];

/// Both count as so many changed ops.
const NAME_MARGIN: usize = 2;
const STRAY_COST: usize = 4;

pub(super) struct Pairing {
    /// For each graph, indexed by op.
    pub fingerprints: [Vec<OpFingerprint>; 2],
    pub partners: [Vec<Option<OpId>>; 2],
}

impl Pairing {
    /// Names mislead if their numbers have shifted. Positions mislead if a layer was added to a
    /// series of identical layers. So each goes first once, and the pairing with fewer changes wins.
    pub(super) fn new(programs: &[Program<'_>; 2]) -> Self {
        let fingerprints = programs.each_ref().map(fingerprints);
        let orders = programs.each_ref().map(|Program { graph, ranks, statements, .. }| {
            let others = graph.ops.node_indices().filter(|op| ranks[op.index()] == u32::MAX);
            let mut others: Vec<OpId> = others.collect();
            others.sort_by(|&a, &b| natural_order(&graph.ops[a].name, &graph.ops[b].name));
            [&statements[..], &others].concat()
        });
        if run_alike(programs, &fingerprints) {
            let passes = [&[BY_RANK][..], &BY_POSITION, &BY_NAME, &FALLBACKS];
            let partners = pair(&fingerprints, &orders, &passes.concat());
            return Self { fingerprints, partners };
        }
        let pairings =
            [[&BY_NAME[..], &BY_POSITION, &FALLBACKS], [&BY_POSITION, &BY_NAME, &FALLBACKS]];
        let pairings = pairings.map(|passes| pair(&fingerprints, &orders, &passes.concat()));
        let changes = |partners: &[Vec<Option<OpId>>; 2]| {
            let is_unchanged = |a: usize, b: OpId| {
                let old = programs[0].inputs(OpId::new(a)).iter().filter(|it| !it.edge.control);
                let new = programs[1].inputs(b).iter().filter(|it| !it.edge.control);
                let old = old.map(|input| partners[0][input.source.index()]);
                fingerprints[0][a].agrees(&fingerprints[1][b.index()])
                    && old.eq(new.map(|input| Some(input.source)))
            };
            let pairs = partners[0].iter().enumerate();
            let unchanged = pairs.filter(|&(a, b)| b.is_some_and(|b| is_unchanged(a, b)));
            let added = partners[1].iter().filter(|partner| partner.is_none());
            partners[0].len() - unchanged.count() + added.count()
        };
        // Where the user's code numbers the modules, a new block at the end shifts nothing.
        let margin = if programs[1].graph.tag_rules.dotted { NAME_MARGIN } else { 0 };
        let cost = |partners| changes(partners) + STRAY_COST * strays(programs, partners);
        let [by_name, by_position] = pairings;
        let names_win = cost(&by_name) <= cost(&by_position) + margin;
        let partners = if names_win { by_name } else { by_position };
        Self { fingerprints, partners }
    }
}

/// The number of ops that are paired with another module than the ops beside them are.
fn strays([a, b]: &[Program<'_>; 2], partners: &[Vec<Option<OpId>>; 2]) -> usize {
    let mut twins = vec![None; a.module_names.len()];
    let is_stray = |op: &&OpId| {
        let Some(partner) = partners[0][op.index()] else { return false };
        let [from, to] = [(a, **op), (b, partner)]
            .map(|(program, op)| program.graph.modules.lineage(program.homes[op.index()]));
        from.zip(to).any(|(from, to)| *twins[from.index()].get_or_insert(to) != to)
    };
    a.statements.iter().filter(is_stray).count()
}

/// Whether the two have the same statements in the same order, and so differ at most in counters.
fn run_alike(programs: &[Program<'_>; 2], fingerprints: &[Vec<OpFingerprint>; 2]) -> bool {
    let [a, b] = [0, 1].map(|side| {
        let program = &programs[side];
        program.statements.iter().map(move |&op| {
            let inputs = program.inputs(op).iter().map(|input| {
                (input.edge.control, program.ranks[input.source.index()], input.edge.port)
            });
            let mut inputs: Vec<_> = inputs.collect();
            inputs.sort_by_key(|&(control, rank, _)| control.then_some(rank));
            (fingerprints[side][op.index()].stem, &program.expressions[op.index()].text, inputs)
        })
    });
    a.eq(b)
}

impl OpFingerprint {
    pub(super) fn agrees(&self, other: &Self) -> bool {
        (self.op_type, self.content, self.inputs) == (other.op_type, other.content, other.inputs)
    }
}

/// Ops that a pass cannot tell apart are paired in the order of their statements.
fn pair(
    fingerprints: &[Vec<OpFingerprint>; 2],
    orders: &[Vec<OpId>; 2],
    passes: &[Pass],
) -> [Vec<Option<OpId>>; 2] {
    let mut partners = [vec![None; fingerprints[0].len()], vec![None; fingerprints[1].len()]];
    let [mut left_of_a, mut left_of_b] = orders.clone();
    for key in passes {
        let mut waiting = HashMap::<u64, VecDeque<OpId>>::default();
        for &b in &left_of_b {
            waiting.entry(key(&fingerprints[1][b.index()])).or_default().push_back(b);
        }
        left_of_a.retain(|&a| {
            let b =
                waiting.get_mut(&key(&fingerprints[0][a.index()])).and_then(VecDeque::pop_front);
            b.map(|b| (partners[0][a.index()], partners[1][b.index()]) = (Some(b), Some(a)))
                .is_none()
        });
        left_of_b.retain(|b| partners[1][b.index()].is_none());
    }
    partners
}
