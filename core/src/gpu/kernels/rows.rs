//! Shares lines of an array among the threads of workgroups, for kernels that fold each line.

use crate::Result;
use crate::gpu::Gpu;
use crate::gpu::shader::{Kernel, THREADS, wgsl};

/// A shorter line is folded by one thread, in order.
const MIN_SHARED_LEN: usize = 16;
/// This many threads read adjacent elements at once.
const WARP: usize = 32;

/// `count` lines of `len` elements, which are `step` apart.
pub(super) struct Lines {
    pub count: usize,
    pub len: usize,
    pub step: usize,
}

impl Lines {
    /// The number of threads that share one line.
    pub(super) fn lanes(&self) -> usize {
        let most = THREADS / self.step.next_power_of_two().min(WARP);
        if self.len < MIN_SHARED_LEN { 1 } else { (self.len / 4).next_power_of_two().min(most) }
    }
}

impl Gpu {
    /// Runs `fold(share)` in the threads of each line.
    pub(super) fn launch_lines(&mut self, kernel: &mut Kernel, lines: &Lines) -> Result<()> {
        let lanes = lines.lanes();
        kernel.include(wgsl!("rows"), "").size("lines", lines.count).size("lanes", lanes);
        kernel.size("len", lines.len).size("step", lines.step).iterations(lines.len / lanes);
        self.launch(kernel, lines.count.div_ceil(THREADS / lanes))
    }
}
