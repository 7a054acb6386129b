//! Formats, sorts and measures names and numbers for display.

use std::cmp::Ordering;

use unicode_width::UnicodeWidthChar;

/// Such as `21,919`.
pub fn with_commas(number: u64) -> String {
    let mut text = number.to_string();
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// Such as `1 op` or `2,000 ops`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", with_commas(count as u64), if count == 1 { "" } else { "s" })
}

/// Orders names by the numbers in them: `layer_2` before `layer_10`, and `lr0.03` before `lr0.1`.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let start = a[..shared].iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1);
    sort_keys(a, start).cmp(sort_keys(b, start)).then_with(|| a.cmp(b))
}

/// A key for each run of digits, and for each other byte, from `start` on.
fn sort_keys(name: &[u8], start: usize) -> impl Iterator<Item = (u8, usize, &[u8])> {
    let mut end = start;
    name[start..].chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(move |run| {
        let before = &name[..end];
        end += run.len();
        if !run[0].is_ascii_digit() {
            return (run[0], 0, run);
        }
        // `lr0.10` holds a fraction, but `v10.10` and `layer0.10.bias` do not.
        let is_fraction = before.strip_suffix(b"0.").is_some_and(|stem| {
            !matches!(stem.last(), Some(b'0'..=b'9' | b'.')) && name.get(end) != Some(&b'.')
        });
        if is_fraction {
            return (b'0', usize::MAX, run);
        }
        let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
        (b'0', digits.len(), digits)
    })
}

/// Removes the counter that makes a name unique: `add_2` becomes `add`.
pub(crate) fn unnumbered(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.strip_suffix('_').filter(|_| stem.len() < name.len()).unwrap_or(name)
}

/// A number with at most three digits and a unit. Each of `units` is 1,000 times the one before.
fn scaled(number: u64, units: &[&str]) -> String {
    let (mut value, mut unit) = (number as f64, 0);
    while value >= 999.5 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    let decimals = usize::from(unit > 0 && value < 99.95);
    format!("{value:.decimals$}{}", units[unit])
}

pub(crate) fn parameters(number: u64) -> String {
    format!("{} {}", parameter_count(number), if number == 1 { "param" } else { "params" })
}

pub(crate) fn parameter_count(number: u64) -> String {
    scaled(number, &["", "k", "M", "B", "T"])
}

pub(crate) fn multiply_adds(number: u64) -> String {
    let noun = if number == 1 { "MAC" } else { "MACs" };
    format!("{} {noun}", scaled(number, &["", "k", "M", "G", "T", "P"]))
}

pub(crate) fn duration(nanoseconds: u64) -> String {
    scaled(nanoseconds.div_ceil(1000), &[" µs", " ms", " s"])
}

pub(crate) fn bytes(number: u64) -> String {
    scaled(number, &[" B", " kB", " MB", " GB", " TB"])
}

/// Shows the characters that XML forbids, or that a terminal would obey, as symbols.
pub(crate) fn printable(text: &str) -> String {
    let symbol = |c: char| match c {
        '\0'..' ' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ => c,
    };
    text.chars().map(symbol).collect()
}

/// Printable text of at most `max` characters. The middle is cut, since names differ at the ends.
pub(crate) fn shorten(text: &str, max: usize) -> String {
    let length = text.chars().count();
    if length <= max {
        return printable(text);
    }
    let tail = (max - 1) / 3;
    let kept =
        text.chars().take(max - 1 - tail).chain(['…']).chain(text.chars().skip(length - tail));
    printable(&kept.collect::<String>())
}

/// The width in pixels that is enough for `text` in any common sans-serif font of this size.
pub(crate) fn width(text: &str, font_size: i32) -> i32 {
    let hundredths_of_em = |c: char| match c {
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|' | ' ' | '·' => 32,
        'f' | 't' | 'r' | '(' | ')' | '[' | ']' | '-' | '/' | '!' => 42,
        '_' | 's' | 'z' | 'c' | '?' => 56,
        'm' | 'M' | 'W' | '@' | '%' => 98,
        'w' | '×' | '+' | '=' | '<' | '>' | '#' | '&' | '^' | '~' => 84,
        'A'..='Z' => 74,
        ' '..='~' => 63,
        _ => [0, 100, 125][c.width().unwrap_or(1).min(2)],
    };
    (text.chars().map(hundredths_of_em).sum::<i32>() * font_size + 99) / 100
}

/// Breaks `text` at spaces into lines of at most `max` pixels, unless a word is wider.
pub(crate) fn wrap(text: &str, font_size: i32, max: i32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if width(&format!("{line} {word}"), font_size) <= max => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_and_agree_with_their_noun() {
        assert_eq!(
            [1, 999, 1_234_567].map(|n| count(n, "op")),
            ["1 op", "999 ops", "1,234,567 ops"]
        );
    }

    #[test]
    fn names_sort_by_their_numbers() {
        let mut names = ["a_10", "a_2/b", "a_19", "a_2", "a", "a_100", "a_1x"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, ["a", "a_1x", "a_2", "a_2/b", "a_10", "a_19", "a_100"]);
    }

    #[test]
    fn numbers_read_well() {
        assert_eq!(parameters(999_600), "1.0M params");
        assert_eq!(duration(125_400_000), "125 ms");
        assert_eq!(bytes(12), "12 B");
    }

    #[test]
    fn only_a_numbered_suffix_is_taken_off() {
        assert_eq!(["add_12", "conv1", "add_", "_1"].map(unnumbered), ["add", "conv1", "add_", ""]);
    }

    #[test]
    fn long_text_loses_its_middle() {
        assert_eq!(shorten("abcdefghijklmnop", 10), "abcdef…nop");
        assert_eq!(shorten("a\nb\u{1b}", 10), "a␊b␛");
    }
}
