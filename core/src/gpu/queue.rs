//! Records launches of kernels, and submits them in batches.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;
use wgpu::BufferUsages;

use super::adapter::Pipeline;
use super::shader::{Kernel, MAX_PARAMETER_BYTES};
use super::{Adapter, Memory};
use crate::Result;

/// The GPU works on one batch while the host records the next.
const MAX_BATCH_LAUNCHES: usize = 64;
/// The host waits after this many batches, so that it cannot run far ahead.
const MAX_UNFINISHED_BATCHES: u64 = 32;
const MAX_CACHED_BINDINGS: usize = 1 << 14;

pub(super) struct Queue {
    adapter: Arc<Adapter>,
    /// The number of the batch that is being recorded, from 1.
    pub batch: u64,
    finished: u64,
    launches: Vec<Launch>,
    /// wgpu holds a write's bytes until the next submission.
    has_writes: bool,
    /// The parameters of the batch's launches.
    words: Vec<u32>,
    parameters: wgpu::Buffer,
    /// By the pipeline's address and the ids of its buffers.
    bindings: HashMap<SmallVec<[u64; 8]>, wgpu::BindGroup>,
}

struct Launch {
    pipeline: Arc<Pipeline>,
    bindings: wgpu::BindGroup,
    parameters_at: u32,
    groups: u32,
}

/// A copy of the first `bytes` of a buffer to an offset in another.
pub(super) struct BufferCopy<'a> {
    pub from: &'a wgpu::Buffer,
    pub to: &'a wgpu::Buffer,
    pub offset: u64,
    pub bytes: u64,
}

impl Queue {
    pub(super) fn new(adapter: &Arc<Adapter>) -> Result<Self> {
        let size = MAX_BATCH_LAUNCHES as u64 * MAX_PARAMETER_BYTES;
        Ok(Self {
            adapter: Arc::clone(adapter),
            batch: 1,
            finished: 0,
            launches: Vec::new(),
            has_writes: false,
            words: Vec::new(),
            parameters: adapter.buffer(size, BufferUsages::UNIFORM | BufferUsages::COPY_DST)?,
            bindings: HashMap::new(),
        })
    }

    /// The kernel's arrays must be on the GPU.
    pub(super) fn push(&mut self, kernel: &Kernel, groups: u32) -> Result<()> {
        let pipeline = self.adapter.pipeline(kernel)?;
        let bindings = self.bind(&pipeline, kernel);
        let alignment = self.adapter.limits.min_uniform_buffer_offset_alignment as usize / 4;
        self.words.resize(self.words.len().next_multiple_of(alignment), 0);
        let parameters_at = 4 * self.words.len() as u32;
        self.words.extend(&kernel.words);
        self.launches.push(Launch { pipeline, bindings, parameters_at, groups });
        for (array, is_written) in &kernel.arrays {
            Memory::of(array).mark_used(self.batch, *is_written);
        }
        if self.launches.len() == MAX_BATCH_LAUNCHES { self.submit(&[]) } else { Ok(()) }
    }

    fn bind(&mut self, pipeline: &Arc<Pipeline>, kernel: &Kernel) -> wgpu::BindGroup {
        if self.bindings.len() == MAX_CACHED_BINDINGS {
            self.bindings.clear();
        }
        let memories = || kernel.arrays.iter().map(|(array, _)| Memory::of(array));
        let key = memories().map(|memory| memory.id).chain([Arc::as_ptr(pipeline).addr() as u64]);
        let create = || {
            let size = wgpu::BufferSize::new(MAX_PARAMETER_BYTES);
            let parameters = wgpu::BufferBinding { buffer: &self.parameters, offset: 0, size };
            let buffers = memories().map(|memory| memory.buffer.as_entire_buffer_binding());
            let entry = |(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: wgpu::BindingResource::Buffer(buffer),
            };
            let entries: Vec<_> =
                (0..).zip([parameters].into_iter().chain(buffers)).map(entry).collect();
            let wanted = wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.layout,
                entries: &entries,
            };
            self.adapter.device.create_bind_group(&wanted)
        };
        self.bindings.entry(key.collect()).or_insert_with(create).clone()
    }

    /// The write happens before the whole batch that is being recorded.
    pub(super) fn write(&mut self, memory: &Memory, bytes: &[u8]) {
        self.adapter.queue.write_buffer(&memory.buffer, 0, bytes);
        self.has_writes = true;
    }

    /// Cached bindings keep their buffers alive.
    pub(super) fn release_buffers(&mut self) {
        self.bindings.clear();
    }

    /// Starts the recorded launches, and after them the copies.
    pub(super) fn submit(&mut self, copies: &[BufferCopy]) -> Result<()> {
        if !std::mem::take(&mut self.has_writes) && self.launches.is_empty() && copies.is_empty() {
            return self.adapter.check();
        }
        let Adapter { device, queue, limits, .. } = &*self.adapter;
        queue.write_buffer(&self.parameters, 0, bytemuck::cast_slice(&self.words));
        self.words.clear();
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for Launch { pipeline, bindings, parameters_at, groups } in self.launches.drain(..) {
            let rows = groups.div_ceil(limits.max_compute_workgroups_per_dimension);
            pass.set_pipeline(&pipeline.compiled);
            pass.set_bind_group(0, &bindings, &[parameters_at]);
            pass.dispatch_workgroups(groups.div_ceil(rows), rows, 1);
        }
        drop(pass);
        for BufferCopy { from, to, offset, bytes } in copies {
            encoder.copy_buffer_to_buffer(from, 0, to, *offset, *bytes);
        }
        queue.submit([encoder.finish()]);
        self.batch += 1;
        if self.batch - self.finished > MAX_UNFINISHED_BATCHES {
            self.wait()
        } else {
            self.adapter.check()
        }
    }

    pub(super) fn wait(&mut self) -> Result<()> {
        self.finished = self.batch;
        self.adapter.wait()
    }
}

/// A driver that is still at work when the process exits may crash it.
impl Drop for Queue {
    fn drop(&mut self) {
        // A forked process has none of the driver's threads, and would wait for ever.
        if self.adapter.process == std::process::id() {
            // No caller is left to learn of a lost device.
            let _ = self.adapter.wait();
        }
    }
}
