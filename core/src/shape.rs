//! Static shapes, and the rules for axes and broadcasting that every op shares.

use std::{fmt, iter};

use smallvec::{SmallVec, smallvec};

use crate::error::{invalid, require};
use crate::{Error, ErrorKind, Result};

/// A size that is not known until the graph runs: `placeholder(DType::F32, [ANY, 784])`.
///
/// As a tensor value it is -1, so it also marks the size that [`reshape`](crate::Tensor::reshape)
/// infers.
pub const ANY: usize = usize::MAX;

/// The maximum number of elements in one tensor, chosen so that a product of two sizes never
/// overflows.
pub(crate) const MAX_ELEMENTS: usize = i32::MAX as usize;
pub(crate) const MAX_RANK: usize = 254;

pub(crate) type Dim = Option<usize>;
pub(crate) type Dims = SmallVec<[Dim; 4]>;
/// The shape of an actual value.
pub(crate) type Sizes = SmallVec<[usize; 4]>;

/// The static shape of a tensor, which is known before the tensor is computed. The rank, or any of
/// the sizes, may be unknown.
///
/// ```
/// use scopeboard_core::{ANY, Shape};
///
/// assert_eq!(Shape::from([ANY, 3]).to_string(), "(?, 3)");
/// assert_eq!(Shape::from(()).rank(), Some(0));
/// assert_eq!(Shape::UNKNOWN.rank(), None);
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape(Option<Dims>);

impl Shape {
    /// A shape of any rank.
    pub const UNKNOWN: Self = Self(None);

    /// The number of axes, if known.
    pub fn rank(&self) -> Option<usize> {
        self.dims().map(<[_]>::len)
    }

    /// The size of each axis, if the rank is known.
    pub fn dims(&self) -> Option<&[Option<usize>]> {
        self.0.as_deref()
    }

    /// The size of one axis, if it exists and is known. Axis -1 is the last.
    pub fn dim(&self, axis: i64) -> Option<usize> {
        let dims = self.dims()?;
        dims[axis_index(axis, dims.len()).ok()?]
    }

    pub(crate) fn new(dims: impl IntoIterator<Item = Dim>) -> Self {
        Self(Some(dims.into_iter().collect()))
    }

    pub(crate) fn scalar() -> Self {
        Self(Some(Dims::new()))
    }

    pub(crate) fn of_rank(rank: Option<usize>) -> Self {
        Self(rank.map(|rank| smallvec![None; rank]))
    }

    /// Every size, if all are known.
    pub(crate) fn sizes(&self) -> Option<Sizes> {
        self.dims()?.iter().copied().collect()
    }

    pub(crate) fn elements(&self) -> Option<usize> {
        self.dims()?.iter().try_fold(1usize, |count, dim| count.checked_mul((*dim)?))
    }

    /// Rejects a shape that exceeds the limits. Empty axes count as 1, since kernels still loop
    /// over the other axes.
    pub(crate) fn check_limits(&self) -> Result<()> {
        let dims = self.dims().unwrap_or_default();
        let count = dims.iter().flatten().fold(1usize, |n, &size| n.saturating_mul(size.max(1)));
        if dims.len() > MAX_RANK {
            return Err(ErrorKind::TooLarge(format!("a rank of over {MAX_RANK}")).into());
        }
        if count > MAX_ELEMENTS {
            let what = format!("shape {self} has over {MAX_ELEMENTS} elements");
            return Err(ErrorKind::TooLarge(what).into());
        }
        Ok(())
    }

    /// The dimensions of the argument `what`, which must have this rank.
    pub(crate) fn with_rank<const RANK: usize>(&self, what: &str) -> Result<[Dim; RANK]> {
        let Some(dims) = self.dims() else { return Ok([None; RANK]) };
        dims.try_into().map_err(|_| invalid!("{what} must have rank {RANK}, but has shape {self}"))
    }

    pub(crate) fn with_rank_at_least(&self, rank: usize, what: &str) -> Result<Option<&[Dim]>> {
        let fits = self.rank().is_none_or(|actual| actual >= rank);
        require!(fits, "{what} must have rank {rank} or more, but has shape {self}");
        Ok(self.dims())
    }

    /// The most specific shape that is compatible with both shapes. An error if they conflict.
    pub(crate) fn merge(&self, other: &Self, rule: &'static str) -> Result<Self> {
        let (Some(left), Some(right)) = (self.dims(), other.dims()) else {
            return Ok(if self.0.is_some() { self } else { other }.clone());
        };
        let dims: Option<Dims> = iter::zip(left, right).map(|(&a, &b)| merge_dim(a, b)).collect();
        let dims = dims.filter(|_| left.len() == right.len());
        dims.map(|dims| Self(Some(dims))).ok_or_else(|| Error::mismatch(rule, self, other))
    }

    /// The most specific shape that includes both shapes.
    pub(crate) fn either(&self, other: &Self) -> Self {
        match (self.dims(), other.dims()) {
            (Some(left), Some(right)) if left.len() == right.len() => {
                Self::new(iter::zip(left, right).map(|(a, b)| a.filter(|_| a == b)))
            }
            _ => Self::UNKNOWN,
        }
    }

    pub(crate) fn admits(&self, sizes: &[usize]) -> bool {
        self.dims().is_none_or(|dims| {
            dims.len() == sizes.len()
                && iter::zip(dims, sizes).all(|(dim, &size)| dim.is_none_or(|dim| dim == size))
        })
    }

    /// NumPy broadcasting: aligns the trailing axes, and expands size 1 on either side.
    pub(crate) fn broadcast(&self, other: &Self) -> Result<Self> {
        let (Some(left), Some(right)) = (self.dims(), other.dims()) else {
            return Ok(Self::UNKNOWN);
        };
        let rank = left.len().max(right.len());
        let dims = iter::zip(padded(left, rank), padded(right, rank)).map(|pair| match pair {
            (Some(1), dim) | (dim, Some(1)) => Some(dim),
            (a, b) => merge_dim(a, b),
        });
        let dims = dims.collect::<Option<Dims>>();
        dims.map(|dims| Self(Some(dims)))
            .ok_or_else(|| Error::mismatch("cannot broadcast", self, other))
    }
}

/// `dims`, with leading axes of size 1 added up to `rank`.
pub(crate) fn padded(dims: &[Dim], rank: usize) -> impl Iterator<Item = Dim> {
    iter::repeat_n(Some(1), rank.saturating_sub(dims.len())).chain(dims.iter().copied())
}

/// The size that is compatible with both sizes, or `None` if they conflict.
pub(crate) fn merge_dim(a: Dim, b: Dim) -> Option<Dim> {
    match (a, b) {
        (Some(a), Some(b)) if a != b => None,
        _ => Some(a.or(b)),
    }
}

/// The position of `axis`, which counts from the end if negative.
pub(crate) fn axis_index(axis: i64, rank: usize) -> Result<usize> {
    let index = if axis < 0 { axis + rank as i64 } else { axis };
    require!((0..rank as i64).contains(&index), "axis {axis} is out of range for rank {rank}");
    Ok(index as usize)
}

/// Validates a size that a graph gave as an integer.
pub(crate) fn size_from(value: i64) -> Result<usize> {
    require!(value >= 0, "a size must not be negative, but is {value}");
    if value as u64 > MAX_ELEMENTS as u64 {
        return Err(ErrorKind::TooLarge(format!("the size {value} is over {MAX_ELEMENTS}")).into());
    }
    Ok(value as usize)
}

impl From<&[usize]> for Shape {
    fn from(sizes: &[usize]) -> Self {
        Self::new(sizes.iter().map(|&size| (size != ANY).then_some(size)))
    }
}

impl<const RANK: usize> From<[usize; RANK]> for Shape {
    fn from(sizes: [usize; RANK]) -> Self {
        Self::from(&sizes[..])
    }
}

impl From<Vec<usize>> for Shape {
    fn from(sizes: Vec<usize>) -> Self {
        Self::from(&sizes[..])
    }
}

/// The shape of a scalar.
impl From<()> for Shape {
    fn from((): ()) -> Self {
        Self::scalar()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(dims) = self.dims() else { return f.write_str("<unknown>") };
        let sizes: Vec<_> =
            dims.iter().map(|dim| dim.map_or("?".into(), |n| n.to_string())).collect();
        write!(f, "({}{})", sizes.join(", "), if dims.len() == 1 { "," } else { "" })
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(dims) = self.dims() else { return f.write_str("TensorShape(None)") };
        let describe =
            |dim: &Dim| dim.map_or("Dimension(None)".into(), |n| format!("Dimension({n})"));
        write!(f, "TensorShape([{}])", dims.iter().map(describe).collect::<Vec<_>>().join(", "))
    }
}
