//! A pool of large buffers, which later nodes reuse.

use std::collections::VecDeque;

use super::Threads;
use crate::array::{Buffer, Stored, allocate, with_any};
use crate::{Array, DType, Result};

/// For smaller buffers the allocator is fast enough. For larger buffers it requests new pages from
/// the operating system.
const MIN_POOLED_ELEMENTS: usize = 4096;
/// A backward pass frees a buffer for each op of the forward pass, and the next run needs them all.
const MAX_POOLED_BUFFERS: usize = 512;

#[derive(Default)]
pub(crate) struct Workspace {
    pub threads: Threads,
    /// Oldest first.
    spare: VecDeque<Buffer>,
    /// How many of the spare buffers are from before this run.
    stale: usize,
}

impl Workspace {
    /// `len` arbitrary elements.
    pub(super) fn take<T: Stored>(&mut self, len: usize) -> Result<Vec<T>> {
        let fits = |buffer: &Buffer| buffer.len() == len && buffer.dtype() == T::DTYPE;
        let found =
            (len >= MIN_POOLED_ELEMENTS).then(|| self.spare.iter().rposition(fits)).flatten();
        match found.and_then(|position| self.remove(position)).as_mut().and_then(T::view_mut) {
            Some(values) => Ok(std::mem::take(values)),
            None => allocate(len),
        }
    }

    /// An array of arbitrary elements.
    pub(super) fn array(&mut self, dtype: DType, sizes: &[usize]) -> Result<Array> {
        with_any!(dtype, T => Ok(Array::from_parts(sizes, self.take::<T>(sizes.iter().product())?)))
    }

    pub(super) fn zeros(&mut self, dtype: DType, sizes: &[usize]) -> Result<Array> {
        let mut array = self.array(dtype, sizes)?;
        with_any!(dtype, T => array.values_mut().fill(T::default()));
        Ok(array)
    }

    #[inline]
    pub(crate) fn recycle(&mut self, array: Array) {
        if array.len() >= MIN_POOLED_ELEMENTS
            && let Some(buffer) = array.into_unshared_buffer()
        {
            if self.spare.len() == MAX_POOLED_BUFFERS {
                self.remove(0);
            }
            self.spare.push_back(buffer);
        }
    }

    /// Frees the buffers that were not used during the whole run.
    pub(crate) fn end_run(&mut self) {
        self.spare.drain(..self.stale);
        self.stale = self.spare.len();
    }

    fn remove(&mut self, position: usize) -> Option<Buffer> {
        self.stale -= usize::from(position < self.stale);
        self.spare.remove(position)
    }
}
