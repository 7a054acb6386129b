//! JSON as Python writes it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// Python writes `NaN` and `Infinity` without quotes, and integers of any size. These become strings.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    // Strings are matched too, so that nothing inside a string is changed.
    static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|NaN|-?Infinity|-?[0-9][0-9.eE+-]*"#).expect("it is valid")
    });
    let quote = |found: &Captures<'_>| {
        let token = &found[0];
        match !token.starts_with('"') && (is_huge(token) || token.ends_with(['N', 'y'])) {
            true => format!("\"{token}\""),
            false => token.into(),
        }
    };
    let has_long_integer = || {
        let mut numbers = text.as_bytes().split(|byte| !matches!(byte, b'0'..=b'9' | b'.'));
        numbers.any(|number| number.len() > 18 && !number.contains(&b'.'))
    };
    match serde_json::from_str(text) {
        Ok(value) if !has_long_integer() => Ok(value),
        _ => serde_json::from_str(&TOKENS.replace_all(text, quote)),
    }
}

/// What a parsed value is on a chart. A boolean is 0 or 1, and the strings that [`parse`] makes of
/// numbers are numbers again. Trackers write NaN and the infinities as those strings, too.
pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => number.as_f64(),
        Value::Bool(flag) => Some(f64::from(*flag)),
        Value::String(text) => {
            let is_number = matches!(&**text, "NaN" | "Infinity" | "-Infinity") || is_huge(text);
            is_number.then(|| text.parse().ok())?
        }
        _ => None,
    }
}

/// Whether `text` is an integer that 64 bits cannot hold.
fn is_huge(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.len() > 18
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && text.parse::<i64>().is_err()
        && text.parse::<u64>().is_err()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_json_lacks_are_numbers_on_a_chart() {
        let text =
            r#"[NaN, -Infinity, "Infinity", 100000000000000000000, 0.1, true, "7", "nan", [1]]"#;
        let values = parse(text).unwrap();
        let numbers: Vec<_> = values.as_array().unwrap().iter().map(number).collect();
        assert_eq!(
            format!("{numbers:?}"),
            "[Some(NaN), Some(-inf), Some(inf), Some(1e20), Some(0.1), Some(1.0), None, None, None]"
        );
    }
}
