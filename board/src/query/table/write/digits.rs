//! Rounds the means and deviations of one column.
//!
//! A typical deviation gets two significant digits, and every mean ends at the same place. With no
//! deviations, a typical value gets four.

use crate::query::table::cell::Cell;

/// No typical value gets more significant digits, however small its deviation is.
const MAX_DIGITS: i32 = 6;

pub struct Digits {
    /// The power of ten of the last digit.
    last_place: i32,
}

/// The power of ten of the first digit.
fn magnitude(size: f64) -> i32 {
    size.log10().floor() as i32
}

fn sorted_magnitudes(values: impl Iterator<Item = f64>) -> Vec<i32> {
    let mut all = Vec::from_iter(values.map(f64::abs).filter(|v| v.is_normal()).map(magnitude));
    all.sort_unstable();
    all
}

impl Digits {
    /// Each item is a mean and its deviation.
    pub fn for_column(column: &[(f64, Option<f64>)]) -> Self {
        let means = sorted_magnitudes(column.iter().map(|cell| cell.0));
        let typical = means.get(means.len().saturating_sub(1) / 2).copied().unwrap_or(0);
        let deviations = sorted_magnitudes(column.iter().filter_map(|cell| cell.1));
        let are_whole = column.iter().all(|cell| !cell.0.is_finite() || cell.0.fract() == 0.0);
        let last_place = match deviations.get(deviations.len() / 2) {
            Some(usual) => (usual - 1).min(deviations[0]).max(typical + 1 - MAX_DIGITS),
            None if are_whole => (typical - 3).max(0),
            None => typical - 3,
        };
        Self { last_place }
    }

    /// A value far from the column's others still keeps two digits. Very large and very small ones
    /// get an exponent, as in `1.23e-5`.
    pub fn round(&self, mean: f64, deviation: Option<f64>) -> (String, Option<String>) {
        let size = mean.abs().max(deviation.unwrap_or(0.0));
        if !mean.is_finite() || !size.is_finite() {
            return (Cell::Float(mean).text(), deviation.map(|own| Cell::Float(own).text()));
        }
        if size == 0.0 && self.last_place < -MAX_DIGITS {
            return ("0".into(), deviation.map(|_| "0".into()));
        }
        let is_exact = deviation.is_none() && mean.fract() == 0.0;
        let first = if size > 0.0 { magnitude(size) } else { 0 };
        let last = if is_exact { self.last_place } else { self.last_place.min(first - 1) };
        if !(-3..7).contains(&first) {
            let own = if mean == 0.0 { first } else { magnitude(mean.abs()) };
            let decimals = (own - last).clamp(1, MAX_DIGITS - 1) as usize;
            let short = |own: f64| if own == 0.0 { "0".into() } else { format!("{own:.1e}") };
            return (format!("{mean:.decimals$e}"), deviation.map(short));
        }
        let decimals = (-last).min(MAX_DIGITS - first).max(0) as usize;
        let fixed = |value: f64| {
            let text = format!("{value:.decimals$}");
            if text.parse() == Ok(0.0) { text.replace('-', "") } else { text }
        };
        (fixed(mean), deviation.map(fixed))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn written(column: &[(f64, Option<f64>)]) -> Vec<String> {
        let digits = Digits::for_column(column);
        let text =
            |(mean, deviation)| Vec::from_iter([Some(mean), deviation].into_iter().flatten());
        column.iter().map(|cell| text(digits.round(cell.0, cell.1)).join(" ± ")).collect()
    }

    #[test]
    fn the_deviation_decides_the_digits() {
        let accuracies = [(0.91667, Some(0.01234)), (0.9, Some(0.02)), (0.31999, None)];
        assert_eq!(written(&accuracies), ["0.917 ± 0.012", "0.900 ± 0.020", "0.320"]);
        let returns = [(9.637, Some(0.172)), (27.53, Some(1.13)), (-0.01, Some(12.76))];
        assert_eq!(written(&returns), ["9.6 ± 0.2", "27.5 ± 1.1", "0.0 ± 12.8"]);
        assert_eq!(written(&[(1.2347e-5, Some(4.56e-7))]), ["1.235e-5 ± 4.6e-7"]);
        assert_eq!(written(&[(0.5, Some(1e-17))]), ["0.500000 ± 0.000000"]);
        let alone = [(3.0654, None), (f64::NAN, None), (201.79, None), (0.00123, None)];
        assert_eq!(written(&alone), ["3.065", "NaN", "201.790", "0.0012"]);
        assert_eq!(written(&[(8.0, None), (0.0, None), (2.56e9, None)]), ["8", "0", "2.56000e9"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default()
        })]

        #[test]
        fn a_rounded_mean_is_short_and_near_the_exact_one(
            column in prop::collection::vec((-9.0..9.0, -12..12, prop::option::of(0.0..2.0)), 1..6)
        ) {
            let scaled = |&(mean, power, share): &(f64, i32, Option<f64>)| {
                (mean * 10f64.powi(power), share.map(|share| share * 10f64.powi(power)))
            };
            let column = Vec::from_iter(column.iter().map(scaled));
            let digits = Digits::for_column(&column);
            for (mean, deviation) in column {
                let (text, _) = digits.round(mean, deviation);
                let error = (text.parse::<f64>().unwrap() - mean).abs();
                prop_assert!(text.len() <= 13, "{text}");
                prop_assert!(error <= 0.05 * mean.abs().max(deviation.unwrap_or(0.0)), "{text}");
            }
        }
    }
}
