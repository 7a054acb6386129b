//! One order of the vertices in each layer, the moves that improve it, and its count of crossings.

use super::layers::{DOWN, Layers, UP};

const MAX_SWAP_PASSES: usize = 8;
/// How many places a vertex may jump in one move.
const SIFT_REACH: usize = 12;

/// The far end of a segment.
#[derive(Clone, Copy)]
struct Neighbour {
    vertex: u32,
    weight: u32,
    /// Its port's distance from its vertex's axis.
    offset: i32,
    /// The same for the near end.
    near_offset: i32,
}

/// The neighbours of all vertices in one array, since ordering does little else than read them.
pub(super) struct Neighbours {
    all: Vec<Neighbour>,
    /// Where each side of each vertex begins in `all`.
    starts: Vec<u32>,
}

impl Neighbours {
    pub(super) fn new(layers: &Layers) -> Self {
        let mut all = Vec::with_capacity(2 * layers.segments.len());
        let mut starts = vec![0];
        for vertex in &layers.vertices {
            for side in [UP, DOWN] {
                all.extend(vertex.segments[side].iter().map(|&segment| {
                    let segment = &layers.segments[segment];
                    Neighbour {
                        vertex: segment.ends[side].vertex as u32,
                        weight: segment.weight,
                        offset: segment.ends[side].offset(),
                        near_offset: segment.ends[1 - side].offset(),
                    }
                }));
                starts.push(all.len() as u32);
            }
        }
        Self { all, starts }
    }

    fn of(&self, vertex: usize, side: usize) -> &[Neighbour] {
        let at = 2 * vertex + side;
        &self.all[self.starts[at] as usize..self.starts[at + 1] as usize]
    }
}

pub(super) struct Rows<'a> {
    layers: &'a Layers,
    neighbours: &'a Neighbours,
    pub rows: Vec<Vec<usize>>,
    positions: Vec<usize>,
    /// How many more pairs of segments may be compared. After that only sweeps change the order,
    /// since comparing is quadratic in a vertex's degree.
    pub comparisons_left: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn new(
        layers: &'a Layers,
        neighbours: &'a Neighbours,
        rows: Vec<Vec<usize>>,
        comparisons: usize,
    ) -> Self {
        let positions = positions(&rows);
        Self { layers, neighbours, rows, positions, comparisons_left: comparisons }
    }

    /// A key that sorts in the order of the neighbour's x.
    fn key(&self, neighbour: &Neighbour) -> i64 {
        ((self.positions[neighbour.vertex as usize] as i64) << 32) + i64::from(neighbour.offset)
    }

    fn barycentre(&self, vertex: usize, side: usize) -> Option<f64> {
        let (mut sum, mut total) = (0.0, 0.0);
        for neighbour in self.neighbours.of(vertex, side) {
            let mut place = self.positions[neighbour.vertex as usize] as f64;
            if neighbour.offset != 0 {
                let cell = self.layers.vertices[neighbour.vertex as usize].cell;
                place += f64::from(neighbour.offset) / f64::from(cell.left + cell.right + 1);
            }
            sum += place * f64::from(neighbour.weight);
            total += f64::from(neighbour.weight);
        }
        (total > 0.0).then(|| sum / total)
    }

    /// Sorts each row by its neighbours on `side`. A vertex that has none keeps its place.
    pub(super) fn sweep(&mut self, side: usize) {
        let count = self.rows.len();
        let (mut movers, mut places) = (Vec::new(), Vec::new());
        for layer in (0..count).map(|step| if side == UP { step } else { count - 1 - step }) {
            let row = self.rows[layer].iter();
            movers.extend(row.filter_map(|&vertex| Some((self.barycentre(vertex, side)?, vertex))));
            places.extend(movers.iter().map(|mover| self.positions[mover.1]));
            movers.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (place, (_, vertex)) in places.drain(..).zip(movers.drain(..)) {
                self.rows[layer][place] = vertex;
                self.positions[vertex] = place;
            }
        }
    }

    /// Crossings between the segments of two vertices in a row: now, and if they were swapped.
    /// Both are 0 once the budget for comparisons is spent.
    fn pair_crossings(&mut self, left: usize, right: usize) -> (u64, u64) {
        let pair = |side| [self.neighbours.of(left, side), self.neighbours.of(right, side)];
        let (above, below) = (pair(UP), pair(DOWN));
        let cost = above[0].len() * above[1].len() + below[0].len() * below[1].len();
        self.comparisons_left = self.comparisons_left.saturating_sub(cost);
        let (mut current, mut swapped) = (0, 0);
        if self.comparisons_left > 0 {
            for [left, right] in [above, below] {
                for a in left {
                    for b in right {
                        let weight = u64::from(a.weight) * u64::from(b.weight);
                        current += weight * u64::from(self.key(a) > self.key(b));
                        swapped += weight * u64::from(self.key(a) < self.key(b));
                    }
                }
            }
        }
        (current, swapped)
    }

    /// Swapping on ties too lets a crossing travel to a layer where it can be undone.
    pub(super) fn swap_neighbours(&mut self, on_ties: bool) {
        for _ in 0..MAX_SWAP_PASSES {
            let mut gained = false;
            for layer in 0..self.rows.len() {
                if self.comparisons_left == 0 {
                    return;
                }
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
    pub(super) fn sift(&mut self) {
        for vertex in 0..self.positions.len() {
            if self.comparisons_left == 0 {
                return;
            }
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

    pub(super) fn crossings(&self) -> u64 {
        self.rows.iter().map(|row| self.crossings_below(row)).sum()
    }

    /// Counts inversions with a Fenwick tree over the lower ends, from the right.
    fn crossings_below(&self, row: &[usize]) -> u64 {
        let mut segments: Vec<Neighbour> = Vec::with_capacity(2 * row.len());
        for &vertex in row {
            let first = segments.len();
            segments.extend(self.neighbours.of(vertex, DOWN));
            segments[first..].sort_unstable_by_key(|lower| (lower.near_offset, self.key(lower)));
        }
        let mut lower: Vec<i64> = segments.iter().map(|segment| self.key(segment)).collect();
        lower.sort_unstable();
        let mut sums = vec![0; lower.len() + 2];
        let mut crossings = 0;
        for segment in segments {
            let (key, weight) = (self.key(&segment), u64::from(segment.weight));
            let further_right = lower.len() - lower.partition_point(|&other| other <= key);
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

/// Each vertex's place in its row.
pub(super) fn positions(rows: &[Vec<usize>]) -> Vec<usize> {
    let mut positions = vec![0; rows.iter().map(Vec::len).sum()];
    for row in rows {
        row.iter().enumerate().for_each(|(position, &vertex)| positions[vertex] = position);
    }
    positions
}
