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
        let is_huge = token.bytes().skip(1).all(|byte| byte.is_ascii_digit())
            && token.parse::<i64>().is_err()
            && token.parse::<u64>().is_err();
        match !token.starts_with('"') && (is_huge || token.ends_with(['N', 'y'])) {
            true => format!("\"{token}\""),
            false => token.into(),
        }
    };
    let has_long_integer =
        || text.as_bytes().split(|byte| !byte.is_ascii_digit()).any(|digits| digits.len() > 18);
    match serde_json::from_str(text) {
        Ok(value) if !has_long_integer() => Ok(value),
        _ => serde_json::from_str(&TOKENS.replace_all(text, quote)),
    }
}
