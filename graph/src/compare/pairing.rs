//! Matches each op of one graph with its counterpart in another.
//!
//! Each pass pairs the remaining ops that agree in some parts of their fingerprints. The strictest
//! pass comes first.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::fingerprint::{OpFingerprint, fingerprints};
use crate::hash::hash;
use crate::ops::{OpGraph, OpId};
use crate::text::natural_order;

type Pass = fn(&OpFingerprint) -> u64;

const BY_NAME: [Pass; 3] = [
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
/// The last two pair ops whose type has changed.
const FALLBACKS: [Pass; 4] = [
    |op| hash((op.stem, op.op_type, op.inputs)),
    |op| hash((op.stem, op.op_type)),
    |op| op.name,
    |op| hash((op.scope, op.inputs)),
];

pub(super) struct Pairing {
    /// For each graph, indexed by op.
    pub fingerprints: [Vec<OpFingerprint>; 2],
    pub partners: [Vec<Option<OpId>>; 2],
}

impl Pairing {
    /// Names mislead if their numbers have shifted. Positions mislead if a layer was added to a
    /// series of identical layers. So each goes first once, and the pairing with fewer changes wins.
    pub(super) fn new(graphs: [&OpGraph; 2]) -> Self {
        let fingerprints = graphs.map(fingerprints);
        let orders = graphs.map(|graph| {
            let mut order: Vec<OpId> = graph.ops.node_indices().collect();
            order.sort_by(|&a, &b| natural_order(&graph.ops[a].name, &graph.ops[b].name));
            order
        });
        let pairings =
            [[&BY_NAME[..], &BY_POSITION, &FALLBACKS], [&BY_POSITION, &BY_NAME, &FALLBACKS]];
        let pairings = pairings.map(|passes| pair(&fingerprints, &orders, &passes.concat()));
        let changes = |partners: &[Vec<Option<OpId>>; 2]| {
            let unchanged = (partners[0].iter().zip(&fingerprints[0])).filter(|(partner, a)| {
                partner.is_some_and(|b| a.agrees(&fingerprints[1][b.index()]))
            });
            let added = partners[1].iter().filter(|partner| partner.is_none());
            partners[0].len() - unchanged.count() + added.count()
        };
        let partners = pairings.into_iter().min_by_key(changes).expect("there are two pairings");
        Self { fingerprints, partners }
    }
}

impl OpFingerprint {
    pub(super) fn agrees(&self, other: &Self) -> bool {
        (self.op_type, self.content, self.inputs) == (other.op_type, other.content, other.inputs)
    }
}

/// Ops that a pass cannot tell apart are paired in the order of their names.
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
