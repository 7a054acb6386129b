//! Arithmetic with TensorFlow's semantics: integers wrap, and NaN propagates.

use super::Element;
use super::elementary::Elementary;

/// The caller must reject a zero divisor and a negative exponent for integers.
pub(crate) trait Number: Element + Copy + PartialOrd {
    const ZERO: Self;
    const ONE: Self;
    const LOWEST: Self;
    const HIGHEST: Self;

    fn from_f64(value: f64) -> Self;
    fn from_i64(value: i64) -> Self;
    fn as_f64(self) -> f64;
    fn as_i64(self) -> i64;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
    fn remainder(self, other: Self) -> Self;
    fn floor_over(self, other: Self) -> Self;
    fn power(self, exponent: Self) -> Self;
    fn negated(self) -> Self;
    fn magnitude(self) -> Self;

    /// The remainder with the sign of the divisor.
    #[inline(always)]
    fn floor_remainder(self, other: Self) -> Self {
        let rest = self.remainder(other);
        let differ = rest != Self::ZERO && (rest < Self::ZERO) != (other < Self::ZERO);
        if differ { rest.plus(other) } else { rest }
    }

    #[inline(always)]
    #[allow(clippy::eq_op, reason = "only NaN differs from itself")]
    fn larger(self, other: Self) -> Self {
        if self < other || other != other { other } else { self }
    }

    #[inline(always)]
    #[allow(clippy::eq_op, reason = "only NaN differs from itself")]
    fn smaller(self, other: Self) -> Self {
        if other < self || other != other { other } else { self }
    }
}

pub(crate) trait Real: Number + Elementary + num_traits::Float {}

/// Defines each method as an expression of its arguments.
macro_rules! methods {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {
        $(#[inline(always)]
        fn $name($($argument: $type),*) -> $result {
            $body
        })*
    };
}

macro_rules! conversions {
    () => {
        const ZERO: Self = 0 as Self;
        const ONE: Self = 1 as Self;

        methods! {
            from_f64(value: f64) -> Self = value as Self;
            from_i64(value: i64) -> Self = value as Self;
            as_f64(self: Self) -> f64 = self as f64;
            as_i64(self: Self) -> i64 = self as i64;
        }
    };
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Real for $type {}

        impl Number for $type {
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            conversions!();
            methods! {
                plus(self: Self, other: Self) -> Self = self + other;
                minus(self: Self, other: Self) -> Self = self - other;
                times(self: Self, other: Self) -> Self = self * other;
                over(self: Self, other: Self) -> Self = self / other;
                remainder(self: Self, other: Self) -> Self = self % other;
                floor_over(self: Self, other: Self) -> Self = (self / other).floor();
                power(self: Self, exponent: Self) -> Self = self.powf(exponent);
                negated(self: Self) -> Self = -self;
                magnitude(self: Self) -> Self = self.abs();
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            conversions!();
            methods! {
                plus(self: Self, other: Self) -> Self = self.wrapping_add(other);
                minus(self: Self, other: Self) -> Self = self.wrapping_sub(other);
                times(self: Self, other: Self) -> Self = self.wrapping_mul(other);
                over(self: Self, other: Self) -> Self = self.wrapping_div(other);
                remainder(self: Self, other: Self) -> Self = self.wrapping_rem(other);
                negated(self: Self) -> Self = self.wrapping_neg();
                magnitude(self: Self) -> Self = self.wrapping_abs();
            }

            fn floor_over(self, other: Self) -> Self {
                let rounded_up = self.remainder(other) != 0 && (self < 0) != (other < 0);
                self.over(other) - Self::from(rounded_up)
            }

            fn power(self, exponent: Self) -> Self {
                (0..Self::BITS - exponent.leading_zeros()).rev().fold(1, |power: Self, bit| {
                    power.times(power).times(if exponent >> bit & 1 == 1 { self } else { 1 })
                })
            }
        }
    )*};
}

floats!(f32, f64);
integers!(i32, i64);
