//! Numbers, counts and names as a person would write and sort them. Every stage may use these.

use scopeboard_graph::text::with_commas;
pub use scopeboard_graph::text::{count, natural_order};

/// Escapes the control characters in `text`, including line breaks.
pub fn printable(text: &str) -> String {
    let is_bidi_control = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || is_bidi_control(c) {
            safe.extend(c.escape_debug())
        } else {
            safe.push(c)
        }
    }
    safe
}

/// Four significant digits, or all of a whole number's.
pub fn number(value: f64) -> String {
    with_digits(value, 4)
}

/// Like [`number`], with as many more digits as it takes to tell `values` apart, up to nine.
pub fn numbers_apart(values: impl Iterator<Item = f64>) -> impl Fn(f64) -> String {
    let mut values: Vec<_> = values.filter(|value| value.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    let differ =
        |digits, pair: &[f64]| with_digits(pair[0], digits) != with_digits(pair[1], digits);
    let suffices = |&digits: &u8| values.windows(2).all(|pair| differ(digits, pair));
    let digits = (4..9).find(suffices).unwrap_or(9);
    move |value| with_digits(value, digits)
}

fn with_digits(value: f64, digits: u8) -> String {
    let more = usize::from(digits - 1);
    let size = value.abs();
    if value == 0.0 {
        "0".into()
    } else if !value.is_finite() || (value.fract() == 0.0 && size < 1e9) {
        value.to_string()
    } else if (1e-3..1e6).contains(&size) {
        let decimals = (more as f64 - size.log10().floor()).max(0.0) as usize;
        format!("{value:.decimals$}")
    } else {
        format!("{value:.more$e}")
    }
}

/// Such as `-21,919`.
pub fn integer(value: i64) -> String {
    format!("{}{}", if value < 0 { "-" } else { "" }, with_commas(value.unsigned_abs()))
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

/// The few of `names` that are most like `typed`, the best first. A name's last part counts too.
pub fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(200).collect();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let last = name.rsplit(['.', '/']).next().unwrap_or_default();
        // `lr` stands for `learning_rate`.
        let initials: String = last.split('_').filter_map(|word| word.chars().next()).collect();
        let bonus = f64::from(name.contains(&typed) || initials == typed);
        strsim::jaro(&typed, &name).max(strsim::jaro(&typed, last)) + bonus
    };
    let mut ranked: Vec<_> = names.map(|name| (likeness(name), name)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(5).map(|(_, name)| name).collect()
}

/// A run's id as its folder and its last part.
pub fn split_id(id: &str) -> (&str, &str) {
    id.rsplit_once('/').unwrap_or((".", id))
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
    fn close_numbers_get_more_digits() {
        let written = |values: [f64; 2]| values.map(numbers_apart(values.into_iter()));
        assert_eq!(written([1.05, 1.050001]), ["1.050000", "1.050001"]);
        assert_eq!(written([1.05, 1.05]), ["1.050", "1.050"]);
        assert_eq!(written([2e-5, 2.0001e-5]), ["2.0000e-5", "2.0001e-5"]);
    }

    #[test]
    fn ages_use_the_largest_unit_that_fits_twice() {
        assert_eq!(
            [119.0, 120.0, 4e5, -300.0].map(age),
            ["119 s ago", "2 min ago", "4 d ago", "5 min ahead"]
        );
    }
}
