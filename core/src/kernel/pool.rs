//! Pooling and its gradients, one image at a time.

use std::array::from_fn;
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
        let [wide, narrow] = [16, 8].map(|lanes| geometry.channels / lanes * lanes);
        if matches!(op, Pool::MaxPoolGrad | Pool::AvgPoolGrad) {
            output.fill(T::ZERO);
        }
        vectorised(
            #[inline(always)]
            || {
                geometry.pool::<T, 16>(op, 0..wide, input, output);
                geometry.pool::<T, 8>(op, wide..narrow, input, output);
                geometry.pool::<T, 1>(op, narrow..geometry.channels, input, output);
            },
        );
    });
    Ok(output)
}

/// One pooling window, over a range of adjacent channels.
struct Cells<'a> {
    geometry: &'a Geometry,
    rows: Range<usize>,
    columns: Range<usize>,
    channel: usize,
    /// The offset of the window's result.
    pooled: usize,
}

impl Cells<'_> {
    /// Folds over the offsets of the window's pixels.
    #[inline(always)]
    fn fold<S>(&self, mut state: S, mut visit: impl FnMut(S, usize) -> S) -> S {
        for row in self.rows.clone() {
            for column in self.columns.clone() {
                state = visit(state, self.geometry.offset(row, column) + self.channel);
            }
        }
        state
    }

    #[inline(always)]
    fn shares<T: Real, const N: usize>(&self, totals: [T; N]) -> [T; N] {
        let count = T::from_i64((self.rows.len() * self.columns.len()) as i64);
        from_fn(|lane| totals[lane] / count)
    }
}

impl Geometry {
    /// Works on `N` channels at a time, which stay in a register.
    #[inline(always)]
    fn pool<'a, T: Real, const N: usize>(
        &self,
        op: Pool,
        channels: Range<usize>,
        input: impl Fn(usize) -> &'a [T],
        output: &mut [T],
    ) {
        if channels.is_empty() {
            return;
        }
        match op {
            Pool::MaxPool => self.max::<T, N>(channels, input(0), output),
            Pool::MaxPoolGrad => self.max_gradient::<T, N>(channels, [0, 1, 2].map(input), output),
            Pool::MaxPoolGradGrad => self.at_max(channels, [0, 1, 2].map(input), output),
            Pool::AvgPool => self.average::<T, N>(channels, input(0), output),
            Pool::AvgPoolGrad => self.average_gradient::<T, N>(channels, input(1), output),
        }
    }

    #[inline(always)]
    fn each_window(&self, channels: Range<usize>, lanes: usize, mut visit: impl FnMut(Cells)) {
        for y in 0..self.output[0] {
            for x in 0..self.output[1] {
                let (rows, columns) = (self.span(0, y).cells, self.span(1, x).cells);
                for channel in channels.clone().step_by(lanes) {
                    let pooled = (y * self.output[1] + x) * self.channels + channel;
                    let (rows, columns) = (rows.clone(), columns.clone());
                    visit(Cells { geometry: self, rows, columns, channel, pooled });
                }
            }
        }
    }

    #[inline(always)]
    fn max<T: Real, const N: usize>(&self, channels: Range<usize>, image: &[T], output: &mut [T]) {
        self.each_window(
            channels,
            N,
            #[inline(always)]
            |cells| {
                let largest = cells.fold(
                    [T::LOWEST; N],
                    #[inline(always)]
                    |largest, pixel| {
                        let values = lanes::<T, N>(image, pixel);
                        from_fn(|lane| largest[lane].larger(values[lane]))
                    },
                );
                output[cells.pooled..][..N].copy_from_slice(&largest);
            },
        );
    }

    /// The gradient goes to the first pixel that has the maximum, and no later pixel gets any.
    #[inline(always)]
    fn max_gradient<T: Real, const N: usize>(
        &self,
        channels: Range<usize>,
        [image, pooled, gradient]: [&[T]; 3],
        output: &mut [T],
    ) {
        self.each_window(
            channels,
            N,
            #[inline(always)]
            |cells| {
                let largest = lanes::<T, N>(pooled, cells.pooled);
                cells.fold(
                    lanes::<T, N>(gradient, cells.pooled),
                    #[inline(always)]
                    |left, pixel| {
                        let values = lanes::<T, N>(image, pixel);
                        let holds = |lane: usize| values[lane] == largest[lane];
                        add::<T, N>(
                            &mut output[pixel..],
                            from_fn(|lane| if holds(lane) { left[lane] } else { T::ZERO }),
                        );
                        from_fn(|lane| if holds(lane) { T::ZERO } else { left[lane] })
                    },
                );
            },
        );
    }

    /// Picks from `values` at the first pixel that holds each maximum.
    fn at_max<T: Real>(
        &self,
        channels: Range<usize>,
        [image, pooled, values]: [&[T]; 3],
        output: &mut [T],
    ) {
        self.each_window(channels, 1, |cells| {
            let holder = |pixel: usize| (image[pixel] == pooled[cells.pooled]).then_some(pixel);
            let first = cells.fold(None, |first, pixel| first.or(holder(pixel)));
            output[cells.pooled] = first.map_or(T::ZERO, |pixel| values[pixel]);
        });
    }

    #[inline(always)]
    fn average<T: Real, const N: usize>(
        &self,
        channels: Range<usize>,
        image: &[T],
        output: &mut [T],
    ) {
        self.each_window(
            channels,
            N,
            #[inline(always)]
            |cells| {
                let mut totals = [T::ZERO; N];
                cells.fold((), |(), pixel| add(&mut totals, lanes::<T, N>(image, pixel)));
                output[cells.pooled..][..N].copy_from_slice(&cells.shares(totals));
            },
        );
    }

    #[inline(always)]
    fn average_gradient<T: Real, const N: usize>(
        &self,
        channels: Range<usize>,
        gradient: &[T],
        output: &mut [T],
    ) {
        self.each_window(
            channels,
            N,
            #[inline(always)]
            |cells| {
                let shares = cells.shares(lanes::<T, N>(gradient, cells.pooled));
                cells.fold((), |(), pixel| add(&mut output[pixel..], shares));
            },
        );
    }
}

#[inline(always)]
fn lanes<T: Real, const N: usize>(values: &[T], start: usize) -> [T; N] {
    *values[start..].first_chunk().expect("a pixel has every channel")
}

#[inline(always)]
fn add<T: Real, const N: usize>(sums: &mut [T], terms: [T; N]) {
    let before = lanes::<T, N>(sums, 0);
    sums[..N].copy_from_slice(&from_fn::<T, N, _>(|lane| before[lane] + terms[lane]));
}
