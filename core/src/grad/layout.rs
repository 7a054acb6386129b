//! Gradients of the ops that rearrange values. Each gradient is the inverse rearrangement.

use super::math::unbroadcast;
use super::{Backward, Gradients, as_i32, reshape_like, wanted};
use crate::build::{add_op, node};
use crate::op::Layout;
use crate::{DType, Operand, Result, Tensor, concat, range, s, stack};

pub(super) fn gradients(op: &Layout, node: &Backward) -> Result<Gradients> {
    let (inputs, x) = (&node.inputs, &node.inputs[0]);
    let g = || node.gradient_of(0);
    Ok(match *op {
        Layout::Reshape | Layout::ExpandDims | Layout::Squeeze { .. } => {
            wanted!(node; 0 => reshape_like(g(), x))
        }
        Layout::Transpose => {
            let order = &inputs[1] % inputs[1].size().cast(inputs[1].dtype()?);
            wanted!(node; 0 => g().permute(order.invert_permutation()))
        }
        Layout::Concat => unconcat(node, &g()),
        Layout::Split { .. } => wanted!(node; 1 => concat(node.all_incoming(), x)),
        Layout::Pack { axis } => g().unstack(inputs.len(), axis).into_iter().map(Some).collect(),
        Layout::Unpack { axis, .. } => wanted!(node; 0 => stack(node.all_incoming(), axis)),
        Layout::Slice => {
            let before = as_i32(&inputs[1]);
            let after = x.dynamic_shape() - node.outputs[0].dynamic_shape() - &before;
            wanted!(node; 0 => g().pad(stack([before, after], 1)))
        }
        Layout::StridedSlice(masks) => {
            let shape = x.dynamic_shape();
            let shape =
                if inputs[1].dtype()? == DType::I64 { shape.cast(DType::I64) } else { shape };
            wanted!(node; 0 => node!(Layout::StridedSliceGrad(masks), shape, &inputs[1], &inputs[2], &inputs[3], g()))
        }
        Layout::StridedSliceGrad(masks) => {
            wanted!(node; 4 => node!(Layout::StridedSlice(masks), g(), &inputs[1], &inputs[2], &inputs[3]))
        }
        Layout::Pad => {
            wanted!(node; 0 => g().slice(as_i32(&inputs[1].at(s![.., 0])), x.dynamic_shape()))
        }
        Layout::Tile => {
            let copies_apart = stack([as_i32(&inputs[1]), x.dynamic_shape()], 1).reshape([-1]);
            wanted!(node; 0 => g().reshape(&copies_apart).sum_along(range(0, copies_apart.size(), 2)))
        }
        Layout::BroadcastTo => wanted!(node; 0 => unbroadcast(g(), x)),
        Layout::Fill => wanted!(node; 1 => g().sum()),
        Layout::Shape { .. }
        | Layout::ShapeN { .. }
        | Layout::Size { .. }
        | Layout::Rank
        | Layout::InvertPermutation
        | Layout::ConcatOffset
        | Layout::BroadcastGradientArgs
        | Layout::ZerosLike => Vec::new(),
    })
}

fn unconcat(node: &Backward, g: &Tensor) -> Gradients {
    let (axis, parts) = node.inputs.split_last().expect("a concatenation has an axis");
    if parts.len() == 1 {
        return vec![Some(g.clone())];
    }
    let shapes: Vec<Tensor> = parts.iter().map(Tensor::dynamic_shape).collect();
    let inputs = [&as_i32(axis)].into_iter().chain(&shapes).map(Operand::from).collect();
    let offsets = add_op(Layout::ConcatOffset.into(), inputs);
    node.each(|part| g.slice(offsets.output(part), &shapes[part]))
}
