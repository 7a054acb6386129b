//! Pooling and its gradients, one image at a time and all channels at once.

use std::iter;
use std::ops::Range;

use super::image::Geometry;
use super::{Call, vectorised};
use crate::array::Real;
use crate::op::{Pool, Window};
use crate::{Array, Result};

pub(super) fn compute<T: Real>(op: Pool, window: Window, call: &mut Call) -> Result<Array> {
    let (mut output, sizes) = (call.output()?, call.sizes()?);
    let shape = |input: usize| call.inputs[input].shape();
    let geometry = match op {
        Pool::MaxPool | Pool::AvgPool | Pool::MaxPoolGradGrad => {
            Geometry::new(window, shape(0), &sizes)
        }
        Pool::MaxPoolGrad | Pool::AvgPoolGrad => Geometry::new(window, &sizes, shape(1)),
    };
    if op == Pool::MaxPoolGradGrad {
        let pooled = &call.inputs[1];
        pooled
            .static_shape()
            .merge(&output.static_shape(), "the pooled images do not fit the window")?;
    }
    let len = output.len() / sizes[0];
    call.workspace.threads.chunks(output.values_mut(), len, 4, &|start, output: &mut [T]| {
        let input = |input: usize| {
            let values = call.inputs[input].values::<T>();
            values
                .chunks(values.len() / sizes[0])
                .nth(start / len)
                .expect("each input has every image")
        };
        output.fill(if op == Pool::MaxPool { T::LOWEST } else { T::ZERO });
        vectorised(
            #[inline(always)]
            || match op {
                Pool::MaxPool => geometry.max(input(0), output),
                Pool::MaxPoolGrad => geometry.max_gradient([0, 1, 2].map(input), output),
                Pool::MaxPoolGradGrad => geometry.at_max([0, 1, 2].map(input), output),
                Pool::AvgPool => geometry.average(input(0), output),
                Pool::AvgPoolGrad => geometry.average_gradient(input(1), output),
            },
        );
    });
    Ok(output)
}

/// The channels of one pixel in a window, and of that window's result.
struct Cell {
    pixel: Range<usize>,
    pooled: Range<usize>,
    /// The number of pixels in the window, and whether this is the first.
    count: usize,
    first: bool,
}

impl Geometry {
    #[inline(always)]
    fn each_cell(&self, mut visit: impl FnMut(Cell)) {
        let channels = |start: usize| start..start + self.channels;
        for y in 0..self.output[0] {
            for x in 0..self.output[1] {
                let (rows, columns) = (self.span(0, y).cells, self.span(1, x).cells);
                let (count, mut first) = (rows.len() * columns.len(), true);
                for row in rows {
                    for column in columns.clone() {
                        let pooled = channels((y * self.output[1] + x) * self.channels);
                        visit(Cell {
                            pixel: channels(self.offset(row, column)),
                            pooled,
                            count,
                            first,
                        });
                        first = false;
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn max<T: Real>(&self, image: &[T], output: &mut [T]) {
        self.each_cell(
            #[inline(always)]
            |cell| {
                iter::zip(&mut output[cell.pooled], &image[cell.pixel])
                    .for_each(|(y, &x)| *y = y.larger(x))
            },
        );
    }

    #[inline(always)]
    fn max_gradient<T: Real>(&self, [image, pooled, gradient]: [&[T]; 3], output: &mut [T]) {
        // The first pixel that holds the maximum takes the gradient, and leaves zero.
        let mut left = vec![T::ZERO; self.channels];
        self.each_cell(
            #[inline(always)]
            |cell| {
                if cell.first {
                    left.copy_from_slice(&gradient[cell.pooled.clone()]);
                }
                let values = iter::zip(&image[cell.pixel.clone()], &pooled[cell.pooled]);
                for ((dx, left), (x, y)) in
                    iter::zip(&mut output[cell.pixel], &mut left).zip(values)
                {
                    let (taken, kept) = if x == y { (*left, T::ZERO) } else { (T::ZERO, *left) };
                    (*dx, *left) = (*dx + taken, kept);
                }
            },
        );
    }

    /// Picks from `values` at the first pixel that holds each maximum.
    fn at_max<T: Real>(&self, [image, pooled, values]: [&[T]; 3], output: &mut [T]) {
        let mut found = vec![false; output.len()];
        self.each_cell(|cell| {
            for (pixel, place) in iter::zip(cell.pixel, cell.pooled) {
                if !found[place] && image[pixel] == pooled[place] {
                    (output[place], found[place]) = (values[pixel], true);
                }
            }
        });
    }

    #[inline(always)]
    fn average<T: Real>(&self, image: &[T], output: &mut [T]) {
        self.each_cell(|cell| add_share(&mut output[cell.pooled], &image[cell.pixel], cell.count));
    }

    #[inline(always)]
    fn average_gradient<T: Real>(&self, gradient: &[T], output: &mut [T]) {
        self.each_cell(|cell| {
            add_share(&mut output[cell.pixel], &gradient[cell.pooled], cell.count)
        });
    }
}

#[inline(always)]
fn add_share<T: Real>(sums: &mut [T], terms: &[T], count: usize) {
    let count = T::from_i64(count as i64);
    iter::zip(sums, terms).for_each(|(sum, &term)| *sum = *sum + term / count);
}
