//! Strided views, which implement all copying of elements, for every dtype.

use std::iter;

use smallvec::{SmallVec, smallvec};

use super::Workspace;
use crate::array::with_any;
use crate::{Array, Result};

/// The number of elements that one task copies or combines: enough to amortise a call, and few
/// enough to fit the L1 cache.
pub(super) const BLOCK: usize = 4096;

/// A strided view of a buffer, in row-major order.
#[derive(Clone, PartialEq)]
pub(crate) struct View {
    pub offset: isize,
    pub axes: SmallVec<[Axis; 4]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Axis {
    pub len: usize,
    pub stride: isize,
}

impl View {
    /// All of an array with these sizes.
    pub(super) fn of(sizes: &[usize]) -> Self {
        let mut axes: SmallVec<[_; 4]> = sizes.iter().map(|&len| Axis { len, stride: 1 }).collect();
        for axis in (1..axes.len()).rev() {
            axes[axis - 1].stride = axes[axis].stride * axes[axis].len as isize;
        }
        Self { offset: 0, axes }
    }

    /// An array of sizes `from`, broadcast to `to`.
    pub(crate) fn broadcast(from: &[usize], to: &[usize]) -> Self {
        let own = iter::repeat_n(Axis { len: 1, stride: 0 }, to.len() - from.len())
            .chain(Self::of(from).axes);
        let stretch = |(axis, &len): (Axis, _)| Axis {
            len,
            stride: if axis.len == 1 { 0 } else { axis.stride },
        };
        Self { offset: 0, axes: own.zip(to).map(stretch).collect() }.simplified()
    }

    /// Keeps `len` elements of one axis, `step` apart, from `start`.
    pub(super) fn narrow(&mut self, axis: usize, start: isize, len: usize, step: isize) {
        let stride = self.axes[axis].stride;
        self.offset += start * stride;
        self.axes[axis] = Axis { len, stride: stride * step };
    }

    /// The same view with as few axes as possible, but at least one.
    pub(crate) fn simplified(&self) -> Self {
        let mut axes: SmallVec<[Axis; 4]> = smallvec![Axis { len: 1, stride: 1 }];
        for &axis in self.axes.iter().filter(|axis| axis.len != 1) {
            let last = axes.len() - 1;
            if axes[last].len == 1 || axes[last].stride == axis.stride * axis.len as isize {
                axes[last] = Axis { len: axes[last].len * axis.len, stride: axis.stride };
            } else {
                axes.push(axis);
            }
        }
        Self { offset: self.offset, axes }
    }

    /// Whether a simplified view has all `len` elements of its buffer, in order.
    pub(crate) fn is_whole(&self, len: usize) -> bool {
        self.axes[..] == [Axis { len, stride: 1 }]
    }

    /// Splits `count` elements of a simplified view, from `start`, into runs along the last axis.
    /// Each run is given as its range among those elements, its first offset, and its stride.
    #[inline]
    fn runs(
        &self,
        start: usize,
        count: usize,
        mut visit: impl FnMut(std::ops::Range<usize>, isize, isize),
    ) {
        let Some((inner, outer)) = self.axes.split_last().filter(|_| count > 0) else { return };
        let (mut row, mut column, mut offset) = (start / inner.len, start % inner.len, self.offset);
        let mut position: SmallVec<[usize; 4]> = smallvec![0; outer.len()];
        for (index, axis) in iter::zip(&mut position, outer).rev() {
            (row, *index) = (row / axis.len, row % axis.len);
            offset += *index as isize * axis.stride;
        }
        let mut done = 0;
        while done < count {
            let len = (inner.len - column).min(count - done);
            visit(done..done + len, offset + column as isize * inner.stride, inner.stride);
            (done, column) = (done + len, 0);
            for (index, axis) in iter::zip(&mut position, outer).rev() {
                (*index, offset) = (*index + 1, offset + axis.stride);
                if *index < axis.len {
                    break;
                }
                (*index, offset) = (0, offset - axis.len as isize * axis.stride);
            }
        }
    }

    /// The buffer offset of element `step` of a simplified view.
    pub(super) fn offset_at(&self, step: usize) -> usize {
        let mut found = 0;
        self.runs(step, 1, |_, offset, _| found = offset as usize);
        found
    }

    /// The buffer offset of each element.
    pub(super) fn offsets(&self) -> Vec<usize> {
        let count = self.axes.iter().map(|axis| axis.len).product();
        let mut offsets = Vec::with_capacity(count);
        self.simplified().runs(0, count, |run, offset, stride| {
            offsets.extend((0..run.len() as isize).map(|step| (offset + step * stride) as usize));
        });
        offsets
    }

    /// Fills `into` with the elements of a simplified view of `source`, starting at element
    /// `start`.
    pub(super) fn read<T: Clone>(&self, source: &[T], start: usize, into: &mut [T]) {
        // A short row that repeats, as a bias does, is read once and then doubled.
        let mut done = match self.axes[..] {
            [Axis { stride: 0, .. }, row] => row.len.min(into.len()),
            _ => into.len(),
        };
        self.runs(start, done, |run, offset, stride| match (stride, &mut into[run]) {
            (0, run) => run.fill(source[offset as usize].clone()),
            (1, run) => run.clone_from_slice(&source[offset as usize..][..run.len()]),
            (_, run) => {
                for (step, element) in (0..).zip(run) {
                    element.clone_from(&source[(offset + step * stride) as usize]);
                }
            }
        });
        while done < into.len() {
            let (filled, rest) = into.split_at_mut(done);
            let len = done.min(rest.len());
            rest[..len].clone_from_slice(&filled[..len]);
            done += len;
        }
    }

    /// Copies the elements of this view of `source` into an array of `sizes`.
    pub(super) fn gather(
        &self,
        source: &Array,
        sizes: &[usize],
        workspace: &mut Workspace,
    ) -> Result<Array> {
        let view = self.simplified();
        if view.is_whole(source.len()) {
            return Ok(source.reshaped(sizes));
        }
        let mut output = workspace.array(source.dtype(), sizes)?;
        with_any!(source.dtype(), T => {
            let read = |start, block: &mut [T]| view.read(source.values(), start, block);
            workspace.threads.chunks(output.values_mut(), BLOCK, 1, &read);
        });
        Ok(output)
    }

    /// Copies all of `source` into this view of `target`.
    pub(super) fn scatter(&self, source: &Array, target: &mut Array) {
        with_any!(source.dtype(), T => self.simplified().write::<T>(source.values(), target.values_mut()));
    }

    fn write<T: Clone>(&self, source: &[T], target: &mut [T]) {
        self.runs(0, source.len(), |run, offset, stride| match (stride, &source[run]) {
            (1, run) => target[offset as usize..][..run.len()].clone_from_slice(run),
            (_, run) => {
                for (step, element) in (0..).zip(run) {
                    target[(offset + step * stride) as usize].clone_from(element);
                }
            }
        });
    }
}

/// `array`, broadcast to `sizes`.
pub(super) fn broadcast(
    array: &Array,
    sizes: &[usize],
    workspace: &mut Workspace,
) -> Result<Array> {
    View::broadcast(array.shape(), sizes).gather(array, sizes, workspace)
}
