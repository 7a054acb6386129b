//! Shapes of neural-network layers and their gradients.

use smallvec::smallvec;

use super::{Facts, Shapes};
use crate::error::require;
use crate::op::{Conv, Nn, Pool, Window};
use crate::shape::{merge_dim, size_from};
use crate::{Error, Result, Shape};

const GRADIENT: &str = "the gradient must have the shape of the output";

pub(super) fn shapes(op: Nn, inputs: Facts) -> Result<Shapes> {
    let first = inputs.shape(0);
    Ok(smallvec![match op {
        Nn::BiasAdd => {
            let bias = inputs.shape(1);
            let [channels] = bias.with_rank("the bias")?;
            first.with_rank_at_least(1, "the value")?;
            let mismatch = || Error::mismatch("the bias must match the last axis", &first, &bias);
            let channels = merge_dim(first.dim(-1), channels).ok_or_else(mismatch)?;
            match first.dims() {
                Some([rest @ .., _]) => Shape::new([rest, &[channels]].concat()),
                _ => first,
            }
        }
        Nn::BiasAddGrad => {
            first.with_rank_at_least(1, "the gradient")?;
            Shape::new([first.dim(-1)])
        }
        Nn::Softmax | Nn::LogSoftmax => {
            first.with_rank_at_least(1, "the logits")?;
            first
        }
        Nn::LeakyRelu { .. } => first,
        Nn::LeakyReluGrad { .. } => inputs.common(0..2, GRADIENT)?,
        Nn::TopK { .. } => return Ok(smallvec![top_k(inputs)?; 2]),
        Nn::CrossEntropy => return losses(&first.broadcast(&inputs.shape(1))?),
        Nn::SparseCrossEntropy => {
            let ([rows, classes], labels) = (first.with_rank("the logits")?, inputs.shape(1));
            let mismatch =
                || Error::mismatch("each row of logits needs one label", &first, &labels);
            let rows =
                merge_dim(rows, labels.with_rank::<1>("the labels")?[0]).ok_or_else(mismatch)?;
            return losses(&Shape::new([rows, classes]));
        }
        Nn::Conv(op, window) => conv(op, &window, inputs)?,
        Nn::Pool(op, window) => pool(op, &window, inputs)?,
    }])
}

fn top_k(inputs: Facts) -> Result<Shape> {
    let (shape, count) = (inputs.shape(0), inputs.int(1, "k")?.map(size_from).transpose()?);
    let Some([rest @ .., len]) = shape.with_rank_at_least(1, "the input")? else {
        return Ok(shape);
    };
    if let (Some(count), Some(len)) = (count, *len) {
        require!(count <= len, "k is {count}, but the last axis of shape {shape} is shorter");
    }
    Ok(Shape::new([rest, &[count]].concat()))
}

/// The classes that are drawn from each row of logits.
pub(super) fn samples(inputs: Facts) -> Result<Shape> {
    let count = inputs.int(1, "the number of samples")?.map(size_from).transpose()?;
    Ok(Shape::new([losses(&inputs.shape(0))?[0].dim(0), count]))
}

/// A loss for each row, and the gradient of the logits.
fn losses(logits: &Shape) -> Result<Shapes> {
    let [rows, classes] = logits.with_rank("the logits")?;
    require!(
        classes != Some(0),
        "there must be at least one class, but the logits have shape {logits}"
    );
    Ok(smallvec![Shape::new([rows]), Shape::new([rows, classes])])
}

fn conv(op: Conv, window: &Window, inputs: Facts) -> Result<Shape> {
    let image = if op == Conv::Conv2DBackpropInput {
        inputs.as_shape(0, "input_sizes")?
    } else {
        inputs.shape(0)
    };
    let filter = if op == Conv::Conv2DBackpropFilter {
        inputs.as_shape(1, "filter_sizes")?
    } else {
        inputs.shape(1)
    };
    let [batch, height, width, channels] = image.with_rank("the image")?;
    let [rows, columns, depth, filters] = filter.with_rank("the filter")?;
    merge_dim(channels, depth).ok_or_else(|| {
        Error::mismatch("the image and the filter differ in channels", &image, &filter)
    })?;
    let output = Shape::new([
        batch,
        window.places(0, height, rows)?,
        window.places(1, width, columns)?,
        filters,
    ]);
    match op {
        Conv::Conv2D => Ok(output),
        Conv::Conv2DBackpropInput => output.merge(&inputs.shape(2), GRADIENT).map(|_| image),
        Conv::Conv2DBackpropFilter => output.merge(&inputs.shape(2), GRADIENT).map(|_| filter),
    }
}

fn pool(op: Pool, window: &Window, inputs: Facts) -> Result<Shape> {
    let image = if op == Pool::AvgPoolGrad {
        inputs.as_shape(0, "the input shape")?
    } else {
        inputs.shape(0)
    };
    let [batch, height, width, channels] = image.with_rank("the image")?;
    let [rows, columns] = window.size.map(Some);
    let output = Shape::new([
        batch,
        window.places(0, height, rows)?,
        window.places(1, width, columns)?,
        channels,
    ]);
    match op {
        Pool::MaxPool | Pool::AvgPool => Ok(output),
        Pool::MaxPoolGrad => output.merge(&inputs.common(1..3, GRADIENT)?, GRADIENT).map(|_| image),
        Pool::MaxPoolGradGrad => inputs.common([0, 2], GRADIENT).map(|_| output),
        Pool::AvgPoolGrad => output.merge(&inputs.shape(1), GRADIENT).map(|_| image),
    }
}
