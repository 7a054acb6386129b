//! Ops that describe, rearrange and look up values of any dtype.

use super::{add_node, add_op, composite, constant, node, range};
use crate::op::{Flow, Layout, Lookup};
use crate::{DType, Operand, Operation, Tensor};

fn operands(items: impl IntoIterator<Item = impl Into<Operand>>) -> Vec<Operand> {
    items.into_iter().map(Into::into).collect()
}

/// The first `count` outputs. If the node failed to build, each output carries the error.
fn outputs(operation: &Operation, count: usize) -> Vec<Tensor> {
    (0..count.min(crate::op::MAX_OUTPUTS + 1)).map(|index| operation.output(index)).collect()
}

/// Concatenates tensors along an existing axis.
#[track_caller]
pub fn concat(
    parts: impl IntoIterator<Item = impl Into<Operand>>,
    axis: impl Into<Operand>,
) -> Tensor {
    let mut inputs = operands(parts);
    if inputs.len() == 1 {
        // TensorFlow's op requires at least two inputs.
        return add_node("concat", Flow::Identity.into(), inputs, &[]).output(0);
    }
    inputs.push(axis.into());
    add_node("concat", Layout::Concat.into(), inputs, &[]).output(0)
}

/// Stacks tensors of the same shape along a new axis.
#[track_caller]
pub fn stack(parts: impl IntoIterator<Item = impl Into<Operand>>, axis: i64) -> Tensor {
    add_node("stack", Layout::Pack { axis }.into(), operands(parts), &[]).output(0)
}

/// Interleaves rows: row `indices[i]` of the result is `data[i]`, for each `(indices, data)`.
#[track_caller]
pub fn dynamic_stitch(
    parts: impl IntoIterator<Item = (impl Into<Operand>, impl Into<Operand>)>,
) -> Tensor {
    let pairs = parts.into_iter().map(|(indices, data)| (indices.into(), data.into()));
    let (mut inputs, data): (Vec<Operand>, Vec<Operand>) = pairs.unzip();
    inputs.extend(data);
    add_op(Lookup::DynamicStitch.into(), inputs).output(0)
}

/// Copies of the tensors. No copy is available until all the inputs are computed.
#[track_caller]
pub fn identity_n(tensors: impl IntoIterator<Item = impl Into<Operand>>) -> Vec<Tensor> {
    for_each(Flow::IdentityN.into(), operands(tensors))
}

/// The run-time shapes of tensors of one dtype, from one node.
#[track_caller]
pub fn shape_n(tensors: impl IntoIterator<Item = impl Into<Operand>>) -> Vec<Tensor> {
    for_each(Layout::ShapeN { dtype: DType::I32 }.into(), operands(tensors))
}

#[track_caller]
fn for_each(op: crate::op::Op, inputs: Vec<Operand>) -> Vec<Tensor> {
    let count = inputs.len();
    let operation = add_op(op, inputs);
    (0..count).map(|index| operation.output(index)).collect()
}

/// # Shapes and layout
///
/// Shapes, axes and indices may be literals or integer tensors. A negative axis counts from the end.
impl Tensor {
    /// The same value from a new node, which can take a name, a device or control dependencies.
    #[track_caller]
    pub fn identity(&self) -> Tensor {
        node!(Flow::Identity, self)
    }

    /// The same value, through which no gradient passes.
    #[track_caller]
    pub fn stop_gradient(&self) -> Tensor {
        node!(Flow::StopGradient, self)
    }

    /// The shape at run time, as an int32 vector. It is a constant if the static shape is complete.
    #[track_caller]
    pub fn dynamic_shape(&self) -> Tensor {
        self.query(
            Layout::Shape { dtype: DType::I32 },
            self.known_shape().sizes().map(|sizes| sizes.to_vec().into()),
        )
    }

    /// The number of elements, as int32.
    #[track_caller]
    pub fn size(&self) -> Tensor {
        self.query(
            Layout::Size { dtype: DType::I32 },
            self.known_shape().elements().map(Into::into),
        )
    }

    /// The number of axes, as int32.
    #[track_caller]
    pub fn rank(&self) -> Tensor {
        self.query(Layout::Rank, self.known_shape().rank().map(Into::into))
    }

    #[track_caller]
    fn query(&self, op: Layout, known: Option<Operand>) -> Tensor {
        let op = crate::op::Op::from(op);
        match known {
            Some(known) => {
                composite(self.graph(), op.name(), || Ok(known.into_tensor("Const", None)))
            }
            None => node!(op, self),
        }
    }

    /// Zeros of this tensor's shape and dtype.
    #[track_caller]
    pub fn zeros_like(&self) -> Tensor {
        node!("zeros_like": Layout::ZerosLike, self)
    }

    /// A tensor of ones, with this tensor's shape and dtype.
    #[track_caller]
    pub fn ones_like(&self) -> Tensor {
        composite(self.graph(), "ones_like", || {
            let one = crate::Array::from_scalar(1).cast(self.dtype()?)?;
            Ok(node!(Layout::Fill, self.dynamic_shape(), constant(one)))
        })
    }

    /// The same elements in another shape. One size may be -1, or [`ANY`](crate::ANY).
    #[track_caller]
    pub fn reshape(&self, shape: impl Into<Operand>) -> Tensor {
        node!(Layout::Reshape, self, shape)
    }

    /// Inserts an axis of size 1.
    #[track_caller]
    pub fn expand_dims(&self, axis: impl Into<Operand>) -> Tensor {
        node!(Layout::ExpandDims, self, axis)
    }

    /// Removes these axes of size 1, or all such axes if the list is empty.
    #[track_caller]
    pub fn squeeze(&self, axes: impl IntoIterator<Item = i64>) -> Tensor {
        node!(Layout::Squeeze { axes: axes.into_iter().collect() }, self)
    }

    /// Reverses the order of the axes.
    #[track_caller]
    pub fn transpose(&self) -> Tensor {
        match self.known_shape().rank() {
            Some(rank) => self.permute(Vec::from_iter((0..rank).rev())),
            None => composite(self.graph(), "transpose", || {
                Ok(self.permute(range(self.rank() - 1, -1, -1)))
            }),
        }
    }

    /// Reorders the axes: axis i of the result is axis `order[i]`.
    #[track_caller]
    pub fn permute(&self, order: impl Into<Operand>) -> Tensor {
        node!("transpose": Layout::Transpose, self, order)
    }

    /// The inverse of this permutation.
    #[track_caller]
    pub fn invert_permutation(&self) -> Tensor {
        node!(Layout::InvertPermutation, self)
    }

    /// Splits an axis into `count` equal parts.
    #[track_caller]
    pub fn split(&self, count: usize, axis: impl Into<Operand>) -> Vec<Tensor> {
        let inputs = vec![axis.into(), self.into()];
        outputs(&add_node("split", Layout::Split { count }.into(), inputs, &[]), count)
    }

    /// The `count` slices along an axis of that size, each without the axis.
    #[track_caller]
    pub fn unstack(&self, count: usize, axis: i64) -> Vec<Tensor> {
        outputs(
            &add_node("unstack", Layout::Unpack { count, axis }.into(), vec![self.into()], &[]),
            count,
        )
    }

    /// The block that starts at `begin`. A size of -1 extends to the end of its axis.
    #[track_caller]
    pub fn slice(&self, begin: impl Into<Operand>, size: impl Into<Operand>) -> Tensor {
        node!(Layout::Slice, self, begin, size)
    }

    /// Pads with zeros. `paddings` has a `[before, after]` pair for each axis.
    #[track_caller]
    pub fn pad(&self, paddings: impl Into<Operand>) -> Tensor {
        node!(Layout::Pad, self, paddings)
    }

    /// Repeats the tensor along each axis.
    #[track_caller]
    pub fn tile(&self, multiples: impl Into<Operand>) -> Tensor {
        node!(Layout::Tile, self, multiples)
    }

    /// Broadcasts to `shape`, by expanding axes of size 1 and adding leading axes.
    #[track_caller]
    pub fn broadcast_to(&self, shape: impl Into<Operand>) -> Tensor {
        node!(Layout::BroadcastTo, self, shape)
    }

    /// The slices at `indices` along an axis. On axis 0, this is an embedding lookup.
    #[track_caller]
    pub fn gather(&self, indices: impl Into<Operand>, axis: impl Into<Operand>) -> Tensor {
        node!(Lookup::Gather, self, indices, axis)
    }

    /// Adds a last axis of size `depth`, with float32 1 at each of these indices and 0 elsewhere.
    #[track_caller]
    pub fn one_hot(&self, depth: impl Into<Operand>) -> Tensor {
        self.one_hot_with(depth, 1.0, 0.0, -1)
    }

    /// Like [`one_hot`](Self::one_hot), with explicit on and off values, and the position of the
    /// new axis.
    #[track_caller]
    pub fn one_hot_with(
        &self,
        depth: impl Into<Operand>,
        on: impl Into<Operand>,
        off: impl Into<Operand>,
        axis: i64,
    ) -> Tensor {
        node!("one_hot": Lookup::OneHot { axis }, self, depth, on, off)
    }

    /// The distinct elements of a vector in order of appearance, and the index of each element in
    /// that list.
    #[track_caller]
    pub fn unique(&self) -> (Tensor, Tensor) {
        let operation = add_op(Lookup::Unique { dtype: DType::I32 }.into(), vec![self.into()]);
        (operation.output(0), operation.output(1))
    }

    /// Sums rows by segment: row i of the `count` result rows is the sum of the rows whose id in
    /// `segments` is i. Rows with a negative id are skipped.
    #[track_caller]
    pub fn segment_sum(&self, segments: impl Into<Operand>, count: impl Into<Operand>) -> Tensor {
        node!(Lookup::SegmentSum, self, segments, count)
    }
}
