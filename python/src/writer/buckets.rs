//! Counts values into buckets, by the rule of `numpy.histogram`: a bucket holds its left edge, and
//! the last bucket also holds its right edge.

use std::iter;

/// Values are handled in blocks that fit the processor's first cache.
const BLOCK: usize = 2048;
/// How many independent sums are kept, so that the compiler can use vector instructions.
const LANES: usize = 8;
/// A cell is the sign, the exponent and the first four bits of the mantissa of an `f32`.
const CELL_BITS: u32 = 13;
const CELLS: usize = 1 << CELL_BITS;
/// With fewer values, building the table of cells takes longer than it saves.
const MIN_VALUES_FOR_CELLS: usize = 2000;
/// 2⁵². After it is added to a small number, the low bits of the sum are the nearest integer.
const ROUND_TO_INTEGER: f64 = (1_u64 << 52) as f64;

pub(super) trait Float: Copy + Into<f64> + Sync {
    fn narrow(self) -> f32;
}

impl Float for f32 {
    fn narrow(self) -> f32 {
        self
    }
}

impl Float for f64 {
    fn narrow(self) -> f32 {
        self as f32
    }
}

/// Of the finite values.
#[derive(Clone, Copy)]
pub(super) struct Moments {
    pub count: usize,
    pub min: f64,
    pub max: f64,
    pub sum: f64,
    pub sum_squares: f64,
}

impl Moments {
    const EMPTY: Self =
        Self { count: 0, min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0, sum_squares: 0.0 };

    pub fn of<T: Float>(values: &[T]) -> Self {
        let of_block = |block: &[T]| {
            Self::of_finite(block).unwrap_or_else(|| {
                let finite = block.iter().map(|&x| x.into()).filter(|x: &f64| x.is_finite());
                finite.map(Self::of_one).fold(Self::EMPTY, Self::merge)
            })
        };
        values.chunks(BLOCK).map(of_block).fold(Self::EMPTY, Self::merge)
    }

    /// `None` if a value is not finite, or the values do not fill the lanes.
    fn of_finite<T: Float>(block: &[T]) -> Option<Self> {
        let (groups, []) = block.as_chunks::<LANES>() else { return None };
        let (mut min, mut max) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
        for group in groups {
            for lane in 0..LANES {
                let x: f64 = group[lane].into();
                min[lane] = if min[lane] < x { min[lane] } else { x };
                max[lane] = if max[lane] > x { max[lane] } else { x };
            }
        }
        let (mut sum, mut squares) = ([0.0; LANES], [0.0; LANES]);
        for group in groups {
            for lane in 0..LANES {
                let x: f64 = group[lane].into();
                sum[lane] += x;
                squares[lane] += x * x;
            }
        }
        let moments = Self {
            count: block.len(),
            min: min.into_iter().fold(f64::INFINITY, f64::min),
            max: max.into_iter().fold(f64::NEG_INFINITY, f64::max),
            sum: sum.iter().sum(),
            sum_squares: squares.iter().sum(),
        };
        moments.sum.is_finite().then_some(moments)
    }

    fn of_one(x: f64) -> Self {
        Self { count: 1, min: x, max: x, sum: x, sum_squares: x * x }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum: self.sum + other.sum,
            sum_squares: self.sum_squares + other.sum_squares,
        }
    }
}

/// The number of values in each bucket. There are at least two `edges`, in ascending order. Values
/// outside them, and NaN, are not counted.
pub(super) fn count<T: Float>(values: &[T], edges: &[f64]) -> Vec<u64> {
    let (last, inner) = edges.split_last().expect("there are edges");
    // No value reaches NaN.
    let bounds: Vec<f64> = inner.iter().copied().chain([last.next_up(), f64::NAN]).collect();
    let (low, buckets) = (edges[0], inner.len() as f64);
    let scale = buckets / (last - low);
    let is_in_place =
        |(index, edge): (usize, &f64)| ((edge - low) * scale - index as f64).abs() < 0.25;

    if edges.iter().enumerate().all(is_in_place) {
        tally(values, &bounds, |x| {
            let place = (x.into() - low) * scale;
            // These comparisons turn NaN into 0.
            let place = if place > 0.0 { place } else { 0.0 };
            let place = if place < buckets { place } else { buckets };
            (place + ROUND_TO_INTEGER).to_bits() as u32
        })
    } else if let Some(below) = bounds_below_cells(&bounds[..edges.len()], values.len()) {
        tally(values, &bounds, |x| below[cell(x.narrow())].into())
    } else {
        tally(values, &bounds, |x| bounds.partition_point(|&bound| bound <= x.into()) as u32)
    }
}

/// `neighbour` gives the index of either of the two bounds that a value lies between.
fn tally<T: Float>(values: &[T], bounds: &[f64], neighbour: impl Fn(T) -> u32) -> Vec<u64> {
    // For each bound, how many of its neighbours are below it and how many reach it. There are two
    // sets, or equal values in a row, such as the zeros after a ReLU, would wait for one counter.
    let mut sides: Vec<_> = bounds.iter().map(|&bound| (bound, [[0_u64; 2]; 2])).collect();
    let mut add = |x: T, index: u32, set: usize| {
        let (bound, counts) = &mut sides[index as usize];
        counts[set][usize::from(x.into() >= *bound)] += 1;
    };
    let (groups, rest) = values.as_chunks::<LANES>();
    for group in groups {
        let indices = group.map(&neighbour);
        (0..LANES).for_each(|lane| add(group[lane], indices[lane], lane % 2));
    }
    rest.iter().for_each(|&x| add(x, neighbour(x), 0));
    let on_side =
        |index: usize, side: usize| sides[index].1.iter().map(|set| set[side]).sum::<u64>();
    (0..bounds.len() - 2).map(|left| on_side(left, 1) + on_side(left + 1, 0)).collect()
}

/// For each cell, how many bounds lie in lower cells. It is `None` unless each cell has at most one
/// bound, as with edges that grow by a tenth each.
fn bounds_below_cells(bounds: &[f64], values: usize) -> Option<Box<[u16; CELLS]>> {
    if values < MIN_VALUES_FOR_CELLS || !bounds.iter().all(|bound| bound.narrow().is_finite()) {
        return None;
    }
    let mut cells = bounds.iter().map(|bound| cell(bound.narrow())).peekable();
    let (mut below, mut seen) = (Box::new([0; CELLS]), 0);
    let ascending = iter::chain((CELLS / 2..CELLS).rev(), 0..CELLS / 2);
    for cell in ascending {
        below[cell] = seen;
        seen += u16::from(cells.next_if_eq(&cell).is_some());
    }
    cells.peek().is_none().then_some(below)
}

fn cell(x: f32) -> usize {
    // The addition turns -0 into 0.
    ((x + 0.0).to_bits() >> (32 - CELL_BITS)) as usize
}
