//! Numbers and times as a person would write them.

use indicatif::HumanCount;

/// Four significant digits, or all of a whole number's.
pub(super) fn number(value: f64) -> String {
    let size = value.abs();
    if !value.is_finite() || (value.fract() == 0.0 && size < 1e9) {
        value.to_string()
    } else if (1e-3..1e6).contains(&size) {
        let decimals = (3.0 - size.log10().floor()).max(0.0) as usize;
        format!("{value:.decimals$}")
    } else {
        format!("{value:.3e}")
    }
}

pub(super) fn integer(value: i64) -> String {
    format!("{}{}", if value < 0 { "-" } else { "" }, HumanCount(value.unsigned_abs()))
}

pub(super) fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// A negative age comes from a writer whose clock is ahead.
pub(super) fn age(seconds: f64) -> String {
    let units = [(86_400.0, "d"), (3_600.0, "h"), (60.0, "min")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| seconds.abs() >= 2.0 * length).unwrap_or((1.0, "s"));
    let amount = (seconds.abs() / length) as u64;
    format!("{amount} {unit} {}", if seconds > -1.0 { "ago" } else { "ahead" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_four_digits() {
        let cases = [
            (0.123456, "0.1235"),
            (-12.3456, "-12.35"),
            (123456.7, "123457"),
            (3.0, "3"),
            (3e-5, "3.000e-5"),
            (f64::NAN, "NaN"),
        ];
        for (value, expected) in cases {
            assert_eq!(number(value), expected);
        }
    }

    #[test]
    fn ages_use_the_largest_unit_that_fits_twice() {
        assert_eq!(
            [119.0, 120.0, 4e5, -300.0].map(age),
            ["119 s ago", "2 min ago", "4 d ago", "5 min ahead"]
        );
    }
}
