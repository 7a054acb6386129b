//! Gradients of layers and losses, and of their gradient ops.

use super::math::unbroadcast;
use super::{Backward, Gradients, as_i32, wanted};
use crate::build::node;
use crate::op::{Conv, Nn, Pool, Window};
use crate::{Tensor, range, s};

pub(super) fn gradients(op: Nn, node: &Backward) -> Gradients {
    let (x, y) = (&node.inputs[0], &node.outputs[0]);
    let g = || node.gradient_of(0);
    match op {
        Nn::BiasAdd => wanted!(node; 0 => g(), 1 => node!(Nn::BiasAddGrad, g())),
        Nn::BiasAddGrad => wanted!(node; 0 => g().broadcast_to(x.dynamic_shape())),
        Nn::LeakyRelu { alpha } => wanted!(node; 0 => node!(Nn::LeakyReluGrad { alpha }, g(), x)),
        Nn::LeakyReluGrad { .. } => {
            wanted!(node; 0 => node!(op, g(), &node.inputs[1]), 1 => x.zeros_like())
        }
        Nn::TopK { .. } => wanted!(node; 0 => to_places(&g(), &node.outputs[1], x)),
        Nn::Softmax => wanted!(node; 0 => through_softmax(&g(), y)),
        Nn::LogSoftmax => wanted!(node; 0 => g() - g().sum_keep_dims(-1) * y.exp()),
        Nn::CrossEntropy => {
            node.each(|input| unbroadcast(cross_entropy(node, input), &node.inputs[input]))
        }
        Nn::SparseCrossEntropy => wanted!(node; 0 => cross_entropy(node, 0)),
        Nn::Conv(op, window) => conv(op, window, node, &g()),
        Nn::Pool(op, window) => pool(op, window, node, &g()),
    }
}

/// Puts each row of `g` at its `places` in that row of zeros like `x`.
fn to_places(g: &Tensor, places: &Tensor, x: &Tensor) -> Tensor {
    let (count, len) = (g.dynamic_shape().at(s![-1]), x.dynamic_shape().at(s![-1]));
    let starts = range(0, g.size(), 1).floor_div(count) * len;
    let flat = g.reshape([-1]).segment_sum(as_i32(places).reshape([-1]) + starts, x.size());
    // The reshape also keeps an optimizer from taking this for the gradient of an embedding.
    flat.reshape(x.dynamic_shape())
}

fn through_softmax(g: &Tensor, probabilities: &Tensor) -> Tensor {
    (g - (g * probabilities).sum_keep_dims(-1)) * probabilities
}

/// The op's outputs are the losses, and softmax - labels. Input 0 is the logits, and 1 the labels.
fn cross_entropy(node: &Backward, input: usize) -> Tensor {
    let logits = &node.inputs[0];
    let by_loss = node.incoming[0].as_ref().map(|g| match input {
        0 => g.expand_dims(-1) * &node.outputs[1],
        _ => g.expand_dims(-1) * -logits.log_softmax(),
    });
    let by_difference = node.incoming[1].as_ref().map(|g| match input {
        0 => through_softmax(g, &logits.softmax()),
        _ => -g,
    });
    by_loss
        .into_iter()
        .chain(by_difference)
        .reduce(|a, b| a + b)
        .expect("some output has a gradient")
}

fn conv(op: Conv, window: Window, node: &Backward, g: &Tensor) -> Gradients {
    let (first, second) = (&node.inputs[0], &node.inputs[1]);
    let forward =
        |image: &Tensor, filter: &Tensor| node!(Nn::Conv(Conv::Conv2D, window), image, filter);
    let to_image = |filter: &Tensor, g: &Tensor| {
        node!(Nn::Conv(Conv::Conv2DBackpropInput, window), first.dynamic_shape(), filter, g)
    };
    let to_filter = |image: &Tensor, g: &Tensor| {
        node!(Nn::Conv(Conv::Conv2DBackpropFilter, window), image, second.dynamic_shape(), g)
    };
    match op {
        Conv::Conv2D => wanted!(node; 0 => to_image(second, g), 1 => to_filter(first, g)),
        Conv::Conv2DBackpropInput => {
            wanted!(node; 1 => to_filter(g, &node.inputs[2]), 2 => forward(g, second))
        }
        Conv::Conv2DBackpropFilter => {
            wanted!(node; 0 => to_image(g, &node.inputs[2]), 2 => forward(first, g))
        }
    }
}

fn pool(op: Pool, window: Window, node: &Backward, g: &Tensor) -> Gradients {
    let x = &node.inputs[0];
    let at_maxima = |op, pooled: &Tensor| node!(Nn::Pool(op, window), x, pooled, g);
    match op {
        Pool::MaxPool => wanted!(node; 0 => at_maxima(Pool::MaxPoolGrad, &node.outputs[0])),
        Pool::MaxPoolGrad => {
            wanted!(node; 0 => x.zeros_like(), 2 => at_maxima(Pool::MaxPoolGradGrad, &node.inputs[1]))
        }
        Pool::MaxPoolGradGrad => {
            wanted!(node; 0 => x.zeros_like(), 2 => at_maxima(Pool::MaxPoolGrad, &node.inputs[1]))
        }
        Pool::AvgPool => {
            wanted!(node; 0 => node!(Nn::Pool(Pool::AvgPoolGrad, window), x.dynamic_shape(), g))
        }
        Pool::AvgPoolGrad => wanted!(node; 1 => node!(Nn::Pool(Pool::AvgPool, window), g)),
    }
}
