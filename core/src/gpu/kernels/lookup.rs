//! Ops that read or add to rows by their indices.

use super::around;
use crate::gpu::Gpu;
use crate::gpu::shader::{Kernel, wgsl};
use crate::kernel::{position, positions};
use crate::shape::axis_index;
use crate::{Array, DType, Result};

/// More rows than this with one index are first summed in parts.
const MAX_ROWS_PER_THREAD: usize = 64;

/// A row of the values, after the row of the result that it is added to.
pub(super) type Entry = (usize, usize);

impl Gpu {
    pub(super) fn gather(
        &mut self,
        table: &Array,
        indices: &Array,
        axis: usize,
        sizes: &[usize],
    ) -> Result<Array> {
        let [_, rows, width] = around(table.shape(), axis);
        let indices = self.upload_indices(positions(indices, rows)?)?;
        let (output, mut kernel) =
            (self.array(table.dtype(), sizes)?, Kernel::new(wgsl!("gather")));
        kernel.input("table", table).input("indices", &indices).output("results", &output);
        kernel.size("rows", rows).size("width", width).size("picks", indices.len());
        self.launch_each(&mut kernel, output.len()).map(|()| output)
    }

    pub(super) fn one_hot(
        &mut self,
        inputs: &[Array],
        axis: i64,
        sizes: &[usize],
    ) -> Result<Array> {
        let [_, depth, width] = around(sizes, axis_index(axis, sizes.len())?);
        let hot = inputs[0].ints();
        let hot =
            self.upload_indices(hot.iter().map(|&index| position(index, depth).unwrap_or(depth)))?;
        let (output, mut kernel) =
            (self.array(inputs[2].dtype(), sizes)?, Kernel::new(wgsl!("one_hot")));
        kernel
            .input("hot", &hot)
            .input("on", &inputs[2])
            .input("off", &inputs[3])
            .output("results", &output);
        self.launch_each(kernel.size("depth", depth).size("width", width), output.len())
            .map(|()| output)
    }

    pub(super) fn segment_sum(
        &mut self,
        values: &Array,
        segments: &Array,
        sizes: &[usize],
    ) -> Result<Array> {
        let segments = segments.ints();
        let used = segments.iter().enumerate().filter(|&(_, &segment)| segment >= 0);
        let entries = used.map(|(row, &segment)| Ok((position(segment, sizes[0])?, row)));
        let (entries, sums) = (entries.collect::<Result<_>>()?, self.zeros(DType::F32, sizes)?);
        self.add_rows(&sums, values, entries, 1.0).map(|()| sums)
    }

    /// Adds rows of `values`, times `sign`, to rows of `sums`. One thread sums each element in a
    /// fixed order, so the result is the same on every run.
    pub(super) fn add_rows(
        &mut self,
        sums: &Array,
        values: &Array,
        mut entries: Vec<Entry>,
        sign: f32,
    ) -> Result<()> {
        entries.sort_unstable();
        let (mut values, width) = (values.clone(), sums.shape()[1..].iter().product());
        loop {
            let groups = || entries.chunk_by(|a, b| a.0 == b.0);
            let parts: Vec<_> =
                groups().flat_map(|group| group.chunks(MAX_ROWS_PER_THREAD)).collect();
            let is_last = parts.len() == groups().count();
            let output =
                if is_last { sums.clone() } else { self.zeros(DType::F32, &[parts.len(), width])? };
            // For each part: its row of the output, and where its list of rows starts and ends.
            let (mut plan, mut end) = (Vec::new(), 3 * parts.len());
            for (index, part) in parts.iter().enumerate() {
                plan.extend([if is_last { part[0].0 } else { index }, end, end + part.len()]);
                end += part.len();
            }
            let plan =
                self.upload_indices(plan.into_iter().chain(entries.iter().map(|entry| entry.1)))?;
            let mut kernel = Kernel::new(wgsl!("add_rows"));
            kernel.input("plan", &plan).input("values", &values).output("sums", &output);
            kernel.size("width", width).number("sign", if is_last { sign } else { 1.0 });
            self.launch_each(&mut kernel, parts.len() * width)?;
            if is_last {
                return Ok(());
            }
            (entries, values) = (parts.iter().map(|part| part[0].0).zip(0..).collect(), output);
        }
    }
}
