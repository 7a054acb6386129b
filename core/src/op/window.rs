//! Windows that slide over images.

use crate::Result;
use crate::error::require;
use crate::shape::{Dim, MAX_ELEMENTS};

/// What a convolution or pooling does at the border of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding {
    /// Pads so that the output size is `ceil(size / stride)`. If the padding is odd, the extra
    /// element goes at the end.
    Same,
    /// Uses only windows that lie inside the image.
    Valid,
}

impl Padding {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Same => "SAME",
            Self::Valid => "VALID",
        }
    }
}

/// Pairs are (height, width). A convolution takes its size from the filter instead.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub size: [usize; 2],
    pub strides: [usize; 2],
    pub padding: Padding,
}

impl Window {
    /// The output size along one axis of an image, for a window of `size`.
    pub(super) fn places(&self, axis: usize, image: Dim, size: Dim) -> Result<Dim> {
        let stride = self.strides[axis];
        require!(stride > 0 && size != Some(0), "windows and strides must not be 0");
        require!(stride.max(size.unwrap_or(1)) <= MAX_ELEMENTS, "a window or stride is too large");
        Ok(match (self.padding, image, size) {
            (Padding::Same, Some(image), _) => Some(image.div_ceil(stride)),
            (Padding::Valid, Some(image), Some(size)) => {
                require!(
                    size <= image,
                    "a VALID window of {size} is larger than the image's {image}"
                );
                Some((image - size) / stride + 1)
            }
            _ => None,
        })
    }

    /// The size of the padding before the image, along one axis.
    pub(crate) fn padding_before(&self, axis: usize, image: usize) -> usize {
        let last_start = image.div_ceil(self.strides[axis]).saturating_sub(1) * self.strides[axis];
        match self.padding {
            Padding::Same => (last_start + self.size[axis]).saturating_sub(image) / 2,
            Padding::Valid => 0,
        }
    }
}
