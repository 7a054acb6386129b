//! The position of each window in an image.

use std::ops::Range;

use crate::op::Window;

/// Pairs are (height, width).
pub(super) struct Geometry {
    pub image: [usize; 2],
    pub channels: usize,
    pub output: [usize; 2],
    pub window: Window,
    before: [usize; 2],
}

/// The part of a window that lies inside the image, along one axis. It is never empty.
pub(super) struct Span {
    pub cells: Range<usize>,
    /// The number of the window's elements before that part.
    pub skipped: usize,
}

impl Geometry {
    /// Takes the NHWC shapes of the images before and after the op.
    pub(super) fn new(window: Window, image: &[usize], output: &[usize]) -> Self {
        let before = [0, 1].map(|axis| window.padding_before(axis, image[axis + 1]));
        Self {
            image: [image[1], image[2]],
            channels: image[3],
            output: [output[1], output[2]],
            window,
            before,
        }
    }

    /// For a stride of 1, the geometry of the transposed convolution: the window of the output,
    /// with `channels` channels, that each input pixel contributes to.
    pub(super) fn reversed(&self, channels: usize) -> Self {
        let before = [0, 1].map(|axis| self.window.size[axis] - 1 - self.before[axis]);
        Self { image: self.output, channels, output: self.image, window: self.window, before }
    }

    pub(super) fn image_len(&self) -> usize {
        self.image[0] * self.image[1] * self.channels
    }

    /// The size of the image with its padding, along one axis.
    pub(super) fn padded(&self, axis: usize) -> usize {
        let reach = (self.output[axis] - 1) * self.window.strides[axis] + self.window.size[axis];
        reach.max(self.image[axis])
    }

    pub(super) fn places(&self) -> usize {
        self.output[0] * self.output[1]
    }

    #[inline(always)]
    pub(super) fn span(&self, axis: usize, place: usize) -> Span {
        let (start, before) = (place * self.window.strides[axis], self.before[axis]);
        let end = (start + self.window.size[axis] - before).min(self.image[axis]);
        Span { cells: start.saturating_sub(before)..end, skipped: before.saturating_sub(start) }
    }

    /// Where a pixel's channels start in its image.
    #[inline(always)]
    pub(super) fn offset(&self, y: usize, x: usize) -> usize {
        (y * self.image[1] + x) * self.channels
    }
}
