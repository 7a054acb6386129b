//! Python's `x[1, ..., ::2]`.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use super::{failed, node};
use crate::error::require;
use crate::op::{Layout, Masks};
use crate::{Result, Tensor};

/// One entry of [`Tensor::at`]. Integers and ranges convert to this type. Negative positions count
/// from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Index {
    /// One position. The axis is removed.
    At(i64),
    /// Python's `start:end:step`.
    Slice(Option<i64>, Option<i64>, i64),
    /// A new axis of size 1.
    NewAxis,
    /// All the axes that the other entries do not index, like Python's `...`.
    Ellipsis,
}

/// The entries of [`Tensor::at`]: `x.at(s![1, .., 2..])` is Python's `x[1, :, 2:]`.
///
/// ```
/// use scopeboard_core::{Index, Session, constant, s};
///
/// let x = constant([[1, 2, 3], [4, 5, 6]]);
/// let session = Session::new();
/// assert_eq!(session.run(x.at(s![-1, 1..]))?, [5, 6]);
/// assert_eq!(session.run(x.at(s![0, Index::Slice(None, None, -2)]))?, [3, 1]);
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    ($($entry:expr),* $(,)?) => {{
        #[allow(clippy::reversed_empty_ranges)]
        let entries = [$($crate::Index::from($entry)),*];
        entries
    }};
}

macro_rules! indices {
    ($($int:ty),*) => {$(
        impl From<$int> for Index {
            fn from(position: $int) -> Self {
                Self::At(position as i64)
            }
        }

        impl From<Range<$int>> for Index {
            fn from(range: Range<$int>) -> Self {
                Self::Slice(Some(range.start as i64), Some(range.end as i64), 1)
            }
        }

        impl From<RangeFrom<$int>> for Index {
            fn from(range: RangeFrom<$int>) -> Self {
                Self::Slice(Some(range.start as i64), None, 1)
            }
        }

        impl From<RangeTo<$int>> for Index {
            fn from(range: RangeTo<$int>) -> Self {
                Self::Slice(None, Some(range.end as i64), 1)
            }
        }
    )*};
}

indices!(i32, i64, usize);

impl From<RangeFull> for Index {
    fn from(_: RangeFull) -> Self {
        Self::Slice(None, None, 1)
    }
}

impl Tensor {
    /// Indexes and slices the leading axes. Write the entries with [`s!`](crate::s).
    #[track_caller]
    pub fn at(&self, entries: impl AsRef<[Index]>) -> Tensor {
        match encode_slice(entries.as_ref()) {
            Ok((masks, [begin, end, steps])) => {
                node!("strided_slice": Layout::StridedSlice(masks), self, begin, end, steps)
            }
            Err(error) => failed(self.graph(), error),
        }
    }
}

/// The masks of a StridedSlice, and its beginnings, ends and steps.
pub(crate) fn encode_slice(entries: &[Index]) -> Result<(Masks, [Vec<i32>; 3])> {
    require!(
        entries.len() <= Masks::MAX_ENTRIES,
        "a slice has at most {} entries",
        Masks::MAX_ENTRIES
    );
    let mut masks = Masks::default();
    let mut bounds: [Vec<i32>; 3] = Default::default();
    for (position, &entry) in entries.iter().enumerate() {
        let bit = |set: bool| i64::from(set) << position;
        masks.ellipsis |= bit(entry == Index::Ellipsis);
        masks.new_axis |= bit(entry == Index::NewAxis);
        masks.shrink |= bit(matches!(entry, Index::At(_)));
        masks.begin |= bit(matches!(entry, Index::Slice(None, _, _)));
        masks.end |= bit(matches!(entry, Index::Slice(_, None, _)));
        let numbers = match entry {
            Index::At(position) => [position, position.saturating_add(1), 1],
            Index::Slice(start, end, step) => [start.unwrap_or(0), end.unwrap_or(0), step],
            Index::NewAxis | Index::Ellipsis => [0, 0, 1],
        };
        // The size of every axis fits an int32, so clamping selects the same elements.
        for (list, number) in bounds.iter_mut().zip(numbers) {
            list.push(number.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
        }
    }
    Ok((masks, bounds))
}
