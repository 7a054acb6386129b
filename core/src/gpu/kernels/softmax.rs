//! Softmax and the losses built on it. Each is one kernel.

use smallvec::smallvec;

use super::rows::Lines;
use crate::gpu::Gpu;
use crate::gpu::shader::{Kernel, wgsl};
use crate::kernel::{Outputs, View, check_labels};
use crate::{Array, DType, Result};

impl Gpu {
    pub(super) fn softmax(&mut self, logits: &Array, log: bool) -> Result<Array> {
        let len = *logits.shape().last().expect("logits have an axis");
        let (output, mut kernel) =
            (self.array(DType::F32, logits.shape())?, Kernel::new(wgsl!("softmax")));
        kernel.code(format_args!("const LOGARITHM = {log};")).output("results", &output);
        self.launch_logits(
            &mut kernel,
            &logits.reshaped(&[logits.len() / len, len]),
            [logits.len() / len, len],
        )?;
        Ok(output)
    }

    /// Gives each row's loss, and the gradient of its logits. Integer labels are classes.
    pub(super) fn cross_entropy(&mut self, logits: &Array, labels: &Array) -> Result<Outputs> {
        let mut kernel = Kernel::new(wgsl!("cross_entropy"));
        let sizes = if labels.dtype().is_integer() {
            let classes = labels.ints();
            check_labels(&classes, logits.shape()[1])?;
            kernel.input(
                "classes",
                &self.upload_indices(classes.iter().map(|&class| class as usize))?,
            );
            kernel.code("const IS_SPARSE = true;");
            kernel.code("fn label(row: u32, k: u32) -> f32 { return f32(classes[row] == k); }");
            [logits.shape()[0], logits.shape()[1]]
        } else {
            let sizes =
                logits.static_shape().broadcast(&labels.static_shape())?.with_rank("the logits")?;
            let sizes = sizes.map(|size| size.expect("arrays have known sizes"));
            kernel
                .input("labels", labels)
                .view("label_at", &View::broadcast(labels.shape(), &sizes));
            kernel.code("const IS_SPARSE = false;");
            kernel.code(
                "fn label(row: u32, k: u32) -> f32 { return labels[label_at(row * p.len + k)]; }",
            );
            sizes
        };
        let (losses, gradient) =
            (self.array(DType::F32, &sizes[..1])?, self.array(DType::F32, &sizes)?);
        self.launch_logits(
            kernel.output("losses", &losses).output("gradient", &gradient),
            logits,
            sizes,
        )?;
        Ok(smallvec![losses, gradient])
    }

    fn launch_logits(
        &mut self,
        kernel: &mut Kernel,
        logits: &Array,
        [count, len]: [usize; 2],
    ) -> Result<()> {
        kernel
            .include(wgsl!("logits"), "")
            .include(wgsl!("elementary"), "")
            .input("logits", logits);
        kernel.view("logit_at", &View::broadcast(logits.shape(), &[count, len]));
        self.launch_lines(kernel, &Lines { count, len, step: 1 })
    }
}
