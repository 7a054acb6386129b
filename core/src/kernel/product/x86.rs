//! The float32 product for AVX-512 and AVX2.
//!
//! A panel of the right operand is packed into a buffer that fits the L1 cache. A tile of the
//! product then stays in registers while each element of the left operand is broadcast against a
//! row of that panel.

use std::arch::x86_64::*;
use std::array;
use std::cell::Cell;

use super::{Indexed, Kernel, Matrix};

const PANEL_LEN: usize = 8192;

#[repr(align(64))]
struct Panel([f32; PANEL_LEN]);

thread_local! {
    /// Clearing a new panel would take a tenth of a small product's time.
    static PANEL: Cell<Option<Box<Panel>>> = const { Cell::new(None) };
}

pub(super) fn kernel() -> Option<Kernel<f32>> {
    kernels().next()
}

/// The kernels that this processor supports, fastest first.
pub(super) fn kernels() -> impl Iterator<Item = Kernel<f32>> {
    // SAFETY: the kernel is returned only if the processor supports AVX-512.
    let wide: Kernel<f32> = |a, b, product| unsafe { with_avx512(a, b, product) };
    // SAFETY: the kernel is returned only if the processor supports AVX2 and FMA.
    let narrow: Kernel<f32> = |a, b, product| unsafe { with_avx2(a, b, product) };
    let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    is_x86_feature_detected!("avx512f")
        .then_some(wide)
        .into_iter()
        .chain(has_avx2.then_some(narrow))
}

#[target_feature(enable = "avx512f")]
fn with_avx512(a: Indexed<f32>, b: Matrix<f32>, product: &mut [f32]) {
    // SAFETY: this function has the feature that the vector type needs.
    unsafe {
        match b.columns {
            ..=16 => multiply::<__m512, 9, 1>(a, b, product),
            17..=32 | 65..=96 => multiply::<__m512, 8, 2>(a, b, product),
            _ => multiply::<__m512, 6, 4>(a, b, product),
        }
    }
}

#[target_feature(enable = "avx2,fma")]
fn with_avx2(a: Indexed<f32>, b: Matrix<f32>, product: &mut [f32]) {
    // SAFETY: this function has the features that the vector type needs.
    unsafe { multiply::<__m256, 6, 2>(a, b, product) }
}

/// Every method requires processor support, and each pointer must be valid for `LANES` floats.
trait Vector: Copy {
    const LANES: usize;
    unsafe fn splat(value: f32) -> Self;
    unsafe fn load(from: *const f32) -> Self;
    unsafe fn store(self, to: *mut f32);
    unsafe fn mul_add(self, factor: Self, term: Self) -> Self;
}

macro_rules! vector {
    ($type:ty, $lanes:literal, $($method:ident($($name:ident: $kind:ty),*) -> $result:ty = $call:expr;)*) => {
        impl Vector for $type {
            const LANES: usize = $lanes;

            $(#[inline(always)]
            unsafe fn $method($($name: $kind),*) -> $result {
                // SAFETY: the intrinsic has the same safety conditions as the trait.
                unsafe { $call }
            })*
        }
    };
}

vector! {
    __m512, 16,
    splat(value: f32) -> Self = _mm512_set1_ps(value);
    load(from: *const f32) -> Self = _mm512_loadu_ps(from);
    store(self: Self, to: *mut f32) -> () = _mm512_storeu_ps(to, self);
    mul_add(self: Self, factor: Self, term: Self) -> Self = _mm512_fmadd_ps(self, factor, term);
}

vector! {
    __m256, 8,
    splat(value: f32) -> Self = _mm256_set1_ps(value);
    load(from: *const f32) -> Self = _mm256_loadu_ps(from);
    store(self: Self, to: *mut f32) -> () = _mm256_storeu_ps(to, self);
    mul_add(self: Self, factor: Self, term: Self) -> Self = _mm256_fmadd_ps(self, factor, term);
}

/// Works in tiles of `ROWS` by `VECTORS` vectors. The processor must support `V`.
#[inline(always)]
unsafe fn multiply<V: Vector, const ROWS: usize, const VECTORS: usize>(
    a: Indexed<f32>,
    b: Matrix<f32>,
    product: &mut [f32],
) {
    let last = |offsets: &[usize]| offsets.iter().copied().max().unwrap_or(0);
    assert!(last(a.rows) + last(a.columns) < a.values.len());
    assert!(a.columns.len() == b.rows && product.len() == a.rows.len() * b.columns);
    let mut panel = PANEL.take().unwrap_or_else(|| Box::new(Panel([0.0; PANEL_LEN])));
    let width = VECTORS * V::LANES;
    let depth = PANEL_LEN / width;
    for (block, inner) in a.columns.chunks(depth).enumerate() {
        for column in (0..b.columns).step_by(width) {
            let filled = width.min(b.columns - column);
            let b_rows = b.rows(block * depth, inner.len());
            if b.strides[1] == 1 && filled == width {
                // Here the width is a constant, so that each row is a few moves and not a call.
                for (row, target) in panel.0.chunks_exact_mut(width).take(inner.len()).enumerate() {
                    target.copy_from_slice(&b_rows.values[row * b.strides[0] + column..][..width]);
                }
            } else {
                // SAFETY: either vector type implies AVX.
                unsafe { pack(b_rows, column, filled, width, &mut panel.0) };
            }
            for (rows, product) in a.rows.chunks(ROWS).zip(product.chunks_mut(ROWS * b.columns)) {
                // SAFETY: the offsets were checked above, `inner` has at most `depth` of them, and
                // the caller guarantees support for `V`.
                unsafe {
                    // A short tile repeats its last row, and drops the extra results.
                    let starts =
                        array::from_fn(|row| a.values.as_ptr().add(rows[row.min(rows.len() - 1)]));
                    let tile = tile::<V, ROWS, VECTORS>(starts, inner, &panel);
                    for (row, sums) in tile.iter().enumerate() {
                        if row < rows.len() {
                            store(
                                sums,
                                &mut product[row * b.columns + column..][..filled],
                                block > 0,
                            );
                        }
                    }
                }
            }
        }
    }
    PANEL.set(Some(panel));
}

/// Copies `filled` columns of `b` to rows of `width`. Results from the remaining columns are never
/// stored.
#[inline]
#[target_feature(enable = "avx")]
fn pack(b: Matrix<f32>, column: usize, filled: usize, width: usize, panel: &mut [f32]) {
    let (values, [down, across]) = (&b.values[column * b.strides[1]..], b.strides);
    // The part of a transposed matrix that is copied in whole 8 by 8 blocks.
    let whole = if down == 1 { [b.rows / 8 * 8, filled / 8 * 8] } else { [0, 0] };
    for first in (0..whole[1]).step_by(8) {
        for row in (0..whole[0]).step_by(8) {
            transpose(
                &values[first * across + row..],
                across,
                &mut panel[row * width + first..],
                width,
            );
        }
    }
    for (row, target) in panel.chunks_exact_mut(width).take(b.rows).enumerate() {
        let (source, done) = (&values[row * down..], if row < whole[0] { whole[1] } else { 0 });
        match across {
            1 => target[..filled].copy_from_slice(&source[..filled]),
            _ => (done..filled).for_each(|index| target[index] = source[index * across]),
        }
    }
}

/// Transposes a block of 8 by 8. The rows on each side are a stride apart.
#[inline]
#[target_feature(enable = "avx")]
fn transpose(source: &[f32], source_stride: usize, target: &mut [f32], target_stride: usize) {
    let (source, target) = (&source[..7 * source_stride + 8], &mut target[..7 * target_stride + 8]);
    for half in [0, 4] {
        // Each vector gets half a row and, above it, the same half of the row four further on.
        let mut loaded = [_mm256_setzero_ps(); 4];
        for (row, vector) in loaded.iter_mut().enumerate() {
            let [above, below] = [row + 4, row].map(|row| row * source_stride + half);
            // SAFETY: the source slice was checked to contain all eight rows.
            *vector = unsafe {
                _mm256_loadu2_m128(source.as_ptr().add(above), source.as_ptr().add(below))
            };
        }
        let [a, b, c, d] = loaded;
        let (low, high) = (_mm256_unpacklo_ps, _mm256_unpackhi_ps);
        let (ac, bd) = ([low(a, c), high(a, c)], [low(b, d), high(b, d)]);
        let columns =
            [low(ac[0], bd[0]), high(ac[0], bd[0]), low(ac[1], bd[1]), high(ac[1], bd[1])];
        for (index, column) in columns.into_iter().enumerate() {
            let row = &mut target[(half + index) * target_stride..][..8];
            // SAFETY: the row has eight floats.
            unsafe { column.store(row.as_mut_ptr()) };
        }
    }
}

/// Each start plus each offset must be readable, and the panel must have a row for each offset.
#[inline(always)]
unsafe fn tile<V: Vector, const ROWS: usize, const VECTORS: usize>(
    starts: [*const f32; ROWS],
    offsets: &[usize],
    panel: &Panel,
) -> [[V; VECTORS]; ROWS] {
    // SAFETY: see the function's conditions.
    unsafe {
        let mut sums = [[V::splat(0.0); VECTORS]; ROWS];
        let (mut right, mut next) = (sums[0], panel.0.as_ptr());
        for &offset in offsets {
            for vector in &mut right {
                (*vector, next) = (V::load(next), next.add(V::LANES));
            }
            for row in 0..ROWS {
                let left = V::splat(*starts[row].add(offset));
                for vector in 0..VECTORS {
                    sums[row][vector] = left.mul_add(right[vector], sums[row][vector]);
                }
            }
        }
        sums
    }
}

/// Stores `sums` in `target`, or adds them to `target`. `target` is no longer than `sums`.
#[inline(always)]
unsafe fn store<V: Vector, const VECTORS: usize>(
    sums: &[V; VECTORS],
    target: &mut [f32],
    add: bool,
) {
    // SAFETY: each vector is stored to a slice whose length has been checked.
    unsafe {
        if target.len() == VECTORS * V::LANES {
            for (place, &sum) in target.chunks_exact_mut(V::LANES).zip(sums) {
                let total =
                    if add { V::splat(1.0).mul_add(sum, V::load(place.as_ptr())) } else { sum };
                total.store(place.as_mut_ptr());
            }
            return;
        }
        for (place, &sum) in target.chunks_mut(V::LANES).zip(sums) {
            let mut lanes = [0.0; 16];
            sum.store(lanes[..V::LANES].as_mut_ptr());
            place
                .iter_mut()
                .zip(lanes)
                .for_each(|(total, sum)| *total = if add { *total + sum } else { sum });
        }
    }
}
