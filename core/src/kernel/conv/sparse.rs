//! A convolution's gradients, when most of its output's gradient is zero.
//!
//! That is so after a ReLU and a max pool. Only the other elements are visited, one image at a time.
//! Each joins a filter with a patch of the padded image, and both are read in strips that fit vector
//! registers.

use std::array::from_fn;
use std::iter;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Convolution, FILTER_PARTS};
use crate::Result;
use crate::array::{Real, allocate};
use crate::kernel::math::combine;
use crate::kernel::{Call, widely_vectorised};
use crate::op::{Binary, Conv};

const LANES: usize = 16;
/// This many strips are in registers at a time.
const GROUP: usize = 5;
/// With shorter patches, or more than this share of elements to visit, the dense product is faster.
const MIN_PATCH_LEN: usize = 128;
const MAX_DENSITY: f64 = 0.25;
/// A padded image and the filter are read out of order, so neither has more elements than this.
const MAX_LEN: usize = 1 << 20;

/// One filter's weights for a group of strips. Lanes past the end of a patch's row are zeros.
type Weights<T> = [[T; LANES]; GROUP];

/// Where patches are in a padded image.
struct Strips<'a> {
    convolution: &'a Convolution,
    /// The elements in a row of the padded image, and in a row of a patch.
    row_len: usize,
    run_len: usize,
    /// The offset of each patch.
    corners: Vec<usize>,
    /// The offsets of a patch's strips. The last group is filled up with strips that have no weights.
    groups: Vec<[usize; GROUP]>,
}

impl Convolution {
    /// Computes `op` and returns true, if this way is faster and gives the same values. It would
    /// not where an infinity meets a zero.
    pub(super) fn sparse_gradient<T: Real>(
        &self,
        op: Conv,
        call: &Call,
        output: &mut [T],
    ) -> Result<bool> {
        let geometry = &self.geometry;
        let padded_len = [geometry.padded(1), geometry.channels]
            .iter()
            .fold(geometry.padded(0), |len, &size| len.saturating_mul(size));
        let run_len = geometry.window.size[1] * geometry.channels;
        if op == Conv::Conv2D
            || self.patch_len < MIN_PATCH_LEN
            || run_len < LANES
            || padded_len.max(self.patch_len * self.filters) > MAX_LEN
        {
            return Ok(false);
        }
        let sample = &call.inputs[2].values::<T>()[..geometry.places() * self.filters];
        if sample.iter().filter(|&&g| g != T::ZERO).count() as f64
            > MAX_DENSITY * sample.len() as f64
        {
            return Ok(false);
        }
        match op {
            Conv::Conv2DBackpropInput => Strips::new(self).input_gradient(call, output),
            _ => Strips::new(self).filter_gradient(call, output),
        }
    }
}

impl<'a> Strips<'a> {
    fn new(convolution: &'a Convolution) -> Self {
        let geometry = &convolution.geometry;
        let (channels, [height, width], strides) =
            (geometry.channels, geometry.window.size, geometry.window.strides);
        let (row_len, run_len) = (geometry.padded(1) * channels, width * channels);
        let corner = |place: usize| {
            place / geometry.output[1] * strides[0] * row_len
                + place % geometry.output[1] * strides[1] * channels
        };
        let strips: Vec<usize> = (0..height)
            .flat_map(|y| (0..run_len).step_by(LANES).map(move |x| y * row_len + x))
            .collect();
        let groups =
            strips.chunks(GROUP).map(|group| from_fn(|k| group[k.min(group.len() - 1)])).collect();
        Self {
            convolution,
            row_len,
            run_len,
            corners: (0..geometry.places()).map(corner).collect(),
            groups,
        }
    }

    /// For each element of the filter, in order, its place in a flat list of [`Weights`].
    fn weight_places(&self) -> impl Iterator<Item = usize> {
        let (&Convolution { patch_len, filters, .. }, run_len) = (self.convolution, self.run_len);
        let each = self.groups.len() * GROUP * LANES;
        let lanes = (0..patch_len)
            .map(move |tap| tap / run_len * run_len.next_multiple_of(LANES) + tap % run_len);
        lanes.flat_map(move |lane| (0..filters).map(move |filter| filter * each + lane))
    }

    fn weights_len(&self) -> usize {
        self.convolution.filters * self.groups.len() * GROUP * LANES
    }

    /// A padded image of zeros, with room to be [`aligned`] and for a last strip.
    fn padded<T: Real>(&self) -> Vec<T> {
        vec![T::ZERO; self.convolution.geometry.padded(0) * self.row_len + 2 * LANES]
    }

    /// The part of a padded image that holds each row of the image.
    fn rows<'b, T>(&self, padded: &'b mut [T]) -> impl Iterator<Item = &'b mut [T]> {
        let geometry = &self.convolution.geometry;
        let [top, left] = [0, 1].map(|axis| geometry.span(axis, 0).skipped);
        let columns = left * geometry.channels..(left + geometry.image[1]) * geometry.channels;
        padded.chunks_exact_mut(self.row_len).skip(top).map(move |row| &mut row[columns.clone()])
    }

    /// Adds each patch's gradient, a weighted sum of a few filters, to a padded image.
    #[inline(always)]
    fn add_to_image<T: Real>(&self, gradient: &[T], weights: &[T], padded: &mut [T]) {
        let (filters, each) = (self.convolution.filters, self.groups.len() * GROUP * LANES);
        let (mut terms, mut ends) = (Vec::new(), Vec::with_capacity(self.corners.len()));
        for pixel in gradient.chunks_exact(filters) {
            for (first, values) in (0..).step_by(32).zip(pixel.chunks(32)) {
                let mask = (0..)
                    .zip(values)
                    .fold(0, |mask, (bit, &value)| mask | u32::from(value != T::ZERO) << bit);
                terms.extend(bits(mask).map(|bit| (((first + bit) * each) as u32, values[bit])));
            }
            ends.push(terms.len());
        }
        for (index, group) in self.groups.iter().enumerate() {
            let (strips, mut start) = (from_fn(|k| (index * GROUP + k) * LANES), 0);
            for (&corner, &end) in iter::zip(&self.corners, &ends) {
                let sums =
                    weighted_sum(weights, strips, [[T::ZERO; LANES]; GROUP], &terms[start..end]);
                for (offset, sums) in iter::zip(group, sums) {
                    let strip: &mut [T; LANES] = padded[corner + offset..]
                        .first_chunk_mut()
                        .expect("a patch has its strips");
                    *strip = from_fn(|lane| strip[lane] + sums[lane]);
                }
                start = end;
            }
        }
    }

    /// Adds to each filter's gradient a weighted sum of a few patches of a padded image.
    #[inline(always)]
    fn add_to_filters<T: Real>(&self, gradient: &[T], padded: &[T], sums: &mut [Weights<T>]) {
        let filters = self.convolution.filters;
        // For each run of 32 pixels and each filter, a bit for each pixel with a gradient.
        let mut masks = vec![0_u32; self.corners.len().div_ceil(32) * filters];
        for (masks, run) in iter::zip(masks.chunks_mut(filters), gradient.chunks(32 * filters)) {
            for (bit, pixel) in run.chunks_exact(filters).enumerate() {
                for (mask, &value) in iter::zip(&mut *masks, pixel) {
                    *mask |= u32::from(value != T::ZERO) << bit;
                }
            }
        }
        let mut terms = Vec::with_capacity(self.corners.len());
        for (filter, sums) in sums.chunks_mut(self.groups.len()).enumerate() {
            terms.clear();
            for (first, &mask) in (0..).step_by(32).zip(masks[filter..].iter().step_by(filters)) {
                terms.extend(bits(mask).map(|bit| {
                    (self.corners[first + bit] as u32, gradient[(first + bit) * filters + filter])
                }));
            }
            for (&group, sums) in iter::zip(&self.groups, sums) {
                *sums = weighted_sum(padded, group, *sums, &terms);
            }
        }
    }

    fn input_gradient<T: Real>(&self, call: &Call, output: &mut [T]) -> Result<bool> {
        let (geometry, filter) = (&self.convolution.geometry, &call.inputs[1]);
        let mut weights = allocate::<T>(self.weights_len() + LANES)?;
        let weights = aligned(&mut weights);
        self.weight_places()
            .zip(filter.values())
            .for_each(|(place, &weight)| weights[place] = weight);
        let (is_finite, len) =
            (AtomicBool::new(filter.is_finite()), self.corners.len() * self.convolution.filters);
        call.workspace.threads.chunks(
            output,
            geometry.image_len(),
            self.convolution.filters,
            &|start, image: &mut [T]| {
                let (gradient, mut padded) =
                    (&call.inputs[2].values()[start / image.len() * len..][..len], self.padded());
                let padded = aligned(&mut padded);
                widely_vectorised(
                    #[inline(always)]
                    || {
                        self.add_to_image(gradient, weights, padded);
                        is_finite.fetch_and(all_finite(gradient), Ordering::Relaxed);
                    },
                );
                let rows = image.chunks_mut(geometry.image[1] * geometry.channels);
                rows.zip(self.rows(padded)).for_each(|(row, padded)| row.copy_from_slice(padded));
            },
        );
        Ok(is_finite.into_inner())
    }

    fn filter_gradient<T: Real>(&self, call: &Call, output: &mut [T]) -> Result<bool> {
        let (geometry, batch) = (&self.convolution.geometry, call.inputs[0].shape()[0]);
        let (each, len) =
            (batch.div_ceil(FILTER_PARTS), self.corners.len() * self.convolution.filters);
        let mut parts = allocate::<T>(batch.div_ceil(each) * self.weights_len())?;
        let is_finite = AtomicBool::new(true);
        call.workspace.threads.chunks(
            &mut parts,
            self.weights_len(),
            each * self.corners.len() / LANES,
            &|start, part: &mut [T]| {
                let images = call.inputs[0].values::<T>().chunks(geometry.image_len());
                let examples =
                    images.zip(call.inputs[2].values().chunks(len)).skip(start / part.len() * each);
                let sums: &mut [Weights<T>] = part.as_chunks_mut().0.as_chunks_mut().0;
                let mut padded = self.padded();
                let padded = aligned(&mut padded);
                for (image, gradient) in examples.take(each) {
                    let rows = image.chunks(geometry.image[1] * geometry.channels);
                    rows.zip(self.rows(padded))
                        .for_each(|(row, padded)| padded.copy_from_slice(row));
                    widely_vectorised(
                        #[inline(always)]
                        || {
                            self.add_to_filters(gradient, padded, sums);
                            is_finite.fetch_and(
                                all_finite(image) && all_finite(gradient),
                                Ordering::Relaxed,
                            );
                        },
                    );
                }
            },
        );
        let (total, others) = parts.split_at_mut(self.weights_len());
        others.chunks(total.len()).for_each(|part| combine(Binary::AddV2, total, part));
        self.weight_places().zip(output).for_each(|(place, sum)| *sum = total[place]);
        Ok(is_finite.into_inner())
    }
}

#[inline(always)]
fn all_finite<T: Real>(values: &[T]) -> bool {
    values.iter().fold(true, |all, x| all & x.is_finite())
}

/// Skips at most [`LANES`] values, so that the rest start a cache line.
fn aligned<T>(values: &mut [T]) -> &mut [T] {
    let start = values.as_ptr().align_offset(64).min(LANES);
    &mut values[start..]
}

/// The places of the bits that are set.
#[inline(always)]
fn bits(mut mask: u32) -> impl Iterator<Item = usize> {
    (0..mask.count_ones()).map(move |_| {
        let bit = mask.trailing_zeros();
        mask &= mask - 1;
        bit as usize
    })
}

/// Each term is an offset and a factor. Adds the `strips` of `values` from that offset, times the factor.
#[inline(always)]
fn weighted_sum<T: Real>(
    values: &[T],
    strips: [usize; GROUP],
    mut sums: Weights<T>,
    terms: &[(u32, T)],
) -> Weights<T> {
    let last_offset =
        values.len().strict_sub(strips.into_iter().fold(0, usize::max).strict_add(LANES));
    for &(offset, factor) in terms {
        let offset = offset as usize;
        assert!(offset <= last_offset);
        for k in 0..GROUP {
            // SAFETY: the assertion shows that every strip is in `values`.
            let strip = unsafe { &*values.as_ptr().add(offset + strips[k]).cast::<[T; LANES]>() };
            sums[k] = from_fn(|lane| sums[k][lane] + strip[lane] * factor);
        }
    }
    sums
}
