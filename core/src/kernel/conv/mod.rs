//! Convolution and its gradients, as matrix products with the images' patches.
//!
//! The patches are never copied (no im2col). In a padded image, each element of a patch is at a
//! fixed offset from the patch's corner, and the matrix product accepts a matrix in that indexed
//! form.

mod sparse;

use super::image::Geometry;
use super::math::combine;
use super::product::{Indexed, Matrix, multiply, multiply_indexed};
use super::view::View;
use super::{Call, Workspace};
use crate::array::{Real, allocate};
use crate::op::{Binary, Conv, Window};
use crate::{Array, Result, Shape};

/// The number of patches in one task.
const PATCHES_PER_TASK: usize = 792;
/// The maximum number of patch gradient elements in memory at once, chosen to fit the CPU cache.
const MAX_PATCH_GRADIENT_ELEMENTS: usize = 1 << 16;
/// The filter's gradient is summed in at most this many parts, however many threads there are.
const FILTER_PARTS: usize = 8;
/// With fewer channels than this, a reversed convolution leaves most SIMD lanes empty.
const MIN_REVERSED_CHANNELS: usize = 12;

struct Convolution {
    geometry: Geometry,
    /// The elements in one patch.
    patch_len: usize,
    filters: usize,
}

/// Padded images, and the offsets of their patches.
struct Patches {
    padded: Array,
    corners: Vec<usize>,
    taps: Vec<usize>,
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
    let convolution =
        Convolution { geometry, patch_len: filter[..3].iter().product(), filters: filter[3] };
    match op {
        _ if convolution.sparse_gradient::<T>(op, call, output.values_mut())? => {}
        Conv::Conv2D => {
            let inputs = [&call.inputs[0], &call.inputs[1]];
            convolution.forward::<T>(inputs, call.workspace, output.values_mut())?
        }
        Conv::Conv2DBackpropInput
            if window.strides == [1, 1] && image[3] >= MIN_REVERSED_CHANNELS =>
        {
            convolution.backward::<T>(call, output.values_mut())?
        }
        Conv::Conv2DBackpropInput => convolution.input_gradient::<T>(call, output.values_mut())?,
        Conv::Conv2DBackpropFilter => {
            convolution.filter_gradient::<T>(call, output.values_mut())?
        }
    }
    Ok(output)
}

impl Convolution {
    fn patches<T: Real>(&self, images: &Array, workspace: &mut Workspace) -> Result<Patches> {
        let Geometry { window, output, channels, .. } = &self.geometry;
        let sizes =
            [images.shape()[0], self.geometry.padded(0), self.geometry.padded(1), *channels];
        Shape::from(sizes).check_limits()?;
        let (mut corners, mut taps) = (View::of(&sizes), View::of(&sizes));
        for (axis, &places) in output.iter().enumerate() {
            corners.narrow(axis + 1, 0, places, window.strides[axis] as isize);
            taps.narrow(axis + 1, 0, window.size[axis], 1);
        }
        corners.narrow(3, 0, 1, 1);
        taps.narrow(0, 0, 1, 1);
        let padded = match sizes == images.shape() {
            true => images.clone(),
            false => self.pad::<T>(images, sizes, workspace)?,
        };
        Ok(Patches { padded, corners: corners.offsets(), taps: taps.offsets() })
    }

    fn pad<T: Real>(
        &self,
        images: &Array,
        sizes: [usize; 4],
        workspace: &mut Workspace,
    ) -> Result<Array> {
        let (geometry, [_, height, width, channels]) = (&self.geometry, sizes);
        let [top, left] = [0, 1].map(|axis| geometry.span(axis, 0).skipped);
        let (mut padded, len) = (workspace.array(T::DTYPE, &sizes)?, geometry.image_len());
        let padded_len = height * width * channels;
        workspace.threads.chunks(padded.values_mut(), padded_len, 1, &|start, padded: &mut [T]| {
            padded.fill(T::ZERO);
            let image = &images.values()[start / padded_len * len..][..len];
            for (y, row) in (top..).zip(image.chunks(geometry.image[1] * channels)) {
                padded[(y * width + left) * channels..][..row.len()].copy_from_slice(row);
            }
        });
        Ok(padded)
    }

    fn forward<T: Real>(
        &self,
        [images, filter]: [&Array; 2],
        workspace: &mut Workspace,
        output: &mut [T],
    ) -> Result<()> {
        let Patches { padded, corners, taps } = self.patches::<T>(images, workspace)?;
        let filter = Matrix::new(filter.values(), self.patch_len, self.filters);
        let chunk = PATCHES_PER_TASK * self.filters;
        workspace.threads.chunks(
            output,
            chunk,
            self.patch_len.div_ceil(16),
            &|start, output: &mut [T]| {
                let rows = &corners[start / self.filters..][..output.len() / self.filters];
                multiply_indexed(
                    Indexed { values: padded.values(), rows, columns: &taps },
                    filter,
                    output,
                );
            },
        );
        workspace.recycle(padded);
        Ok(())
    }

    /// The input's gradient for a stride of 1: the output's gradient convolved with the flipped
    /// filter.
    fn backward<T: Real>(&self, call: &mut Call, output: &mut [T]) -> Result<()> {
        let (filter, [height, width]) = (&call.inputs[1], self.geometry.window.size);
        let mut mirrored = View::of(filter.shape());
        mirrored.narrow(0, height as isize - 1, height, -1);
        mirrored.narrow(1, width as isize - 1, width, -1);
        mirrored.axes.swap(2, 3);
        let reversed = Self {
            geometry: self.geometry.reversed(self.filters),
            patch_len: height * width * self.filters,
            filters: self.geometry.channels,
        };
        let filter = mirrored.gather(filter, &[filter.len()], call.workspace)?;
        reversed.forward([&call.inputs[2], &filter], call.workspace, output)
    }

    fn filter_gradient<T: Real>(&self, call: &mut Call, output: &mut [T]) -> Result<()> {
        let Patches { padded, corners, taps } =
            self.patches::<T>(&call.inputs[0], call.workspace)?;
        let each = corners.len().div_ceil(FILTER_PARTS).max(PATCHES_PER_TASK);
        let mut parts = allocate::<T>(corners.len().div_ceil(each) * output.len())?;
        call.workspace.threads.chunks(
            &mut parts,
            output.len(),
            each / 16,
            &|start, part: &mut [T]| {
                let first = start / part.len() * each;
                let columns = &corners[first..corners.len().min(first + each)];
                let gradient = Matrix::new(
                    &call.inputs[2].values()[first * self.filters..],
                    columns.len(),
                    self.filters,
                );
                multiply_indexed(
                    Indexed { values: padded.values(), rows: &taps, columns },
                    gradient,
                    part,
                );
            },
        );
        output.fill(T::ZERO);
        parts.chunks(output.len()).for_each(|part| combine(Binary::AddV2, output, part));
        call.workspace.recycle(padded);
        Ok(())
    }

    fn input_gradient<T: Real>(&self, call: &mut Call, output: &mut [T]) -> Result<()> {
        let mut transposed = View::of(&[self.patch_len, self.filters]);
        transposed.axes.reverse();
        let filter =
            transposed.gather(&call.inputs[1], &[self.filters, self.patch_len], call.workspace)?;
        let filter = Matrix::new(filter.values(), self.filters, self.patch_len);
        let places = self.geometry.places();
        let at_once =
            places.div_ceil(places.div_ceil((MAX_PATCH_GRADIENT_ELEMENTS / self.patch_len).max(1)));
        call.workspace.threads.chunks(
            output,
            self.geometry.image_len(),
            self.filters,
            &|start, image: &mut [T]| {
                let gradient =
                    &call.inputs[2].values()[start / image.len() * places * self.filters..];
                let mut patches = vec![T::ZERO; at_once * self.patch_len];
                image.fill(T::ZERO);
                for first in (0..places).step_by(at_once) {
                    let count = at_once.min(places - first);
                    let patches = &mut patches[..count * self.patch_len];
                    multiply(
                        Matrix::new(&gradient[first * self.filters..], count, self.filters),
                        filter,
                        patches,
                    );
                    super::vectorised(
                        #[inline(always)]
                        || self.add_patches(first, patches, image),
                    );
                }
            },
        );
        Ok(())
    }

    /// Adds consecutive patches, starting at patch `first`, to the part of `image` that each patch
    /// covers.
    #[inline(always)]
    fn add_patches<T: Real>(&self, first: usize, patches: &[T], image: &mut [T]) {
        let geometry = &self.geometry;
        let row_len = geometry.window.size[1] * geometry.channels;
        for (place, patch) in (first..).zip(patches.chunks_exact(self.patch_len)) {
            let (rows, columns) = (
                geometry.span(0, place / geometry.output[1]),
                geometry.span(1, place % geometry.output[1]),
            );
            for (y, terms) in rows.cells.zip(patch[rows.skipped * row_len..].chunks(row_len)) {
                let sums = &mut image[geometry.offset(y, columns.cells.start)
                    ..geometry.offset(y, columns.cells.end)];
                let (sums, rest) = sums.as_chunks_mut::<8>();
                let terms = &terms[columns.skipped * geometry.channels..];
                // The rows are too short for the long vector loop that the compiler would generate.
                for (sums, terms) in sums.iter_mut().zip(terms.as_chunks::<8>().0) {
                    *sums = std::array::from_fn(|lane| sums[lane] + terms[lane]);
                }
                rest.iter_mut()
                    .zip(&terms[sums.len() * 8..])
                    .for_each(|(sum, &term)| *sum = *sum + term);
            }
        }
    }
}
