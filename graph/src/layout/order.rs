//! Orders each layer so that few links cross: barycentre sweeps, swaps and sifting, from several
//! starts.

use std::cmp::Ordering;

use super::layers::{DOWN, Endpoint, Layers, UP};

/// The budget for segments times starts. A small scope gets many starts, and a huge one gets two.
const SEARCH_BUDGET: usize = 6_000;
const MAX_STARTS: usize = 32;
const MAX_SWEEPS: usize = 16;
/// Sweeps in a row that gain nothing before a start is given up.
const PATIENCE: usize = 4;
const MAX_SWAP_PASSES: usize = 8;
/// The budget for comparing pairs of segments, per segment. Once it is spent only the sweeps go on,
/// since comparing is quadratic in a vertex's degree.
const COMPARISONS: usize = 400;
/// How many places a vertex may jump in one move.
const SIFT_REACH: usize = 12;

/// Returns the number of crossings that remain.
pub(super) fn reduce_crossings(layers: &mut Layers) -> u64 {
    let starts = (SEARCH_BUDGET / layers.segments.len().max(1)).clamp(2, MAX_STARTS);
    let mut best = (u64::MAX, Vec::new());
    for start in 0..starts {
        let mut order = Order::depth_first(layers, start);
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
        }
        if best.0 == 0 {
            break;
        }
    }
    layers.rows = best.1;
    best.0
}

struct Order<'a> {
    layers: &'a Layers,
    rows: Vec<Vec<usize>>,
    positions: Vec<usize>,
    comparisons_left: usize,
}

impl<'a> Order<'a> {
    /// Orders vertices by depth-first search, which draws a tree with no crossing. Even starts search
    /// downwards and odd ones upwards. All but the first two take the branches in a scrambled order.
    fn depth_first(layers: &'a Layers, start: usize) -> Self {
        let (onwards, back) = if start.is_multiple_of(2) { (DOWN, UP) } else { (UP, DOWN) };
        let turn = |vertex: usize| if start < 2 { vertex as u64 } else { scramble(start, vertex) };
        let count = layers.vertices.len();
        let mut order = Self {
            layers,
            rows: vec![Vec::new(); layers.rows.len()],
            positions: vec![0; count],
            comparisons_left: COMPARISONS * layers.segments.len(),
        };
        let mut pending: Vec<usize> = (0..count)
            .filter(|&vertex| layers.vertices[vertex].segments[back].is_empty())
            .collect();
        pending.sort_by_key(|&vertex| std::cmp::Reverse(turn(vertex)));
        let mut seen = vec![false; count];
        while let Some(vertex) = pending.pop() {
            if std::mem::replace(&mut seen[vertex], true) {
                continue;
            }
            let row = &mut order.rows[layers.vertices[vertex].layer];
            order.positions[vertex] = row.len();
            row.push(vertex);
            let mut next: Vec<[Endpoint; 2]> = layers.vertices[vertex].segments[onwards]
                .iter()
                .map(|&segment| layers.segments[segment].ends)
                .collect();
            next.sort_by_key(|ends| (ends[back].offset(), turn(ends[onwards].vertex)));
            pending.extend(next.iter().rev().map(|ends| ends[onwards].vertex));
        }
        order
    }

    /// A key that sorts in the order of the endpoint's x.
    fn key(&self, endpoint: Endpoint) -> (usize, i32) {
        (self.positions[endpoint.vertex], endpoint.offset())
    }

    /// The endpoints at the far end of the segments on one side of a vertex, with their weights.
    fn far_ends(&self, vertex: usize, side: usize) -> impl Iterator<Item = (Endpoint, u64)> {
        let segments = self.layers.vertices[vertex].segments[side].iter();
        let segments = segments.map(|&segment| &self.layers.segments[segment]);
        segments.map(move |segment| (segment.ends[side], segment.weight))
    }

    fn barycentre(&self, vertex: usize, side: usize) -> Option<f64> {
        let (mut sum, mut total) = (0.0, 0.0);
        for (endpoint, weight) in self.far_ends(vertex, side) {
            let cell = self.layers.vertices[endpoint.vertex].cell;
            let within = f64::from(endpoint.offset()) / f64::from(cell.left + cell.right + 1);
            sum += (self.positions[endpoint.vertex] as f64 + within) * weight as f64;
            total += weight as f64;
        }
        (total > 0.0).then(|| sum / total)
    }

    /// Sorts each row by its neighbours on `side`. A vertex that has none keeps its place.
    fn sweep(&mut self, side: usize) {
        let count = self.rows.len();
        for layer in (0..count).map(|step| if side == UP { step } else { count - 1 - step }) {
            let mut movers: Vec<(f64, usize)> = self.rows[layer]
                .iter()
                .filter_map(|&vertex| Some((self.barycentre(vertex, side)?, vertex)))
                .collect();
            let places: Vec<usize> = movers.iter().map(|mover| self.positions[mover.1]).collect();
            movers.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (place, (_, vertex)) in places.into_iter().zip(movers) {
                self.rows[layer][place] = vertex;
                self.positions[vertex] = place;
            }
        }
    }

    /// Crossings between the segments of two vertices in a row: now, and if they were swapped.
    /// Both are 0 once the budget for comparisons is spent.
    fn pair_crossings(&mut self, left: usize, right: usize) -> (u64, u64) {
        let degree = |vertex: usize, side: usize| self.layers.vertices[vertex].segments[side].len();
        let cost = degree(left, UP) * degree(right, UP) + degree(left, DOWN) * degree(right, DOWN);
        self.comparisons_left = self.comparisons_left.saturating_sub(cost);
        let (mut current, mut swapped) = (0, 0);
        for side in [UP, DOWN].into_iter().filter(|_| self.comparisons_left > 0) {
            for (a, a_weight) in self.far_ends(left, side) {
                for (b, b_weight) in self.far_ends(right, side) {
                    match self.key(a).cmp(&self.key(b)) {
                        Ordering::Greater => current += a_weight * b_weight,
                        Ordering::Less => swapped += a_weight * b_weight,
                        Ordering::Equal => {}
                    }
                }
            }
        }
        (current, swapped)
    }

    /// Swapping on ties too lets a crossing travel to a layer where it can be undone.
    fn swap_neighbours(&mut self, on_ties: bool) {
        for _ in 0..MAX_SWAP_PASSES {
            let mut gained = false;
            for layer in 0..self.rows.len() {
                for place in 1..self.rows[layer].len() {
                    let (left, right) = (self.rows[layer][place - 1], self.rows[layer][place]);
                    let (current, swapped) = self.pair_crossings(left, right);
                    if swapped < current || (on_ties && current > 0 && swapped == current) {
                        self.rows[layer].swap(place - 1, place);
                        self.positions.swap(left, right);
                        gained |= swapped < current;
                    }
                }
            }
            if !gained {
                break;
            }
        }
    }

    /// Moves each vertex to its best place nearby, even past neighbours that a swap would not pass.
    fn sift(&mut self) {
        for vertex in 0..self.positions.len() {
            let (layer, from) = (self.layers.vertices[vertex].layer, self.positions[vertex]);
            let mut best = (0, from);
            let leftwards = (from.saturating_sub(SIFT_REACH)..from).rev();
            let rightwards = from + 1..self.rows[layer].len().min(from + 1 + SIFT_REACH);
            let mut gains = [0, 0];
            for place in leftwards.chain(rightwards) {
                let other = self.rows[layer][place];
                let pair = if place < from { (other, vertex) } else { (vertex, other) };
                let (current, swapped) = self.pair_crossings(pair.0, pair.1);
                let gain = &mut gains[usize::from(place > from)];
                *gain += current as i64 - swapped as i64;
                if *gain > best.0 {
                    best = (*gain, place);
                }
            }
            let (row, to) = (&mut self.rows[layer], best.1);
            if to < from {
                row[to..=from].rotate_right(1)
            } else {
                row[from..=to].rotate_left(1)
            }
            (from.min(to)..=from.max(to)).for_each(|place| self.positions[row[place]] = place);
        }
    }

    fn crossings(&self) -> u64 {
        self.rows.iter().map(|row| self.crossings_below(row)).sum()
    }

    /// Counts inversions with a Fenwick tree over the lower ends, from the right.
    fn crossings_below(&self, row: &[usize]) -> u64 {
        let mut segments: Vec<_> = row
            .iter()
            .flat_map(|&vertex| &self.layers.vertices[vertex].segments[DOWN])
            .map(|&segment| &self.layers.segments[segment])
            .map(|segment| (segment.ends.map(|endpoint| self.key(endpoint)), segment.weight))
            .collect();
        segments.sort_unstable();
        let mut lower: Vec<_> = segments.iter().map(|(ends, _)| ends[DOWN]).collect();
        lower.sort_unstable();
        let mut sums = vec![0; lower.len() + 2];
        let mut crossings = 0;
        for (ends, weight) in segments {
            let further_right = lower.len() - lower.partition_point(|&key| key <= ends[DOWN]);
            let mut index = further_right;
            while index > 0 {
                crossings += sums[index] * weight;
                index &= index - 1;
            }
            index = further_right + 1;
            while index < sums.len() {
                sums[index] += weight;
                index += index & index.wrapping_neg();
            }
        }
        crossings
    }
}

/// A deterministic pseudo-random number.
fn scramble(seed: usize, value: usize) -> u64 {
    const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
    let mixed = ((seed as u64) << 32 | value as u64).wrapping_mul(GOLDEN);
    (mixed ^ mixed >> 29).wrapping_mul(GOLDEN)
}
