//! Computes ops on the CPU.
//!
//! An op's shape rule checks the inputs first, so a kernel checks only values, such as indices. No
//! result depends on the number of threads or on the processor's vector width, except for rounding
//! in matrix products.

mod chain;
mod conv;
mod elementwise;
mod image;
mod layout;
mod lookup;
mod math;
mod moves;
mod pool;
mod product;
mod random;
mod rank;
mod reduce;
mod softmax;
mod summary;
mod threads;
mod update;
mod view;
mod workspace;

use smallvec::{SmallVec, smallvec};

pub(crate) use chain::run_chain;
pub(crate) use moves::Moves;
pub(crate) use random::Stream;
pub(crate) use threads::{Pool, Threads};
pub(crate) use update::update;
pub(crate) use view::View;
pub(crate) use workspace::Workspace;
#[cfg(feature = "gpu")]
pub(crate) use {lookup::position, lookup::positions, softmax::check_labels};

use crate::array::{with_float, with_number};
use crate::error::invalid;
use crate::op::{Binary, Nn, Op, Reduce};
use crate::shape::Sizes;
use crate::{Array, DType, Result, Shape};

pub(crate) type Outputs = SmallVec<[Array; 2]>;

/// One execution of a node.
pub(crate) struct Call<'a> {
    /// A kernel may take an input that is not shared, and overwrite it with the result.
    inputs: &'a mut Vec<Array>,
    /// The dtypes and shapes of the outputs. A size that depends on values is unknown.
    dtypes: &'a [DType],
    shapes: &'a [Shape],
    workspace: &'a mut Workspace,
}

impl Call<'_> {
    /// The shape of the first output.
    fn sizes(&self) -> Result<Sizes> {
        self.shapes[0].sizes().ok_or_else(|| invalid!("a list of axes or sizes is too long"))
    }

    /// An array for the first output, with arbitrary elements.
    fn output(&mut self) -> Result<Array> {
        self.workspace.array(self.dtypes[0], &self.sizes()?)
    }

    /// An array for the first output, full of zeros.
    fn zeros(&mut self) -> Result<Array> {
        self.workspace.zeros(self.dtypes[0], &self.sizes()?)
    }

    /// The value of a scalar integer input.
    fn int(&self, input: usize) -> i64 {
        self.inputs[input].ints()[0]
    }
}

/// Computes a pure op. `shapes` is the result of its shape rule.
pub(crate) fn compute(
    op: &Op,
    inputs: &mut Vec<Array>,
    dtypes: &[DType],
    shapes: &[Shape],
    workspace: &mut Workspace,
) -> Result<Outputs> {
    if shapes.iter().all(|shape| shape.elements() == Some(0)) {
        let empty =
            |(shape, &dtype): (&Shape, _)| Array::zeros(dtype, &shape.sizes().unwrap_or_default());
        return shapes.iter().zip(dtypes).map(empty).collect();
    }
    let call = &mut Call { inputs, dtypes, shapes, workspace };
    match op {
        Op::Const { value } => Ok(smallvec![value.clone()]),
        Op::Math(op) => Ok(smallvec![math::compute(*op, call)?]),
        Op::Layout(op) => layout::compute(op, call),
        Op::Lookup(op) => lookup::compute(*op, call),
        Op::Nn(op) => nn(*op, call),
        Op::Summary(op) => Ok(smallvec![summary::compute(*op, call.inputs)?]),
        Op::Placeholder { .. } | Op::Random { .. } | Op::State(_) | Op::Flow(_) => {
            unreachable!("the executor runs {} itself", op.name())
        }
    }
}

fn nn(op: Nn, call: &mut Call) -> Result<Outputs> {
    let dtype = call.dtypes[0];
    Ok(smallvec![match op {
        Nn::BiasAdd => with_number!(dtype, T => math::binary::<T>(Binary::AddV2, call)?),
        Nn::BiasAddGrad => {
            let rank = call.inputs[0].shape().len();
            let leading: Vec<bool> = (0..rank).map(|axis| axis + 1 < rank).collect();
            with_number!(dtype, T => reduce::reduce::<T>(Reduce::Sum, &leading, call)?)
        }
        Nn::LeakyRelu { alpha } | Nn::LeakyReluGrad { alpha } =>
            with_float!(dtype, T => math::leaky_relu::<T>(alpha, call)?),
        Nn::TopK { .. } => return with_number!(dtype, T => rank::top_k::<T>(call)),
        Nn::Softmax => with_float!(dtype, T => softmax::softmax::<T>(call, false)?),
        Nn::LogSoftmax => with_float!(dtype, T => softmax::softmax::<T>(call, true)?),
        Nn::CrossEntropy => return with_float!(dtype, T => softmax::cross_entropy::<T>(call)),
        Nn::SparseCrossEntropy =>
            return with_float!(dtype, T => softmax::sparse_cross_entropy::<T>(call)),
        Nn::Conv(op, window) => with_float!(dtype, T => conv::compute::<T>(op, window, call)?),
        Nn::Pool(op, window) => with_float!(dtype, T => pool::compute::<T>(op, window, call)?),
    }])
}

/// Runs `work`, with AVX2 if the processor supports it. Mark `work` as `#[inline(always)]`.
#[inline(always)]
fn vectorised(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(work) };
    }
    work();
}

/// Like [`vectorised`], but also with AVX-512. That is a third copy of the code.
#[inline(always)]
fn widely_vectorised(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        #[target_feature(enable = "avx512f")]
        fn with_avx512(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the processor has AVX-512.
        return unsafe { with_avx512(work) };
    }
    vectorised(work);
}
