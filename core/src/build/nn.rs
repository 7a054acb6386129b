//! Neural-network layers and losses.

use super::{composite, node, random_uniform};
use crate::op::{Conv, Nn, Pool, Window};
use crate::{Operand, Padding, Tensor};

/// The size of a window or stride: one number for both axes, or `[height, width]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size2([usize; 2]);

impl From<usize> for Size2 {
    fn from(size: usize) -> Self {
        Self([size; 2])
    }
}

impl From<[usize; 2]> for Size2 {
    fn from(sizes: [usize; 2]) -> Self {
        Self(sizes)
    }
}

fn window(size: Size2, strides: Size2, padding: Padding) -> Window {
    Window { size: size.0, strides: strides.0, padding }
}

/// # Neural networks
///
/// Images have the axes (batch, height, width, channels).
impl Tensor {
    /// Adds a vector along the last axis.
    #[track_caller]
    pub fn bias_add(&self, bias: impl Into<Operand>) -> Tensor {
        node!(Nn::BiasAdd, self, bias)
    }

    /// Probabilities along the last axis.
    #[track_caller]
    pub fn softmax(&self) -> Tensor {
        node!(Nn::Softmax, self)
    }

    /// The logarithm of [`softmax`](Self::softmax), without overflow.
    #[track_caller]
    pub fn log_softmax(&self) -> Tensor {
        node!(Nn::LogSoftmax, self)
    }

    /// The cross-entropy loss for each row of these logits. `labels` has a row of probabilities for
    /// each row.
    #[track_caller]
    pub fn softmax_cross_entropy(&self, labels: impl Into<Operand>) -> Tensor {
        node!(Nn::CrossEntropy, self, labels)
    }

    /// The cross-entropy loss for each row of these logits. `labels` has a class index for each
    /// row.
    #[track_caller]
    pub fn sparse_softmax_cross_entropy(&self, labels: impl Into<Operand>) -> Tensor {
        node!(Nn::SparseCrossEntropy, self, labels)
    }

    /// The binary cross-entropy loss for each of these logits. `labels` has a probability for each
    /// logit.
    #[track_caller]
    pub fn sigmoid_cross_entropy(&self, labels: impl Into<Operand>) -> Tensor {
        composite(self.graph(), "logistic_loss", || {
            // Unlike relu and abs, select gives the correct gradient at 0.
            let positive = self.greater_equal(0);
            let tail = positive.select(-self, self).exp().log1p();
            Ok(positive.select(self, 0) - self * labels + tail)
        })
    }

    /// Zeroes each element with probability `rate`, and scales the others to keep the mean.
    #[track_caller]
    pub fn dropout(&self, rate: impl Into<Operand>, seed: impl Into<Option<i64>>) -> Tensor {
        composite(self.graph(), "dropout", || {
            let rate = rate.into().into_tensor("rate", Some(self.dtype()?));
            let one = crate::Array::from_scalar(1).cast(self.dtype()?)?;
            let kept = random_uniform(self.dynamic_shape(), 0, one, seed).greater_equal(&rate);
            Ok(kept.select(self / (1 - rate), 0))
        })
    }

    /// Convolves images with a filter of shape (height, width, channels in, channels out).
    #[track_caller]
    pub fn conv2d(
        &self,
        filter: impl Into<Operand>,
        strides: impl Into<Size2>,
        padding: Padding,
    ) -> Tensor {
        node!(Nn::Conv(Conv::Conv2D, window(1.into(), strides.into(), padding)), self, filter)
    }

    /// The transpose of [`conv2d`](Self::conv2d), which gives images of `output_shape`.
    #[track_caller]
    pub fn conv2d_transpose(
        &self,
        filter: impl Into<Operand>,
        output_shape: impl Into<Operand>,
        strides: impl Into<Size2>,
        padding: Padding,
    ) -> Tensor {
        let op = Nn::Conv(Conv::Conv2DBackpropInput, window(1.into(), strides.into(), padding));
        node!("conv2d_transpose": op, output_shape, filter, self)
    }

    /// The largest value in each window.
    #[track_caller]
    pub fn max_pool(
        &self,
        size: impl Into<Size2>,
        strides: impl Into<Size2>,
        padding: Padding,
    ) -> Tensor {
        node!(Nn::Pool(Pool::MaxPool, window(size.into(), strides.into(), padding)), self)
    }

    /// The mean of each window, not counting padding.
    #[track_caller]
    pub fn avg_pool(
        &self,
        size: impl Into<Size2>,
        strides: impl Into<Size2>,
        padding: Padding,
    ) -> Tensor {
        node!(Nn::Pool(Pool::AvgPool, window(size.into(), strides.into(), padding)), self)
    }
}
