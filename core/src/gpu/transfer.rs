//! Copies arrays between the host and the GPU.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::{iter, mem};

use wgpu::BufferUsages;

use super::adapter::unusable;
use super::queue::BufferCopy;
use super::{Gpu, Memory};
use crate::array::{Buffer, Storage, allocate};
use crate::{Array, DType, Result};

/// Arrays are downloaded together up to this size. No larger staging buffer is kept.
const MAX_STAGING_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(super) struct Transfers {
    /// The copies of constants and feeds that this run or the last one used, by host address. The
    /// weak reference reserves the address, and a buffer moves to another before it is changed.
    uploads: [HashMap<usize, (Weak<Buffer>, Array)>; 2],
    staging: Option<wgpu::Buffer>,
}

impl Transfers {
    pub(super) fn end_run(&mut self) {
        let [current, last] = &mut self.uploads;
        *last = mem::take(current);
        last.retain(|_, (original, _)| original.strong_count() > 0);
    }
}

fn bytes(array: &Array) -> u64 {
    4 * array.len() as u64
}

impl Gpu {
    /// An array of floats or booleans, on the GPU.
    pub(crate) fn upload(&mut self, array: &Array) -> Result<Array> {
        let Storage::Host(original) = array.storage() else { return Ok(array.clone()) };
        let ([current, last], address) =
            (&mut self.transfers.uploads, Arc::as_ptr(original).addr());
        current.extend(last.remove_entry(&address));
        if let Some((_, copy)) = current.get(&address) {
            return Ok(copy.reshaped(array.shape()));
        }
        let floats = array.cast(DType::F32)?;
        let copy =
            self.write(array.dtype(), array.shape(), bytemuck::cast_slice(floats.values::<f32>()))?;
        let uploads = &mut self.transfers.uploads[0];
        if uploads.len() == uploads.capacity() {
            // A loop may upload a new array in each iteration.
            uploads.retain(|_, (original, _)| original.strong_count() > 0);
        }
        uploads.insert(address, (Arc::downgrade(original), copy.clone()));
        Ok(copy)
    }

    /// A list of positions, which a kernel reads as `u32`.
    pub(super) fn upload_indices(
        &mut self,
        indices: impl IntoIterator<Item = usize>,
    ) -> Result<Array> {
        let words: Vec<u32> = indices.into_iter().map(|index| index as u32).collect();
        self.write(DType::I32, &[words.len()], bytemuck::cast_slice(&words))
    }

    fn write(&mut self, dtype: DType, sizes: &[usize], bytes: &[u8]) -> Result<Array> {
        let array = self.allocate(dtype, sizes, Some(self.queue.batch))?;
        self.queue.write(Memory::of(&array), bytes);
        Ok(array)
    }

    /// Replaces each array that is on the GPU with a copy on the host.
    pub(crate) fn download(&mut self, arrays: &mut [Array]) -> Result<()> {
        let (mut together, mut total) = (Vec::new(), 0);
        for array in arrays.iter_mut().filter(|array| !array.is_on_host()) {
            let known = Memory::of(array).host_copy().clone();
            if let Some(copy) = known {
                *array = copy.into_shape(array.shape());
                continue;
            }
            if total + bytes(array) > MAX_STAGING_BYTES {
                self.read(&mut mem::take(&mut together), mem::take(&mut total))?;
            }
            total += bytes(array);
            together.push(array);
        }
        self.read(&mut together, total)
    }

    fn read(&mut self, arrays: &mut [&mut Array], total: u64) -> Result<()> {
        if arrays.is_empty() {
            return Ok(());
        }
        let size = total.max(4);
        let staging = match self.transfers.staging.take().filter(|kept| kept.size() >= size) {
            Some(kept) => kept,
            None => self.adapter.buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?,
        };
        let mut end = 0;
        let copies: Vec<_> = (arrays.iter())
            .map(|array| {
                let (offset, bytes) = (end, bytes(array));
                end += bytes;
                BufferCopy { from: &Memory::of(array).buffer, to: &staging, offset, bytes }
            })
            .collect();
        self.queue.submit(&copies)?;
        let (mapped, outcome) = std::sync::mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, ..size, move |result| drop(mapped.send(result)));
        self.queue.wait()?;
        // Another session's thread may be the one that finds the work done.
        outcome.recv().map_err(unusable)?.map_err(unusable)?;
        let view = staging.get_mapped_range(..size).map_err(unusable)?;
        let mut words: &[u32] = bytemuck::cast_slice(&view);
        for array in arrays {
            let copy =
                decode(array, words.split_off(..array.len()).expect("every array was copied"))?;
            *Memory::of(array).host_copy() = Some(copy.clone());
            **array = copy;
        }
        drop(view);
        staging.unmap();
        self.transfers.staging = (size <= MAX_STAGING_BYTES).then_some(staging);
        Ok(())
    }
}

fn decode(array: &Array, words: &[u32]) -> Result<Array> {
    fn each<T: crate::Element>(
        sizes: &[usize],
        words: &[u32],
        value: impl Fn(u32) -> T,
    ) -> Result<Array> {
        let mut values = allocate(words.len())?;
        iter::zip(&mut values, words).for_each(|(target, &word)| *target = value(word));
        Ok(Array::from_parts(sizes, values))
    }
    match array.dtype() {
        DType::Bool => each(array.shape(), words, |word| f32::from_bits(word) != 0.0),
        DType::I32 => each(array.shape(), words, u32::cast_signed),
        _ => each(array.shape(), words, f32::from_bits),
    }
}
