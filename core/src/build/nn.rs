//! Activations, dropout, convolution and pooling.

use std::f64::consts::FRAC_1_SQRT_2;

use super::{assert_none, composite, control_dependencies, name_scope, node, random_uniform};
use crate::error::require;
use crate::op::{Conv, Nn, Pool, Window};
use crate::{DType, Operand, Padding, Result, Tensor};

/// The size of a window or stride: one number for both axes, or `[height, width]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size2(pub(super) [usize; 2]);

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

/// A number is checked now, and a tensor on each run.
fn checked_rate(rate: Operand, dtype: DType) -> Result<Tensor> {
    const RULE: &str = "a dropout rate must be in [0, 1), but is";
    let tensor = rate.clone().into_tensor("rate", Some(dtype)).check()?;
    if let Some(literal) = rate.literal() {
        let rates = literal.array.converted(dtype)?;
        require!(rates.to_vec()?.iter().all(|x: &f64| (0.0..1.0).contains(x)), "{RULE} {rates}");
        return Ok(tensor);
    }
    name_scope("check_rate", || {
        let outside = !(tensor.greater_equal(0) & tensor.less(1));
        let valid = assert_none(&outside, [RULE.into(), (&tensor).into()]);
        control_dependencies([valid], || tensor.identity()).check()
    })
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

    /// x where it is positive, and `alpha` times x elsewhere.
    #[track_caller]
    pub fn leaky_relu(&self, alpha: f32) -> Tensor {
        node!(Nn::LeakyRelu { alpha }, self)
    }

    /// The Gaussian error linear unit in its exact form: x times the normal distribution function of x.
    #[track_caller]
    pub fn gelu(&self) -> Tensor {
        composite(self.graph(), "Gelu", || {
            let dtype = self.dtype()?;
            require!(dtype.is_float(), "GELU needs floats, but its input is {dtype}");
            Ok(((self * FRAC_1_SQRT_2).erf() + 1) * self * 0.5)
        })
    }

    /// Zeroes each element with probability `rate`, and scales the others to keep the mean. A rate
    /// outside [0, 1) is an error.
    #[track_caller]
    pub fn dropout(&self, rate: impl Into<Operand>, seed: impl Into<Option<i64>>) -> Tensor {
        composite(self.graph(), "dropout", || {
            let rate = checked_rate(rate.into(), self.dtype()?)?;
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

    /// Convolves sequences of shape (batch, length, channels) with a filter of shape (width,
    /// channels in, channels out).
    #[track_caller]
    pub fn conv1d(&self, filter: impl Into<Operand>, stride: usize, padding: Padding) -> Tensor {
        composite(self.graph(), "conv1d", || {
            let filter = filter.into().into_tensor("filter", Some(self.dtype()?));
            let shapes = [self.shape()?, filter.shape()?];
            let [_, _, given] = shapes[0].with_rank("a batch of sequences")?;
            let [_, wanted, _] = shapes[1].with_rank("the filter")?;
            if given.zip(wanted).is_some_and(|(given, wanted)| given != wanted) {
                let rule = "the sequences and the filter must have the same input channels";
                return Err(crate::Error::mismatch(rule, &shapes[0], &shapes[1]));
            }
            Ok(self.expand_dims(1).conv2d(filter.expand_dims(0), [1, stride], padding).squeeze([1]))
        })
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
