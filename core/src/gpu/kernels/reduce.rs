//! Reductions and running sums.

use super::around;
use super::rows::Lines;
use crate::gpu::Gpu;
use crate::gpu::shader::{Kernel, wgsl};
use crate::op::{Extreme, Reduce};
use crate::{Array, DType, Result};

/// A line with more elements than this for each thread is reduced in parts.
const MAX_PER_THREAD: usize = 64;

impl Gpu {
    /// Reduces the marked axes, one group of adjacent axes at a time. The result is flat.
    pub(super) fn reduce(
        &mut self,
        kind: Reduce,
        input: &Array,
        reduced: &[bool],
    ) -> Result<Array> {
        let (mut array, sizes) = (input.clone(), input.shape());
        let (mut axis, mut inner) = (sizes.len(), 1);
        for group in reduced.chunk_by(|a, b| a == b).rev() {
            axis -= group.len();
            let len: usize = sizes[axis..][..group.len()].iter().product();
            if !group[0] {
                inner *= len;
            } else if len != 1 {
                array =
                    self.reduce_axis(kind, array, [sizes[..axis].iter().product(), len, inner])?;
            }
        }
        Ok(array)
    }

    /// Reduces the middle axis.
    pub(super) fn reduce_axis(
        &mut self,
        kind: Reduce,
        mut array: Array,
        sizes: [usize; 3],
    ) -> Result<Array> {
        let [outer, mut len, inner] = sizes;
        let fold = match kind {
            Reduce::Sum | Reduce::Mean => "SUM",
            Reduce::Prod => "PRODUCT",
            Reduce::Max => "LARGEST",
            Reduce::Min => "SMALLEST",
        };
        loop {
            let lanes = Lines { count: 0, len, step: inner }.lanes();
            let parts = len.div_ceil(lanes * MAX_PER_THREAD).max(1);
            let lines =
                Lines { count: outer * parts * inner, len: len.div_ceil(parts), step: inner };
            let output = self.array(DType::F32, &[lines.count])?;
            let divisor = if kind == Reduce::Mean && parts == 1 { sizes[1] } else { 1 };
            let mut kernel = Kernel::new(wgsl!("reduce"));
            kernel.include(wgsl!("functions"), "").include(wgsl!("elementary"), "");
            kernel.code(format_args!("const KIND = {fold};")).number("divisor", divisor as f32);
            kernel
                .input("values", &array)
                .output("totals", &output)
                .size("parts", parts)
                .size("whole", len);
            self.launch_lines(&mut kernel, &lines)?;
            if parts == 1 {
                return Ok(output);
            }
            (array, len) = (output, parts);
        }
    }

    /// The places of the largest or smallest elements, as int32 on the host.
    pub(super) fn extreme(&mut self, kind: Extreme, input: &Array, axis: usize) -> Result<Array> {
        let [outer, len, step] = around(input.shape(), axis);
        let mut places = [self.array(DType::I32, &[outer * step])?];
        let mut kernel = Kernel::new(wgsl!("extreme"));
        kernel.input("values", input).output("places", &places[0]);
        kernel.number("sign", if kind == Extreme::ArgMax { 1.0 } else { -1.0 });
        self.launch_lines(&mut kernel, &Lines { count: outer * step, len, step })?;
        self.download(&mut places)?;
        Ok(places[0].clone())
    }

    /// Each pass doubles the number of elements that every sum has.
    pub(super) fn cumsum(
        &mut self,
        input: &Array,
        axis: usize,
        exclusive: bool,
        reverse: bool,
    ) -> Result<Array> {
        let [_, len, step] = around(input.shape(), axis);
        let doubling =
            (0..).map(|pass| (true, 1 << pass)).take_while(|&(_, distance)| distance < len);
        let mut passes = exclusive.then_some((false, 1)).into_iter().chain(doubling);
        passes.try_fold(input.clone(), |sums, (keeps_own, distance)| {
            let (output, mut kernel) =
                (self.array(DType::F32, input.shape())?, Kernel::new(wgsl!("cumsum")));
            kernel
                .input("values", &sums)
                .output("sums", &output)
                .size("len", len)
                .size("step", step);
            kernel
                .size("distance", distance)
                .word("keeps_own", keeps_own.into())
                .word("reverse", reverse.into());
            self.launch_each(&mut kernel, input.len()).map(|()| output)
        })
    }
}
