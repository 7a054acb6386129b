//! Reads a number as people type it, in any country's notation. The page's `readNumber` does the same.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use crate::query::table::cell::Cell;

/// Each captures the whole part and the fraction. The first that matches is used.
static NOTATIONS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r"^([0-9]*)(?:[.,]([0-9]*))?$",
        r"^([1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.([0-9]*))?$",
        r"^([1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,([0-9]*))?$",
        r"^([1-9][0-9]{0,2}(?:[\s_'’][0-9]{3})+)(?:[.,]([0-9]*))?$",
    ]
    .map(pattern)
});
static PARTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([+-]?)([0-9.,\s_'’]*?)(?:e([+-]?[0-9]{1,4})|\s?([kmb]))?$"));
static AMBIGUOUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[1-9][0-9]{0,2},[0-9]{3}$"));

/// Accepts forms such as `1e-3`, `20k`, `0,001`, `1.000,5` and `inf`. A boolean is 0 or 1, as PyTorch logs it.
pub fn read(typed: &str) -> Result<Cell, String> {
    let typed = typed.trim();
    let text = typed.replace(['−', '–'], "-").to_lowercase();
    let float = match text.as_str() {
        "true" => 1.0,
        "false" => 0.0,
        "nan" => f64::NAN,
        "inf" | "infinity" | "∞" => f64::INFINITY,
        "-inf" | "-infinity" | "-∞" => f64::NEG_INFINITY,
        _ if let Ok(integer) = text.parse() => return Ok(Cell::Integer(integer)),
        _ => in_any_notation(typed, &text)?,
    };
    Ok(Cell::Float(float))
}

fn in_any_notation(typed: &str, text: &str) -> Result<f64, String> {
    let refusal = || format!("“{typed}” is not a number such as 0.001, 1e-3 or 20k.");
    let parts = PARTS.captures(text).ok_or_else(refusal)?;
    let [sign, digits, exponent, suffix] = [1, 2, 3, 4].map(|at| group(&parts, at));
    if AMBIGUOUS.is_match(digits) {
        let [large, small] = ["", "."].map(|mark| text.replace(',', mark));
        return Err(format!("“{typed}” has two readings. Type {large} or {small}."));
    }
    let found = NOTATIONS.iter().find_map(|notation| notation.captures(digits));
    let found = found.ok_or_else(refusal)?;
    let whole = group(&found, 1).replace(|c: char| !c.is_ascii_digit(), "");
    let exponent = match (suffix, exponent) {
        ("k", _) => "3",
        ("m", _) => "6",
        ("b", _) => "9",
        (_, "") => "0",
        _ => exponent,
    };
    let value = format!("{sign}{whole}.{}e{exponent}", group(&found, 2)).parse().ok();
    value.filter(|value: &f64| value.is_finite()).ok_or_else(refusal)
}

fn group<'a>(captures: &regex::Captures<'a>, at: usize) -> &'a str {
    captures.get(at).map_or("", |found| found.as_str())
}
