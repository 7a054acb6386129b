//! The GPU back end, on wgpu.
//!
//! A kernel is WGSL source whose sizes are parameters, so it is compiled once for all shapes. Calls
//! only record work: the host waits for the GPU when it needs a value. Every element on the device
//! has 32 bits, and a boolean is the float 0 or 1. Indices are checked on the host.

mod adapter;
mod kernels;
mod memory;
mod queue;
mod shader;
#[cfg(test)]
mod tests;
mod transfer;

use std::sync::Arc;

use adapter::Adapter;
pub(crate) use memory::Memory;
use memory::Pool;
use queue::Queue;
use transfer::Transfers;

use crate::array::Storage;
use crate::{Array, DType, Result};

/// One session's use of the GPU.
pub(crate) struct Gpu {
    adapter: Arc<Adapter>,
    pool: Pool,
    queue: Queue,
    transfers: Transfers,
}

impl Gpu {
    pub(crate) fn open() -> Result<Self> {
        Self::on(Adapter::shared()?)
    }

    fn on(adapter: Arc<Adapter>) -> Result<Self> {
        let queue = Queue::new(&adapter)?;
        Ok(Self { adapter, pool: Pool::default(), queue, transfers: Transfers::default() })
    }

    pub(crate) fn description(&self) -> String {
        self.adapter.description()
    }

    pub(crate) fn end_run(&mut self) -> Result<()> {
        self.transfers.end_run();
        self.queue.submit(&[])?;
        if self.pool.end_run() {
            self.queue.release_buffers();
        }
        Ok(())
    }

    /// An array of arbitrary elements, for a kernel to write.
    fn array(&mut self, dtype: DType, sizes: &[usize]) -> Result<Array> {
        self.allocate(dtype, sizes, None)
    }

    /// With `unused_since`, no work of that batch uses the array's memory.
    fn allocate(
        &mut self,
        dtype: DType,
        sizes: &[usize],
        unused_since: Option<u64>,
    ) -> Result<Array> {
        let len = sizes.iter().product();
        let memory = self.pool.take(&self.adapter, dtype, len, unused_since).or_else(|_| {
            self.queue.submit(&[])?;
            self.pool.clear();
            self.queue.release_buffers();
            self.queue.wait()?;
            self.pool.take(&self.adapter, dtype, len, unused_since)
        })?;
        Ok(Array::stored(sizes, Storage::Gpu(Arc::new(memory))))
    }
}
