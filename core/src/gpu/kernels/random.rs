//! Draws the same random streams as the CPU does.

use crate::gpu::Gpu;
use crate::gpu::shader::{Kernel, wgsl};
use crate::kernel::Stream;
use crate::op::Distribution;
use crate::{Array, DType, Result};

impl Gpu {
    pub(crate) fn draw(
        &mut self,
        distribution: Distribution,
        stream: &mut Stream,
        sizes: &[usize],
    ) -> Result<Array> {
        let (output, mut kernel) = (self.array(DType::F32, sizes)?, Kernel::new(wgsl!("random")));
        kernel
            .include(wgsl!("elementary"), "")
            .output("results", &output)
            .size("len", output.len());
        for (name, value) in
            [("key", stream.seeds[0]), ("block", stream.block), ("stream", stream.seeds[1])]
        {
            kernel.word(format_args!("{name}_low"), value as u32);
            kernel.word(format_args!("{name}_high"), (value >> 32) as u32);
        }
        kernel.code(format_args!(
            "fn draw(i: u32) -> vec4<f32> {{ return {}(i); }}",
            distribution.name()
        ));
        self.launch_each(&mut kernel, output.len().div_ceil(4))?;
        stream.advance(output.len());
        Ok(output)
    }
}
