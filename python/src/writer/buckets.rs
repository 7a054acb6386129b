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

pub(super) trait Float: Copy + Into<f64> + PartialOrd + Sync {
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
        let (mut min, mut max) = (*groups.first()?, *groups.first()?);
        for group in groups {
            for lane in 0..LANES {
                min[lane] = if group[lane] < min[lane] { group[lane] } else { min[lane] };
                max[lane] = if group[lane] > max[lane] { group[lane] } else { max[lane] };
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
            min: min.map(T::into).into_iter().fold(f64::INFINITY, f64::min),
            max: max.map(T::into).into_iter().fold(f64::NEG_INFINITY, f64::max),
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
    // A value's slot is the number of these bounds that it reaches. No value reaches NaN.
    let (last, inner) = edges.split_last().expect("there are edges");
    let bounds: Vec<f64> = inner.iter().copied().chain([last.next_up(), f64::NAN]).collect();
    let search = |x: f64| bounds.partition_point(|&bound| bound <= x);
    let slots = bounds.len();

    if is_even(edges) {
        let (low, scale) = (edges[0], inner.len() as f64 / (last - edges[0]));
        tally(values, slots, |x| {
            let x = x.into();
            let guess = ((x - low) * scale).min(inner.len() as f64 - 1.0) as u32 as usize;
            if bounds[guess] <= x && x < bounds[guess + 1] { guess + 1 } else { search(x) }
        })
    } else if let Some(below) = bounds_below_cells(&bounds[..edges.len()], values.len()) {
        tally(values, slots, |x| {
            let slot = usize::from(below[cell(x.narrow())]);
            slot + usize::from(x.into() >= bounds[slot])
        })
    } else {
        tally(values, slots, |x| search(x.into()))
    }
}

/// Counts by slot, and drops the two slots outside the edges.
fn tally<T: Float>(values: &[T], slots: usize, slot_of: impl Fn(T) -> usize) -> Vec<u64> {
    // Equal values in a row, such as the zeros after a ReLU, would all wait for one counter.
    let mut counts = vec![[0_u64; 4]; slots];
    let (groups, rest) = values.as_chunks::<4>();
    for group in groups {
        (0..4).for_each(|lane| counts[slot_of(group[lane])][lane] += 1);
    }
    rest.iter().for_each(|&x| counts[slot_of(x)][0] += 1);
    counts[1..slots - 1].iter().map(|lanes| lanes.iter().sum()).collect()
}

fn is_even(edges: &[f64]) -> bool {
    let width = (edges[edges.len() - 1] - edges[0]) / (edges.len() - 1) as f64;
    edges.windows(2).all(|pair| (pair[1] - pair[0] - width).abs() < width / 100.0)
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
