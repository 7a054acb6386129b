//! Keeps the large buffers that one node is done with, for the next that needs one.

use std::collections::VecDeque;

use super::Threads;
use crate::array::{Buffer, Stored, allocate, with_any};
use crate::{Array, DType, Result};

/// The allocator is quick enough for fewer elements. For more, it asks the kernel for new pages.
const SMALLEST_KEPT: usize = 4096;
const MOST_KEPT: usize = 32;

#[derive(Default)]
pub(crate) struct Workspace {
    pub threads: Threads,
    /// Oldest first.
    spare: VecDeque<Buffer>,
    /// How many of those were there before this run.
    stale: usize,
}

impl Workspace {
    /// `len` arbitrary elements.
    pub(super) fn take<T: Stored>(&mut self, len: usize) -> Result<Vec<T>> {
        let fits = |buffer: &Buffer| buffer.len() == len && buffer.dtype() == T::DTYPE;
        let found = (len >= SMALLEST_KEPT).then(|| self.spare.iter().rposition(fits)).flatten();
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

    pub(crate) fn recycle(&mut self, array: Array) {
        if array.len() >= SMALLEST_KEPT
            && let Some(buffer) = array.into_unshared_buffer()
        {
            if self.spare.len() == MOST_KEPT {
                self.remove(0);
            }
            self.spare.push_back(buffer);
        }
    }

    /// Frees the buffers that a whole run had no use for.
    pub(crate) fn end_run(&mut self) {
        self.spare.drain(..self.stale);
        self.stale = self.spare.len();
    }

    fn remove(&mut self, position: usize) -> Option<Buffer> {
        self.stale -= usize::from(position < self.stale);
        self.spare.remove(position)
    }
}
