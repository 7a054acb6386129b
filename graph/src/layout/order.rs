//! Orders each layer so that few links cross: barycentre sweeps, swaps and sifting, from several
//! starts.

use std::cmp::Reverse;

use super::layers::{DOWN, Endpoint, Layers, UP};
use super::rows::{Neighbours, Rows};

/// The budget for segments times starts. A small scope gets many starts, and a huge one gets two.
const SEARCH_BUDGET: usize = 6_000;
const MAX_STARTS: usize = 32;
const MAX_SWEEPS: usize = 16;
/// Sweeps in a row that gain nothing before a start is given up.
const PATIENCE: usize = 4;
/// The budget for comparing pairs of segments, per segment and start.
const COMPARISONS: usize = 400;
const QUICK_COMPARISONS: usize = 8;
/// A segment takes about as long to sweep and to count as this many comparisons.
const STEPS_PER_SWEEP: usize = 16;

/// Returns the number of crossings that remain, and adds the work that it took to `steps`.
pub(super) fn search(layers: &mut Layers, steps: &mut usize) -> u64 {
    let segments = layers.segments.len();
    let neighbours = Neighbours::new(layers);
    let mut best = (u64::MAX, Vec::new());
    for start in 0..(SEARCH_BUDGET / segments.max(1)).clamp(2, MAX_STARTS) {
        let comparisons = COMPARISONS * segments;
        let mut order = Rows::new(layers, &neighbours, depth_first(layers, start), comparisons);
        let (mut fewest, mut idle) = (u64::MAX, 0);
        for sweep in 0..MAX_SWEEPS {
            let crossings = order.crossings();
            if crossings < best.0 {
                best = (crossings, order.rows.clone());
            }
            idle = if crossings < fewest { 0 } else { idle + 1 };
            fewest = fewest.min(crossings);
            if crossings == 0 || idle == PATIENCE {
                break;
            }
            order.sweep(if (start + sweep) % 2 == 0 { UP } else { DOWN });
            order.swap_neighbours(sweep % 4 >= 2);
            order.sift();
            *steps += STEPS_PER_SWEEP * segments;
        }
        *steps += comparisons - order.comparisons_left;
        if best.0 == 0 {
            break;
        }
    }
    layers.rows = best.1;
    best.0
}

/// One start, three sweeps and a few swaps, with no count of crossings.
pub(super) fn quickly(layers: &mut Layers) {
    let neighbours = Neighbours::new(layers);
    let comparisons = QUICK_COMPARISONS * layers.segments.len();
    let mut order = Rows::new(layers, &neighbours, depth_first(layers, 0), comparisons);
    [UP, DOWN, UP].into_iter().for_each(|side| order.sweep(side));
    order.swap_neighbours(false);
    layers.rows = order.rows;
}

/// Orders vertices by depth-first search, which draws a tree with no crossing. Even starts search
/// downwards and odd ones upwards. All but the first two take the branches in a scrambled order.
fn depth_first(layers: &Layers, start: usize) -> Vec<Vec<usize>> {
    let (onwards, back) = if start.is_multiple_of(2) { (DOWN, UP) } else { (UP, DOWN) };
    let turn = |vertex: usize| if start < 2 { vertex as u64 } else { scramble(start, vertex) };
    let count = layers.vertices.len();
    let mut rows: Vec<_> = layers.rows.iter().map(|row| Vec::with_capacity(row.len())).collect();
    let mut pending: Vec<usize> =
        (0..count).filter(|&vertex| layers.vertices[vertex].segments[back].is_empty()).collect();
    pending.sort_by_key(|&vertex| Reverse(turn(vertex)));
    let mut seen = vec![false; count];
    let mut next: Vec<[Endpoint; 2]> = Vec::new();
    while let Some(vertex) = pending.pop() {
        if std::mem::replace(&mut seen[vertex], true) {
            continue;
        }
        rows[layers.vertices[vertex].layer].push(vertex);
        let segments = layers.vertices[vertex].segments[onwards].iter();
        next.extend(segments.map(|&segment| layers.segments[segment].ends));
        next.sort_by_key(|ends| (ends[back].offset(), turn(ends[onwards].vertex)));
        pending.extend(next.drain(..).rev().map(|ends| ends[onwards].vertex));
    }
    rows
}

/// A deterministic pseudo-random number.
fn scramble(seed: usize, value: usize) -> u64 {
    const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
    let mixed = ((seed as u64) << 32 | value as u64).wrapping_mul(GOLDEN);
    (mixed ^ mixed >> 29).wrapping_mul(GOLDEN)
}
