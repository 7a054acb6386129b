//! TensorFlow's random streams, from the counter-based generator Philox4x32-10.

use std::f64::consts::TAU;
use std::hash::{BuildHasher, RandomState};
use std::iter;

use super::Workspace;
use super::view::BLOCK;
use crate::array::{Number, Real, with_float};
use crate::error::require;
use crate::op::{Distribution, Facts, Op};
use crate::{Array, DType, Result};

/// Each execution advances the stream by this many blocks per value, however many blocks it used.
const BLOCKS_PER_VALUE: u64 = 256;
/// The number of blocks reserved for the rejection sampling of a truncated normal value.
const BLOCKS_PER_TRUNCATED: u64 = 64;

/// One node's position in its random sequence, in one session.
#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub seeds: [u64; 2],
    pub block: u64,
}

impl Stream {
    pub(crate) fn new(seed: i64, seed2: i64) -> Self {
        let entropy = || [0, 1].map(|word| RandomState::new().hash_one(word));
        Self {
            seeds: if (seed, seed2) == (0, 0) { entropy() } else { [seed as u64, seed2 as u64] },
            block: 0,
        }
    }

    /// The next values of the random op that this stream belongs to.
    pub(crate) fn draw(
        &mut self,
        op: &Op,
        inputs: &[Array],
        workspace: &mut Workspace,
    ) -> Result<Array> {
        let &Op::Random { distribution, dtype, .. } = op else {
            unreachable!("only random ops have streams")
        };
        let sizes = op.shapes(Facts::Values(inputs))?[0].sizes().expect("the shape is given");
        if distribution == Distribution::Multinomial {
            let mut classes = workspace.take(sizes.iter().product())?;
            self.draw_classes(&inputs[0], &mut classes)?;
            return Array::from_parts(&sizes, classes).cast(dtype);
        }
        let (mut output, stream) = (workspace.array(dtype, &sizes)?, *self);
        with_float!(dtype, T => {
            let fill = |start, values: &mut [T]| stream.fill(distribution, start as u64, values);
            workspace.threads.chunks(output.values_mut(), BLOCK, 16, &fill);
        });
        self.advance(output.len());
        Ok(output)
    }

    pub(crate) fn advance(&mut self, values: usize) {
        self.block = self.block.wrapping_add(BLOCKS_PER_VALUE * values as u64);
    }

    /// Draws an equal share of `classes` from each row of `logits`.
    fn draw_classes(&mut self, logits: &Array, classes: &mut [i64]) -> Result<()> {
        let (rows, width) = (logits.shape()[0], logits.shape()[1]);
        let count = classes.len().checked_div(rows).unwrap_or(0);
        let (logits, mut uniforms) = (logits.cast(DType::F64)?, self.uniforms::<f64>(0));
        for (row, classes) in
            logits.values::<f64>().chunks(width).zip(classes.chunks_mut(count.max(1)))
        {
            let largest = row.iter().copied().fold(f64::LOWEST, f64::larger);
            require!(
                largest.is_finite(),
                "no class can be drawn from logits whose largest is {largest}"
            );
            let add = |total: &mut f64, logit: &f64| {
                *total += (logit - largest).exp();
                Some(*total)
            };
            let totals: Vec<f64> = row.iter().scan(0.0, add).collect();
            for (class, uniform) in classes.iter_mut().zip(&mut uniforms) {
                *class =
                    totals.partition_point(|&total| total <= uniform * totals[width - 1]) as i64;
            }
        }
        drop(uniforms);
        self.advance(2 * rows * count.next_multiple_of(4));
        Ok(())
    }

    /// Computes the values from position `start` on, which is a multiple of 4.
    fn fill<T: Real>(&self, distribution: Distribution, start: u64, values: &mut [T]) {
        let per_block = 16 / size_of::<T>();
        let store = |values: &mut [T], drawn: &mut dyn Iterator<Item = T>| {
            values.iter_mut().zip(drawn).for_each(|(value, drawn)| *value = drawn);
        };
        match distribution {
            Distribution::RandomUniform => {
                store(values, &mut self.uniforms(start / per_block as u64))
            }
            Distribution::RandomStandardNormal => {
                store(values, &mut self.normals(start / per_block as u64))
            }
            Distribution::Multinomial => unreachable!("classes are not floats"),
            Distribution::TruncatedNormal => {
                for (first, group) in (start..).step_by(per_block).zip(values.chunks_mut(per_block))
                {
                    let near = |x: &T| x.abs() < T::from_f64(2.0);
                    store(group, &mut self.normals(first * BLOCKS_PER_TRUNCATED).filter(near));
                }
            }
        }
    }

    fn uniforms<T: Real>(&self, skipped_blocks: u64) -> impl Iterator<Item = T> {
        let first = u128::from(self.seeds[1]) << 64 | u128::from(self.block);
        let block = move |index: u64| philox(self.seeds[0], first.wrapping_add(index.into()));
        let mut words = (skipped_blocks..).flat_map(block).map(u64::from);
        iter::from_fn(move || {
            Some(T::from_f64(match T::DTYPE {
                DType::F32 => (words.next()? & 0x7F_FFFF) as f64 / f64::from(1 << 23),
                _ => {
                    ((words.next()? & 0xF_FFFF) << 32 | words.next()?) as f64 / (1_u64 << 52) as f64
                }
            }))
        })
    }

    /// The Box-Muller transform.
    fn normals<T: Real>(&self, skipped_blocks: u64) -> impl Iterator<Item = T> {
        let mut uniforms = self.uniforms::<T>(skipped_blocks);
        let pair = move || {
            let radius = (T::from_f64(-2.0) * uniforms.next()?.max(T::from_f64(1e-7)).ln()).sqrt();
            let angle = T::from_f64(TAU * uniforms.next()?.as_f64());
            Some([radius * angle.sin(), radius * angle.cos()])
        };
        iter::from_fn(pair).flatten()
    }
}

fn philox(key: u64, counter: u128) -> [u32; 4] {
    let [mut a, mut b, mut c, mut d] = [0, 32, 64, 96].map(|shift| (counter >> shift) as u32);
    let [mut k0, mut k1] = [key as u32, (key >> 32) as u32];
    for _ in 0..10 {
        let (p, q) = (0xD251_1F53 * u64::from(a), 0xCD9E_8D57 * u64::from(c));
        [a, b, c, d] = [(q >> 32) as u32 ^ b ^ k0, q as u32, (p >> 32) as u32 ^ d ^ k1, p as u32];
        [k0, k1] = [k0.wrapping_add(0x9E37_79B9), k1.wrapping_add(0xBB67_AE85)];
    }
    [a, b, c, d]
}
