//! Says which op of one graph is which of another.
//!
//! Each pass pairs the ops that are left and agree in some respects, from the most telling down.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::fingerprint::{Print, prints};
use crate::hash::hash;
use crate::ops::{OpGraph, OpId};
use crate::text::natural_order;

type Pass = fn(&Print) -> u64;

const BY_NAME: [Pass; 3] = [
    |op| hash((op.name, op.op_type, op.content, op.inputs)),
    |op| hash((op.name, op.op_type, op.inputs)),
    |op| hash((op.name, op.op_type)),
];
const BY_PLACE: [Pass; 5] = [
    |op| hash((op.upstream, op.downstream, op.op_type, op.content)),
    |op| hash((op.upstream, op.downstream, op.op_type)),
    |op| hash((op.upstream, op.op_type, op.content)),
    |op| hash((op.downstream, op.op_type, op.content)),
    |op| hash((op.stem, op.op_type, op.content, op.inputs)),
];
/// The last two pair ops whose type has changed.
const LOOSELY: [Pass; 4] = [
    |op| hash((op.stem, op.op_type, op.inputs)),
    |op| hash((op.stem, op.op_type)),
    |op| op.name,
    |op| hash((op.scope, op.inputs)),
];

pub(super) struct Pairing {
    /// For each graph, by op.
    pub prints: [Vec<Print>; 2],
    pub partners: [Vec<Option<OpId>>; 2],
}

impl Pairing {
    /// Names mislead where numbers have shifted, and places where a layer was added to many that
    /// are alike. So each is given the first say in turn, and the reading with fewer changes wins.
    pub(super) fn new(graphs: [&OpGraph; 2]) -> Self {
        let prints = graphs.map(prints);
        let orders = graphs.map(|graph| {
            let mut order: Vec<OpId> = graph.ops.node_indices().collect();
            order.sort_by(|&a, &b| natural_order(&graph.ops[a].name, &graph.ops[b].name));
            order
        });
        let readings = [[&BY_NAME[..], &BY_PLACE, &LOOSELY], [&BY_PLACE, &BY_NAME, &LOOSELY]];
        let readings = readings.map(|passes| pair(&prints, &orders, &passes.concat()));
        let changes = |partners: &[Vec<Option<OpId>>; 2]| {
            let unchanged = (partners[0].iter().zip(&prints[0]))
                .filter(|(partner, a)| partner.is_some_and(|b| a.agrees(&prints[1][b.index()])));
            let added = partners[1].iter().filter(|partner| partner.is_none());
            partners[0].len() - unchanged.count() + added.count()
        };
        let partners = readings.into_iter().min_by_key(changes).expect("there are two readings");
        Self { prints, partners }
    }
}

impl Print {
    pub(super) fn agrees(&self, other: &Self) -> bool {
        (self.op_type, self.content, self.inputs) == (other.op_type, other.content, other.inputs)
    }
}

/// Ops that a pass cannot tell apart are paired in the order of their names.
fn pair(
    prints: &[Vec<Print>; 2],
    orders: &[Vec<OpId>; 2],
    passes: &[Pass],
) -> [Vec<Option<OpId>>; 2] {
    let mut partners = [vec![None; prints[0].len()], vec![None; prints[1].len()]];
    let [mut left_of_a, mut left_of_b] = orders.clone();
    for key in passes {
        let mut waiting = HashMap::<u64, VecDeque<OpId>>::default();
        for &b in &left_of_b {
            waiting.entry(key(&prints[1][b.index()])).or_default().push_back(b);
        }
        left_of_a.retain(|&a| {
            let b = waiting.get_mut(&key(&prints[0][a.index()])).and_then(VecDeque::pop_front);
            b.map(|b| (partners[0][a.index()], partners[1][b.index()]) = (Some(b), Some(a)))
                .is_none()
        });
        left_of_b.retain(|b| partners[1][b.index()].is_none());
    }
    partners
}
