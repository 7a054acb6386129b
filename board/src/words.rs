//! Numbers, counts and names as a person would write and sort them. Every stage may use these.

use std::cmp::Ordering;

use indicatif::HumanCount;

/// Four significant digits, or all of a whole number's.
pub fn number(value: f64) -> String {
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

/// Such as `-21,919`.
pub fn integer(value: i64) -> String {
    format!("{}{}", if value < 0 { "-" } else { "" }, HumanCount(value.unsigned_abs()))
}

/// Such as `1 op` or `2,000 ops`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// Such as `5 min ago`. A negative age comes from a writer whose clock is ahead.
pub fn age(seconds: f64) -> String {
    format!("{} {}", span(seconds.abs()), if seconds > -1.0 { "ago" } else { "ahead" })
}

/// A length of time, in the largest unit that fits twice.
pub fn span(seconds: f64) -> String {
    let units = [(86_400.0, "d"), (3_600.0, "h"), (60.0, "min")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| seconds >= 2.0 * length).unwrap_or((1.0, "s"));
    format!("{} {unit}", (seconds / length) as u64)
}

/// Sorts `layer_2` before `layer_10`: a run of digits compares by its length first.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    fn tokens(text: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
        let runs = text.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        runs.map(|run| (if run[0].is_ascii_digit() { b'0' } else { run[0] }, run.len(), run))
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let start = a[..shared].iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1);
    tokens(&a[start..]).cmp(tokens(&b[start..]))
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
    fn counts_are_grouped_and_agree_with_their_noun() {
        assert_eq!(
            [1, 999, 1_234_567].map(|n| count(n, "op")),
            ["1 op", "999 ops", "1,234,567 ops"]
        );
    }

    #[test]
    fn ages_use_the_largest_unit_that_fits_twice() {
        assert_eq!(
            [119.0, 120.0, 4e5, -300.0].map(age),
            ["119 s ago", "2 min ago", "4 d ago", "5 min ahead"]
        );
    }

    #[test]
    fn names_sort_by_their_numbers() {
        let mut names = ["a_10", "a_2/b", "a_19", "a_2", "a", "a_100", "a_1x"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, ["a", "a_1x", "a_2", "a_2/b", "a_10", "a_19", "a_100"]);
    }
}
