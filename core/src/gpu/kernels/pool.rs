//! Pooling and its gradients.

use crate::gpu::Gpu;
use crate::gpu::shader::{Kernel, wgsl};
use crate::op::{Pool, Window};
use crate::{Array, DType, Result};

/// Sets the parameters of a window that slides over `image` and gives `result`, which are NHWC.
pub(super) fn describe_windows(
    kernel: &mut Kernel,
    window: Window,
    image: &[usize],
    result: &[usize],
) {
    kernel.size("height", image[1]).size("width", image[2]).size("channels", image[3]);
    kernel.size("out_height", result[1]).size("out_width", result[2]);
    kernel.size("window_height", window.size[0]).size("window_width", window.size[1]);
    kernel.size("stride_y", window.strides[0]).size("stride_x", window.strides[1]);
    kernel
        .size("top", window.padding_before(0, image[1]))
        .size("left", window.padding_before(1, image[2]));
}

impl Gpu {
    pub(super) fn pool(
        &mut self,
        op: Pool,
        window: Window,
        inputs: &[Array],
        sizes: &[usize],
    ) -> Result<Array> {
        let (output, last) = (self.array(DType::F32, sizes)?, inputs.len() - 1);
        let (image, result) = match op {
            Pool::MaxPool | Pool::AvgPool | Pool::MaxPoolGradGrad => (inputs[0].shape(), sizes),
            Pool::MaxPoolGrad | Pool::AvgPoolGrad => (sizes, inputs[1].shape()),
        };
        if op == Pool::MaxPoolGradGrad {
            let pooled = inputs[1].static_shape();
            pooled.merge(&output.static_shape(), "the pooled images do not fit the window")?;
        }
        let mut kernel = Kernel::new(wgsl!("pool"));
        describe_windows(&mut kernel, window, image, result);
        // An op with no image or no maxima does not read what is bound in their place.
        kernel
            .input("image", &inputs[if last == 2 { 0 } else { last }])
            .input("pooled", &inputs[last.min(1)]);
        kernel.input("values", &inputs[last]).output("results", &output);
        kernel.code(format_args!("fn element(i: u32) {{ results[i] = {}(i); }}", op.name()));
        let cells = window.size[0].min(image[1]) * window.size[1].min(image[2]);
        self.launch_each(kernel.iterations(cells), output.len()).map(|()| output)
    }
}
