//! The GPU's kernels. Each file has its WGSL beside it.

mod chain;
mod lookup;
mod pool;
mod product;
mod random;
mod reduce;
mod rows;
mod softmax;
mod update;

use smallvec::smallvec;

use super::Gpu;
use super::shader::{Kernel, wgsl};
use crate::kernel::{Moves, Outputs};
use crate::op::{Layout, Lookup, Math, Nn, Op, Reduce, reduced_axes};
use crate::shape::axis_index;
use crate::{Array, DType, Result};

impl Gpu {
    /// Computes an op that is not part of a chain. Its first output has `dtype` and `sizes`, and
    /// is not empty.
    pub(crate) fn compute(
        &mut self,
        op: &Op,
        inputs: &[Array],
        dtype: DType,
        sizes: &[usize],
    ) -> Result<Outputs> {
        let (first, rank) = (&inputs[0], inputs[0].shape().len());
        let axis = |input: usize| axis_index(inputs[input].ints()[0], rank);
        let output = match *op {
            Op::Math(Math::MatMul { .. }) | Op::Nn(Nn::Conv(..))
                if inputs.iter().any(|input| input.len() == 0) =>
            {
                self.zeros(dtype, sizes)?
            }
            Op::Math(Math::MatMul { transpose_a, transpose_b, .. }) => {
                self.matmul(inputs, [transpose_a, transpose_b], sizes)?
            }
            Op::Math(Math::Reduce { kind, .. }) => {
                self.reduce(kind, first, &reduced_axes(&inputs[1].ints(), rank)?)?
            }
            Op::Math(Math::Extreme { kind, .. }) => {
                self.extreme(kind, first, axis(1)?)?.cast(dtype)?
            }
            Op::Math(Math::Cumsum { exclusive, reverse }) => {
                self.cumsum(first, axis(1)?, exclusive, reverse)?
            }
            Op::Layout(ref op) => self.assemble(op, inputs, dtype, sizes)?,
            Op::Lookup(Lookup::Gather) => self.gather(first, &inputs[1], axis(2)?, sizes)?,
            Op::Lookup(Lookup::OneHot { axis }) => self.one_hot(inputs, axis, sizes)?,
            Op::Lookup(Lookup::SegmentSum) => self.segment_sum(first, &inputs[1], sizes)?,
            Op::Nn(Nn::BiasAddGrad) => self.reduce(
                Reduce::Sum,
                first,
                &Vec::from_iter((1..=rank).map(|axis| axis < rank)),
            )?,
            Op::Nn(op @ (Nn::Softmax | Nn::LogSoftmax)) => {
                self.softmax(first, matches!(op, Nn::LogSoftmax))?
            }
            Op::Nn(Nn::CrossEntropy | Nn::SparseCrossEntropy) => {
                return self.cross_entropy(first, &inputs[1]);
            }
            Op::Nn(Nn::Conv(op, window)) => self.convolve(op, window, inputs, sizes)?,
            Op::Nn(Nn::Pool(op, window)) => self.pool(op, window, inputs, sizes)?,
            _ => unreachable!("{} is not placed on the GPU, or is part of a chain", op.name()),
        };
        Ok(smallvec![output.into_shape(sizes)])
    }

    /// Concatenates or pads.
    fn assemble(
        &mut self,
        op: &Layout,
        inputs: &[Array],
        dtype: DType,
        sizes: &[usize],
    ) -> Result<Array> {
        let Some(Moves::Write { parts, has_gaps }) = Moves::of(op, inputs, sizes)? else {
            unreachable!("an op that reads a view is part of a chain")
        };
        let output = if has_gaps { self.zeros(dtype, sizes)? } else { self.array(dtype, sizes)? };
        for (input, view) in parts {
            let mut kernel = Kernel::new(wgsl!("assemble"));
            kernel.input("part", &inputs[input]).output("whole", &output).view("place", &view);
            self.launch_each(&mut kernel, inputs[input].len())?;
        }
        Ok(output)
    }
}

/// The sizes before, along and after an axis.
fn around(sizes: &[usize], axis: usize) -> [usize; 3] {
    [sizes[..axis].iter().product(), sizes[axis], sizes[axis + 1..].iter().product()]
}
