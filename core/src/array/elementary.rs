//! Functions of float32 that vectorise: polynomials, with no branch and no table.
//!
//! They use no fused multiply-add, so every processor gives the same bits. Each is within 4 units in
//! the last place. Float64 uses the math library.

use std::f32::consts::LOG2_E;

pub(crate) trait Elementary {
    fn exponential(self) -> Self;
    fn hyperbolic_tangent(self) -> Self;
    fn error_function(self) -> Self;
}

impl Elementary for f64 {
    fn exponential(self) -> Self {
        self.exp()
    }

    fn hyperbolic_tangent(self) -> Self {
        self.tanh()
    }

    fn error_function(self) -> Self {
        libm::erf(self)
    }
}

impl Elementary for f32 {
    #[inline(always)]
    fn exponential(self) -> Self {
        // Masked logits underflow, and computing their zero through subnormal numbers would be slow.
        let underflows = self < -104.0;
        let (power, rest) = split_exponential(if underflows { 0.0 } else { at_most(self, 89.0) });
        // In two factors, since the power itself may be out of range.
        let value = (1.0 + rest) * two_to(power >> 1) * two_to(power.wrapping_sub(power >> 1));
        if underflows { 0.0 } else { value }
    }

    #[inline(always)]
    fn hyperbolic_tangent(self) -> Self {
        let excess = exponential_minus_one(2.0 * at_most(self.abs(), 10.0));
        (excess / (excess + 2.0)).copysign(self)
    }

    #[inline(always)]
    fn error_function(self) -> Self {
        /// A minimax fit of -ln(1 - erf x) / x on [0, 4], weighted for the relative error of erf.
        const FIT: [f32; 8] = [
            std::f32::consts::FRAC_2_SQRT_PI,
            0.636_616_5,
            0.102_814_38,
            -0.019_321_634,
            2.056_097e-4,
            1.251_818e-3,
            -3.810_244_7e-4,
            4.071_103e-5,
        ];
        let x = at_most(self.abs(), 4.0);
        exponential_minus_one(-x * polynomial(x, FIT)).copysign(self)
    }
}

/// Unlike `min`, this keeps NaN.
#[inline(always)]
fn at_most(x: f32, limit: f32) -> f32 {
    if x > limit { limit } else { x }
}

/// The lowest coefficient is first.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let (mut total, mut index) = (coefficients[N - 1], N - 1);
    while index > 0 {
        index -= 1;
        total = total * x + coefficients[index];
    }
    total
}

#[inline(always)]
fn two_to(power: i32) -> f32 {
    f32::from_bits((power.wrapping_add(127) as u32) << 23)
}

/// `n` and `r` such that eˣ = 2ⁿ (1 + r).
#[inline(always)]
fn split_exponential(x: f32) -> (i32, f32) {
    /// Adding this rounds to an integer, which is then in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    /// ln 2 in two parts, the first of which has so few bits that its multiples are exact.
    const HIGH: f32 = 355.0 / 512.0;
    const LOW: f32 = (std::f64::consts::LN_2 - HIGH as f64) as f32;
    const TAYLOR: [f32; 6] =
        [1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
    let rounded = x * LOG2_E + ROUNDER;
    let count = rounded - ROUNDER;
    let small = x - count * HIGH - count * LOW;
    (
        rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32,
        small + small * small * polynomial(small, TAYLOR),
    )
}

/// Accurate near 0. `x` is at most 80 in size.
#[inline(always)]
fn exponential_minus_one(x: f32) -> f32 {
    let (power, rest) = split_exponential(x);
    two_to(power) * rest + (two_to(power) - 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float32_is_within_four_units_of_float64_over_its_whole_range() {
        type Pair = (fn(f32) -> f32, fn(f64) -> f64);
        let functions: [Pair; 3] = [
            (f32::exponential, f64::exp),
            (f32::hyperbolic_tangent, f64::tanh),
            (f32::error_function, libm::erf),
        ];
        let special = [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, 88.72, 88.73, -103.9];
        for x in (0..=u32::MAX).step_by(4099).map(f32::from_bits).chain(special) {
            for (index, (fast, exact)) in functions.iter().enumerate() {
                let (found, expected) = (fast(x), exact(x.into()) as f32);
                let close = found.to_bits().abs_diff(expected.to_bits()) <= 4;
                assert!(
                    close || (found.is_nan() && expected.is_nan()),
                    "{index} at {x}: {found} is not {expected}"
                );
            }
        }
    }
}
