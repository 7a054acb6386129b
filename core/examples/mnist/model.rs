//! Two convolutions with pooling, dropout, and a dense layer.

use scopeboard_core::summary::Summary;
use scopeboard_core::*;

use crate::digits::{CLASSES, SIDE};

pub struct Model {
    pub images: Tensor,
    pub labels: Tensor,
    /// Feed `true` to turn dropout on.
    pub training: Tensor,
    pub accuracy: Tensor,
    pub step: Variable,
    pub train: Operation,
    pub summary: Summary,
    /// Fetching this summary needs no feed.
    pub weights_summary: Summary,
}

impl Model {
    pub fn new() -> Result<Self> {
        let images = placeholder(DType::F32, [ANY, SIDE, SIDE, 1]).named("images");
        let labels = placeholder(DType::I64, [ANY]).named("labels");
        let training = placeholder_with_default(false, ()).named("training");

        let x = name_scope("conv1", || convolve(&images, 1, 16));
        let x = name_scope("conv2", || convolve(&x, 16, 32));
        let features = (SIDE / 4) * (SIDE / 4) * 32;
        let x = name_scope("flatten", || x.reshape([ANY, features]));
        let x = name_scope("dropout", || cond(&training, || x.dropout(0.25, None), || &x));
        let logits =
            name_scope("dense", || x.matmul(weights(&[features, CLASSES])).bias_add(bias(CLASSES)));

        let loss =
            name_scope("cross_entropy", || logits.sparse_softmax_cross_entropy(&labels).mean());
        let accuracy =
            name_scope("accuracy", || logits.argmax(1).equal(&labels).cast(DType::F32).mean());
        let step = global_step();
        let train =
            name_scope("optimizer", || Optimizer::adam(1e-3).global_step(&step).minimize(&loss))?;
        let summary = name_scope("train", || {
            summary::merge(&[
                summary::scalar("loss", &loss),
                summary::scalar("accuracy", &accuracy),
            ])
        });
        let weights_summary = name_scope("weights", summarise_weights)?;
        Ok(Self { images, labels, training, accuracy, step, train, summary, weights_summary })
    }
}

/// A histogram of each variable, and the filters of the first convolution as images.
fn summarise_weights() -> Result<Summary> {
    let variables = trainable_variables();
    let mut summaries = vec![summary::image("filters", variables[0].permute([3, 0, 1, 2]), 8)];
    for variable in &variables {
        summaries.push(summary::histogram(&variable.operation().name()?, variable));
    }
    Ok(summary::merge(&summaries))
}

fn convolve(images: &Tensor, channels: usize, filters: usize) -> Tensor {
    let convolved = images.conv2d(weights(&[5, 5, channels, filters]), 1, Padding::Same);
    convolved.bias_add(bias(filters)).relu().max_pool(2, 2, Padding::Valid)
}

fn weights(shape: &[usize]) -> Variable {
    let inputs: usize = shape[..shape.len() - 1].iter().product();
    variable(truncated_normal(shape, 0, (2.0 / inputs as f64).sqrt(), None)).named("weights")
}

fn bias(width: usize) -> Variable {
    variable(zeros([width])).named("bias")
}
