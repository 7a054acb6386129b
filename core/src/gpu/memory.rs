//! Buffers on the GPU, and the pool that they return to.

use std::collections::{BTreeMap, HashMap};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wgpu::BufferUsages;

use super::Adapter;
use crate::array::Storage;
use crate::{Array, DType, ErrorKind, Result};

/// A spare buffer is freed once this many runs have not used it.
const MAX_IDLE_RUNS: u64 = 8;
const MIN_BYTES: u64 = 256;

/// The elements of an array on the GPU.
pub(crate) struct Memory {
    pub dtype: DType,
    pub len: usize,
    pub(super) buffer: wgpu::Buffer,
    /// Identifies the buffer in its pool.
    pub(super) id: u64,
    /// The last batch of work that uses the buffer.
    batch: AtomicU64,
    /// The elements, if they were downloaded and have not changed since.
    copy: Mutex<Option<Array>>,
    spares: Arc<Mutex<Spares>>,
}

// `Array` has these traits in a build without a GPU, and an array that a program holds is on the host.
impl RefUnwindSafe for Memory {}
impl UnwindSafe for Memory {}

struct Spare {
    buffer: wgpu::Buffer,
    batch: u64,
    run: u64,
}

#[derive(Default)]
struct Spares {
    /// By size, then by id. Taking the lowest id gives each step of a run the same buffers as in
    /// the run before, so its bindings can be used again.
    by_size: HashMap<u64, BTreeMap<u64, Spare>>,
    run: u64,
}

#[derive(Default)]
pub(super) struct Pool {
    spares: Arc<Mutex<Spares>>,
    made: u64,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Memory {
    pub(super) fn of(array: &Array) -> &Self {
        let Storage::Gpu(memory) = array.storage() else {
            unreachable!("an array is uploaded before the GPU uses it")
        };
        memory
    }

    pub(super) fn mark_used(&self, batch: u64, is_written: bool) {
        self.batch.store(batch, Ordering::Relaxed);
        if is_written {
            *self.host_copy() = None;
        }
    }

    pub(super) fn host_copy(&self) -> MutexGuard<'_, Option<Array>> {
        lock(&self.copy)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let mut spares = lock(&self.spares);
        let spare =
            Spare { buffer: self.buffer.clone(), batch: *self.batch.get_mut(), run: spares.run };
        spares.by_size.entry(self.buffer.size()).or_default().insert(self.id, spare);
    }
}

impl Pool {
    pub(super) fn take(
        &mut self,
        adapter: &Adapter,
        dtype: DType,
        len: usize,
        unused_since: Option<u64>,
    ) -> Result<Memory> {
        let limits = &adapter.limits;
        let limit = limits.max_buffer_size.min(limits.max_storage_buffer_binding_size) / 4 * 4;
        let needed = 4 * len as u64;
        if needed > limit {
            let name = &adapter.info.name;
            let what = format!("a tensor needs {needed} bytes, and {name} allows {limit} for one");
            return Err(ErrorKind::GpuMemory(what).into());
        }
        // With eight sizes for each power of two, tensors of nearly the same size share buffers.
        let size = needed.max(MIN_BYTES);
        let size = size.next_multiple_of(size.next_power_of_two() / 16).min(limit);
        let spare = lock(&self.spares).by_size.get_mut(&size).and_then(|spares| {
            let is_free = |spare: &Spare| unused_since.is_none_or(|batch| spare.batch < batch);
            let id = *spares.iter().find(|(_, spare)| is_free(spare))?.0;
            spares.remove_entry(&id)
        });
        let (id, buffer, batch) = match spare {
            Some((id, spare)) => (id, spare.buffer, spare.batch),
            None => {
                let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
                self.made += 1;
                (self.made, adapter.buffer(size, usage)?, 0)
            }
        };
        let (batch, spares) = (batch.into(), Arc::clone(&self.spares));
        Ok(Memory { dtype, len, buffer, id, batch, copy: Mutex::default(), spares })
    }

    pub(super) fn clear(&mut self) {
        lock(&self.spares).by_size.clear();
    }

    /// Frees the buffers that have long been idle, and returns whether there were any.
    pub(super) fn end_run(&mut self) -> bool {
        let (Spares { by_size, run }, mut freed) = (&mut *lock(&self.spares), false);
        *run += 1;
        by_size.retain(|_, spares| {
            let before = spares.len();
            spares.retain(|_, spare| *run - spare.run <= MAX_IDLE_RUNS);
            freed |= spares.len() < before;
            !spares.is_empty()
        });
        freed
    }
}
