//! Convolution and its gradients, as matrix products with the image's patches.
//!
//! Patches are laid out a few at a time, so that they are multiplied while still in the cache.

use std::ops::Range;

use super::Call;
use super::image::Geometry;
use super::math::combine;
use super::matmul::{Matrix, multiply};
use crate::array::{Real, allocate};
use crate::op::{Binary, Conv, Window};
use crate::{Array, Result};

/// The elements of the patches that are laid out at once.
const PATCH_BUDGET: usize = 1 << 16;
/// With fewer patches, a product spends its time on packing the filter. Huge patches get fewer still.
const FEWEST_AT_ONCE: usize = 64;
/// The filter's gradient is summed in this many parts, however many threads there are.
const FILTER_PARTS: usize = 8;

struct Patches {
    geometry: Geometry,
    /// The elements in one patch.
    len: usize,
    /// The patches that are laid out at once.
    at_once: usize,
    filters: usize,
}

pub(super) fn compute<T: Real>(op: Conv, window: Window, call: &mut Call) -> Result<Array> {
    if call.inputs.iter().any(|input| input.len() == 0) {
        return call.zeros();
    }
    let (mut output, sizes) = (call.output()?, call.sizes()?);
    let shape = |input: usize| call.inputs[input].shape();
    let (image, filter, result) = match op {
        Conv::Conv2D => (shape(0), shape(1), &sizes[..]),
        Conv::Conv2DBackpropInput => (&sizes[..], shape(1), shape(2)),
        Conv::Conv2DBackpropFilter => (shape(0), &sizes[..], shape(2)),
    };
    let geometry = Geometry::new(Window { size: [filter[0], filter[1]], ..window }, image, result);
    let len: usize = filter[..3].iter().product();
    let at_once = (PATCH_BUDGET / len).max(FEWEST_AT_ONCE.min(16 * PATCH_BUDGET / len)).max(1);
    let patches = Patches { geometry, len, at_once, filters: filter[3] };
    match op {
        Conv::Conv2D => patches.forward::<T>(call, output.values_mut()),
        Conv::Conv2DBackpropInput => patches.input_gradient::<T>(call, output.values_mut()),
        Conv::Conv2DBackpropFilter => patches.filter_gradient::<T>(call, output.values_mut())?,
    }
    Ok(output)
}

impl Patches {
    /// Calls `visit` with each run of elements that the patches at `places` share with the images:
    /// where it starts among those patches, and where it lies in the images.
    #[inline(always)]
    fn runs(&self, places: Range<usize>, mut visit: impl FnMut(usize, Range<usize>)) {
        let geometry = &self.geometry;
        let (mut image, place) =
            (places.start / geometry.places(), places.start % geometry.places());
        let (mut y, mut x) = (place / geometry.output[1], place % geometry.output[1]);
        let row_len = geometry.window.size[1] * geometry.channels;
        for patch in 0..places.len() {
            let (rows, columns) = (geometry.span(0, y), geometry.span(1, x));
            let first =
                patch * self.len + rows.skipped * row_len + columns.skipped * geometry.channels;
            for (index, row) in rows.cells.enumerate() {
                let start =
                    image * geometry.image_len() + geometry.offset(row, columns.cells.start);
                visit(
                    first + index * row_len,
                    start..start + columns.cells.len() * geometry.channels,
                );
            }
            x += 1;
            if x == geometry.output[1] {
                (y, x) = (y + 1, 0);
            }
            if y == geometry.output[0] {
                (image, y) = (image + 1, 0);
            }
        }
    }

    /// The patches at `places`, one to a row.
    fn lay_out<T: Real>(&self, images: &[T], places: Range<usize>) -> Vec<T> {
        let mut patches = vec![T::ZERO; places.len() * self.len];
        self.runs(places, |start, run| patches[start..][..run.len()].copy_from_slice(&images[run]));
        patches
    }

    fn forward<T: Real>(&self, call: &Call, output: &mut [T]) {
        let filter = Matrix::new(call.inputs[1].values(), self.len, self.filters);
        call.workspace.threads.chunks(
            output,
            self.at_once * self.filters,
            self.len,
            &|start, output: &mut [T]| {
                let (first, count) = (start / self.filters, output.len() / self.filters);
                let patches = self.lay_out(call.inputs[0].values(), first..first + count);
                multiply(Matrix::new(&patches, count, self.len), filter, output, false);
            },
        );
    }

    fn input_gradient<T: Real>(&self, call: &Call, output: &mut [T]) {
        let filter = Matrix::new(call.inputs[1].values(), self.len, self.filters).transposed();
        let (places, gradient) = (self.geometry.places(), call.inputs[2].values::<T>());
        call.workspace.threads.chunks(
            output,
            self.geometry.image_len(),
            self.filters,
            &|start, image: &mut [T]| {
                image.fill(T::ZERO);
                let gradient = &gradient[start / image.len() * places * self.filters..];
                for first in (0..places).step_by(self.at_once) {
                    let count = self.at_once.min(places - first);
                    let mut patches = vec![T::ZERO; count * self.len];
                    multiply(
                        Matrix::new(&gradient[first * self.filters..], count, self.filters),
                        filter,
                        &mut patches,
                        false,
                    );
                    self.runs(first..first + count, |start, run| {
                        image[run]
                            .iter_mut()
                            .zip(&patches[start..])
                            .for_each(|(sum, &term)| *sum = *sum + term);
                    });
                }
            },
        );
    }

    fn filter_gradient<T: Real>(&self, call: &Call, output: &mut [T]) -> Result<()> {
        let gradient = call.inputs[2].values::<T>();
        let places = gradient.len() / self.filters;
        let each = places.div_ceil(FILTER_PARTS).next_multiple_of(self.at_once);
        let mut parts = allocate::<T>(places.div_ceil(each) * output.len())?;
        call.workspace.threads.chunks(&mut parts, output.len(), each, &|start, part: &mut [T]| {
            let begin = start / part.len() * each;
            for first in (begin..places.min(begin + each)).step_by(self.at_once) {
                let count = self.at_once.min(places - first);
                let patches = self.lay_out(call.inputs[0].values(), first..first + count);
                let gradient = Matrix::new(&gradient[first * self.filters..], count, self.filters);
                multiply(Matrix::new(&patches, count, self.len).transposed(), gradient, part, true);
            }
        });
        output.fill(T::ZERO);
        parts.chunks(output.len()).for_each(|part| combine(Binary::AddV2, output, part));
        Ok(())
    }
}
