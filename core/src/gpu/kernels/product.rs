//! Matrix products and convolutions, which are one tiled kernel with different ways to read its
//! two factors. A convolution's patches are never stored.

use crate::gpu::Gpu;
use crate::gpu::shader::{Kernel, wgsl};
use crate::kernel::View;
use crate::op::{Conv, Reduce, Window};
use crate::{Array, DType, Result};

/// A workgroup has this much of the inner axis in its shared memory at a time.
const DEPTH: usize = 16;
/// With fewer workgroups than this, a large GPU is partly idle, so the inner axis is split.
const BUSY_GROUPS: usize = 256;
/// The least and the most of the inner axis that one workgroup sums when it is split.
const MIN_PART: usize = 4 * DEPTH;
const MAX_PART: usize = 1024 * DEPTH;

/// The part of the product that one workgroup computes. Pairs are (rows, columns).
#[derive(Clone, Copy)]
struct Tile {
    threads: [usize; 2],
    /// Each thread has this many groups of four rows and of four columns.
    quads: usize,
}

impl Tile {
    fn size(self, axis: usize) -> usize {
        4 * self.quads * self.threads[axis]
    }

    fn counts(self, sizes: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|axis| sizes[axis].div_ceil(self.size(axis)))
    }

    /// Large tiles read the least memory, but only a large product fills the GPU with them.
    fn choose(batches: usize, sizes: [usize; 2]) -> Self {
        let large = Self { threads: [16, 16], quads: 2 };
        let count = |tile: &Self| tile.counts(sizes).iter().product::<usize>();
        if sizes.iter().all(|&size| size > 96) && batches * count(&large) >= BUSY_GROUPS {
            return large;
        }
        let shapes = [[16, 16], [32, 8], [8, 32], [64, 4], [4, 64]];
        let tiles = shapes.map(|threads| Self { threads, quads: 1 });
        tiles.into_iter().min_by_key(count).expect("there are tiles")
    }
}

impl Gpu {
    pub(super) fn matmul(
        &mut self,
        inputs: &[Array],
        transposed: [bool; 2],
        sizes: &[usize],
    ) -> Result<Array> {
        let (batch, &outer) = sizes.split_last_chunk().expect("a product has rank 2 or more");
        let (mut kernel, mut inner) = (Kernel::new(wgsl!("product")), 0);
        for (side, name) in ["a", "b"].into_iter().enumerate() {
            let (own_batch, &[rows, columns]) =
                inputs[side].shape().split_last_chunk().expect("a factor has rank 2 or more");
            let is_along_inner = transposed[side] == (side == 1);
            inner = if is_along_inner { columns } else { rows };
            matrix(&mut kernel, name, &inputs[side], [rows, columns], is_along_inner);
            kernel.view(format_args!("{name}_matrix"), &View::broadcast(own_batch, batch));
        }
        self.multiply(&mut kernel, batch.iter().product(), outer, inner)
    }

    pub(super) fn convolve(
        &mut self,
        op: Conv,
        window: Window,
        inputs: &[Array],
        sizes: &[usize],
    ) -> Result<Array> {
        let shape = |input: usize| inputs[input].shape();
        let (image, filter, result) = match op {
            Conv::Conv2D => (shape(0), shape(1), sizes),
            Conv::Conv2DBackpropInput => (sizes, shape(1), shape(2)),
            Conv::Conv2DBackpropFilter => (shape(0), sizes, shape(2)),
        };
        let window = Window { size: [filter[0], filter[1]], ..window };
        let (taps, channels, filters) = (filter[0] * filter[1], filter[2], filter[3]);
        let pixels = |sizes: &[usize]| sizes[..3].iter().product::<usize>();
        let mut kernel = Kernel::new(wgsl!("product"));
        super::pool::describe_windows(&mut kernel, window, image, result);
        kernel.include(wgsl!("patches"), "a").code(format_args!(
            "const REVERSED = {}; const a_ALONG_INNER = {};",
            op == Conv::Conv2DBackpropInput,
            op != Conv::Conv2DBackpropFilter,
        ));
        kernel.size("filters", filters).code("fn b_matrix(batch: u32) -> u32 { return 0u; }");
        let (outer, inner) = match op {
            Conv::Conv2D => {
                matrix(
                    kernel.input("a", &inputs[0]),
                    "b",
                    &inputs[1],
                    [taps * channels, filters],
                    false,
                );
                ([pixels(result), filters], taps * channels)
            }
            Conv::Conv2DBackpropFilter => {
                matrix(
                    kernel.input("a", &inputs[0]),
                    "b",
                    &inputs[2],
                    [pixels(result), filters],
                    false,
                );
                ([taps * channels, filters], pixels(result))
            }
            Conv::Conv2DBackpropInput => {
                kernel.input("a", &inputs[2]).input("b", &inputs[1]).include(wgsl!("filter"), "b");
                ([pixels(image), channels], taps * filters)
            }
        };
        self.multiply(&mut kernel, 1, outer, inner)
    }

    /// The result is flat.
    fn multiply(
        &mut self,
        kernel: &mut Kernel,
        batches: usize,
        outer: [usize; 2],
        inner: usize,
    ) -> Result<Array> {
        let tile = Tile::choose(batches, outer);
        let ([down, across], len) = (tile.counts(outer), outer[0] * outer[1]);
        let tiles = batches * down * across;
        let part = inner
            .div_ceil((BUSY_GROUPS / tiles).max(1))
            .next_multiple_of(DEPTH)
            .clamp(MIN_PART, MAX_PART);
        let parts = inner.div_ceil(part);
        let output = self.array(DType::F32, &[batches * parts * len])?;
        let Tile { threads: [rows, columns], quads } = tile;
        kernel.code(format_args!(
            "const DEPTH = {DEPTH}u; const QUADS = {quads}u; const a_THREADS = {rows}u; const b_THREADS = {columns}u;"
        ));
        kernel
            .include(wgsl!("factor"), "a")
            .include(wgsl!("factor"), "b")
            .output("product", &output);
        kernel.size("rows", outer[0]).size("columns", outer[1]).size("inner", inner);
        kernel.size("down", down).size("across", across).size("parts", parts).size("part", part);
        self.launch(kernel, tiles * parts)?;
        if parts == 1 {
            Ok(output)
        } else {
            self.reduce_axis(Reduce::Sum, output, [batches, parts, len])
        }
    }
}

/// Makes the factor `name` a plain matrix of these sizes.
fn matrix(
    kernel: &mut Kernel,
    name: &'static str,
    values: &Array,
    [rows, columns]: [usize; 2],
    is_along_inner: bool,
) {
    kernel.input(name, values).include(wgsl!("matrix"), name);
    kernel.size(format_args!("{name}_rows"), rows).size(format_args!("{name}_columns"), columns);
    kernel.code(format_args!("const {name}_ALONG_INNER = {is_along_inner};"));
}
